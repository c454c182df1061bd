// Recipes that the vector unit applies to each row: quantization, norms, activations and softmax.
// Whatever they compute at run time depends on that row alone.
#ifndef SY_HARNESS_COMPILER_LOWER_ROWS_H
#define SY_HARNESS_COMPILER_LOWER_ROWS_H

#include "golden/float/shape.h"
#include "harness/compiler/lower/builder.h"
#include "harness/compiler/lower/constants.h"

// An sy_affine as tensors of the graph.
typedef struct {
  sy_slice factors, offsets;
  int64_t shift;
} sy_affine_slices;

sy_affine_slices sy_add_affine(sy_builder *b, const char *name, const sy_affine *affine,
                               int64_t cols);
// Column j of the node takes entry first + j.
sy_term sy_step_affine(sy_draft *d, sy_term x, const sy_affine_slices *affine, int64_t first);

// A division of each row by a number of its own, as MUL(x, multiplier, shift).
typedef struct {
  sy_slice multiplier, shift;
} sy_divisor;

sy_term sy_step_divide(sy_draft *d, sy_term x, sy_divisor divisor);

// Rows with the largest magnitude of each. In int8 rows, that peak is what 127 stands for.
typedef struct {
  sy_slice values, peaks;
} sy_peaked;

// Ends and emits a node, which keeps `value` as new int32 rows and finds their peaks.
sy_peaked sy_emit_peaked(sy_builder *b, sy_draft *d, sy_term value, const char *name);
void sy_find_peaks(sy_builder *b, sy_peaked rows);

void sy_quantize_into(sy_builder *b, sy_peaked rows, sy_slice out);
sy_peaked sy_quantize(sy_builder *b, sy_peaked rows);

// Rows of the residual stream, with the first reduction that their norm needs.
typedef struct {
  sy_slice values;
  sy_reduced total;
} sy_summed;

// Ends and emits a node, which keeps `value` as new rows.
sy_summed sy_emit_summed(sy_builder *b, sy_draft *d, sy_term value, const sy_layer_shape *shape);
sy_summed sy_sum_rows(sy_builder *b, sy_slice rows, const sy_layer_shape *shape);

// LayerNorm or RMSNorm. It starts the node `d`, and leaves it to the caller to end.
sy_term sy_normalize(sy_builder *b, sy_draft *d, sy_summed rows, const sy_layer_shape *shape,
                     const sy_affine *gamma_beta);

sy_term sy_step_activate(sy_builder *b, sy_draft *d, sy_term x, sy_activation activation);

// Softmax before its division: weights whose largest is 255, and the sum of each row. With two
// bytes, a weight is high + low / 256.
typedef struct {
  sy_slice high, low;  // uint8; low is none with one byte
  sy_divisor by_sum;   // leaves SY_CONTEXT_BITS
} sy_softmax_weights;

sy_softmax_weights sy_softmax(sy_builder *b, sy_slice scores, sy_slice highest, sy_mask mask,
                              bool two_bytes);

#endif
