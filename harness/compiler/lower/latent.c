// Lowers what is special in latent attention. Its cache has one int8 row for each token, in one
// fixed scale: the latent, and then the shared key.
//
// Without a past, the latents are expanded to keys and values by heads. With one, that would redo
// every earlier token. So the two expansions move to the other side of their products:
//
//   q . (c * K) = (q * K^T) . c        sum of p * (c * V) = (sum of p * c) * V
//
// All heads then read the cache as it is, as both their keys and their values.
#include <math.h>

#include "harness/compiler/lower/heads.h"

enum {
  LATENT_BITS = 25,     // what a cached 127 stands for: twice the highest peak of calibration
  SHARED_KEY_BITS = 4,  // fraction bits in the cache
  QUERY_BITS = 20,      // a score is the product of an absorbed query and a cached row over 2^this
  SCALE_BITS = 30,      // that a linear's scales fill
};

// The two linears behind the join of the queries or the keys.
static sy_value own_linear(const sy_heads *a, sy_attention_operand operand) {
  return sy_at(a->l, a->in[operand])->in[0];
}

static sy_value rotary_linear(const sy_heads *a, sy_attention_operand operand) {
  return sy_at(a->l, sy_at(a->l, a->in[operand])->in[1])->in[0];
}

static int64_t own_width(const sy_attention_form *form) {
  return form->head_width - form->shared_width;
}

static sy_slice project(const sy_heads *a, sy_value linear, sy_range heads, int64_t width) {
  sy_draft d;
  const sy_range cols = {heads.first * width, heads.count * width};
  const sy_term x = sy_open(a->l, a->op, linear, cols, &d);
  return sy_emit_new(a->b, &d, x, sy_at(a->l, linear)->name);
}

static sy_slice turn_tokens(const sy_heads *a, sy_slice head) {
  return sy_turn_heads(a, head, sy_each(a->cosines), sy_each(a->sines), (sy_slice){0});
}

// The cached rows of one sequence, up to its last new token.
static sy_slice cached(const sy_heads *a, int64_t sequence) {
  const size_t first = a->b->declared[a->in[SY_IN_CACHE]] - 1;
  return (sy_slice){first + (size_t)(a->first_sequence + sequence),
                    .rows = sy_pass_context(&a->pass),
                    .cols = sy_cached_token_bytes(&a->op->attention)};
}

static void append(const sy_heads *a, int64_t sequence) {
  const sy_value latent = sy_at(a->l, a->in[SY_IN_VALUES])->in[0];
  const int64_t tokens = a->pass.tokens, first = sequence * tokens;
  const sy_slice rows = sy_rows_of(sy_stored_rows(a->l, latent), first, tokens);
  const sy_slice peaks = sy_cols_of(sy_stored_peaks(a->l, latent), first, tokens);
  const sy_slice key = sy_rows_of(a->shared_key, first, tokens);
  const sy_slice end = sy_rows_of(cached(a, sequence), a->pass.past, tokens);
  sy_charge(a->b, "kv_append");
  sy_draft d = sy_draft_over(a->b, rows);
  sy_term x = sy_step_mul(&d, sy_each(rows), sy_per_row(peaks), sy_constant(LATENT_BITS));
  sy_emit_into(a->b, &d, x, sy_cols_of(end, 0, rows.cols));
  d = sy_draft_over(a->b, key);
  x = sy_step_round(&d, sy_each(key), sy_constant(SY_STREAM_BITS - SHARED_KEY_BITS));
  sy_emit_into(a->b, &d, x, sy_cols_of(end, rows.cols, key.cols));
}

void sy_prepare_latent(sy_heads *a, sy_range rows) {
  const sy_value origin = a->b->origin;
  sy_prepare_rope(a, sy_at(a->l, a->in[SY_IN_KEYS])->in[1], rows);
  for (int operand = SY_IN_QUERIES; operand <= SY_IN_KEYS && a->pass.past == 0; operand++) {
    const sy_operator *join = sy_at(a->l, a->b->origin = a->in[operand]);
    a->affines[operand] = sy_add_affine(a->b, join->name, &join->parameters->affine, join->cols);
  }
  a->b->origin = origin;
  const int64_t width = a->op->attention.shared_width;
  a->shared_key = turn_tokens(a, project(a, rotary_linear(a, SY_IN_KEYS), (sy_range){0, 1}, width));
  sy_loop s = sy_loop_over(a->b, a->in[SY_IN_CACHE] ? a->pass.sequences : 0);
  while (sy_loop_next(a->b, &s)) append(a, s.at);
}

