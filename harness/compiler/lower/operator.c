// Lowers one operator, and itself those that work on each element or row.
#include <math.h>

#include "base/integers.h"
#include "harness/compiler/lower/lowering.h"

static sy_range all_of(const sy_operator *op) { return (sy_range){0, op->cols}; }

bool sy_is_stored(const sy_lowering *l, sy_value value) {
  const sy_lowered *lowered = &l->lowered[value];
  const int64_t first = l->rows.first - lowered->first_row;
  return lowered->stored.rows > 0 && first >= 0 && first + l->rows.count <= lowered->stored.rows;
}

sy_slice sy_stored_rows(const sy_lowering *l, sy_value value) {
  const sy_lowered *lowered = &l->lowered[value];
  if (l->rows.count == 0) return lowered->stored;
  return sy_rows_of(lowered->stored, l->rows.first - lowered->first_row, l->rows.count);
}

// The same of a vector with a value for each row of a result.
static sy_slice of_these_rows(const sy_lowering *l, sy_value value, sy_slice vector) {
  if (l->rows.count == 0) return vector;
  return sy_cols_of(vector, l->rows.first - l->lowered[value].first_row, l->rows.count);
}

sy_slice sy_stored_peaks(const sy_lowering *l, sy_value value) {
  return of_these_rows(l, value, l->lowered[value].peaks);
}

sy_slice sy_own_buffer(sy_lowering *l, sy_slice slice) {
  if (!sy_has_form(l, SY_FORM_ALIASES) || l->b.graph->out_of_memory) return slice;
  const sy_tensor *tensor = &l->b.graph->tensors[slice.tensor];
  const bool in_dram = tensor->role != SY_ROLE_TEMPORARY && !sy_is_pinned(l->machine, tensor);
  return in_dram ? sy_alias(&l->b, slice) : slice;
}

typedef sy_term opener(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d);
static opener open_norm, open_activation, open_cap, open_add, open_mean, open_linear;

// The kinds that are fused into their reader.
static opener *const openers[SY_OPERATOR_COUNT] = {
    [SY_OPERATOR_LINEAR] = open_linear,
    [SY_OPERATOR_NORM] = open_norm,
    [SY_OPERATOR_ACTIVATION] = open_activation,
    [SY_OPERATOR_CAP] = open_cap,
    [SY_OPERATOR_ADD] = open_add,
    [SY_OPERATOR_ROUTE] = sy_open_route,
    [SY_OPERATOR_MIX] = sy_open_mix,
    [SY_OPERATOR_MEAN] = open_mean,
};

// If a norm of the same layer follows, its first sum is found on the way.
sy_slice sy_lower_stored(sy_lowering *l, sy_value value) {
  sy_lowered *lowered = &l->lowered[value];
  if (sy_is_stored(l, value)) return sy_stored_rows(l, value);
  const sy_operator *op = sy_at(l, value),
                    *next = sy_at(l, value < l->graph->operators.count ? value + 1 : 0);
  sy_draft d;
  const sy_term x = openers[op->kind](l, value, all_of(op), &d);
  lowered->stored = sy_store_new(&l->b, &d, x, "stream");
  lowered->first_row = l->rows.first;
  if (next->kind == SY_OPERATOR_NORM && next->in[0] == value && next->scope == op->scope) {
    lowered->total = sy_reduce_for_norm(&l->b, &d, x, next->norm);
  }
  sy_emit(&l->b, &d);
  return lowered->stored;
}

sy_term sy_open(sy_lowering *l, const sy_operator *reader, sy_value value, sy_range cols,
                sy_draft *d) {
  const sy_operator *op = sy_at(l, value);
  const bool whole_rows =
      op->kind == SY_OPERATOR_NORM || op->kind == SY_OPERATOR_MEAN || op->kind == SY_OPERATOR_ROUTE;
  if (!sy_is_stored(l, value) && (cols.count == op->cols || !whole_rows)) {
    return openers[op->kind](l, value, cols, d);
  }
  const sy_slice slice = sy_cols_of(sy_lower_stored(l, value), cols.first, cols.count);
  sy_charge(&l->b, reader->name);
  *d = sy_draft_over(&l->b, slice);
  return sy_each(slice);
}

