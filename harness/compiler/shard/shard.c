#include "harness/compiler/shard/shard.h"

#include <stdlib.h>
#include <string.h>

#include "harness/compiler/shard/shares.h"
#include "harness/graph/rect.h"

// What a value of the whole graph has become.
typedef struct {
  sy_value value;
  const int64_t *bounds;           // NULL if the chip has whole rows
  const sy_attention_form *heads;  // of the attention that it is on its way to, or NULL
  bool is_query;
} local_value;

typedef struct {
  const sy_shard_request *request;
  const sy_operator_graph *whole;
  sy_shard *shard;
  sy_operator_graph *g;
  local_value *locals;  // by value of the whole graph
} sharder;

static const sy_operator *at(const sharder *s, sy_value value) {
  return sy_operator_at(s->whole, value);
}

static sy_range query_heads(const sharder *s, const sy_attention_form *form) {
  const sy_ring_place ring = s->g->ring;
  const int64_t first = sy_first_head(form, ring.size, ring.place);
  return (sy_range){first, sy_first_head(form, ring.size, ring.place + 1) - first};
}

static sy_range kv_heads(const sharder *s, const sy_attention_form *form) {
  const int64_t group = sy_heads_per_kv(form);
  const sy_range queries = query_heads(s, form);
  return (sy_range){queries.first / group, sy_ceil_div(queries.count, group)};
}

static sy_range scaled(sy_range heads, int64_t width) {
  return (sy_range){heads.first * width, heads.count * width};
}

static sy_attention_form own_form(const sharder *s, sy_attention_form form) {
  const int64_t heads = query_heads(s, &form).count;
  form.kv_heads = kv_heads(s, &form).count;
  form.heads = heads;
  return form;
}

// By heads, or with NULL evenly. NULL for one chip.
static const int64_t *bounds_of(const sharder *s, const sy_attention_form *form, int64_t cols) {
  const int64_t chips = s->g->ring.size;
  int64_t *bounds = chips > 1 ? sy_arena_take(&s->g->arena, chips + 1, sizeof *bounds) : NULL;
  for (int64_t i = 0; bounds != NULL && i <= chips; i++) {
    bounds[i] = form ? sy_first_head(form, chips, i) * form->head_width
                     : sy_first_column(cols, s->request->array_cols, chips, i);
  }
  return bounds;
}

static sy_range own_columns(const sharder *s, const int64_t *bounds, int64_t cols) {
  const int64_t place = s->g->ring.place;
  return bounds ? (sy_range){bounds[place], bounds[place + 1] - bounds[place]}
                : (sy_range){0, cols};
}

// Some columns of a dense matrix, or NULL without data.
static void *cut(const sharder *s, const void *data, int64_t rows, int64_t cols, sy_range own,
                 size_t bytes) {
  if (data == NULL || own.count == cols) return (void *)data;
  uint8_t *copy = sy_operator_data(s->g, rows * own.count, bytes);
  for (int64_t row = 0; copy != NULL && row < rows; row++) {
    memcpy(copy + (size_t)(row * own.count) * bytes,
           (const uint8_t *)data + (size_t)(row * cols + own.first) * bytes,
           (size_t)own.count * bytes);
  }
  return copy;
}

static void cut_weights(const sharder *s, const sy_operator *linear, int64_t k, sy_range own,
                        sy_integer_weights *weights) {
  if (k == 0) return;
  const int64_t groups = sy_ceil_div(k, sy_group_rows(k, linear->int4));
  weights->weights = cut(s, weights->weights, k << linear->split, linear->cols, own, 1);
  weights->scales = cut(s, weights->scales, groups, linear->cols, own, sizeof(int32_t));
  weights->bias = cut(s, weights->bias, 1, linear->cols, own, sizeof(int32_t));
}

