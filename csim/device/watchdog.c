// Tells a hang from a long instruction.
#include <inttypes.h>

#include "base/integers.h"
#include "base/text.h"
#include "csim/device/driver.h"
#include "csim/device/walk.h"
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

// Cycles of an SRAM access that starts anywhere.
static int64_t access_cycles(const sy_geometry *geometry, int64_t bytes) {
  return sy_ceil_div(sy_ceil_div(bytes, sy_line_bytes(geometry)) + 1, geometry->banks);
}

static int64_t transfer_cycles(const sy_geometry *geometry, const sy_transfer *transfer) {
  const int64_t beats = sy_ceil_div(transfer->bytes, geometry->bus_bytes) + 4;
  return transfer->rows * beats * (1 + access_cycles(geometry, geometry->bus_bytes));
}

// As if each tile were loaded, streamed and drained alone, with every access in conflict.
static int64_t matmul_cycles(const sy_geometry *geometry, const sy_matmul *matmul) {
  const int64_t tiles =
      sy_ceil_div(matmul->k, geometry->rows) * sy_ceil_div(matmul->n, geometry->cols);
  return tiles * (2 * matmul->m + 4 * (geometry->rows + geometry->cols) + 32);
}

static bool is_dense(const sy_operand *operand) {
  return operand->col_stride == sy_type_bytes(operand->type);
}

static int64_t vector_cycles(const sy_geometry *geometry, const sy_instruction *instruction) {
  const sy_vector *vector = &instruction->vector;
  bool wide =
      (is_dense(&instruction->out) || !vector->store) && instruction->out.space != SY_SPACE_TABLE;
  for (int64_t i = 0; i < vector->inputs; i++) {
    const sy_operand *in = &instruction->in[i];
    wide &= is_dense(in) || in->col_stride == 0 || in->space == SY_SPACE_ACC;
  }
  const int64_t lanes = wide ? sy_min(geometry->lanes, geometry->cols) : 1;
  const int64_t groups = 2 * sy_ceil_div(vector->cols, lanes) + 4;
  return vector->rows * groups *
         (vector->steps + (vector->inputs + 2) * access_cycles(geometry, 4 * geometry->lanes));
}

static int64_t instruction_cycles(const sy_geometry *geometry, const sy_instruction *instruction) {
  switch (instruction->header.opcode) {
    case SY_OPCODE_MATMUL:
      return matmul_cycles(geometry, &instruction->matmul);
    case SY_OPCODE_VECTOR:
      return vector_cycles(geometry, instruction);
    default:
      return transfer_cycles(geometry, &instruction->transfer);
  }
}

// The sum over the units, because one can keep another from its banks.
static int64_t allowance(const sy_watchdog *watchdog, const sy_progress_registers *registers) {
  int64_t cycles = SY_WATCHDOG_PERIOD;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    sy_instruction instruction;
    if (executing(registers->unit_status[unit]) &&
        find_instruction(watchdog->job, registers->unit_oldest[unit], &instruction)) {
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
    sy_text_printf(text, ": waits for no other unit, and never starts");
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
