// Takes a run's graphs through a system of several chips. Golden evaluates each graph whole, as for
// one chip, and the chips' results together must equal that.
#ifndef SY_HARNESS_RUN_SYSTEM_SYSTEM_H
#define SY_HARNESS_RUN_SYSTEM_SYSTEM_H

#include "harness/run/system/timetable.h"
#include "harness/run/system/transfers.h"

// What a chip's experts have done for a microbatch in the layer at hand.
typedef struct {
  uint64_t cycles;
  int64_t bytes;
  sy_text results;
} sy_expert_load;

// Starts as {0} but for `system`, and the spec and the result of `sets`.
typedef struct {
  const sy_system *system;  // the spec's, with what the workload has added
  sy_sets sets;
  sy_timetable timetable;
  uint64_t reported;               // cycles
  bool in_pass;                    // more graphs of the pass follow
  sy_ring_id stream_ring;          // which then has the stream
  SY_ARRAY(sy_expert_load) loads;  // by microbatch and chip
} sy_system_run;

// As sy_simulate, or without `settings` as sy_predict_graph. The result's counters and ops are sums
// over the chips, but for the cycles: those of a whole pass count for its last graph. It adds the
// floor to the run's itself.
sy_status sy_system_run_graph(sy_system_run *run, sy_kernel_graph *graph,
                              const sy_simulation *settings, sy_simulation_result *part,
                              sy_error *error);

// Turns the run's sums of cycles into means over the chips, and frees the rest.
void sy_system_run_close(sy_system_run *run);

#endif
