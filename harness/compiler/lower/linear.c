#include "harness/compiler/lower/linear.h"

#include <stdio.h>

#include "base/integers.h"

sy_linear_slices sy_add_linear(sy_builder *b, sy_projection_shape shape, const sy_linear *linear,
                               bool int4) {
  const int64_t groups = sy_ceil_div(shape.k, sy_group_rows(shape.k, int4));
  sy_linear_slices slices = {.name = shape.name, .constants = linear, .int4 = int4};
  char name[40];
  snprintf(name, sizeof name, "%s weights", shape.name);
  slices.weights = sy_parameter(b, name, shape.k, shape.n, SY_TYPE_S8, linear->weights);
  if (!b->graph->out_of_memory) b->graph->tensors[slices.weights.tensor].int4 = int4;
  snprintf(name, sizeof name, "%s scales", shape.name);
  slices.scales = sy_parameter(b, name, groups, shape.n, SY_TYPE_S32, linear->scales);
  snprintf(name, sizeof name, "%s bias", shape.name);
  slices.bias = sy_parameter(b, name, 1, shape.n, SY_TYPE_S32, linear->bias);
  return slices;
}

// Each group of the weights' rows is a matmul of its own, since it has its own scales.
static sy_term sum_groups(sy_builder *b, sy_draft *d, sy_slice a, sy_slice w, sy_slice scales,
                          const sy_linear_slices *linear) {
  const int64_t group_rows = sy_group_rows(w.rows, linear->int4);
  const sy_term shift = sy_constant(linear->constants->column_shift);
  sy_slice partial = {0};
  for (int64_t group = 0;; group++) {
    const int64_t first = group * group_rows, count = sy_min(group_rows, w.rows - first);
    *d = sy_draft_matmul(b, sy_cols_of(a, first, count), sy_rows_of(w, first, count), false);
    sy_term sum = sy_step_mul(d, sy_product(), sy_per_col(sy_rows_of(scales, group, 1)), shift);
    if (group > 0) sum = sy_step_add(d, sum, sy_each(partial));
    if (group == scales.rows - 1) return sum;
    if (group == 0) partial = sy_temporary(b, "partial sums", a.rows, w.cols, SY_TYPE_S32);
    sy_store(d, sum, partial);
    sy_emit(b, d);
  }
}

sy_term sy_project(sy_builder *b, sy_draft *d, sy_peaked rows, const sy_linear_slices *linear,
                   int64_t first, int64_t count) {
  const sy_slice a = rows.values;
  sy_charge(b, linear->name);
  sy_count_matmul(b, a.rows, linear->weights.cols, a.cols, a.rows * count * a.cols);
  const sy_term sum = sum_groups(b, d, a, sy_cols_of(linear->weights, first, count),
                                 sy_cols_of(linear->scales, first, count), linear);
  const sy_term scaled =
      sy_step_mul(d, sum, sy_per_row(rows.peaks), sy_constant(linear->constants->row_shift));
  return sy_step_add(d, scaled, sy_per_col(sy_cols_of(linear->bias, first, count)));
}

sy_term sy_average(sy_builder *b, sy_draft *d, const sy_softmax_weights *weights, sy_mask mask,
                   sy_slice values) {
  *d = sy_draft_matmul(b, weights->high, values, false);
  d->node.a_zeros = mask;
  sy_term sum = sy_product();
  if (weights->low.rows > 0) {
    const sy_slice high = sy_temporary(b, "high sums", d->node.rows, d->node.cols, SY_TYPE_S32);
    sy_store(d, sum, high);
    sy_emit(b, d);
    *d = sy_draft_matmul(b, weights->low, values, false);
    d->node.a_zeros = mask;
    sum = sy_step_add(d, sy_step_round(d, sy_product(), sy_constant(8)), sy_each(high));
  }
  return sy_step_divide(d, sum, weights->by_sum);
}
