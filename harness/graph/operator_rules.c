// Checks the rules of operators.h.
#include "harness/graph/operators.h"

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
    if (x->cols != (i == SY_IN_QUERIES ? form->heads : form->kv_heads) * width) {
      return "an operand's width is not that of its heads";
    }
    if ((x->kind == SY_OPERATOR_JOIN) != (form->latent_width > 0 && i != SY_IN_VALUES))
      return "latent attention reads two joins, and no other does";
  }
  if (form->latent_width > 0 && g->pass.past > 0 && g->pass.tokens > 1)
    return "after a past, latent attention takes one token of each sequence";
  if (form->cross) return op->in[SY_IN_CACHE] ? NULL : "it needs the cache of its source";
  const bool has_room =
      op->in[SY_IN_CACHE]
          ? sy_operator_at(g, op->in[SY_IN_CACHE])->cache.tokens >= sy_pass_context(&g->pass)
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
  if (sy_has_parameters(op->kind) && !op->parameters) return "no parameters were left for it";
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
