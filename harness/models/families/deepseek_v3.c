// DeepSeek-V3: latent attention, and after some dense layers, routed experts beside shared ones.
#include "harness/models/families/llama.h"

// A linear to fewer channels and its norm, whose epsilon is not the configuration's.
static sy_value compress(sy_operator_graph *g, sy_value h, const char *name, int64_t width) {
  const sy_norm_form form = {.rms = true, .epsilon = 1e-6};
  return sy_quantize(g, sy_norm(g, "latent_norm", sy_linear(g, name, h, width), form), 0);
}

static sy_value deepseek_layer(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_transformer *m = l->model;
  const sy_attention_form form = m->attention;
  const int64_t shared = form.shared_width, own = form.heads * (form.head_width - shared);

  sy_value h = sy_quantize(g, sy_norm(g, "attention_norm", x, m->norm), 0);  // [rows x width]
  const sy_value low = m->query_rank > 0 ? compress(g, h, "query_latent", m->query_rank) : h;
  const sy_value latent = compress(g, h, "latent", form.latent_width);
  sy_value turned = sy_linear(g, "rotary_query", low, form.heads * shared);
  turned = sy_rotate(g, turned, l->positions);
  const sy_value q = sy_join(g, sy_linear(g, "query", low, own), turned, form);
  turned = sy_rotate(g, sy_linear(g, "rotary_key", h, shared), l->positions);  // for all heads
  g->int4 = false;  // decode sums along K's other side, across int4's groups
  const sy_value k = sy_join(g, sy_linear(g, "key", latent, own), turned, form);
  const sy_value v = sy_linear(g, "value", latent, form.heads * form.value_width);
  g->int4 = l->int4;
  h = sy_attend(g, q, k, v, l->cache, form, l->two_bytes);  // [rows x heads * value width]
  x = sy_add(g, "residual", sy_linear(g, "output", sy_quantize(g, h, 0), m->width), x);
  return sy_has_experts(m, l->index) ? x : sy_add_feed_forward(g, l, x, m->ffn_width);
}

static sy_status read_attention(const sy_config *in, sy_transformer *out) {
  sy_attention_form *form = &out->attention;
  const int64_t most = SY_MAX_SUM_LENGTH / form->heads;
  int64_t own = form->head_width - form->shared_width;
  if (form->kv_heads != form->heads) {
    return sy_config_refuse(in, "num_key_value_heads", "but must equal \"num_attention_heads\"");
  }
  SY_TRY(sy_config_size(in, "qk_nope_head_dim", most, &own));
  SY_TRY(sy_config_size(in, "qk_rope_head_dim", most, &form->shared_width));
  SY_TRY(sy_config_size(in, "v_head_dim", most, &form->value_width));
  SY_TRY(sy_config_size(in, "kv_lora_rank", SY_MAX_SUM_LENGTH - form->shared_width,
                        &form->latent_width));
  SY_TRY(sy_config_size(in, "q_lora_rank", SY_MAX_SUM_LENGTH, &out->query_rank));
  if (sy_config_is_null(in, "q_lora_rank")) out->query_rank = 0;
  form->head_width = own + form->shared_width;
  return SY_OK;
}

static sy_status configure(const sy_config *in, sy_transformer *out) {
  int64_t dense = 3, shared = 1, step = 1;
  SY_TRY(read_attention(in, out));
  SY_TRY(sy_config_size(in, "n_routed_experts", SY_MAX_EXPERTS, &out->experts.count));
  SY_TRY(sy_read_experts(in, out));
  SY_TRY(sy_config_size(in, "moe_intermediate_size", SY_MAX_SUM_LENGTH, &out->experts.width));
  SY_TRY(sy_config_count(in, "n_shared_experts", SY_MAX_SUM_LENGTH / out->experts.width, &shared));
  SY_TRY(sy_config_flag(in, "norm_topk_prob", &out->experts.routing.renormalized));
  SY_TRY(sy_config_count(in, "first_k_dense_replace", SY_MAX_LAYERS, &dense));
  SY_TRY(sy_config_size(in, "moe_layer_freq", INT32_MAX, &step));
  if (step != 1) return sy_config_unsupported(in, "moe_layer_freq");
  out->experts.shared_width = shared * out->experts.width;
  for (int64_t i = 0; i < dense; i++) out->layer_kinds[i] = SY_LAYER_DENSE;
  return SY_OK;
}

const sy_family sy_deepseek_v3_family = {
    .type = "deepseek_v3",
    .layer = deepseek_layer,
    .timing_only = "its router is a plain softmax in place of sigmoids in groups",
    .defaults = {SY_LLAMA_DEFAULTS, .layers = 61, .vocabulary = 129280, .positions = 4096,
                 .attention.head_width = 128 + 64, .attention.shared_width = 64,
                 .attention.latent_width = 512, .attention.value_width = 128, .query_rank = 1536,
                 .norm.epsilon = 1e-6, .activation = SY_ACTIVATION_SILU, .rope.base = 1e4,
                 .experts = {256, 2048, .routing = {8, true}}},
    .keys = {.ffn_width = "intermediate_size",
             .activation = "hidden_act",
             .epsilon = "rms_norm_eps",
             .kv_heads = "num_key_value_heads"},
    .tasks = {{"ForCausalLM", SY_HEAD_NEXT_TOKEN}},
    .configure = configure,
    .follows = "n_routed_experts|n_shared_experts|num_local_experts|num_experts_per_tok|auto_map",
    SY_LLAMA_TENSORS,
};
