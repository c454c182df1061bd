// A whole transformer with seeded weights: its embedding, every layer, and its head.
#include <inttypes.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/table.h"
#include "harness/models/families/blocks.h"
#include "harness/workloads/placement.h"
#include "harness/workloads/seeded_pass.h"

enum { PROBABILITY_BITS = SY_SCENARIO_OPTION_COUNT, SOURCE, LAYERS };

static const sy_option options[] = {
    SY_SCENARIO_OPTIONS,
    SY_PROBABILITY_BITS_OPTION("8"),
    SY_SOURCE_OPTION,
    {"layers", SY_OPTION_INTEGER, "N", NULL,
     "Layers, in place of the model's own number, and as many in its encoder", .low = 1,
     .high = SY_MAX_LAYERS},
};

typedef struct {
  sy_scenario scenario;
  sy_seeded_pass pass;
  int64_t parameters, weight_bytes, cache_bytes;
} model_state;

// A table that is tied to the head is counted there, and one that an encoder shares only once.
static int64_t embedding_weights(const sy_transformer *model, bool counts_tokens) {
  int64_t rows = 0;
  for (int i = 0; i < model->family->embedding_count; i++) {
    if (counts_tokens || model->family->embeddings[i].kind != SY_EMBED_TOKEN)
      rows += sy_embedding_rows(model, i);
  }
  return rows * model->width;
}

static void count_memory(model_state *s) {
  const sy_checkpoint *checkpoint = &s->pass.model.checkpoint;
  const sy_transformer *model = &checkpoint->transformer;
  const bool has_head = model->head == SY_HEAD_NEXT_TOKEN || model->head == SY_HEAD_EACH_TOKEN;
  const bool tied = has_head && model->tied_head && model->head_factor != 1;
  const sy_weight_count linears = sy_quantized_weights(&s->pass.model);
  const int64_t tables =
      embedding_weights(model, !tied) +
      (sy_has_encoder(model) ? embedding_weights(&checkpoint->encoder, false) : 0);
  s->parameters = linears.weights + tables;
  s->weight_bytes = linears.bytes + tables;
  for (int64_t i = 0; i < model->layers; i++) s->cache_bytes += sy_cache_bytes(&s->scenario, i);
}

static sy_status open_model(sy_request *request, sy_error *error) {
  model_state *s = request->state = calloc(1, sizeof *s);
  if (s == NULL) return sy_out_of_memory(error);
  const sy_option_value *values = request->options;
  sy_transformer *model = &s->scenario.model;
  SY_TRY(sy_scenario_read(request, &s->scenario, error));
  SY_TRY(sy_scenario_read_source(&values[SOURCE], &s->scenario, error));
  if (values[LAYERS].given) model->layers = values[LAYERS].number;
  if (values[LAYERS].given && sy_has_encoder(model)) model->encoder.layers = model->layers;
  SY_TRY(sy_check_split(&request->system, model, model->layers, error));
  SY_TRY(sy_seeded_pass_open(request, &s->scenario, values[PROBABILITY_BITS].number == 1, false,
                             &s->pass, error));
  count_memory(s);
  return sy_place_model(request, &s->pass.model, &s->scenario, error);
}

static sy_status build_model(const sy_request *request, sy_operator_graph *g, sy_error *error) {
  model_state *s = request->state;
  return sy_seeded_pass_build(request, &s->pass, g, error);
}

static sy_cell in_units(int64_t count, const char *const units[4], double step) {
  sy_cell cell;
  double value = (double)count;
  int unit = 0;
  for (; value >= 1000 && unit < 3; unit++) value /= step;
  snprintf(cell.text, sizeof cell.text, value >= 100 ? "%.0f%s" : "%.3g%s", value, units[unit]);
  return cell;
}

static void report_memory(const sy_machine *machine, const model_state *s, sy_findings *findings) {
  static const char *const counts[] = {"", " thousand", " million", " billion"};
  static const char *const bytes[] = {" bytes", " KiB", " MiB", " GiB"};
  json_object_set_new(findings->fields, "layers", json_integer(s->scenario.model.layers));
  json_object_set_new(findings->fields, "parameters", json_integer(s->parameters));
  json_object_set_new(findings->fields, "weight_bytes", json_integer(s->weight_bytes));
  json_object_set_new(findings->fields, "kv_cache_bytes", json_integer(s->cache_bytes));
  const bool cached = s->cache_bytes > 0;
  const bool unchecked = machine->real_chip.scale > 0 && !machine->weights_in_sram;
  sy_findings_say(findings->lines, "Its %s weights need %s of memory%s%s.%s",
                  in_units(s->parameters, counts, 1000).text,
                  in_units(s->weight_bytes, bytes, 1024).text, cached ? ", and its KV cache " : "",
                  cached ? in_units(s->cache_bytes, bytes, 1024).text : "",
                  unchecked ? " Whether the real chip has that much is not checked." : "");
}

static sy_status finish_model(const sy_request *request, const sy_graph_result *result,
                              sy_findings *findings, sy_error *error) {
  (void)error;
  model_state *s = request->state;
  const sy_scenario *scenario = &s->scenario;
  char subject[96];
  const int length = snprintf(subject, sizeof subject, "%s through %" PRId64 " layer%s",
                              scenario->decode ? "A decode step" : "The prefill",
                              scenario->model.layers, scenario->model.layers == 1 ? "" : "s");
  if (scenario->source_tokens > 0) {
    snprintf(
        subject + length, sizeof subject - (size_t)length, ", %s a source of %" PRId64 " tokens,",
        scenario->decode ? "attending to" : "after the encoder reads", scenario->source_tokens);
  }
  sy_seeded_pass_finish(request, &s->pass, subject, result, findings);
  if (findings->again) return SY_OK;
  report_memory(request->machine, s, findings);
  sy_report_head(&scenario->model, findings);
  const int64_t context = sy_pass_context(&scenario->pass);
  if (context > sy_trained_context(&scenario->model)) {
    sy_findings_say(findings->warnings,
                    "a context of %" PRId64 " tokens is longer than the %" PRId64
                    " that the model was made for",
                    context, sy_trained_context(&scenario->model));
  }
  return SY_OK;
}

static void close_model(void *opened) {
  model_state *s = opened;
  if (s != NULL) sy_seeded_pass_free(&s->pass);
  free(s);
}

const sy_workload sy_model_workload = {
    .name = "model",
    .help = "A whole transformer with seeded weights: its speed, and the memory that it needs",
    .examples =
        "systole run model --model tiny-llama --seq 32\n"
        "systole run model --model llama3-8b --phase decode --batch 16 --machine tpu-v5e --backend "
        "predict\n",
    .options = options,
    .option_count = SY_LENGTH(options),
    .splits = SY_SPLITS_LAYERS,
    .open = open_model,
    .build = build_model,
    .finish = finish_model,
    .close = close_model,
};
