// Lowers attention, with the linears and the RoPE that feed it. The heads go through in groups: a
// group's projections, then its softmax and P * V, so that the vector unit can finish one group
// while the array starts the next.
#include <math.h>

#include "base/integers.h"
#include "harness/compiler/lower/lowering.h"

enum { ROPE_BITS = 14 };                // fraction bits of sines and cosines
enum { QUERIES, KEYS, VALUES, CACHE };  // the operands

// The keys and values of some tokens.
typedef struct {
  sy_slice keys, values;  // int8 [tokens x kv width]
  sy_slice key_peaks;     // int32 [kv heads x tokens]
} kv_slices;

typedef struct {
  sy_lowering *l;
  sy_builder *b;
  const sy_operator *op;
  sy_pass pass;  // of the band: its sequences, its tokens of each, and the tokens before those
  int64_t first_sequence;
  int64_t width;                         // of a head
  sy_slice key_offsets, cosines, sines;  // the last two for the rows of the band
  sy_affine_slices smooth;
  sy_slice context;
  sy_reduced context_peaks;  // none, unless they are found as the heads are written
} attention;

// Adds the three tensors of one sequence of a cache, or without a cache temporaries.
static kv_slices add_kv(sy_builder *b, int64_t tokens, int64_t heads, int64_t width,
                        const sy_kv_cache *cache, int64_t sequence) {
  sy_tensor bytes = {.rows = tokens,
                     .cols = heads * width,
                     .type = SY_TYPE_S8,
                     .role = cache ? SY_ROLE_STATE : SY_ROLE_TEMPORARY,
                     .traffic = cache ? SY_TRAFFIC_KV_CACHE : SY_TRAFFIC_ACTIVATIONS};
  bytes.origin = cache ? b->origin : 0;
  sy_tensor peaks = {.rows = heads,
                     .cols = tokens,
                     .type = SY_TYPE_S32,
                     .role = bytes.role,
                     .traffic = bytes.traffic,
                     .origin = bytes.origin};
  const bool has_data = cache && b->with_data;
  kv_slices kv;
  if (has_data) bytes.data = cache->keys + sequence * tokens * bytes.cols;
  kv.keys = sy_add_slice(b, "keys", bytes);
  if (has_data) bytes.data = cache->values + sequence * tokens * bytes.cols;
  kv.values = sy_add_slice(b, "values", bytes);
  if (has_data) peaks.data = cache->key_peaks + sequence * tokens * heads;
  kv.key_peaks = sy_add_slice(b, "key peaks", peaks);
  return kv;
}

void sy_lower_cache(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_operator_at(l->graph, value);
  size_t *declared = &l->b.declared[value];
  if (*declared) return;
  *declared = l->b.graph->tensor_count + 1;
  for (int64_t sequence = 0; sequence < l->graph->pass.sequences; sequence++) {
    add_kv(&l->b, op->cache.tokens, op->attention.kv_heads, op->attention.head_width, &op->cache,
           sequence);
  }
}

static kv_slices tokens_of(kv_slices kv, int64_t first, int64_t count) {
  return (kv_slices){sy_rows_of(kv.keys, first, count), sy_rows_of(kv.values, first, count),
                     sy_cols_of(kv.key_peaks, first, count)};
}

static kv_slices heads_of(const attention *a, kv_slices kv, sy_span heads) {
  return (kv_slices){sy_cols_of(kv.keys, heads.first * a->width, heads.count * a->width),
                     sy_cols_of(kv.values, heads.first * a->width, heads.count * a->width),
                     sy_rows_of(kv.key_peaks, heads.first, heads.count)};
}

// From its first token on. The tensors of a cache follow each other.
static kv_slices cached(const attention *a, int64_t sequence, sy_span heads) {
  const size_t first =
      a->b->declared[a->op->in[CACHE]] - 1 + 3 * (size_t)(a->first_sequence + sequence);
  const kv_slices whole = {{.tensor = first}, {.tensor = first + 1}, {.tensor = first + 2}};
  return tokens_of(heads_of(a, whole, heads), 0, sy_pass_context(&a->pass));
}

