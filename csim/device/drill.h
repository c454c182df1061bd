// A workout of the register port that goes beyond what running a program needs.
#ifndef SY_CSIM_DEVICE_DRILL_H
#define SY_CSIM_DEVICE_DRILL_H

#include "base/error.h"
#include "base/random.h"
#include "csim/bus/board.h"

typedef struct {
  sy_board *board;
  // Makes one access, whose answer is then in board->access. A refusal is no failure.
  sy_status (*access)(void *context, bool write, uint32_t offset, uint32_t value);
  void *context;
  sy_random random;
  sy_error *error;
} sy_drill;

// After reset: the reset values, byte strobes, and which of all addresses answer with an error.
sy_status sy_drill_idle_chip(sy_drill *drill);

// Just after the start of a long program: starts it again, which must have no effect, and polls
// the units' progress. `hash` sums up every value that was read.
sy_status sy_drill_running_chip(sy_drill *drill, uint64_t *hash);

// After a program that ended without a fault. `done` stays set.
sy_status sy_drill_finished_chip(sy_drill *drill, uint64_t *hash);

#endif
