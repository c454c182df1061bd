// Builds a graph of operators, and checks the rules of operators.h.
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

static bool has_parameters(sy_operator_kind kind) {
  return kind == SY_OPERATOR_QUANTIZE || kind == SY_OPERATOR_LINEAR || kind == SY_OPERATOR_NORM ||
         kind == SY_OPERATOR_ACTIVATION || kind == SY_OPERATOR_JOIN ||
         kind == SY_OPERATOR_ATTENTION;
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
  if (has_parameters(kind) && g->parameters_left > 0) {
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

static bool is_alike(const sy_operator *x, const sy_operator *y) {
  return x->rows == y->rows && x->cols == y->cols;
}

// Calibration chooses the scales of such a result for its one reader.
static bool is_own_linear(const sy_operator_graph *g, const sy_operator *x, bool may_turn) {
  const bool turned = x->kind == SY_OPERATOR_ROPE || x->kind == SY_OPERATOR_JOIN;
  if (may_turn && turned && x->readers == 1) x = sy_operator_at(g, x->in[0]);
  if (may_turn && x->norm.head_width > 0 && x->readers == 1) x = sy_operator_at(g, x->in[0]);
  return x->kind == SY_OPERATOR_LINEAR && x->readers == 1;
}

static const char *attention_fault(const sy_operator_graph *g, const sy_operator *op) {
  const sy_attention_form *form = &op->attention;
  for (sy_attention_operand i = SY_IN_QUERIES; i < SY_IN_CACHE; i++) {
    const sy_operator *x = sy_operator_at(g, sy_operand_of(g, op, i));
    if (form->cross && i != SY_IN_QUERIES && g->pass.past > 0) continue;
    if (!is_own_linear(g, x, i != SY_IN_VALUES))
      return "each operand must be a linear that only it reads";
    const int64_t width = i == SY_IN_VALUES ? sy_value_width(form) : form->head_width;
    if (x->cols != (i == 0 ? form->heads : form->kv_heads) * width) {
      return "an operand's width is not that of its heads";
    }
    if ((x->kind == SY_OPERATOR_JOIN) != (form->latent_width > 0 && i != SY_IN_VALUES))
      return "latent attention reads two joins, and no other does";
  }
  if (form->latent_width > 0 && g->pass.past > 0 && g->pass.tokens > 1)
    return "after a past, latent attention takes one token of each sequence";
  if (form->cross) return op->in[SY_IN_CACHE] ? NULL : "it needs the cache of its source";
  const bool has_room =
      op->in[3] ? sy_operator_at(g, op->in[3])->cache.tokens >= sy_pass_context(&g->pass)
                : g->pass.past == 0;
  return has_room ? NULL : "it needs a cache with room for its context";
}

// NULL for an operator that keeps the rules. The kernels' own check sees to a matmul's shapes.
static const char *fault_of(const sy_operator_graph *g, const sy_operator *op) {
  const sy_operator *x = sy_operator_at(g, op->in[0]), *y = sy_operator_at(g, op->in[1]);
  if (sy_reads_images(op) || op->tensor.packed) return sy_image_fault(g, op);
  for (size_t i = 0; i < SY_MAX_OPERANDS; i++) {
    if (sy_reads_images(sy_operator_at(g, op->in[i]))) return "it cannot read images";
  }
  if (has_parameters(op->kind) && !op->parameters) return "no parameters were left for it";
  if (op->split && (op->int4 || op->outliers > 0 || op->attention.latent_width > 0))
    return "split operands exclude int4 weights, outliers and latent attention";
  if (op->kind == SY_OPERATOR_ATTENTION) return attention_fault(g, op);
  if (op->kind == SY_OPERATOR_JOIN) {
    const bool fits = is_own_linear(g, x, false) && y->kind == SY_OPERATOR_ROPE;
    return fits && is_own_linear(g, y, true) ? NULL : "it reads a linear and a turned linear";
  }
  if ((x->kind == SY_OPERATOR_QUANTIZE) != (op->kind == SY_OPERATOR_LINEAR) ||
      y->kind == SY_OPERATOR_QUANTIZE) {
    return "a linear reads a quantize, and nothing else does";
  }
  if (x->kind == SY_OPERATOR_ROPE || y->kind == SY_OPERATOR_ROPE)
    return "only attention reads RoPE";
  if (x->norm.head_width > 0 && op->kind != SY_OPERATOR_ROPE)
    return "only attention reads a norm by heads";
  const bool gated = op->kind == SY_OPERATOR_ACTIVATION && op->in[1];
  if (gated && !is_own_linear(g, y, false)) return "`up` must be a linear that only it reads";
  if (op->outliers > 0 &&
      (x->kind != SY_OPERATOR_ACTIVATION || x->readers > 1 || op->readers != 1 ||
       !is_own_linear(g, sy_operator_at(g, x->in[0]), false))) {
    return "outliers need an activation between two linears";
  }
  const bool elementwise = gated || op->kind == SY_OPERATOR_ADD || op->kind == SY_OPERATOR_STORE;
  return elementwise && !is_alike(x, y) ? "its operands differ in shape" : NULL;
}

sy_status sy_operator_graph_validate(const sy_operator_graph *g, sy_error *error) {
  SY_TRY(sy_arena_status(&g->arena, error));
  for (sy_value value = 1; value <= g->operators.count; value++) {
    const sy_operator *op = sy_operator_at(g, value);
    const char *fault = fault_of(g, op);
    if (!fault) continue;
    return sy_fail(error, SY_ERROR_INPUT, "operator %zu, %s%s: %s", value, op->scope, op->name,
                   fault);
  }
  return SY_OK;
}
