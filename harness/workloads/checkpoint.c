// A real model on the chip: one graph for the prompt, then one for each further token. The host
// looks up embeddings, picks the likeliest token, and carries the KV cache from graph to graph.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"
#include "base/table.h"
#include "harness/models/checkpoint/quantized.h"
#include "harness/models/checkpoint/tokens.h"
#include "harness/models/transformer/coding.h"
#include "harness/workloads/scenario.h"

enum { FOLDER, TOKENS, GENERATE, STOP, LAYER, CALIBRATION, PROBABILITY_BITS };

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
};

typedef struct {
  int64_t steps, tokens, cycles, macs, sram_bytes, dram_bytes;
  double seconds;
} phase_totals;

typedef struct {
  sy_quantized model;
  bool calibrated;
  sy_tokens tokens, stops;             // the prompt, and then what was written
  int64_t prompt, generate, capacity;  // tokens
  int64_t only_layer;                  // or -1
  int64_t token_descriptor;            // SYSTOLE_TOKEN_FD, or -1
  sy_kv_cache *caches;                 // by layer
  sy_value *cache_values;              // the same in the present graph
  sy_value result;
  sy_float_model reference;  // for only_layer, after it ran
  float *expected;           // its result. The reference then holds what it gives when bypassed
  phase_totals prefill, decode;
  int64_t model_macs;
  uint64_t counters[SY_COUNTER_COUNT];
} checkpoint_state;

static sy_status read_tokens(const sy_request *request, int option, sy_tokens *tokens,
                             sy_error *error) {
  const checkpoint_state *s = request->state;
  const char *text = request->options[option].text;
  if (text == NULL) return SY_OK;
  const sy_status status =
      sy_tokens_parse(text, strlen(text), &s->model.checkpoint.transformer, tokens, error);
  if (status == SY_OK) return SY_OK;
  return sy_fail(error, status, "--%s: %s", options[option].name, error->message);
}

static sy_status read_lengths(const sy_option_value *values, checkpoint_state *s, sy_error *error) {
  const sy_transformer *transformer = &s->model.checkpoint.transformer;
  s->only_layer = values[LAYER].given ? values[LAYER].number : -1;
  if (s->only_layer >= transformer->layers) {
    return sy_fail(error, SY_ERROR_INPUT, "--layer: the model's layers run from 0 to %" PRId64,
                   transformer->layers - 1);
  }
  const bool writes = sy_is_decoder(s->model.layer.model) && s->only_layer < 0;
  s->generate = values[GENERATE].given ? values[GENERATE].number : writes;
  if (s->generate > 0 && !writes) {
    return sy_fail(error, SY_ERROR_INPUT, "--generate: %s writes no tokens",
                   s->only_layer < 0 ? "this model is an encoder, which" : "a single --layer");
  }
  s->prompt = (int64_t)s->tokens.count;
  s->capacity = s->prompt + sy_max(s->generate - 1, 0);  // the last token is never read
  if (sy_check_context(transformer, s->capacity, error) == SY_OK) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s: %s",
                 s->capacity > s->prompt ? "--tokens with --generate" : "--tokens", error->message);
}

static sy_status open_checkpoint(sy_request *request, sy_error *error) {
  checkpoint_state *s = request->state = calloc(1, sizeof *s);
  if (s == NULL) return sy_out_of_memory(error);
  SY_TRY(sy_quantized_open(request->options[FOLDER].text, request->machine->weight_bits == 4,
                           request->options[PROBABILITY_BITS].number == 1, &s->model, error));
  if (request->options[TOKENS].text == NULL) {
    return sy_fail(error, SY_ERROR_INPUT, "checkpoint needs a prompt, such as --tokens 464,3139");
  }
  SY_TRY(read_tokens(request, TOKENS, &s->tokens, error));
  SY_TRY(read_tokens(request, STOP, &s->stops, error));
  SY_TRY(read_lengths(request->options, s, error));
  const char *descriptor = getenv("SYSTOLE_TOKEN_FD");
  SY_TRY(sy_parse_bounded(descriptor != NULL ? descriptor : "-1", -1, INT32_MAX, "SYSTOLE_TOKEN_FD",
                          &s->token_descriptor, error));
  const int64_t layers = s->model.checkpoint.transformer.layers;
  s->caches = sy_arena_take(&s->model.arena, layers, sizeof *s->caches);
  s->cache_values = sy_arena_take(&s->model.arena, layers, sizeof *s->cache_values);
  return sy_arena_status(&s->model.arena, error);
}

