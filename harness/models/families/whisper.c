// Whisper: an encoder of sound and a decoder of text. Its input is what the encoder's two
// convolutions give, which do not run here.
#include "harness/models/families/blocks.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  sy_attention_form *form = &out->encoder.attention;
  SY_TRY(sy_config_size(in, "encoder_layers", SY_MAX_LAYERS, &out->encoder.layers));
  SY_TRY(sy_config_size(in, "encoder_ffn_dim", SY_MAX_SUM_LENGTH, &out->encoder.ffn_width));
  SY_TRY(sy_config_size(in, "max_source_positions", SY_MAX_SUM_LENGTH, &out->encoder.positions));
  SY_TRY(sy_config_size(in, "encoder_attention_heads", SY_MAX_SUM_LENGTH, &form->heads));
  form->kv_heads = form->heads;
  form->head_width = out->width / form->heads;
  if (out->width % form->heads == 0) return SY_OK;
  return sy_config_refuse(in, "encoder_attention_heads", "which does not divide the width");
}

static const sy_family encoder = {
    .type = "whisper",
    .layer = sy_pre_norm_layer,
    .embedding_count = 2,
    .embeddings = {{.kind = SY_EMBED_FEATURE},
                   {SY_EMBED_POSITION, .stored = "encoder.embed_positions.weight"}},
    .layers = "encoder.layers",
    .weights = {{"attention_norm", .stored = "self_attn_layer_norm"},
                {"query", .stored = "self_attn.q_proj"},
                {"key", "self_attn.k_proj", .bias = SY_BIAS_NEVER},
                {"value", .stored = "self_attn.v_proj"},
                {"output", .stored = "self_attn.out_proj"},
                {"ffn_norm", .stored = "final_layer_norm"},
                {"up", .stored = "fc1"},
                {"down", .stored = "fc2"},
                {"final_norm", .stored = "encoder.layer_norm"}},
};

const sy_family sy_whisper_family = {
    .type = "whisper",
    .layer = sy_pre_norm_layer,
    .encoder = &encoder,
    .defaults = {.layers = 4,
                 .vocabulary = 51865,
                 .positions = 448,
                 .attention.causal = true,
                 .norm.epsilon = 1e-5,
                 .activation = SY_ACTIVATION_GELU,
                 .encoder = {.layers = 4, .positions = 1500},
                 .tied_head = true},
    .keys = {.width = "d_model",
             .heads = "decoder_attention_heads",
             .layers = "decoder_layers",
             .positions = "max_target_positions",
             .ffn_width = "decoder_ffn_dim",
             .activation = "activation_function"},
    .fixed = {{"scale_embedding", "false"}},
    .tasks = {{"ForConditionalGeneration", SY_HEAD_NEXT_TOKEN}},
    .configure = configure,
    .prefix = "model.",
    .embedding_count = 2,
    .embeddings = {{SY_EMBED_TOKEN, .stored = "decoder.embed_tokens.weight"},
                   {SY_EMBED_POSITION, .stored = "decoder.embed_positions.weight"}},
    .layers = "decoder.layers",
    .weights = {{"cross_norm", .stored = "encoder_attn_layer_norm"},
                {"cross_query", .stored = "encoder_attn.q_proj"},
                {"cross_key", "encoder_attn.k_proj", .bias = SY_BIAS_NEVER},
                {"cross_value", .stored = "encoder_attn.v_proj"},
                {"cross_output", .stored = "encoder_attn.out_proj"},
                {"final_norm", .stored = "decoder.layer_norm"},
                {"head", "/proj_out", .bias = SY_BIAS_NEVER}},
    .like = &encoder,
};
