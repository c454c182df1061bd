// Checks the chip's counters against every other witness: each other, the bus, the probe and the
// graph. A difference is SY_ERROR_HARDWARE.
#ifndef SY_HARNESS_CHECK_COUNTERS_H
#define SY_HARNESS_CHECK_COUNTERS_H

#include "harness/check/failure.h"
#include "harness/check/probe.h"
#include "harness/graph/kernels.h"

// What holds for any program.
sy_status sy_check_counters(const sy_outcome *outcome, const sy_probe_sums *sums,
                            sy_failure *failure, sy_error *error);

// What holds for a graph's program: each op's MACs, and the saturations that golden counted.
sy_status sy_check_work(const sy_kernel_graph *graph, uint64_t saturations,
                        const sy_outcome *outcome, const sy_probe_sums *sums, sy_failure *failure,
                        sy_error *error);

#endif
