// Phi-3: Llama, with Q, K and V in one stored tensor, and `gate` and `up` in another. It
// may turn only part of each head.
#include "harness/models/families/llama.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  // Its default also overrides a value among the rotary settings.
  const char *trained = "original_max_position_embeddings";
  if (sy_config_value(in, trained) == NULL &&
      json_object_set_new(in->object, trained, json_integer(4096)) != 0) {
    return sy_out_of_memory(in->error);
  }
  return sy_read_window(in, false, out);
}

const sy_family sy_phi3_family = {
    .type = "phi3",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 32, .vocabulary = 32064, .positions = 4096,
                 .norm.epsilon = 1e-5, .activation = SY_ACTIVATION_SILU, .rope.base = 1e4},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act"},
    .configure = configure,
    .follows = "auto_map|partial_rotary_factor",
    .longrope_names = "su|yarn",
    SY_LIKE_LLAMA,
    .weights = {{"query", "self_attn.qkv_proj", .bias = SY_BIAS_NEVER},
                {"key", "self_attn.qkv_proj", .bias = SY_BIAS_NEVER},
                {"value", "self_attn.qkv_proj", .bias = SY_BIAS_NEVER},
                {"gate", "mlp.gate_up_proj", .bias = SY_BIAS_NEVER},
                {"up", "mlp.gate_up_proj", .bias = SY_BIAS_NEVER}},
};
