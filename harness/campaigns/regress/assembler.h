// A test program: instruction words, and the seeded DRAM that they run on.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_ASSEMBLER_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_ASSEMBLER_H

#include <stdint.h>

#include "base/array.h"
#include "csim/device/device.h"
#include "csim/device/walk.h"
#include "golden/interpreter/hazards.h"

// DRAM starts with SY_CORNERS int32 values at the edges of the arithmetic, whatever the seed.
// Seeded data follows up to SY_DATA_BYTES, and then the program.
#define SY_CORNERS 24
#define SY_DATA_BYTES 65536

extern const int32_t sy_corners[SY_CORNERS];

typedef SY_ARRAY(uint64_t) sy_words;

// Sets the job's DRAM, which the caller frees, and its program.
sy_status sy_place_test_program(const sy_words *words, uint64_t seed, sy_job *job, sy_error *error);

// Writes a program that is free of races, by giving each instruction the waits that it needs. A
// failure is remembered until it is closed.
typedef struct {
  sy_words *words;
  sy_hazards hazards;
  sy_status status;
  sy_error error;
} sy_assembler;

void sy_assembler_open(sy_assembler *assembler, const sy_geometry *geometry, sy_words *words);
sy_status sy_assembler_close(sy_assembler *assembler, sy_error *error);

// Replaces the instruction's waits with the loosest that are safe.
void sy_assemble(sy_assembler *assembler, sy_instruction instruction);

// Keeps its waits, and tightens only those that are not safe.
void sy_assemble_with_waits(sy_assembler *assembler, sy_instruction instruction);

// Adds words as they are. Only more of the same may follow.
void sy_assemble_words(sy_assembler *assembler, const uint64_t *words, size_t count);

// Shorthands, with the loosest waits.
void sy_assemble_load(sy_assembler *assembler, sy_transfer transfer);
void sy_assemble_store(sy_assembler *assembler, sy_transfer transfer);
void sy_assemble_matmul(sy_assembler *assembler, sy_matmul matmul);

static inline sy_transfer sy_one_row(int64_t dram, int64_t sram, int64_t bytes) {
  const sy_transfer transfer = {.dram = dram, .rows = 1, .sram = sram, .bytes = bytes};
  return transfer;
}

#endif
