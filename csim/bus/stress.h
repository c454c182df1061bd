// Legal but awkward behaviour of the chip's surroundings.
#ifndef SY_CSIM_BUS_STRESS_H
#define SY_CSIM_BUS_STRESS_H

#include <stdbool.h>
#include <stdint.h>

// All zero: none. It changes the cycles of a run and, bus errors apart, never its results.
typedef struct {
  uint64_t seed;
  int stall_percent;       // 0 to 99: each channel stalls in up to this share of the cycles
  int64_t extra_latency;   // each burst takes up to this many cycles more
  bool reorder;            // read data of the two IDs overtakes and interleaves
  bool wait_for_both;      // AWREADY and WREADY stay low until AWVALID and WVALID are both high
  uint64_t failing_read;   // this read burst gets a bus error, counted from 1
  uint64_t failing_write;  // the same for a write burst
  uint64_t reset_cycle;    // reset the chip in this cycle, restore the DRAM and run again
  bool rerun;              // run the program to its end, restore the DRAM and run it with no reset
  bool test_registers;  // see csim/device/register_test.h. Needs a program of some hundred cycles
  uint64_t dram_base;   // a multiple of 4 KiB: move the DRAM there, and the program's addresses
  bool wait_for_valid;  // each READY of the memory rises only after its VALID, for one transfer
  bool one_at_a_time;   // as that, and the memory ends a burst before it accepts any other
  bool early_ready;     // the register master raises RREADY and BREADY with its request
  bool flip_inputs;  // invert each input between clock edges: no output may follow. Not in SystemC
} sy_stress;

#endif
