// Tells a hang from a long instruction.
#include <inttypes.h>

#include "base/integers.h"
#include "base/text.h"
#include "csim/device/driver.h"
#include "csim/device/walk.h"
#include "csim/predict/volume.h"
#include "golden/isa/format.h"

enum { MARGIN = 4 };  // over estimates that are already pessimistic

static unsigned unretired(uint32_t status) { return status & 0xff; }
static bool executing(uint32_t status) { return status >> 8 & 1; }
static bool waits_for(uint32_t status, int unit) { return status >> (12 + unit) & 1; }

static bool find_instruction(const sy_job *job, uint32_t index, sy_instruction *instruction) {
  if (job->program_address > job->dram_bytes) return false;
  const uint64_t in_dram = (job->dram_bytes - job->program_address) / sizeof(uint64_t);
  const size_t length = job->program_words < in_dram ? job->program_words : in_dram;
  size_t at = 0;
  while (sy_next_instruction(job->dram + job->program_address, length, &at, instruction)) {
    if (index-- == 0) return true;
  }
  return false;
}

uint32_t sy_first_unretired(const sy_progress_registers *registers, int unit) {
  return unretired(registers->unit_status[unit]) ? registers->unit_oldest[unit]
                                                 : registers->dispatched;
}

bool sy_find_executing(const sy_job *job, const sy_progress_registers *registers, int unit,
                       sy_instruction *instruction) {
  return executing(registers->unit_status[unit]) &&
         find_instruction(job, registers->unit_oldest[unit], instruction);
}

// As if every port of its unit asked for the same bank, with the widest access, out of line.
static int64_t instruction_cycles(const sy_geometry *geometry, const sy_instruction *instruction) {
  const sy_sizes sizes = sy_sizes_of(geometry, &(sy_dram_timing){0});
  sy_outline outline;
  sy_outline_of(instruction, 1, &outline);
  if (outline.unit == SY_NO_UNIT) return 0;
  const int64_t ports = 1 + (outline.unit == SY_UNIT_MATMUL ? sizes.weight_ports : 1);
  const int64_t widest = sy_max(geometry->bus_bytes, 4 * geometry->lanes);
  const int64_t access = 1 + sy_ceil_div(widest, sy_line_bytes(geometry) * geometry->banks);
  return (int64_t)sy_volume_of(&sizes, &outline).work * ports * access;
}

// The sum over the units, because one can keep another from its banks.
static int64_t allowance(const sy_watchdog *watchdog, const sy_progress_registers *registers) {
  int64_t cycles = SY_WATCHDOG_PERIOD;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    sy_instruction instruction;
    if (sy_find_executing(watchdog->job, registers, unit, &instruction)) {
      cycles += MARGIN * instruction_cycles(watchdog->geometry, &instruction);
    }
  }
  return cycles;
}

static void describe_unit(const sy_job *job, const sy_progress_registers *registers, int unit,
                          sy_text *text) {
  const uint32_t status = registers->unit_status[unit];
  sy_text_printf(text, "\n  %-6s  ", sy_unit_names[unit]);
  if (unretired(status) == 0) {
    sy_text_printf(text, "idle: waits for an instruction");
    return;
  }
  sy_instruction instruction;
  sy_text_printf(text, "%u unretired, from instruction %" PRIu32, unretired(status),
                 registers->unit_oldest[unit]);
  if (find_instruction(job, registers->unit_oldest[unit], &instruction)) {
    sy_text_printf(text, " (op %" PRId64 ")", instruction.header.op);
  }
  const char *separator = executing(status) ? "; the next waits for " : ": waits for ";
  if (executing(status)) sy_text_printf(text, ": started, and never finishes");
  if (!executing(status) && status >> 12 == 0) {
    sy_text_printf(text,
                   ": waits for no other unit, and never starts. If it does with --define "
                   "SYSTOLE_FREE_CLOCKS, its clock gate's Linger is too short");
  }
  for (int other = 0; other < SY_UNIT_COUNT; other++) {
    if (!waits_for(status, other)) continue;
    sy_text_printf(text, "%s%s", separator, sy_unit_names[other]);
    separator = " and ";
  }
}

static sy_status hang(const sy_watchdog *watchdog, const sy_progress_registers *registers,
                      int64_t cycle, const char *cause, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    describe_unit(watchdog->job, registers, unit, &text);
  }
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "the chip hangs: by cycle %" PRId64 " it has dispatched %" PRIu32
                 " instructions, %s%s",
                 cycle, registers->dispatched, cause, sy_text_string(&text));
}

sy_status sy_watchdog_look(sy_watchdog *watchdog, const sy_progress_registers *registers,
                           int64_t cycle, int64_t own_cycles, sy_error *error) {
  if (registers->dispatched > watchdog->job->program_words) {
    return hang(watchdog, registers, cycle, "more than the program holds", error);
  }
  int64_t progress = 2 * (int64_t)registers->dispatched;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    progress -= unretired(registers->unit_status[unit]);
  }
  if (progress > watchdog->progress) {
    watchdog->progress = progress;
    watchdog->since = own_cycles;
    watchdog->allowed = 0;
  }
  if (own_cycles - watchdog->since <= sy_max(watchdog->allowed, SY_WATCHDOG_PERIOD)) return SY_OK;
  watchdog->allowed = allowance(watchdog, registers);
  if (own_cycles - watchdog->since <= watchdog->allowed) return SY_OK;
  return hang(watchdog, registers, cycle, "and has stopped retiring them", error);
}
