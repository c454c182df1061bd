#include "harness/models/families/blocks.h"

#include "base/integers.h"

sy_attention_form sy_own_attention(const sy_layer *l) {
  sy_attention_form form = l->model->attention;
  if (l->model->layer_kinds[l->index] & SY_LAYER_SEES_ALL) form.window = 0;
  return form;
}

sy_attention_form sy_source_attention(const sy_layer *l) {
  const sy_attention_form *own = &l->model->attention;
  return (sy_attention_form){own->heads, own->kv_heads, own->head_width, .cross = true,
                             .divisor = own->divisor};
}

// Queries or keys: [rows x heads * head width].
static sy_value project(sy_operator_graph *g, const sy_layer *l, sy_value h, const char *name,
                        const char *norm_name, int64_t heads) {
  const sy_transformer *m = l->model;
  sy_norm_form by_heads = m->norm;
  by_heads.head_width = m->attention.head_width;
  h = sy_linear(g, name, h, heads * m->attention.head_width);
  if (m->head_norms) h = sy_norm(g, norm_name, h, by_heads);
  return l->positions ? sy_rotate(g, h, l->positions) : h;
}

sy_value sy_attention_block(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_attention_form form = sy_own_attention(l);
  sy_value h = sy_quantize(g, x, 0);
  const sy_value q = project(g, l, h, "query", "query_norm", form.heads);
  const sy_value k = project(g, l, h, "key", "key_norm", form.kv_heads);
  const sy_value v = sy_linear(g, "value", h, form.kv_heads * form.head_width);
  h = sy_attend(g, q, k, v, l->cache, form, l->two_bytes);  // [rows x heads * head width]
  return sy_linear(g, "output", sy_quantize(g, h, 0), l->model->width);
}

// The source is projected once, and later passes find its keys and values in the cache.
static sy_value cross_attention(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_attention_form form = sy_source_attention(l);
  const int64_t width = form.heads * form.head_width;
  sy_value cache = l->source_cache;
  if (l->source) {
    const sy_value s = sy_quantize(g, l->source, 0);  // [the source's rows x width]
    const sy_value k = sy_linear(g, "cross_key", s, width);
    cache = sy_remember(g, k, sy_linear(g, "cross_value", s, width), cache);
  } else {
    sy_skip_parameters(g, 3);
  }
  const sy_value q = sy_linear(g, "cross_query", sy_quantize(g, x, 0), width);
  const sy_value h = sy_attend(g, q, 0, 0, cache, form, l->two_bytes);
  return sy_linear(g, "cross_output", sy_quantize(g, h, 0), l->model->width);
}

sy_value sy_feed_forward(sy_operator_graph *g, const sy_layer *l, sy_value x, int64_t width) {
  const sy_transformer *m = l->model;
  sy_value h = sy_quantize(g, x, 0);
  const sy_value first = sy_linear(g, m->gated ? "gate" : "up", h, width);  // [rows x its width]
  const sy_value second = m->gated ? sy_linear(g, "up", h, width) : 0;
  h = sy_activate(g, first, m->activation, second);
  return sy_linear(g, "down", sy_quantize(g, h, sy_min(l->outliers, width / 16 * 2)), m->width);
}

sy_value sy_add_feed_forward(sy_operator_graph *g, const sy_layer *l, sy_value x, int64_t width) {
  g->model_part.in_ffn = true;
  const sy_value h = sy_norm(g, "ffn_norm", x, l->model->norm);
  return sy_add(g, "residual", sy_feed_forward(g, l, h, width), x);
}

sy_value sy_pre_norm_layer(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_transformer *m = l->model;
  x = sy_add(g, "residual", sy_attention_block(g, l, sy_norm(g, "attention_norm", x, m->norm)), x);
  if (sy_has_encoder(m)) {
    x = sy_add(g, "residual", cross_attention(g, l, sy_norm(g, "cross_norm", x, m->norm)), x);
  }
  return sy_has_experts(m, l->index) ? x : sy_add_feed_forward(g, l, x, m->ffn_width);
}

sy_value sy_post_norm_layer(sy_operator_graph *g, const sy_layer *l, sy_value x) {
  const sy_transformer *m = l->model;
  x = sy_add(g, "residual", sy_attention_block(g, l, x), x);
  x = sy_norm(g, "attention_norm", x, m->norm);
  g->model_part.in_ffn = true;
  x = sy_add(g, "residual", sy_feed_forward(g, l, x, m->ffn_width), x);
  return sy_norm(g, "ffn_norm", x, m->norm);
}
