// GPT-2: a decoder with learned positions, and a LayerNorm before each half of a layer.
#include "harness/models/families/family.h"

static sy_value gpt2_layer(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_transformer *m = l->model;

  sy_value h = sy_quantize(g, sy_norm(g, "attention_norm", x, m->norm), 0);  // [rows x width]
  const sy_value q = sy_linear(g, "query", h, m->width);
  const sy_value k = sy_linear(g, "key", h, m->width);
  const sy_value v = sy_linear(g, "value", h, m->width);
  h = sy_quantize(g, sy_attend(g, q, k, v, l->cache, m->attention, l->two_bytes), 0);
  x = sy_add(g, "residual", sy_linear(g, "output", h, m->width), x);

  h = sy_quantize(g, sy_norm(g, "ffn_norm", x, m->norm), 0);
  h = sy_activate(g, sy_linear(g, "up", h, m->ffn_width), m->activation, 0);  // [rows x ffn width]
  h = sy_quantize(g, h, l->outliers);
  return sy_add(g, "residual", sy_linear(g, "down", h, m->width), x);  // [rows x width]
}

const sy_family sy_gpt2_family = {
    .type = "gpt2",
    .layer = gpt2_layer,
    .defaults = {.layers = 12,
                 .vocabulary = 50257,
                 .positions = 1024,
                 .attention.causal = true,
                 .norm.epsilon = 1e-5,
                 .activation = SY_ACTIVATION_GELU_TANH,
                 .tied_head = true},
    .ffn_ratio = 4,
    .keys = {.width = "n_embd",
             .heads = "n_head",
             .layers = "n_layer",
             .positions = "n_positions",
             .ffn_width = "n_inner",
             .activation = "activation_function",
             .epsilon = "layer_norm_epsilon"},
    .fixed = {{"scale_attn_weights", "true"}, {"scale_attn_by_inverse_layer_idx", "false"}},
    .prefix = "transformer.",
    .embeddings = {"wte", "wpe"},
    .layers = "h",
    .weights_by_input = true,
    .weights = {{"attention_norm", .stored = "ln_1"},
                {"query", "attn.c_attn", .part = 0, .parts = 3},
                {"key", "attn.c_attn", .part = 1, .parts = 3},
                {"value", "attn.c_attn", .part = 2, .parts = 3},
                {"output", .stored = "attn.c_proj"},
                {"ffn_norm", .stored = "ln_2"},
                {"up", .stored = "mlp.c_fc"},
                {"down", .stored = "mlp.c_proj"},
                {"final_norm", .stored = "ln_f"}},
};
