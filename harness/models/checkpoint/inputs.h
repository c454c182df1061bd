// What a checkpoint reads: tokens, images or features, from its user or as a sample.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_INPUTS_H
#define SY_HARNESS_MODELS_CHECKPOINT_INPUTS_H

#include "harness/models/checkpoint/tokens.h"

// clang-format off
#define SY_INPUT_OPTION                                                                           \
  {.name = "input", .kind = SY_OPTION_PATH, .form = "FILE",                                       \
   .help = "A .npy of pixel values for vit, or of the features after whisper's convolutions"}
// clang-format on

// Starts as {0}, and is freed also after a failure.
typedef struct {
  sy_tokens tokens, source;
  float *reals;
  int64_t real_sequences;
} sy_prompt;

void sy_prompt_free(sy_prompt *prompt);

// Tokens as sy_tokens_parse reads them, which must fit the context. Where an encoder reads them,
// the decoder gets its start token, and any that follow a "|".
sy_status sy_prompt_parse(const char *text, size_t length, const sy_checkpoint *checkpoint,
                          sy_prompt *prompt, sy_error *error);

// The numbers in one image, or in the features of one sequence.
int64_t sy_reals_in_sequence(const sy_checkpoint *checkpoint);
// A .npy of one of those, or of several.
sy_status sy_prompt_read_reals(const char *path, const sy_checkpoint *checkpoint, sy_prompt *prompt,
                               sy_error *error);

// The first pass over a prompt of one sequence. It borrows the prompt's arrays.
sy_model_input sy_input_of(const sy_checkpoint *checkpoint, const sy_prompt *prompt);

// Seeds the prompt for the pass and the source that *input has, and points that at it.
sy_status sy_prompt_seed(const sy_checkpoint *checkpoint, uint64_t seed, sy_prompt *prompt,
                         sy_model_input *input, sy_error *error);

// The same with the sample that calibration runs on: a file's, or with NULL a built-in one.
sy_status sy_calibration_sample(const sy_checkpoint *checkpoint, const char *path,
                                const sy_notices *notices, sy_prompt *prompt, sy_model_input *input,
                                sy_error *error);

#endif
