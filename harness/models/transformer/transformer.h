// Describes a transformer, from a built-in name or from a Hugging Face config.json.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_TRANSFORMER_H
#define SY_HARNESS_MODELS_TRANSFORMER_TRANSFORMER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "golden/float/shape.h"

// The longest sum that int32 holds whatever its terms, and so the limit on every width and context.
#define SY_MAX_SUM_LENGTH 65536

typedef enum { SY_FAMILY_BERT, SY_FAMILY_GPT2, SY_FAMILY_LLAMA } sy_family;

typedef struct {
  sy_family family;
  sy_layer_shape layer;
  int64_t layers;
  int64_t vocabulary;
  int64_t positions;  // the longest context that it was trained for
  // Attention within a window is not built, so a run must be short enough to fit one window.
  int64_t window;          // tokens, or 0 for none
  const char *window_key;  // the setting that gave it
  // Only a checkpoint needs the rest, which a built-in description leaves at 0.
  int64_t segments;  // kinds of sentence that BERT has an embedding for
  bool attention_bias, ffn_bias;
  bool tied_head;  // one stored tensor may serve as both the output head and the token embeddings
} sy_transformer;

// What a family fixes, and its usual epsilon and activation. Every size is 0.
sy_layer_shape sy_family_traits(sy_family family);

// `name` is a built-in name, a config.json, or a folder that holds one.
sy_status sy_transformer_find(const char *name, sy_transformer *transformer, sy_error *error);

sy_status sy_transformer_read(const char *config_path, sy_transformer *transformer,
                              sy_error *error);

// Fails when a context of this many tokens does not fit the model's window.
sy_status sy_check_window(const sy_transformer *transformer, int64_t tokens, sy_error *error);

#endif
