// The input that calibration runs on.
#include <string.h>

#include "base/integers.h"
#include "harness/models/checkpoint/inputs.h"

enum { SEEDED_TOKENS = 64, BUILT_IN_REALS = 8, MOST_REALS = 16, SHAPES = 400 };

// Rectangles of all sizes that hide each other have the edges and the flat parts of photographs.
static void paint(sy_random *random, int64_t channels, int64_t side, float *image) {
  for (int shape = 0; shape < SHAPES; shape++) {
    const int64_t reach = shape == 0 ? 2 * side : 1 + side * 2 / (3 + shape / 4);
    const int64_t x = sy_random_range(random, 0, side - 1),
                  y = sy_random_range(random, 0, side - 1);
    const int64_t across = shape == 0 ? reach : sy_random_range(random, 1, reach);
    const int64_t down = shape == 0 ? reach : sy_random_range(random, 1, reach);
    const int64_t grey = sy_random_range(random, -70, 70);
    for (float *plane = image; plane < image + channels * side * side; plane += side * side) {
      const float shade = (float)(grey + sy_random_range(random, -25, 25)) / 100;
      for (int64_t i = sy_max(y - down, 0); i < sy_min(y + down, side); i++) {
        for (int64_t j = sy_max(x - across, 0); j < sy_min(x + across, side); j++)
          plane[i * side + j] = shade;
      }
    }
  }
}

static sy_status sample_reals(const sy_checkpoint *checkpoint, const char *path, sy_prompt *prompt,
                              sy_error *error) {
  const sy_transformer *model = sy_first_stack(checkpoint);
  if (path != NULL) return sy_prompt_read_reals(path, checkpoint, prompt, error);
  SY_AUTO(sy_prompt) seeded = {0};
  sy_model_input input = {.pass = {model->image.side > 0 ? BUILT_IN_REALS : 1, 0, 0}};
  SY_TRY(sy_prompt_seed(checkpoint, 1, &seeded, &input, error));
  prompt->reals = seeded.reals;
  prompt->real_sequences = input.pass.sequences;
  seeded.reals = NULL;
  sy_random random = {1};
  for (int64_t i = 0; model->image.side > 0 && i < prompt->real_sequences; i++) {
    paint(&random, model->image.channels, model->image.side,
          prompt->reals + i * sy_reals_in_sequence(checkpoint));
  }
  return SY_OK;
}

// The decoder reads the text that its encoder reads, after its start token.
static sy_status share_with_encoder(const sy_transformer *model, const sy_pass *pass,
                                    sy_prompt *prompt, sy_error *error) {
  prompt->source = prompt->tokens;
  prompt->tokens = (sy_tokens){0};
  for (int64_t i = 0; i < sy_pass_rows(pass); i++) {
    const int64_t token = i % pass->tokens == 0 ? model->start_token : prompt->source.items[i - 1];
    SY_TRY(SY_PUSH(&prompt->tokens, token, error));
  }
  return SY_OK;
}

sy_status sy_calibration_sample(const sy_checkpoint *checkpoint, const char *path,
                                const sy_notices *notices, sy_prompt *prompt, sy_model_input *input,
                                sy_error *error) {
  const sy_transformer *model = &checkpoint->transformer, *first = sy_first_stack(checkpoint);
  const int64_t length = sy_reads_reals(first) ? first->positions : SEEDED_TOKENS;
  *input = (sy_model_input){.pass = {1, first == model ? length : SEEDED_TOKENS, 0},
                            .source_tokens = first == model ? 0 : length};
  if (checkpoint->seeded)
    return sy_prompt_seed(checkpoint, ~checkpoint->seed, prompt, input, error);
  if (!sy_reads_reals(model)) {
    SY_TRY(sy_calibration_tokens(checkpoint, sy_reads_reals(first) ? NULL : path, notices,
                                 &prompt->tokens, &input->pass, error));
  }
  if (sy_reads_reals(first)) {
    SY_TRY(sample_reals(checkpoint, path, prompt, error));
    const int64_t rows = sy_pass_rows(&input->pass);
    input->pass.sequences = sy_min(prompt->real_sequences, MOST_REALS);
    if (first != model)
      input->pass.tokens = sy_min(rows / input->pass.sequences, input->pass.tokens);
  } else if (first != model) {
    SY_TRY(share_with_encoder(model, &input->pass, prompt, error));
    input->source_tokens = input->pass.tokens;
  }
  input->tokens = prompt->tokens.items;
  input->source = prompt->source.items;
  input->reals = prompt->reals;
  return SY_OK;
}
