#include "harness/compiler/lower/interleave.h"

#include <stdlib.h>
#include <string.h>

#include "harness/compiler/operands.h"

// A part lasts about as long as this many kernels of the other run, so that a window holds several.
// A narrow one would spend its time on resuming its reduction.
enum { KERNELS_PER_PART = SY_WINDOW / 4, FEWEST_TILES = 4 };

static void shift_columns(sy_view *view, int64_t first) {
  if (view->kind == SY_VIEW_MATRIX || view->kind == SY_VIEW_PER_COL) view->col += first;
}

static sy_kernel columns_of(sy_kernel kernel, int64_t first, int64_t most) {
  kernel.resumes = first > 0;
  kernel.continues = first + most < kernel.cols;
  kernel.cols = sy_min(most, kernel.cols - first);
  shift_columns(&kernel.w, first);
  shift_columns(&kernel.out, first);
  for (size_t i = 0; i < kernel.inputs; i++) shift_columns(&kernel.in[i], first);
  return kernel;
}

// The cycles that kernels keep the vector unit busy beyond the array, or else the array beyond the
// vector unit. Those are what the two runs can hide of each other.
static double excess_of(const sy_target *target, const sy_kernel *from, const sy_kernel *end,
                        bool of_vector) {
  double cycles = 0;
  for (; from < end; from++) {
    const int64_t lead =
        sy_array_cycles(target, from) - sy_vector_cycles(target, from, from->rows, from->cols);
    cycles += (double)sy_max(of_vector ? -lead : lead, 1);
  }
  return cycles;
}

void sy_interleave(sy_kernel_graph *graph, const sy_target *target, size_t first, size_t second) {
  const size_t count = graph->kernel_count - first;
  sy_kernel *old = graph->out_of_memory ? NULL : malloc(count * sizeof *old);
  graph->out_of_memory = !old;
  if (!old) return;
  memcpy(old, &graph->kernels[first], count * sizeof *old);
  graph->kernel_count = first;
  const sy_kernel *const middle = old + (second - first), *const end = old + count, *other = middle;
  const double own_total = excess_of(target, old, middle, false);
  const double other_total = excess_of(target, middle, end, true);
  const double part_cycles = own_total * KERNELS_PER_PART / (double)(end - middle);
  double own_done = 0, other_done = 0;
  for (sy_kernel *kernel = old; kernel < middle; kernel++) {
    kernel->repeats = end[-1].repeats;
    kernel->filler = sy_array_cycles(target, kernel) >
                     2 * sy_vector_cycles(target, kernel, kernel->rows, kernel->cols);
    const double share = part_cycles / excess_of(target, kernel, kernel + 1, false);
    const int64_t unit = FEWEST_TILES * target->geometry.cols;
    const bool whole = kernel->k == 0 || kernel->w_transposed || share >= 1;
    const int64_t most =
        whole ? kernel->cols : sy_round_up((int64_t)(share * (double)kernel->cols) + 1, unit);
    for (int64_t col = 0; col < kernel->cols; col += most) {
      const sy_kernel part = columns_of(*kernel, col, most);
      for (; other < end && other_done * own_total < own_done * other_total; other++) {
        other_done += excess_of(target, other, other + 1, true);
        sy_kernel_graph_add_kernel(graph, other);
      }
      own_done += excess_of(target, &part, &part + 1, false);
      sy_kernel_graph_add_kernel(graph, &part);
    }
  }
  while (other < end) sy_kernel_graph_add_kernel(graph, other++);
  free(old);
}
