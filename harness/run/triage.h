// Triage: the cycle, the instruction and the PE where a failure began, and the waves around it.
#ifndef SY_HARNESS_RUN_TRIAGE_H
#define SY_HARNESS_RUN_TRIAGE_H

#include "harness/run/simulation.h"
#include "harness/run/spec.h"

// Like sy_simulate, and in lockstep if the spec's device has the monitor. Otherwise a wrong result
// is run again in lockstep, unless the spec declines or that model would take long to build. What
// lockstep finds is added to the message, and gives the failure its op and its cycle.
// `earlier_cycles` are those of the run's earlier graphs.
sy_status sy_simulate_and_triage(const sy_simulation *simulation, const sy_run_spec *spec,
                                 uint64_t earlier_cycles, sy_simulation_result *result,
                                 sy_divergence *divergence, sy_error *error);

// Sets a job's window of waves to the cycles that lead up to a failure, from before its row entered
// the array. A failure without a cycle gets the start of the run.
void sy_aim_waves(const sy_failure *failure, const sy_geometry *geometry, sy_job *job);

#endif
