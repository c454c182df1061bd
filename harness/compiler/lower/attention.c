// Attention. The heads go through in blocks: a block's projections, then its softmax and P * V, so
// that the vector unit can finish one block while the array starts the next.
#include <math.h>

#include "base/integers.h"
#include "golden/float/operations.h"
#include "harness/compiler/lower/layer.h"

typedef struct {
  sy_builder *b;
  const sy_layer_plan *plan;
  sy_peaked rows;
  sy_linear_slices query, key, value;
  sy_slice key_offsets;
  sy_affine_slices smooth;
  sy_slice context;
} attention;

// A run of heads.
typedef struct {
  int64_t first, count;
} heads;

static sy_kv add_kv(sy_builder *b, int64_t tokens, int64_t count, int64_t width, sy_role role) {
  const sy_traffic traffic = role == SY_ROLE_STATE ? SY_TRAFFIC_KV_CACHE : SY_TRAFFIC_ACTIVATIONS;
  const sy_tensor bytes = {
      .rows = tokens, .cols = count * width, .type = SY_TYPE_S8, .role = role, .traffic = traffic};
  const sy_tensor peaks = {
      .rows = count, .cols = tokens, .type = SY_TYPE_S32, .role = role, .traffic = traffic};
  sy_kv kv;
  kv.keys = sy_add_slice(b, "keys", bytes);
  kv.values = sy_add_slice(b, "values", bytes);
  kv.key_peaks = sy_add_slice(b, "key peaks", peaks);
  return kv;
}

sy_kv sy_add_kv(sy_builder *b, const sy_layer_shape *shape, int64_t tokens, sy_role role) {
  return add_kv(b, tokens, shape->kv_heads, shape->head_width, role);
}

static sy_kv tokens_of(sy_kv kv, int64_t first, int64_t count) {
  return (sy_kv){sy_rows_of(kv.keys, first, count), sy_rows_of(kv.values, first, count),
                 sy_cols_of(kv.key_peaks, first, count)};
}

static sy_kv heads_of(sy_kv kv, heads run) {
  const int64_t width = kv.keys.cols / kv.key_peaks.rows;
  return (sy_kv){sy_cols_of(kv.keys, run.first * width, run.count * width),
                 sy_cols_of(kv.values, run.first * width, run.count * width),
                 sy_rows_of(kv.key_peaks, run.first, run.count)};
}

sy_rotations sy_add_rotations(sy_builder *b, const sy_layer_shape *shape, const sy_pass *pass) {
  sy_rotations rotations = {{0}, {0}};
  if (shape->rope.base == 0) return rotations;
  const int64_t rows = sy_pass_rows(pass), half = shape->head_width / 2;
  rotations.cosines = sy_parameter(b, "cosines", rows, half, SY_TYPE_S16, NULL);
  rotations.sines = sy_parameter(b, "sines", rows, half, SY_TYPE_S16, NULL);
  int16_t *cosines = sy_allocate_data(b, rotations.cosines);
  int16_t *sines = sy_allocate_data(b, rotations.sines);
  for (int64_t pair = 0; cosines != NULL && sines != NULL && pair < half; pair++) {
    const double frequency = sy_rope_frequency(shape, pair);
    for (int64_t row = 0; row < rows; row++) {
      const double angle = (double)(pass->past + row % pass->tokens) * frequency;
      cosines[row * half + pair] = (int16_t)lround(ldexp(cos(angle), SY_ROPE_BITS));
      sines[row * half + pair] = (int16_t)lround(ldexp(sin(angle), SY_ROPE_BITS));
    }
  }
  return rotations;
}

// Turns one head, and adds the offsets if there are any.
static sy_slice rotate(const attention *a, sy_slice head, sy_slice offsets) {
  const sy_rotations *rotations = &a->plan->rotations;
  const int64_t half = head.cols / 2;
  const sy_term bits = sy_constant(SY_ROPE_BITS);
  const sy_slice turned = sy_temporary(a->b, "turned", head.rows, head.cols, SY_TYPE_S32);
  for (int64_t first = 0; first < head.cols; first += half) {
    const sy_slice own = sy_cols_of(head, first, half),
                   other = sy_cols_of(head, half - first, half);
    sy_draft d = sy_draft_over(a->b, own);
    const sy_term along = sy_step_mul(&d, sy_each(own), sy_each(rotations->cosines), bits);
    const sy_term across = sy_step_mul(&d, sy_each(other), sy_each(rotations->sines), bits);
    sy_term x = first == 0 ? sy_step_sub(&d, along, across) : sy_step_add(&d, along, across);
    if (offsets.rows > 0) x = sy_step_add(&d, x, sy_per_col(sy_cols_of(offsets, first, half)));
    sy_store(&d, x, sy_cols_of(turned, first, half));
    sy_emit(a->b, &d);
  }
  return turned;
}

