// The vision transformer: an encoder whose tokens are a class token, and the patches of an image.
#include "harness/models/families/blocks.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  SY_TRY(sy_config_size(in, "num_channels", 64, &out->image.channels));
  SY_TRY(sy_config_size(in, "patch_size", 256, &out->image.patch));
  SY_TRY(sy_config_size(in, "image_size", 4096, &out->image.side));
  const int64_t patch = out->image.patch, across = out->image.side / patch;
  out->positions = 1 + across * across;
  if (across > 0 && across < 256 && out->image.channels * patch * patch <= SY_MAX_SUM_LENGTH)
    return SY_OK;
  return sy_fail(in->error, SY_ERROR_INPUT,
                 "%s: \"patch_size\" must give 1 to 255 patches a side, of at most %d numbers each",
                 in->path, SY_MAX_SUM_LENGTH);
}

const sy_family sy_vit_family = {
    .type = "vit",
    .layer = sy_pre_norm_layer,
    .defaults = {.layers = 12,
                 .vocabulary = 1,
                 .positions = 1,
                 .norm.epsilon = 1e-12,
                 .activation = SY_ACTIVATION_GELU,
                 .image = {3, 224, 16},
                 .head = SY_HEAD_MEAN,
                 .attention_bias = true},
    .keys = {.ffn_width = "intermediate_size",
             .activation = "hidden_act",
             .epsilon = "layer_norm_eps",
             .head_width = "head_dim",
             .attention_bias = "qkv_bias"},
    .tasks = {{"ForImageClassification", SY_HEAD_CLASSES}},
    .configure = configure,
    .prefix = "vit.",
    .embedding_count = 3,
    .embeddings = {{.kind = SY_EMBED_PATCH},
                   {SY_EMBED_CLASS, "embeddings.cls_token",
                    "embeddings.patch_embeddings.projection.bias"},
                   {SY_EMBED_POSITION, .stored = "embeddings.position_embeddings"}},
    .layers = "encoder.layer",
    .weights = {{"patches", "embeddings.patch_embeddings.projection", .bias = SY_BIAS_NEVER},
                {"attention_norm", .stored = "layernorm_before"},
                {"query", "attention.attention.query", .bias = SY_BIAS_IN_ATTENTION},
                {"key", "attention.attention.key", .bias = SY_BIAS_IN_ATTENTION},
                {"value", "attention.attention.value", .bias = SY_BIAS_IN_ATTENTION},
                {"ffn_norm", .stored = "layernorm_after"},
                {"final_norm", .stored = "layernorm"},
                {"classifier", .stored = "/classifier"}},
    .like = &sy_bert_family,
};
