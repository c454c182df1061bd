// The integer arithmetic of quantization, norms, activations and softmax, as steps and kernels.
// Whatever they compute at run time depends on that row alone.
#ifndef SY_HARNESS_COMPILER_LOWER_ROWS_H
#define SY_HARNESS_COMPILER_LOWER_ROWS_H

#include "golden/float/forms.h"
#include "harness/compiler/lower/builder.h"
#include "harness/graph/parameters.h"

// An sy_affine as tensors of the graph.
typedef struct {
  sy_slice factors, offsets;
  int64_t shift;
} sy_affine_slices;

sy_affine_slices sy_add_affine(sy_builder *b, const char *name, const sy_affine *affine,
                               int64_t cols);
// Column j of the kernel takes entry first + j.
sy_term sy_step_affine(sy_draft *d, sy_term x, const sy_affine_slices *affine, int64_t first);

// A division of each row by a number of its own, as MUL(x, multiplier, shift).
typedef struct {
  sy_slice multiplier, shift;
} sy_divisor;

// For x * 127 * 2^fraction_bits / by. `by` is not negative, and may lack an exponent.
sy_divisor sy_prepare_division(sy_builder *b, sy_reduced by, int64_t fraction_bits);
sy_term sy_step_divide(sy_draft *d, sy_term x, sy_divisor divisor);

// Rows with the largest magnitude of each. In int8 rows, that peak is what 127 stands for.
typedef struct {
  sy_slice values, peaks;
} sy_peaked;

// Makes int8 of rows with these peaks, which come in parts that fill `out` side by side. Of split
// rows that takes the low bytes, and the high ones lie `high_at` columns on. Otherwise that is 0.
void sy_quantize_parts(sy_builder *b, const sy_slice *parts, sy_slice peaks, int64_t high_at,
                       sy_slice out);
// The same for one part and one byte.
void sy_quantize_rows(sy_builder *b, sy_peaked rows, sy_slice out);

// Ends the kernel `d`, and stores x, which has SY_LOW_BITS, as int8 twice: high + low / 256.
void sy_store_split(sy_builder *b, sy_draft *d, sy_term x, sy_slice high, sy_slice low);

// Adds the first reduction that a norm needs of its rows.
sy_reduced sy_reduce_for_norm(sy_builder *b, sy_draft *d, sy_term value, sy_norm_form form);

// LayerNorm or RMSNorm, from that reduction up to gamma and beta: rows of length 1, with
// SY_UNIT_BITS. It starts the kernel `d`, and leaves it to the caller to end.
sy_term sy_normalize(sy_builder *b, sy_draft *d, sy_slice rows, sy_reduced total,
                     sy_norm_form form);

sy_term sy_step_activate(sy_builder *b, sy_draft *d, sy_term x, sy_activation activation);
// cap * tanh(x / cap), with the cap in the units of x.
sy_term sy_step_cap(sy_builder *b, sy_draft *d, sy_term x, double cap);

// An input that holds 0, 1, 2 and so on.
sy_slice sy_numbers(sy_builder *b, const char *name, int64_t count);
// x less 2^30 where `sign` is negative, so that no maximum takes it. Both are within 2^30 of 0.
sy_term sy_step_sink(sy_draft *d, sy_term x, sy_term sign);

// Softmax before its division: weights whose largest is 255, and the sum of each row. With two
// bytes, a weight is high + low / 256.
typedef struct {
  sy_slice high, low;  // uint8; low is none with one byte
  sy_divisor by_sum;   // leaves SY_CONTEXT_BITS
} sy_softmax_weights;

// Ends the kernel `d`, in which the scores are a term.
sy_softmax_weights sy_softmax(sy_builder *b, sy_draft d, sy_term scores, sy_slice highest,
                              bool two_bytes);

// Averages the rows of int8 V with those weights, as 127 times the average with SY_CONTEXT_BITS. It
// starts the kernel `d`, and leaves it to the caller to end. V's low bytes may be none.
sy_term sy_average(sy_builder *b, sy_draft *d, const sy_softmax_weights *weights, sy_mask mask,
                   sy_slice values, sy_slice low_values);

#endif
