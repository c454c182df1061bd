// The float reference: evaluates operators with golden's operations on reals. It knows nothing of
// kernels, scales or rounding.
#ifndef SY_HARNESS_GRAPH_REFERENCE_H
#define SY_HARNESS_GRAPH_REFERENCE_H

#include "harness/graph/operators.h"

typedef struct {
  const sy_operator_graph *graph;
  // By value, dense and row-major. A cache has its keys, and below them its values. A result takes
  // the place of an operand that nothing else needs, which never is a tensor or one that
  // calibration measures.
  float **values;
  float *scores;  // working space
} sy_reference;

// A linear, a norm, or an attention that adds by distance.
bool sy_has_weights(const sy_operator *op);

// Gives each of those zeroed real weights. Check the arena before using them.
void sy_reference_allocate_weights(const sy_operator_graph *graph, sy_arena *arena);

// Makes room for the results up to that of `last`. The caller checks the arena, and fills the
// inputs and the past of the caches.
sy_reference sy_reference_allocate(const sy_operator_graph *graph, sy_value last, sy_arena *arena);

// Evaluates the operators up to `last`, and returns its result. With `bypass`, every linear gives
// zeros, which leaves what a layer would give if attention and its network added nothing.
float *sy_reference_run(const sy_reference *reference, sy_value last, bool bypass);

#endif