static sy_parameters *cut_parameters(const sharder *s, const sy_operator *op, sy_range own) {
  sy_parameters *p = op->parameters ? sy_arena_take(&s->g->arena, 1, sizeof *p) : NULL;
  if (p == NULL) return NULL;
  *p = *op->parameters;
  p->affine.factors = cut(s, p->affine.factors, 1, op->cols, own, sizeof(int32_t));
  p->affine.offsets = cut(s, p->affine.offsets, 1, op->cols, own, sizeof(int32_t));
  const sy_attention_form *form = &op->attention;
  if (op->kind == SY_OPERATOR_LINEAR) {
    const sy_operator *x = at(s, op->in[0]);
    cut_weights(s, op, x->outliers, own, &p->outlier);
    cut_weights(s, op, x->cols - x->outliers, own, &p->integer);
  } else if (op->kind == SY_OPERATOR_ATTENTION) {
    p->key_offsets = cut(s, p->key_offsets, 1, form->kv_heads * form->head_width,
                         scaled(kv_heads(s, form), form->head_width), sizeof(int32_t));
    p->by_distance =
        cut(s, p->by_distance, form->buckets, form->heads, query_heads(s, form), sizeof(int32_t));
  }
  return p;
}

// The operator with the microbatch's rows, in the scope of the one that is being sharded.
static sy_operator own_rows(const sharder *s, sy_value value, int64_t *first_row) {
  sy_operator op = *at(s, value);
  sy_microbatch_rows(s->whole, &s->request->part, at(s, value), first_row, &op.rows);
  op.scope = s->g->scope;
  return op;
}

static void add_result(const sharder *s, sy_shard_result result) {
  sy_error ignored;
  s->g->arena.failed |= SY_PUSH(&s->shard->results, result, &ignored) != SY_OK;
}

static sy_value add_tensor(const sharder *s, sy_value value, sy_range own) {
  int64_t first_row;
  sy_operator op = own_rows(s, value, &first_row);
  sy_tensor *tensor = &op.tensor;
  const size_t bytes = (size_t)sy_type_bytes(tensor->type);
  if (tensor->data) tensor->data = (uint8_t *)tensor->data + (size_t)(first_row * op.cols) * bytes;
  tensor->data = cut(s, tensor->data, op.rows, op.cols, own, bytes);
  tensor->rows = op.rows;
  tensor->cols = op.cols = own.count;
  const sy_value added = sy_append(s->g, op);
  if (tensor->role == SY_ROLE_OUTPUT) add_result(s, (sy_shard_result){added, value, first_row, 0});
  return added;
}

// A mix's other operands have all rows for each of a token's choices.
static void add_choices(const sharder *s, const sy_operator *mix, sy_range own) {
  const sy_operator *results = at(s, mix->in[1]), *gates = at(s, mix->in[2]);
  const int64_t choices = gates->rows;
  s->locals[mix->in[1]].value =
      sy_reals(s->g, results->name, choices * own.count, mix->cols, SY_ROLE_INPUT,
               cut(s, results->tensor.data, choices, mix->rows * mix->cols, scaled(own, mix->cols),
                   sizeof(int32_t)));
  s->locals[mix->in[2]].value =
      sy_reals(s->g, gates->name, choices, own.count, SY_ROLE_INPUT,
               cut(s, gates->tensor.data, choices, mix->rows, own, sizeof(int32_t)));
}

static sy_value add_cache(const sharder *s, sy_value value) {
  const sy_operator *op = at(s, value);
  const sy_attention_form form = own_form(s, op->attention);
  const int64_t rows = s->g->pass.sequences * op->cache.tokens;
  sy_kv_cache cache = {op->cache.tokens,
                       sy_operator_data(s->g, rows * sy_cached_token_bytes(&form), 1), NULL, NULL};
  cache.values = sy_operator_data(s->g, rows * form.kv_heads * form.head_width, 1 + op->split);
  cache.key_peaks = sy_operator_data(s->g, rows * form.kv_heads, sizeof(int32_t));
  const sy_value added = sy_cache(s->g, form, cache);
  add_result(s, (sy_shard_result){added, value, 0, kv_heads(s, &op->attention).first});
  return added;
}

