// How a kernel is cut up, and in what order. From the outside in, the loops are:
//
//   panels of rows, panels of columns, rows of blocks, blocks, then chunks of the sum
//
// A block fills accumulators, and leaves them in strips of rows.
#ifndef SY_HARNESS_COMPILER_BLOCK_BLOCKING_H
#define SY_HARNESS_COMPILER_BLOCK_BLOCKING_H

#include <stdbool.h>
#include <stdint.h>

#include "harness/compiler/operands.h"
#include "harness/compiler/target.h"

// SRAM in which a kernel keeps part of A or W for as long as it reads that part again.
typedef struct {
  int64_t count;   // 0, 1, or 2 so that one loads while the other is read
  int64_t extent;  // rows of A, or columns of W, each with the whole of the sum
  int64_t pitch, bytes;
} sy_reuse_buffers;

typedef struct {
  int64_t panel_rows, panel_cols;  // multiples of m and n
  int64_t m, n, k, strip;
  bool both_halves;           // a block needs more than half of the accumulators
  bool cramped;               // the room or the ring may have held it back
  sy_reuse_buffers reuse[2];  // of A and of W
  int64_t strip_bytes;        // that a strip of a product takes of the ring
  int64_t cost;               // estimated cycles, plus a share of what they hide, to settle ties
  int64_t spare_dram;         // cycles in which it leaves the DRAM idle
} sy_blocking;

// The latest answers for one target, since a graph repeats a few shapes. It starts as zeros.
typedef struct {
  uint64_t hashes[2048];
  sy_blocking blockings[2048];
} sy_blocking_cache;

// What to block: a kernel, and what the kernels around it leave to it.
typedef struct {
  const sy_target *target;
  sy_blocking_cache *cache;
  const sy_kernel *kernel;
  sy_kernel_operands operands;
  bool resident[SY_MAX_USES];  // by operand: its tensor has a place in SRAM
  bool loads[SY_MAX_USES];     // by operand: its bytes move between DRAM and SRAM at least once
  int64_t ring_bytes;          // at least
  int64_t task_bytes;          // of the ring, for one chunk or strip
  int64_t room;                // for reuse buffers
  int64_t neighbour_cycles;    // of vector kernels that can overlap it only row by row
  int64_t head_start;          // DRAM time that its loads can have before it starts
  int64_t above;               // sizes of block that can cost this or less are passed over
  bool last;                   // no later product hides its last stores
} sy_problem;

// Any problem has a blocking when a task may use this much of the ring.
#define SY_MIN_TASK_BYTES 128

// The cost is INT64_MAX if every size is passed over.
sy_blocking sy_block_product(const sy_problem *problem);

// For a kernel without a product. Blocks stay within `grain` rows, or columns when `sideways`.
sy_blocking sy_block_steps(const sy_problem *problem, int64_t grain, bool sideways);

// How many rows a product completes at a time.
static inline int64_t sy_blocking_grain(const sy_blocking *blocking, const sy_kernel *kernel) {
  return blocking->panel_cols >= kernel->cols ? blocking->m : blocking->panel_rows;
}

static inline int64_t sy_reuse_bytes(const sy_blocking *blocking) {
  const sy_reuse_buffers *a = &blocking->reuse[SY_A], *w = &blocking->reuse[SY_W];
  return a->count * a->bytes + w->count * w->bytes;
}

#endif
