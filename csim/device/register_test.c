// A test of the register port.
#include <inttypes.h>

#include "base/integers.h"
#include "csim/device/driver.h"

enum { ADDRESSES = 0x1000, POLLS = 40, RUNNING = 1, DONE = 2 };

static const struct {
  uint32_t offset, bits;
} stored[] = {{SY_REG_PROGRAM_LOW, 0xffffff00},
              {SY_REG_PROGRAM_HIGH, 0xffff},
              {SY_REG_PROGRAM_WORDS, 0xffffffff}};

// Every access has its own timing, and its own low address bits, which the chip must ignore.
static sy_status expect_answer(sy_host *d, bool write, uint32_t offset, uint32_t value,
                               unsigned strobe, bool accepted) {
  sy_register_master *master = &d->board->master;
  *master = (sy_register_master){.unstrobed = (uint8_t)(~strobe & 0xf), .noisy = true};
  master->data_lag = (int)sy_random_range(&d->random, -3, 3);
  master->ready_lag = (int)sy_random_range(&d->random, 0, 3);
  const uint32_t low_bits = (uint32_t)sy_random_range(&d->random, 0, 3);
  const sy_status status = sy_try_register(d, write, offset + low_bits, value);
  *master = (sy_register_master){0};
  SY_TRY(status);
  if (d->board->access.refused != accepted) return SY_OK;
  return sy_fail(d->error, sy_blame_chip(d, "bus"), "the chip %s a %s of its address 0x%03" PRIx32,
                 accepted ? "refused" : "accepted", write ? "write" : "read", offset);
}

static sy_status expect_value(sy_host *d, uint32_t offset, uint32_t expected, bool accepted) {
  SY_TRY(expect_answer(d, false, offset, 0, 0, accepted));
  const uint32_t value = d->board->access.value;
  if (value == expected) return SY_OK;
  return sy_fail(d->error, sy_blame_chip(d, "bus"),
                 "the chip's address 0x%03" PRIx32 " reads 0x%" PRIx32 " instead of 0x%" PRIx32,
                 offset, value, expected);
}

static sy_status check_map(sy_host *d) {
  for (uint32_t offset = 0; offset < ADDRESSES; offset += 4) {
    const bool counter =
        offset >= SY_REG_COUNTERS && offset < SY_REG_COUNTERS + 8 * SY_COUNTER_COUNT;
    const bool exists = counter || offset < SY_REG_UNIT_OLDEST + 4 * SY_UNIT_COUNT;
    const bool constant =
        offset < SY_REG_CONTROL || (offset >= SY_REG_ROWS && offset < SY_REG_UNIT_STATUS);
    const bool writable = offset == SY_REG_CONTROL ||
                          (offset >= SY_REG_PROGRAM_LOW && offset <= SY_REG_PROGRAM_WORDS);
    if (!writable) SY_TRY(expect_answer(d, true, offset, UINT32_MAX, 0xf, false));
    if (!constant) SY_TRY(expect_value(d, offset, 0, exists));
  }
  return SY_OK;
}

static sy_status check_strobes(sy_host *d) {
  uint32_t values[SY_LENGTH(stored)] = {0};
  for (unsigned strobe = 0; strobe < 16; strobe++) {
    uint32_t mask = 0;
    for (unsigned byte = 0; byte < 4; byte++) mask |= (strobe >> byte & 1) * 0xff << 8 * byte;
    for (size_t i = 0; i < SY_LENGTH(stored); i++) {
      const uint32_t value = (uint32_t)sy_random_next(&d->random);
      SY_TRY(expect_answer(d, true, stored[i].offset, value, strobe, true));
      values[i] = ((values[i] & ~mask) | (value & mask)) & stored[i].bits;
    }
    for (size_t i = 0; i < SY_LENGTH(stored); i++) {
      SY_TRY(expect_value(d, stored[i].offset, values[i], true));
    }
  }
  return SY_OK;
}

sy_status sy_test_idle_registers(sy_host *d) {
  SY_TRY(check_map(d));
  SY_TRY(check_strobes(d));
  // Without its strobe, the start bit starts nothing.
  SY_TRY(expect_answer(d, true, SY_REG_CONTROL, UINT32_MAX, 0xe, true));
  return expect_value(d, SY_REG_STATUS, 0, true);
}

static sy_status poll(sy_host *d) {
  for (uint32_t offset = SY_REG_DISPATCHED; offset < SY_REG_UNIT_OLDEST + 4 * SY_UNIT_COUNT;
       offset += 4) {
    SY_TRY(expect_answer(d, false, offset, 0, 0, true));
    d->outcome->polled = sy_random_next(&(sy_random){d->outcome->polled + d->board->access.value});
  }
  return SY_OK;
}

sy_status sy_test_running_registers(sy_host *d) {
  SY_TRY(expect_value(d, SY_REG_STATUS, RUNNING, true));
  SY_TRY(poll(d));
  if (d->board->running) {
    SY_TRY(expect_answer(d, true, SY_REG_CONTROL, SY_CONTROL_START | SY_CONTROL_WAIT, 1, true));
  }
  for (int i = 0; i < POLLS && d->board->running; i++) SY_TRY(poll(d));
  return SY_OK;
}

sy_status sy_test_finished_registers(sy_host *d) {
  SY_TRY(poll(d));
  // Only its own bit clears `done`, and only with its strobe.
  SY_TRY(expect_answer(d, true, SY_REG_CONTROL, SY_CONTROL_CLEAR_DONE, 0xe, true));
  SY_TRY(expect_answer(d, true, SY_REG_CONTROL, SY_CONTROL_WAIT, 0xf, true));
  return expect_value(d, SY_REG_STATUS, DONE, true);
}
