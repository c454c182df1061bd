// Walks the operators in order, and lowers those that work on each element or row.
#include "harness/compiler/lower/lower.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "harness/compiler/lower/lowering.h"
#include "harness/compiler/target.h"

static const sy_operator *at(const sy_lowering *l, sy_value value) {
  return sy_operator_at(l->graph, value);
}

static sy_span all_of(const sy_operator *op) { return (sy_span){0, op->cols}; }

static bool is_stored(const sy_lowering *l, sy_value value) {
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

typedef sy_term opener(sy_lowering *l, sy_value value, sy_span cols, sy_draft *d);
static opener open_norm, open_activation, open_add, open_mean, open_linear;

// The kinds that are fused into their reader.
static opener *const openers[SY_OPERATOR_COUNT] = {
    [SY_OPERATOR_LINEAR] = open_linear,
    [SY_OPERATOR_NORM] = open_norm,
    [SY_OPERATOR_ACTIVATION] = open_activation,
    [SY_OPERATOR_ADD] = open_add,
    [SY_OPERATOR_MEAN] = open_mean,
};

// Gives a result a tensor. If a norm of the same layer follows, its first sum is found on the way.
static sy_slice stored(sy_lowering *l, sy_value value) {
  sy_lowered *lowered = &l->lowered[value];
  if (is_stored(l, value)) return sy_stored_rows(l, value);
  const sy_operator *op = at(l, value),
                    *next = at(l, value < l->graph->operators.count ? value + 1 : 0);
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

sy_term sy_open(sy_lowering *l, const sy_operator *reader, sy_value value, sy_span cols,
                sy_draft *d) {
  const sy_operator *op = at(l, value);
  const bool whole_rows = op->kind == SY_OPERATOR_NORM || op->kind == SY_OPERATOR_MEAN;
  if (!is_stored(l, value) && (cols.count == op->cols || !whole_rows)) {
    return openers[op->kind](l, value, cols, d);
  }
  const sy_slice slice = sy_cols_of(stored(l, value), cols.first, cols.count);
  sy_charge(&l->b, reader->name);
  *d = sy_draft_over(&l->b, slice);
  return sy_each(slice);
}

static sy_term open_norm(sy_lowering *l, sy_value value, sy_span cols, sy_draft *d) {
  (void)cols;
  const sy_operator *op = at(l, value);
  const sy_slice rows = sy_own_buffer(l, stored(l, op->in[0]));
  sy_reduced total = l->lowered[op->in[0]].total;
  sy_charge(&l->b, op->name);
  if (value == op->in[0] + 1 && openers[at(l, op->in[0])->kind] && total.mantissa.rows > 0) {
    total = (sy_reduced){of_these_rows(l, op->in[0], total.mantissa),
                         of_these_rows(l, op->in[0], total.exponent)};
  } else {
    *d = sy_draft_over(&l->b, rows);
    total = sy_reduce_for_norm(&l->b, d, sy_each(rows), op->norm);
    sy_emit(&l->b, d);
  }
  l->b.origin = value;
  return sy_normalize(&l->b, d, rows, total, op->norm, &op->parameters->affine);
}

static sy_term open_activation(sy_lowering *l, sy_value value, sy_span cols, sy_draft *d) {
  const sy_operator *op = at(l, value);
  const sy_term x = sy_step_activate(&l->b, d, sy_open(l, op, op->in[0], cols, d), op->activation);
  if (!op->in[1]) return x;
  const sy_slice gate = sy_store_new(&l->b, d, x, "gate");
  sy_emit(&l->b, d);
  const sy_term up = sy_open(l, op, op->in[1], cols, d);
  return sy_step_mul(d, up, sy_each(gate), sy_constant(op->parameters->affine.shift));
}

static sy_term open_add(sy_lowering *l, sy_value value, sy_span cols, sy_draft *d) {
  const sy_operator *op = at(l, value);
  const sy_slice y = sy_cols_of(stored(l, op->in[1]), cols.first, cols.count);
  if (at(l, op->in[0])->kind == SY_OPERATOR_LINEAR && !is_stored(l, op->in[0])) {
    return sy_open_linear(l, op->in[0], cols, y, d);
  }
  return sy_step_add(d, sy_open(l, op, op->in[0], cols, d), sy_each(y));
}

// Reductions run along rows, so the last rows are added onto the first until one is left. That
// overwrites them, so rows that anything else may need are copied first.
static sy_term open_mean(sy_lowering *l, sy_value value, sy_span cols, sy_draft *d) {
  (void)cols;
  const sy_operator *op = at(l, value);
  sy_slice rows = stored(l, op->in[0]);
  sy_charge(&l->b, op->name);
  if (at(l, op->in[0])->readers > 1 ||
      (!l->b.graph->out_of_memory && l->b.graph->tensors[rows.tensor].role != SY_ROLE_TEMPORARY)) {
    const sy_slice shared = rows;
    rows = sy_temporary(&l->b, "sums", rows.rows, rows.cols, SY_TYPE_S32);
    sy_copy(&l->b, shared, rows);
  }
  for (int64_t left = rows.rows; left > 1; left -= left / 2) {
    const sy_slice first = sy_rows_of(rows, 0, left / 2);
    const sy_slice last = sy_rows_of(rows, left - left / 2, left / 2);
    *d = sy_draft_over(&l->b, first);
    sy_store_term(d, sy_step_add(d, sy_each(first), sy_each(last)), first);
    sy_emit(&l->b, d);
  }
  *d = sy_draft_over(&l->b, sy_rows_of(rows, 0, 1));
  const sy_term share = sy_constant(llround(ldexp(1, 30) / (double)rows.rows));
  return sy_step_mul(d, sy_each(rows), share, sy_constant(30));
}

static sy_term open_linear(sy_lowering *l, sy_value value, sy_span cols, sy_draft *d) {
  return sy_open_linear(l, value, cols, (sy_slice){0}, d);
}

static bool is_hidden(const sy_lowering *l, const sy_operator *quantize) {
  return at(l, quantize->in[0])->kind == SY_OPERATOR_ACTIVATION;
}

static void lower_strip(sy_lowering *l, sy_value value, sy_span cols, sy_peaked out) {
  const sy_operator *op = at(l, value);
  const bool rescales = sy_quantize_rescales(l->graph, op);
  const bool ready = !rescales && is_stored(l, op->in[0]);
  sy_draft d;
  sy_term x = sy_open(l, op, op->in[0], cols, &d);
  if (rescales) x = sy_step_affine(&d, x, &l->lowered[value].affine, cols.first);
  sy_peaked rows = {.peaks = out.peaks};
  rows.values = ready ? sy_cols_of(stored(l, op->in[0]), cols.first, cols.count)
                      : sy_store_new(&l->b, &d, x, is_hidden(l, op) ? "hidden" : "smoothed");
  sy_reduce_into(&l->b, &d, SY_REDUCTION_ABSMAX, x, out.peaks);
  sy_emit(&l->b, &d);
  sy_charge(&l->b, op->name);
  sy_quantize_rows(&l->b, rows, out.values);
}

// Rows that come from no product can go through in strips at no cost, so that their int32 form
// needs little SRAM.
sy_peaked sy_lower_int8(sy_lowering *l, sy_value value, sy_span cols) {
  const sy_operator *op = at(l, value), *source = at(l, op->in[0]);
  const sy_span band = l->rows;
  const int64_t rows = band.count > 0 ? band.count : op->rows;
  const bool is_norm = source->kind == SY_OPERATOR_NORM;
  const bool in_strips = band.count > 0 && l->bands.norm_rows > 0 &&
                         (is_stored(l, op->in[0]) ? sy_quantize_rescales(l->graph, op) : is_norm);
  const int64_t most = in_strips ? l->bands.norm_rows : rows;
  if (is_norm && !is_stored(l, op->in[0])) stored(l, source->in[0]);
  sy_peaked out;
  out.values = sy_temporary(&l->b, "int8 rows", rows, cols.count, SY_TYPE_S8);
  if (source->kind == SY_OPERATOR_ATTENTION && l->lowered[op->in[0]].peaks.rows > 0 &&
      !sy_quantize_rescales(l->graph, op)) {
    out.peaks = sy_stored_peaks(l, op->in[0]);
    sy_charge(&l->b, op->name);
    sy_quantize_rows(&l->b, (sy_peaked){stored(l, op->in[0]), out.peaks}, out.values);
    return out;
  }
  out.peaks = sy_temporary(&l->b, "peaks", 1, rows, SY_TYPE_S32);
  for (int64_t first = 0; first < rows; first += most) {
    const int64_t count = sy_min(most, rows - first);
    if (in_strips) l->rows = (sy_span){band.first + first, count};
    lower_strip(
        l, value, cols,
        (sy_peaked){sy_rows_of(out.values, first, count), sy_cols_of(out.peaks, first, count)});
  }
  l->rows = band;
  return out;
}

// With outliers, the linear that reads it asks for one part after the other.
static void lower_quantize(sy_lowering *l, sy_value value) {
  const sy_operator *op = at(l, value);
  sy_lowered *lowered = &l->lowered[value];
  if (sy_quantize_rescales(l->graph, op)) {
    lowered->affine = sy_add_affine(&l->b, is_hidden(l, op) ? "hidden" : "smoothing",
                                    &op->parameters->affine, op->cols);
  }
  if (op->outliers > 0) return;
  const sy_peaked rows = sy_lower_int8(l, value, all_of(op));
  lowered->stored = rows.values;
  lowered->peaks = rows.peaks;
  lowered->first_row = l->rows.first;
}

static void lower_tensor(sy_lowering *l, sy_value value) {
  l->lowered[value] =
      (sy_lowered){.stored = sy_declare(&l->b, at(l, value)->name, at(l, value)->tensor)};
}

static void lower_last_row(sy_lowering *l, sy_value value) {
  const sy_slice rows = stored(l, at(l, value)->in[0]);
  l->lowered[value].stored = sy_rows_of(rows, rows.rows - 1, 1);
}

static void lower_store(sy_lowering *l, sy_value value) {
  const sy_operator *op = at(l, value);
  const sy_slice place = stored(l, op->in[1]);
  l->lowered[value] = l->lowered[op->in[1]];
  sy_draft d;
  sy_store_term(&d, sy_open(l, op, op->in[0], all_of(op), &d), place);
  sy_emit(&l->b, &d);
}

// What each kind does at its own place in the order. RoPE is part of the attention that reads it.
static void (*const lowerings[SY_OPERATOR_COUNT])(sy_lowering *, sy_value) = {
    [SY_OPERATOR_TENSOR] = lower_tensor,
    [SY_OPERATOR_CACHE] = sy_lower_cache,
    [SY_OPERATOR_POSITIONS] = sy_lower_positions,
    [SY_OPERATOR_MATMUL] = sy_lower_matmul,
    [SY_OPERATOR_QUANTIZE] = lower_quantize,
    [SY_OPERATOR_LINEAR] = sy_lower_linear,
    [SY_OPERATOR_ATTENTION] = sy_lower_attention,
    [SY_OPERATOR_LAST_ROW] = lower_last_row,
    [SY_OPERATOR_STORE] = lower_store,
};

static bool is_declaration(sy_operator_kind kind) {
  return kind == SY_OPERATOR_TENSOR || kind == SY_OPERATOR_CACHE || kind == SY_OPERATOR_POSITIONS;
}

static void lower_operator(sy_lowering *l, sy_value value) {
  const sy_operator *op = at(l, value);
  l->b.scope = op->scope;
  l->b.origin = value;
  if (lowerings[op->kind]) lowerings[op->kind](l, value);
  if (op->readers > 1 && openers[op->kind]) stored(l, value);
}

// The operators of one scope. It is a layer if it has an attention, and ends by storing its result.
typedef struct {
  sy_value first, attention, last;
} stage;

static stage stage_from(const sy_lowering *l, sy_value first) {
  stage s = {first, 0, first};
  while (s.last < l->graph->operators.count && at(l, s.last + 1)->scope == at(l, first)->scope) {
    if (at(l, ++s.last)->kind == SY_OPERATOR_ATTENTION) s.attention = s.last;
  }
  if (at(l, s.last)->kind != SY_OPERATOR_STORE) s.attention = 0;
  return s;
}

static void lower_rows(sy_lowering *l, sy_value first, sy_value last, sy_span rows) {
  l->rows = rows;
  for (sy_value value = first; value <= last; value++) {
    if (!is_declaration(at(l, value)->kind)) lower_operator(l, value);
  }
  l->rows = (sy_span){0, 0};
}

static sy_span part_of(sy_span whole, int64_t most, int64_t index) {
  const int64_t first = index * most;
  return (sy_span){whole.first + first, sy_min(most, whole.count - first)};
}

// Mixes the last product of the rows before into the kernels that have been added since.
static void pipeline(sy_lowering *l) {
  const sy_target target = sy_target_of(l->machine);
  sy_mixture *mixture = &l->mixture;
  mixture->end = l->last_linear;
  const size_t fillers =
      mixture->hosts > 0 ? sy_interleave(l->b.graph, &target, *mixture) : mixture->end;
  *mixture = (sy_mixture){.fillers = fillers, .hosts = l->b.graph->kernel_count};
}

static void lower_band(sy_lowering *l, stage s, sy_span rows) {
  const bool sampled = l->b.sampled, fills_attention = sy_has_form(l, SY_FORM_PIPELINED) &&
                                                       sy_has_form(l, SY_FORM_FILLS_ATTENTION);
  lower_rows(l, s.first, s.attention - 1, rows);
  l->b.sampled &= !fills_attention;  // kernels that are mixed must all repeat alike
  l->mixture.closed = l->b.graph->kernel_count;
  lower_rows(l, s.attention, s.attention, rows);
  l->mixture.open = fills_attention ? l->mixture.closed : l->b.graph->kernel_count;
  l->b.sampled = sampled;
  const int64_t most = l->bands.ffn_rows > 0 ? l->bands.ffn_rows : rows.count;
  sy_loop part = sy_loop_over(&l->b, sy_ceil_div(rows.count, most), SY_ALIKE);
  while (sy_loop_next(&l->b, &part)) {
    lower_rows(l, s.attention + 1, s.last, part_of(rows, most, part.at));
    if (sy_has_form(l, SY_FORM_PIPELINED)) pipeline(l);
  }
}

// A band is whole sequences, or part of one if its attention can find the earlier tokens in a
// cache.
static void lower_layer(sy_lowering *l, stage s) {
  const sy_operator *attention = at(l, s.attention);
  const int64_t tokens = l->graph->pass.tokens, rows = attention->rows;
  const int64_t most = l->bands.rows > 0 ? l->bands.rows : rows;
  const int64_t together = sy_max(most / tokens, 1) * tokens;
  const int64_t apart =
      attention->attention.causal && attention->in[3] ? sy_min(most, together) : together;
  for (sy_value value = s.first; value <= s.last; value++) {
    if (is_declaration(at(l, value)->kind)) lower_operator(l, value);
  }
  l->mixture = (sy_mixture){0};
  sy_loop sequences = sy_loop_over(&l->b, sy_ceil_div(rows, together), SY_ALIKE);
  while (sy_loop_next(&l->b, &sequences)) {
    const sy_span whole = part_of((sy_span){0, rows}, together, sequences.at);
    sy_loop band = sy_loop_over(&l->b, sy_ceil_div(whole.count, apart), SY_GROWING);
    while (sy_loop_next(&l->b, &band)) lower_band(l, s, part_of(whole, apart, band.at));
  }
}

// Of a layer that is left out, the next needs only the place of its result.
static void skip_layer(sy_lowering *l, stage s) {
  lower_operator(l, at(l, s.last)->in[1]);
  l->lowered[s.last] = l->lowered[at(l, s.last)->in[1]];
}

// Returns the operator after a run of layers, which all have as many operators as its first.
static sy_value lower_layers(sy_lowering *l, stage first) {
  const sy_value length = first.last + 1 - first.first;
  sy_value end = first.last + 1;
  while (end <= l->graph->operators.count &&
         stage_from(l, end).attention == end + first.attention - first.first &&
         stage_from(l, end).last == end + length - 1) {
    end += length;
  }
  sy_loop layer = sy_loop_over(&l->b, (int64_t)((end - first.first) / length), SY_ALIKE);
  while (sy_loop_next(&l->b, &layer)) {
    const sy_value from = first.first + (sy_value)layer.at * length;
    if (layer.at > 0) skip_layer(l, stage_from(l, from - length));
    lower_layer(l, stage_from(l, from));
  }
  return end;
}

static sy_status lower_all(sy_lowering *l, sy_error *error) {
  const sy_kernel_graph *kernels = l->b.graph;
  const size_t count = l->graph->operators.count;
  l->lowered = calloc(count + 1, sizeof *l->lowered);
  l->b.declared = calloc(count + 1, sizeof *l->b.declared);
  const bool has_room = l->lowered && l->b.declared;
  for (size_t i = kernels->tensor_count; has_room && i > 0; i--) {
    l->b.declared[kernels->tensors[i - 1].origin] = i;
  }
  for (sy_value value = 1; has_room && value <= count;) {
    const stage s = stage_from(l, value);
    if (l->machine && s.attention) {
      value = lower_layers(l, s);
    } else {
      while (value <= s.last) lower_operator(l, value++);
    }
  }
  free(l->lowered);
  free(l->b.declared);
  return has_room && !kernels->out_of_memory ? SY_OK : sy_out_of_memory(error);
}

sy_status sy_lower(const sy_operator_graph *operators, int64_t array_cols, bool sampled,
                   sy_kernel_graph *kernels, sy_error *error) {
  SY_TRY(sy_operator_graph_validate(operators, error));
  kernels->operators = operators;
  kernels->sampled = sampled;
  sy_lowering l = {.b = {.graph = kernels,
                         .with_data = operators->with_data,
                         .counts_macs = true,
                         .sampled = sampled},
                   .graph = operators,
                   .array_cols = array_cols};
  SY_TRY(lower_all(&l, error));
  return sy_kernel_graph_validate(kernels, error);
}

sy_status sy_lower_in_bands(const sy_kernel_graph *plain, const sy_machine *machine,
                            const sy_bands *bands, bool sampled, sy_kernel_graph *banded,
                            sy_error *error) {
  for (size_t i = 0; i < plain->tensor_count; i++) {
    sy_tensor tensor = plain->tensors[i];
    tensor.data = NULL;
    sy_kernel_graph_add_tensor(banded, &tensor);
  }
  for (size_t i = 0; i < plain->op_count; i++) sy_kernel_graph_add_op(banded, plain->ops[i].name);
  memcpy(banded->tables, plain->tables, sizeof plain->tables);
  banded->table_count = plain->table_count;
  banded->operators = plain->operators;
  banded->sampled = sampled;
  sy_lowering l = {.b = {.graph = banded, .sampled = sampled},
                   .graph = plain->operators,
                   .array_cols = machine->geometry.cols,
                   .machine = machine,
                   .bands = *bands};
  return banded->out_of_memory ? sy_out_of_memory(error) : lower_all(&l, error);
}
