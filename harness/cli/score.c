// systole score
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text_file.h"
#include "harness/cli/command.h"
#include "harness/compiler/lower/lower.h"
#include "harness/graph/evaluate.h"
#include "harness/models/checkpoint/float_model.h"
#include "harness/models/checkpoint/inference.h"
#include "harness/models/checkpoint/inputs.h"
#include "harness/models/transformer/coding.h"
#include "harness/workloads/scenario.h"

enum {
  FOLDER,
  TOKENS_FILE,
  ARITHMETIC,
  CALIBRATION,
  PROBABILITY_BITS,
  LOGITS,
  INPUT,
  OPERAND_BITS,
  OPTION_COUNT
};
enum { INT8, INT4, FLOAT };

static const sy_option options[OPTION_COUNT] = {
    {"folder", SY_OPTION_PATH, "DIR", .help = "A Hugging Face folder", .positional = true},
    {"tokens-file", SY_OPTION_PATH, "FILE",
     .help = "The tokens' numbers, one sequence a line. For vit, a .npy of images",
     .positional = true},
    {"arithmetic", SY_OPTION_CHOICE, "int8|int4|float", "int8",
     .help = "The chip's arithmetic with weights of this type, or the float reference"},
    SY_CALIBRATION_OPTION,
    SY_PROBABILITY_BITS_OPTION("16"),
    {"logits", SY_OPTION_FLAG, .help = "Add the logits after each sequence"},
    SY_INPUT_OPTION,
    SY_OPERAND_BITS_OPTION,
};

typedef struct {
  sy_option_value options[OPTION_COUNT];
  sy_notices notices;
  sy_quantized model;
  SY_ARRAY(sy_prompt) sequences;
  sy_prompt reals;  // of all sequences
  json_t *results;
} scoring;

static sy_status add_sequence(scoring *s, const char *line, size_t length, sy_error *error) {
  SY_TRY(SY_PUSH(&s->sequences, (sy_prompt){0}, error));
  return sy_prompt_parse(line, length, &s->model.checkpoint,
                         &s->sequences.items[s->sequences.count - 1], error);
}

static sy_status read_lines(scoring *s, sy_error *error) {
  const char *path = s->options[TOKENS_FILE].text;
  SY_AUTO(sy_text) text = {0};
  SY_TRY(sy_read_text(path, &text, error));
  const char *line = sy_text_string(&text);
  for (size_t number = 1; *line != '\0'; number++) {
    const size_t length = strcspn(line, "\n");
    const bool skipped = strspn(line, " \t,;") == length || sy_starts_with(line, "# ");
    const sy_status status = skipped ? SY_OK : add_sequence(s, line, length, error);
    if (status != SY_OK) return sy_fail(error, status, "%s:%zu: %s", path, number, error->message);
    line += length + (line[length] == '\n');
  }
  if (s->sequences.count > 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s: there are no tokens", path);
}

static sy_status read_sequences(scoring *s, sy_error *error) {
  const sy_checkpoint *checkpoint = &s->model.checkpoint;
  const char *input = s->options[INPUT].text;
  if (sy_reads_reals(&checkpoint->transformer)) {
    if (input != NULL)
      return sy_fail(error, SY_ERROR_INPUT, "--input: this model's images are its FILE");
    SY_TRY(sy_prompt_read_reals(s->options[TOKENS_FILE].text, checkpoint, &s->reals, error));
    for (int64_t i = 0; i < s->reals.real_sequences; i++)
      SY_TRY(SY_PUSH(&s->sequences, (sy_prompt){0}, error));
    return SY_OK;
  }
  SY_TRY(read_lines(s, error));
  if (input != NULL) SY_TRY(sy_prompt_read_reals(input, checkpoint, &s->reals, error));
  if (!sy_reads_reals(sy_first_stack(checkpoint)) ||
      s->reals.real_sequences == (int64_t)s->sequences.count)
    return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "this model needs --input, with the features of each of the %zu sequences",
                 s->sequences.count);
}

static json_t *reals(const float *values, int64_t count) {
  json_t *list = json_array();
  for (int64_t i = 0; i < count; i++) json_array_append_new(list, json_real(values[i]));
  return list;
}

static double log_probability(const float *logits, int64_t count, int64_t token) {
  float highest = logits[0];
  double sum = 0;
  for (int64_t j = 1; j < count; j++) highest = logits[j] > highest ? logits[j] : highest;
  for (int64_t j = 0; j < count; j++) sum += expf(logits[j] - highest);
  return logits[token] - highest - log(sum);
}

static int64_t likeliest(const float *logits, int64_t count) {
  int64_t best = 0;
  for (int64_t j = 1; j < count; j++) best = logits[j] > logits[best] ? j : best;
  return best;
}

// `values` are what the head gave: the logits at each token, those of the classes, or the
// embedding.
static void record(scoring *s, const sy_model_input *input, const float *values) {
  const sy_transformer *model = &s->model.checkpoint.transformer;
  const int64_t count = model->vocabulary, tokens = input->pass.tokens;
  json_t *result = json_object();
  json_array_append_new(s->results, result);
  if (model->head == SY_HEAD_MEAN) {
    json_object_set_new(result, "embedding", reals(values, model->width));
    return;
  }
  if (model->head == SY_HEAD_CLASSES) {
    json_object_set_new(result, "class", json_integer(likeliest(values, model->classes)));
    json_object_set_new(result, "logits", reals(values, model->classes));
    return;
  }
  json_t *chances = json_array(), *best = json_array();
  const int64_t ahead = model->head == SY_HEAD_NEXT_TOKEN;
  for (int64_t i = 0; i < tokens; i++) {
    json_array_append_new(best, json_integer(likeliest(values + i * count, count)));
    if (i + ahead == tokens) continue;
    json_array_append_new(
        chances, json_real(log_probability(values + i * count, count, input->tokens[i + ahead])));
  }
  json_object_set_new(result, "log_probabilities", chances);
  json_object_set_new(result, "likeliest", best);
  if (s->options[LOGITS].number)
    json_object_set_new(result, "logits", reals(values + (tokens - 1) * count, count));
}

