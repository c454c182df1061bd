#include "harness/compiler/lower/builder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void sy_charge(sy_builder *b, const char *name) {
  for (b->op = 0; b->op < b->graph->op_count; b->op++) {
    if (strcmp(b->graph->ops[b->op].name, name) == 0) return;
  }
  b->op = sy_kernel_graph_add_op(b->graph, name);
}

void sy_count_matmul(sy_builder *b, int64_t m, int64_t n, int64_t k, int64_t macs) {
  if (b->graph->out_of_memory || !b->is_plain) return;
  sy_op *op = &b->graph->ops[b->op];
  op->m = m;
  op->n = n;
  op->k = k;
  op->macs += macs * (b->repeats + 1);
}

sy_slice sy_add_slice(sy_builder *b, const char *name, sy_tensor tensor) {
  snprintf(tensor.name, sizeof tensor.name, "%s%s", b->scope ? b->scope : "", name);
  tensor.borrowed = true;
  if (!b->with_data) tensor.data = NULL;
  return (sy_slice){
      sy_kernel_graph_add_tensor(b->graph, &tensor), 0, 0, tensor.rows, tensor.cols, 0};
}

// A scope may come before the name. "cosines" ends with "sines", but is another tensor.
static bool is_called(const sy_tensor *tensor, const char *name) {
  if (!sy_ends_with(tensor->name, name)) return false;
  const size_t scope = strlen(tensor->name) - strlen(name);
  return scope == 0 || tensor->name[scope - 1] == ' ';
}

sy_slice sy_declare(sy_builder *b, const char *name, sy_tensor tensor) {
  size_t *first = b->declared ? &b->declared[b->origin] : NULL;
  // The plain lowering looks nothing up, so golden cannot share a mistaken identity.
  const size_t from = first && *first && !b->is_plain ? *first - 1 : SIZE_MAX;
  for (size_t i = from; i < b->graph->tensor_count; i++) {
    const sy_tensor *known = &b->graph->tensors[i];
    if (known->origin == b->origin && known->of_outliers == b->of_outliers &&
        is_called(known, name)) {
      return (sy_slice){i, 0, 0, tensor.rows, tensor.cols, 0};
    }
  }
  tensor.origin = b->origin;
  tensor.of_outliers = b->of_outliers;
  const sy_slice slice = sy_add_slice(b, name, tensor);
  if (first && !*first) *first = slice.tensor + 1;
  return slice;
}

sy_slice sy_alias(sy_builder *b, sy_slice slice) {
  if (b->graph->out_of_memory) return slice;
  sy_tensor alias = b->graph->tensors[slice.tensor];
  alias.origin = 0;
  alias.alias_of = sy_original(b->graph, slice.tensor) + 1;
  slice.tensor = sy_kernel_graph_add_tensor(b->graph, &alias);
  return slice;
}

sy_slice sy_temporary(sy_builder *b, const char *name, int64_t rows, int64_t cols, sy_type type) {
  return sy_add_slice(b, name,
                      (sy_tensor){.rows = rows,
                                  .cols = cols,
                                  .type = type,
                                  .role = SY_ROLE_TEMPORARY,
                                  .traffic = SY_TRAFFIC_ACTIVATIONS});
}

sy_slice sy_parameter(sy_builder *b, const char *name, int64_t rows, int64_t cols, sy_type type,
                      void *data) {
  return sy_declare(b, name,
                    (sy_tensor){.rows = rows,
                                .cols = cols,
                                .type = type,
                                .role = SY_ROLE_INPUT,
                                .traffic = SY_TRAFFIC_WEIGHTS,
                                .data = data});
}

void *sy_allocate_data(sy_builder *b, sy_slice slice) {
  if (!b->with_data || b->graph->out_of_memory) return NULL;
  sy_tensor *tensor = &b->graph->tensors[slice.tensor];
  tensor->data = calloc((size_t)sy_tensor_bytes(tensor), 1);
  tensor->borrowed = false;
  if (tensor->data == NULL) b->graph->out_of_memory = true;
  return tensor->data;
}

static sy_view view_of(sy_view_kind kind, sy_slice slice) {
  return (sy_view){kind, slice.tensor, slice.row, slice.col, slice.fold};
}

static sy_term view_term(sy_view_kind kind, sy_slice slice) {
  return (sy_term){.kind = SY_TERM_VIEW, .view = view_of(kind, slice)};
}

sy_term sy_constant(int64_t value) { return (sy_term){.kind = SY_TERM_CONSTANT, .value = value}; }
sy_term sy_each(sy_slice slice) { return view_term(SY_VIEW_MATRIX, slice); }
sy_term sy_per_row(sy_slice vector) { return view_term(SY_VIEW_PER_ROW, vector); }
sy_term sy_per_col(sy_slice vector) { return view_term(SY_VIEW_PER_COL, vector); }
sy_term sy_array_sum(void) { return (sy_term){.kind = SY_TERM_SUM}; }

