#include "harness/models/transformer/stages.h"

#include "base/integers.h"
#include "harness/models/families/blocks.h"

sy_value sy_add_positions(sy_operator_graph *g, const sy_transformer *model) {
  sy_rope rope = model->rope;
  if (model->longrope.tokens > 0) {
    rope.stretches = model->longrope.stretches[sy_pass_context(&g->pass) > model->longrope.tokens];
  }
  return rope.base > 0 ? sy_positions(g, rope, sy_rotary_head_width(model)) : 0;
}

sy_stage_inputs sy_inputs_of(const sy_transformer *model, sy_stage_kind kind, int64_t rows) {
  static const char *const names[] = {[SY_EMBED_TOKEN] = "token embeddings",
                                      [SY_EMBED_POSITION] = "position embeddings",
                                      [SY_EMBED_UNPADDED_POSITION] = "position embeddings",
                                      [SY_EMBED_SEGMENT] = "segment embeddings",
                                      [SY_EMBED_CLASS] = "class embeddings",
                                      [SY_EMBED_PATCH] = "pixels",
                                      [SY_EMBED_FEATURE] = "features"};
  const int64_t width = model->width, chosen = model->experts.routing.chosen;
  sy_stage_inputs inputs = {
      kind == SY_STAGE_MIX ? 3 : 1,
      {{"input", rows, width}, {"results", chosen * rows, width}, {"gates", chosen, rows}}};
  for (int i = 0; kind == SY_STAGE_EMBEDDING && i < model->family->embedding_count; i++) {
    const sy_embedding *embedding = &model->family->embeddings[i];
    const int64_t pixels = model->image.channels * model->image.patch * model->image.patch;
    inputs.count = i + 1;
    inputs.of[i].name = names[embedding->kind];
    inputs.of[i].rows = rows;
    inputs.of[i].cols = embedding->kind == SY_EMBED_PATCH ? pixels : width;
  }
  return inputs;
}

// The one norm outside the layers stands on the side where they lack one.
static sy_value embed(sy_operator_graph *g, const sy_transformer *m, const sy_value *embeddings) {
  sy_value x = embeddings[0];
  if (m->family->embeddings[0].kind == SY_EMBED_PATCH) {
    x = sy_linear(g, "patches", sy_quantize(g, x, 0), m->width);
  }
  for (int i = 1; i < m->family->embedding_count; i++) x = sy_add(g, "embedding", x, embeddings[i]);
  return m->family->post_norm ? sy_norm(g, "embedding", x, m->norm) : x;
}

static sy_value route(sy_operator_graph *g, const sy_transformer *m, sy_value x) {
  x = sy_quantize(g, sy_norm(g, "ffn_norm", x, m->norm), 0);
  return sy_route(g, sy_linear(g, "router", x, m->experts.count), m->experts.routing);
}

static sy_value mix(sy_operator_graph *g, const sy_layer *layer, const sy_value *in) {
  const int64_t shared = layer->model->experts.shared_width;
  return sy_mix(g, shared > 0 ? sy_add_feed_forward(g, layer, in[0], shared) : in[0], in[1], in[2]);
}

static sy_value head(sy_operator_graph *g, const sy_transformer *m, sy_value x) {
  if (!m->family->post_norm) x = sy_norm(g, "final_norm", x, m->norm);
  if (m->head == SY_HEAD_SOURCE) return x;
  if (m->head == SY_HEAD_MEAN) return sy_mean(g, "pooling", x);  // [sequences x width]
  if (m->family->before_logits) x = m->family->before_logits(g, m, x);
  x = sy_quantize(g, x, 0);
  if (m->head == SY_HEAD_CLASSES) return sy_linear(g, "classifier", x, m->classes);
  x = sy_linear(g, "head", x, m->vocabulary);  // [rows x vocabulary]
  return m->logit_cap > 0 ? sy_cap(g, x, m->logit_cap) : x;
}

sy_value sy_add_stage(sy_operator_graph *g, const sy_layer *layer, sy_stage_kind kind,
                      sy_stage_parameters *parameters, const sy_value *in) {
  const sy_transformer *m = layer->model;
  g->parameters = parameters->of;
  g->parameters_left = SY_LENGTH(parameters->of);
  g->int4 =
      layer->int4 && (kind == SY_STAGE_LAYER || kind == SY_STAGE_EXPERT || kind == SY_STAGE_MIX);
  g->split = layer->split;
  switch (kind) {
    case SY_STAGE_EMBEDDING:
      return embed(g, m, in);
    case SY_STAGE_LAYER:
      return m->family->layer(g, layer, in[0]);
    case SY_STAGE_ROUTER:
      return route(g, m, in[0]);
    case SY_STAGE_EXPERT:
      return sy_feed_forward(g, layer, sy_norm(g, "ffn_norm", in[0], m->norm), m->experts.width);
    case SY_STAGE_MIX:
      return mix(g, layer, in);
    case SY_STAGE_HEAD:
      break;
  }
  return head(g, m, in[0]);
}

sy_status sy_stage_build(sy_stage *built, sy_layer layer, sy_stage_kind kind,
                         sy_stage_parameters *parameters, sy_pass pass, sy_error *error) {
  const sy_transformer *model = layer.model;
  const sy_stage_inputs inputs = sy_inputs_of(model, kind, sy_pass_rows(&pass));
  *built = (sy_stage){.graph = {.pass = pass, .split = layer.split}};
  sy_operator_graph *g = &built->graph;
  for (int i = 0; i < inputs.count; i++) {
    built->in[i] =
        sy_reals(g, inputs.of[i].name, inputs.of[i].rows, inputs.of[i].cols, SY_ROLE_INPUT, NULL);
  }
  if (pass.past > 0) {
    layer.cache = built->cache =
        sy_cache(g, sy_own_attention(&layer), (sy_kv_cache){.tokens = sy_pass_context(&pass)});
  }
  if (kind == SY_STAGE_LAYER && sy_has_encoder(model)) {
    const int64_t tokens = sy_max(layer.source_tokens, 1);
    layer.source = built->source = sy_source_rows(g, tokens, model->width, NULL);
    layer.source_cache = sy_cache(g, sy_source_attention(&layer), (sy_kv_cache){.tokens = tokens});
  }
  layer.positions = sy_add_positions(g, model);
  built->out = sy_add_stage(g, &layer, kind, parameters, built->in);
  return sy_operator_graph_validate(g, error);
}

sy_weight_count sy_stage_weights(sy_layer layer, sy_stage_kind kind) {
  SY_AUTO(sy_stage) stage = {0};
  sy_stage_parameters parameters;
  sy_error ignored;  // whoever builds the stage meets the same failure
  (void)sy_stage_build(&stage, layer, kind, &parameters, (sy_pass){1, 1, 0}, &ignored);
  sy_weight_count count = {0};
  for (sy_value v = 0; (v = sy_next_of_kind(&stage.graph, SY_OPERATOR_LINEAR, v));) {
    const sy_operator *linear = sy_operator_at(&stage.graph, v);
    const int64_t k = sy_operator_at(&stage.graph, linear->in[0])->cols, n = linear->cols;
    const int64_t groups = sy_ceil_div(k, sy_group_rows(k, linear->int4));
    count.weights += k * n;
    const int64_t bytes =
        k * (linear->int4 ? sy_ceil_div(n, 2) : n << linear->split) + 4 * (groups + 1) * n;
    count.bytes += bytes;
    if (linear->model_part.in_ffn) count.ffn_bytes += bytes;
  }
  return count;
}
