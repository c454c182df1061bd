// The numbers that an operator carries: its weights as reals, and the integer constants that
// calibration derives from them. They outlive the graph, so every pass through a model shares them.
#ifndef SY_HARNESS_GRAPH_PARAMETERS_H
#define SY_HARNESS_GRAPH_PARAMETERS_H

#include <stdbool.h>
#include <stdint.h>

// Fraction bits of the fixed-point formats that calibration and the lowering agree on.
enum {
  SY_STREAM_BITS = 14,   // the residual stream, logits, and the activation's input and output
  SY_SCORE_BITS = 11,    // attention scores, whose unit is a factor of 2 in probability
  SY_UNIT_BITS = 29,     // a row that a norm has brought to a length of 1
  SY_VALUE_BITS = 8,     // V, until it is rounded to int8
  SY_LOW_BITS = 8,       // the low byte of a split operand
  SY_CONTEXT_BITS = 16,  // 127 times an average of int8 V
};

// int4 weights have a scale for this many rows of each column.
#define SY_INT4_GROUP 128

static inline int64_t sy_group_rows(int64_t k, bool int4) {
  return int4 && k > SY_INT4_GROUP ? SY_INT4_GROUP : k;
}

// A linear's weights [k x n] and bias [n]. A norm has gamma and beta here, with k = 1, and an
// attention what it adds by distance, as [buckets x heads].
typedef struct {
  int64_t k, n;
  float *weights, *bias;
} sy_real_weights;

// y = MUL(x, factors[j], shift) + offsets[j]
typedef struct {
  int32_t *factors, *offsets;
  int64_t shift;
} sy_affine;

// y = MUL(MUL(sum, scales[j], column_shift), the row's peak, row_shift) + bias[j]
typedef struct {
  int8_t *weights;  // [k x n], and if they are split, as many low bytes below
  int32_t *scales;  // [groups x n]
  int32_t *bias;    // [n]
  int64_t column_shift, row_shift;
} sy_integer_weights;

// In a graph that is only compiled, all of these may be zeroed.
typedef struct {
  sy_real_weights real;
  sy_integer_weights integer;
  sy_integer_weights outlier;  // a linear's first rows, when its input keeps those channels apart
  // Brings the result of a norm, an attention or a quantize to the scales that its readers want. A
  // norm's includes gamma and beta. A gated activation uses only the shift.
  sy_affine affine;
  int32_t *key_offsets;  // centre an attention's keys after RoPE
  int32_t *by_distance;  // [buckets x heads], as scores
  // score = MUL(MUL(sum, the key's peak, key_shift), the query's peak, query_shift)
  int64_t key_shift, query_shift;
} sy_parameters;

#endif
