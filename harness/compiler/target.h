// The machine as the compiler sees it: how data lies in SRAM, and roughly how long work takes. The
// estimates choose blocks and order instructions. No result depends on them, and none is reported.
// They start from the cycle model's figures, and add what banks cost on average. Their arithmetic
// is all exactly rounded, so that every platform compiles the same program.
#ifndef SY_HARNESS_COMPILER_TARGET_H
#define SY_HARNESS_COMPILER_TARGET_H

#include <stdbool.h>
#include <stdint.h>

#include "csim/predict/sizes.h"
#include "harness/graph/kernels.h"
#include "harness/machine/machine.h"

#define SY_MAX_EXTENT 65535  // of an instruction

typedef struct {
  const sy_machine *machine;
  sy_geometry geometry;
  sy_sizes sizes;
  int64_t sram_bytes, line;
  int64_t half;           // accumulator rows in each half
  double byte_cycles;     // of the DRAM
  double beat_cycles;     // of a DMA, with the banks that it loses
  double word_cycles;     // of the DRAM, to fetch a word of the program
  bool port_bound;        // the SRAM's banks limit transfers before the DRAM does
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

// A product and a sum of estimates. They saturate, far enough below 2^63 that dozens can be added.
static inline int64_t sy_times(int64_t a, int64_t b) {
  const int64_t limit = INT64_C(1) << 56;
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) || product > limit ? limit : product;
}

static inline int64_t sy_plus(int64_t a, int64_t b) { return sy_times(a + b, 1); }

static inline int64_t sy_whole_cycles(double cycles) {
  return cycles < 0x1p56 ? (int64_t)(cycles + 0.5) : INT64_C(1) << 56;
}

// The time of two stages that overlap. Queues are short, so one that is nearly as slow as the other
// holds it up.
static inline double sy_slower_stage(double a, double b) {
  const double slower = a > b ? a : b, ratio = (a > b ? b : a) / slower;
  return slower * (1 + ratio * ratio * ratio * ratio / 16);
}

static inline int64_t sy_power_of_two_from(int64_t x) {
  return x <= 1 ? 1 : INT64_C(2) << (63 - __builtin_clzll((unsigned long long)x - 1));
}

// The smallest multiple of `unit` that cuts `whole` into as few parts as `most` does.
static inline int64_t sy_even_part(int64_t whole, int64_t most, int64_t unit) {
  if (most >= whole) return whole;
  if (most < unit) return most;
  return sy_round_up(sy_ceil_div(whole, sy_ceil_div(whole, most / unit * unit)), unit);
}

// The next below x of 1, 2, 3, 4, 6, 8, 12 and so on.
static inline int64_t sy_step_down(int64_t x) {
  const int64_t power = sy_power_of_two_from(x) / 2;
  return power + power / 2 < x ? power + power / 2 : power;
}

// No row crosses more lines than it must. Rows that feed the array lie an odd number of lines
// apart, so that consecutive ones visit every bank, and long ones never in neighbouring banks.
int64_t sy_sram_pitch(const sy_target *target, int64_t row_bytes, bool feeds_array);

// Tiles along a side of `total` that is first cut into blocks.
int64_t sy_tile_count(int64_t total, int64_t block, int64_t tile);

// The rows of A that keep the array busy for as long as a tile of W takes to arrive.
static inline int64_t sy_balance(const sy_target *target) {
  const int64_t bytes = target->geometry.rows * target->geometry.cols;
  return target->machine->weights_in_sram ? target->geometry.rows
                                          : sy_whole_cycles((double)bytes * target->byte_cycles);
}

// How much of a side a mask leaves to the average block of m rows.
static inline int64_t sy_unmasked(const sy_mask *mask, int64_t side, int64_t rows, int64_t m) {
  return mask->on ? sy_clamp(mask->length + mask->step * (rows + m - 2) / 2, 1, side) : side;
}

// How much the array's ports are in the vector unit's way: 1 for a bank in every cycle.
double sy_array_pressure(const sy_target *target, int64_t m, int64_t a_pitch, int64_t w_pitch);

// What a vector instruction's time depends on, besides its kernel and its size.
typedef struct {
  int64_t out_bytes;  // of an element
  double pressure;
  double array_cycles;  // that can run beside it; negative for as many as it takes alone
} sy_strip_context;

int64_t sy_strip_cycles(const sy_target *target, const sy_kernel *kernel, int64_t rows,
                        int64_t cols, sy_strip_context context);

int64_t sy_tile_cycles(const sy_target *target, int64_t m, bool transposed);
// What each matmul takes besides, for each tile of its columns.
int64_t sy_sums_drain_cycles(const sy_target *target, int64_t m);
// The same as sy_strip_cycles, in the context that is usual for the kernel.
int64_t sy_vector_cycles(const sy_target *target, const sy_kernel *kernel, int64_t rows,
                         int64_t cols);

// Of one instruction that moves elements of so many bytes, beside the array.
int64_t sy_copy_cycles(const sy_target *target, int64_t rows, int64_t cols, int64_t bytes);

// To load or store one row that starts on a beat, in pieces.
double sy_row_cycles(const sy_target *target, int64_t row_bytes, int64_t piece_bytes, bool loads);
int64_t sy_transfer_cycles(const sy_target *target, int64_t rows, int64_t row_bytes);

// What one transfer through a link may take of the link's beats, and of the SRAM. It is the same
// for all chips of one kind.
int64_t sy_link_piece_bytes(const sy_target *target);
// The bytes of so many may be on their way in each direction. They never fill a link's buffer.
#define SY_PIECES_IN_FLIGHT 12
int64_t sy_link_cycles(const sy_target *target, int64_t bytes);

// Whether the kernel has one value for each row, so that its rows can lie across the lanes.
bool sy_runs_across_lanes(const sy_kernel *kernel);

#endif
