// Checks the rules of kernels.h. Its time and memory follow the number of kernels, and not the
// sizes of the tensors, apart from one pass over int4 data.
#include <inttypes.h>
#include <stdlib.h>

#include "golden/isa/format.h"
#include "harness/graph/kernels.h"
#include "harness/graph/rect.h"

// Totals stay this far below 2^63, so that whoever pads, adds or doubles them cannot overflow.
#define MAX_TOTAL (INT64_C(1) << 60)

#define REQUIRE(holds, ...)                                           \
  do {                                                                \
    if (!(holds)) return sy_fail(error, SY_ERROR_INPUT, __VA_ARGS__); \
  } while (0)

// Adds a * b * c to *total, unless that passes the limit. All three are extents.
static bool add_product(int64_t *total, int64_t a, int64_t b, int64_t c) {
  if (a * b > (MAX_TOTAL - *total) / c) return false;
  *total += a * b * c;
  return true;
}

static sy_status check_int4(const sy_tensor *tensor, sy_error *error) {
  REQUIRE(tensor->type == SY_TYPE_S8 && tensor->role == SY_ROLE_INPUT,
          "only an s8 input can be int4");
  const int8_t *values = tensor->data;
  for (int64_t i = 0; values && i < tensor->rows * tensor->cols; i++) {
    REQUIRE(values[i] >= -8 && values[i] <= 7,
            "element (%" PRId64 ", %" PRId64 ") is %d, outside the -8 to 7 of int4",
            i / tensor->cols, i % tensor->cols, values[i]);
  }
  return SY_OK;
}

static sy_status check_tensor(const sy_tensor *tensor, int64_t *total_bytes, sy_error *error) {
  REQUIRE(sy_is_extent(tensor->rows) && sy_is_extent(tensor->cols),
          "it is %" PRId64 " x %" PRId64 ", but each side must be from 1 to 2^31 - 1", tensor->rows,
          tensor->cols);
  REQUIRE((unsigned)tensor->type < SY_TYPE_COUNT && (unsigned)tensor->role <= SY_ROLE_STATE &&
              (unsigned)tensor->traffic < SY_TRAFFIC_COUNT,
          "its type, role or traffic class is unknown");
  REQUIRE(add_product(total_bytes, tensor->rows, tensor->cols, sy_type_bytes(tensor->type)),
          "the count of bytes overflows");
  return tensor->int4 ? check_int4(tensor, error) : SY_OK;
}

static sy_status check_tables(const sy_kernel_graph *graph, sy_error *error) {
  REQUIRE(graph->table_count <= SY_TABLES, "the graph has more than %d tables", SY_TABLES);
  for (size_t i = 0; i < graph->table_count; i++) {
    REQUIRE(graph->tables[i] < graph->tensor_count, "table %zu names no tensor", i);
    const sy_tensor *table = &graph->tensors[graph->tables[i]];
    REQUIRE(table->rows == 1 && table->cols == SY_TABLE_ENTRIES && table->type == SY_TYPE_S16 &&
                table->role == SY_ROLE_INPUT,
            "table %zu must be an input of 1 x %d s16", i, SY_TABLE_ENTRIES);
  }
  return SY_OK;
}

// The steps and the reduction follow the rules of the instruction that will carry them.
static sy_status check_steps(const sy_kernel_graph *graph, const sy_kernel *kernel,
                             sy_error *error) {
  REQUIRE(kernel->inputs <= SY_MAX_INPUTS && kernel->steps <= SY_MAX_STEPS,
          "it has more than %d inputs or %d steps", SY_MAX_INPUTS, SY_MAX_STEPS);
  sy_instruction instruction = {.header.opcode = SY_OPCODE_VECTOR};
  instruction.vector = (sy_vector){.rows = 1,
                                   .cols = 1,
                                   .inputs = (int64_t)kernel->inputs,
                                   .steps = (int64_t)kernel->steps,
                                   .reduction = kernel->reduction,
                                   .reduce_from = kernel->reduce_from};
  for (size_t i = 0; i < kernel->steps; i++) {
    const sy_step *step = &kernel->step[i];
    REQUIRE(step->function != SY_FUNCTION_TABLE || (size_t)step->table < graph->table_count,
            "step %zu reads table %" PRId64 ", which the graph lacks", i, step->table);
    instruction.step[i] = *step;
  }
  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  SY_TRY(sy_encode(&instruction, words, error));
  return sy_decode(words, SY_MAX_INSTRUCTION_WORDS, &instruction, error);
}

