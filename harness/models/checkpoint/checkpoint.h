// A Hugging Face folder as float weights.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H
#define SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H

#include "harness/models/checkpoint/safetensors.h"
#include "harness/models/transformer/stages.h"
#include "harness/models/transformer/transformer.h"

// Starts as {0}, and is closed also after a failure.
typedef struct {
  sy_transformer transformer;
  sy_safetensors tensors;
  const char *prefix;  // of the names of its tensors, but for the head's
} sy_checkpoint;

// It checks that every tensor is there with its shape, and reads none.
sy_status sy_checkpoint_open(const char *folder, sy_checkpoint *checkpoint, sy_error *error);
void sy_checkpoint_close(sy_checkpoint *checkpoint);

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

#endif
