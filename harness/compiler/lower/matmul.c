// Lowers the two operators that are one matrix product: a matmul of integers, and a linear.
#include <stdio.h>

#include "base/integers.h"
#include "harness/compiler/lower/lowering.h"

static sy_term term_of(const sy_lowering *l, sy_output_argument argument) {
  return argument.per_column ? sy_per_col(l->lowered[argument.per_column].stored)
                             : sy_constant(argument.for_all);
}

static sy_slice part_of(const sy_lowering *l, sy_value value, int64_t index, int64_t count) {
  const sy_slice whole = l->lowered[value].stored;
  return sy_rows_of(whole, index * (whole.rows / count), whole.rows / count);
}

void sy_lower_matmul(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  const sy_matmul_form *form = &op->matmul;
  const int64_t k = sy_at(l, op->in[0])->cols;
  int64_t macs = 0;  // the kernels' check refuses a product that overflows
  if (__builtin_mul_overflow(op->rows, op->cols * k, &macs)) macs = 0;
  sy_charge(&l->b, op->name);
  sy_count_matmul(&l->b, op->rows / form->count, op->cols, k, macs - form->padding_macs);
  for (int64_t i = 0; i < form->count; i++) {
    sy_draft d = sy_draft_matmul(&l->b, part_of(l, op->in[0], i, form->count),
                                 part_of(l, op->in[1], i, form->count), form->w_transposed);
    sy_term x = sy_array_sum();
    if (form->bias.present) x = sy_step_add(&d, x, term_of(l, form->bias));
    if (form->multiplier.present) {
      x = sy_step_mul(&d, x, term_of(l, form->multiplier), term_of(l, form->shift));
    }
    if (d.kernel.steps == 0) x = sy_step_of(&d, SY_FUNCTION_MOV, x, x, x);
    sy_emit_into(&l->b, &d, x, part_of(l, op->in[2], i, form->count));
  }
  l->lowered[value].stored = l->lowered[op->in[2]].stored;
}

static sy_weight_slices add_weights(sy_lowering *l, sy_value value, int64_t k,
                                    const sy_integer_weights *constants) {
  const sy_operator *op = sy_at(l, value);
  sy_builder *b = &l->b;
  b->origin = value;
  const int64_t groups = sy_ceil_div(k, sy_group_rows(k, op->int4));
  sy_weight_slices slices = {.constants = constants};
  char name[40];
  snprintf(name, sizeof name, "%s weights", op->name);
  slices.weights = sy_parameter(b, name, k << op->split, op->cols, SY_TYPE_S8, constants->weights);
  if (!b->graph->out_of_memory) b->graph->tensors[slices.weights.tensor].int4 = op->int4;
  snprintf(name, sizeof name, "%s scales", op->name);
  slices.scales = sy_parameter(b, name, groups, op->cols, SY_TYPE_S32, constants->scales);
  if (op->absorbed) return slices;  // a bias would move all of a query's scores alike
  snprintf(name, sizeof name, "%s bias", op->name);
  slices.bias = sy_parameter(b, name, 1, op->cols, SY_TYPE_S32, constants->bias);
  return slices;
}

void sy_lower_linear(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value), *x = sy_at(l, op->in[0]);
  if (x->outliers > 0) return;  // each part's weights follow its rows
  l->lowered[value].weights = add_weights(l, value, x->cols, &op->parameters->integer);
}

// Each group of the weights' rows is a matmul of its own, since it has its own scales.
static sy_term sum_groups(sy_builder *b, sy_draft *d, sy_slice a, const sy_weight_slices *weights,
                          sy_range cols, bool int4) {
  const sy_slice w = sy_cols_of(weights->weights, cols.first, cols.count);
  const sy_slice scales = sy_cols_of(weights->scales, cols.first, cols.count);
  const int64_t group_rows = sy_group_rows(w.rows, int4);
  const sy_term shift = sy_constant(weights->constants->column_shift);
  sy_slice partial = {0};
  for (int64_t group = 0;; group++) {
    const int64_t first = group * group_rows, count = sy_min(group_rows, w.rows - first);
    *d = sy_draft_matmul(b, sy_cols_of(a, first, count), sy_rows_of(w, first, count), false);
    sy_term sum = sy_step_mul(d, sy_array_sum(), sy_per_col(sy_rows_of(scales, group, 1)), shift);
    if (group > 0) sum = sy_step_add(d, sum, sy_each(partial));
    if (group == scales.rows - 1) return sum;
    if (group == 0) partial = sy_temporary(b, "partial sums", a.rows, w.cols, SY_TYPE_S32);
    sy_emit_into(b, d, sum, partial);
  }
}

