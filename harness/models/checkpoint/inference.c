#include "harness/models/checkpoint/inference.h"

#include <string.h>

#include "harness/models/families/blocks.h"
#include "harness/models/transformer/coding.h"
#include "harness/models/transformer/seeded.h"

// Moves on to the next stage, unless the program ends here.
static bool goes_on(const sy_inference *run, sy_place *place) {
  if (run->by_stage || run->walk.model->experts.count > 0 || place->kind == SY_STAGE_HEAD)
    return false;
  return sy_walk_next(&run->walk, place);
}

static void set_scope(sy_operator_graph *g, sy_place place) {
  const char *stack = place.in_encoder ? "encoder" : "layer";
  if (place.kind == SY_STAGE_EMBEDDING || place.kind == SY_STAGE_HEAD) {
    g->scope = NULL;
  } else if (place.kind == SY_STAGE_EXPERT) {
    sy_set_scope(g, "%s %d expert %d ", stack, (int)place.layer, (int)place.expert);
  } else {
    sy_set_scope(g, "%s %d ", stack, (int)place.layer);
  }
}

static sy_model_part model_part_of(const sy_transformer *model, sy_place place) {
  const bool ends = place.kind == SY_STAGE_HEAD;
  sy_model_part model_part = {.layer = place.layer - ends,
                              .layers = model->layers,
                              .expert = place.expert,
                              .in_ffn = place.kind > SY_STAGE_LAYER && !ends,
                              .whole_sequences = !sy_is_decoder(model) || sy_has_encoder(model) ||
                                                 model->attention.latent_width > 0};
  if (place.kind == SY_STAGE_EMBEDDING) model_part.kind = SY_MODEL_EMBEDDING;
  if (place.kind == SY_STAGE_EXPERT) model_part.kind = SY_MODEL_EXPERT;
  if (place.kind == SY_STAGE_MIX) model_part.kind = SY_MODEL_MIX;
  if (ends) model_part.kind = SY_MODEL_HEAD;
  return model_part;
}

static void add_cache(sy_inference *run, sy_operator_graph *g, sy_attention_form form,
                      int64_t tokens, sy_layer_cache *cache) {
  sy_kv_cache *data = &cache->data;
  if (!run->continues) *data = (sy_kv_cache){0};
  data->tokens = tokens;
  if (g->with_data && data->keys == NULL) {
    sy_arena *arena = run->continues ? &run->arena : &g->arena;
    const int64_t rows = g->pass.sequences * tokens;
    const int64_t heads = form.latent_width > 0 ? 0 : rows * form.kv_heads;
    data->keys = sy_arena_take(
        arena, heads > 0 ? heads * form.head_width : rows * sy_cached_token_bytes(&form), 1);
    data->values = sy_arena_take(arena, heads * form.head_width, g->split ? 2 : 1);
    data->key_peaks = sy_arena_take(arena, heads, sizeof(int32_t));
    sy_random random = {run->walk.seed + (uint64_t)(cache - run->caches)};
    if (g->pass.past > 0 && !arena->failed)
      sy_seed_integer_cache(&form, g->pass.sequences, &random, data);
  }
  cache->value = sy_cache(g, form, *data);
}

// Returns whether the program has a layer.
static bool add_caches(sy_inference *run, sy_operator_graph *g) {
  bool has_layer = false;
  sy_place place = run->walk.at;
  do {
    const sy_layer layer = sy_walk_layer(&run->walk, place);
    has_layer |= place.kind == SY_STAGE_LAYER;
    if (place.kind != SY_STAGE_LAYER || !sy_is_decoder(layer.model)) continue;
    sy_layer_cache *caches = &run->caches[2 * place.layer];
    set_scope(g, place);
    if (run->capacity > 0) add_cache(run, g, sy_own_attention(&layer), run->capacity, &caches[0]);
    if (!sy_has_encoder(layer.model)) continue;
    sy_set_scope(g, "layer %d source ", (int)place.layer);
    add_cache(run, g, sy_source_attention(&layer), layer.source_tokens, &caches[1]);
  } while (goes_on(run, &place));
  g->scope = NULL;
  return has_layer;
}

static sy_status add_inputs(const sy_inference *run, sy_operator_graph *g, sy_value *in,
                            sy_error *error) {
  const sy_walk *walk = &run->walk;
  const sy_stage_inputs inputs =
      sy_inputs_of(sy_walk_layer(walk, walk->at).model, walk->at.kind, sy_pass_rows(&g->pass));
  for (int i = 0; i < inputs.count; i++) {
    const int64_t count = inputs.of[i].rows * inputs.of[i].cols;
    int32_t *data = sy_operator_data(g, count, sizeof *data);
    in[i] =
        sy_reals(g, inputs.of[i].name, inputs.of[i].rows, inputs.of[i].cols, SY_ROLE_INPUT, data);
    if (data != NULL && walk->at.kind != SY_STAGE_EMBEDDING) sy_walk_gather(walk, i, data);
    float *reals =
        walk->at.kind == SY_STAGE_EMBEDDING ? sy_operator_data(g, count, sizeof *reals) : NULL;
    if (data == NULL || reals == NULL) continue;
    SY_TRY(sy_checkpoint_embed(&run->model->checkpoint, walk, i, reals, error));
    sy_encode_stream(reals, count, data);
  }
  return SY_OK;
}