static sy_term open_norm(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  (void)cols;
  const sy_operator *op = sy_at(l, value);
  const sy_slice rows = sy_own_buffer(l, sy_lower_stored(l, op->in[0]));
  sy_reduced total = l->lowered[op->in[0]].total;
  sy_charge(&l->b, op->name);
  if (value == op->in[0] + 1 && openers[sy_at(l, op->in[0])->kind] && total.mantissa.rows > 0) {
    total = (sy_reduced){of_these_rows(l, op->in[0], total.mantissa),
                         of_these_rows(l, op->in[0], total.exponent)};
  } else {
    *d = sy_draft_over(&l->b, rows);
    total = sy_reduce_for_norm(&l->b, d, sy_each(rows), op->norm);
    sy_emit(&l->b, d);
  }
  l->b.origin = value;
  const sy_term unit = sy_normalize(&l->b, d, rows, total, op->norm);
  const sy_affine_slices affine = sy_add_affine(&l->b, "norm", &op->parameters->affine, op->cols);
  return sy_step_affine(d, unit, &affine, 0);
}

static sy_term open_activation(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  const sy_operator *op = sy_at(l, value);
  const sy_term x = sy_step_activate(&l->b, d, sy_open(l, op, op->in[0], cols, d), op->activation);
  if (!op->in[1]) return x;
  const sy_slice gate = sy_emit_new(&l->b, d, x, "gate");
  const sy_term up = sy_open(l, op, op->in[1], cols, d);
  return sy_step_mul(d, up, sy_each(gate), sy_constant(op->parameters->affine.shift));
}

static sy_term open_cap(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  const sy_operator *op = sy_at(l, value);
  return sy_step_cap(&l->b, d, sy_open(l, op, op->in[0], cols, d), ldexp(op->cap, SY_STREAM_BITS));
}

static sy_term open_add(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  const sy_operator *op = sy_at(l, value);
  const sy_slice y = sy_cols_of(sy_lower_stored(l, op->in[1]), cols.first, cols.count);
  if (sy_at(l, op->in[0])->kind == SY_OPERATOR_LINEAR && !sy_is_stored(l, op->in[0])) {
    return sy_open_linear(l, op->in[0], cols, y, d);
  }
  return sy_step_add(d, sy_open(l, op, op->in[0], cols, d), sy_each(y));
}

// Reductions run along rows, so the last rows are added onto the first until one is left.
static sy_term average_rows(sy_builder *b, sy_slice rows, sy_draft *d) {
  for (int64_t left = rows.rows; left > 1; left -= left / 2) {
    const sy_slice first = sy_rows_of(rows, 0, left / 2);
    const sy_slice last = sy_rows_of(rows, left - left / 2, left / 2);
    *d = sy_draft_over(b, first);
    sy_emit_into(b, d, sy_step_add(d, sy_each(first), sy_each(last)), first);
  }
  *d = sy_draft_over(b, sy_rows_of(rows, 0, 1));
  const sy_term share = sy_constant(llround(ldexp(1, 30) / (double)rows.rows));
  return sy_step_mul(d, sy_each(rows), share, sy_constant(30));
}

// That overwrites them, so rows that anything else may need are copied first.
static sy_term open_mean(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  (void)cols;
  const sy_operator *op = sy_at(l, value);
  sy_slice rows = sy_lower_stored(l, op->in[0]);
  sy_charge(&l->b, op->name);
  if (sy_at(l, op->in[0])->readers > 1 ||
      (!l->b.graph->out_of_memory && l->b.graph->tensors[rows.tensor].role != SY_ROLE_TEMPORARY)) {
    const sy_slice shared = rows;
    rows = sy_temporary(&l->b, "sums", rows.rows, rows.cols, SY_TYPE_S32);
    sy_copy(&l->b, shared, rows);
  }
  if (op->rows == 1) return average_rows(&l->b, rows, d);
  const int64_t tokens = rows.rows / op->rows;
  const sy_slice means = sy_temporary(&l->b, "means", op->rows, op->cols, SY_TYPE_S32);
  for (sy_loop s = sy_loop_over(&l->b, op->rows); sy_loop_next(&l->b, &s);) {
    const sy_term mean = average_rows(&l->b, sy_rows_of(rows, s.at * tokens, tokens), d);
    sy_emit_into(&l->b, d, mean, sy_rows_of(means, s.at, 1));
  }
  *d = sy_draft_over(&l->b, means);
  return sy_each(means);
}

