// BERT: an encoder, with a LayerNorm after each residual sum.
#include "harness/models/families/family.h"

static sy_value bert_layer(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_transformer *m = l->model;

  sy_value h = sy_quantize(g, x, 0);  // [rows x width], as is all but the hidden row below
  const sy_value q = sy_linear(g, "query", h, m->width);
  const sy_value k = sy_linear(g, "key", h, m->width);
  const sy_value v = sy_linear(g, "value", h, m->width);
  h = sy_quantize(g, sy_attend(g, q, k, v, l->cache, m->attention, l->two_bytes), 0);
  x = sy_add(g, "residual", sy_linear(g, "output", h, m->width), x);
  x = sy_norm(g, "attention_norm", x, m->norm);

  h = sy_linear(g, "up", sy_quantize(g, x, 0), m->ffn_width);  // [rows x ffn width]
  h = sy_quantize(g, sy_activate(g, h, m->activation, 0), l->outliers);
  x = sy_add(g, "residual", sy_linear(g, "down", h, m->width), x);
  return sy_norm(g, "ffn_norm", x, m->norm);
}

const sy_family sy_bert_family = {
    .type = "bert",
    .layer = bert_layer,
    .post_norm = true,
    .defaults = {.layers = 12,
                 .vocabulary = 30522,
                 .positions = 512,
                 .segments = 2,
                 .norm.epsilon = 1e-12,
                 .activation = SY_ACTIVATION_GELU,
                 .tied_head = true},
    .keys = {.ffn_width = "intermediate_size",
             .activation = "hidden_act",
             .epsilon = "layer_norm_eps",
             .segments = "type_vocab_size"},
    .fixed = {{"position_embedding_type", "absolute"}, {"is_decoder", "false"}},
    .prefix = "bert.",
    .embeddings = {"embeddings.word_embeddings", "embeddings.position_embeddings",
                   "embeddings.token_type_embeddings"},
    .layers = "encoder.layer",
    .weights = {{"embedding", .stored = "embeddings.LayerNorm"},
                {"query", .stored = "attention.self.query"},
                {"key", .stored = "attention.self.key"},
                {"value", .stored = "attention.self.value"},
                {"output", .stored = "attention.output.dense"},
                {"attention_norm", .stored = "attention.output.LayerNorm"},
                {"up", .stored = "intermediate.dense"},
                {"down", .stored = "output.dense"},
                {"ffn_norm", .stored = "output.LayerNorm"}},
};
