// Lowers attention and its cache. The heads go through in groups: a group's projections, then its
// softmax and P * V, so that the vector unit can finish one group while the array starts the next.
#include "harness/compiler/lower/heads.h"

enum { FEWEST_WINDOWED_ROWS = 16 };

// Adds the three tensors of one sequence of a cache, or without a cache temporaries.
static sy_kv_slices add_kv(sy_builder *b, int64_t tokens, int64_t heads, const sy_operator *op,
                           const sy_kv_cache *cache, int64_t sequence) {
  const sy_attention_form *form = &op->attention;
  sy_tensor bytes = {.rows = tokens,
                     .cols = heads * form->head_width,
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
  sy_kv_slices kv = {0};
  if (has_data) bytes.data = cache->keys + sequence * tokens * bytes.cols;
  kv.keys = sy_add_slice(b, "keys", bytes);
  const int64_t width = heads * sy_value_width(form);
  bytes.cols = width << op->split;
  if (has_data) bytes.data = cache->values + sequence * tokens * bytes.cols;
  kv.values = sy_cols_of(sy_add_slice(b, "values", bytes), 0, width);
  if (op->split) kv.low_values = sy_cols_of(kv.values, width, width);
  if (has_data) peaks.data = cache->key_peaks + sequence * tokens * heads;
  kv.key_peaks = sy_add_slice(b, "key peaks", peaks);
  return kv;
}

// The one tensor of one sequence of a latent attention's cache.
static void add_latents(sy_builder *b, const sy_operator *cache, int64_t sequence) {
  sy_tensor latents = {.rows = cache->cache.tokens,
                       .cols = sy_cached_token_bytes(&cache->attention),
                       .type = SY_TYPE_S8,
                       .role = SY_ROLE_STATE,
                       .traffic = SY_TRAFFIC_KV_CACHE,
                       .origin = b->origin};
  if (b->with_data) latents.data = cache->cache.keys + sequence * latents.rows * latents.cols;
  sy_add_slice(b, "latents", latents);
}

void sy_lower_cache(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  size_t *declared = &l->b.declared[value];
  if (*declared) return;
  *declared = l->b.graph->tensor_count + 1;
  for (int64_t sequence = 0; sequence < l->graph->pass.sequences; sequence++) {
    if (op->attention.latent_width > 0) {
      add_latents(&l->b, op, sequence);
    } else {
      add_kv(&l->b, op->cache.tokens, op->attention.kv_heads, op, &op->cache, sequence);
    }
  }
}

static sy_kv_slices heads_of(const sy_heads *a, sy_kv_slices kv, sy_range heads) {
  return (sy_kv_slices){
      sy_cols_of(kv.keys, heads.first * a->width, heads.count * a->width),
      sy_cols_of(kv.values, heads.first * a->value_width, heads.count * a->value_width),
      sy_rows_of(kv.key_peaks, heads.first, heads.count),
      sy_cols_of(kv.low_values, heads.first * a->value_width, heads.count * a->value_width)};
}

// From its first token on. The tensors of a cache follow each other.
static sy_kv_slices cached(const sy_heads *a, int64_t sequence, sy_range heads) {
  const size_t first =
      a->b->declared[a->in[SY_IN_CACHE]] - 1 + 3 * (size_t)(a->first_sequence + sequence);
  const sy_operator *cache = sy_at(a->l, a->in[SY_IN_CACHE]);
  const sy_slice low = {first + 1, .col = cache->cols,
                        .rows = cache->split ? cache->cache.tokens : 0};
  const sy_kv_slices whole = {{.tensor = first}, {.tensor = first + 1}, {.tensor = first + 2}, low};
  return sy_kv_tokens(heads_of(a, whole, heads), 0,
                      cache->attention.cross ? cache->cache.tokens : sy_pass_context(&a->pass));
}

sy_loop sy_loop_over_tokens(const sy_lowering *l, const sy_attention_form *form, int64_t past,
                            int64_t tokens, int64_t most) {
  const int64_t count = sy_ceil_div(tokens, most), seen = sy_in_window(form, past + tokens);
  const int64_t growing = seen == past + tokens ? count : (seen - past) / most;
  return sy_loop_levelling(&l->b, count, form->causal ? growing : 0);
}

// One head of one sequence, a band of its queries at a time. A band stops at its last key, and
// starts at its first. So even the plain lowering has bands if there is a window.
static void attend_tokens(const sy_heads *a, sy_peaked queries, sy_kv_slices kv, int64_t sequence,
                          int64_t head) {
  const int64_t tokens = a->pass.tokens, width = a->value_width;
  int64_t most = a->l->bands.query_rows > 0 ? a->l->bands.query_rows : tokens;
  if (a->b->is_plain && a->numbers.rows > 0) most = sy_max(a->l->array_cols, FEWEST_WINDOWED_ROWS);
  sy_loop band = sy_loop_over_tokens(a->l, &a->op->attention, a->pass.past, tokens, most);
  while (sy_loop_next(a->b, &band)) {
    const int64_t token = band.at * most, count = sy_min(most, tokens - token);
    const int64_t row = sequence * tokens + token;
    const sy_queries own = {
        .rows = {sy_rows_of(queries.values, row, count), sy_cols_of(queries.peaks, row, count)},
        .position = a->pass.past + token,
        .head = head,
        .factors = sy_per_col(sy_cols_of(a->smooth.factors, head * width, width)),
        .offsets = sy_per_col(sy_cols_of(a->smooth.offsets, head * width, width))};
    sy_attend_head(a, &own, kv,
                   sy_cols_of(sy_rows_of(a->context, row, count), head * width, width));
  }
}

// One token of one sequence, with its heads as rows. Those that share a KV head go together, so
// that the cache is read and shifted into the array once.
static void attend_heads(const sy_heads *a, sy_slice wide, sy_kv_slices kv, int64_t sequence,
                         sy_range heads) {
  const int64_t width = a->width, share = sy_heads_per_kv(&a->op->attention);
  const sy_peaked queries = sy_queries_as_rows(a, wide, sequence);
  for (sy_loop i = sy_loop_over(a->b, heads.count / share); sy_loop_next(a->b, &i);) {
    const int64_t head = heads.first + i.at * share, first = head * width, cols = share * width;
    const sy_queries own = {
        .rows = {sy_rows_of(queries.values, i.at * share, share),
                 sy_cols_of(queries.peaks, i.at * share, share)},
        .position = a->pass.past,
        .head = head,
        .rows_are_heads = true,
        .factors = sy_each(sy_folded(sy_cols_of(a->smooth.factors, first, cols), width)),
        .offsets = sy_each(sy_folded(sy_cols_of(a->smooth.offsets, first, cols), width))};
    sy_attend_head(a, &own, heads_of(a, kv, (sy_range){i.at, 1}),
                   sy_folded(sy_cols_of(sy_rows_of(a->context, sequence, 1), first, cols), width));
  }
}

static void append(const sy_heads *a, sy_kv_slices fresh, sy_kv_slices end) {
  sy_charge(a->b, "kv_append");
  sy_copy(a->b, fresh.keys, end.keys);
  sy_copy(a->b, fresh.key_peaks, end.key_peaks);
  sy_copy(a->b, fresh.values, end.values);
  if (a->op->split) sy_copy(a->b, fresh.low_values, end.low_values);
}

// All that a sequence attends to. `fresh` holds the new tokens of every sequence.
static sy_kv_slices context_of(const sy_heads *a, sy_kv_slices fresh, int64_t sequence,
                               sy_range heads) {
  const sy_kv_slices own = sy_kv_tokens(fresh, sequence * a->pass.tokens, a->pass.tokens);
  if (!a->in[SY_IN_CACHE]) return own;
  sy_kv_slices all = cached(a, sequence, heads);
  all.key_peaks = sy_own_buffer(a->l, all.key_peaks);
  if (a->op->attention.cross) return all;
  append(a, own, sy_kv_tokens(all, a->pass.past, a->pass.tokens));
  return sy_has_form(a->l, SY_FORM_ALIASES) && a->pass.past == 0 ? own : all;
}

// Some KV heads and their query heads, projected.
typedef struct {
  sy_range kv_heads, heads;
  sy_peaked queries;  // int32 and without peaks, if they are to be rows
  sy_kv_slices kv;
} head_group;

static bool has_heads_as_rows(const sy_heads *a) {
  return sy_has_form(a->l, SY_FORM_HEADS_AS_ROWS) && a->l->graph->pass.tokens == 1 &&
         a->op->attention.latent_width == 0;
}

// A lone sequence's keys and values go straight into its cache.
static bool is_direct(const sy_heads *a) { return a->in[SY_IN_CACHE] && a->pass.sequences == 1; }

static head_group project_group(const sy_heads *a, sy_range kv_heads) {
  const int64_t rows = a->context.rows, width = a->width;
  const int64_t share = sy_heads_per_kv(&a->op->attention);
  head_group g = {
      kv_heads, {kv_heads.first * share, kv_heads.count * share}, {{0}, {0}}, {{0}, {0}, {0}, {0}}};
  if (has_heads_as_rows(a)) {
    g.queries.values = sy_project_wide(a, SY_IN_QUERIES, g.heads, (sy_slice){0});
  } else {
    g.queries.values = sy_temporary(a->b, "queries", rows, g.heads.count * width, SY_TYPE_S8);
    g.queries.peaks = sy_temporary(a->b, "query peaks", g.heads.count, rows, SY_TYPE_S32);
    sy_project_heads(a, SY_IN_QUERIES, g.heads, g.queries);
  }
  if (a->op->attention.cross && !is_direct(a)) return g;
  g.kv = is_direct(a) ? cached(a, 0, kv_heads) : add_kv(a->b, rows, kv_heads.count, a->op, NULL, 0);
  if (is_direct(a) && !has_heads_as_rows(a)) {
    g.kv.keys = sy_own_buffer(a->l, g.kv.keys);
    g.kv.values = sy_own_buffer(a->l, g.kv.values);
    if (a->op->split) g.kv.low_values = sy_own_buffer(a->l, g.kv.low_values);
    g.kv.key_peaks = sy_own_buffer(a->l, g.kv.key_peaks);
  }
  if (a->op->attention.cross) return g;
  sy_project_kv(a, kv_heads,
                is_direct(a) ? sy_kv_tokens(g.kv, a->pass.past, a->pass.tokens) : g.kv);
  return g;
}

static void attend_group(const sy_heads *a, const head_group *g) {
  const int64_t width = a->width, share = sy_heads_per_kv(&a->op->attention);
  for (sy_loop s = sy_loop_over(a->b, a->pass.sequences); sy_loop_next(a->b, &s);) {
    const sy_kv_slices seen = is_direct(a) ? g->kv : context_of(a, g->kv, s.at, g->kv_heads);
    if (has_heads_as_rows(a)) {
      attend_heads(a, g->queries.values, seen, s.at, g->heads);
      continue;
    }
    for (sy_loop i = sy_loop_over(a->b, g->heads.count); sy_loop_next(a->b, &i);) {
      const sy_peaked own = {sy_cols_of(g->queries.values, i.at * width, width),
                             sy_rows_of(g->queries.peaks, i.at, 1)};
      attend_tokens(a, own, heads_of(a, seen, (sy_range){i.at / share, 1}), s.at,
                    g->heads.first + i.at);
    }
  }
}

// Attends with a group, and mixes into that the kernels from `fillers` on.
static void attend_among(const sy_heads *a, const head_group *g, size_t fillers) {
  const bool sampled = a->b->sampled;
  const size_t hosts = a->b->graph->kernel_count;
  a->b->sampled = false;  // kernels that are mixed must all repeat alike
  attend_group(a, g);
  a->b->sampled = sampled;
  const sy_target target = sy_target_of(a->l->machine);
  sy_interleave(a->b->graph, &target,
                (sy_mixture){.fillers = fillers, .hosts = hosts, .end = a->b->graph->kernel_count});
}

// Two columns of int4 weights share a byte, so heads of an odd width are projected in pairs.
static bool heads_go_in_pairs(const sy_heads *a) {
  const sy_value first = a->in[SY_IN_QUERIES] ? a->in[SY_IN_QUERIES] : a->in[SY_IN_KEYS];
  const sy_operator *op = sy_at(a->l, first);
  while (op->kind != SY_OPERATOR_LINEAR) op = sy_at(a->l, op->in[0]);
  return op->int4 && a->width % 2 == 1;
}

static void lower_groups(const sy_heads *a, int64_t size) {
  const sy_range all = {0, a->op->attention.kv_heads};
  const bool ahead = sy_has_form(a->l, SY_FORM_PROJECTS_AHEAD);
  head_group before = {.heads.count = 0};
  for (sy_loop i = sy_loop_over(a->b, sy_ceil_div(all.count, size)); sy_loop_next(a->b, &i);) {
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
static int64_t group_heads(const sy_heads *a, int64_t tokens) {
  const bool in_pairs = heads_go_in_pairs(a);
  int64_t count = 1;
  for (; count < a->op->attention.kv_heads; count++) {
    const int64_t cols = count * a->value_width;
    if (tokens > 1 && cols % a->l->array_cols == 0 && (count % 2 == 0 || !in_pairs)) break;
  }
  return count;
}

void sy_lower_remember(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  const int64_t sequences = l->graph->pass.sequences, tokens = op->rows / sequences;
  const sy_heads a = {l,
                      &l->b,
                      op,
                      .in = {0, op->in[0], op->in[1], op->in[2]},
                      .pass = {sequences, tokens, 0},
                      .width = op->attention.head_width,
                      .value_width = op->attention.head_width};
  const sy_range all = {0, op->attention.kv_heads};
  const int64_t size = group_heads(&a, tokens);
  for (sy_loop i = sy_loop_over(a.b, sy_ceil_div(all.count, size)); sy_loop_next(a.b, &i);) {
    const sy_range heads = sy_part_of(all, size, i.at);
    const sy_kv_slices fresh =
        sequences == 1 ? cached(&a, 0, heads) : add_kv(a.b, op->rows, heads.count, op, NULL, 0);
    sy_project_kv(&a, heads, fresh);
    for (sy_loop s = sy_loop_over(a.b, sequences > 1 ? sequences : 0); sy_loop_next(a.b, &s);) {
      append(&a, sy_kv_tokens(fresh, s.at * tokens, tokens), cached(&a, s.at, heads));
    }
  }
}

void sy_lower_attention(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  const sy_pass *pass = &l->graph->pass;
  const sy_range rows = l->rows.count > 0 ? l->rows : (sy_range){0, op->rows};
  sy_heads a = {l,
                &l->b,
                op,
                .in = {op->in[SY_IN_QUERIES], op->in[SY_IN_KEYS], op->in[SY_IN_VALUES],
                       sy_operand_of(l->graph, op, SY_IN_CACHE)},
                .pass = {sy_max(rows.count / pass->tokens, 1), sy_min(rows.count, pass->tokens),
                         pass->past + rows.first % pass->tokens},
                .first_sequence = rows.first / pass->tokens,
                .width = op->attention.head_width,
                .value_width = sy_value_width(&op->attention)};
  const bool latent = op->attention.latent_width > 0;
  (latent ? sy_prepare_latent : sy_prepare_projections)(&a, rows);
  sy_prepare_scores(&a);
  a.smooth = sy_add_affine(a.b, "context", &op->parameters->affine, op->cols);
  a.context = sy_temporary(a.b, "context", rows.count, op->cols, SY_TYPE_S32);
  if (sy_has_form(l, SY_FORM_CONTEXT_PEAKS) && pass->tokens > 1 && l->graph->ring.size <= 1) {
    a.context_peaks.mantissa = sy_temporary(a.b, "peaks", 1, rows.count, SY_TYPE_S32);
    a.context_peaks.exponent = sy_temporary(a.b, "exponents", 1, rows.count, SY_TYPE_S32);
  }
  l->lowered[value].peaks = a.context_peaks.mantissa;
  if (latent && pass->past > 0) {
    sy_attend_latents(&a);
  } else {
    if (latent) a.in[SY_IN_CACHE] = 0;  // keys and values by heads are not kept
    const int64_t planned = sy_round_up(l->bands.kv_heads, heads_go_in_pairs(&a) ? 2 : 1);
    lower_groups(&a, planned > 0 ? planned : group_heads(&a, pass->tokens));
  }
  l->lowered[value].stored = a.context;
  l->lowered[value].first_row = rows.first;
}
