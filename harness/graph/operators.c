// Builds a graph of operators. operator_rules.c checks it.
#include "harness/graph/operators.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const sy_operator *sy_operator_at(const sy_operator_graph *g, sy_value value) {
  static const sy_operator none = {.kind = SY_OPERATOR_COUNT};
  return value > 0 ? &g->operators.items[value - 1] : &none;
}

sy_value sy_next_of_kind(const sy_operator_graph *g, sy_operator_kind kind, sy_value after) {
  for (sy_value value = after + 1; value <= g->operators.count; value++) {
    if (sy_operator_at(g, value)->kind == kind) return value;
  }
  return 0;
}

void sy_operator_graph_free(sy_operator_graph *g) {
  free(g->operators.items);
  sy_arena_free(&g->arena);
  *g = (sy_operator_graph){0};
}

void sy_skip_parameters(sy_operator_graph *g, size_t count) {
  if (count > g->parameters_left) count = g->parameters_left;
  g->parameters += count;
  g->parameters_left -= count;
}

void sy_set_scope(sy_operator_graph *g, const char *format, ...) {
  enum { ROOM = 32 };
  char *scope = sy_arena_take(&g->arena, ROOM, 1);
  va_list arguments;
  va_start(arguments, format);
  if (scope) vsnprintf(scope, ROOM, format, arguments);
  va_end(arguments);
  g->scope = scope;
}

void *sy_operator_data(sy_operator_graph *g, int64_t count, size_t item_bytes) {
  return g->with_data ? sy_arena_take(&g->arena, count, item_bytes) : NULL;
}

sy_value sy_append(sy_operator_graph *g, sy_operator op) {
  op.readers = 0;
  for (size_t i = 0; i < SY_MAX_OPERANDS; i++) {
    if (op.in[i]) g->operators.items[op.in[i] - 1].readers++;
  }
  sy_error ignored;
  if (SY_PUSH(&g->operators, op, &ignored) == SY_OK) return g->operators.count;
  g->arena.failed = true;
  return 0;
}

// A side of the result that is left 0 is that of the first operand.
static sy_value add(sy_operator_graph *g, sy_operator_kind kind, const char *name, sy_operator op) {
  op.kind = kind;
  op.name = name;
  op.model_part = g->model_part;
  op.scope = g->scope ? g->scope : "";
  if (op.rows == 0) op.rows = sy_operator_at(g, op.in[0])->rows;
  if (op.cols == 0) op.cols = sy_operator_at(g, op.in[0])->cols;
  op.split = g->split;
  op.of_source |= sy_operator_at(g, op.in[0])->of_source;
  if (sy_has_parameters(kind) && g->parameters_left > 0) {
    op.parameters = g->parameters++;
    g->parameters_left--;
  }
  return sy_append(g, op);
}

sy_value sy_tensor_of(sy_operator_graph *g, const char *name, sy_tensor tensor) {
  return add(g, SY_OPERATOR_TENSOR, name,
             (sy_operator){.rows = tensor.rows, .cols = tensor.cols, .tensor = tensor});
}

sy_value sy_reals(sy_operator_graph *g, const char *name, int64_t rows, int64_t cols, sy_role role,
                  int32_t *data) {
  return sy_tensor_of(g, name,
                      (sy_tensor){.rows = rows,
                                  .cols = cols,
                                  .type = SY_TYPE_S32,
                                  .role = role,
                                  .traffic = SY_TRAFFIC_ACTIVATIONS,
                                  .data = data});
}

sy_value sy_source_rows(sy_operator_graph *g, int64_t tokens, int64_t cols, int32_t *data) {
  const sy_value source =
      sy_reals(g, "source", g->pass.sequences * tokens, cols, SY_ROLE_INPUT, data);
  if (source) g->operators.items[source - 1].of_source = true;
  return source;
}

sy_value sy_store(sy_operator_graph *g, sy_value x, sy_value place) {
  return sy_store_as(g, "copy", x, place);
}

sy_value sy_store_as(sy_operator_graph *g, const char *name, sy_value x, sy_value place) {
  return add(g, SY_OPERATOR_STORE, name, (sy_operator){.in = {x, place}});
}

sy_value sy_multiply(sy_operator_graph *g, const char *name, sy_value a, sy_value w, sy_value place,
                     sy_matmul_form form) {
  if (form.count == 0) form.count = 1;
  const int64_t cols = sy_operator_at(g, place)->cols;
  return add(g, SY_OPERATOR_MATMUL, name,
             (sy_operator){.cols = cols, .in = {a, w, place}, .matmul = form});
}

sy_value sy_quantize(sy_operator_graph *g, sy_value x, int64_t outliers) {
  return add(g, SY_OPERATOR_QUANTIZE, "quantize", (sy_operator){.in = {x}, .outliers = outliers});
}

// These end by multiplying each channel anyway, but other readers need the stream's format.
bool sy_quantize_rescales(const sy_operator_graph *g, const sy_operator *quantize) {
  const sy_operator *x = sy_operator_at(g, quantize->in[0]);
  const bool gated = x->kind == SY_OPERATOR_ACTIVATION && x->in[1];
  return x->readers > 1 ||
         !(gated || x->kind == SY_OPERATOR_NORM || x->kind == SY_OPERATOR_ATTENTION);
}

