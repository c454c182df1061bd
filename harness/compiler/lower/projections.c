// Lowers what feeds attention: the linears, their norms by heads, and RoPE.
#include <assert.h>
#include <math.h>

#include "harness/compiler/lower/heads.h"

enum { ROPE_BITS = 14 };  // fraction bits of sines and cosines

// In radians per token. Llama 3 leaves the fast channels alone, stretches the slow ones, and blends
// those between by their number of turns in a token. YaRN blends them by their place.
static double frequency_of(const sy_rope *rope, int64_t pair, int64_t pairs) {
  const double plain = pow(rope->base, -(double)pair / (double)pairs);
  if (rope->stretches) return plain / rope->stretches[pair];
  if (rope->slow_pair > 0) {
    const double ramp = ((double)pair - rope->fast_pair) / (rope->slow_pair - rope->fast_pair);
    return plain * (1 + fmin(fmax(ramp, 0), 1) * (1 / rope->stretch - 1));
  }
  const double turns = plain / (2 * M_PI);
  if (rope->fast_period == 0 || turns <= 1 / rope->slow_period) return plain * (1 / rope->stretch);
  if (turns >= 1 / rope->fast_period) return plain;
  const double blend =
      (turns - 1 / rope->slow_period) / (1 / rope->fast_period - 1 / rope->slow_period);
  return plain * (blend + (1 - blend) / rope->stretch);
}

void sy_lower_positions(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  const sy_pass *pass = &l->graph->pass;
  sy_lowered *lowered = &l->lowered[value];
  lowered->stored = sy_parameter(&l->b, "cosines", op->rows, op->cols, SY_TYPE_S16, NULL);
  lowered->sines = sy_parameter(&l->b, "sines", op->rows, op->cols, SY_TYPE_S16, NULL);
  int16_t *cosines = sy_allocate_data(&l->b, lowered->stored);
  int16_t *sines = sy_allocate_data(&l->b, lowered->sines);
  const double one = ldexp(op->rope.gain > 0 ? op->rope.gain : 1, ROPE_BITS);
  for (int64_t pair = 0; cosines != NULL && sines != NULL && pair < op->cols; pair++) {
    const double frequency = frequency_of(&op->rope, pair, op->cols);
    for (int64_t row = 0; row < op->rows; row++) {
      const double angle = (double)(pass->past + row % pass->tokens) * frequency;
      cosines[row * op->cols + pair] = (int16_t)lround(one * cos(angle));
      sines[row * op->cols + pair] = (int16_t)lround(one * sin(angle));
    }
  }
}

// The operator of this kind that an operand has passed through, or 0.
static sy_value passed_through(const sy_heads *a, sy_attention_operand operand,
                               sy_operator_kind kind) {
  for (sy_value value = a->in[operand]; value;) {
    const sy_operator *op = sy_at(a->l, value);
    if (op->kind == kind) return value;
    value = op->kind == SY_OPERATOR_LINEAR ? 0 : op->in[0];
  }
  return 0;
}

void sy_prepare_rope(sy_heads *a, sy_value rope, sy_range rows) {
  const sy_lowered *positions = &a->l->lowered[sy_at(a->l, rope)->in[1]];
  a->cosines = sy_own_buffer(a->l, sy_rows_of(positions->stored, rows.first, rows.count));
  a->sines = sy_own_buffer(a->l, sy_rows_of(positions->sines, rows.first, rows.count));
}

void sy_prepare_projections(sy_heads *a, sy_range rows) {
  sy_lowering *l = a->l;
  const sy_value origin = a->b->origin,
                 turned_keys = passed_through(a, SY_IN_KEYS, SY_OPERATOR_ROPE);
  const sy_value turned =
      turned_keys ? turned_keys : passed_through(a, SY_IN_QUERIES, SY_OPERATOR_ROPE);
  if (turned_keys) {
    a->key_offsets = sy_parameter(a->b, "key offsets", 1, sy_at(l, turned)->cols, SY_TYPE_S32,
                                  a->op->parameters->key_offsets);
  }
  if (turned) sy_prepare_rope(a, turned, rows);
  for (sy_attention_operand operand = SY_IN_QUERIES; operand <= SY_IN_KEYS; operand++) {
    a->b->origin = passed_through(a, operand, SY_OPERATOR_NORM);
    if (!a->b->origin) continue;
    const sy_operator *norm = sy_at(l, a->b->origin);
    a->affines[operand] = sy_add_affine(a->b, norm->name, &norm->parameters->affine, norm->cols);
  }
  a->b->origin = origin;
}

sy_slice sy_turn_heads(const sy_heads *a, sy_slice heads, sy_term cosines, sy_term sines,
                       sy_slice offsets) {
  const int64_t half = a->cosines.cols;
  const sy_term bits = sy_constant(ROPE_BITS);
  const sy_slice turned = sy_temporary(a->b, "turned", heads.rows, heads.cols, SY_TYPE_S32);
  sy_charge(a->b, "rope");
  // The two halves that turn, and then any channels that do not.
  for (int64_t first = 0, count; first < heads.cols; first += count) {
    count = first < 2 * half ? half : heads.cols - first;
    const sy_slice own = sy_cols_of(heads, first, count);
    sy_draft d = sy_draft_over(a->b, own);
    sy_term x = sy_each(own);
    if (first < 2 * half) {
      const sy_term along = sy_step_mul(&d, x, cosines, bits);
      const sy_term across =
          sy_step_mul(&d, sy_each(sy_cols_of(heads, half - first, half)), sines, bits);
      x = first == 0 ? sy_step_sub(&d, along, across) : sy_step_add(&d, along, across);
    }
    if (offsets.rows > 0) x = sy_step_add(&d, x, sy_per_col(sy_cols_of(offsets, first, count)));
    sy_emit_into(a->b, &d, x, sy_cols_of(turned, first, count));
  }
  return turned;
}

