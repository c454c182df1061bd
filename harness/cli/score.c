// systole score
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text_file.h"
#include "harness/cli/command.h"
#include "harness/compiler/lower/lower.h"
#include "harness/graph/evaluate.h"
#include "harness/models/checkpoint/quantized.h"
#include "harness/models/checkpoint/tokens.h"
#include "harness/models/transformer/coding.h"
#include "harness/workloads/scenario.h"

enum { FOLDER, TOKENS_FILE, ARITHMETIC, CALIBRATION, PROBABILITY_BITS, LOGITS, OPTION_COUNT };
enum { INT8, INT4, FLOAT };

static const sy_option options[OPTION_COUNT] = {
    {.name = "folder",
     .kind = SY_OPTION_PATH,
     .form = "DIR",
     .help = "A Hugging Face folder",
     .positional = true},
    {.name = "tokens-file",
     .kind = SY_OPTION_PATH,
     .form = "FILE",
     .help = "The tokens' numbers, one sequence a line",
     .positional = true},
    {.name = "arithmetic",
     .kind = SY_OPTION_CHOICE,
     .form = "int8|int4|float",
     .fallback = "int8",
     .help = "The chip's arithmetic with weights of this type, or the float reference"},
    SY_CALIBRATION_OPTION,
    SY_PROBABILITY_BITS_OPTION("16"),
    {.name = "logits", .kind = SY_OPTION_FLAG, .help = "Add the logits after each sequence"},
};

typedef struct {
  sy_option_value options[OPTION_COUNT];
  sy_notices notices;
  sy_quantized model;
  SY_ARRAY(sy_tokens) sequences;
  json_t *results;
} scoring;

static sy_status add_sequence(scoring *s, const char *line, size_t length, sy_error *error) {
  const sy_transformer *transformer = &s->model.checkpoint.transformer;
  SY_TRY(SY_PUSH(&s->sequences, (sy_tokens){0}, error));
  sy_tokens *tokens = &s->sequences.items[s->sequences.count - 1];
  SY_TRY(sy_tokens_parse(line, length, transformer, tokens, error));
  return sy_check_context(transformer, (int64_t)tokens->count, error);
}

static sy_status read_sequences(scoring *s, sy_error *error) {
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

// `values` are the logits after each token, or the embedding.
static void record(scoring *s, const sy_tokens *tokens, const float *values) {
  const sy_transformer *transformer = &s->model.checkpoint.transformer;
  json_t *result = json_object();
  json_array_append_new(s->results, result);
  if (!sy_is_decoder(transformer)) {
    json_object_set_new(result, "embedding", reals(values, transformer->width));
    return;
  }
  json_t *list = json_array();
  for (size_t i = 1; i < tokens->count; i++, values += transformer->vocabulary) {
    json_array_append_new(
        list, json_real(log_probability(values, transformer->vocabulary, tokens->items[i])));
  }
  json_object_set_new(result, "log_probabilities", list);
  if (s->options[LOGITS].number) {
    json_object_set_new(result, "logits", reals(values, transformer->vocabulary));
  }
}

static sy_status score_float(scoring *s, const sy_tokens *tokens, sy_error *error) {
  const sy_checkpoint *checkpoint = &s->model.checkpoint;
  SY_AUTO(sy_float_model)
  m = {checkpoint, s->model.layer, {1, (int64_t)tokens->count, 0}, .tokens = tokens->items};
  SY_TRY(sy_float_model_run(&m, SY_EMBEDDING_STAGE, true, error));
  for (int64_t i = 0; i <= checkpoint->transformer.layers; i++) {
    SY_TRY(sy_float_model_run(&m, i, true, error));
  }
  const sy_operator *out = sy_operator_at(&m.stage.graph, m.stage.out);
  for (int64_t i = 0; i < out->rows * out->cols; i++) {
    if (isfinite(m.result[i])) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s: the model's values overflow float32",
                   checkpoint->tensors.folder.text);
  }
  record(s, tokens, m.result);
  return SY_OK;
}

static sy_status score_integer(scoring *s, const sy_tokens *tokens, sy_error *error) {
  SY_AUTO(sy_graphs)
  graphs = {.operators = {.pass = {1, (int64_t)tokens->count, 0}, .with_data = true}};
  SY_AUTO(sy_values) values = {0};
  sy_value out = 0;
  SY_TRY(sy_quantized_build(&s->model, &graphs.operators, NULL, tokens->items, true, &out, error));
  SY_TRY(sy_lower(&graphs.operators, 256, false, &graphs.kernels, error));
  SY_TRY(sy_evaluate(&graphs.kernels, false, &values, error));
  const sy_graph_result result = {.graph = &graphs.kernels, .outputs = values.data};
  const sy_operator *op = sy_operator_at(&graphs.operators, out);
  float *decoded = malloc((size_t)(op->rows * op->cols) * sizeof *decoded);
  if (decoded == NULL) return sy_out_of_memory(error);
  sy_decode_stream(*sy_outputs_of(&result, out), op->rows * op->cols, decoded);
  record(s, tokens, decoded);
  free(decoded);
  return SY_OK;
}

static sy_status score_all(scoring *s, sy_error *error) {
  const int64_t arithmetic = s->options[ARITHMETIC].number;
  SY_TRY(sy_quantized_open(s->options[FOLDER].text, arithmetic == INT4,
                           s->options[PROBABILITY_BITS].number == 1, &s->model, error));
  SY_TRY(read_sequences(s, error));
  const sy_calibration calibration = {s->options[CALIBRATION].text, -1, INT64_MAX, s->notices};
  if (arithmetic != FLOAT) SY_TRY(sy_quantized_calibrate(&s->model, &calibration, error));
  for (size_t i = 0; i < s->sequences.count; i++) {
    SY_TRY((arithmetic == FLOAT ? score_float : score_integer)(s, &s->sequences.items[i], error));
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
  for (size_t i = 0; i < s.sequences.count; i++) free(s.sequences.items[i].items);
  free(s.sequences.items);
  sy_quantized_close(&s.model);
  json_decref(s.results);
  return status;
}

const sy_cli_command sy_score_command = {
    .name = "score",
    .help = "Computes a checkpoint's log-probabilities or embeddings with golden, without the RTL",
    .examples =
        "systole score gpt2 tokens.txt\n"
        "systole score gpt2 tokens.txt --arithmetic float --logits\n",
    .tables = SY_TABLE_LIST(&table),
    .execute = execute,
};
