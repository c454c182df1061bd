// Gemma 2: a norm on both sides of each half of a layer, soft caps on the scores and the logits,
// and a window in every second layer.
#include <math.h>

#include "harness/models/families/llama.h"

static sy_value gemma2_layer(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_transformer *m = l->model;
  sy_value h = sy_attention_block(g, l, sy_norm(g, "attention_norm", x, m->norm));
  x = sy_add(g, "residual", sy_norm(g, "output_norm", h, m->norm), x);
  g->model_part.in_ffn = true;
  h = sy_feed_forward(g, l, sy_norm(g, "ffn_norm", x, m->norm), m->ffn_width);
  return sy_add(g, "residual", sy_norm(g, "down_norm", h, m->norm), x);
}

// Null means none.
static sy_status read_cap(const sy_config *in, const char *key, double *cap) {
  SY_TRY(sy_config_real(in, key, cap));
  if (*cap < 0.01 || *cap > 1000) return sy_config_refuse(in, key, "but must be from 0.01 to 1000");
  if (sy_config_is_null(in, key)) *cap = 0;
  return SY_OK;
}

static sy_status configure(const sy_config *in, sy_transformer *out) {
  double scalar = 256;
  SY_TRY(sy_config_real(in, "query_pre_attn_scalar", &scalar));
  out->attention.divisor = sqrt(scalar);
  out->embedding_factor = sqrt((double)out->width);
  SY_TRY(read_cap(in, "attn_logit_softcapping", &out->attention.cap));
  SY_TRY(read_cap(in, "final_logit_softcapping", &out->logit_cap));
  for (int i = 1; i < SY_MAX_LAYERS; i += 2) out->layer_kinds[i] = SY_LAYER_SEES_ALL;
  return sy_read_window(in, true, out);
}

const sy_family sy_gemma2_family = {
    .type = "gemma2",
    .layer = gemma2_layer,
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 26, .vocabulary = 256000, .positions = 8192,
                 .attention.kv_heads = 4, .attention.head_width = 256, .attention.window = 4096,
                 .attention.cap = 50, .norm.epsilon = 1e-6, .activation = SY_ACTIVATION_GELU_TANH,
                 .rope.base = 1e4, .logit_cap = 30, .tied_head = true},
    .keys = {SY_LLAMA_KEYS, .activation = "hidden_activation", .attention_bias = "attention_bias"},
    .fixed = {{"use_bidirectional_attention", "false"}},
    .configure = configure,
    .follows = "attn_logit_softcapping|final_logit_softcapping",
    SY_LIKE_LLAMA,
    .gamma_less_one = true,
    .weights = {{"output_norm", .stored = "post_attention_layernorm"},
                {"ffn_norm", .stored = "pre_feedforward_layernorm"},
                {"down_norm", .stored = "post_feedforward_layernorm"}},
};
