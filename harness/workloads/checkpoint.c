// A real model on the chip: a pass for the prompt, then one for each further token. The host looks
// up embeddings, and picks the likeliest token.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "base/table.h"
#include "harness/models/checkpoint/float_model.h"
#include "harness/models/checkpoint/inference.h"
#include "harness/models/checkpoint/inputs.h"
#include "harness/models/transformer/coding.h"
#include "harness/workloads/placement.h"

enum { FOLDER, TOKENS, GENERATE, STOP, LAYER, CALIBRATION, PROBABILITY_BITS, INPUT, OPERAND_BITS };

static const sy_option options[] = {
    {"folder", SY_OPTION_PATH, "DIR", .help = "A Hugging Face folder: config.json and safetensors",
     .positional = true},
    {"tokens", SY_OPTION_TEXT, "T,T,...", .help = "The prompt, as the numbers of its tokens"},
    {"generate", SY_OPTION_INTEGER, "N", NULL,
     "Tokens that a decoder writes. The prefill gives the first, which is the default",
     .high = SY_MAX_SUM_LENGTH},
    {"stop", SY_OPTION_TEXT, "T,T,...", .help = "End early after writing one of these tokens"},
    {"layer", SY_OPTION_INTEGER, "I", NULL,
     "Run only this layer, from 0, on what the float model gives it for the prompt",
     .high = INT32_MAX},
    SY_CALIBRATION_OPTION,
    SY_PROBABILITY_BITS_OPTION("16"),
    SY_INPUT_OPTION,
    SY_OPERAND_BITS_OPTION,
};

typedef struct {
  int64_t tokens, cycles, macs, sram_bytes, dram_bytes;
  double seconds;
} phase_totals;

typedef struct {
  sy_quantized model;
  sy_inference run;
  sy_prompt prompt;  // its tokens go on with what was written
  sy_tokens stops;
  int64_t prompt_tokens, generate, passes_done;
  int64_t only_layer;        // or -1
  int64_t token_descriptor;  // SYSTOLE_TOKEN_FD, or -1
  sy_float_model reference;  // for only_layer, after it ran
  float *expected;           // its result. The reference then holds what it gives when bypassed
  phase_totals prefill, decode;
  int64_t model_macs;
  uint64_t counters[SY_COUNTER_COUNT];
} checkpoint_state;

static sy_status blame(int option, sy_status status, sy_error *error) {
  if (status == SY_OK) return SY_OK;
  return sy_fail(error, status, "--%s: %s", options[option].name, error->message);
}

static sy_status read_prompt(const sy_option_value *values, checkpoint_state *s, sy_error *error) {
  const sy_checkpoint *checkpoint = &s->model.checkpoint;
  const char *tokens = values[TOKENS].text, *stops = values[STOP].text, *input = values[INPUT].text;
  if (input != NULL) SY_TRY(sy_prompt_read_reals(input, checkpoint, &s->prompt, error));
  if (sy_reads_reals(sy_first_stack(checkpoint)) && s->prompt.real_sequences != 1) {
    return sy_fail(error, SY_ERROR_INPUT, "this model needs --input, with one %s in a .npy file",
                   sy_has_encoder(&checkpoint->transformer) ? "sequence of features" : "image");
  }
  if (sy_reads_reals(&checkpoint->transformer)) {
    if (tokens == NULL && stops == NULL) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "this model reads an image, and no tokens");
  }
  if (tokens == NULL) {
    return sy_fail(error, SY_ERROR_INPUT, "checkpoint needs a prompt, such as --tokens 464,3139");
  }
  SY_TRY(
      blame(TOKENS, sy_prompt_parse(tokens, strlen(tokens), checkpoint, &s->prompt, error), error));
  if (stops == NULL) return SY_OK;
  return blame(STOP,
               sy_tokens_parse(stops, strlen(stops), &checkpoint->transformer, &s->stops, error),
               error);
}

static sy_status read_lengths(const sy_option_value *values, checkpoint_state *s, sy_error *error) {
  const sy_transformer *transformer = &s->model.checkpoint.transformer;
  s->only_layer = values[LAYER].given ? values[LAYER].number : -1;
  if (s->only_layer >= transformer->layers) {
    return sy_fail(error, SY_ERROR_INPUT, "--layer: the model's layers run from 0 to %" PRId64,
                   transformer->layers - 1);
  }
  if (s->only_layer >= 0 && (sy_has_encoder(transformer) || transformer->experts.count > 0)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--layer is not for a model with experts or two stacks of layers");
  }
  const bool writes = sy_is_decoder(transformer) && s->only_layer < 0;
  s->generate = values[GENERATE].given ? values[GENERATE].number : writes;
  if (s->generate > 0 && !writes) {
    return sy_fail(error, SY_ERROR_INPUT, "--generate: %s writes no tokens",
                   s->only_layer < 0 ? "this model is an encoder, which" : "a single --layer");
  }
  s->prompt_tokens = sy_input_of(&s->model.checkpoint, &s->prompt).pass.tokens;
  s->run.capacity = s->prompt_tokens + sy_max(s->generate - 1, 0);  // the last token is never read
  if (sy_check_context(transformer, s->run.capacity, error) == SY_OK &&
      sy_check_growth(transformer, s->prompt_tokens, s->run.capacity, error) == SY_OK) {
    return SY_OK;
  }
  return sy_fail(error, SY_ERROR_INPUT, "--tokens with --generate: %s", error->message);
}

