// Seeded random programs, which use every field of every instruction.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_RANDOM_PROGRAM_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_RANDOM_PROGRAM_H

#include "base/random.h"
#include "harness/campaigns/regress/assembler.h"

// Instructions all work in one small part of SRAM and of the accumulators, so that they often
// depend on each other, and the rest of both stays poisoned.
typedef struct {
  sy_random random;
  sy_geometry geometry;
  int64_t sram, sram_bytes;  // the part of SRAM, at least 1 KiB
  int64_t acc, acc_rows;     // the part of the accumulators
  unsigned tables;           // a bit for each table that steps may read
} sy_generator;

// Both ends are included. C leaves the order of a call's arguments, of an operator's operands and
// of an initializer's members to the compiler, so each draw needs a statement of its own, or a seed
// would give other cases with another compiler.
static inline int64_t sy_draw(sy_generator *gen, int64_t low, int64_t high) {
  return sy_random_range(&gen->random, low, high);
}
static inline bool sy_one_in(sy_generator *gen, int64_t odds) { return sy_draw(gen, 1, odds) == 1; }

// From 1 to `most`, and often at or beside a multiple of `unit`.
int64_t sy_draw_extent(sy_generator *gen, int64_t unit, int64_t most);

// Fills a part of the chip's memories, works there for about `length` instructions, and stores that
// part of SRAM.
void sy_assemble_random(sy_assembler *assembler, uint64_t seed, int64_t length);

// The same in steps, for a program that has more in it.
sy_generator sy_random_program_open(sy_assembler *assembler, uint64_t seed);
void sy_random_program_add(sy_assembler *assembler, sy_generator *gen);
void sy_random_program_close(sy_assembler *assembler, const sy_generator *gen);

// Adds a load or a store of rows of at most 1 KiB, and draws all but its extent and its DRAM side.
void sy_assemble_random_transfer(sy_assembler *assembler, sy_generator *gen, int64_t opcode,
                                 sy_transfer transfer);

#endif
