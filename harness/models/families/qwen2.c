// Qwen2: Llama, with biases on Q, K and V, and perhaps a window in its later layers.
#include "harness/models/families/llama.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  return sy_read_switched_window(in, true, out);
}

const sy_family sy_qwen2_family = {
    .type = "qwen2",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 32, .vocabulary = 151936, .positions = 32768,
                 .attention.kv_heads = 32, .norm.epsilon = 1e-6, .activation = SY_ACTIVATION_SILU,
                 .rope.base = 1e4, .attention_bias = true},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act"},
    .configure = configure,
    SY_LIKE_LLAMA,
    .weights = {{"output", "self_attn.o_proj", .bias = SY_BIAS_NEVER}},
};
