// Tells a hang from a long instruction. It allows each instruction many times the cycles that its
// extent can need, not counting those in which the chip could only wait for DRAM. Since it asks for
// retired instructions, and not for activity, it also catches a unit that works without end.
#ifndef SY_CSIM_DEVICE_WATCHDOG_H
#define SY_CSIM_DEVICE_WATCHDOG_H

#include "csim/device/device.h"

#define SY_WATCHDOG_PERIOD 8192  // cycles between two looks

// The chip's registers of those names, read in this order.
typedef struct {
  uint32_t dispatched;
  uint32_t unit_status[SY_UNIT_COUNT], unit_oldest[SY_UNIT_COUNT];
} sy_progress_registers;

// Start from {0} with the geometry and the job set.
typedef struct {
  const sy_geometry *geometry;
  const sy_job *job;
  int64_t progress;  // the most instructions dispatched plus retired that it has seen
  int64_t since;     // the chip's own cycles at that time
  int64_t allowed;   // how many more it may take; 0: not yet worked out
} sy_watchdog;

// Fails with an account of what each unit waits for. `own_cycles` leaves out waiting for DRAM.
sy_status sy_watchdog_look(sy_watchdog *watchdog, const sy_progress_registers *registers,
                           int64_t cycle, int64_t own_cycles, sy_error *error);

#endif
