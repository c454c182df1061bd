// A Hugging Face folder as float weights: it knows what each family calls its tensors.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H
#define SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H

#include "golden/float/layer.h"
#include "harness/models/checkpoint/safetensors.h"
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

// A decoder ends in logits, and an encoder in one embedding of its whole input.
static inline bool sy_is_decoder(const sy_checkpoint *checkpoint) {
  return checkpoint->transformer.layer.causal;
}

// These fill what the caller has allocated. A bias or a beta that the family lacks is left alone.
sy_status sy_checkpoint_layer(const sy_checkpoint *checkpoint, int64_t index,
                              const sy_float_layer *layer, sy_error *error);
// The one norm outside the layers: before them in an encoder, and after them in a decoder.
sy_status sy_checkpoint_norm(const sy_checkpoint *checkpoint, const sy_float_norm *norm,
                             sy_error *error);
sy_status sy_checkpoint_head(const sy_checkpoint *checkpoint, const sy_float_linear *head,
                             sy_error *error);

#define SY_MAX_EMBEDDINGS 3

// The first layer's input is the sum of this many embeddings: of the token, its position and its
// segment, which is always the first.
int sy_embedding_count(const sy_checkpoint *checkpoint);

// Adds embedding `which` of each of the pass's tokens to rows [rows x width].
sy_status sy_checkpoint_embed(const sy_checkpoint *checkpoint, int which, const sy_pass *pass,
                              const int64_t *tokens, float *rows, sy_error *error);

#endif
