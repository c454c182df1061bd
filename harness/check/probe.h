// The probe's samples, summed by op and by state.
#ifndef SY_HARNESS_CHECK_PROBE_H
#define SY_HARNESS_CHECK_PROBE_H

#include <stddef.h>
#include <stdint.h>

#include "csim/device/device.h"

extern const char *const sy_state_names[SY_STATE_COUNT];

// The state with the most cycles. Ties go to the earlier state.
sy_state sy_commonest_state(const uint64_t cycles_by_state[SY_STATE_COUNT]);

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

#endif
