#include "harness/graph/reference.h"

#include <string.h>

#include "base/integers.h"
#include "golden/float/operations.h"

bool sy_has_weights(const sy_operator *op) {
  return op->kind == SY_OPERATOR_LINEAR || op->kind == SY_OPERATOR_NORM ||
         (op->kind == SY_OPERATOR_ATTENTION && op->attention.buckets > 0);
}

void sy_reference_allocate_weights(const sy_operator_graph *graph, sy_arena *arena) {
  for (sy_value value = 1; value <= graph->operators.count; value++) {
    const sy_operator *op = sy_operator_at(graph, value);
    if (!sy_has_weights(op)) continue;
    sy_real_weights *real = &op->parameters->real;
    *real = (sy_real_weights){.k = 1, .n = op->cols};
    if (op->kind == SY_OPERATOR_LINEAR) real->k = sy_operator_at(graph, op->in[0])->cols;
    if (op->kind == SY_OPERATOR_ATTENTION) {
      *real = (sy_real_weights){.k = op->attention.buckets, .n = op->attention.heads};
    }
    real->weights = sy_arena_take(arena, real->k * real->n, sizeof(float));
    real->bias = sy_arena_take(arena, real->n, sizeof(float));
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
  const sy_operator *source =
      sy_operator_at(graph, sy_next_of_kind(graph, SY_OPERATOR_REMEMBER, 0));
  const int64_t scores = SY_FLOAT_SCORE_ROWS * sy_max(sy_pass_context(&graph->pass),
                                                      source->rows / graph->pass.sequences);
  sy_reference r = {graph, (float **)sy_arena_take(arena, (int64_t)last + 1, sizeof(float *)),
                    NULL};
  r.scores = sy_arena_take(arena, scores, sizeof(float));
  for (sy_value value = 1; value <= last; value++) {
    const sy_operator *op = sy_operator_at(graph, value);
    if (op->kind == SY_OPERATOR_POSITIONS || op->kind == SY_OPERATOR_REMEMBER) continue;
    if (op->kind == SY_OPERATOR_CACHE && op->attention.cross) continue;
    const bool shared = shares_place(graph, op);
    const sy_attention_form *form = &op->attention;
    const int64_t values =
        op->kind == SY_OPERATOR_CACHE ? form->kv_heads * sy_value_width(form) : 0;
    const int64_t count = op->rows * (op->cols + values);
    float *own = shared ? NULL : sy_arena_take(arena, count, sizeof(float));
    if (r.values) r.values[value] = shared ? r.values[op->in[0]] : own;
  }
  return r;
}

// A sequence's new keys and values join those of its cache, where latent attention too has them by
// heads. Cross-attention reads its source's.
static sy_float_context context_of(const sy_reference *r, const sy_operator *op, int64_t sequence) {
  const sy_pass *pass = &r->graph->pass;
  const sy_operator *cache = sy_operator_at(r->graph, op->in[SY_IN_CACHE]);
  const sy_value in[] = {sy_operand_of(r->graph, op, SY_IN_KEYS),
                         sy_operand_of(r->graph, op, SY_IN_VALUES)};
  const int64_t fresh = sy_operator_at(r->graph, in[0])->rows / pass->sequences;
  float *kv[2];
  for (int i = 0; i < 2; i++) {
    const int64_t width = sy_operator_at(r->graph, in[i])->cols;
    kv[i] = r->values[in[i]] + sequence * fresh * width;
    if (cache->kind != SY_OPERATOR_CACHE) continue;
    float *all = r->values[op->in[SY_IN_CACHE]] + i * cache->rows * cache->cols +
                 sequence * cache->cache.tokens * width;
    memcpy(all + pass->past * width, kv[i], (size_t)(fresh * width) * sizeof(float));
    kv[i] = all;
  }
  return (sy_float_context){pass->past + fresh, kv[0], kv[1], op->parameters->real.weights};
}

static void attend(const sy_reference *r, const sy_operator *op, float *out) {
  const sy_pass *pass = &r->graph->pass;
  for (int64_t sequence = 0; sequence < pass->sequences; sequence++) {
    const int64_t row = sequence * pass->tokens;
    const float *queries =
        r->values[op->in[SY_IN_QUERIES]] + row * op->attention.heads * op->attention.head_width;
    const sy_float_context context = context_of(r, op, sequence);
    sy_float_attend(&op->attention, pass, queries, &context, r->scores, out + row * op->cols);
  }
}

static void normalize(const sy_operator *op, const float *x, float *out) {
  const sy_real_weights *real = &op->parameters->real;
  const int64_t width = op->norm.head_width > 0 ? op->norm.head_width : op->cols;
  for (int64_t i = 0; i < op->rows * op->cols; i += width) {
    sy_float_norm(op->norm, x + i, real->weights + i % op->cols, real->bias + i % op->cols, width,
                  out + i);
  }
}

static void join(const sy_reference *r, const sy_operator *op, float *out) {
  const sy_attention_form *form = &op->attention;
  const int64_t shared = form->shared_width, own = form->head_width - shared;
  const bool for_all = sy_operator_at(r->graph, op->in[1])->cols == shared;
  for (int64_t i = 0; i < op->rows * form->heads; i++, out += form->head_width) {
    const float *turned = r->values[op->in[1]] + (for_all ? i / form->heads : i) * shared;
    memcpy(out, r->values[op->in[0]] + i * own, (size_t)own * sizeof *out);
    memcpy(out + own, turned, (size_t)shared * sizeof *out);
  }
}

static void mix(const sy_reference *r, const sy_operator *op, float *out) {
  const float *results = r->values[op->in[1]], *gates = r->values[op->in[2]];
  const int64_t count = op->rows * op->cols;
  memcpy(out, r->values[op->in[0]], (size_t)count * sizeof *out);
  for (int64_t i = 0; i < sy_operator_at(r->graph, op->in[1])->rows * op->cols; i++) {
    out[i % count] += results[i] * gates[i / op->cols];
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
      normalize(op, x, out);
      break;
    case SY_OPERATOR_ACTIVATION:
      for (int64_t i = 0; i < rows * cols; i++) {
        out[i] = (float)(sy_float_activate(op->activation, x[i]) * (y ? y[i] : 1));
      }
      break;
    case SY_OPERATOR_CAP:
      for (int64_t i = 0; i < rows * cols; i++) out[i] = (float)sy_float_cap(op->cap, x[i]);
      break;
    case SY_OPERATOR_ADD:
      for (int64_t i = 0; i < rows * cols; i++) out[i] = x[i] + y[i];
      break;
    case SY_OPERATOR_ROPE:
      memmove(out, x, bytes);
      for (int64_t i = 0; i < rows; i++) {
        const int64_t width = 2 * second->cols + second->rope.unturned;
        sy_float_rotate(&second->rope, pass->past + i % pass->tokens, cols / width, width,
                        out + i * cols);
      }
      break;
    case SY_OPERATOR_JOIN:
      join(r, op, out);
      break;
    case SY_OPERATOR_ATTENTION:
      attend(r, op, out);
      break;
    case SY_OPERATOR_ROUTE:
      for (int64_t i = 0; i < rows * cols; i += cols)
        sy_float_route(op->routing, x + i, cols, out + i);
      break;
    case SY_OPERATOR_MIX:
      mix(r, op, out);
      break;
    case SY_OPERATOR_MEAN:
      memset(out, 0, bytes);
      for (int64_t i = 0, tokens = first->rows / rows; i < first->rows * cols; i++) {
        out[i / (tokens * cols) * cols + i % cols] += x[i] / (float)tokens;
      }
      break;
    case SY_OPERATOR_ROW:
    case SY_OPERATOR_STORE:
      memcpy(out, x + op->row * cols, bytes);
      break;
    case SY_OPERATOR_TENSOR:
    case SY_OPERATOR_CACHE:
    case SY_OPERATOR_POSITIONS:
    case SY_OPERATOR_REMEMBER:
    case SY_OPERATOR_QUANTIZE:
    case SY_OPERATOR_MATMUL:  // these five are defined on integers alone
    case SY_OPERATOR_CONVOLUTION:
    case SY_OPERATOR_POOL:
    case SY_OPERATOR_RESCALE:
    case SY_OPERATOR_CONCATENATION:
    case SY_OPERATOR_COLUMNS:
    case SY_OPERATOR_GATHER:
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
