// A whole run: a workload's graphs, each simulated and checked, or predicted. It prints nothing,
// and reports progress through the spec's notices.
#ifndef SY_HARNESS_RUN_RUN_H
#define SY_HARNESS_RUN_RUN_H

#include "harness/run/result.h"
#include "harness/run/spec.h"

// A graph that the chip is about to run.
typedef struct {
  size_t index;  // from 0, among the programs of the first chip
  const sy_kernel_graph *graph;
  const sy_image *image;    // NULL in a prediction
  const sy_text *assembly;  // the user's own program, if that is what the image holds, or NULL
} sy_graph_start;

// Each function may be NULL. Anything but SY_OK from one ends the run.
typedef struct {
  // Once the input has proved good. It may name a folder for the waves and the workload's files.
  sy_status (*begin)(void *context, const char **folder, sy_error *error);
  // It may set the job's `frames` and `accesses`. A prediction calls this and `see` only if it
  // traces addresses, and has no probes: `cycles` is NULL. Neither is called for a graph that a
  // worker simulates, and a spec that asks for logs or programs has no workers.
  sy_status (*start_graph)(void *context, const sy_graph_start *start, sy_job *job,
                           sy_error *error);
  sy_status (*see)(void *context, const sy_probe *cycles, size_t count, sy_error *error);
  // Once a graph has been simulated or predicted.
  sy_status (*end_graph)(void *context, size_t index, const sy_graphs *graphs, sy_error *error);
  void *context;
} sy_run_observer;

// The result holds when the status is SY_OK or SY_ERROR_HARDWARE, and must always be freed.
sy_status sy_run(const sy_run_spec *spec, const sy_run_observer *observer, sy_run_result *result,
                 sy_error *error);

#endif
