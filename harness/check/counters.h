// Checks the chip's counters against every other witness: each other, the bus, the probe and the
// graph. A difference is SY_ERROR_HARDWARE.
#ifndef SY_HARNESS_CHECK_COUNTERS_H
#define SY_HARNESS_CHECK_COUNTERS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "csim/device/device.h"
#include "harness/check/failure.h"
#include "harness/graph/kernels.h"

// What the probe charged to one op.
typedef struct {
  uint64_t cycles, macs;
  uint64_t cycles_by_state[SY_STATE_COUNT];
  uint64_t dram_bytes;  // that are for it, which the program tells and not the probe
} sy_op_figures;

// The probe's samples, summed. Starts as zeros, with room for the ops.
typedef struct {
  sy_op_figures *ops;
  size_t op_count;
  sy_op_figures others;  // charged to an op from op_count on
  uint64_t active_pes;
  uint64_t dram_read_bytes, dram_write_bytes, sram_read_bytes, sram_write_bytes;
} sy_probe_sums;

void sy_probe_sums_add(sy_probe_sums *sums, const sy_probe *cycles, size_t count);

// The context of an observer that sums the samples and passes them on.
typedef struct {
  sy_probe_sums sums;
  sy_observer next;
  size_t last_op;
} sy_probe_watcher;

sy_status sy_probe_watch(void *watcher, const sy_probe *cycles, size_t count, sy_error *error);

void sy_op_figures_add(sy_op_figures *total, const sy_op_figures *part);

// What holds for any program.
sy_status sy_check_counters(const sy_outcome *outcome, const sy_probe_sums *sums,
                            sy_failure *failure, sy_error *error);

// What holds for a graph's program: each op's MACs, and the saturations that golden counted.
sy_status sy_check_work(const sy_kernel_graph *graph, uint64_t saturations,
                        const sy_outcome *outcome, const sy_probe_sums *sums, sy_failure *failure,
                        sy_error *error);

#endif
