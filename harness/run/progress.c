// Estimates the time left from the share of the multiply-accumulates that is done.
#include "harness/run/progress.h"

#include <math.h>
#include <stdio.h>

#include "base/table.h"

#define FIRST_REPORT 2.0  // seconds
#define LONGEST_SILENCE 30.0
#define BETWEEN_ADVANCES 0.1

double sy_progress_macs_of(const sy_kernel_graph *graph) {
  double macs = 0;
  for (const sy_kernel *kernel = graph->kernels; kernel < graph->kernels + graph->kernel_count;
       kernel++) {
    macs += (double)kernel->rows * (double)sy_row_macs(kernel) * (double)(kernel->repeats + 1);
  }
  return macs;
}

double sy_progress_macs_in(const sy_probe *cycles, size_t count) {
  int64_t macs = 0;
  for (size_t i = 0; i < count; i++) macs += cycles[i].row_macs;
  return (double)macs;
}

void sy_progress_report(sy_progress *progress, const char *verb, const char *unit, double now) {
  const sy_notices *notices = &progress->notices;
  if (progress->next_report == 0) {
    progress->started = now;
    progress->next_report = now + (notices->advance ? BETWEEN_ADVANCES : FIRST_REPORT);
  }
  if (now < progress->next_report) return;
  const double elapsed = now - progress->started, share = progress->macs / progress->total_macs;
  if (notices->advance) {
    notices->advance(notices->context, unit, progress->steps, share);
    progress->next_report = now + BETWEEN_ADVANCES;
    return;
  }
  char estimate[64] = "";
  if (share > 0 && share <= 1) {
    const double left = elapsed / share - elapsed;
    const bool minutes = left >= 120;
    snprintf(estimate, sizeof estimate, ": %.0f%% done, about %.0f %s left", floor(100 * share),
             ceil(minutes ? left / 60 : left), minutes ? "min" : "s");
  }
  sy_notify(notices, "%s %s %s in %.0f s%s", verb, sy_grouped((int64_t)progress->steps).text, unit,
            elapsed, estimate);
  progress->next_report = now + fmin(elapsed, LONGEST_SILENCE);
}
