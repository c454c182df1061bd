// A trial whose failure is traced to where it began.
#ifndef SY_HARNESS_RUN_LOCATED_H
#define SY_HARNESS_RUN_LOCATED_H

#include "harness/check/lockstep/divergence.h"
#include "harness/run/plan.h"
#include "harness/run/trial.h"

// Like sy_trial_run, and in lockstep if the plan's device has the monitor. Otherwise a wrong result
// is run again in lockstep, unless the plan declines or that model would take long to build. What
// lockstep finds is added to the message, and gives the failure its op and its cycle.
// `earlier_cycles` are those of the run's earlier graphs.
sy_status sy_trial_run_located(const sy_trial *trial, const sy_plan *plan, uint64_t earlier_cycles,
                               sy_trial_result *result, sy_divergence *divergence, sy_error *error);

#endif
