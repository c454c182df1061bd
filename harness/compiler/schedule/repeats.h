// Leaves repeats unexpanded, for a reader that wants only a program's timing. Once a loop over a
// product's blocks has run on its own for a while, a few of its iterations are written to stand for
// most of the rest, and those are left out.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_REPEATS_H
#define SY_HARNESS_COMPILER_SCHEDULE_REPEATS_H

#include "harness/compiler/schedule/loop_nest.h"

#define SY_BLOCK_LOOPS 4  // those of blocking.h, down to the blocks

// Counts that grow whenever another kernel has a turn, and whenever one could have had it.
typedef struct {
  int64_t turns, offers;
} sy_others;

typedef struct {
  // When the current iteration began
  int64_t instructions, ring_position, interruptions;
  int64_t calm;  // iterations in a row that nothing interrupted
  // Up to the row or column `end`, each iteration stands for `times`. Then `skip` are left out.
  int64_t times, end, skip;
} sy_loop_repeats;

// Of one kernel. Starts as zeros.
typedef struct {
  sy_loop_repeats loops[SY_BLOCK_LOOPS];
} sy_repeats;

// Call as each block begins. Returns how many blocks this one stands for, and moves the `next`
// block past any that are left out.
int64_t sy_repeats_begin_block(sy_repeats *repeats, const sy_mover *mover, const sy_loop_nest *nest,
                               sy_others others, sy_rect block, sy_rect *next);

#endif
