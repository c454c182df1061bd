// One matrix product as operators.
#include <stdlib.h>

#include "base/integers.h"
#include "harness/compiler/lower/lower.h"
#include "harness/workloads/gemm.h"

static sy_output_argument add_scale(sy_operator_graph *g, const char *name, int64_t cols,
                                    sy_gemm_term term) {
  const sy_tensor row = {.rows = 1,
                         .cols = cols,
                         .type = SY_TYPE_S32,
                         .traffic = SY_TRAFFIC_WEIGHTS,
                         .data = (void *)term.values};
  return (sy_output_argument){term.present, term.per_column ? sy_tensor_of(g, name, row) : 0,
                              term.value};
}

sy_value sy_gemm_add(sy_operator_graph *g, const sy_gemm *gemm) {
  const int64_t count = sy_max(gemm->count, 1);
  const sy_value a = sy_tensor_of(g, "a",
                                  (sy_tensor){.rows = count * gemm->m,
                                              .cols = gemm->k,
                                              .type = gemm->a_unsigned ? SY_TYPE_U8 : SY_TYPE_S8,
                                              .traffic = SY_TRAFFIC_ACTIVATIONS,
                                              .data = (void *)gemm->a});
  const sy_value w = sy_tensor_of(g, "w",
                                  (sy_tensor){.rows = count * gemm->k,
                                              .cols = gemm->n,
                                              .type = SY_TYPE_S8,
                                              .traffic = SY_TRAFFIC_WEIGHTS,
                                              .int4 = gemm->w_int4,
                                              .data = (void *)gemm->w});
  sy_matmul_form form = {.count = count};
  form.bias = add_scale(g, "bias", gemm->n, gemm->bias);
  form.multiplier = add_scale(g, "multiplier", gemm->n, gemm->multiplier);
  form.shift = add_scale(g, "shift", gemm->n, gemm->shift);
  const sy_value c =
      sy_tensor_of(g, "c",
                   (sy_tensor){.rows = count * gemm->m,
                               .cols = gemm->n,
                               .type = gemm->multiplier.present ? SY_TYPE_S8 : SY_TYPE_S32,
                               .role = SY_ROLE_OUTPUT,
                               .traffic = SY_TRAFFIC_ACTIVATIONS});
  sy_multiply(g, gemm->name ? gemm->name : "gemm", a, w, c, form);
  return c;
}

sy_status sy_gemm_lower(const sy_gemm *gemm, sy_kernel_graph *kernels, sy_error *error) {
  sy_operator_graph g = {.with_data = true};
  sy_gemm_add(&g, gemm);
  const sy_status status = sy_lower(&g, 1, false, kernels, error);
  kernels->operators = NULL;
  sy_operator_graph_free(&g);
  return status;
}

sy_status sy_draw_integers(sy_random *random, int64_t count, int bits, void **data,
                           sy_error *error) {
  int8_t *elements = *data = malloc((size_t)count);
  if (!elements) return sy_out_of_memory(error);
  uint64_t word = 0;
  for (int64_t i = 0; i < count; i++, word >>= 8) {
    if (i % 8 == 0) word = sy_random_next(random);
    elements[i] = (int8_t)((int)(word & ((1U << bits) - 1)) - (1 << (bits - 1)));
  }
  return SY_OK;
}

sy_status sy_gemm_draw(const sy_gemm *gemm, sy_random *random, void **a, void **w,
                       sy_error *error) {
  const int64_t count = sy_max(gemm->count, 1);
  SY_TRY(sy_draw_integers(random, count * gemm->m * gemm->k, 8, a, error));
  return sy_draw_integers(random, count * gemm->k * gemm->n, gemm->w_int4 ? 4 : 8, w, error);
}
