// The least that each unit must do for a graph, whatever the program. docs/outputs.md defines it.
#ifndef SY_HARNESS_COMPILER_FLOOR_H
#define SY_HARNESS_COMPILER_FLOOR_H

#include <stdint.h>

#include "harness/graph/kernels.h"
#include "harness/machine/machine.h"

typedef struct {
  int64_t array, vector, dram;  // cycles
  int64_t more_lanes, wider;    // `vector` with twice the lanes, and with twice the columns too
  int64_t read_bytes;           // of the inputs and the KV cache that start in DRAM
} sy_floor;

// Adds the floor of a plain lowering, which may be sampled.
void sy_floor_add(sy_floor *total, const sy_kernel_graph *graph, const sy_machine *machine);

#endif
