// A Hugging Face folder as float weights, and its run in floating point.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H
#define SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H

#include "harness/models/checkpoint/safetensors.h"
#include "harness/models/transformer/stages.h"
#include "harness/models/transformer/transformer.h"

// Starts as {0}, and its tensors are closed also after a failure.
typedef struct {
  sy_transformer transformer;
  sy_safetensors tensors;
  const char *prefix;  // of the names of its tensors, but for the head's
} sy_checkpoint;

// It checks that every tensor is there with its shape, and reads none.
sy_status sy_checkpoint_open(const char *folder, sy_checkpoint *checkpoint, sy_error *error);

// Whether the files hold a layer beyond those that config.json counts.
bool sy_checkpoint_has_unused_layers(const sy_checkpoint *checkpoint);

// Fills the real weights of a stage's linears and norms, or only checks those that are NULL. A bias
// or a beta that the model lacks is left alone.
sy_status sy_checkpoint_read(const sy_checkpoint *checkpoint, int64_t stage,
                             const sy_operator_graph *graph, sy_error *error);

// Gives rows [rows x width] embedding `which` of each of the pass's tokens: of the token, its
// position, or its segment, which is always the first.
sy_status sy_checkpoint_embed(const sy_checkpoint *checkpoint, int which, const sy_pass *pass,
                              const int64_t *tokens, float *rows, sy_error *error);

// A run with one stage's weights in memory at a time.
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
