// Runs a checkpoint in floating point, with one layer's weights in memory at a time.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_REFERENCE_H
#define SY_HARNESS_MODELS_CHECKPOINT_REFERENCE_H

#include "harness/models/checkpoint/checkpoint.h"

typedef struct {
  const sy_checkpoint *checkpoint;
  sy_arena arena;  // free it also after a failure
  sy_float_values values;
  sy_float_layer layer;  // the last that ran
  sy_float_norm norm;
  sy_float_linear head;
} sy_reference;

// About how much memory these functions need, without the result of sy_reference_finish.
int64_t sy_reference_bytes(const sy_checkpoint *checkpoint, const sy_pass *pass);

// Leaves the first layer's input in values.stream. The pass has no past.
sy_status sy_reference_start(sy_reference *reference, const sy_checkpoint *checkpoint,
                             const sy_pass *pass, const int64_t *tokens, sy_error *error);

sy_status sy_reference_layer(sy_reference *reference, int64_t index, sy_error *error);

// For a decoder: applies the last norm to values.stream, and reads the head's weights.
sy_status sy_reference_reach_head(sy_reference *reference, sy_error *error);

// After the last layer of one sequence: gives a decoder's logits [tokens x vocabulary], or an
// encoder's embedding [width]. They live in the arena.
sy_status sy_reference_finish(sy_reference *reference, float **result, sy_error *error);

#endif
