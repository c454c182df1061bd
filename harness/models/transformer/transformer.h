// Describes a transformer, from a built-in name or from a Hugging Face config.json.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_TRANSFORMER_H
#define SY_HARNESS_MODELS_TRANSFORMER_TRANSFORMER_H

#include "base/error.h"
#include "harness/models/families/family.h"

// `name` is a built-in name, a config.json, or a folder that holds one.
sy_status sy_transformer_find(const char *name, sy_transformer *transformer, sy_error *error);

sy_status sy_transformer_read(const char *config_path, sy_transformer *transformer,
                              sy_error *error);

// The encoder that a decoder attends to, as a model of its own. Zeros if there is none.
sy_transformer sy_encoder_of(const sy_transformer *model);

// Fails where we have the real model's work, but not its values.
sy_status sy_check_values(const sy_transformer *transformer, sy_error *error);

// Fails if a KV cache that grows between these lengths would need two sets of RoPE's frequencies.
sy_status sy_check_growth(const sy_transformer *transformer, int64_t from, int64_t to,
                          sy_error *error);

// Fails when a context of this many tokens does not fit a window that the family does not follow.
sy_status sy_check_window(const sy_transformer *transformer, int64_t tokens, sy_error *error);

#endif
