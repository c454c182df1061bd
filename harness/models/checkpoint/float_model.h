// Runs a checkpoint in floating point, with one stage's weights in memory at a time.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_FLOAT_MODEL_H
#define SY_HARNESS_MODELS_CHECKPOINT_FLOAT_MODEL_H

#include "harness/models/checkpoint/checkpoint.h"

// Starts as {0} but for the first three, and is freed also after a failure.
typedef struct {
  const sy_checkpoint *checkpoint;
  sy_walk walk;
  bool stops_before_logits;  // of the vocabulary, which calibration does not need
  // Of the last stage that ran:
  sy_place place;
  sy_stage stage;
  sy_stage_parameters parameters;
  sy_arena arena;
  sy_reference reference;
  float *result;
} sy_float_model;

// The pass has no past. Refuses `what` if it cannot run in `limit` bytes with `more` beside it.
sy_status sy_float_model_start(sy_float_model *model, const sy_model_input *input, int64_t more,
                               int64_t limit, const char *what, sy_error *error);

// Runs the next stage.
sy_status sy_float_model_step(sy_float_model *model, sy_error *error);

void sy_float_model_free(sy_float_model *model);

#endif