static sy_value add_cache(sy_operator_graph *g, checkpoint_state *s, int64_t layer) {
  const sy_attention_form *form = &s->model.layer.model->attention;
  if (!form->causal) return 0;
  sy_kv_cache *cache = &s->caches[layer];
  cache->tokens = s->capacity;
  if (g->with_data && cache->keys == NULL) {
    const int64_t heads = s->capacity * form->kv_heads;
    cache->keys = sy_arena_take(&s->model.arena, heads * form->head_width, 1);
    cache->values = sy_arena_take(&s->model.arena, heads * form->head_width, 1);
    cache->key_peaks = sy_arena_take(&s->model.arena, heads, sizeof(int32_t));
  }
  return sy_cache(g, *form, *cache);
}

// Runs the float model through only_layer, and gives that layer's input.
static sy_status run_reference(const sy_request *request, int32_t *input, sy_error *error) {
  checkpoint_state *s = request->state;
  const int64_t count = s->prompt * s->model.layer.model->width;
  sy_float_model *m = &s->reference;
  sy_float_model_free(m);
  *m = (sy_float_model){
      &s->model.checkpoint, s->model.layer, {1, s->prompt, 0}, .tokens = s->tokens.items};
  SY_TRY(sy_float_model_check_memory(m, 0, request->max_memory, "the float reference", error));
  SY_TRY(sy_float_model_run(m, SY_EMBEDDING_STAGE, false, error));
  for (int64_t i = 0; i <= s->only_layer; i++) SY_TRY(sy_float_model_run(m, i, false, error));
  sy_encode_stream(m->reference.values[m->stage.in[0]], count, input);
  s->expected = sy_arena_take(&m->arena, count, sizeof(float));
  SY_TRY(sy_arena_status(&m->arena, error));
  memcpy(s->expected, m->result, (size_t)count * sizeof(float));
  sy_reference_run(&m->reference, m->stage.out, true);
  return SY_OK;
}

static sy_status build_one_layer(const sy_request *request, sy_operator_graph *g, sy_error *error) {
  checkpoint_state *s = request->state;
  sy_layer layer = s->model.layer;
  const int64_t width = layer.model->width;
  layer.cache = add_cache(g, s, s->only_layer);
  layer.positions = sy_add_positions(g, layer.model);
  int32_t *input = sy_operator_data(g, s->prompt * width, sizeof *input);
  const sy_value in = sy_reals(g, "input", s->prompt, width, SY_ROLE_INPUT, input);
  s->result = sy_reals(g, "output", s->prompt, width, SY_ROLE_OUTPUT, NULL);
  sy_store(g, sy_add_stage(g, &layer, s->only_layer, &s->model.parameters[s->only_layer], &in),
           s->result);
  SY_TRY(sy_arena_status(&s->model.arena, error));
  return input != NULL ? run_reference(request, input, error) : SY_OK;
}

static sy_pass pass_of(const sy_request *request) {
  const checkpoint_state *s = request->state;
  const int64_t step = (int64_t)request->graph_index;
  return step == 0 ? (sy_pass){1, s->prompt, 0} : (sy_pass){1, 1, s->prompt + step - 1};
}

static sy_status build_checkpoint(const sy_request *request, sy_operator_graph *g,
                                  sy_error *error) {
  checkpoint_state *s = request->state;
  if (g->with_data && !s->calibrated) {
    const sy_calibration calibration = {request->options[CALIBRATION].text, s->only_layer,
                                        request->max_memory, request->notices};
    SY_TRY(sy_quantized_calibrate(&s->model, &calibration, error));
    s->calibrated = true;
  }
  g->pass = pass_of(request);
  if (s->only_layer >= 0) return build_one_layer(request, g, error);
  for (int64_t i = 0; i < s->model.layer.model->layers; i++) {
    sy_set_scope(g, "layer %d ", (int)i);
    s->cache_values[i] = add_cache(g, s, i);
  }
  g->scope = NULL;
  SY_TRY(sy_arena_status(&s->model.arena, error));
  const int64_t *tokens = g->with_data ? s->tokens.items + g->pass.past : NULL;
  return sy_quantized_build(&s->model, g, s->cache_values, tokens, false, &s->result, error);
}

