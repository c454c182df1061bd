// Word of a long simulation or prediction, with an estimate of the time left. A short one stays
// silent.
#ifndef SY_HARNESS_RUN_PROGRESS_H
#define SY_HARNESS_RUN_PROGRESS_H

#include <stdint.h>

#include "base/notices.h"
#include "csim/device/device.h"
#include "harness/graph/kernels.h"

// Starts with only its notices set.
typedef struct {
  sy_notices notices;
  uint64_t steps;               // cycles simulated, or instructions predicted
  double macs, total_macs;      // there is no estimate while more are done than the total
  double started, next_report;  // seconds; 0 before the first step
} sy_progress;

double sy_progress_macs_of(const sy_kernel_graph *graph);
double sy_progress_macs_in(const sy_probe *cycles, size_t count);

// Reports if that is due. `verb` and `unit` make "simulated 1,000 cycles".
void sy_progress_report(sy_progress *progress, const char *verb, const char *unit, double now);

#endif