static bool is_mask(const sy_mask *mask) {
  return !mask->on || ((mask->step == 0 || mask->step == 1) && mask->length >= INT32_MIN &&
                       mask->length <= INT32_MAX);
}

static sy_status check_kinds(const sy_kernel *kernel, sy_error *error) {
  if (kernel->k > 0) {
    REQUIRE(kernel->a.kind == SY_VIEW_MATRIX && kernel->w.kind == SY_VIEW_MATRIX,
            "a and w must be matrix views");
    REQUIRE(kernel->inputs > 0 && kernel->in[0].kind == SY_VIEW_NONE,
            "the product is input 0, which must be counted and have no view");
  }
  for (size_t i = kernel->k > 0; i < kernel->inputs; i++) {
    REQUIRE(kernel->in[i].kind != SY_VIEW_NONE, "in%zu has no view", i);
  }
  REQUIRE(kernel->out.kind == SY_VIEW_NONE || kernel->out.kind == SY_VIEW_MATRIX ||
              (kernel->out.kind == SY_VIEW_PER_ROW && kernel->cols == 1),
          "out must be a matrix view, or a per-row view of a kernel with one column");
  REQUIRE(kernel->reduction == SY_REDUCTION_NONE || (kernel->mantissa.kind == SY_VIEW_PER_ROW &&
                                                     kernel->exponent.kind == SY_VIEW_PER_ROW),
          "a reduction needs per-row views for its mantissa and its exponent");
  REQUIRE(is_mask(&kernel->mask) && is_mask(&kernel->a_zeros),
          "a mask needs a step of 0 or 1, and a length that fits int32");
  return SY_OK;
}

static sy_status check_use(const sy_kernel_graph *graph, const sy_kernel *kernel, const sy_use *use,
                           sy_error *error) {
  const sy_view *view = use->view;
  REQUIRE((unsigned)view->kind <= SY_VIEW_SCALAR && view->tensor < graph->tensor_count,
          "%s is no view of a tensor", use->name);
  const sy_tensor *tensor = &graph->tensors[view->tensor];
  const sy_rect rect = use->rect;
  REQUIRE(
      rect.top >= 0 && rect.left >= 0 && rect.bottom <= tensor->rows && rect.right <= tensor->cols,
      "%s spans %" PRId64 " x %" PRId64 " from (%" PRId64 ", %" PRId64
      "), outside %s, which is %" PRId64 " x %" PRId64,
      use->name, rect.bottom - rect.top, rect.right - rect.left, view->row, view->col, tensor->name,
      tensor->rows, tensor->cols);
  REQUIRE(!use->writes || tensor->role != SY_ROLE_INPUT, "%s writes the input %s", use->name,
          tensor->name);
  REQUIRE(!tensor->int4 || (view == &kernel->w && !kernel->w_transposed),
          "%s is int4, so it can only be an untransposed w", tensor->name);
  REQUIRE(!tensor->int4 || view->col % 2 == 0, "an int4 w must start at an even column");
  REQUIRE(view != &kernel->a || sy_type_bytes(tensor->type) == 1, "a must be s8 or u8");
  REQUIRE(view != &kernel->w || tensor->type == SY_TYPE_S8, "w must be s8");
  REQUIRE((view != &kernel->mantissa && view != &kernel->exponent) || tensor->type == SY_TYPE_S32,
          "%s must be s32", use->name);
  return SY_OK;
}

static bool is_in_place(const sy_kernel *kernel, const sy_view *read, const sy_view *written) {
  return written == &kernel->out && read != &kernel->a && read != &kernel->w &&
         read->kind == written->kind && read->row == written->row && read->col == written->col;
}

// Reads come first among the uses, so a write is compared with everything else.
static sy_status check_overlaps(const sy_kernel *kernel, const sy_use *uses, size_t count,
                                sy_error *error) {
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; uses[i].writes && j < i; j++) {
      REQUIRE(uses[i].view->tensor != uses[j].view->tensor ||
                  !sy_rects_overlap(uses[i].rect, uses[j].rect) ||
                  is_in_place(kernel, uses[j].view, uses[i].view),
              "%s overlaps %s", uses[i].name, uses[j].name);
    }
  }
  return SY_OK;
}