static sy_walk walk_of(const scoring *s) {
  sy_walk walk = sy_checkpoint_walk(&s->model.checkpoint, s->model.form, true);
  walk.every_row = walk.model->head != SY_HEAD_CLASSES;
  return walk;
}

static sy_status score_float(scoring *s, const sy_model_input *input, sy_error *error) {
  SY_AUTO(sy_float_model) m = {.checkpoint = &s->model.checkpoint, .walk = walk_of(s)};
  SY_TRY(sy_walk_start(&m.walk, input, error));
  do {
    SY_TRY(sy_float_model_step(&m, error));
    const sy_operator *out = sy_operator_at(&m.stage.graph, m.stage.out);
    for (int64_t i = 0; i < out->rows * out->cols; i++) {
      if (isfinite(m.result[i])) continue;
      return sy_fail(error, SY_ERROR_INPUT, "%s: the model's values overflow float32",
                     m.checkpoint->tensors.folder.text);
    }
  } while (!m.walk.done);
  record(s, input, m.result);
  return SY_OK;
}

static sy_status evaluate_program(scoring *s, sy_inference *run, sy_error *error) {
  SY_AUTO(sy_graphs) graphs = {.operators.with_data = true};
  SY_AUTO(sy_values) values = {0};
  SY_TRY(sy_inference_build(run, &graphs.operators, error));
  SY_TRY(sy_lower(&graphs.operators, 256, false, &graphs.kernels, error));
  SY_TRY(sy_evaluate(&graphs.kernels, false, &values, error));
  const int32_t *result = sy_inference_finish(run, &graphs.kernels, values.data);
  if (!run->walk.done) return SY_OK;
  const sy_operator *op = sy_operator_at(&graphs.operators, run->result);
  float *decoded = malloc((size_t)(op->rows * op->cols) * sizeof *decoded);
  if (decoded == NULL) return sy_out_of_memory(error);
  sy_decode_stream(result, op->rows * op->cols, decoded);
  record(s, &run->walk.input, decoded);
  free(decoded);
  return SY_OK;
}

static sy_status score_integer(scoring *s, const sy_model_input *input, sy_error *error) {
  SY_AUTO(sy_inference) run = {.model = &s->model, .walk = walk_of(s)};
  SY_TRY(sy_walk_start(&run.walk, input, error));
  while (!run.walk.done) SY_TRY(evaluate_program(s, &run, error));
  return SY_OK;
}

static sy_status score_all(scoring *s, sy_error *error) {
  const int64_t arithmetic = s->options[ARITHMETIC].number;
  SY_TRY(sy_quantized_open(s->options[FOLDER].text, arithmetic == INT4,
                           s->options[PROBABILITY_BITS].number == 1, &s->options[OPERAND_BITS],
                           &s->model, error));
  SY_TRY(read_sequences(s, error));
  const sy_calibration calibration = {s->options[CALIBRATION].text, -1, INT64_MAX, s->notices};
  if (arithmetic != FLOAT) SY_TRY(sy_quantized_calibrate(&s->model, &calibration, error));
  for (size_t i = 0; i < s->sequences.count; i++) {
    const sy_checkpoint *checkpoint = &s->model.checkpoint;
    sy_model_input input = sy_input_of(checkpoint, &s->sequences.items[i]);
    if (s->reals.reals)
      input.reals = s->reals.reals + (int64_t)i * sy_reals_in_sequence(checkpoint);
    SY_TRY((arithmetic == FLOAT ? score_float : score_integer)(s, &input, error));
  }
  json_auto_t *report = json_pack("{si ss sO}", "format", 1, "arithmetic",
                                  s->options[ARITHMETIC].text, "sequences", s->results);
  if (report == NULL) return sy_out_of_memory(error);
  sy_print_json(report);
  return SY_OK;
}

static const sy_option_table table = {"Options", options, OPTION_COUNT};

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  scoring s = {.notices = invocation->notices, .results = json_array()};
  sy_status status = sy_arguments_read(&invocation->arguments, &table, s.options, error);
  if (status == SY_OK) status = score_all(&s, error);
  for (size_t i = 0; i < s.sequences.count; i++) sy_prompt_free(&s.sequences.items[i]);
  sy_prompt_free(&s.reals);
  free(s.sequences.items);
  sy_quantized_close(&s.model);
  json_decref(s.results);
  return status;
}

const sy_cli_command sy_score_command = {
    .name = "score",
    .help =
        "Computes a checkpoint's log-probabilities, classes or embeddings with golden, without the "
        "RTL",
    .examples =
        "systole score gpt2 tokens.txt\n"
        "systole score gpt2 tokens.txt --arithmetic float --logits\n",
    .tables = SY_TABLE_LIST(&table),
    .execute = execute,
};
