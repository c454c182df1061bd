// The machine as the compiler sees it: how data lies in SRAM, and roughly how long work takes. The
// estimates choose blocks and order instructions. No result depends on them, and none is reported.
// They are integers, so that every platform compiles the same program.
#ifndef SY_HARNESS_COMPILER_TARGET_H
#define SY_HARNESS_COMPILER_TARGET_H

#include <stdbool.h>
#include <stdint.h>

#include "harness/graph/kernels.h"
#include "harness/machine/machine.h"

typedef struct {
  const sy_machine *machine;
  sy_geometry geometry;
  int64_t sram_bytes, line;
  int64_t band;           // rows of the array that one weight port feeds
  int64_t half;           // accumulator rows in each half
  int64_t byte_time;      // of DRAM, in 1/65536 cycles
  bool port_bound;        // the SRAM's banks limit transfers before the DRAM does
  int64_t access_time;    // of a vector group's load or write, in 1/16 cycles
  int64_t array_latency;  // from a matmul's last row to its retirement
  int64_t dram_latency;   // from a transfer's last request to its retirement
} sy_target;

sy_target sy_target_of(const sy_machine *machine);

// Whether the machine keeps this class of tensors in SRAM.
static inline bool sy_is_pinned(const sy_machine *machine, const sy_tensor *tensor) {
  if (tensor->role == SY_ROLE_TEMPORARY) return false;
  return tensor->traffic == SY_TRAFFIC_WEIGHTS ? machine->weights_in_sram
                                               : machine->activations_in_sram;
}

// A product of estimates. It saturates, far enough below 2^63 that dozens can be added.
static inline int64_t sy_times(int64_t a, int64_t b) {
  const int64_t limit = INT64_C(1) << 56;
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) || product > limit ? limit : product;
}

static inline int64_t sy_power_of_two_from(int64_t x) {
  return x <= 1 ? 1 : INT64_C(2) << (63 - __builtin_clzll((unsigned long long)x - 1));
}

// No row crosses more lines than it must. Rows that feed the array lie an odd number of lines
// apart, so that consecutive ones visit every bank.
int64_t sy_sram_pitch(const sy_target *target, int64_t row_bytes, bool feeds_array);

// Tiles along a side of `total` that is first cut into blocks.
int64_t sy_tile_count(int64_t total, int64_t block, int64_t tile);

int64_t sy_tile_cycles(const sy_target *target, int64_t m, bool transposed);
int64_t sy_vector_cycles(const sy_target *target, const sy_kernel *kernel, int64_t rows,
                         int64_t cols);
int64_t sy_transfer_cycles(const sy_target *target, int64_t rows, int64_t row_bytes);

// Whether the kernel has one value for each row, so that its rows can lie across the lanes.
bool sy_runs_across_lanes(const sy_kernel *kernel);

#endif