void sy_join_heads(const sy_heads *a, sy_attention_operand operand, sy_range heads, sy_peaked out) {
  const int64_t own = own_width(&a->op->attention), shared = a->width - own;
  const sy_slice wide = project(a, own_linear(a, operand), heads, own);
  const sy_slice rotary =
      operand == SY_IN_KEYS ? (sy_slice){0} : project(a, rotary_linear(a, operand), heads, shared);
  for (int64_t i = 0; i < heads.count; i++) {
    const sy_slice parts[] = {
        sy_cols_of(wide, i * own, own),
        rotary.rows > 0 ? turn_tokens(a, sy_cols_of(rotary, i * shared, shared)) : a->shared_key};
    const sy_slice head = sy_temporary(a->b, "joined", wide.rows, a->width, SY_TYPE_S32);
    sy_charge(a->b, "join");
    for (int64_t part = 0; part < 2; part++) {
      sy_draft d = sy_draft_over(a->b, parts[part]);
      const sy_term x = sy_step_affine(&d, sy_each(parts[part]), &a->affines[operand],
                                       (heads.first + i) * a->width + part * own);
      sy_emit_into(a->b, &d, x, sy_cols_of(head, part * own, parts[part].cols));
    }
    sy_quantize_heads(a, (sy_peaked){head, sy_rows_of(out.peaks, i, 1)}, false,
                      sy_cols_of(out.values, i * a->width, a->width));
  }
}

static sy_peaked quantized(const sy_heads *a, sy_slice rows) {
  sy_peaked out = {.values = sy_temporary(a->b, "int8 rows", rows.rows, rows.cols, SY_TYPE_S8)};
  out.peaks = sy_temporary(a->b, "peaks", 1, rows.rows, SY_TYPE_S32);
  sy_quantize_heads(a, (sy_peaked){rows, out.peaks}, false, out.values);
  return out;
}

// Puts q * K^T at the start of each head of `out`. The scales of K's columns go to q first.
static void absorb_keys(const sy_heads *a, sy_slice out) {
  const sy_attention_form *form = &a->op->attention;
  const sy_operator *keys = sy_at(a->l, own_linear(a, SY_IN_KEYS));
  const sy_weight_slices *k = &a->l->lowered[own_linear(a, SY_IN_KEYS)].weights;
  const int64_t own = own_width(form), latent = form->latent_width;
  sy_draft d;
  sy_term x = sy_open(a->l, a->op, own_linear(a, SY_IN_QUERIES), (sy_range){0, keys->cols}, &d);
  x = sy_step_mul(&d, x, sy_per_col(k->scales), sy_constant(SCALE_BITS));
  const sy_slice scaled = sy_emit_new(a->b, &d, x, "scaled queries");
  const sy_peaked q = quantized(a, scaled);

  const int64_t room = ilogb(127.0 * 127 * (double)own) - 7;  // for peaks of up to 2^23
  const int64_t bits = SCALE_BITS + LATENT_BITS + QUERY_BITS - 2 * SY_STREAM_BITS + room -
                       k->constants->column_shift - k->constants->row_shift;
  sy_charge(a->b, keys->name);
  for (sy_loop head = sy_loop_over(a->b, form->heads); sy_loop_next(a->b, &head);) {
    sy_count_matmul(a->b, out.rows, latent, own, out.rows * latent * own);
    d = sy_draft_matmul(a->b, sy_cols_of(q.values, head.at * own, own),
                        sy_cols_of(k->weights, head.at * own, own), true);
    x = sy_step_mul(&d, sy_array_sum(), sy_per_row(q.peaks), sy_constant(room));
    x = sy_step_times(&d, x, ldexp(1.0 / 127, (int)sy_clamp(bits, -24, 35)));
    sy_emit_into(a->b, &d, x, sy_cols_of(out, head.at * (out.cols / form->heads), latent));
  }
}

// Some heads of one sequence's row, as rows.
static sy_slice as_rows(const sy_heads *a, sy_slice wide, int64_t sequence, sy_range heads) {
  const int64_t width = wide.cols / a->op->attention.heads;
  const sy_slice row =
      sy_cols_of(sy_rows_of(wide, sequence, 1), heads.first * width, heads.count * width);
  return heads.count > 1 ? sy_folded(row, width) : row;
}