void sy_quantize_heads(const sy_heads *a, sy_peaked heads, bool has_peaks, sy_slice out) {
  sy_charge(a->b, "quantize");
  if (!has_peaks) {
    sy_draft d = sy_draft_over(a->b, heads.values);
    sy_reduce_into(a->b, &d, SY_REDUCTION_ABSMAX, sy_each(heads.values), heads.peaks);
    sy_emit(a->b, &d);
  }
  sy_quantize_rows(a->b, heads, out);
}

static sy_term open_heads(const sy_heads *a, sy_attention_operand operand, sy_range heads,
                          sy_draft *d) {
  const int64_t width = operand == SY_IN_VALUES ? a->value_width : a->width;
  const sy_range cols = {heads.first * width, heads.count * width};
  return sy_open(a->l, a->op, passed_through(a, operand, SY_OPERATOR_LINEAR), cols, d);
}

static sy_slice normalize_heads(const sy_heads *a, sy_attention_operand operand, sy_range heads,
                                sy_slice wide) {
  const sy_operator *norm = sy_at(a->l, passed_through(a, operand, SY_OPERATOR_NORM));
  const sy_slice normed = sy_temporary(a->b, norm->name, wide.rows, wide.cols, SY_TYPE_S32);
  sy_charge(a->b, norm->name);
  for (int64_t i = 0; i < heads.count; i++) {
    const sy_slice head = sy_cols_of(wide, i * a->width, a->width);
    sy_draft d = sy_draft_over(a->b, head);
    const sy_reduced total = sy_reduce_for_norm(a->b, &d, sy_each(head), norm->norm);
    sy_emit(a->b, &d);
    sy_term x = sy_normalize(a->b, &d, head, total, norm->norm);
    x = sy_step_affine(&d, x, &a->affines[operand], (heads.first + i) * a->width);
    sy_emit_into(a->b, &d, x, sy_cols_of(normed, i * a->width, a->width));
  }
  return normed;
}

sy_slice sy_project_wide(const sy_heads *a, sy_attention_operand operand, sy_range heads,
                         sy_slice peaks) {
  sy_draft d;
  const sy_term x = open_heads(a, operand, heads, &d);
  const char *name = sy_at(a->l, passed_through(a, operand, SY_OPERATOR_LINEAR))->name;
  const sy_slice wide = sy_store_new(a->b, &d, x, name);
  if (peaks.rows > 0) sy_reduce_into(a->b, &d, SY_REDUCTION_ABSMAX, x, peaks);
  sy_emit(a->b, &d);
  return passed_through(a, operand, SY_OPERATOR_NORM) ? normalize_heads(a, operand, heads, wide)
                                                      : wide;
}

void sy_project_heads(const sy_heads *a, sy_attention_operand operand, sy_range heads,
                      sy_peaked out) {
  if (passed_through(a, operand, SY_OPERATOR_JOIN)) {
    sy_join_heads(a, operand, heads, out);
    return;
  }
  const sy_slice offsets = operand == SY_IN_KEYS ? a->key_offsets : (sy_slice){0};
  const bool peaks_at_once =
      heads.count == 1 && a->in[operand] == passed_through(a, operand, SY_OPERATOR_LINEAR);
  const int64_t width = a->width;
  const sy_slice wide =
      sy_project_wide(a, operand, heads, peaks_at_once ? out.peaks : (sy_slice){0});
  for (int64_t i = 0; i < heads.count; i++) {
    sy_peaked head = {sy_cols_of(wide, i * width, width), sy_rows_of(out.peaks, i, 1)};
    if (passed_through(a, operand, SY_OPERATOR_ROPE)) {
      head.values = sy_turn_heads(a, head.values, sy_each(a->cosines), sy_each(a->sines),
                                  sy_cols_of(offsets, (heads.first + i) * width, width));
    }
    sy_quantize_heads(a, head, peaks_at_once, sy_cols_of(out.values, i * width, width));
  }
}

void sy_project_kv(const sy_heads *a, sy_range heads, sy_kv_slices out) {
  sy_project_heads(a, SY_IN_KEYS, heads, (sy_peaked){out.keys, out.key_peaks});
  sy_draft d;
  const sy_term x = open_heads(a, SY_IN_VALUES, heads, &d);
  if (a->op->split) {  // stored first, or each byte would repeat the product
    static_assert(SY_VALUE_BITS == SY_LOW_BITS, "V's fraction is its low byte");
    const sy_slice whole = sy_emit_new(a->b, &d, x, "value");
    d = sy_draft_over(a->b, whole);
    sy_store_split(a->b, &d, sy_each(whole), out.values, out.low_values);
    return;
  }
  sy_emit_into(a->b, &d, sy_step_round(&d, x, sy_constant(SY_VALUE_BITS)), out.values);
}

sy_peaked sy_queries_as_rows(const sy_heads *a, sy_slice wide, int64_t row) {
  const int64_t heads = wide.cols / a->width;
  sy_peaked turned = {sy_folded(sy_rows_of(wide, row, 1), a->width),
                      sy_temporary(a->b, "query peaks", 1, heads, SY_TYPE_S32)};
  if (passed_through(a, SY_IN_QUERIES, SY_OPERATOR_ROPE)) {
    turned.values = sy_turn_heads(a, turned.values, sy_per_col(sy_rows_of(a->cosines, row, 1)),
                                  sy_per_col(sy_rows_of(a->sines, row, 1)), (sy_slice){0});
  }
  const sy_slice queries = sy_temporary(a->b, "queries", heads, a->width, SY_TYPE_S8);
  sy_quantize_heads(a, turned, false, queries);
  return (sy_peaked){queries, turned.peaks};
}
