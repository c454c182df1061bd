#include "harness/campaigns/regress/assembler.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"

// clang-format off
const int32_t sy_corners[SY_CORNERS] = {
    0, 1, -1, 2, -3, 31, 32, 62, 63,                       // small values, and shifts
    127, 128, -128, -129, 255, 256,                        // the ends of 8 bits
    32767, 32768, -32768, -32769,                          // and of 16
    46341, 1 << 30, INT32_MAX, INT32_MIN + 1, INT32_MIN};  // and of 32, first as a square
// clang-format on

// Uniform bytes alone would make nearly every int32 huge, and nearly every step saturate.
static uint32_t data_word(sy_random *random, int64_t flavour) {
  static const uint8_t extremes[] = {0x80, 0x7f, 0xff, 0x00};
  const uint64_t bits = sy_random_next(random);
  switch (flavour) {
    case 0:
      return (uint32_t)sy_corners[bits % SY_CORNERS];
    case 1:
      return (uint32_t)((int32_t)(uint32_t)bits >> (bits >> 59));
    case 2:
      return extremes[bits & 3] * 0x01010101U;
    default:
      return (uint32_t)bits;
  }
}

sy_status sy_place_test_program(const sy_words *words, uint64_t seed, sy_job *job,
                                sy_error *error) {
  sy_random random = {seed};
  // Anywhere in a 4 KiB page, so that fetches meet its end.
  job->program_address = SY_DATA_BYTES + 256 * (uint64_t)sy_random_range(&random, 0, 15);
  job->program_words = words->count;
  job->dram_bytes = (size_t)sy_round_up((int64_t)(job->program_address + 8 * words->count), 256);
  job->dram = calloc(job->dram_bytes, 1);
  if (!job->dram) return sy_out_of_memory(error);
  int64_t flavour = 0;
  for (size_t at = 0; at < SY_DATA_BYTES; at += 4) {
    if (at % 32 == 0) flavour = sy_random_range(&random, 0, 6);
    const uint32_t word = data_word(&random, flavour);
    memcpy(job->dram + at, &word, sizeof word);
  }
  memcpy(job->dram, sy_corners, sizeof sy_corners);
  if (words->count > 0) memcpy(job->dram + job->program_address, words->items, 8 * words->count);
  return SY_OK;
}

void sy_assembler_open(sy_assembler *assembler, const sy_geometry *geometry, sy_words *words) {
  assembler->words = words;
  assembler->status =
      sy_hazards_open(&assembler->hazards, geometry, SY_DATA_BYTES, &assembler->error);
}

sy_status sy_assembler_close(sy_assembler *assembler, sy_error *error) {
  sy_hazards_close(&assembler->hazards);
  if (assembler->status != SY_OK) *error = assembler->error;
  return assembler->status;
}

void sy_assemble_words(sy_assembler *assembler, const uint64_t *words, size_t count) {
  for (size_t i = 0; i < count && assembler->status == SY_OK; i++) {
    assembler->status = SY_PUSH(assembler->words, words[i], &assembler->error);
  }
}

// A wait that earlier ones imply is left out, so that the chip is tested on implying it.
static void tighten_waits(const sy_hazards *hazards, sy_instruction *instruction) {
  sy_header *header = &instruction->header;
  int64_t *waits[SY_UNIT_COUNT] = {&header->wait_load, &header->wait_matmul, &header->wait_vector,
                                   &header->wait_store};
  int64_t needed[SY_UNIT_COUNT];
  sy_hazards_needed_waits(hazards, instruction, needed);
  for (int unit = SY_UNIT_COUNT - 1; unit >= 0; unit--) {
    const int64_t must_retire = (int64_t)hazards->order.units[unit].count - needed[unit];
    if (sy_order_next(&hazards->order, instruction).retired[unit] < must_retire) {
      *waits[unit] = needed[unit];
    }
  }
}

static sy_status add(sy_assembler *assembler, sy_instruction *instruction, sy_error *error) {
  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  sy_memory memory = SY_MEMORY_SRAM;
  if (!sy_hazards_in_range(&assembler->hazards, instruction, &memory)) {
    return sy_fail(error, SY_ERROR_INPUT, "the test program does not fit this machine's %s space",
                   sy_memory_name(memory));
  }
  if (instruction->header.opcode != SY_OPCODE_BARRIER)
    tighten_waits(&assembler->hazards, instruction);
  SY_TRY(sy_encode(instruction, words, error));
  SY_TRY(sy_hazards_add(&assembler->hazards, instruction, error));
  sy_assemble_words(assembler, words, sy_instruction_words(instruction));
  return assembler->status;
}

void sy_assemble_with_waits(sy_assembler *assembler, sy_instruction instruction) {
  if (assembler->status == SY_OK)
    assembler->status = add(assembler, &instruction, &assembler->error);
}

void sy_assemble(sy_assembler *assembler, sy_instruction instruction) {
  sy_header *header = &instruction.header;
  header->wait_load = header->wait_matmul = header->wait_vector = header->wait_store = SY_NO_WAIT;
  sy_assemble_with_waits(assembler, instruction);
}

void sy_assemble_load(sy_assembler *assembler, sy_transfer transfer) {
  sy_assemble(assembler, (sy_instruction){.header.opcode = SY_OPCODE_LOAD, .transfer = transfer});
}

void sy_assemble_store(sy_assembler *assembler, sy_transfer transfer) {
  sy_assemble(assembler, (sy_instruction){.header.opcode = SY_OPCODE_STORE, .transfer = transfer});
}

void sy_assemble_matmul(sy_assembler *assembler, sy_matmul matmul) {
  sy_assemble(assembler, (sy_instruction){.header.opcode = SY_OPCODE_MATMUL, .matmul = matmul});
}