// In radians per token. Llama 3 leaves the fast channels alone, stretches the slow ones, and blends
// those between by their number of turns in a token.
static double frequency_of(const sy_rope *rope, int64_t pair, int64_t pairs) {
  const double plain = pow(rope->base, -(double)pair / (double)pairs);
  const double turns = plain / (2 * M_PI);
  if (rope->fast_period == 0 || turns <= 1 / rope->slow_period) return plain * (1 / rope->stretch);
  if (turns >= 1 / rope->fast_period) return plain;
  const double blend =
      (turns - 1 / rope->slow_period) / (1 / rope->fast_period - 1 / rope->slow_period);
  return plain * (blend + (1 - blend) / rope->stretch);
}

void sy_lower_positions(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_operator_at(l->graph, value);
  const sy_pass *pass = &l->graph->pass;
  sy_lowered *lowered = &l->lowered[value];
  lowered->stored = sy_parameter(&l->b, "cosines", op->rows, op->cols, SY_TYPE_S16, NULL);
  lowered->sines = sy_parameter(&l->b, "sines", op->rows, op->cols, SY_TYPE_S16, NULL);
  int16_t *cosines = sy_allocate_data(&l->b, lowered->stored);
  int16_t *sines = sy_allocate_data(&l->b, lowered->sines);
  for (int64_t pair = 0; cosines != NULL && sines != NULL && pair < op->cols; pair++) {
    const double frequency = frequency_of(&op->rope, pair, op->cols);
    for (int64_t row = 0; row < op->rows; row++) {
      const double angle = (double)(pass->past + row % pass->tokens) * frequency;
      cosines[row * op->cols + pair] = (int16_t)lround(ldexp(cos(angle), ROPE_BITS));
      sines[row * op->cols + pair] = (int16_t)lround(ldexp(sin(angle), ROPE_BITS));
    }
  }
}

// Turns rows that are one head each, and adds the offsets if there are any.
static sy_slice rotate(const attention *a, sy_slice head, sy_term cosines, sy_term sines,
                       sy_slice offsets) {
  const int64_t half = head.cols / 2;
  const sy_term bits = sy_constant(ROPE_BITS);
  const sy_slice turned = sy_temporary(a->b, "turned", head.rows, head.cols, SY_TYPE_S32);
  sy_charge(a->b, "rope");
  for (int64_t first = 0; first < head.cols; first += half) {
    const sy_slice own = sy_cols_of(head, first, half),
                   other = sy_cols_of(head, half - first, half);
    sy_draft d = sy_draft_over(a->b, own);
    const sy_term along = sy_step_mul(&d, sy_each(own), cosines, bits);
    const sy_term across = sy_step_mul(&d, sy_each(other), sines, bits);
    sy_term x = first == 0 ? sy_step_sub(&d, along, across) : sy_step_add(&d, along, across);
    if (offsets.rows > 0) x = sy_step_add(&d, x, sy_per_col(sy_cols_of(offsets, first, half)));
    sy_store_term(&d, x, sy_cols_of(turned, first, half));
    sy_emit(a->b, &d);
  }
  return turned;
}

static void quantize_heads(const attention *a, sy_peaked heads, bool has_peaks, sy_slice out) {
  sy_charge(a->b, "quantize");
  if (!has_peaks) {
    sy_draft d = sy_draft_over(a->b, heads.values);
    sy_reduce_into(a->b, &d, SY_REDUCTION_ABSMAX, sy_each(heads.values), heads.peaks);
    sy_emit(a->b, &d);
  }
  sy_quantize_rows(a->b, heads, out);
}

// NULL if the operand is not turned.
static const sy_operator *rope_of(const attention *a, int operand) {
  const sy_operator *op = sy_operator_at(a->l->graph, a->op->in[operand]);
  return op->kind == SY_OPERATOR_ROPE ? op : NULL;
}

static sy_value linear_of(const attention *a, int operand) {
  return rope_of(a, operand) ? rope_of(a, operand)->in[0] : a->op->in[operand];
}

