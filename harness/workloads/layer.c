// One whole transformer layer, with seeded weights, from its input in DRAM to its output in DRAM.
#include <stdlib.h>

#include "base/integers.h"
#include "harness/models/families/blocks.h"
#include "harness/models/transformer/coding.h"
#include "harness/models/transformer/seeded.h"
#include "harness/workloads/seeded_pass.h"

#define MANY_WEIGHTS 5e7
#define MANY_MACS 4e9

enum { PROBABILITY_BITS = SY_SCENARIO_OPTION_COUNT, SOURCE };

static const sy_option options[] = {SY_SCENARIO_OPTIONS, SY_PROBABILITY_BITS_OPTION("8"),
                                    SY_SOURCE_OPTION};

typedef struct {
  sy_scenario scenario;
  sy_layer layer;
  sy_seeded_layer seeded;  // made for the first graph that needs data
  sy_value output;
  bool in_stages;  // it has experts, a source or latents: `staged` replaces the three above
  sy_seeded_pass staged;
  bool others_differ;
} layer_state;

// Makes the model one layer: its first, or its first with experts.
static void keep_one_layer(layer_state *state) {
  sy_transformer *model = &state->scenario.model;
  int64_t index = 0;
  for (int64_t i = model->layers - 1; i >= 0; i--) index = sy_has_experts(model, i) ? i : index;
  const unsigned counted = SY_LAYER_DENSE | (model->attention.window > 0 ? SY_LAYER_SEES_ALL : 0);
  state->others_differ = sy_has_encoder(model);
  for (int64_t i = 0; i < model->layers; i++) {
    state->others_differ |= (model->layer_kinds[i] ^ model->layer_kinds[index]) & counted;
  }
  model->layer_kinds[0] = model->layer_kinds[index];
  model->layers = 1;
  model->vocabulary = sy_min(model->vocabulary, 256);  // enough for a varied calibration sample
  model->encoder.layers = 0;
  state->in_stages =
      sy_has_experts(model, 0) || sy_has_encoder(model) || model->attention.latent_width > 0;
}

static sy_status open_layer(sy_request *request, sy_error *error) {
  layer_state *state = request->state = calloc(1, sizeof *state);
  if (state == NULL) return sy_out_of_memory(error);
  SY_TRY(sy_scenario_read(request, &state->scenario, error));
  SY_TRY(sy_scenario_read_source(&request->options[SOURCE], &state->scenario, error));
  keep_one_layer(state);
  SY_TRY(sy_check_split(&request->system, &state->scenario.model, 1, error));
  state->layer = (sy_layer){.model = &state->scenario.model,
                            .int4 = request->machine->weight_bits == 4,
                            .two_bytes = request->options[PROBABILITY_BITS].number == 1};
  if (state->in_stages) {
    return sy_seeded_pass_open(request, &state->scenario, state->layer.two_bytes, true,
                               &state->staged, error);
  }
  state->seeded.cache.tokens = sy_pass_context(&state->scenario.pass);
  if (request->predicts) return SY_OK;
  return sy_check_seeded_memory(&state->layer, &state->scenario.pass, request->max_memory, error);
}

// The simulation reports its own progress, but a large layer takes long to get that far.
static void announce_seeding(const sy_scenario *scenario, const sy_notices *notices) {
  const double weights =
      (double)sy_stage_weights((sy_layer){.model = &scenario->model}, SY_STAGE_LAYER).weights;
  if (weights < MANY_WEIGHTS && weights * (double)sy_pass_rows(&scenario->pass) < MANY_MACS) return;
  sy_notify(notices, "seeding the layer and computing its references, before the chip starts");
}

static sy_status build_layer(const sy_request *request, sy_operator_graph *g, sy_error *error) {
  layer_state *state = request->state;
  if (state->in_stages) return sy_seeded_pass_build(request, &state->staged, g, error);
  sy_seeded_layer *seeded = &state->seeded;
  sy_layer layer = state->layer;
  g->pass = state->scenario.pass;
  if (g->with_data && seeded->input == NULL) {
    announce_seeding(&state->scenario, &request->notices);
    SY_TRY(sy_seed_layer(&layer, &g->pass, request->seed, seeded, error));
  }
  const int64_t rows = sy_pass_rows(&g->pass), width = layer.model->width;
  const sy_value in = sy_reals(g, "input", rows, width, SY_ROLE_INPUT, seeded->input);
  state->output = sy_reals(g, "output", rows, width, SY_ROLE_OUTPUT, NULL);
  // An encoder's prefill is its whole job, so it keeps no cache.
  if (sy_is_decoder(layer.model) || g->pass.past > 0) {
    layer.cache = sy_cache(g, sy_own_attention(&layer), seeded->cache);
  }
  layer.positions = sy_add_positions(g, layer.model);
  sy_store(g, sy_add_stage(g, &layer, SY_STAGE_LAYER, &seeded->parameters, &in), state->output);
  return SY_OK;
}

static sy_status finish_layer(const sy_request *request, const sy_graph_result *result,
                              sy_findings *findings, sy_error *error) {
  (void)error;
  layer_state *state = request->state;
  if (state->others_differ && request->graph_index == 0) {
    sy_findings_say(findings->lines,
                    "The model has layers of other kinds too. `systole run model` runs them all.");
  }
  if (state->in_stages) {
    sy_seeded_pass_finish(request, &state->staged, "This one layer", result, findings);
    return SY_OK;
  }
  const int64_t rows = sy_pass_rows(&state->scenario.pass);
  sy_report_layer(request, result, rows, findings);
  if (result->outputs == NULL) return SY_OK;
  sy_report_noise(
      sy_signal_to_noise(state->seeded.output, state->seeded.bypassed,
                         *sy_outputs_of(result, state->output), rows * state->scenario.model.width),
      findings);
  return SY_OK;
}

static void close_layer(void *opened) {
  layer_state *state = opened;
  if (state == NULL) return;
  sy_arena_free(&state->seeded.arena);
  sy_seeded_pass_free(&state->staged);
  free(state);
}

const sy_workload sy_layer_workload = {
    .name = "layer",
    .help = "One whole transformer layer: norms, attention, KV cache and feed-forward network",
    .examples =
        "systole run layer --model tiny-llama --seq 32\n"
        "systole run layer --model gpt2 --phase decode --seq 128 --array 32x32\n",
    .options = options,
    .option_count = SY_LENGTH(options),
    .splits = SY_SPLITS_HALVES,
    .open = open_layer,
    .build = build_layer,
    .finish = finish_layer,
    .close = close_layer,
};
