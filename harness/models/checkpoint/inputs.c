#include "harness/models/checkpoint/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "harness/models/matrix/matrix_file.h"
#include "harness/models/transformer/seeded.h"

void sy_prompt_free(sy_prompt *prompt) {
  sy_tokens_free(&prompt->tokens);
  sy_tokens_free(&prompt->source);
  free(prompt->reals);
}

sy_status sy_prompt_parse(const char *text, size_t length, const sy_checkpoint *checkpoint,
                          sy_prompt *prompt, sy_error *error) {
  const sy_transformer *model = &checkpoint->transformer;
  if (sy_has_encoder(model) && !sy_reads_reals(&checkpoint->encoder)) {
    const char *bar = memchr(text, '|', length);
    const size_t source = bar != NULL ? (size_t)(bar - text) : length;
    SY_TRY(sy_tokens_parse(text, source, model, &prompt->source, error));
    SY_TRY(sy_check_context(&checkpoint->encoder, (int64_t)prompt->source.count, error));
    SY_TRY(SY_PUSH(&prompt->tokens, model->start_token, error));
    if (bar == NULL) return SY_OK;
    text = bar + 1;
    length -= source + 1;
  }
  SY_TRY(sy_tokens_parse(text, length, model, &prompt->tokens, error));
  return sy_check_context(model, (int64_t)prompt->tokens.count, error);
}

// The sides of one sequence's array. Returns how many there are.
static int sides_of(const sy_checkpoint *checkpoint, int64_t sides[3]) {
  const sy_transformer *model = sy_first_stack(checkpoint);
  const bool is_image = model->image.side > 0;
  sides[0] = is_image ? model->image.channels : 1;
  sides[1] = is_image ? model->image.side : model->positions;
  sides[2] = is_image ? model->image.side : model->width;
  return is_image ? 3 : 2;
}

int64_t sy_reals_in_sequence(const sy_checkpoint *checkpoint) {
  int64_t sides[3];
  sides_of(checkpoint, sides);
  return sides[0] * sides[1] * sides[2];
}

static sy_status read_reals(sy_matrix_file *file, const sy_checkpoint *checkpoint,
                            sy_prompt *prompt, sy_error *error) {
  int64_t sides[3];
  const int count = sides_of(checkpoint, sides), extra = file->dimensions - count;
  const int64_t *wanted = sides + 3 - count;
  if (extra < 0 || extra > 1 ||
      memcmp(file->sides + extra, wanted, (size_t)count * sizeof *sides) != 0) {
    char first[24] = "";
    if (count == 3) snprintf(first, sizeof first, "%" PRId64 ", ", sides[0]);
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: its shape is %s, and the model reads arrays of (%s%" PRId64 ", %" PRId64
                   ")",
                   file->path, file->shape, first, sides[1], sides[2]);
  }
  prompt->real_sequences = extra > 0 ? file->sides[0] : 1;
  return sy_matrix_file_read(file, SY_TYPE_S32, (void **)&prompt->reals, error);
}

sy_status sy_prompt_read_reals(const char *path, const sy_checkpoint *checkpoint, sy_prompt *prompt,
                               sy_error *error) {
  const int64_t limit = INT32_MAX >> SY_STREAM_BITS;
  const sy_matrix_role role = {
      -limit, limit, "the chip's reals have a limit", "pixel_values|input|features", true, true};
  if (!sy_reads_reals(sy_first_stack(checkpoint))) {
    return sy_fail(error, SY_ERROR_INPUT, "%s: this model reads only tokens", path);
  }
  sy_matrix_file file = {0};
  sy_status status = sy_matrix_file_open(path, role, &file, error);
  if (status == SY_OK) status = read_reals(&file, checkpoint, prompt, error);
  sy_matrix_file_close(&file);
  return status;
}

sy_model_input sy_input_of(const sy_checkpoint *checkpoint, const sy_prompt *prompt) {
  const sy_transformer *first = sy_first_stack(checkpoint);
  sy_model_input input = {{1, (int64_t)prompt->tokens.count, 0},
                          (int64_t)prompt->source.count,
                          prompt->tokens.items,
                          prompt->source.items,
                          prompt->reals};
  if (sy_reads_reals(first)) {
    *(first == &checkpoint->encoder ? &input.source_tokens : &input.pass.tokens) = first->positions;
  }
  return input;
}

static sy_status seed_tokens(sy_random *random, int64_t vocabulary, int64_t count,
                             sy_tokens *tokens, sy_error *error) {
  while (count-- > 0) SY_TRY(SY_PUSH(tokens, sy_random_range(random, 0, vocabulary - 1), error));
  return SY_OK;
}

sy_status sy_prompt_seed(const sy_checkpoint *checkpoint, uint64_t seed, sy_prompt *prompt,
                         sy_model_input *input, sy_error *error) {
  const int64_t vocabulary = checkpoint->transformer.vocabulary, sequences = input->pass.sequences;
  sy_random random = {seed};
  SY_TRY(seed_tokens(&random, vocabulary, sy_pass_rows(&input->pass), &prompt->tokens, error));
  SY_TRY(
      seed_tokens(&random, vocabulary, sequences * input->source_tokens, &prompt->source, error));
  if (sy_reads_reals(sy_first_stack(checkpoint)) && input->pass.past == 0) {
    const int64_t count = sequences * sy_reals_in_sequence(checkpoint);
    prompt->reals = malloc((size_t)count * sizeof *prompt->reals);
    if (prompt->reals == NULL) return sy_out_of_memory(error);
    sy_seed_reals(&random, prompt->reals, count, 0, 1);
  }
  *input = (sy_model_input){input->pass, input->source_tokens, prompt->tokens.items,
                            prompt->source.items, prompt->reals};
  return SY_OK;
}
