// Qwen3 with experts, in all layers or in some.
#include "base/json.h"
#include "harness/models/families/llama.h"

static sy_status read_dense_layers(const sy_config *in, sy_transformer *out) {
  int64_t step = 1;
  SY_TRY(sy_config_size(in, "decoder_sparse_step", INT32_MAX, &step));
  for (int i = 0; i < SY_MAX_LAYERS; i++) out->layer_kinds[i] = (i + 1) % step ? SY_LAYER_DENSE : 0;
  const json_t *listed = sy_config_value(in, "mlp_only_layers");
  bool valid = listed == NULL || json_is_array(listed);
  SY_JSON_EACH(entry, listed) {
    const json_int_t layer = json_integer_value(entry);
    valid &= json_is_integer(entry) && layer >= 0 && layer < SY_MAX_LAYERS;
    if (valid) out->layer_kinds[layer] = SY_LAYER_DENSE;
  }
  return valid ? SY_OK : sy_config_refuse(in, "mlp_only_layers", "but must list layers by number");
}

static sy_status configure(const sy_config *in, sy_transformer *out) {
  SY_TRY(sy_read_experts(in, out));
  SY_TRY(sy_config_size(in, "moe_intermediate_size", SY_MAX_SUM_LENGTH, &out->experts.width));
  SY_TRY(sy_config_flag(in, "norm_topk_prob", &out->experts.routing.renormalized));
  SY_TRY(read_dense_layers(in, out));
  return sy_read_switched_window(in, false, out);
}

const sy_family sy_qwen3_moe_family = {
    .type = "qwen3_moe",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 24, .vocabulary = 151936, .positions = 32768,
                 .attention.kv_heads = 4, .norm.epsilon = 1e-6, .activation = SY_ACTIVATION_SILU,
                 .head_norms = true, .rope.base = 1e4,
                 .experts = {128, 768, .routing = {8, false}}},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act", .attention_bias = "attention_bias"},
    .configure = configure,
    .follows = "num_experts|num_local_experts|num_experts_per_tok|use_qk_norm",
    SY_LIKE_LLAMA,
    .weights = {{"query_norm", .stored = "self_attn.q_norm"},
                {"key_norm", .stored = "self_attn.k_norm"},
                {"router", "mlp.gate", .bias = SY_BIAS_NEVER},
                {"gate", "mlp.experts.#.gate_proj", .bias = SY_BIAS_NEVER},
                {"up", "mlp.experts.#.up_proj", .bias = SY_BIAS_NEVER},
                {"down", "mlp.experts.#.down_proj", .bias = SY_BIAS_NEVER}},
};
