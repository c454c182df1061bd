// Lowers the work on one head: its scores, their softmax, and P * V.
#include <math.h>

#include "harness/compiler/lower/heads.h"

// `ahead` is the key's position less the query's. Each far bucket begins where the distance has
// grown by the same ratio again.
static int64_t bucket_of(const sy_attention_form *form, int64_t ahead) {
  const int64_t count = form->causal ? form->buckets : form->buckets / 2, near = count / 2;
  const int64_t distance = form->causal ? sy_max(-ahead, 0) : sy_max(-ahead, ahead);
  const double ratio = pow((double)form->farthest / (double)near, 1 / (double)(count - near));
  int64_t bucket = sy_min(distance, near);
  for (double start = (double)near * ratio;
       bucket + 1 < count && (double)distance >= start * (1 - 1e-12); start *= ratio) {
    bucket++;
  }
  return bucket + (ahead > 0 && !form->causal ? count : 0);
}

static void declare_distances(sy_heads *a) {
  const sy_attention_form *form = &a->op->attention;
  const sy_pass *pass = &a->l->graph->pass;
  const int64_t context = sy_pass_context(pass);
  a->by_distance =
      sy_parameter(a->b, "by distance", form->heads * pass->tokens, context, SY_TYPE_S32, NULL);
  int32_t *data = sy_allocate_data(a->b, a->by_distance);
  for (int64_t i = 0; data != NULL && i < pass->tokens * context; i++) {
    const int64_t bucket = bucket_of(form, i % context - (pass->past + i / context));
    for (int64_t head = 0; head < form->heads; head++) {
      data[head * pass->tokens * context + i] =
          a->op->parameters->by_distance[bucket * form->heads + head];
    }
  }
}

void sy_prepare_scores(sy_heads *a) {
  const sy_attention_form *form = &a->op->attention;
  const sy_pass *pass = &a->l->graph->pass;
  if (form->buckets > 0) declare_distances(a);
  if (pass->tokens == 1 || sy_in_window(form, sy_pass_context(pass)) == sy_pass_context(pass))
    return;
  a->numbers = sy_numbers(a->b, "token numbers", form->window + pass->tokens);
}

// Some queries, and the run of keys that any of them sees.
typedef struct {
  const sy_queries *queries;
  sy_kv_slices kv;
  int64_t first_key;
  sy_mask mask;
} visible_keys;

// The chip's mask only ends a row, so the scores before a window's start are sunk instead.
static sy_term cut_at_window(const sy_heads *a, const visible_keys *s, sy_term x, sy_draft *d) {
  const int64_t start = s->queries->position + 1 - a->op->attention.window;  // of the first row's
  if (a->numbers.rows == 0 || start + d->kernel.rows - 1 <= s->first_key) return x;
  const sy_slice keys = sy_cols_of(a->numbers, s->first_key - start, d->kernel.cols);
  return sy_step_sink(d, x, sy_step_sub(d, sy_per_col(keys), sy_per_row(a->numbers)));
}

static sy_term open_scores(const sy_heads *a, const visible_keys *s, sy_draft *d) {
  const sy_parameters *constants = a->op->parameters;
  const sy_queries *q = s->queries;
  const sy_pass *pass = &a->l->graph->pass;
  *d = sy_draft_matmul(a->b, q->rows.values, s->kv.keys, true);
  d->kernel.mask = s->mask;
  if (s->kv.key_peaks.rows == 0) {
    const int shift = ilogb(127.0 * 127 * (double)a->width) + 1;
    const sy_term x = sy_step_mul(d, sy_array_sum(), sy_per_row(q->rows.peaks), sy_constant(shift));
    return sy_step_times(d, x, ldexp(q->score_factor, shift));
  }
  sy_term x = sy_step_mul(d, sy_array_sum(), sy_per_col(s->kv.key_peaks),
                          sy_constant(constants->key_shift));
  x = sy_step_mul(d, x, sy_per_row(q->rows.peaks), sy_constant(constants->query_shift));
  if (a->op->attention.cap > 0) {
    x = sy_step_cap(a->b, d, x, ldexp(a->op->attention.cap * M_LOG2E, SY_SCORE_BITS));
  }
  if (a->by_distance.rows > 0) {
    const int64_t row = q->head * pass->tokens + q->position - pass->past;
    const sy_slice rows = sy_rows_of(a->by_distance, row, d->kernel.rows);
    x = sy_step_add(d, x, sy_each(sy_cols_of(rows, s->first_key, d->kernel.cols)));
  }
  return cut_at_window(a, s, x, d);
}

// The pairs of a query and a key that it sees, among the first tokens of a causal sequence.
static int64_t pairs_among(const sy_attention_form *form, int64_t tokens) {
  const int64_t most = sy_in_window(form, tokens);
  return most * (most + 1) / 2 + (tokens - most) * most;
}

static visible_keys keys_visible_to(const sy_attention_form *form, const sy_queries *q,
                                    sy_kv_slices kv) {
  if (!form->causal) return (visible_keys){q, kv, 0, {false, 0, 1}};
  const int64_t tokens = q->rows_are_heads ? 1 : q->rows.values.rows;
  const int64_t visible = sy_in_window(form, q->position + 1), first = q->position + 1 - visible;
  return (visible_keys){
      q, sy_kv_tokens(kv, first, visible + tokens - 1), first, {tokens > 1, visible, 1}};
}

void sy_attend_head(const sy_heads *a, const sy_queries *queries, sy_kv_slices kv, sy_slice out) {
  sy_builder *b = a->b;
  const sy_attention_form *form = &a->op->attention;
  const visible_keys s = keys_visible_to(form, queries, kv);
  const bool twice = sy_has_form(a->l, SY_FORM_SCORES_TWICE);
  const int64_t rows = out.rows, keys = s.kv.keys.rows, width = a->width;
  const int64_t pairs =
      s.mask.on ? pairs_among(form, queries->position + rows) - pairs_among(form, queries->position)
                : rows * keys;

  sy_charge(b, "scores");
  sy_count_matmul(b, rows, keys, width, pairs * width);
  sy_draft d;
  sy_term x = open_scores(a, &s, &d);
  const sy_slice scores = twice ? (sy_slice){0} : sy_store_new(b, &d, x, "scores");
  const sy_slice highest = sy_reduce(b, &d, SY_REDUCTION_MAX, x, "highest scores").mantissa;
  sy_emit(b, &d);

  sy_charge(b, "softmax");
  if (twice) {
    x = open_scores(a, &s, &d);
  } else {
    d = sy_draft_over(b, scores);
    d.kernel.mask = s.mask;
    x = sy_each(scores);
  }
  const sy_softmax_weights weights = sy_softmax(b, d, x, highest, a->op->two_bytes);

  sy_charge(b, "context");
  sy_count_matmul(b, rows, out.cols, keys, pairs * out.cols);
  x = sy_average(b, &d, &weights, s.mask, s.kv.values, s.kv.low_values);
  x = sy_step_mul(&d, x, queries->factors, sy_constant(a->smooth.shift));
  x = sy_step_add(&d, x, queries->offsets);
  sy_store_term(&d, x, out);
  if (a->context_peaks.mantissa.rows > 0) {
    sy_reduce_to(&d, SY_REDUCTION_ABSMAX, x,
                 (sy_reduced){sy_cols_of(a->context_peaks.mantissa, out.row, rows),
                              sy_cols_of(a->context_peaks.exponent, out.row, rows)});
    d.kernel.resumes = out.col > 0;
    d.kernel.continues = out.col + out.cols < a->context.cols;
  }
  sy_emit(b, &d);
}