// Makes int8 queries or keys, with a row of out.peaks for each head.
static void project_heads(const attention *a, const sy_linear_slices *linear, heads run,
                          sy_slice offsets, sy_peaked out) {
  sy_builder *b = a->b;
  const int64_t width = a->plan->shape->head_width;
  const bool rope = a->plan->shape->rope.base > 0;
  const bool peaks_at_once = run.count == 1 && !rope;
  sy_draft d;
  const sy_term x = sy_project(b, &d, a->rows, linear, run.first * width, run.count * width);
  const sy_slice wide = sy_temporary(b, linear->name, d.node.rows, d.node.cols, SY_TYPE_S32);
  sy_store(&d, x, wide);
  if (peaks_at_once) sy_reduce_into(b, &d, SY_REDUCTION_ABSMAX, x, out.peaks);
  sy_emit(b, &d);
  for (int64_t i = 0; i < run.count; i++) {
    sy_peaked head = {sy_cols_of(wide, i * width, width), sy_rows_of(out.peaks, i, 1)};
    if (rope) {
      sy_charge(b, "rope");
      head.values = rotate(a, head.values, sy_cols_of(offsets, (run.first + i) * width, width));
    }
    sy_charge(b, "quantize");
    if (!peaks_at_once) sy_find_peaks(b, head);
    sy_quantize_into(b, head, sy_cols_of(out.values, i * width, width));
  }
}

static void project_kv(const attention *a, heads run, sy_kv out) {
  const int64_t width = a->plan->shape->head_width;
  project_heads(a, &a->key, run, a->key_offsets, (sy_peaked){out.keys, out.key_peaks});
  sy_draft d;
  const sy_term x = sy_project(a->b, &d, a->rows, &a->value, run.first * width, run.count * width);
  sy_store(&d, sy_step_round(&d, x, sy_constant(SY_VALUE_BITS)), out.values);
  sy_emit(a->b, &d);
}

// One head of one sequence.
static void attend(const attention *a, sy_peaked queries, sy_kv kv, int64_t sequence,
                   int64_t head) {
  sy_builder *b = a->b;
  const sy_layer_plan *plan = a->plan;
  const int64_t tokens = plan->pass.tokens, context = kv.keys.rows, width = kv.keys.cols;
  const int64_t macs = sy_scored_pairs(plan->shape, &plan->pass) * width;
  const sy_mask mask = {plan->shape->causal && tokens > 1, plan->pass.past + 1, 1};

  sy_charge(b, "scores");
  sy_count_matmul(b, tokens, context, width, macs);
  sy_draft d = sy_draft_matmul(b, queries.values, kv.keys, true);
  d.node.mask = mask;
  sy_term x = sy_step_mul(&d, sy_product(), sy_per_col(kv.key_peaks),
                          sy_constant(plan->constants->key_shift));
  x = sy_step_mul(&d, x, sy_per_row(queries.peaks), sy_constant(plan->constants->query_shift));
  const sy_slice scores = sy_temporary(b, "scores", tokens, context, SY_TYPE_S32);
  sy_store(&d, x, scores);
  const sy_slice highest = sy_reduce(b, &d, SY_REDUCTION_MAX, x, "highest scores").mantissa;
  sy_emit(b, &d);

  sy_charge(b, "softmax");
  const sy_softmax_weights weights = sy_softmax(b, scores, highest, mask, plan->two_pass);

  sy_charge(b, "context");
  sy_count_matmul(b, tokens, width, context, macs);
  x = sy_step_affine(&d, sy_average(b, &d, &weights, mask, kv.values), &a->smooth, head * width);
  sy_store(&d, x,
           sy_cols_of(sy_rows_of(a->context, sequence * tokens, tokens), head * width, width));
  sy_emit(b, &d);
}

static sy_kv new_in_cache(const sy_layer_plan *plan, int64_t sequence, heads run) {
  return tokens_of(heads_of(plan->caches[sequence], run), plan->pass.past, plan->pass.tokens);
}

