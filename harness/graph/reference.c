#include "harness/graph/reference.h"

#include <string.h>

#include "golden/float/operations.h"

void sy_reference_allocate_weights(const sy_operator_graph *graph, sy_arena *arena) {
  for (sy_value value = 1; value <= graph->operators.count; value++) {
    const sy_operator *op = sy_operator_at(graph, value);
    if (op->kind != SY_OPERATOR_LINEAR && op->kind != SY_OPERATOR_NORM) continue;
    const int64_t k = op->kind == SY_OPERATOR_NORM ? 1 : sy_operator_at(graph, op->in[0])->cols;
    sy_real_weights *real = &op->parameters->real;
    *real = (sy_real_weights){k, op->cols, sy_arena_take(arena, k * op->cols, sizeof(float)), NULL};
    real->bias = sy_arena_take(arena, op->cols, sizeof(float));
  }
}

static bool shares_place(const sy_operator_graph *graph, const sy_operator *op) {
  if (op->kind == SY_OPERATOR_QUANTIZE) return true;
  const sy_operator *x = sy_operator_at(graph, op->in[0]);
  const bool in_place = op->kind == SY_OPERATOR_ROPE || op->kind == SY_OPERATOR_ACTIVATION ||
                        op->kind == SY_OPERATOR_ADD || op->kind == SY_OPERATOR_NORM;
  return in_place && x->readers == 1 && x->kind != SY_OPERATOR_TENSOR;
}

sy_reference sy_reference_allocate(const sy_operator_graph *graph, sy_value last, sy_arena *arena) {
  const int64_t scores = SY_FLOAT_SCORE_ROWS * sy_pass_context(&graph->pass);
  sy_reference r = {graph, (float **)sy_arena_take(arena, (int64_t)last + 1, sizeof(float *)),
                    NULL};
  r.scores = sy_arena_take(arena, scores, sizeof(float));
  for (sy_value value = 1; value <= last; value++) {
    const sy_operator *op = sy_operator_at(graph, value);
    if (op->kind == SY_OPERATOR_POSITIONS) continue;
    const bool shared = shares_place(graph, op);
    const int64_t count = op->rows * op->cols * (op->kind == SY_OPERATOR_CACHE ? 2 : 1);
    float *own = shared ? NULL : sy_arena_take(arena, count, sizeof(float));
    if (r.values) r.values[value] = shared ? r.values[op->in[0]] : own;
  }
  return r;
}

static void attend(const sy_reference *r, const sy_operator *op, float *out) {
  const sy_pass *pass = &r->graph->pass;
  const sy_operator *cache = sy_operator_at(r->graph, op->in[3]);
  const int64_t width = sy_operator_at(r->graph, op->in[1])->cols;
  for (int64_t sequence = 0; sequence < pass->sequences; sequence++) {
    const int64_t row = sequence * pass->tokens;
    float *kv[] = {r->values[op->in[1]] + row * width, r->values[op->in[2]] + row * width};
    for (int i = 0; i < 2 && op->in[3]; i++) {
      float *all =
          r->values[op->in[3]] + (i * cache->rows + sequence * cache->cache.tokens) * width;
      memcpy(all + pass->past * width, kv[i], (size_t)(pass->tokens * width) * sizeof(float));
      kv[i] = all;
    }
    sy_float_attend(&op->attention, pass, r->values[op->in[0]] + row * op->cols, kv[0], kv[1],
                    r->scores, out + row * op->cols);
  }
}

static void evaluate(const sy_reference *r, const sy_operator *op, float *out) {
  const sy_pass *pass = &r->graph->pass;
  const sy_operator *first = sy_operator_at(r->graph, op->in[0]);
  const sy_operator *second = sy_operator_at(r->graph, op->in[1]);
  const float *x = r->values[op->in[0]], *y = r->values[op->in[1]];
  const int64_t rows = op->rows, cols = op->cols;
  const size_t bytes = (size_t)(rows * cols) * sizeof(float);
  switch (op->kind) {
    case SY_OPERATOR_LINEAR:
      sy_float_linear(x, op->parameters->real.weights, op->parameters->real.bias, rows, cols,
                      first->cols, out);
      break;
    case SY_OPERATOR_NORM:
      for (int64_t i = 0; i < rows * cols; i += cols) {
        sy_float_norm(op->norm, x + i, op->parameters->real.weights, op->parameters->real.bias,
                      cols, out + i);
      }
      break;
    case SY_OPERATOR_ACTIVATION:
      for (int64_t i = 0; i < rows * cols; i++) {
        out[i] = (float)(sy_float_activate(op->activation, x[i]) * (y ? y[i] : 1));
      }
      break;
    case SY_OPERATOR_ADD:
      for (int64_t i = 0; i < rows * cols; i++) out[i] = x[i] + y[i];
      break;
    case SY_OPERATOR_ROPE:
      memmove(out, x, bytes);
      for (int64_t i = 0; i < rows; i++) {
        sy_float_rotate(&second->rope, pass->past + i % pass->tokens, cols / (2 * second->cols),
                        2 * second->cols, out + i * cols);
      }
      break;
    case SY_OPERATOR_ATTENTION:
      attend(r, op, out);
      break;
    case SY_OPERATOR_MEAN:
      memset(out, 0, bytes);
      for (int64_t i = 0; i < first->rows * cols; i++) out[i % cols] += x[i] / (float)first->rows;
      break;
    case SY_OPERATOR_LAST_ROW:
    case SY_OPERATOR_STORE:
      memcpy(out, x + (first->rows - rows) * cols, bytes);
      break;
    case SY_OPERATOR_TENSOR:
    case SY_OPERATOR_CACHE:
    case SY_OPERATOR_POSITIONS:
    case SY_OPERATOR_QUANTIZE:
    case SY_OPERATOR_MATMUL:  // is defined on integers alone
    case SY_OPERATOR_COUNT:
      break;
  }
}

float *sy_reference_run(const sy_reference *r, sy_value last, bool bypass) {
  for (sy_value value = 1; value <= last; value++) {
    const sy_operator *op = sy_operator_at(r->graph, value);
    // Attention feeds only a linear, so its time is spared too.
    if (bypass && (op->kind == SY_OPERATOR_LINEAR || op->kind == SY_OPERATOR_ATTENTION)) {
      memset(r->values[value], 0, (size_t)(op->rows * op->cols) * sizeof(float));
    } else {
      evaluate(r, op, r->values[value]);
    }
  }
  return r->values[last];
}