static sy_status start_pass(checkpoint_state *s, sy_error *error) {
  sy_model_input input = sy_input_of(&s->model.checkpoint, &s->prompt);
  if (s->passes_done > 0) input.pass = (sy_pass){1, 1, s->prompt_tokens + s->passes_done - 1};
  if (s->passes_done > 0 && s->run.walk.with_values) input.tokens += input.pass.past;
  return sy_walk_start(&s->run.walk, &input, error);
}

// The caches stay on their chips, so all passes get the split that suits the last.
static sy_status place(sy_request *request, const checkpoint_state *s, sy_error *error) {
  const sy_model_input input = sy_input_of(&s->model.checkpoint, &s->prompt);
  const sy_scenario last = {s->model.checkpoint.transformer,
                            s->generate > 1 ? (sy_pass){1, 1, s->run.capacity - 1} : input.pass,
                            .source_tokens = input.source_tokens};
  return sy_place_model(request, &s->model, &last, error);
}

static sy_status open_checkpoint(sy_request *request, sy_error *error) {
  checkpoint_state *s = request->state = calloc(1, sizeof *s);
  if (s == NULL) return sy_out_of_memory(error);
  sy_quantized *model = &s->model;
  SY_TRY(sy_quantized_open(request->options[FOLDER].text, request->machine->weight_bits == 4,
                           request->options[PROBABILITY_BITS].number == 1,
                           &request->options[OPERAND_BITS], model, error));
  s->run =
      (sy_inference){model, sy_checkpoint_walk(&model->checkpoint, model->form, !request->predicts),
                     .continues = true};
  s->run.walk.seed = request->seed;
  s->run.walk.keeps_choices = sy_has_several_rings(&request->system);
  SY_TRY(read_prompt(request->options, s, error));
  SY_TRY(read_lengths(request->options, s, error));
  request->passes = s->generate;
  SY_TRY(sy_check_split(&request->system, &model->checkpoint.transformer,
                        s->only_layer < 0 ? model->checkpoint.transformer.layers : 1, error));
  if (s->only_layer < 0 && sy_chip_count(&request->system) > 1) SY_TRY(place(request, s, error));
  const char *descriptor = getenv("SYSTOLE_TOKEN_FD");
  SY_TRY(sy_parse_bounded(descriptor != NULL ? descriptor : "-1", -1, INT32_MAX, "SYSTOLE_TOKEN_FD",
                          &s->token_descriptor, error));
  SY_TRY(start_pass(s, error));
  if (s->only_layer < 0) return SY_OK;
  s->run.by_stage = true;
  s->run.walk.at = (sy_place){SY_STAGE_LAYER, .layer = s->only_layer};
  return SY_OK;
}

// Runs the float model through only_layer, and makes that layer's input the stream.
static sy_status run_reference(const sy_request *request, sy_error *error) {
  checkpoint_state *s = request->state;
  const sy_checkpoint *checkpoint = &s->model.checkpoint;
  const int64_t count = s->prompt_tokens * checkpoint->transformer.width;
  sy_float_model *m = &s->reference;
  *m = (sy_float_model){checkpoint, sy_checkpoint_walk(checkpoint, s->model.form, true),
                        .stops_before_logits = true};
  SY_TRY(sy_float_model_start(m, &s->run.walk.input, 0, request->max_memory, "the float reference",
                              error));
  do SY_TRY(sy_float_model_step(m, error));
  while (m->walk.at.layer <= s->only_layer);
  sy_encode_stream(m->reference.values[m->stage.in[0]], count, (int32_t *)s->run.walk.stream);
  s->expected = sy_arena_take(&m->arena, count, sizeof(float));
  SY_TRY(sy_arena_status(&m->arena, error));
  memcpy(s->expected, m->result, (size_t)count * sizeof(float));
  sy_reference_run(&m->reference, m->stage.out, true);
  return SY_OK;
}

