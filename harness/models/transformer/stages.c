#include "harness/models/transformer/stages.h"

#include "base/integers.h"

int sy_embedding_count(const sy_transformer *model) {
  int count = 1;
  while (count < SY_MAX_EMBEDDINGS && model->family->embeddings[count] != NULL) count++;
  return count;
}

sy_value sy_add_positions(sy_operator_graph *g, const sy_transformer *model) {
  return model->rope.base > 0 ? sy_positions(g, model->rope, model->attention.head_width) : 0;
}

// The one norm outside the layers stands on the side where they lack one.
static sy_value embed(sy_operator_graph *g, const sy_transformer *m, const sy_value *embeddings) {
  sy_value x = embeddings[0];
  for (int i = 1; i < sy_embedding_count(m); i++) x = sy_add(g, "embedding", x, embeddings[i]);
  return m->family->post_norm ? sy_norm(g, "embedding", x, m->norm) : x;
}

static sy_value head(sy_operator_graph *g, const sy_transformer *m, sy_value x) {
  if (!m->family->post_norm) x = sy_norm(g, "final_norm", x, m->norm);
  if (!sy_is_decoder(m)) return sy_mean(g, "pooling", x);            // [1 x width]
  return sy_linear(g, "head", sy_quantize(g, x, 0), m->vocabulary);  // [rows x vocabulary]
}

sy_value sy_add_stage(sy_operator_graph *g, const sy_layer *layer, int64_t stage,
                      sy_stage_parameters *parameters, const sy_value *in) {
  const sy_transformer *model = layer->model;
  g->parameters = parameters->of;
  g->parameters_left = SY_LENGTH(parameters->of);
  g->int4 = layer->int4 && stage < model->layers;  // the head is int8 whatever the layers are
  if (stage == SY_EMBEDDING_STAGE) return embed(g, model, in);
  return stage < model->layers ? model->family->layer(g, layer, *in) : head(g, model, *in);
}

sy_status sy_stage_build(sy_stage *built, sy_layer layer, int64_t stage,
                         sy_stage_parameters *parameters, sy_pass pass, sy_error *error) {
  const sy_transformer *model = layer.model;
  *built = (sy_stage){.graph.pass = pass};
  sy_operator_graph *g = &built->graph;
  for (int i = 0; i < (stage == SY_EMBEDDING_STAGE ? sy_embedding_count(model) : 1); i++) {
    built->in[i] = sy_reals(g, "input", sy_pass_rows(&pass), model->width, SY_ROLE_INPUT, NULL);
  }
  if (pass.past > 0) {
    built->cache = sy_cache(g, model->attention, (sy_kv_cache){.tokens = sy_pass_context(&pass)});
  }
  layer.cache = built->cache;
  layer.positions = sy_add_positions(g, model);
  built->out = sy_add_stage(g, &layer, stage, parameters, built->in);
  return sy_operator_graph_validate(g, error);
}

int64_t sy_layer_weight_count(const sy_transformer *model) {
  SY_AUTO(sy_stage) stage = {0};
  sy_stage_parameters parameters;
  sy_error ignored;  // whoever builds the layer meets the same failure
  (void)sy_stage_build(&stage, (sy_layer){.model = model}, 0, &parameters, (sy_pass){1, 1, 0},
                       &ignored);
  int64_t count = 0;
  for (sy_value v = 0; (v = sy_next_of_kind(&stage.graph, SY_OPERATOR_LINEAR, v));) {
    const sy_operator *linear = sy_operator_at(&stage.graph, v);
    count += sy_operator_at(&stage.graph, linear->in[0])->cols * linear->cols;
  }
  return count;
}
