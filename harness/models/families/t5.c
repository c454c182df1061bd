// T5: an encoder and a decoder with RMSNorm, no biases, and scores that are not divided but get a
// learned number for each distance. The first layer of each stores those numbers for all.
#include <math.h>

#include "base/text.h"
#include "harness/models/families/blocks.h"

static sy_status read_network(const sy_config *in, sy_transformer *out) {
  const char *key = "feed_forward_proj", *name = json_string_value(sy_config_value(in, key));
  out->gated = name != NULL && sy_starts_with(name, "gated-");
  if (out->gated) {
    const char *plain = sy_is_one_of(name, "gated-gelu") ? "gelu_new" : name + sizeof "gated";
    json_object_set_new(in->object, key, json_string(plain));
  }
  SY_TRY(sy_config_activation(in, key, &out->activation));
  SY_TRY(sy_config_activation(in, "dense_act_fn", &out->activation));
  return sy_config_flag(in, "is_gated_act", &out->gated);
}

static sy_status configure(const sy_config *in, sy_transformer *out) {
  sy_attention_form *form = &out->attention;
  SY_TRY(read_network(in, out));
  SY_TRY(sy_config_size(in, "relative_attention_num_buckets", 1024, &form->buckets));
  SY_TRY(sy_config_size(in, "relative_attention_max_distance", INT32_MAX, &form->farthest));
  if (form->buckets < 4 || form->farthest <= form->buckets / 2) {
    return sy_fail(in->error, SY_ERROR_INPUT,
                   "%s: \"relative_attention_num_buckets\" must be at least 4, and less than twice "
                   "\"relative_attention_max_distance\"",
                   in->path);
  }
  bool scales = out->tied_head;
  SY_TRY(sy_config_flag(in, "scale_decoder_outputs", &scales));
  out->head_factor = scales ? 1 / sqrt((double)out->width) : 1;
  out->tied_head = true;
  SY_TRY(sy_config_count(in, "decoder_start_token_id", out->vocabulary - 1, &out->start_token));
  out->encoder.layers = out->layers;
  out->encoder.ffn_width = out->ffn_width;
  out->encoder.positions = out->positions;
  out->encoder.attention = *form;
  out->encoder.attention.causal = false;
  return sy_config_size(in, "num_decoder_layers", SY_MAX_LAYERS, &out->layers);
}

static const sy_family encoder = {
    .type = "t5",
    .layer = sy_pre_norm_layer,
    .embedding_count = 1,
    .embeddings = {{SY_EMBED_TOKEN, .stored = "shared.weight"}},
    .layers = "encoder.block",
    .weights = {{"attention_norm", .stored = "layer.0.layer_norm"},
                {"query", "layer.0.SelfAttention.q", .bias = SY_BIAS_NEVER},
                {"key", "layer.0.SelfAttention.k", .bias = SY_BIAS_NEVER},
                {"value", "layer.0.SelfAttention.v", .bias = SY_BIAS_NEVER},
                {"attention",
                 .stored = "/encoder.block.0.layer.0.SelfAttention.relative_attention_bias"},
                {"output", "layer.0.SelfAttention.o", .bias = SY_BIAS_NEVER},
                {"ffn_norm", .stored = "layer.1.layer_norm"},
                {"gate", "layer.1.DenseReluDense.wi_0", .bias = SY_BIAS_NEVER},
                {"up", "layer.1.DenseReluDense.wi?_1", .bias = SY_BIAS_NEVER},
                {"down", "layer.1.DenseReluDense.wo", .bias = SY_BIAS_NEVER},
                {"final_norm", .stored = "encoder.final_layer_norm"}},
};

const sy_family sy_t5_family = {
    .type = "t5",
    .layer = sy_pre_norm_layer,
    .long_rows = true,
    .encoder = &encoder,
    .defaults = {.layers = 6,
                 .vocabulary = 32128,
                 .positions = SY_MAX_SUM_LENGTH,
                 .attention = {.head_width = 64,
                               .causal = true,
                               .divisor = 1,
                               .buckets = 32,
                               .farthest = 128},
                 .norm = {.rms = true, .epsilon = 1e-6},
                 .activation = SY_ACTIVATION_RELU,
                 .tied_head = true},
    .keys = {.width = "d_model",
             .heads = "num_heads",
             .layers = "num_layers",
             .ffn_width = "d_ff",
             .epsilon = "layer_norm_epsilon",
             .head_width = "d_kv"},
    .fixed = {{"is_encoder_decoder", "true"}},
    .tasks = {{"ForConditionalGeneration", SY_HEAD_NEXT_TOKEN}},
    .configure = configure,
    .prefix = "",
    .embedding_count = 1,
    .embeddings = {{SY_EMBED_TOKEN, .stored = "shared.weight"}},
    .layers = "decoder.block",
    .weights = {{"attention",
                 .stored = "/decoder.block.0.layer.0.SelfAttention.relative_attention_bias"},
                {"cross_norm", .stored = "layer.1.layer_norm"},
                {"cross_query", "layer.1.EncDecAttention.q", .bias = SY_BIAS_NEVER},
                {"cross_key", "layer.1.EncDecAttention.k", .bias = SY_BIAS_NEVER},
                {"cross_value", "layer.1.EncDecAttention.v", .bias = SY_BIAS_NEVER},
                {"cross_output", "layer.1.EncDecAttention.o", .bias = SY_BIAS_NEVER},
                {"ffn_norm", .stored = "layer.2.layer_norm"},
                {"gate", "layer.2.DenseReluDense.wi_0", .bias = SY_BIAS_NEVER},
                {"up", "layer.2.DenseReluDense.wi?_1", .bias = SY_BIAS_NEVER},
                {"down", "layer.2.DenseReluDense.wo", .bias = SY_BIAS_NEVER},
                {"final_norm", .stored = "decoder.final_layer_norm"},
                {"head", "/lm_head", .bias = SY_BIAS_NEVER}},
    .like = &encoder,
};
