// What the lowerings of the operators share.
//
// Fusion falls out of their order. A linear, or an operator on elements or rows, that has one
// reader gets no last kernel of its own. That reader opens it: it receives a draft whose last step
// gives the value, adds its own steps, and ends it. Any other result is stored in a tensor.
#ifndef SY_HARNESS_COMPILER_LOWER_LOWERING_H
#define SY_HARNESS_COMPILER_LOWER_LOWERING_H

#include "base/integers.h"
#include "harness/compiler/lower/interleave.h"
#include "harness/compiler/lower/links.h"
#include "harness/compiler/lower/loop.h"
#include "harness/compiler/lower/lower.h"
#include "harness/compiler/lower/rows.h"
#include "harness/graph/operators.h"
#include "harness/graph/rect.h"

// The weights of a linear as tensors.
typedef struct {
  const sy_integer_weights *constants;
  sy_slice weights, scales, bias;
} sy_weight_slices;

// What an operator has become so far. Slices that it lacks are zeroed.
typedef struct {
  sy_slice stored;    // its result; of positions the cosines, and of a cache the first keys
  int64_t first_row;  // of the result, that `stored` begins with
  union {
    sy_slice sines;    // positions
    sy_reduced total;  // the first reduction of the norm that reads it
    sy_slice peaks;    // quantize, and an attention that found them
  };
  union {
    sy_affine_slices affine;   // quantize
    sy_weight_slices weights;  // linear
  };
} sy_lowered;

static inline sy_range sy_part_of(sy_range whole, int64_t most, int64_t index) {
  const int64_t first = index * most;
  return (sy_range){whole.first + first, sy_min(most, whole.count - first)};
}

typedef struct {
  sy_builder b;
  const sy_operator_graph *graph;
  sy_lowered *lowered;               // by value
  struct sy_lowered_images *images;  // by value
  int64_t array_cols;
  const sy_machine *machine;  // NULL in the plain lowering
  sy_bands bands;
  sy_range rows;       // of the pass, that are being lowered. None stands for all of any operator
  size_t last_linear;  // the kernel that the newest product of a linear begins with
  sy_mixture mixture;  // so far
} sy_lowering;

static inline const sy_operator *sy_at(const sy_lowering *l, sy_value value) {
  return sy_operator_at(l->graph, value);
}

static inline bool sy_has_form(const sy_lowering *l, sy_band_form form) {
  return l->bands.forms & form;
}

// Whether a tensor has the rows of a result that are being lowered.
bool sy_is_stored(const sy_lowering *l, sy_value value);

// The rows that are being lowered, of a result that has a tensor, and of a quantize's peaks.
sy_slice sy_stored_rows(const sy_lowering *l, sy_value value);
sy_slice sy_stored_peaks(const sy_lowering *l, sy_value value);

// The slice under a new alias, if the bands have those and its tensor lives in DRAM.
sy_slice sy_own_buffer(sy_lowering *l, sy_slice slice);

// Gives a result a tensor if it has none, and returns the rows that are being lowered.
sy_slice sy_lower_stored(sy_lowering *l, sy_value value);

// Starts the kernel `d` on some columns of an operand, and leaves it to the reader to end.
sy_term sy_open(sy_lowering *l, const sy_operator *reader, sy_value value, sy_range cols,
                sy_draft *d);

// Emits the kernels that make the int8 rows of a quantize, for these columns.
sy_peaked sy_lower_int8(sy_lowering *l, sy_value value, sy_range cols);

// Emits what an operator does at its own place in the order, for the rows that are being lowered.
void sy_lower_operator(sy_lowering *l, sy_value value);

void sy_lower_matmul(sy_lowering *l, sy_value value);
void sy_lower_quantize(sy_lowering *l, sy_value value);
void sy_lower_linear(sy_lowering *l, sy_value value);
// Its result plus `addend`, which may be none.
sy_term sy_open_linear(sy_lowering *l, sy_value value, sy_range cols, sy_slice addend, sy_draft *d);
// Its result for other int8 rows than its operand's.
sy_term sy_open_linear_of(sy_lowering *l, sy_value value, sy_peaked rows, sy_range cols,
                          sy_draft *d);

void sy_lower_positions(sy_lowering *l, sy_value value);
void sy_lower_cache(sy_lowering *l, sy_value value);
void sy_lower_remember(sy_lowering *l, sy_value value);
void sy_lower_attention(sy_lowering *l, sy_value value);
// Over bands of `most` tokens of one sequence, which follow `past` others.
sy_loop sy_loop_over_tokens(const sy_lowering *l, const sy_attention_form *form, int64_t past,
                            int64_t tokens, int64_t most);

// The plain lowering of an operator whose result is images.
void sy_lower_whole_images(sy_lowering *l, sy_value value);
// The chip's, of as many as make a chain. Returns the operator after them.
sy_value sy_lower_chain(sy_lowering *l, sy_value first);

sy_term sy_open_route(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d);
sy_term sy_open_mix(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d);

#endif
