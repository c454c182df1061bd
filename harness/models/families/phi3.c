// Phi-3: Llama, with Q, K and V in one stored tensor, and `gate` and `up` in another.
#include "harness/models/families/llama.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  return sy_read_window(in, false, out);
}

const sy_family sy_phi3_family = {
    .type = "phi3",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 32, .vocabulary = 32064, .positions = 4096,
                 .norm.epsilon = 1e-5, .activation = SY_ACTIVATION_SILU, .rope.base = 1e4},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act"},
    .configure = configure,
    .follows = "auto_map",
    SY_LIKE_LLAMA,
    .weights = {{"query", "self_attn.qkv_proj", .bias = SY_BIAS_NEVER},
                {"key", "self_attn.qkv_proj", .bias = SY_BIAS_NEVER},
                {"value", "self_attn.qkv_proj", .bias = SY_BIAS_NEVER},
                {"gate", "mlp.gate_up_proj", .bias = SY_BIAS_NEVER},
                {"up", "mlp.gate_up_proj", .bias = SY_BIAS_NEVER}},
};
