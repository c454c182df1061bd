// Reads a program in memory, an instruction at a time.
#ifndef SY_CSIM_DEVICE_WALK_H
#define SY_CSIM_DEVICE_WALK_H

#include <string.h>

#include "golden/isa/instruction.h"

// Decodes the instruction at word `*at` of a program, which may lie at any address, and moves `*at`
// past it. Returns false at the end, and at an instruction that is not legal.
static inline bool sy_next_instruction(const void *program, size_t length, size_t *at,
                                       sy_instruction *x) {
  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  const size_t count =
      length - *at < SY_MAX_INSTRUCTION_WORDS ? length - *at : SY_MAX_INSTRUCTION_WORDS;
  sy_error illegal;
  if (count == 0) return false;
  memcpy(words, (const uint8_t *)program + 8 * *at, 8 * count);
  if (sy_decode(words, count, x, &illegal) != SY_OK) return false;
  *at += (size_t)x->header.words;
  return true;
}

#endif
