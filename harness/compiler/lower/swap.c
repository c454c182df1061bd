#include "harness/compiler/lower/swap.h"

#include <inttypes.h>

#include "harness/compiler/lower/builder.h"
#include "harness/graph/rect.h"

// The grid holds int8, so a uint8 A goes in less 128, and the vector unit adds 128 times the sum of
// W's column. Up to this K no sum can wrap, which that addition would turn into a saturation.
enum { OFFSET_BITS = 7, LONGEST_UNSIGNED_SUM = INT32_MAX / (UINT8_MAX << OFFSET_BITS) };

// Whether the view's tensor must lie transposed. A transposed W has its columns as rows already.
static bool is_transposed(const sy_kernel *kernel, const sy_view *view) {
  return view->kind == SY_VIEW_MATRIX && !(view == &kernel->w && kernel->w_transposed);
}

static bool is_plain_product(const sy_kernel_graph *graph, const sy_kernel *kernel) {
  return kernel->k > 0 && !kernel->mask.on && !kernel->a_zeros.on &&
         kernel->reduction == SY_REDUCTION_NONE && kernel->out.kind == SY_VIEW_MATRIX &&
         !graph->tensors[kernel->w.tensor].int4;
}

static void transpose_tensors(const sy_kernel *kernel, sy_kernel_graph *swapped) {
  sy_use uses[SY_MAX_USES];
  for (size_t i = sy_kernel_uses(kernel, uses); i-- > 0;) {
    sy_tensor *tensor = &swapped->tensors[uses[i].view->tensor];
    if (!is_transposed(kernel, uses[i].view) || tensor->transposed) continue;
    *tensor = sy_transpose(*tensor);
  }
}

// A tensor lies in DRAM once, so all its uses must want it the same way.
static bool agrees(const sy_kernel *kernel, const sy_kernel_graph *swapped) {
  sy_use uses[SY_MAX_USES];
  for (size_t i = sy_kernel_uses(kernel, uses); i-- > 0;) {
    if (is_transposed(kernel, uses[i].view) != swapped->tensors[uses[i].view->tensor].transposed)
      return false;
  }
  return true;
}

static sy_view transposed_view(sy_view view) {
  if (view.kind == SY_VIEW_MATRIX) return (sy_view){view.kind, view.tensor, view.col, view.row, 0};
  if (view.kind == SY_VIEW_PER_ROW || view.kind == SY_VIEW_PER_COL)
    view.kind = view.kind == SY_VIEW_PER_ROW ? SY_VIEW_PER_COL : SY_VIEW_PER_ROW;
  return view;
}

static sy_kernel swap(const sy_kernel *kernel) {
  sy_kernel swapped = sy_with_sides_swapped(*kernel);
  swapped.a = kernel->w_transposed ? kernel->w : transposed_view(kernel->w);
  swapped.w = transposed_view(kernel->a);
  swapped.w_transposed = false;
  swapped.out = transposed_view(kernel->out);
  for (size_t i = 1; i < kernel->inputs; i++) swapped.in[i] = transposed_view(kernel->in[i]);
  return swapped;
}

static sy_slice slice_of(sy_view view, int64_t rows, int64_t cols) {
  return (sy_slice){view.tensor, view.row, view.col, rows, cols, 0};
}

// Puts a step before the others, whose result they then read in place of the product. It takes the
// last register, and returns false if that, a step or an input is not free.
static bool add_to_product(sy_kernel *kernel, sy_view addend) {
  enum { REGISTER = SY_LANE_REGISTERS - 1 };
  if (kernel->steps == SY_MAX_STEPS || kernel->inputs == SY_MAX_INPUTS) return false;
  for (size_t i = kernel->steps++; i > 0; i--) {
    sy_step step = kernel->step[i - 1];
    int64_t *const sources[] = {&step.a, &step.b, &step.s};
    if (step.dest == REGISTER) return false;
    for (size_t s = 0; s < SY_LENGTH(sources); s++) {
      if (*sources[s] == SY_SOURCE_R0 + REGISTER) return false;
      if (*sources[s] == SY_SOURCE_IN0) *sources[s] = SY_SOURCE_R0 + REGISTER;
    }
    kernel->step[i] = step;
  }
  kernel->step[0] = (sy_step){.function = SY_FUNCTION_ADD,
                              .dest = REGISTER,
                              .a = SY_SOURCE_IN0,
                              .b = SY_SOURCE_IN0 + (int64_t)kernel->inputs};
  kernel->in[kernel->inputs++] = addend;
  return true;
}

// Adds the two kernels that a swapped product needs if its stationary operand is uint8.
static bool make_signed(sy_kernel_graph *swapped, sy_kernel *product) {
  sy_builder b = {.graph = swapped, .op = product->op, .repeats = product->repeats};
  const sy_slice stationary = slice_of(product->w, product->k, product->cols);
  const sy_slice streaming = slice_of(product->a, product->rows, product->k);
  const sy_slice less = sy_temporary(&b, "signed inputs", product->k, product->cols, SY_TYPE_S8);
  sy_draft d = sy_draft_over(&b, stationary);
  sy_emit_into(&b, &d, sy_step_sub(&d, sy_each(stationary), sy_constant(1 << OFFSET_BITS)), less);

  d = sy_draft_over(&b, streaming);
  const sy_term share = sy_step_shl(&d, sy_each(streaming), sy_constant(OFFSET_BITS));
  const sy_slice offsets = sy_reduce(&b, &d, SY_REDUCTION_SUM, share, "offsets").mantissa;
  sy_emit(&b, &d);
  product->w = sy_each(less).view;
  return add_to_product(product, sy_per_row(offsets).view);
}

static sy_status add_product(const sy_kernel_graph *graph, const sy_kernel *kernel,
                             sy_kernel_graph *swapped, sy_error *error) {
  const char *op = graph->ops[kernel->op].name;
  const bool is_unsigned = graph->tensors[kernel->a.tensor].type == SY_TYPE_U8;
  if (is_unsigned && kernel->k > LONGEST_UNSIGNED_SUM) {
    return sy_fail(
        error, SY_ERROR_INPUT,
        "op %s: with dataflow=is and uint8 inputs, K may be at most %d, and it is %" PRId64
        ". Use ws or os",
        op, LONGEST_UNSIGNED_SUM, kernel->k);
  }
  sy_kernel product = swap(kernel);
  if (!is_plain_product(graph, kernel) || !agrees(kernel, swapped) ||
      (is_unsigned && !make_signed(swapped, &product))) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "op %s: dataflow=is takes only plain matrix products. Use ws or os", op);
  }
  sy_kernel_graph_add_kernel(swapped, &product);
  return SY_OK;
}

sy_status sy_swap_operands(const sy_kernel_graph *graph, sy_kernel_graph *swapped,
                           sy_error *error) {
  sy_kernel_graph_begin_like(graph, swapped);
  for (size_t i = 0; !swapped->out_of_memory && i < graph->kernel_count; i++) {
    transpose_tensors(&graph->kernels[i], swapped);
  }
  for (size_t i = 0; !swapped->out_of_memory && i < graph->kernel_count; i++) {
    SY_TRY(add_product(graph, &graph->kernels[i], swapped, error));
  }
  return swapped->out_of_memory ? sy_out_of_memory(error) : SY_OK;
}