static sy_term open_linear(sy_lowering *l, sy_value value, sy_range cols, sy_draft *d) {
  return sy_open_linear(l, value, cols, (sy_slice){0}, d);
}

static void lower_tensor(sy_lowering *l, sy_value value) {
  l->lowered[value] =
      (sy_lowered){.stored = sy_declare(&l->b, sy_at(l, value)->name, sy_at(l, value)->tensor)};
}

static void lower_row(sy_lowering *l, sy_value value) {
  const sy_slice rows = sy_lower_stored(l, sy_at(l, value)->in[0]);
  l->lowered[value].stored = sy_rows_of(rows, sy_at(l, value)->row, 1);
}

static void lower_store(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  const sy_slice place = sy_lower_stored(l, op->in[1]);
  l->lowered[value] = l->lowered[op->in[1]];
  sy_draft d;
  sy_emit_into(&l->b, &d, sy_open(l, op, op->in[0], all_of(op), &d), place);
}

static void lower_columns(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  l->lowered[value].stored = sy_cols_of(sy_lower_stored(l, op->in[0]), op->first_col, op->cols);
  l->lowered[value].first_row = l->rows.first;
}

// A matmul has put its columns in their place already.
static void lower_gather(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value), *x = sy_at(l, op->in[0]);
  const int64_t rows = l->rows.count > 0 ? l->rows.count : op->rows;
  const sy_slice whole = op->in[1] ? sy_lower_stored(l, op->in[1])
                                   : sy_temporary(&l->b, "stream", rows, op->cols, SY_TYPE_S32);
  l->lowered[value] =
      op->in[1] ? l->lowered[op->in[1]] : (sy_lowered){.stored = whole, .first_row = l->rows.first};
  if (x->kind != SY_OPERATOR_MATMUL) {
    sy_draft d;
    const sy_term own = sy_open(l, op, op->in[0], all_of(x), &d);
    sy_emit_into(&l->b, &d, own, sy_cols_of(whole, op->bounds[l->graph->ring.place], x->cols));
  }
  sy_emit_gather(&l->b, whole, op->bounds, 0);
}

// What each kind does at its own place in the order. RoPE, a join and a norm by heads are part of
// the attention that reads them.
static void (*const lowerings[SY_OPERATOR_COUNT])(sy_lowering *, sy_value) = {
    [SY_OPERATOR_TENSOR] = lower_tensor,
    [SY_OPERATOR_CACHE] = sy_lower_cache,
    [SY_OPERATOR_POSITIONS] = sy_lower_positions,
    [SY_OPERATOR_MATMUL] = sy_lower_matmul,
    [SY_OPERATOR_QUANTIZE] = sy_lower_quantize,
    [SY_OPERATOR_LINEAR] = sy_lower_linear,
    [SY_OPERATOR_REMEMBER] = sy_lower_remember,
    [SY_OPERATOR_ATTENTION] = sy_lower_attention,
    [SY_OPERATOR_ROW] = lower_row,
    [SY_OPERATOR_STORE] = lower_store,
    [SY_OPERATOR_COLUMNS] = lower_columns,
    [SY_OPERATOR_GATHER] = lower_gather,
};

void sy_lower_operator(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  l->b.scope = op->scope;
  l->b.origin = value;
  if (lowerings[op->kind]) lowerings[op->kind](l, value);
  if (op->readers > 1 && openers[op->kind]) sy_lower_stored(l, value);
}
