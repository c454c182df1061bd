// Lockstep for a graph's trial, and the waves around what it finds.
#ifndef SY_HARNESS_RUN_LOCKSTEP_TRIAL_H
#define SY_HARNESS_RUN_LOCKSTEP_TRIAL_H

#include "harness/check/lockstep/divergence.h"
#include "harness/run/trial.h"

// Like sy_trial_run, on a model with `monitor`. A failure is in both the result and the divergence.
sy_status sy_lockstep_trial(const sy_trial *trial, sy_trial_result *result,
                            sy_divergence *divergence, sy_error *error);

// Sets a job's window of waves to the cycles that lead up to a failure, from before its row entered
// the array. A failure without a cycle gets the start of the run.
void sy_aim_waves(const sy_failure *failure, const sy_geometry *geometry, sy_job *job);

#endif
