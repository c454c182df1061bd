// Word of a long simulation, with an estimate of the time left. A short one stays silent.
#ifndef SY_HARNESS_RUN_PROGRESS_H
#define SY_HARNESS_RUN_PROGRESS_H

#include <stddef.h>
#include <stdint.h>

#include "csim/device/device.h"
#include "harness/graph/graph.h"

typedef struct {
  sy_notices notices;
  uint64_t cycles, macs, total_macs;
  double started, next_report;  // seconds; 0 before the first cycle
} sy_progress;

sy_progress sy_progress_start(const sy_graph *graph, sy_notices notices);
void sy_progress_add(sy_progress *progress, const sy_probe *cycles, size_t count, double now);

#endif
