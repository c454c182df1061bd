// The part of a program that has been written but not yet dispatched.
#ifndef SY_CSIM_PREDICT_CYCLE_LOOKAHEAD_H
#define SY_CSIM_PREDICT_CYCLE_LOOKAHEAD_H

#include "csim/predict/outline.h"
#include "csim/predict/sizes.h"

enum {
  SY_LOOKAHEAD_SLOTS = 256,
  // Instructions that must be known for fetch to act as if it knew the program's length. The
  // shortest has two words, and the first may be in the decoder already.
  SY_LEAST_LOOKAHEAD = (SY_FETCH_BUFFER_BYTES + 2 * SY_FETCH_BURST_BYTES) / SY_WORD_BYTES / 2 + 2,
};

// Starts as zeros.
typedef struct {
  uint64_t written, dispatched;  // instructions
  uint64_t words;                // written
  bool complete;
  sy_outline outlines[SY_LOOKAHEAD_SLOTS];
} sy_lookahead;

// Returns whether the lookahead is now full, so that a model must run before the next instruction.
static inline bool sy_lookahead_add(sy_lookahead *lookahead, const sy_outline *outline) {
  lookahead->outlines[lookahead->written++ % SY_LOOKAHEAD_SLOTS] = *outline;
  lookahead->words += outline->words;
  return lookahead->written - lookahead->dispatched == SY_LOOKAHEAD_SLOTS;
}

// Whether a model may go on without hearing more of the program.
static inline bool sy_lookahead_suffices(const sy_lookahead *lookahead) {
  return lookahead->complete || lookahead->written - lookahead->dispatched >= SY_LEAST_LOOKAHEAD;
}

// The next instruction to dispatch.
static inline const sy_outline *sy_lookahead_next(const sy_lookahead *lookahead) {
  return &lookahead->outlines[lookahead->dispatched % SY_LOOKAHEAD_SLOTS];
}

#endif
