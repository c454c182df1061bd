// Finds the first wrong element or stray write, and says whose it is.
#include "harness/check/outputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "golden/matrix.h"
#include "harness/graph/rect.h"

sy_status sy_read_outputs(const sy_kernel_graph *graph, const sy_image *image, void **outputs,
                          sy_error *error) {
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_tensor *tensor = &graph->tensors[i];
    if (tensor->role != SY_ROLE_OUTPUT && tensor->role != SY_ROLE_STATE) continue;
    outputs[i] = malloc((size_t)sy_tensor_bytes(tensor));
    if (!outputs[i]) return sy_out_of_memory(error);
    sy_image_read(image, graph, i, outputs[i]);
  }
  return SY_OK;
}

typedef struct {
  size_t tensor;
  int64_t count;  // of wrong elements in the tensor
  sy_failure first;
  size_t kernel;  // the last that writes the element, or the number of kernels if none does
} mismatch;

static size_t last_writer(const sy_kernel_graph *graph, size_t tensor, int64_t row, int64_t col) {
  const sy_rect element = {row, col, row + 1, col + 1};
  for (size_t kernel = graph->kernel_count; kernel-- > 0;) {
    sy_use uses[SY_MAX_USES];
    const size_t count = sy_kernel_uses(&graph->kernels[kernel], uses);
    for (size_t i = 0; i < count; i++) {
      if (!uses[i].writes || uses[i].view->tensor != tensor) continue;
      if (sy_rects_overlap(uses[i].rect, element)) return kernel;
    }
  }
  return graph->kernel_count;
}

static mismatch compare(const sy_kernel_graph *graph, size_t index, const uint8_t *expected,
                        const uint8_t *actual) {
  const sy_tensor *tensor = &graph->tensors[index];
  mismatch found = {.tensor = index};
  if (memcmp(expected, actual, (size_t)sy_tensor_bytes(tensor)) == 0) return found;
  const int64_t size = sy_type_bytes(tensor->type);
  for (int64_t i = 0; i < tensor->rows * tensor->cols; i++) {
    const int32_t right = sy_element_read(expected + i * size, tensor->type);
    const int32_t got = sy_element_read(actual + i * size, tensor->type);
    if (right == got || found.count++ > 0) continue;
    found.first = sy_wrong_value("mismatch", right, got);
    found.first.row = i / tensor->cols;
    found.first.col = i % tensor->cols;
  }
  found.kernel = last_writer(graph, index, found.first.row, found.first.col);
  return found;
}

// Otherwise the fault may lie in any op that came before.
static bool reads_only_inputs(const sy_kernel_graph *graph, const sy_kernel *kernel) {
  sy_use uses[SY_MAX_USES];
  const size_t count = sy_kernel_uses(kernel, uses);
  for (size_t i = 0; i < count && !uses[i].writes; i++) {
    if (graph->tensors[uses[i].view->tensor].role != SY_ROLE_INPUT) return false;
  }
  return true;
}

static sy_status explain(const sy_kernel_graph *graph, const mismatch *found, sy_failure *failure,
                         sy_error *error) {
  const sy_tensor *tensor = &graph->tensors[found->tensor];
  *failure = found->first;
  snprintf(failure->tensor, sizeof failure->tensor, "%s", tensor->name);
  const sy_kernel *writer =
      found->kernel < graph->kernel_count ? &graph->kernels[found->kernel] : NULL;
  const char *op = writer ? graph->ops[writer->op].name : "";
  const char *where = "a part that no op writes";
  if (writer && (graph->op_count == 1 || reads_only_inputs(graph, writer))) {
    where = "op ";
    snprintf(failure->op, sizeof failure->op, "%s", op);
  } else if (writer) {
    where = "or before op ";
  }
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "mismatch in %s%s: element %s[%" PRId64 ", %" PRId64 "] is %" PRId64
                 ", expected %" PRId64 " (%" PRId64 " of its %" PRId64 " elements differ)",
                 where, op, tensor->name, failure->row, failure->col, failure->actual,
                 failure->expected, found->count, tensor->rows * tensor->cols);
}

sy_status sy_check_outputs(const sy_kernel_graph *graph, void *const *expected, void *const *actual,
                           sy_failure *failure, sy_error *error) {
  mismatch earliest = {0};
  for (size_t i = 0; i < graph->tensor_count; i++) {
    if (!actual[i]) continue;
    const mismatch found = compare(graph, i, expected[i], actual[i]);
    if (found.count > 0 && (earliest.count == 0 || found.kernel < earliest.kernel))
      earliest = found;
  }
  return earliest.count == 0 ? SY_OK : explain(graph, &earliest, failure, error);
}

sy_status sy_check_canaries(const sy_kernel_graph *graph, const sy_image *image,
                            sy_failure *failure, sy_error *error) {
  int64_t address = 0;
  uint8_t expected = 0;
  if (!sy_image_find_damage(image, graph, &address, &expected)) return SY_OK;
  *failure = sy_wrong_value("stray_write", expected, image->bytes[address]);
  sy_fail(error, SY_ERROR_HARDWARE,
          "stray write outside the outputs: DRAM byte 0x%" PRIx64 " is %d, expected %d",
          (uint64_t)address, image->bytes[address], expected);

  const sy_tensor *below = NULL;
  int64_t offset = INT64_MAX;
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_home *home = &image->layout.homes[i];
    if (!home->in_dram || home->address > address || address - home->address >= offset) continue;
    below = &graph->tensors[i];
    offset = address - home->address;
  }
  if (!below) return SY_ERROR_HARDWARE;
  return sy_fail(error, SY_ERROR_HARDWARE, "%s (%" PRId64 " bytes after the start of %s)",
                 error->message, offset, below->name);
}