static sy_term open_heads(const attention *a, int operand, sy_span heads, sy_draft *d) {
  const sy_span cols = {heads.first * a->width, heads.count * a->width};
  return sy_open(a->l, a->op, linear_of(a, operand), cols, d);
}

// Projects queries or keys into new int32 rows. Unless `peaks` is none, it gets their peaks.
static sy_slice project_wide(const attention *a, int operand, sy_span heads, sy_slice peaks) {
  sy_draft d;
  const sy_term x = open_heads(a, operand, heads, &d);
  const char *name = sy_operator_at(a->l->graph, linear_of(a, operand))->name;
  const sy_slice wide = sy_store_new(a->b, &d, x, name);
  if (peaks.rows > 0) sy_reduce_into(a->b, &d, SY_REDUCTION_ABSMAX, x, peaks);
  sy_emit(a->b, &d);
  return wide;
}

// Makes int8 queries or keys, with a row of out.peaks for each head.
static void project_heads(const attention *a, int operand, sy_span heads, sy_peaked out) {
  const sy_operator *rope = rope_of(a, operand);
  const sy_slice offsets = operand == KEYS ? a->key_offsets : (sy_slice){0};
  const bool peaks_at_once = heads.count == 1 && !rope;
  const int64_t width = a->width;
  const sy_slice wide = project_wide(a, operand, heads, peaks_at_once ? out.peaks : (sy_slice){0});
  for (int64_t i = 0; i < heads.count; i++) {
    sy_peaked head = {sy_cols_of(wide, i * width, width), sy_rows_of(out.peaks, i, 1)};
    if (rope) {
      head.values = rotate(a, head.values, sy_each(a->cosines), sy_each(a->sines),
                           sy_cols_of(offsets, (heads.first + i) * width, width));
    }
    quantize_heads(a, head, peaks_at_once, sy_cols_of(out.values, i * width, width));
  }
}

static void project_kv(const attention *a, sy_span heads, kv_slices out) {
  project_heads(a, KEYS, heads, (sy_peaked){out.keys, out.key_peaks});
  sy_draft d;
  const sy_term x = open_heads(a, VALUES, heads, &d);
  sy_store_term(&d, sy_step_round(&d, x, sy_constant(SY_VALUE_BITS)), out.values);
  sy_emit(a->b, &d);
}

static sy_term open_scores(const attention *a, sy_peaked queries, kv_slices kv, sy_mask mask,
                           sy_draft *d) {
  const sy_parameters *constants = a->op->parameters;
  *d = sy_draft_matmul(a->b, queries.values, kv.keys, true);
  d->kernel.mask = mask;
  const sy_term x =
      sy_step_mul(d, sy_array_sum(), sy_per_col(kv.key_peaks), sy_constant(constants->key_shift));
  return sy_step_mul(d, x, sy_per_row(queries.peaks), sy_constant(constants->query_shift));
}

// Rows of queries against one head of keys and values. The rows are tokens, of which the first sees
// `visible` keys and each next one more, or with 0 they all see all. `smooth` scales the result.
static void attend(const attention *a, sy_peaked queries, kv_slices kv, int64_t visible,
                   const sy_term smooth[2], sy_slice out) {
  sy_builder *b = a->b;
  const bool twice = sy_has_form(a->l, SY_FORM_SCORES_TWICE);
  const int64_t rows = out.rows, context = kv.keys.rows, width = a->width;
  const sy_mask mask = {visible > 0 && rows > 1, visible, 1};
  const int64_t macs = (rows * context - (mask.on ? rows * (rows - 1) / 2 : 0)) * width;

  sy_charge(b, "scores");
  sy_count_matmul(b, rows, context, width, macs);
  sy_draft d;
  sy_term x = open_scores(a, queries, kv, mask, &d);
  const sy_slice scores = twice ? (sy_slice){0} : sy_store_new(b, &d, x, "scores");
  const sy_slice highest = sy_reduce(b, &d, SY_REDUCTION_MAX, x, "highest scores").mantissa;
  sy_emit(b, &d);

  sy_charge(b, "softmax");
  if (twice) {
    x = open_scores(a, queries, kv, mask, &d);
  } else {
    d = sy_draft_over(b, scores);
    d.kernel.mask = mask;
    x = sy_each(scores);
  }
  const sy_softmax_weights weights = sy_softmax(b, d, x, highest, a->op->two_bytes);

  sy_charge(b, "context");
  sy_count_matmul(b, rows, width, context, macs);
  x = sy_average(b, &d, &weights, mask, kv.values);
  x = sy_step_mul(&d, x, smooth[0], sy_constant(a->smooth.shift));
  x = sy_step_add(&d, x, smooth[1]);
  sy_store_term(&d, x, out);
  if (a->context_peaks.mantissa.rows > 0) {
    sy_reduce_to(&d, SY_REDUCTION_ABSMAX, x,
                 (sy_reduced){sy_cols_of(a->context_peaks.mantissa, out.row, rows),
                              sy_cols_of(a->context_peaks.exponent, out.row, rows)});
    d.kernel.resumes = out.col > 0;
    d.kernel.continues = out.col + width < a->context.cols;
  }
  sy_emit(b, &d);
}

