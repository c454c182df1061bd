// A model's weights as floats: those of a Hugging Face folder, or seeded ones.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H
#define SY_HARNESS_MODELS_CHECKPOINT_CHECKPOINT_H

#include "harness/models/checkpoint/safetensors.h"
#include "harness/models/transformer/transformer.h"
#include "harness/models/transformer/walk.h"

// Starts as {0}, and its tensors are closed also after a failure.
typedef struct {
  sy_transformer transformer, encoder;
  sy_safetensors tensors;
  const char *prefix;  // of the names of most of its tensors
  bool seeded;         // and without tensors
  uint64_t seed;
} sy_checkpoint;

// It checks that every tensor is there with its shape, and reads none.
sy_status sy_checkpoint_open(const char *folder, sy_checkpoint *checkpoint, sy_error *error);
void sy_checkpoint_seed(const sy_transformer *model, uint64_t seed, sy_checkpoint *checkpoint);

static inline const sy_transformer *sy_stack_at(const sy_checkpoint *checkpoint, sy_place place) {
  return place.in_encoder ? &checkpoint->encoder : &checkpoint->transformer;
}

// The model's encoder if it has one, or else the model itself.
static inline const sy_transformer *sy_first_stack(const sy_checkpoint *checkpoint) {
  return sy_has_encoder(&checkpoint->transformer) ? &checkpoint->encoder : &checkpoint->transformer;
}

// A walk through it that has yet to start.
sy_walk sy_checkpoint_walk(const sy_checkpoint *checkpoint, sy_layer form, bool with_values);

// Whether the files hold a layer beyond those that config.json counts.
bool sy_checkpoint_has_unused_layers(const sy_checkpoint *checkpoint);

// Fills the real weights of a stage's operators, or only checks those that are NULL. A bias or a
// beta that the model lacks is left alone.
sy_status sy_checkpoint_read(const sy_checkpoint *checkpoint, sy_place place,
                             const sy_operator_graph *graph, sy_error *error);

// Finds the table of an embedding, or with `others` its second.
sy_status sy_checkpoint_table(const sy_checkpoint *checkpoint, sy_place place, int which,
                              bool others, sy_stored_tensor *table, sy_error *error);
int64_t sy_embedding_rows(const sy_transformer *model, int which);

// Fills input `which` of the embedding stage that a walk is at. A segment is always the first.
sy_status sy_checkpoint_embed(const sy_checkpoint *checkpoint, const sy_walk *walk, int which,
                              float *rows, sy_error *error);

#endif