// All that a sequence attends to. `fresh` holds the new tokens of every sequence.
static sy_kv gather(const attention *a, sy_kv fresh, int64_t sequence, heads run) {
  const sy_pass *pass = &a->plan->pass;
  const sy_kv own = tokens_of(fresh, sequence * pass->tokens, pass->tokens);
  if (a->plan->caches == NULL) return own;
  if (pass->sequences > 1) {
    const sy_kv end = new_in_cache(a->plan, sequence, run);
    sy_charge(a->b, "kv_append");
    sy_copy(a->b, own.keys, end.keys);
    sy_copy(a->b, own.key_peaks, end.key_peaks);
    sy_copy(a->b, own.values, end.values);
  }
  return tokens_of(heads_of(a->plan->caches[sequence], run), 0, sy_pass_context(pass));
}

static void build_block(const attention *a, heads kv_run) {
  const sy_layer_plan *plan = a->plan;
  const int64_t rows = sy_pass_rows(&plan->pass), tokens = plan->pass.tokens;
  const int64_t width = plan->shape->head_width, share = plan->shape->heads / plan->shape->kv_heads;
  const heads run = {kv_run.first * share, kv_run.count * share};
  sy_peaked queries;
  queries.values = sy_temporary(a->b, "queries", rows, run.count * width, SY_TYPE_S8);
  queries.peaks = sy_temporary(a->b, "query peaks", run.count, rows, SY_TYPE_S32);
  project_heads(a, &a->query, run, (sy_slice){0}, queries);

  // A lone sequence's keys and values go straight into its cache.
  const sy_kv fresh = plan->caches != NULL && plan->pass.sequences == 1
                          ? new_in_cache(plan, 0, kv_run)
                          : add_kv(a->b, rows, kv_run.count, width, SY_ROLE_TEMPORARY);
  project_kv(a, kv_run, fresh);

  for (int64_t sequence = 0; sequence < plan->pass.sequences; sequence++) {
    const sy_kv kv = gather(a, fresh, sequence, kv_run);
    for (int64_t i = 0; i < run.count; i++) {
      const sy_peaked own = {
          sy_cols_of(sy_rows_of(queries.values, sequence * tokens, tokens), i * width, width),
          sy_cols_of(sy_rows_of(queries.peaks, i, 1), sequence * tokens, tokens)};
      attend(a, own, heads_of(kv, (heads){i / share, 1}), sequence, run.first + i);
    }
  }
}

// The fewest key and value heads that need no more tiles than whole projections do. In decode,
// weights set the pace, and they stream best as whole rows.
static int64_t block_heads(const sy_layer_plan *plan) {
  const sy_layer_shape *shape = plan->shape;
  if (plan->pass.tokens == 1) return shape->kv_heads;
  int64_t count = 1;
  while (count < shape->kv_heads) {
    const int64_t cols = count * shape->head_width;
    if (cols % plan->array_cols == 0 && (cols % 2 == 0 || !plan->int4)) break;
    count++;
  }
  return count;
}

sy_peaked sy_build_attention(sy_builder *b, const sy_layer_plan *plan, sy_peaked rows) {
  const sy_layer_shape *shape = plan->shape;
  attention a = {.b = b, .plan = plan, .rows = rows};
  a.query = sy_add_projection(b, plan, SY_PROJECTION_QUERY);
  a.key = sy_add_projection(b, plan, SY_PROJECTION_KEY);
  a.value = sy_add_projection(b, plan, SY_PROJECTION_VALUE);
  if (shape->rope.base > 0) {
    a.key_offsets = sy_parameter(b, "key offsets", 1, sy_kv_width(shape), SY_TYPE_S32,
                                 plan->constants->key_offsets);
  }
  a.smooth = sy_add_affine(b, "context", &plan->constants->context, sy_query_width(shape));
  a.context = sy_temporary(b, "context", rows.values.rows, sy_query_width(shape), SY_TYPE_S32);
  const int64_t block = block_heads(plan);
  for (int64_t first = 0; first < shape->kv_heads; first += block) {
    build_block(&a, (heads){first, sy_min(block, shape->kv_heads - first)});
  }
  sy_charge(b, "quantize");
  const sy_peaked context = {a.context, sy_temporary(b, "peaks", 1, a.context.rows, SY_TYPE_S32)};
  sy_find_peaks(b, context);
  return sy_quantize(b, context);
}
