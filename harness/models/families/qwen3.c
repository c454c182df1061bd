// Qwen3: Llama, with an RMSNorm of each head of Q and K before RoPE.
#include "harness/models/families/llama.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  return sy_read_switched_window(in, true, out);
}

const sy_family sy_qwen3_family = {
    .type = "qwen3",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 32, .vocabulary = 151936, .positions = 32768,
                 .attention.kv_heads = 32, .attention.head_width = 128, .norm.epsilon = 1e-6,
                 .activation = SY_ACTIVATION_SILU, .head_norms = true, .rope.base = 1e4},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act", .attention_bias = "attention_bias"},
    .configure = configure,
    .follows = "use_qk_norm",  // it always has those
    SY_LIKE_LLAMA,
    .weights = {{"query_norm", .stored = "self_attn.q_norm"},
                {"key_norm", .stored = "self_attn.k_norm"}},
};