// One head of one sequence, a band of its queries at a time. A causal band stops at its last key.
static void attend_tokens(const attention *a, sy_peaked queries, kv_slices kv, int64_t sequence,
                          int64_t head) {
  const int64_t tokens = a->pass.tokens, width = a->width;
  const int64_t most = a->l->bands.query_rows > 0 ? a->l->bands.query_rows : tokens;
  const bool causal = a->op->attention.causal;
  const sy_term smooth[] = {sy_per_col(sy_cols_of(a->smooth.factors, head * width, width)),
                            sy_per_col(sy_cols_of(a->smooth.offsets, head * width, width))};
  sy_loop band = sy_loop_over(a->b, sy_ceil_div(tokens, most), causal ? SY_GROWING : SY_ALIKE);
  while (sy_loop_next(a->b, &band)) {
    const int64_t token = band.at * most, count = sy_min(most, tokens - token);
    const int64_t row = sequence * tokens + token, past = a->pass.past + token;
    const sy_peaked own = {sy_rows_of(queries.values, row, count),
                           sy_cols_of(queries.peaks, row, count)};
    attend(a, own, causal ? tokens_of(kv, 0, past + count) : kv, causal ? past + 1 : 0, smooth,
           sy_cols_of(sy_rows_of(a->context, row, count), head * width, width));
  }
}

// One token of one sequence, with its heads as rows. Those that share a KV head go together, so
// that the cache is read and shifted into the array once.
static void attend_heads(const attention *a, sy_slice wide, kv_slices kv, int64_t sequence,
                         sy_span heads) {
  const sy_operator *rope = rope_of(a, QUERIES);
  const int64_t width = a->width, share = a->op->attention.heads / a->op->attention.kv_heads;
  sy_peaked turned = {sy_folded(sy_rows_of(wide, sequence, 1), width),
                      sy_temporary(a->b, "query peaks", 1, heads.count, SY_TYPE_S32)};
  if (rope) {
    turned.values = rotate(a, turned.values, sy_per_col(sy_rows_of(a->cosines, sequence, 1)),
                           sy_per_col(sy_rows_of(a->sines, sequence, 1)), (sy_slice){0});
  }
  const sy_slice queries = sy_temporary(a->b, "queries", heads.count, width, SY_TYPE_S8);
  quantize_heads(a, turned, false, queries);
  for (sy_loop i = sy_loop_over(a->b, heads.count / share, SY_ALIKE); sy_loop_next(a->b, &i);) {
    const int64_t first = (heads.first + i.at * share) * width, cols = share * width;
    const sy_peaked own = {sy_rows_of(queries, i.at * share, share),
                           sy_cols_of(turned.peaks, i.at * share, share)};
    const sy_term smooth[] = {
        sy_each(sy_folded(sy_cols_of(a->smooth.factors, first, cols), width)),
        sy_each(sy_folded(sy_cols_of(a->smooth.offsets, first, cols), width))};
    attend(a, own, heads_of(a, kv, (sy_span){i.at, 1}), 0, smooth,
           sy_folded(sy_cols_of(sy_rows_of(a->context, sequence, 1), first, cols), width));
  }
}

