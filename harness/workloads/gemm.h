// The graph of one matrix product, for the `gemm` workload and for whoever else needs one.
#ifndef SY_HARNESS_WORKLOADS_GEMM_H
#define SY_HARNESS_WORKLOADS_GEMM_H

#include <stdbool.h>
#include <stdint.h>

#include "base/random.h"
#include "harness/graph/kernels.h"
#include "harness/graph/operators.h"

// One int32 for all columns, or one for each.
typedef struct {
  bool present, per_column;
  int32_t value;
  const int32_t *values;
} sy_gemm_term;

// C = A * W + bias as int32. With a multiplier and a shift, C = MUL(that, multiplier, shift) as
// int8. The graph borrows the data, which is NULL for a graph that is only compiled.
typedef struct {
  const char *name;  // of the op; NULL stands for "gemm"
  int64_t m, n, k;
  int64_t count;  // of separate products, whose matrices lie below each other; 0 stands for 1
  bool a_unsigned, w_int4;
  const void *a, *w;
  sy_gemm_term bias, multiplier, shift;
} sy_gemm;

// Adds its tensors and its matmul, and returns the tensor C.
sy_value sy_gemm_add(sy_operator_graph *g, const sy_gemm *gemm);

// The kernels of a graph that holds nothing else. C is their last tensor. Free them also after a
// failure.
sy_status sy_gemm_lower(const sy_gemm *gemm, sy_kernel_graph *kernels, sy_error *error);

// Allocates A and W, uniform over their signed types. The caller frees both, also after a failure.
sy_status sy_gemm_draw(const sy_gemm *gemm, sy_random *random, void **a, void **w, sy_error *error);

// The same for `count` bytes, uniform over the signed integers of that many bits.
sy_status sy_draw_integers(sy_random *random, int64_t count, int bits, void **data,
                           sy_error *error);

#endif
