// Computes a graph with golden's tensor operations.
#include "harness/graph/evaluate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "golden/matmul.h"
#include "golden/primitives.h"
#include "golden/vector.h"
#include "harness/graph/rect.h"

// Rows of a product that are held at once, so that it never needs a tensor's worth of memory.
enum { PRODUCT_ROWS = 256 };

typedef struct {
  const sy_kernel_graph *graph;
  sy_values *values;
} evaluation;

// The view from row `first` of its kernel on.
static sy_matrix matrix_of(const evaluation *e, const sy_view *view, int64_t first) {
  if (view->kind == SY_VIEW_NONE) return (sy_matrix){0};
  const sy_tensor *tensor = &e->graph->tensors[view->tensor];
  const int64_t size = sy_type_bytes(tensor->type);
  uint8_t *data = tensor->role == SY_ROLE_INPUT ? tensor->data : e->values->data[view->tensor];
  sy_matrix matrix = {data + (view->row * tensor->cols + view->col) * size, 0, 0, tensor->type};
  if (view->kind == SY_VIEW_MATRIX) matrix.row_stride = tensor->cols * size;
  if (view->kind == SY_VIEW_PER_ROW) matrix.row_stride = size;
  if (view->kind == SY_VIEW_MATRIX || view->kind == SY_VIEW_PER_COL) matrix.col_stride = size;
  matrix.data = sy_matrix_at(&matrix, first, 0);
  return matrix;
}

static int64_t valid_in_row(const sy_mask *mask, int64_t row, int64_t cols) {
  return mask->on ? sy_clamp(mask->length + row * mask->step, 0, cols) : cols;
}

// The compiler skips tiles on this promise, so a broken one would look like a fault of the chip.
static sy_status check_zeros(const evaluation *e, const sy_kernel *kernel, sy_error *error) {
  const sy_matrix a = matrix_of(e, &kernel->a, 0);
  for (int64_t i = 0; i < kernel->rows; i++) {
    for (int64_t k = valid_in_row(&kernel->a_zeros, i, kernel->k); k < kernel->k; k++) {
      if (*sy_matrix_at(&a, i, k) == 0) continue;
      return sy_fail(error, SY_ERROR_INPUT,
                     "op %s: A(%" PRId64 ", %" PRId64 ") is not the 0 that its kernel promises",
                     e->graph->ops[kernel->op].name, i, k);
    }
  }
  return SY_OK;
}

static void multiply_rows(const evaluation *e, const sy_kernel *kernel, int64_t first, int64_t rows,
                          int32_t *sums) {
  const sy_matrix a = matrix_of(e, &kernel->a, first);
  const sy_matrix w = matrix_of(e, &kernel->w, 0);
  const sy_product product = {.m = rows,
                              .n = kernel->cols,
                              .k = kernel->k,
                              .a = a.data,
                              .a_pitch = a.row_stride,
                              .a_unsigned = a.type == SY_TYPE_U8,
                              .w = (const int8_t *)w.data,
                              .w_pitch = w.row_stride,
                              .w_transposed = kernel->w_transposed};
  e->values->wrapped_sums += sy_multiply_matrices(&product, sums);
}

static void put_per_row(const evaluation *e, const sy_view *view, int64_t row, int32_t value) {
  int32_t *values = e->values->data[view->tensor];
  values[view->row * e->graph->tensors[view->tensor].cols + view->col + row] = value;
}

// `sums` is those rows of the product or of the windows, if the kernel has either.
static void run_steps(const evaluation *e, const sy_kernel *kernel, int64_t first, int64_t rows,
                      int32_t *sums) {
  sy_elementwise work = {.inputs = kernel->inputs,
                         .steps = kernel->steps,
                         .step = kernel->step,
                         .out = matrix_of(e, &kernel->out, first),
                         .reduction = kernel->reduction,
                         .reduce_from = kernel->reduce_from};
  for (size_t i = sums != NULL; i < kernel->inputs; i++)
    work.in[i] = matrix_of(e, &kernel->in[i], first);
  if (sums) work.in[0] = (sy_matrix){(uint8_t *)sums, 4 * kernel->cols, 4, SY_TYPE_S32};
  for (size_t i = 0; i < e->graph->table_count; i++) {
    work.tables[i] = e->graph->tensors[e->graph->tables[i]].data;
  }
  for (int64_t i = 0; i < rows; i++) {
    const int64_t valid = valid_in_row(&kernel->mask, first + i, kernel->cols);
    int64_t reduced = sy_reduction_start(kernel->reduction);
    e->values->saturations += sy_compute_row(&work, i, kernel->cols, valid, &reduced);
    if (kernel->reduction == SY_REDUCTION_NONE) continue;
    put_per_row(e, &kernel->mantissa, first + i, sy_split(reduced).mantissa);
    put_per_row(e, &kernel->exponent, first + i, sy_split(reduced).exponent);
  }
}