// Each has a row for each sequence, with its heads side by side.
typedef struct {
  sy_slice queries, rotary;  // the second, once turned, ends each head of the first
  sy_slice averages;         // of the latents, coded as the linears read them
} absorbed;

static void attend_rows(const sy_heads *a, const absorbed *all, int64_t sequence, sy_range heads) {
  const sy_attention_form *form = &a->op->attention;
  const sy_slice queries = as_rows(a, all->queries, sequence, heads);
  const sy_slice turned = sy_turn_heads(
      a, as_rows(a, all->rotary, sequence, heads), sy_per_col(sy_rows_of(a->cosines, sequence, 1)),
      sy_per_col(sy_rows_of(a->sines, sequence, 1)), (sy_slice){0});
  sy_draft d = sy_draft_over(a->b, turned);
  const sy_term shift = sy_constant(QUERY_BITS - SY_STREAM_BITS - SHARED_KEY_BITS);
  sy_emit_into(a->b, &d, sy_step_shl(&d, sy_each(turned), shift),
               sy_cols_of(queries, form->latent_width, turned.cols));

  const double divisor = form->divisor > 0 ? form->divisor : sqrt((double)form->head_width);
  const double recode = ldexp(1.0 / (127 * 127), LATENT_BITS - SY_CONTEXT_BITS + SCALE_BITS);
  const sy_queries rows = {
      .rows = quantized(a, queries),
      .position = a->pass.past,
      .rows_are_heads = true,
      .factors = sy_constant(llround(recode)),
      .offsets = sy_constant(0),
      .score_factor = ldexp(M_LOG2E / (127 * divisor), SY_SCORE_BITS - QUERY_BITS)};
  sy_heads one_head = *a;
  one_head.width = queries.cols;
  one_head.smooth.shift = SCALE_BITS;
  const sy_slice keys = cached(a, sequence);
  sy_attend_head(&one_head, &rows,
                 (sy_kv_slices){keys, sy_cols_of(keys, 0, form->latent_width), {0}, {0}},
                 as_rows(a, all->averages, sequence, heads));
}

// Each head's average of the latents goes through that head's columns of V.
static void absorb_values(const sy_heads *a, sy_slice averages) {
  const int64_t latent = a->op->attention.latent_width, width = a->value_width;
  const sy_peaked all = quantized(a, averages);
  sy_loop head = sy_loop_over(a->b, a->op->attention.heads);
  while (sy_loop_next(a->b, &head)) {
    const sy_peaked rows = {sy_cols_of(all.values, head.at * latent, latent), all.peaks};
    const sy_range cols = {head.at * width, width};
    sy_draft d;
    sy_term x = sy_open_linear_of(a->l, a->in[SY_IN_VALUES], rows, cols, &d);
    x = sy_step_times(&d, x, ldexp(127, SY_CONTEXT_BITS - SY_VALUE_BITS));
    sy_emit_into(a->b, &d, sy_step_affine(&d, x, &a->smooth, cols.first),
                 sy_cols_of(a->context, cols.first, width));
  }
}

void sy_attend_latents(const sy_heads *a) {
  const sy_attention_form *form = &a->op->attention;
  const sy_range heads = {0, form->heads};
  const int64_t rows = a->context.rows, width = sy_cached_token_bytes(form);
  absorbed all = {.queries =
                      sy_temporary(a->b, "absorbed", rows, heads.count * width, SY_TYPE_S32)};
  all.averages =
      sy_temporary(a->b, "averages", rows, heads.count * form->latent_width, SY_TYPE_S32);
  all.rotary = project(a, rotary_linear(a, SY_IN_QUERIES), heads, form->shared_width);
  absorb_keys(a, all.queries);
  const int64_t together = sy_has_form(a->l, SY_FORM_HEADS_AS_ROWS) ? heads.count : 1;
  for (sy_loop s = sy_loop_over(a->b, rows); sy_loop_next(a->b, &s);) {
    for (sy_loop i = sy_loop_over(a->b, heads.count / together); sy_loop_next(a->b, &i);) {
      attend_rows(a, &all, s.at, sy_part_of(heads, together, i.at));
    }
  }
  absorb_values(a, all.averages);
}
