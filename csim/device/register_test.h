// A test of the register port that goes beyond what running a program needs.
#ifndef SY_CSIM_DEVICE_REGISTER_TEST_H
#define SY_CSIM_DEVICE_REGISTER_TEST_H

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
} sy_register_test;

// After reset: the reset values, byte strobes, and which of all addresses answer with an error.
sy_status sy_test_idle_registers(sy_register_test *test);

// Just after the start of a long program: starts it again, which must have no effect, and polls
// the units' progress. `hash` sums up every value that was read.
sy_status sy_test_running_registers(sy_register_test *test, uint64_t *hash);

// After a program that ended without a fault. `done` stays set.
sy_status sy_test_finished_registers(sy_register_test *test, uint64_t *hash);

#endif