static sy_status run_windows(const evaluation *e, const sy_kernel *kernel, sy_error *error) {
  const sy_windows *w = &kernel->windows;
  const sy_matrix images = matrix_of(e, &kernel->in[0], 0);
  int16_t *values = malloc((size_t)(w->down.taps * w->across.taps * w->channels) * sizeof *values);
  int32_t *sums = malloc((size_t)kernel->cols * sizeof *sums);
  const bool has_room = values && sums;
  for (int64_t i = 0; has_room && i < kernel->rows; i++) {
    e->values->wrapped_sums += sy_compute_window(w, &images, i, values, sums);
    run_steps(e, kernel, i, 1, sums);
  }
  free(values);
  free(sums);
  return has_room ? SY_OK : sy_out_of_memory(error);
}

static sy_status run_kernel(const evaluation *e, const sy_kernel *kernel, sy_error *error) {
  if (kernel->windows.channels > 0) return run_windows(e, kernel, error);
  if (kernel->k == 0) {
    run_steps(e, kernel, 0, kernel->rows, NULL);
    return SY_OK;
  }
  SY_TRY(check_zeros(e, kernel, error));
  int32_t *sums =
      malloc((size_t)(sy_min(PRODUCT_ROWS, kernel->rows) * kernel->cols) * sizeof *sums);
  if (!sums) return sy_out_of_memory(error);
  for (int64_t first = 0; first < kernel->rows; first += PRODUCT_ROWS) {
    const int64_t rows = sy_min(PRODUCT_ROWS, kernel->rows - first);
    multiply_rows(e, kernel, first, rows, sums);
    run_steps(e, kernel, first, rows, sums);
  }
  free(sums);
  return SY_OK;
}

// Gives a tensor the memory for its values, unless it has some.
static sy_status allocate(const evaluation *e, size_t index, sy_error *error) {
  const sy_tensor *tensor = &e->graph->tensors[index];
  if (tensor->role == SY_ROLE_INPUT || e->values->data[index]) return SY_OK;
  const size_t bytes = (size_t)sy_tensor_bytes(tensor);
  e->values->data[index] = calloc(bytes, 1);
  if (!e->values->data[index]) return sy_out_of_memory(error);
  if (tensor->role == SY_ROLE_STATE) memcpy(e->values->data[index], tensor->data, bytes);
  return SY_OK;
}

// `last_kernel` has room for an index for each tensor.
static sy_status run_kernels(const evaluation *e, bool keep_temporaries, size_t *last_kernel,
                             sy_error *error) {
  const sy_kernel_graph *graph = e->graph;
  sy_use uses[SY_MAX_USES];
  for (size_t n = 0; n < graph->kernel_count; n++) {
    const size_t count = sy_kernel_uses(&graph->kernels[n], uses);
    for (size_t i = 0; i < count; i++) last_kernel[uses[i].view->tensor] = n;
  }
  for (size_t n = 0; n < graph->kernel_count; n++) {
    const size_t count = sy_kernel_uses(&graph->kernels[n], uses);
    for (size_t i = 0; i < count; i++) SY_TRY(allocate(e, uses[i].view->tensor, error));
    SY_TRY(run_kernel(e, &graph->kernels[n], error));
    for (size_t i = 0; i < count && !keep_temporaries; i++) {
      const size_t tensor = uses[i].view->tensor;
      if (graph->tensors[tensor].role != SY_ROLE_TEMPORARY || last_kernel[tensor] != n) continue;
      free(e->values->data[tensor]);
      e->values->data[tensor] = NULL;
    }
  }
  return SY_OK;
}

static sy_status prepare_tensors(const evaluation *e, sy_error *error) {
  for (size_t i = 0; i < e->graph->tensor_count; i++) {
    const sy_tensor *tensor = &e->graph->tensors[i];
    if (!tensor->data && (tensor->role == SY_ROLE_INPUT || tensor->role == SY_ROLE_STATE)) {
      return sy_fail(error, SY_ERROR_INPUT, "tensor %s has no data", tensor->name);
    }
    if (tensor->role == SY_ROLE_STATE) SY_TRY(allocate(e, i, error));
  }
  return SY_OK;
}

sy_status sy_evaluate(const sy_kernel_graph *graph, bool keep_temporaries, sy_values *values,
                      sy_error *error) {
  *values = (sy_values){.data = calloc(graph->tensor_count + 1, sizeof(void *))};
  if (!values->data) return sy_out_of_memory(error);
  values->count = graph->tensor_count;
  const evaluation e = {graph, values};
  size_t *last_kernel = calloc(graph->tensor_count + 1, sizeof *last_kernel);
  sy_status status = last_kernel ? prepare_tensors(&e, error) : sy_out_of_memory(error);
  if (last_kernel && status == SY_OK)
    status = run_kernels(&e, keep_temporaries, last_kernel, error);
  free(last_kernel);
  if (status != SY_OK) sy_values_free(values);
  return status;
}

void sy_values_free(sy_values *values) {
  for (size_t i = 0; i < values->count; i++) free(values->data[i]);
  free((void *)values->data);
  *values = (sy_values){0};
}