// The rows' low bytes come first, and the weights' high ones, so one matmul of twice the length
// gives both mixed products. That of the two low bytes is left out.
static sy_term sum_split(sy_builder *b, sy_draft *d, sy_slice a, const sy_weight_slices *weights,
                         sy_range cols) {
  const sy_slice w = sy_cols_of(weights->weights, cols.first, cols.count);
  const int64_t k = w.rows / 2;
  *d = sy_draft_matmul(b, a, w, false);
  const sy_slice low =
      sy_emit_new(b, d, sy_step_round(d, sy_array_sum(), sy_constant(SY_LOW_BITS)), "low sums");
  *d = sy_draft_matmul(b, sy_cols_of(a, k, k), sy_rows_of(w, 0, k), false);
  return sy_step_mul(d, sy_step_add(d, sy_array_sum(), sy_each(low)),
                     sy_per_col(sy_cols_of(weights->scales, cols.first, cols.count)),
                     sy_constant(weights->constants->column_shift));
}

// Multiplies int8 rows by some columns of the weights, and adds the bias and the addend.
static sy_term project(sy_lowering *l, const sy_operator *op, sy_peaked rows,
                       const sy_weight_slices *weights, sy_range cols, sy_slice addend,
                       sy_draft *d) {
  sy_charge(&l->b, op->name);
  sy_count_matmul(&l->b, op->rows, op->cols, sy_at(l, op->in[0])->cols,
                  rows.values.rows * cols.count * (rows.values.cols >> op->split));
  l->last_linear = l->b.graph->kernel_count;
  sy_term x = op->split ? sum_split(&l->b, d, rows.values, weights, cols)
                        : sum_groups(&l->b, d, rows.values, weights, cols, op->int4);
  x = sy_step_mul(d, x, sy_per_row(rows.peaks), sy_constant(weights->constants->row_shift));
  x = sy_step_add(d, x, sy_per_col(sy_cols_of(weights->bias, cols.first, cols.count)));
  return addend.rows > 0 ? sy_step_add(d, x, sy_each(addend)) : x;
}

sy_term sy_open_linear_of(sy_lowering *l, sy_value value, sy_peaked rows, sy_range cols,
                          sy_draft *d) {
  return project(l, sy_at(l, value), rows, &l->lowered[value].weights, cols, (sy_slice){0}, d);
}

sy_term sy_open_linear(sy_lowering *l, sy_value value, sy_range cols, sy_slice addend,
                       sy_draft *d) {
  const sy_operator *op = sy_at(l, value), *x = sy_at(l, op->in[0]);
  if (x->outliers == 0) {
    const sy_peaked rows = {sy_stored_rows(l, op->in[0]), sy_stored_peaks(l, op->in[0])};
    return project(l, op, rows, &l->lowered[value].weights, cols, addend, d);
  }
  // The outlier channels go all the way through first, and their share becomes the addend.
  sy_peaked rows = sy_lower_int8(l, op->in[0], (sy_range){0, x->outliers});
  l->b.of_outliers = true;
  sy_weight_slices weights = add_weights(l, value, x->outliers, &op->parameters->outlier);
  l->b.of_outliers = false;
  addend = sy_emit_new(&l->b, d, project(l, op, rows, &weights, cols, addend, d), "stream");
  rows = sy_lower_int8(l, op->in[0], (sy_range){x->outliers, x->cols - x->outliers});
  weights = add_weights(l, value, rows.values.cols, &op->parameters->integer);
  return project(l, op, rows, &weights, cols, addend, d);
}