// Declarations, and what the segment is handed, are added when they are first read.
static local_value *local_of(const sharder *s, sy_value value) {
  local_value *found = &s->locals[value];
  if (value == 0 || found->value) return found;
  int64_t first_row;
  const sy_operator op = own_rows(s, value, &first_row);
  if (op.kind == SY_OPERATOR_TENSOR) {
    found->value = add_tensor(s, value, (sy_range){0, op.cols});
  } else if (op.kind == SY_OPERATOR_CACHE) {
    found->value = add_cache(s, value);
  } else if (op.kind == SY_OPERATOR_POSITIONS) {
    found->value = sy_append(s->g, op);
  } else {
    const int32_t *handed = s->request->handed;
    found->value = sy_reals(s->g, "input", op.rows, op.cols, SY_ROLE_INPUT,
                            handed ? (int32_t *)handed + first_row * op.cols : NULL);
  }
  return found;
}

static sy_value whole_rows(const sharder *s, sy_value value) {
  local_value *x = local_of(s, value);
  if (x->bounds) *x = (local_value){.value = sy_gather(s->g, x->value, x->bounds, 0)};
  return x->value;
}

static sy_value columns(const sharder *s, sy_value value, const int64_t *bounds) {
  const local_value *x = local_of(s, value);
  if (value == 0 || bounds == NULL || x->bounds) return x->value;
  const sy_range own = own_columns(s, bounds, 0);
  return sy_columns(s->g, x->value, own.first, own.count);
}

static sy_value store(const sharder *s, const char *name, sy_value value, sy_value place) {
  const local_value *x = local_of(s, value);
  return x->bounds ? sy_gather(s->g, x->value, x->bounds, place)
                   : sy_store_as(s->g, name, x->value, place);
}

// The segment's last result leaves it in an output of its own.
static sy_value hand_on(const sharder *s, const char *name, sy_value value) {
  int64_t first_row;
  const sy_operator op = own_rows(s, value, &first_row);
  const sy_value place = sy_reals(s->g, "output", op.rows, op.cols, SY_ROLE_OUTPUT, NULL);
  add_result(s, (sy_shard_result){place, 0, first_row, 0});
  return store(s, name, value, place);
}

static sy_value shard_matmul(const sharder *s, const sy_operator *op) {
  const int64_t *bounds = bounds_of(s, NULL, op->cols);
  const sy_range own = own_columns(s, bounds, op->cols);
  sy_matmul_form form = op->matmul;
  const sy_value a = whole_rows(s, op->in[0]), w = add_tensor(s, op->in[1], own);
  sy_output_argument *const arguments[] = {&form.bias, &form.multiplier, &form.shift};
  for (size_t i = 0; i < SY_LENGTH(arguments); i++) {
    if (arguments[i]->per_column)
      arguments[i]->per_column = add_tensor(s, arguments[i]->per_column, own);
  }
  const sy_value product = sy_multiply(s->g, op->name, a, w, columns(s, op->in[2], bounds), form);
  return bounds ? sy_gather(s->g, product, bounds, whole_rows(s, op->in[2])) : product;
}

// A router is too narrow to gain from a gather.
static bool is_cut(const sharder *s, sy_value linear) {
  const bool routes =
      linear < s->whole->operators.count && at(s, linear + 1)->kind == SY_OPERATOR_ROUTE;
  return !routes && at(s, linear)->cols >= s->g->ring.size;
}