sy_value sy_linear(sy_operator_graph *g, const char *name, sy_value x, int64_t cols) {
  return add(g, SY_OPERATOR_LINEAR, name, (sy_operator){.cols = cols, .in = {x}, .int4 = g->int4});
}

sy_value sy_norm(sy_operator_graph *g, const char *name, sy_value x, sy_norm_form form) {
  return add(g, SY_OPERATOR_NORM, name, (sy_operator){.in = {x}, .norm = form});
}

sy_value sy_activate(sy_operator_graph *g, sy_value x, sy_activation activation, sy_value up) {
  return add(g, SY_OPERATOR_ACTIVATION, "activation",
             (sy_operator){.in = {x, up}, .activation = activation});
}

sy_value sy_cap(sy_operator_graph *g, sy_value x, double cap) {
  return add(g, SY_OPERATOR_CAP, "cap", (sy_operator){.in = {x}, .cap = cap});
}

sy_value sy_add(sy_operator_graph *g, const char *name, sy_value x, sy_value y) {
  return add(g, SY_OPERATOR_ADD, name, (sy_operator){.in = {x, y}});
}

sy_value sy_positions(sy_operator_graph *g, sy_rope rope, int64_t head_width) {
  return add(
      g, SY_OPERATOR_POSITIONS, "positions",
      (sy_operator){
          .rows = sy_pass_rows(&g->pass), .cols = (head_width - rope.unturned) / 2, .rope = rope});
}

sy_value sy_rotate(sy_operator_graph *g, sy_value x, sy_value positions) {
  return add(g, SY_OPERATOR_ROPE, "rope", (sy_operator){.in = {x, positions}});
}

sy_value sy_join(sy_operator_graph *g, sy_value own, sy_value turned, sy_attention_form form) {
  return add(
      g, SY_OPERATOR_JOIN, "join",
      (sy_operator){.cols = form.heads * form.head_width, .in = {own, turned}, .attention = form});
}

sy_value sy_cache(sy_operator_graph *g, sy_attention_form form, sy_kv_cache cache) {
  return add(g, SY_OPERATOR_CACHE, "cache",
             (sy_operator){.rows = g->pass.sequences * cache.tokens,
                           .cols = form.kv_heads * form.head_width,
                           .cache = cache,
                           .attention = form});
}

sy_value sy_attend(sy_operator_graph *g, sy_value queries, sy_value keys, sy_value values,
                   sy_value cache, sy_attention_form form, bool two_bytes) {
  const sy_value linear = sy_operator_at(g, keys)->in[0];
  if (form.latent_width > 0 && linear) g->operators.items[linear - 1].absorbed = g->pass.past > 0;
  return add(g, SY_OPERATOR_ATTENTION, "attention",
             (sy_operator){.cols = form.heads * sy_value_width(&form),
                           .in = {queries, keys, values, cache},
                           .attention = form,
                           .two_bytes = two_bytes});
}

sy_value sy_remember(sy_operator_graph *g, sy_value keys, sy_value values, sy_value cache) {
  return add(
      g, SY_OPERATOR_REMEMBER, "remember",
      (sy_operator){.in = {keys, values, cache}, .attention = sy_operator_at(g, cache)->attention});
}

sy_value sy_operand_of(const sy_operator_graph *g, const sy_operator *attention,
                       sy_attention_operand which) {
  const sy_operator *cache = sy_operator_at(g, attention->in[SY_IN_CACHE]);
  const bool remembered = cache->kind == SY_OPERATOR_REMEMBER && which != SY_IN_QUERIES;
  return remembered ? cache->in[which - SY_IN_KEYS] : attention->in[which];
}

// Each part would have to expand the latents of all earlier parts again.
bool sy_attends_in_parts(const sy_operator *attention) {
  if (attention->attention.latent_width > 0) return false;
  return attention->in[SY_IN_CACHE] && (attention->attention.causal || attention->attention.cross);
}

sy_value sy_route(sy_operator_graph *g, sy_value scores, sy_routing_form form) {
  return add(g, SY_OPERATOR_ROUTE, "route", (sy_operator){.in = {scores}, .routing = form});
}

sy_value sy_mix(sy_operator_graph *g, sy_value x, sy_value results, sy_value gates) {
  return add(g, SY_OPERATOR_MIX, "mix", (sy_operator){.in = {x, results, gates}});
}

sy_value sy_row(sy_operator_graph *g, sy_value x, int64_t row) {
  return add(g, SY_OPERATOR_ROW, "row", (sy_operator){.rows = 1, .in = {x}, .row = row});
}

sy_value sy_mean(sy_operator_graph *g, const char *name, sy_value x) {
  return add(g, SY_OPERATOR_MEAN, name, (sy_operator){.rows = g->pass.sequences, .in = {x}});
}

sy_value sy_columns(sy_operator_graph *g, sy_value x, int64_t first, int64_t count) {
  return add(g, SY_OPERATOR_COLUMNS, "columns",
             (sy_operator){.cols = count, .in = {x}, .first_col = first});
}

sy_value sy_gather(sy_operator_graph *g, sy_value x, const int64_t *bounds, sy_value place) {
  return add(g, SY_OPERATOR_GATHER, "gather",
             (sy_operator){.cols = bounds[g->ring.size], .in = {x, place}, .bounds = bounds});
}
