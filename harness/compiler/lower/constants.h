// The integer constants of a layer, and the fixed-point formats that the recipes agree on.
// Calibration (harness/models/transformer/quantize.h) derives the constants from float weights.
#ifndef SY_HARNESS_COMPILER_LOWER_CONSTANTS_H
#define SY_HARNESS_COMPILER_LOWER_CONSTANTS_H

#include <stdbool.h>
#include <stdint.h>

#include "golden/float/shape.h"

// Fraction bits.
enum {
  SY_STREAM_BITS = 14,   // the residual stream, logits, and the activation's input and output
  SY_SCORE_BITS = 11,    // attention scores, whose unit is a factor of 2 in probability
  SY_UNIT_BITS = 29,     // a row that a norm has brought to a length of 1
  SY_VALUE_BITS = 8,     // V, until it is rounded to int8
  SY_CONTEXT_BITS = 16,  // 127 times an average of int8 V
  SY_ROPE_BITS = 14,     // sines and cosines
};

// int4 weights have a scale for this many rows of each column.
#define SY_INT4_GROUP 128

// In a graph that is only compiled, all of these may be zeroed.

// y = MUL(x, factors[j], shift) + offsets[j]
typedef struct {
  int32_t *factors, *offsets;
  int64_t shift;
} sy_affine;

// y = MUL(MUL(sum, scales[j], column_shift), the row's peak, row_shift) + bias[j]
typedef struct {
  int8_t *weights;  // [k x n]
  int32_t *scales;  // [groups x n]
  int32_t *bias;    // [n]
  int64_t column_shift, row_shift;
} sy_linear;

static inline int64_t sy_group_rows(int64_t k, bool int4) {
  return int4 && k > SY_INT4_GROUP ? SY_INT4_GROUP : k;
}

typedef struct {
  sy_linear linear[SY_PROJECTION_COUNT];
  sy_linear outlier_down;  // the first rows of `down`, when they are kept apart from the rest
  sy_affine norm[SY_HALF_COUNT];    // gamma and beta; in a pre-norm layer, with the smoothing
  sy_affine smooth[SY_HALF_COUNT];  // only in a post-norm layer, whose stream is not smoothed
  int32_t *key_offsets;             // centre the keys after RoPE
  // score = MUL(MUL(sum, the key's peak, key_shift), the query's peak, query_shift)
  int64_t key_shift, query_shift;
  sy_affine context;  // undoes V's scales, and smooths
  sy_affine hidden;   // smooths the activation; a gated layer uses only the shift, with `up`
} sy_layer_constants;

#endif