static void shard_operator(const sharder *s, sy_value value) {
  int64_t first_row;
  sy_operator op = own_rows(s, value, &first_row);
  local_value *result = &s->locals[value];
  const bool by_elements = op.kind == SY_OPERATOR_ACTIVATION || op.kind == SY_OPERATOR_CAP ||
                           op.kind == SY_OPERATOR_ADD || op.kind == SY_OPERATOR_QUANTIZE;
  const bool attends = op.kind == SY_OPERATOR_ATTENTION || op.kind == SY_OPERATOR_REMEMBER;
  const int64_t *bounds = NULL;
  if (op.kind == SY_OPERATOR_ATTENTION) {
    bounds = bounds_of(s, &op.attention, 0);
  } else if (op.kind == SY_OPERATOR_LINEAR && !result->heads && is_cut(s, value)) {
    bounds = bounds_of(s, NULL, op.cols);
  } else if (by_elements) {
    bounds =
        local_of(s, op.in[0])->bounds ? s->locals[op.in[0]].bounds : local_of(s, op.in[1])->bounds;
  }
  sy_range own = own_columns(s, bounds, op.cols);
  const sy_attention_form *form = op.kind == SY_OPERATOR_REMEMBER ? &op.attention : result->heads;
  if (form)
    own = scaled(result->is_query ? query_heads(s, form) : kv_heads(s, form), form->head_width);
  op.parameters = cut_parameters(s, at(s, value), own);
  if (op.kind == SY_OPERATOR_MIX) add_choices(s, at(s, value), (sy_range){first_row, op.rows});
  for (size_t i = 0; i < SY_MAX_OPERANDS; i++) {
    op.in[i] = by_elements ? columns(s, op.in[i], bounds) : whole_rows(s, op.in[i]);
  }
  if (attends) op.attention = own_form(s, op.attention);
  if (op.kind == SY_OPERATOR_QUANTIZE) {
    op.bounds = bounds;
  } else {
    op.cols = own.count;
    result->bounds = bounds;
  }
  result->value = sy_append(s->g, op);
}

// Marks what feeds an attention, back to its linears.
static void mark_heads(const sharder *s, const sy_operator *attention) {
  for (sy_attention_operand which = SY_IN_QUERIES; which < SY_IN_CACHE; which++) {
    for (sy_value value = sy_operand_of(s->whole, attention, which); value;) {
      s->locals[value] =
          (local_value){.heads = &attention->attention, .is_query = which == SY_IN_QUERIES};
      value = at(s, value)->kind == SY_OPERATOR_LINEAR ? 0 : at(s, value)->in[0];
    }
  }
}

sy_status sy_shard_make(const sy_shard_request *request, sy_shard *shard, sy_error *error) {
  const sy_operator_graph *whole = request->whole;
  const sy_segment *segment = request->segment;
  sy_operator_graph *g = &shard->graph;
  *g = (sy_operator_graph){
      .pass = request->part.pass, .with_data = whole->with_data, .ring = request->ring};
  const sharder s = {
      request, whole, shard, g,
      sy_arena_take(&g->arena, (int64_t)whole->operators.count + 1, sizeof(local_value))};
  SY_TRY(sy_arena_status(&g->arena, error));
  for (sy_value value = segment->first; g->ring.size > 1 && value <= segment->last; value++) {
    if (at(&s, value)->kind == SY_OPERATOR_ATTENTION) mark_heads(&s, at(&s, value));
  }
  for (sy_value value = segment->first; value <= segment->last && !g->arena.failed; value++) {
    const sy_operator *op = at(&s, value);
    const bool leaves = value == segment->last && !segment->is_last;
    g->scope = op->scope;
    g->split = op->split;
    if (op->kind == SY_OPERATOR_STORE) {
      s.locals[value].value = leaves ? hand_on(&s, op->name, op->in[0])
                                     : store(&s, op->name, op->in[0], whole_rows(&s, op->in[1]));
    } else if (op->kind == SY_OPERATOR_MATMUL) {
      s.locals[value].value = shard_matmul(&s, op);
    } else if (!sy_is_declaration(op)) {
      shard_operator(&s, value);
      if (leaves) hand_on(&s, "copy", value);
    }
  }
  return sy_arena_status(&g->arena, error);
}

void sy_shard_free(sy_shard *shard) {
  sy_operator_graph_free(&shard->graph);
  free(shard->results.items);
}
