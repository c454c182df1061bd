// Lockstep: each write that the chip makes is compared, as it lands, with what golden's interpreter
// says that its instruction writes. The device must be a model with `monitor`.
#ifndef SY_HARNESS_CHECK_LOCKSTEP_LOCKSTEP_H
#define SY_HARNESS_CHECK_LOCKSTEP_LOCKSTEP_H

#include "csim/device/device.h"
#include "harness/check/lockstep/divergence.h"

typedef struct sy_lockstep sy_lockstep;

// Copies the job's DRAM, and becomes its listener. `graph` names the ops, and `ports` has all that
// will come through the job's links. Either may be NULL.
sy_status sy_lockstep_attach(const sy_geometry *geometry, const sy_kernel_graph *graph,
                             const sy_link_streams *ports, sy_job *job, sy_lockstep **lockstep,
                             sy_error *error);
void sy_lockstep_close(sy_lockstep *lockstep);

// All zero until the checker has found something.
const sy_divergence *sy_lockstep_divergence(const sy_lockstep *lockstep);

// For a run that reached done, with or without a fault. Checks that the fault is the one that the
// program or the job's bus errors call for, that every instruction retired, and that the counters
// which the program alone decides are right.
sy_status sy_lockstep_finish(sy_lockstep *lockstep, const sy_outcome *outcome, sy_error *error);

// Runs a job with all of the above, and compares the whole DRAM afterward. A fault that was called
// for is a pass.
sy_status sy_lockstep_run(sy_device *device, const sy_geometry *geometry,
                          const sy_link_streams *ports, const sy_job *job, sy_outcome *outcome,
                          sy_interpreted *expected, sy_divergence *divergence, sy_error *error);

#endif
