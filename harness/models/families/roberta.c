// RoBERTa: BERT, with positions that skip padding, and heads for classes and for masked tokens.
#include "harness/models/families/blocks.h"

static sy_value before_logits(sy_operator_graph *g, const sy_transformer *m, sy_value x) {
  x = sy_quantize(g, x, 0);
  if (m->head == SY_HEAD_CLASSES) return sy_cap(g, sy_linear(g, "pooler", x, m->width), 1);
  x = sy_activate(g, sy_linear(g, "transform", x, m->width), SY_ACTIVATION_GELU, 0);
  return sy_norm(g, "transform_norm", x, m->norm);
}

static sy_status configure(const sy_config *in, sy_transformer *out) {
  SY_TRY(sy_config_count(in, "pad_token_id", INT32_MAX, &out->pad_token));
  if (sy_trained_context(out) < 1) {
    return sy_fail(in->error, SY_ERROR_INPUT,
                   "%s: positions count on from \"pad_token_id\", so \"max_position_embeddings\" "
                   "must exceed it by 2 or more",
                   in->path);
  }
  const bool has_table =
      out->activation == SY_ACTIVATION_GELU || out->activation == SY_ACTIVATION_RELU;
  if (out->head != SY_HEAD_EACH_TOKEN || has_table) return SY_OK;
  return sy_config_refuse(in, "hidden_act",
                          "but the head needs the chip's one activation for GELU");
}

const sy_family sy_roberta_family = {
    .type = "roberta",
    .layer = sy_post_norm_layer,
    .before_logits = before_logits,
    .post_norm = true,
    .defaults = {.layers = 12,
                 .vocabulary = 50265,
                 .positions = 512,
                 .segments = 2,
                 .norm.epsilon = 1e-12,
                 .activation = SY_ACTIVATION_GELU,
                 .head = SY_HEAD_MEAN,
                 .pad_token = 1,
                 .tied_head = true},
    .keys = {.ffn_width = "intermediate_size",
             .activation = "hidden_act",
             .epsilon = "layer_norm_eps",
             .segments = "type_vocab_size"},
    .fixed = {{"position_embedding_type", "absolute"}, {"is_decoder", "false"}},
    .tasks = {{"ForSequenceClassification", SY_HEAD_CLASSES}, {"ForMaskedLM", SY_HEAD_EACH_TOKEN}},
    .configure = configure,
    .prefix = "roberta.",
    .embedding_count = 3,
    .embeddings = {{SY_EMBED_TOKEN, .stored = "embeddings.word_embeddings.weight"},
                   {SY_EMBED_UNPADDED_POSITION, .stored = "embeddings.position_embeddings.weight"},
                   {SY_EMBED_SEGMENT, .stored = "embeddings.token_type_embeddings.weight"}},
    .layers = "encoder.layer",
    .weights = {{"pooler", .stored = "/classifier.dense"},
                {"classifier", .stored = "/classifier.out_proj"},
                {"transform", .stored = "/lm_head.dense"},
                {"transform_norm", .stored = "/lm_head.layer_norm"},
                {"head", "/lm_head.decoder", .bias_stored = "/lm_head"}},
    .like = &sy_bert_family,
};
