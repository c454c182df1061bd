// Lists of token numbers: those that users give, and those that calibration runs on.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_TOKENS_H
#define SY_HARNESS_MODELS_CHECKPOINT_TOKENS_H

#include <stdlib.h>

#include "base/array.h"
#include "base/notices.h"
#include "harness/models/checkpoint/checkpoint.h"

typedef SY_ARRAY(int64_t) sy_tokens;  // the caller frees them, also after a failure
static inline void sy_tokens_free(sy_tokens *tokens) { free(tokens->items); }

// Reads the first `length` bytes: whole numbers between commas, semicolons or spaces, in brackets
// or not. They must be in the vocabulary. The message of a failure leaves it to the caller to say
// where they came from.
sy_status sy_tokens_parse(const char *text, size_t length, const sy_transformer *transformer,
                          sy_tokens *tokens, sy_error *error);

int64_t sy_longest_context(const sy_transformer *transformer);
// Fails when the model has no position for this many tokens, or they exceed its window.
sy_status sy_check_context(const sy_transformer *transformer, int64_t tokens, sy_error *error);

// The tokens of a text file, or with NULL of the built-in text, cut into the sequences of `pass`.
// Without a vocabulary in the folder, random tokens stand in for the built-in text.
sy_status sy_calibration_tokens(const sy_checkpoint *checkpoint, const char *text_path,
                                const sy_notices *notices, sy_tokens *tokens, sy_pass *pass,
                                sy_error *error);

#endif
