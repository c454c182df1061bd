// Llama: a decoder with RMSNorm, RoPE, shared KV heads and a gated feed-forward network.
#include "harness/models/families/llama.h"

#include "base/integers.h"

sy_status sy_read_window(const sy_config *in, bool by_layer, sy_transformer *out) {
  int64_t *window = &out->attention.window;
  if (sy_config_is_null(in, "sliding_window")) *window = 0;
  SY_TRY(sy_config_count(in, "sliding_window", INT32_MAX, window));
  const json_t *types = sy_config_value(in, "layer_types");
  if (types == NULL) return SY_OK;
  if (json_array_size(types) < (size_t)out->layers) {
    return sy_config_refuse(in, "layer_types", "but must be a list with an entry for each layer");
  }
  for (size_t i = 0; i < SY_MAX_LAYERS; i++) {
    const json_t *type = json_array_get(types, i % json_array_size(types));
    const bool sliding = sy_config_is_word(type, "sliding_attention");
    const bool can = sliding ? *window > 0 : by_layer || *window == 0;
    if (!can || !(sliding || sy_config_is_word(type, "full_attention"))) {
      return sy_config_refuse(in, "layer_types", "which does not go with the model's window");
    }
    out->layer_kinds[i] &= (uint8_t)~SY_LAYER_SEES_ALL;
    if (!sliding) out->layer_kinds[i] |= SY_LAYER_SEES_ALL;
  }
  return SY_OK;
}

sy_status sy_read_switched_window(const sy_config *in, bool by_layer, sy_transformer *out) {
  bool on = false;
  int64_t first = 28;
  SY_TRY(sy_config_flag(in, "use_sliding_window", &on));
  SY_TRY(sy_config_count(in, "max_window_layers", INT32_MAX, &first));
  for (int64_t i = 0; by_layer && i < sy_min(first, SY_MAX_LAYERS); i++) {
    out->layer_kinds[i] |= SY_LAYER_SEES_ALL;
  }
  out->attention.window = on ? 4096 : 0;
  if (!on) json_object_del(in->object, "sliding_window");
  return sy_read_window(in, by_layer, out);
}

sy_status sy_read_experts(const sy_config *in, sy_transformer *out) {
  SY_TRY(sy_config_size(in, "num_experts", SY_MAX_EXPERTS, &out->experts.count));
  SY_TRY(sy_config_size(in, "num_local_experts", SY_MAX_EXPERTS, &out->experts.count));
  SY_TRY(sy_config_size(in, "num_experts_per_tok", SY_MAX_EXPERTS, &out->experts.routing.chosen));
  if (out->experts.routing.chosen <= out->experts.count) return SY_OK;
  return sy_fail(in->error, SY_ERROR_INPUT,
                 "%s: \"num_experts_per_tok\" is more than the number of experts", in->path);
}

const sy_family sy_llama_family = {
    .type = "llama",
    .layer = sy_pre_norm_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 32, .vocabulary = 32000, .positions = 2048,
                 .norm.epsilon = 1e-6, .activation = SY_ACTIVATION_SILU, .rope.base = 1e4},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_act", .attention_bias = "attention_bias",
             .ffn_bias = "mlp_bias"},
    SY_LLAMA_TENSORS,
    .weights = {{"attention_norm", .stored = "input_layernorm"},
                {"query", "self_attn.q_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"key", "self_attn.k_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"value", "self_attn.v_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"output", "self_attn.o_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"ffn_norm", .stored = "post_attention_layernorm"},
                {"gate", "mlp.gate_proj", .bias = SY_BIAS_IN_FFN},
                {"up", "mlp.up_proj", .bias = SY_BIAS_IN_FFN},
                {"down", "mlp.down_proj", .bias = SY_BIAS_IN_FFN},
                {"final_norm", .stored = "norm"},
                {"head", "/lm_head", .bias = SY_BIAS_NEVER}},
};