static void report_phase(const char *name, const phase_totals *phase, sy_findings *findings) {
  if (phase->steps == 0) return;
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
  phase_totals *phase = request->graph_index == 0 ? &s->prefill : &s->decode;
  phase->steps++;
  phase->tokens += pass_of(request).tokens;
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

static void report_embedding(const int32_t *values, int64_t width, sy_findings *findings) {
  json_t *list = json_array();
  for (int64_t j = 0; j < width; j++) {
    json_array_append_new(list, json_real((double)values[j] / (1 << SY_STREAM_BITS)));
  }
  json_object_set_new(findings->fields, "embedding", list);
}

static void report_tokens(const checkpoint_state *s, sy_findings *findings) {
  json_t *list = json_array();
  SY_AUTO(sy_text) text = {0};
  for (size_t i = (size_t)s->prompt; i < s->tokens.count; i++) {
    json_array_append_new(list, json_integer(s->tokens.items[i]));
    sy_text_printf(&text, "%s%" PRId64, text.length > 0 ? "," : "", s->tokens.items[i]);
  }
  json_object_set_new(findings->fields, "tokens", list);
  if (text.length > 0 && !findings->again) {
    sy_findings_say(findings->lines, "The model wrote the tokens %s.", text.data);
  }
}

// A program that started this one, as scripts/generate.py does, gets the bare number at once.
static sy_status announce(const sy_request *request, int64_t token, sy_error *error) {
  const checkpoint_state *s = request->state;
  char line[24];  // not dprintf, which in glibc leaks its buffer when the write fails
  const int length = snprintf(line, sizeof line, "%" PRId64 "\n", token);
  if (s->token_descriptor < 0) {
    sy_notify(&request->notices, "token %zu of %" PRId64 " is %" PRId64, request->graph_index + 1,
              s->generate, token);
  } else if (write((int)s->token_descriptor, line, (size_t)length) != length) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "SYSTOLE_TOKEN_FD: %s", strerror(errno));
  }
  return SY_OK;
}

// Picks the next token from the chip's logits, and keeps the caches that the chip left.
static sy_status advance(const sy_request *request, const sy_graph_result *result,
                         sy_findings *findings, sy_error *error) {
  checkpoint_state *s = request->state;
  const sy_transformer *model = s->model.layer.model;
  const int32_t *logits = *sy_outputs_of(result, s->result);
  int64_t best = 0;
  for (int64_t j = 1; j < model->vocabulary; j++) best = logits[j] > logits[best] ? j : best;
  SY_TRY(SY_PUSH(&s->tokens, best, error));
  SY_TRY(announce(request, best, error));
  findings->streams = s->token_descriptor >= 0;
  for (size_t i = 0; i < s->stops.count; i++) findings->again &= s->stops.items[i] != best;
  const size_t heads = (size_t)(s->capacity * model->attention.kv_heads);
  for (int64_t i = 0; i < model->layers; i++) {
    void *const *left = sy_outputs_of(result, s->cache_values[i]);
    memcpy(s->caches[i].keys, left[0], heads * (size_t)model->attention.head_width);
    memcpy(s->caches[i].values, left[1], heads * (size_t)model->attention.head_width);
    memcpy(s->caches[i].key_peaks, left[2], heads * sizeof(int32_t));
  }
  return SY_OK;
}

static sy_status finish_checkpoint(const sy_request *request, const sy_graph_result *result,
                                   sy_findings *findings, sy_error *error) {
  checkpoint_state *s = request->state;
  const int32_t *values = result->outputs != NULL ? *sy_outputs_of(result, s->result) : NULL;
  const int64_t width = s->model.layer.model->width;
  if (s->only_layer >= 0) {
    sy_report_layer(request->machine, result, s->prompt, findings);
    if (values == NULL) return SY_OK;
    sy_report_noise(sy_signal_to_noise(s->expected, s->reference.result, values, s->prompt * width),
                    findings);
    return SY_OK;
  }
  add_to_totals(request, result);
  findings->again = (int64_t)request->graph_index + 1 < s->generate;
  if (values != NULL) {
    if (s->generate > 0) SY_TRY(advance(request, result, findings, error));
    if (!sy_is_decoder(s->model.layer.model)) report_embedding(values, width, findings);
    report_tokens(s, findings);
  }
  if (findings->again) return SY_OK;
  if (sy_checkpoint_has_unused_layers(&s->model.checkpoint)) {
    sy_findings_say(findings->warnings,
                    "the weights have more layers than the %" PRId64
                    " of config.json, and the rest did not run",
                    s->model.checkpoint.transformer.layers);
  }
  report_phase("prefill", &s->prefill, findings);
  report_phase("decode", &s->decode, findings);
  sy_report_model_macs(request->machine, s->model_macs, s->counters, findings);
  return SY_OK;
}

static void close_checkpoint(void *opened) {
  checkpoint_state *s = opened;
  if (s == NULL) return;
  sy_quantized_close(&s->model);
  sy_float_model_free(&s->reference);
  free(s->tokens.items);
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
    .open = open_checkpoint,
    .build = build_checkpoint,
    .finish = finish_checkpoint,
    .close = close_checkpoint,
};