static bool starts_empty(const sy_tensor *tensor) {
  return tensor->role == SY_ROLE_TEMPORARY || tensor->role == SY_ROLE_OUTPUT;
}

// `written` holds, by tensor, what the kernels so far have written.
static sy_status check_order(const sy_kernel_graph *graph, const sy_use *use, sy_rect_set *written,
                             sy_error *error) {
  const size_t index = use->view->tensor;
  if (graph->sampled || !starts_empty(&graph->tensors[index])) return SY_OK;
  if (use->writes) return sy_rect_set_add(&written[index], use->rect, error);
  REQUIRE(sy_rect_set_covers(&written[index], use->rect),
          "%s reads elements of %s that no earlier kernel wrote", use->name,
          graph->tensors[index].name);
  return SY_OK;
}

static sy_status check_kernel(const sy_kernel_graph *graph, const sy_kernel *kernel,
                              sy_rect_set *written, int64_t *total_work, sy_error *error) {
  REQUIRE(sy_is_extent(kernel->rows) && sy_is_extent(kernel->cols) &&
              (kernel->k == 0 || sy_is_extent(kernel->k)),
          "its rows, cols and k must be from 1 to 2^31 - 1");
  REQUIRE(add_product(total_work, kernel->rows, kernel->cols, kernel->k ? kernel->k : 1) &&
              kernel->window_macs <= (MAX_TOTAL - *total_work) / kernel->rows,
          "the count of multiply-accumulates overflows");
  *total_work += kernel->window_macs * kernel->rows;
  SY_TRY(check_steps(graph, kernel, error));
  SY_TRY(check_kinds(kernel, error));
  sy_use uses[SY_MAX_USES];
  const size_t count = sy_kernel_uses(kernel, uses);
  for (size_t i = 0; i < count; i++) SY_TRY(check_use(graph, kernel, &uses[i], error));
  SY_TRY(check_overlaps(kernel, uses, count, error));
  // A gather reads only this chip's columns.
  for (size_t i = kernel->move.kind == SY_MOVE_GATHER; i < count; i++)
    SY_TRY(check_order(graph, &uses[i], written, error));
  return SY_OK;
}

static sy_status check_kernels(const sy_kernel_graph *graph, sy_rect_set *written,
                               sy_error *error) {
  int64_t total_work = 0;
  for (size_t i = 0; i < graph->kernel_count; i++) {
    const sy_kernel *kernel = &graph->kernels[i];
    REQUIRE(kernel->op < graph->op_count, "kernel %zu belongs to no op", i);
    const sy_status status = check_kernel(graph, kernel, written, &total_work, error);
    if (status != SY_OK) {
      return sy_fail(error, status, "op %s, kernel %zu: %s", graph->ops[kernel->op].name, i,
                     error->message);
    }
  }
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_tensor *tensor = &graph->tensors[i];
    REQUIRE(graph->sampled || tensor->role != SY_ROLE_OUTPUT ||
                sy_rect_set_covers(&written[i], (sy_rect){0, 0, tensor->rows, tensor->cols}),
            "the output %s has elements that no kernel writes", tensor->name);
  }
  return SY_OK;
}

sy_status sy_kernel_graph_validate(const sy_kernel_graph *graph, sy_error *error) {
  if (graph->out_of_memory) return sy_out_of_memory(error);
  REQUIRE(graph->op_count <= (size_t)SY_HEADER_OP_MAX + 1,
          "the graph has more than %" PRId64 " ops", SY_HEADER_OP_MAX + 1);
  int64_t total_bytes = 0;
  for (size_t i = 0; i < graph->tensor_count; i++) {
    REQUIRE(check_tensor(&graph->tensors[i], &total_bytes, error) == SY_OK, "tensor %s: %s",
            graph->tensors[i].name, error->message);
  }
  SY_TRY(check_tables(graph, error));

  sy_rect_set *written = calloc(graph->tensor_count + 1, sizeof *written);
  if (!written) return sy_out_of_memory(error);
  const sy_status status = check_kernels(graph, written, error);
  for (size_t i = 0; i < graph->tensor_count; i++) free(written[i].items);
  free(written);
  return status;
}