sy_draft sy_draft_over(const sy_builder *b, sy_slice like) {
  return (sy_draft){.kernel = {.op = b->op, .rows = like.rows, .cols = like.cols}};
}

sy_draft sy_draft_per_row(const sy_builder *b, sy_slice like) {
  return (sy_draft){.kernel = {.op = b->op, .rows = like.cols, .cols = 1}};
}

sy_draft sy_draft_matmul(const sy_builder *b, sy_slice a, sy_slice w, bool w_transposed) {
  return (sy_draft){.kernel = {.op = b->op,
                               .rows = a.rows,
                               .cols = w_transposed ? w.rows : w.cols,
                               .k = a.cols,
                               .a = view_of(SY_VIEW_MATRIX, a),
                               .w = view_of(SY_VIEW_MATRIX, w),
                               .w_transposed = w_transposed,
                               .inputs = 1}};
}

sy_term sy_step_of(sy_draft *d, sy_function function, sy_term x, sy_term y, sy_term shift) {
  if (d->kernel.steps == SY_MAX_STEPS) {
    d->overflowed = true;
    return x;
  }
  const size_t index = d->kernel.steps++;
  d->kernel.step[index] = (sy_step){.function = function,
                                    .imm = x.kind == SY_TERM_CONSTANT   ? x.value
                                           : y.kind == SY_TERM_CONSTANT ? y.value
                                                                        : 0,
                                    .shift = shift.kind == SY_TERM_CONSTANT ? shift.value : 0};
  d->arguments[index][0] = x;
  d->arguments[index][1] = y;
  d->arguments[index][2] = shift;
  return (sy_term){.kind = SY_TERM_STEP, .value = (int64_t)index};
}

sy_term sy_step_add(sy_draft *d, sy_term x, sy_term y) {
  return sy_step_of(d, SY_FUNCTION_ADD, x, y, sy_constant(0));
}

sy_term sy_step_sub(sy_draft *d, sy_term x, sy_term y) {
  return sy_step_of(d, SY_FUNCTION_SUB, x, y, sy_constant(0));
}

sy_term sy_step_min(sy_draft *d, sy_term x, sy_term y) {
  return sy_step_of(d, SY_FUNCTION_MIN, x, y, sy_constant(0));
}

sy_term sy_step_max(sy_draft *d, sy_term x, sy_term y) {
  return sy_step_of(d, SY_FUNCTION_MAX, x, y, sy_constant(0));
}

sy_term sy_step_mul(sy_draft *d, sy_term x, sy_term y, sy_term shift) {
  return sy_step_of(d, SY_FUNCTION_MUL, x, y, shift);
}

sy_term sy_step_times(sy_draft *d, sy_term x, double factor) {
  const int shift = 29 - ilogb(factor);
  return sy_step_mul(d, x, sy_constant(llround(ldexp(factor, shift))), sy_constant(shift));
}

sy_term sy_step_round(sy_draft *d, sy_term x, sy_term shift) {
  return sy_step_mul(d, x, sy_constant(1), shift);
}

sy_term sy_step_shl(sy_draft *d, sy_term x, sy_term shift) {
  return sy_step_of(d, SY_FUNCTION_SHL, x, sy_constant(0), shift);
}

sy_term sy_step_shr(sy_draft *d, sy_term x, sy_term shift) {
  return sy_step_of(d, SY_FUNCTION_SHR, x, sy_constant(0), shift);
}

sy_term sy_step_clz(sy_draft *d, sy_term x) {
  return sy_step_of(d, SY_FUNCTION_CLZ, x, sy_constant(0), sy_constant(0));
}

sy_term sy_step_table(sy_draft *d, sy_term x, size_t table) {
  const sy_term result = sy_step_of(d, SY_FUNCTION_TABLE, x, sy_constant(0), sy_constant(0));
  d->kernel.step[d->kernel.steps - 1].table = (int64_t)table;
  return result;
}

static void move(sy_draft *d, sy_term value) {
  sy_step_of(d, SY_FUNCTION_MOV, value, sy_constant(0), sy_constant(0));
}

void sy_store_term(sy_draft *d, sy_term value, sy_slice out) {
  if (value.kind != SY_TERM_STEP || value.value != (int64_t)d->kernel.steps - 1) move(d, value);
  d->kernel.out = view_of(SY_VIEW_MATRIX, out);
}

sy_slice sy_store_new(sy_builder *b, sy_draft *d, sy_term value, const char *name) {
  const sy_slice out = sy_temporary(b, name, d->kernel.rows, d->kernel.cols, SY_TYPE_S32);
  sy_store_term(d, value, out);
  return out;
}

sy_slice sy_emit_per_row(sy_builder *b, sy_draft *d, sy_term value, const char *name) {
  const sy_slice out = sy_temporary(b, name, 1, d->kernel.rows, SY_TYPE_S32);
  sy_store_term(d, value, out);
  d->kernel.out.kind = SY_VIEW_PER_ROW;
  sy_emit(b, d);
  return out;
}

