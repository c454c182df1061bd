// What --trace writes: cycles.csv, timeline.json and grid.json. Logs that were never opened take
// every call and do nothing.
#ifndef SY_HARNESS_RUN_LOGS_H
#define SY_HARNESS_RUN_LOGS_H

#include "csim/device/frames.h"
#include "harness/report/cycle_log.h"
#include "harness/report/timeline.h"
#include "harness/run/plan.h"

// Starts as {0}.
typedef struct {
  const char *folder;  // borrowed
  sy_cycle_log *cycles;
  sy_timeline *timeline;
  sy_frames frames;
} sy_logs;

sy_status sy_logs_open(sy_logs *logs, const sy_plan *plan, const char *folder, sy_error *error);

// Call it before each graph runs, with the graph's job.
sy_status sy_logs_start_graph(sy_logs *logs, const sy_graph *graph, sy_job *job, sy_error *error);
sy_status sy_logs_add(sy_logs *logs, const sy_probe *cycles, size_t count, sy_error *error);

sy_status sy_logs_commit(sy_logs *logs, sy_error *error);
void sy_logs_free(sy_logs *logs);

#endif
