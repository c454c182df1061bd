// The operations of a transformer in floating point, written from their definitions. They judge how
// much the integer kernels lose, and share no code with the lowering that makes those. Matrices are
// dense and row-major, and the order of every sum is fixed, so that every CPU rounds alike.
#ifndef SY_GOLDEN_FLOAT_OPERATIONS_H
#define SY_GOLDEN_FLOAT_OPERATIONS_H

#include <stdint.h>

#include "golden/float/forms.h"

// out[rows x n] = in[rows x k] * weights[k x n] + bias[n]
void sy_float_linear(const float *in, const float *weights, const float *bias, int64_t rows,
                     int64_t n, int64_t k, float *out);

// Of one row. `out` may be `in`.
void sy_float_norm(sy_norm_form form, const float *in, const float *gamma, const float *beta,
                   int64_t width, float *out);

double sy_float_activate(sy_activation activation, double x);
double sy_float_cap(double cap, double x);

// Turns every head of one token's row.
void sy_float_rotate(const sy_rope *rope, int64_t position, int64_t heads, int64_t head_width,
                     float *row);

enum { SY_FLOAT_SCORE_ROWS = 64 };  // queries that are scored at a time

// What one sequence attends to.
typedef struct {
  int64_t tokens;
  const float *keys, *values;  // [tokens x kv width] each
  const float *by_distance;    // [buckets x heads], if the form has buckets
} sy_float_context;

// One sequence of the pass. `scores` is working space for SY_FLOAT_SCORE_ROWS rows of the context.
void sy_float_attend(const sy_attention_form *form, const sy_pass *pass, const float *queries,
                     const sy_float_context *context, float *scores, float *out);

// One token's gate for each expert. It is above 0 exactly for those that are chosen.
void sy_float_route(sy_routing_form form, const float *scores, int64_t experts, float *gates);

#endif