void sy_reduce_to(sy_draft *d, sy_reduction reduction, sy_term value, sy_reduced place) {
  d->kernel.reduction = reduction;
  d->kernel.mantissa = view_of(SY_VIEW_PER_ROW, place.mantissa);
  d->kernel.exponent = view_of(SY_VIEW_PER_ROW, place.exponent);
  d->reduced = value;
}

static sy_reduced reduce(sy_builder *b, sy_draft *d, sy_reduction reduction, sy_term value,
                         sy_slice mantissa) {
  const sy_slice exponent = sy_temporary(b, "exponents", 1, d->kernel.rows, SY_TYPE_S32);
  sy_reduce_to(d, reduction, value, (sy_reduced){mantissa, exponent});
  return (sy_reduced){mantissa, exponent};
}

sy_reduced sy_reduce(sy_builder *b, sy_draft *d, sy_reduction reduction, sy_term value,
                     const char *name) {
  return reduce(b, d, reduction, value, sy_temporary(b, name, 1, d->kernel.rows, SY_TYPE_S32));
}

void sy_reduce_into(sy_builder *b, sy_draft *d, sy_reduction reduction, sy_term value,
                    sy_slice mantissa) {
  reduce(b, d, reduction, value, mantissa);
}

static bool is_result_of(sy_term term, size_t step) {
  return term.kind == SY_TERM_STEP && term.value == (int64_t)step;
}

// The last step that reads this one's result. The reduction reads after all steps.
static size_t last_reader(const sy_draft *d, size_t step) {
  if (is_result_of(d->reduced, step)) return d->kernel.steps;
  size_t last = step;
  for (size_t later = step + 1; later < d->kernel.steps; later++) {
    for (size_t i = 0; i < 3; i++) {
      if (is_result_of(d->arguments[later][i], step)) last = later;
    }
  }
  return last;
}

static void assign_registers(sy_draft *d) {
  size_t needed_until[SY_LANE_REGISTERS] = {0};
  for (size_t step = 0; step < d->kernel.steps; step++) {
    size_t r = 0;
    while (r < SY_LANE_REGISTERS && needed_until[r] > step) r++;
    if (r == SY_LANE_REGISTERS) {
      d->overflowed = true;
      return;
    }
    needed_until[r] = last_reader(d, step);
    d->kernel.step[step].dest = (int64_t)r;
  }
}

static int64_t input_for(sy_draft *d, sy_view view) {
  for (size_t i = 0; i < d->kernel.inputs; i++) {
    const sy_view *in = &d->kernel.in[i];
    if (in->kind == view.kind && in->tensor == view.tensor && in->row == view.row &&
        in->col == view.col) {
      return (int64_t)i;
    }
  }
  if (d->kernel.inputs == SY_MAX_INPUTS) {
    d->overflowed = true;
    return 0;
  }
  d->kernel.in[d->kernel.inputs] = view;
  return (int64_t)d->kernel.inputs++;
}

static int64_t source_of(sy_draft *d, sy_term term) {
  if (term.kind == SY_TERM_CONSTANT) return SY_SOURCE_IMM;
  if (term.kind == SY_TERM_STEP) return SY_SOURCE_R0 + d->kernel.step[term.value].dest;
  return SY_SOURCE_IN0 + (term.kind == SY_TERM_VIEW ? input_for(d, term.view) : 0);
}

void sy_emit(sy_builder *b, sy_draft *d) {
  if (d->kernel.steps == 0) move(d, d->reduced);
  assign_registers(d);
  for (size_t i = 0; i < d->kernel.steps; i++) {
    d->kernel.step[i].a = source_of(d, d->arguments[i][0]);
    d->kernel.step[i].b = source_of(d, d->arguments[i][1]);
    d->kernel.step[i].s = source_of(d, d->arguments[i][2]);
  }
  if (d->kernel.reduction != SY_REDUCTION_NONE) {
    d->kernel.reduce_from = (sy_source)source_of(d, d->reduced);
  }
  if (d->overflowed) d->kernel.steps = 0;
  d->kernel.repeats = b->repeats;
  sy_kernel_graph_add_kernel(b->graph, &d->kernel);
}

void sy_emit_into(sy_builder *b, sy_draft *d, sy_term value, sy_slice out) {
  sy_store_term(d, value, out);
  sy_emit(b, d);
}

sy_slice sy_emit_new(sy_builder *b, sy_draft *d, sy_term value, const char *name) {
  const sy_slice out = sy_store_new(b, d, value, name);
  sy_emit(b, d);
  return out;
}

void sy_copy(sy_builder *b, sy_slice from, sy_slice to) {
  sy_draft d = sy_draft_over(b, from);
  sy_emit_into(b, &d, sy_each(from), to);
}
