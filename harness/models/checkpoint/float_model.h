// Runs a checkpoint in floating point, with one stage's weights in memory at a time.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_FLOAT_MODEL_H
#define SY_HARNESS_MODELS_CHECKPOINT_FLOAT_MODEL_H

#include "harness/models/checkpoint/checkpoint.h"

// Starts as {0} but for the first four, and is freed also after a failure.
typedef struct {
  const sy_checkpoint *checkpoint;
  sy_layer layer;
  sy_pass pass;  // without a past
  const int64_t *tokens;
  // Of the last stage that ran:
  sy_stage stage;
  sy_stage_parameters parameters;
  sy_arena arena;
  sy_reference reference;
  float *result;
} sy_float_model;

// Refuses `what` if it cannot run with `more` bytes beside it. The logits are not counted.
sy_status sy_float_model_check_memory(const sy_float_model *model, int64_t more, int64_t limit,
                                      const char *what, sy_error *error);

// The stages run in order, from SY_EMBEDDING_STAGE on. Without `logits`, a decoder's head stops
// before its linear.
sy_status sy_float_model_run(sy_float_model *model, int64_t stage, bool logits, sy_error *error);

void sy_float_model_free(sy_float_model *model);

#endif
