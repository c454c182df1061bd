// The part of a program that has been written but not yet dispatched.
#ifndef SY_CSIM_PREDICT_LOOKAHEAD_H
#define SY_CSIM_PREDICT_LOOKAHEAD_H

#include "csim/predict/outline.h"
#include "csim/predict/sizes.h"

enum {
  SY_PROGRAM_SLOTS = 256,
  // Instructions that must be known for fetch to act as if it knew the program's length. The
  // shortest has two words, and the first may be in the decoder already.
  SY_PROGRAM_LOOKAHEAD = (SY_FETCH_BUFFER_BYTES + 2 * SY_FETCH_BURST_BYTES) / SY_WORD_BYTES / 2 + 2,
};

// Starts as zeros.
typedef struct {
  uint64_t written, dispatched;  // instructions
  uint64_t words;                // written
  bool complete;
  sy_outline outlines[SY_PROGRAM_SLOTS];
} sy_program;

// Returns whether the program is now full, so that a model must run before the next instruction.
static inline bool sy_program_add(sy_program *program, const sy_instruction *instruction,
                                  int64_t times) {
  sy_outline *outline = &program->outlines[program->written++ % SY_PROGRAM_SLOTS];
  sy_outline_of(instruction, times, outline);
  program->words += outline->words;
  return program->written - program->dispatched == SY_PROGRAM_SLOTS;
}

// Whether a model may go on without hearing more of the program.
static inline bool sy_program_is_known(const sy_program *program) {
  return program->complete || program->written - program->dispatched >= SY_PROGRAM_LOOKAHEAD;
}

// The instruction `ahead` of the next one to dispatch.
static inline const sy_outline *sy_program_next(const sy_program *program, uint64_t ahead) {
  return &program->outlines[(program->dispatched + ahead) % SY_PROGRAM_SLOTS];
}

#endif
