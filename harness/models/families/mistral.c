// Mistral: Llama, with attention within a window.
#include "harness/models/families/llama.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  return sy_read_window(in, true, out);
}

const sy_family sy_mistral_family = {
    .type = "mistral",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 32, .vocabulary = 32000, .positions = 131072,
                 .attention.kv_heads = 8, .attention.window = 4096, .norm.epsilon = 1e-6,
                 .activation = SY_ACTIVATION_SILU, .rope.base = 1e4},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act"},
    .configure = configure,
    SY_LIKE_LLAMA,
};
