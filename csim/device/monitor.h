// Turns what the monitor's taps and the DRAM see into the events of events.h.
#ifndef SY_CSIM_DEVICE_MONITOR_H
#define SY_CSIM_DEVICE_MONITOR_H

#include "csim/bus/backend.h"
#include "csim/bus/events.h"

// Start from {0}. It reports nothing until `listener` is set.
typedef struct {
  sy_listener listener;
  const sy_board *board;
  sy_status status;  // the listener's first complaint, after which it hears no more
  sy_error error;
  int64_t failed_cycle;

  uint64_t retired[SY_UNIT_COUNT];
  unsigned retiring;  // a bit for each unit, held back until its cycle's writes are out
  int64_t retiring_cycle;
  uint64_t stores;  // store instructions whose bursts have all been issued
  size_t bursts;    // issued so far
  uint64_t store_of_burst[2 * SY_DRAM_BURSTS];
} sy_monitor;

sy_taps sy_monitor_taps(sy_monitor *monitor);

// The bytes that the DRAM is writing for its current burst.
void sy_monitor_dram_write(sy_monitor *monitor, uint64_t address, const uint8_t *bytes,
                           size_t count);

// Reports what is held back. Call it between cycles.
void sy_monitor_flush(sy_monitor *monitor);

#endif
