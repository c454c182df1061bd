// DistilBERT: BERT without segments, with heads for classes and for masked tokens.
#include "harness/models/families/blocks.h"

static sy_value before_logits(sy_operator_graph *g, const sy_transformer *m, sy_value x) {
  x = sy_quantize(g, x, 0);
  if (m->head == SY_HEAD_CLASSES) {
    return sy_activate(g, sy_linear(g, "pooler", x, m->width), SY_ACTIVATION_RELU, 0);
  }
  x = sy_activate(g, sy_linear(g, "transform", x, m->width), m->activation, 0);
  return sy_norm(g, "transform_norm", x, m->norm);
}

const sy_family sy_distilbert_family = {
    .type = "distilbert",
    .layer = sy_post_norm_layer,
    .before_logits = before_logits,
    .post_norm = true,
    .defaults = {.layers = 6,
                 .vocabulary = 30522,
                 .positions = 512,
                 .norm.epsilon = 1e-12,
                 .activation = SY_ACTIVATION_GELU,
                 .head = SY_HEAD_MEAN,
                 .tied_head = true},
    .keys = {.width = "dim",
             .heads = "n_heads",
             .layers = "n_layers",
             .ffn_width = "hidden_dim",
             .activation = "activation"},
    .tasks = {{"ForSequenceClassification", SY_HEAD_CLASSES}, {"ForMaskedLM", SY_HEAD_EACH_TOKEN}},
    .prefix = "distilbert.",
    .embedding_count = 2,
    .embeddings = {{SY_EMBED_TOKEN, .stored = "embeddings.word_embeddings.weight"},
                   {SY_EMBED_POSITION, .stored = "embeddings.position_embeddings.weight"}},
    .layers = "transformer.layer",
    .weights = {{"embedding", .stored = "embeddings.LayerNorm"},
                {"query", .stored = "attention.q_lin"},
                {"key", .stored = "attention.k_lin"},
                {"value", .stored = "attention.v_lin"},
                {"output", .stored = "attention.out_lin"},
                {"attention_norm", .stored = "sa_layer_norm"},
                {"up", .stored = "ffn.lin1"},
                {"down", .stored = "ffn.lin2"},
                {"ffn_norm", .stored = "output_layer_norm"},
                {"pooler", .stored = "/pre_classifier"},
                {"classifier", .stored = "/classifier"},
                {"transform", .stored = "/vocab_transform"},
                {"transform_norm", .stored = "/vocab_layer_norm"},
                {"head", .stored = "/vocab_projector"}},
};