static sy_status build_checkpoint(const sy_request *request, sy_operator_graph *g,
                                  sy_error *error) {
  checkpoint_state *s = request->state;
  if (g->with_data && s->model.parameters == NULL) {
    const sy_calibration calibration = {request->options[CALIBRATION].text, s->only_layer,
                                        request->max_memory, request->notices};
    SY_TRY(sy_quantized_calibrate(&s->model, &calibration, error));
    if (s->only_layer >= 0) SY_TRY(run_reference(request, error));
  }
  SY_TRY(sy_inference_build(&s->run, g, error));
  g->goes_on &= s->only_layer < 0;
  return SY_OK;
}

static void report_phase(const char *name, const phase_totals *phase, sy_findings *findings) {
  if (phase->tokens == 0) return;
  const double rate = (double)phase->tokens / phase->seconds;
  json_object_set_new(
      findings->fields, name,
      json_pack("{sI sI sI sI sI sf sf}", "tokens", (json_int_t)phase->tokens, "cycles",
                (json_int_t)phase->cycles, "macs", (json_int_t)phase->macs, "sram_bytes",
                (json_int_t)phase->sram_bytes, "dram_bytes", (json_int_t)phase->dram_bytes,
                "seconds", phase->seconds, "tokens_per_second", rate));
  sy_findings_say(findings->lines,
                  "In %s, %" PRId64
                  " token%s took %s cycles and %s DRAM bytes: %.1f tokens a second.",
                  name, phase->tokens, phase->tokens == 1 ? "" : "s",
                  sy_grouped(phase->cycles).text, sy_grouped(phase->dram_bytes).text, rate);
}

static void add_to_totals(const sy_request *request, const sy_graph_result *result) {
  checkpoint_state *s = request->state;
  const uint64_t *counters = result->counters;
  phase_totals *phase = s->passes_done == 0 ? &s->prefill : &s->decode;
  if (s->run.walk.done) phase->tokens += sy_walk_tokens(&s->run.walk);
  phase->cycles += (int64_t)counters[SY_COUNTER_CYCLES];
  phase->macs += (int64_t)counters[SY_COUNTER_MACS];
  phase->sram_bytes +=
      (int64_t)(counters[SY_COUNTER_SRAM_READ_BYTES] + counters[SY_COUNTER_SRAM_WRITE_BYTES]);
  phase->dram_bytes +=
      (int64_t)(counters[SY_COUNTER_DRAM_READ_BYTES] + counters[SY_COUNTER_DRAM_WRITE_BYTES]);
  phase->seconds += result->seconds;
  s->model_macs += sy_model_macs(result->graph);
  for (int i = 0; i < SY_COUNTER_COUNT; i++) s->counters[i] += counters[i];
}

static json_t *reals_of(const int32_t *values, int64_t count) {
  json_t *list = json_array();
  for (int64_t j = 0; j < count; j++) {
    json_array_append_new(list, json_real((double)values[j] / (1 << SY_STREAM_BITS)));
  }
  return list;
}

static int64_t likeliest(const int32_t *logits, int64_t count) {
  int64_t best = 0;
  for (int64_t j = 1; j < count; j++) best = logits[j] > logits[best] ? j : best;
  return best;
}

static void report_tokens(const checkpoint_state *s, sy_findings *findings) {
  const sy_tokens *tokens = &s->prompt.tokens;
  json_t *list = json_array();
  SY_AUTO(sy_text) text = {0};
  for (size_t i = (size_t)s->prompt_tokens; i < tokens->count; i++) {
    json_array_append_new(list, json_integer(tokens->items[i]));
    sy_text_printf(&text, "%s%" PRId64, text.length > 0 ? "," : "", tokens->items[i]);
  }
  json_object_set_new(findings->fields, "tokens", list);
  if (text.length > 0 && !findings->again) {
    sy_findings_say(findings->lines, "The model wrote the tokens %s.", text.data);
  }
}

// A program that started this one, as the Python package does, gets the bare number at once.
static sy_status announce(const sy_request *request, int64_t token, sy_error *error) {
  const checkpoint_state *s = request->state;
  if (request->runs_ahead) return SY_OK;
  char line[24];  // not dprintf, which in glibc leaks its buffer when the write fails
  const int length = snprintf(line, sizeof line, "%" PRId64 "\n", token);
  if (s->token_descriptor < 0) {
    sy_notify(&request->notices, "token %" PRId64 " of %" PRId64 " is %" PRId64, s->passes_done,
              s->generate, token);
  } else if (write((int)s->token_descriptor, line, (size_t)length) != length) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "SYSTOLE_TOKEN_FD: %s", strerror(errno));
  }
  return SY_OK;
}