// All that a sequence attends to. `fresh` holds the new tokens of every sequence.
static kv_slices gather(const attention *a, kv_slices fresh, int64_t sequence, sy_span heads) {
  const kv_slices own = tokens_of(fresh, sequence * a->pass.tokens, a->pass.tokens);
  if (!a->op->in[CACHE]) return own;
  kv_slices all = cached(a, sequence, heads);
  all.key_peaks = sy_own_buffer(a->l, all.key_peaks);
  const kv_slices end = tokens_of(all, a->pass.past, a->pass.tokens);
  sy_charge(a->b, "kv_append");
  sy_copy(a->b, own.keys, end.keys);
  sy_copy(a->b, own.key_peaks, end.key_peaks);
  sy_copy(a->b, own.values, end.values);
  return sy_has_form(a->l, SY_FORM_ALIASES) && a->pass.past == 0 ? own : all;
}

// Some KV heads and their query heads, projected.
typedef struct {
  sy_span kv_heads, heads;
  sy_peaked queries;  // int32 and without peaks, if they are to be rows
  kv_slices kv;
} head_group;

static bool has_heads_as_rows(const attention *a) {
  return sy_has_form(a->l, SY_FORM_HEADS_AS_ROWS) && a->l->graph->pass.tokens == 1;
}

// A lone sequence's keys and values go straight into its cache.
static bool is_direct(const attention *a) { return a->op->in[CACHE] && a->pass.sequences == 1; }

static head_group project_group(const attention *a, sy_span kv_heads) {
  const int64_t rows = a->context.rows, width = a->width;
  const int64_t share = a->op->attention.heads / a->op->attention.kv_heads;
  head_group g = {
      kv_heads, {kv_heads.first * share, kv_heads.count * share}, {{0}, {0}}, {{0}, {0}, {0}}};
  if (has_heads_as_rows(a)) {
    g.queries.values = project_wide(a, QUERIES, g.heads, (sy_slice){0});
  } else {
    g.queries.values = sy_temporary(a->b, "queries", rows, g.heads.count * width, SY_TYPE_S8);
    g.queries.peaks = sy_temporary(a->b, "query peaks", g.heads.count, rows, SY_TYPE_S32);
    project_heads(a, QUERIES, g.heads, g.queries);
  }
  g.kv = is_direct(a) ? cached(a, 0, kv_heads) : add_kv(a->b, rows, kv_heads.count, width, NULL, 0);
  if (is_direct(a) && !has_heads_as_rows(a)) {
    g.kv.keys = sy_own_buffer(a->l, g.kv.keys);
    g.kv.values = sy_own_buffer(a->l, g.kv.values);
    g.kv.key_peaks = sy_own_buffer(a->l, g.kv.key_peaks);
  }
  project_kv(a, kv_heads, is_direct(a) ? tokens_of(g.kv, a->pass.past, a->pass.tokens) : g.kv);
  return g;
}

static void attend_group(const attention *a, const head_group *g) {
  const int64_t width = a->width, share = a->op->attention.heads / a->op->attention.kv_heads;
  for (sy_loop s = sy_loop_over(a->b, a->pass.sequences, SY_ALIKE); sy_loop_next(a->b, &s);) {
    const kv_slices seen = is_direct(a) ? g->kv : gather(a, g->kv, s.at, g->kv_heads);
    if (has_heads_as_rows(a)) {
      attend_heads(a, g->queries.values, seen, s.at, g->heads);
      continue;
    }
    for (sy_loop i = sy_loop_over(a->b, g->heads.count, SY_ALIKE); sy_loop_next(a->b, &i);) {
      const sy_peaked own = {sy_cols_of(g->queries.values, i.at * width, width),
                             sy_rows_of(g->queries.peaks, i.at, 1)};
      attend_tokens(a, own, heads_of(a, seen, (sy_span){i.at / share, 1}), s.at,
                    g->heads.first + i.at);
    }
  }
}