static sy_value add_place(sy_operator_graph *g, const char *name, sy_value like, sy_role role) {
  return sy_reals(g, name, sy_operator_at(g, like)->rows, sy_operator_at(g, like)->cols, role,
                  NULL);
}

static const char *result_name(const sy_transformer *model, sy_stage_kind kind) {
  if (kind != SY_STAGE_HEAD) return kind == SY_STAGE_ROUTER ? "gates" : "output";
  return model->head == SY_HEAD_MEAN     ? "embedding"
         : model->head == SY_HEAD_SOURCE ? "source"
                                         : "logits";
}

static void add_routing(const sy_walk *walk, sy_operator_graph *g) {
  int64_t *rows = sy_arena_take(&g->arena, g->pass.tokens, sizeof *rows);
  if (rows != NULL) sy_walk_list_rows(walk, rows);
  g->routed_pass = walk->input.pass;
  g->routed_rows = rows;
}

sy_status sy_inference_build(sy_inference *run, sy_operator_graph *g, sy_error *error) {
  const sy_walk *walk = &run->walk;
  const sy_transformer *model = sy_walk_layer(walk, walk->at).model;
  const int64_t cache_count = 2 * walk->model->layers;
  if (!run->caches) run->caches = sy_arena_take(&run->arena, cache_count, sizeof *run->caches);
  SY_TRY(sy_arena_status(&run->arena, error));
  for (int64_t i = 0; i < cache_count; i++) run->caches[i].value = 0;
  g->pass = sy_walk_pass(walk);
  g->split = walk->form.split;
  if (walk->at.kind == SY_STAGE_EXPERT && walk->keeps_choices) add_routing(walk, g);
  const bool has_layer = add_caches(run, g);
  sy_value in[SY_MAX_STAGE_INPUTS] = {0};
  SY_TRY(add_inputs(run, g, in, error));
  const sy_value positions = has_layer ? sy_add_positions(g, model) : 0;
  const sy_value source =
      has_layer && sy_has_encoder(model) && g->pass.past == 0
          ? sy_source_rows(g, walk->input.source_tokens, model->width, (int32_t *)walk->source)
          : 0;
  g->model_part = model_part_of(model, walk->at);
  for (sy_place place = walk->at;;) {
    sy_layer layer = sy_walk_layer(walk, place);
    layer.positions = positions;
    layer.source = source;
    if (place.kind == SY_STAGE_LAYER && !place.in_encoder) {
      layer.cache = run->caches[2 * place.layer].value;
      layer.source_cache = run->caches[2 * place.layer + 1].value;
    }
    set_scope(g, place);
    run->last = place;
    const bool ends = !goes_on(run, &place), is_layer = run->last.kind == SY_STAGE_LAYER;
    const sy_value next = is_layer && !ends ? add_place(g, "stream", in[0], SY_ROLE_TEMPORARY) : 0;
    in[0] = sy_add_stage(g, &layer, run->last.kind, sy_parameters_at(run->model, run->last), in);
    if (ends) break;
    if (next) in[0] = sy_store(g, in[0], next);
    g->scope = NULL;
    g->model_part = model_part_of(model, place);
    const int64_t token = sy_walk_head_token(walk, place);
    if (token >= 0) in[0] = sy_row(g, in[0], token);
  }
  sy_place after = run->last;
  g->goes_on = sy_walk_next(walk, &after);
  run->result = add_place(g, result_name(model, run->last.kind), in[0], SY_ROLE_OUTPUT);
  sy_store_as(g, run->last.kind == SY_STAGE_EMBEDDING ? "embedding" : "copy", in[0], run->result);
  return sy_arena_status(&run->arena, error);
}

const int32_t *sy_inference_finish(sy_inference *run, const sy_kernel_graph *graph,
                                   void *const *outputs) {
  for (int64_t i = 0; outputs != NULL && run->continues && i < 2 * run->walk.model->layers; i++) {
    const sy_layer_cache *cache = &run->caches[i];
    if (!cache->value) continue;
    void *const places[] = {cache->data.keys, cache->data.values, cache->data.key_peaks};
    for (size_t j = 0, tensor = sy_first_tensor_of(graph, cache->value); j < 3; j++, tensor++) {
      memcpy(places[j], outputs[tensor], (size_t)sy_tensor_bytes(&graph->tensors[tensor]));
    }
  }
  const int32_t *result = outputs != NULL ? outputs[sy_first_tensor_of(graph, run->result)] : NULL;
  sy_walk_advance(&run->walk, run->last, result);
  return result;
}

void sy_inference_free(sy_inference *run) {
  sy_walk_free(&run->walk);
  sy_arena_free(&run->arena);
}
