// Seeded random programs, which use every field of every instruction.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_RANDOM_PROGRAM_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_RANDOM_PROGRAM_H

#include "harness/campaigns/regress/assembler.h"

// Fills a part of the chip's memories, works there for about `length` instructions, and stores that
// part of SRAM.
void sy_assemble_random(sy_assembler *assembler, uint64_t seed, int64_t length);

#endif
