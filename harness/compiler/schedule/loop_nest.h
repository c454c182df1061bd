// A kernel that is being compiled, and the instructions for its blocks.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_LOOP_NEST_H
#define SY_HARNESS_COMPILER_SCHEDULE_LOOP_NEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "harness/compiler/block/mapping.h"
#include "harness/compiler/schedule/mover.h"

typedef struct {
  const sy_kernel *kernel;
  const sy_blocking *blocking;
  sy_kernel_operands operands;
  sy_buffer *buffers[SY_MAX_USES];  // by operand: its tensor's, or NULL if that is streamed
  sy_buffer *reuse[2][2];           // for A and for W: the one in use, and the other
  sy_dependencies done;             // its instructions so far
  uint64_t uses, writes;            // a bit for each tensor, by the low bits of its number
  struct {
    int64_t rows, cols, cycles;
  } strip;  // the latest that was estimated
} sy_loop_nest;

// A block on its way through the accumulators.
typedef struct {
  sy_rect rect;
  int64_t acc;           // its first accumulator row
  sy_dependencies sums;  // its matmuls so far
  int64_t k;             // the next chunk starts here
  int64_t row;           // the next strip starts here
  bool eager;            // nothing else hides its loads or its stores, so they go in small parts
  int64_t gap;           // not 0: the next chunk should take about this many cycles, or fewer
} sy_block;

// Where the two panels that a block lies in cross.
sy_rect sy_panels_around(const sy_loop_nest *nest, sy_rect block);

sy_rect sy_first_block(const sy_loop_nest *nest);

// Moves on to the next block, or returns false after the last.
bool sy_next_block(const sy_loop_nest *nest, sy_rect *block);

// The positions around all the work that is left, when `block` is complete above `row`.
sy_rect sy_positions_left(const sy_loop_nest *nest, sy_rect block, int64_t row);

// Where the block's sum ends. That is 0 if the mask leaves nothing of the block.
int64_t sy_block_depth(const sy_loop_nest *nest, sy_rect block);

// The bytes of the operand `index` behind a block, and behind a range of the sum.
sy_piece sy_make_piece(const sy_loop_nest *nest, size_t index, sy_rect block, int64_t k_from,
                       int64_t k_to);

// Estimates for a block that has not begun.
typedef struct {
  int64_t ready_time;  // of the results that it reads
  int64_t loading;     // cycles to load its streamed inputs; 0 for a product
} sy_estimate;

sy_estimate sy_estimate_block(const sy_mover *mover, const sy_loop_nest *nest, sy_rect block);

int64_t sy_estimate_strip(const sy_target *target, sy_loop_nest *nest, int64_t rows, int64_t cols);

// Each adds one instruction with its transfers, and moves block->k or block->row on. `drained` is
// the last use of the block's accumulators.
void sy_add_chunk(sy_mover *mover, sy_loop_nest *nest, sy_block *block,
                  const sy_dependencies *drained);
void sy_add_strip(sy_mover *mover, sy_loop_nest *nest, sy_block *block);

// Each adds all instructions of one block: of a kernel that moves bytes through links (links.c),
// and of one that unfolds windows (unfold.c).
void sy_add_move(sy_mover *mover, sy_loop_nest *nest, sy_rect block);
void sy_add_unfolding(sy_mover *mover, sy_loop_nest *nest, sy_rect block);

#endif
