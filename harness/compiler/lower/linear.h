// Recipes that use the array: a projection by weights, and the two matmuls of attention.
#ifndef SY_HARNESS_COMPILER_LOWER_LINEAR_H
#define SY_HARNESS_COMPILER_LOWER_LINEAR_H

#include <stdbool.h>

#include "harness/compiler/lower/rows.h"

// An sy_linear as tensors of the graph.
typedef struct {
  const char *name;
  const sy_linear *constants;
  sy_slice weights, scales, bias;
  bool int4;
} sy_linear_slices;

sy_linear_slices sy_add_linear(sy_builder *b, sy_projection_shape shape, const sy_linear *linear,
                               bool int4);

// Multiplies int8 rows by `count` columns of the weights, and adds the bias. It starts the node `d`
// under the projection's op, and leaves it to the caller to end.
sy_term sy_project(sy_builder *b, sy_draft *d, sy_peaked rows, const sy_linear_slices *linear,
                   int64_t first, int64_t count);

// Averages the rows of int8 V with softmax's weights, as 127 times the average with
// SY_CONTEXT_BITS. It starts the node `d`, and leaves it to the caller to end.
sy_term sy_average(sy_builder *b, sy_draft *d, const sy_softmax_weights *weights, sy_mask mask,
                   sy_slice values);

#endif
