// What a blocking takes of the ring, and an estimate of its time.
#ifndef SY_HARNESS_COMPILER_BLOCK_COST_H
#define SY_HARNESS_COMPILER_BLOCK_COST_H

#include "harness/compiler/block/blocking.h"

// One size of block, with what all of its loop orders have in common.
typedef struct {
  const sy_problem *problem;
  sy_blocking shape;
  int64_t rows_of_blocks, columns_of_blocks;
  double drain_traffic;  // of all blocks
  sy_blocking *best;     // so far
} sy_trial;

// The bytes of an operand behind the kernel's first rows and columns, and the first k of its sum.
sy_rect sy_operand_part(const sy_problem *problem, size_t operand, int64_t rows, int64_t cols,
                        int64_t k);

// Whether A or W has a buffer, and so stays out of the ring.
bool sy_is_kept(const sy_problem *problem, const sy_blocking *blocking, size_t operand);

// What a chunk and a strip take of the ring.
int64_t sy_chunk_bytes(const sy_problem *problem, const sy_blocking *blocking, int64_t k);
int64_t sy_strip_bytes(const sy_problem *problem, int64_t rows, int64_t cols);

// DRAM time of all strips: their instructions, and the operands of their steps. A resident operand
// other than a matrix moves once for many strips, and is left out.
double sy_strip_traffic(const sy_problem *problem, const sy_blocking *blocking);

// Of a kernel without a product.
int64_t sy_cost_of_steps(const sy_problem *problem, const sy_blocking *blocking);

// No loop order for this size of block costs less.
double sy_least_cost(const sy_problem *problem, const sy_blocking *blocking);

// Returns whether the blocking is cheaper than the best. If so, its estimates have been set.
bool sy_estimate_product(const sy_trial *t, sy_blocking *blocking);

#endif