static sy_status write_token(const sy_request *request, const int32_t *logits,
                             sy_findings *findings, sy_error *error) {
  checkpoint_state *s = request->state;
  const int64_t best = likeliest(logits, s->model.checkpoint.transformer.vocabulary);
  SY_TRY(SY_PUSH(&s->prompt.tokens, best, error));
  findings->streams = s->token_descriptor >= 0;
  for (size_t i = 0; i < s->stops.count; i++) findings->again &= s->stops.items[i] != best;
  return announce(request, best, error);
}

// Takes what the head gave.
static sy_status read_head(const sy_request *request, const int32_t *values, sy_findings *findings,
                           sy_error *error) {
  checkpoint_state *s = request->state;
  const sy_transformer *model = &s->model.checkpoint.transformer;
  if (s->generate > 0) SY_TRY(write_token(request, values, findings, error));
  if (model->head == SY_HEAD_MEAN) {
    json_object_set_new(findings->fields, "embedding", reals_of(values, model->width));
  } else if (model->head == SY_HEAD_CLASSES) {
    const int64_t best = likeliest(values, model->classes);
    json_object_set_new(findings->fields, "logits", reals_of(values, model->classes));
    json_object_set_new(findings->fields, "class", json_integer(best));
    sy_findings_say(findings->lines, "The likeliest class is %" PRId64 ".", best);
    if (s->token_descriptor >= 0) SY_TRY(announce(request, best, error));
  }
  for (int64_t i = 0; model->head == SY_HEAD_EACH_TOKEN && i < s->prompt_tokens; i++) {
    const int64_t best = likeliest(values + i * model->vocabulary, model->vocabulary);
    SY_TRY(SY_PUSH(&s->prompt.tokens, best, error));
    if (s->token_descriptor >= 0) SY_TRY(announce(request, best, error));
  }
  report_tokens(s, findings);
  return SY_OK;
}

static sy_status finish_checkpoint(const sy_request *request, const sy_graph_result *result,
                                   sy_findings *findings, sy_error *error) {
  checkpoint_state *s = request->state;
  const sy_transformer *model = &s->model.checkpoint.transformer;
  const int32_t *values = sy_inference_finish(&s->run, result->graph, result->outputs);
  if (s->only_layer >= 0) {
    sy_report_layer(request, result, s->prompt_tokens, findings);
    if (values == NULL) return SY_OK;
    sy_report_noise(sy_signal_to_noise(s->expected, s->reference.result, values,
                                       s->prompt_tokens * model->width),
                    findings);
    return SY_OK;
  }
  add_to_totals(request, result);
  findings->again = !s->run.walk.done || ++s->passes_done < s->generate;
  if (!s->run.walk.done) return SY_OK;
  if (values != NULL) SY_TRY(read_head(request, values, findings, error));
  if (findings->again) return start_pass(s, error);
  if (request->predicts && model->experts.count > 0) {
    json_object_set_new(findings->fields, "routing", json_string("seeded"));
    sy_findings_say(findings->lines, SY_SEEDED_ROUTING);
  }
  if (sy_checkpoint_has_unused_layers(&s->model.checkpoint)) {
    sy_findings_say(findings->warnings,
                    "the weights have more layers than the %" PRId64
                    " of config.json, and the rest did not run",
                    s->model.checkpoint.transformer.layers);
  }
  sy_report_head(model, findings);
  json_object_set_new(findings->fields, "operand_bits", json_integer(s->model.form.split ? 16 : 8));
  if (s->model.form.split) {
    sy_findings_say(findings->lines,
                    "Operands had 16 bits, so each linear took three int8 products. "
                    "--operand-bits 8 takes one, and is less exact.");
  }
  report_phase("prefill", &s->prefill, findings);
  report_phase("decode", &s->decode, findings);
  sy_report_model_macs(request, s->model_macs, s->counters, findings);
  return SY_OK;
}

static void close_checkpoint(void *opened) {
  checkpoint_state *s = opened;
  if (s == NULL) return;
  sy_inference_free(&s->run);
  sy_quantized_close(&s->model);
  sy_float_model_free(&s->reference);
  sy_prompt_free(&s->prompt);
  free(s->stops.items);
  free(s);
}

const sy_workload sy_checkpoint_workload = {
    .name = "checkpoint",
    .help = "A real model from a Hugging Face folder, with every layer and its head on the chip",
    .examples =
        "systole run checkpoint gpt2 --tokens 464,3139 --generate 4 --array 32x32\n"
        "systole run checkpoint gpt2 --tokens 464,3139,286 --layer 5\n",
    .options = options,
    .option_count = SY_LENGTH(options),
    .splits = SY_SPLITS_LAYERS,
    .open = open_checkpoint,
    .build = build_checkpoint,
    .finish = finish_checkpoint,
    .close = close_checkpoint,
};