// Attends with a group, and mixes into that the kernels from `fillers` on.
static void attend_among(const attention *a, const head_group *g, size_t fillers) {
  const bool sampled = a->b->sampled;
  const size_t hosts = a->b->graph->kernel_count;
  a->b->sampled = false;  // kernels that are mixed must all repeat alike
  attend_group(a, g);
  a->b->sampled = sampled;
  const sy_target target = sy_target_of(a->l->machine);
  sy_interleave(a->b->graph, &target,
                (sy_mixture){.fillers = fillers, .hosts = hosts, .end = a->b->graph->kernel_count});
}

static void lower_groups(const attention *a, int64_t size) {
  const sy_span all = {0, a->op->attention.kv_heads};
  const bool ahead = sy_has_form(a->l, SY_FORM_PROJECTS_AHEAD);
  head_group before = {.heads.count = 0};
  for (sy_loop i = sy_loop_over(a->b, sy_ceil_div(all.count, size), SY_ALIKE);
       sy_loop_next(a->b, &i);) {
    const size_t first = a->b->graph->kernel_count;
    const head_group group = project_group(a, sy_part_of(all, size, i.at));
    if (!ahead) attend_group(a, &group);
    if (ahead && i.at > 0) attend_among(a, &before, first);
    before = group;
  }
  if (ahead) attend_group(a, &before);
}

// The fewest key and value heads that need no more tiles than whole projections do. In decode,
// weights set the speed, and they stream best as whole rows.
static int64_t group_heads(const attention *a) {
  const bool int4 = sy_operator_at(a->l->graph, a->op->in[VALUES])->int4;
  int64_t count = 1;
  for (; count < a->op->attention.kv_heads; count++) {
    const int64_t cols = count * a->width;
    if (a->l->graph->pass.tokens > 1 && cols % a->l->array_cols == 0 && (cols % 2 == 0 || !int4))
      break;
  }
  return count;
}

void sy_lower_attention(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_operator_at(l->graph, value);
  const sy_operator *keys = sy_operator_at(l->graph, op->in[KEYS]);
  const sy_pass *pass = &l->graph->pass;
  const sy_span rows = l->rows.count > 0 ? l->rows : (sy_span){0, op->rows};
  attention a = {l,
                 &l->b,
                 op,
                 .pass = {sy_max(rows.count / pass->tokens, 1), sy_min(rows.count, pass->tokens),
                          pass->past + rows.first % pass->tokens},
                 .first_sequence = rows.first / pass->tokens,
                 .width = op->attention.head_width};
  if (keys->kind == SY_OPERATOR_ROPE) {
    a.key_offsets =
        sy_parameter(a.b, "key offsets", 1, keys->cols, SY_TYPE_S32, op->parameters->key_offsets);
  }
  if (rope_of(&a, QUERIES) || rope_of(&a, KEYS)) {
    const sy_lowered *positions =
        &l->lowered[rope_of(&a, rope_of(&a, KEYS) ? KEYS : QUERIES)->in[1]];
    a.cosines = sy_own_buffer(l, sy_rows_of(positions->stored, rows.first, rows.count));
    a.sines = sy_own_buffer(l, sy_rows_of(positions->sines, rows.first, rows.count));
  }
  a.smooth = sy_add_affine(a.b, "context", &op->parameters->affine, op->cols);
  a.context = sy_temporary(a.b, "context", rows.count, op->cols, SY_TYPE_S32);
  if (sy_has_form(l, SY_FORM_CONTEXT_PEAKS) && pass->tokens > 1) {
    a.context_peaks.mantissa = sy_temporary(a.b, "peaks", 1, rows.count, SY_TYPE_S32);
    a.context_peaks.exponent = sy_temporary(a.b, "exponents", 1, rows.count, SY_TYPE_S32);
  }
  l->lowered[value].peaks = a.context_peaks.mantissa;
  lower_groups(&a, l->bands.kv_heads > 0 ? l->bands.kv_heads : group_heads(&a));
  l->lowered[value].stored = a.context;
  l->lowered[value].first_row = rows.first;
}
