#include "harness/compiler/lower/interleave.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/compiler/operands.h"

// Each window holds a few parts. One with a reduction is wider, or it would spend its time on
// resuming that.
enum { KERNELS_PER_PART = SY_ISSUE_WINDOW / 8, FEWEST_PARTS = 16, REDUCED_TILES = 4 };

static void shift_columns(sy_view *view, int64_t first) {
  if (view->kind == SY_VIEW_MATRIX || view->kind == SY_VIEW_PER_COL) view->col += first;
}

static sy_kernel columns_of(sy_kernel kernel, int64_t first, int64_t most) {
  kernel.resumes |= first > 0;
  kernel.continues |= first + most < kernel.cols;
  kernel.cols = sy_min(most, kernel.cols - first);
  shift_columns(&kernel.w, first);
  shift_columns(&kernel.out, first);
  for (size_t i = 0; i < kernel.inputs; i++) shift_columns(&kernel.in[i], first);
  return kernel;
}

// The cycles for which a kernel would keep the array busy beyond the vector unit. Negative if the
// vector unit is the busier.
static double array_lead(const sy_target *target, const sy_kernel *kernel) {
  return (double)(sy_array_cycles(target, kernel) -
                  sy_vector_cycles(target, kernel, kernel->rows, kernel->cols));
}

static double gap_in(const sy_target *target, const sy_kernel *kernels, const sy_mixture *m,
                     size_t host) {
  return host >= m->closed && host < m->open
             ? 0
             : fmax(-array_lead(target, &kernels[host - m->fillers]), 0);
}

size_t sy_interleave(sy_kernel_graph *graph, const sy_target *target, sy_mixture m) {
  const size_t count = graph->kernel_count - m.fillers;
  sy_kernel *old = graph->out_of_memory ? NULL : malloc(count * sizeof *old);
  graph->out_of_memory = !old;
  if (!old) return 0;
  memcpy(old, &graph->kernels[m.fillers], count * sizeof *old);
  graph->kernel_count = m.fillers;
  sy_kernel *const hosts = old + (m.hosts - m.fillers);
  double all_leads = 1, all_gaps = 0, leads = 0, gaps = 0;
  for (const sy_kernel *filler = old; filler < hosts; filler++)
    all_leads += fmax(array_lead(target, filler), 0);
  for (size_t host = m.hosts; host < m.end; host++) all_gaps += gap_in(target, old, &m, host);
  const double parts =
      fmax((double)(m.end - m.hosts - (m.open - m.closed)) / (double)KERNELS_PER_PART,
           (double)FEWEST_PARTS);
  size_t host = m.hosts;
  for (sy_kernel *filler = old; filler < hosts; filler++) {
    const double lead = array_lead(target, filler);
    filler->repeats = old[m.end - 1 - m.fillers].repeats;
    filler->filler = lead > 0;
    int64_t most = filler->cols;
    if (lead * parts > all_leads) {
      const int64_t tiles =
          filler->reduction != SY_REDUCTION_NONE ? REDUCED_TILES : 1 + target->geometry.cols % 2;
      most = sy_round_up((int64_t)((double)most * all_leads / parts / lead) + 1,
                         tiles * target->geometry.cols);
    }
    for (int64_t col = 0; col < filler->cols; col += most) {
      // A part goes before the host in whose gap it begins.
      for (; host < m.end && (gaps + gap_in(target, old, &m, host)) * all_leads <= leads * all_gaps;
           host++) {
        gaps += gap_in(target, old, &m, host);
        sy_kernel_graph_add_kernel(graph, &old[host - m.fillers]);
      }
      const sy_kernel part = columns_of(*filler, col, most);
      leads += fmax(array_lead(target, &part), 0);
      sy_kernel_graph_add_kernel(graph, &part);
    }
  }
  for (; host < m.fillers + count; host++)
    sy_kernel_graph_add_kernel(graph, &old[host - m.fillers]);
  free(old);
  return graph->kernel_count - (m.fillers + count - m.end);
}
