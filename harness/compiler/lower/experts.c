// Lowers the two ends of a layer's experts: the router's choice, and the sum of their results.
#include <math.h>

#include "harness/compiler/lower/lowering.h"
#include "harness/compiler/lower/tables.h"

enum {
  RANK_BITS = 10,             // of a key, that tell equal scores apart
  LOWEST_SCORE = -(1 << 19),  // below the highest; such a gate is 0 long before
  CHOICES_PER_KERNEL = (SY_MAX_INPUTS - 1) / 2,
};

// Each expert's key: its score less the highest, and below that its number, so that no two are
// equal.
static sy_slice rank(sy_builder *b, sy_slice scores, sy_slice highest, sy_slice *best) {
  const sy_slice numbers = sy_numbers(b, "expert numbers", scores.cols);
  sy_draft d = sy_draft_over(b, scores);
  sy_term x = sy_step_sub(&d, sy_each(scores), sy_per_row(highest));
  x = sy_step_shl(&d, sy_step_max(&d, x, sy_constant(LOWEST_SCORE)), sy_constant(RANK_BITS));
  x = sy_step_sub(&d, x, sy_per_col(numbers));
  const sy_slice keys = sy_store_new(b, &d, x, "expert keys");
  *best = sy_reduce(b, &d, SY_REDUCTION_MAX, x, "best keys").mantissa;
  sy_emit(b, &d);
  return keys;
}

// Each row's largest key below `bound`.
static sy_slice next_best(sy_builder *b, sy_slice keys, sy_slice bound) {
  sy_draft d = sy_draft_over(b, keys);
  const sy_term gap =
      sy_step_sub(&d, sy_step_sub(&d, sy_per_row(bound), sy_each(keys)), sy_constant(1));
  const sy_term left = sy_step_sink(&d, sy_each(keys), gap);
  const sy_slice best = sy_reduce(b, &d, SY_REDUCTION_MAX, left, "best keys").mantissa;
  sy_emit(b, &d);
  return best;
}

sy_term sy_open_route(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  const sy_operator *op = sy_at(l, value);
  sy_builder *b = &l->b;
  sy_term x = sy_open(l, op, op->in[0], cols, d);
  x = sy_step_times(d, x, ldexp(M_LOG2E, SY_SCORE_BITS - SY_STREAM_BITS));
  const sy_slice scores = sy_store_new(b, d, x, "expert scores");
  const sy_slice highest = sy_reduce(b, d, SY_REDUCTION_MAX, x, "highest scores").mantissa;
  sy_emit(b, d);

  sy_charge(b, op->name);
  b->origin = value;
  sy_slice last_chosen;
  const sy_slice keys = rank(b, scores, highest, &last_chosen);
  for (int64_t i = 1; i < op->routing.chosen; i++) last_chosen = next_best(b, keys, last_chosen);

  *d = sy_draft_over(b, scores);
  x = sy_step_add(d, sy_step_sub(d, sy_each(keys), sy_per_row(last_chosen)), sy_constant(1));
  const sy_term chosen = sy_step_min(d, sy_step_max(d, x, sy_constant(0)), sy_constant(1));
  const sy_term power =
      sy_step_table(d, sy_step_sub(d, sy_each(scores), sy_per_row(highest)), sy_exp2_table(b));
  x = sy_step_max(d, sy_step_mul(d, power, chosen, sy_constant(0)), chosen);
  const sy_slice weights = sy_store_new(b, d, x, "expert weights");
  const sy_reduced sum =
      sy_reduce(b, d, SY_REDUCTION_SUM, op->routing.renormalized ? x : power, "totals");
  sy_emit(b, d);

  // However small a chosen expert's gate is, it stays above 0.
  const sy_divisor by_sum = sy_prepare_division(b, sum, SY_STREAM_BITS);
  *d = sy_draft_over(b, weights);
  x = sy_step_times(d, sy_step_divide(d, sy_each(weights), by_sum), 1.0 / 127);
  const sy_term least = sy_step_min(d, sy_each(weights), sy_constant(1));
  return sy_step_max(d, x, least);
}

sy_term sy_open_mix(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  const sy_operator *op = sy_at(l, value);
  const sy_slice results = sy_cols_of(l->lowered[op->in[1]].stored, cols.first, cols.count);
  const sy_slice gates = l->lowered[op->in[2]].stored;
  sy_slice so_far = sy_cols_of(sy_lower_stored(l, op->in[0]), cols.first, cols.count);
  sy_charge(&l->b, op->name);
  for (int64_t first = 0;; first += CHOICES_PER_KERNEL) {
    const int64_t end = sy_min(first + CHOICES_PER_KERNEL, gates.rows);
    *d = sy_draft_over(&l->b, so_far);
    sy_term sum = sy_each(so_far);
    for (int64_t i = first; i < end; i++) {
      const sy_term share =
          sy_step_mul(d, sy_each(sy_rows_of(results, i * op->rows, op->rows)),
                      sy_per_row(sy_rows_of(gates, i, 1)), sy_constant(SY_STREAM_BITS));
      sum = sy_step_add(d, sum, share);
    }
    if (end == gates.rows) return sum;
    so_far = sy_emit_new(&l->b, d, sum, "stream");
  }
}
