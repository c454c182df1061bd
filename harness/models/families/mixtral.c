// Mixtral: Mistral, with experts in place of each feed-forward network.
#include "harness/models/families/llama.h"

static sy_status configure(const sy_config *in, sy_transformer *out) {
  out->experts.width = out->ffn_width;
  SY_TRY(sy_read_experts(in, out));
  return sy_read_window(in, false, out);
}

const sy_family sy_mixtral_family = {
    .type = "mixtral",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 32, .vocabulary = 32000, .positions = 131072,
                 .attention.kv_heads = 8, .norm.epsilon = 1e-5, .activation = SY_ACTIVATION_SILU,
                 .rope.base = 1e6, .experts = {.count = 8, .routing = {2, true}}},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act"},
    .configure = configure,
    .follows = "num_experts|num_local_experts|num_experts_per_tok",
    SY_LIKE_LLAMA,
    .weights = {{"router", "block_sparse_moe.gate", .bias = SY_BIAS_NEVER},
                {"gate", "block_sparse_moe.experts.#.w1", .bias = SY_BIAS_NEVER},
                {"up", "block_sparse_moe.experts.#.w3", .bias = SY_BIAS_NEVER},
                {"down", "block_sparse_moe.experts.#.w2", .bias = SY_BIAS_NEVER}},
};
