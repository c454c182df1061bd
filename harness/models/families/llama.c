// Llama: a decoder with RMSNorm, RoPE, shared KV heads and a gated feed-forward network.
#include "harness/models/families/family.h"

static sy_value llama_layer(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_transformer *m = l->model;
  const int64_t q_width = m->attention.heads * m->attention.head_width;
  const int64_t kv_width = m->attention.kv_heads * m->attention.head_width;

  sy_value h = sy_quantize(g, sy_norm(g, "attention_norm", x, m->norm), 0);  // [rows x width]
  const sy_value q = sy_rotate(g, sy_linear(g, "query", h, q_width), l->positions);
  const sy_value k = sy_rotate(g, sy_linear(g, "key", h, kv_width), l->positions);
  const sy_value v = sy_linear(g, "value", h, kv_width);            // [rows x kv width]
  h = sy_attend(g, q, k, v, l->cache, m->attention, l->two_bytes);  // [rows x q width]
  x = sy_add(g, "residual", sy_linear(g, "output", sy_quantize(g, h, 0), m->width), x);

  h = sy_quantize(g, sy_norm(g, "ffn_norm", x, m->norm), 0);
  const sy_value gate = sy_linear(g, "gate", h, m->ffn_width);  // [rows x ffn width]
  const sy_value up = sy_linear(g, "up", h, m->ffn_width);
  h = sy_quantize(g, sy_activate(g, gate, m->activation, up), l->outliers);
  return sy_add(g, "residual", sy_linear(g, "down", h, m->width), x);  // [rows x width]
}

const sy_family sy_llama_family = {
    .type = "llama",
    .layer = llama_layer,
    .defaults = {.layers = 32,
                 .vocabulary = 32000,
                 .positions = 2048,
                 .attention.causal = true,
                 .norm = {.rms = true, .epsilon = 1e-6},
                 .activation = SY_ACTIVATION_SILU,
                 .rope = {.base = 1e4, .stretch = 1}},
    .keys = {.ffn_width = "intermediate_size",
             .activation = "hidden_act",
             .epsilon = "rms_norm_eps",
             .kv_heads = "num_key_value_heads",
             .head_width = "head_dim",
             .attention_bias = "attention_bias",
             .ffn_bias = "mlp_bias"},
    .prefix = "model.",
    .embeddings = {"embed_tokens"},
    .layers = "layers",
    .weights = {{"attention_norm", .stored = "input_layernorm"},
                {"query", "self_attn.q_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"key", "self_attn.k_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"value", "self_attn.v_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"output", "self_attn.o_proj", .bias = SY_BIAS_IN_ATTENTION},
                {"ffn_norm", .stored = "post_attention_layernorm"},
                {"gate", "mlp.gate_proj", .bias = SY_BIAS_IN_FFN},
                {"up", "mlp.up_proj", .bias = SY_BIAS_IN_FFN},
                {"down", "mlp.down_proj", .bias = SY_BIAS_IN_FFN},
                {"final_norm", .stored = "norm"}},
};
