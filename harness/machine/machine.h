// A machine: the chip, its DRAM, and how programs use them.
#ifndef SY_HARNESS_MACHINE_MACHINE_H
#define SY_HARNESS_MACHINE_MACHINE_H

#include <stdbool.h>

#include "csim/bus/timing.h"
#include "golden/isa/geometry.h"

typedef struct {
  sy_geometry geometry;
  sy_dram_timing dram;
  bool overlap;
  bool weights_in_sram;      // placed before the counters start
  bool activations_in_sram;  // inputs placed before they start, outputs fetched after they stop
  int64_t weight_bits;       // 8 or 4
  double clock_mhz;
} sy_machine;

static inline double sy_machine_seconds(const sy_machine *machine, uint64_t cycles) {
  return (double)cycles / (machine->clock_mhz * 1e6);
}

#endif
