// A sweep: a run for each point, each in a process of its own, with the results in a journal.
#ifndef SY_HARNESS_CAMPAIGNS_SWEEP_SWEEP_H
#define SY_HARNESS_CAMPAIGNS_SWEEP_SWEEP_H

#include "base/workers/shard.h"
#include "harness/campaigns/sweep/axes.h"
#include "harness/workloads/workload.h"

typedef struct {
  const sy_workload *workload;
  const sy_axes *axes;
  const char *executable, *data_dir;
  sy_notices notices;
  size_t jobs;
  sy_batch_shard shard;
} sy_sweep;

// Builds the model of every point, of all shards, and runs nothing.
sy_status sy_sweep_build(const sy_sweep *sweep, sy_error *error);

// Runs the shard's points that have not yet passed in `out_dir`, and appends the summaries of all
// its points, each with its values under `point`. One that fails does not fail this function,
// unless all are refused for one cause.
sy_status sy_sweep_run(const sy_sweep *sweep, const char *out_dir, json_t *summaries,
                       sy_error *error);

// SY_OK if no summary is a failure. Otherwise the hardware's fault goes before the environment's,
// and that before the input's.
sy_status sy_sweep_verdict(const json_t *summaries);

#endif
