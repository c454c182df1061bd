// The figures of a run, summed over its graphs.
#ifndef SY_HARNESS_RUN_TALLY_H
#define SY_HARNESS_RUN_TALLY_H

#include <stdint.h>

#include "base/array.h"
#include "harness/graph/graph.h"
#include "harness/run/trial.h"

typedef struct {
  sy_op op;  // owns its name
  sy_op_figures figures;
  size_t last_graph;  // that added to it, counted from 1
} sy_tally_op;

// Starts as {0}.
typedef struct {
  uint64_t counters[SY_COUNTER_COUNT];
  SY_ARRAY(sy_tally_op) ops;
  size_t graphs;
  bool ops_stay_apart;  // also those of different graphs
  uint64_t checked_elements, wrapped_sums, output_hash;
  double sim_seconds, golden_seconds;
} sy_tally;

// An op joins one of its name from an earlier graph. Those of one graph always stay apart.
sy_status sy_tally_add(sy_tally *tally, const sy_graph *graph, const sy_trial_result *result,
                       sy_error *error);
void sy_tally_free(sy_tally *tally);

#endif
