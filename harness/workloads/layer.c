// One whole transformer layer, with seeded weights, from its input in DRAM to its output in DRAM.
#include "harness/compiler/lower/layer.h"

#include <stdlib.h>

#include "base/integers.h"
#include "harness/models/transformer/coding.h"
#include "harness/models/transformer/seeded.h"
#include "harness/workloads/scenario.h"

#define MANY_WEIGHTS 5e7
#define MANY_MACS 4e9

enum { PROBABILITY_BITS = SY_SCENARIO_OPTION_COUNT };

static const sy_option options[] = {SY_SCENARIO_OPTIONS, SY_PROBABILITY_BITS_OPTION("8")};

typedef struct {
  sy_scenario scenario;
  sy_seeded_layer seeded;  // made for the first graph that needs data
  sy_kv *caches;
  size_t output;  // the tensor
} layer_state;

static sy_status open_layer(sy_request *request, sy_error *error) {
  layer_state *state = request->state = calloc(1, sizeof *state);
  if (state == NULL) return sy_out_of_memory(error);
  SY_TRY(sy_scenario_read(request, &state->scenario, error));
  if (!request->predicts) {
    const int64_t bytes = sy_seeded_layer_bytes(&state->scenario.shape, &state->scenario.pass);
    SY_TRY(sy_check_memory(bytes, request->max_memory, "the float reference", error));
  }
  state->caches = calloc((size_t)state->scenario.pass.sequences, sizeof *state->caches);
  return state->caches != NULL ? SY_OK : sy_out_of_memory(error);
}

static void add_caches(sy_builder *b, const layer_state *state) {
  const sy_layer_shape *shape = &state->scenario.shape;
  const sy_seeded_layer *seeded = &state->seeded;
  const int64_t context = sy_pass_context(&state->scenario.pass);
  for (int64_t i = 0; i < state->scenario.pass.sequences; i++) {
    const sy_kv kv = state->caches[i] = sy_add_kv(b, shape, context, SY_ROLE_STATE);
    if (!b->with_data) continue;
    sy_lend_data(b, kv.keys, seeded->keys + i * context * sy_kv_width(shape));
    sy_lend_data(b, kv.values, seeded->values + i * context * sy_kv_width(shape));
    sy_lend_data(b, kv.key_peaks, seeded->key_peaks + i * context * shape->kv_heads);
  }
}

// The simulation reports its own progress, but a large layer takes long to get that far.
static void announce_seeding(const sy_scenario *scenario, const sy_notices *notices) {
  const double weights = (double)sy_layer_weight_count(&scenario->shape);
  if (weights < MANY_WEIGHTS && weights * (double)sy_pass_rows(&scenario->pass) < MANY_MACS) return;
  sy_notify(notices, "seeding the layer and computing its references, before the chip starts");
}

static sy_status build_layer(const sy_request *request, sy_graph *graph, sy_error *error) {
  layer_state *state = request->state;
  const sy_scenario *scenario = &state->scenario;
  if (request->with_data && state->seeded.input == NULL) {
    announce_seeding(scenario, &request->notices);
    SY_TRY(sy_seed_layer(&scenario->shape, &scenario->pass, request->machine->weight_bits == 4,
                         request->seed, &state->seeded, error));
  }
  sy_builder b = {.graph = graph, .with_data = request->with_data};
  const int64_t rows = sy_pass_rows(&scenario->pass), width = scenario->shape.width;
  const sy_slice in = sy_input(&b, "input", rows, width, SY_TYPE_S32);
  const sy_slice out = sy_result(&b, "output", rows, width, SY_TYPE_S32);
  sy_lend_data(&b, in, state->seeded.input);
  state->output = out.tensor;

  // An encoder's prefill is its whole job, so it keeps no cache.
  const bool cached = scenario->shape.causal || scenario->decode;
  if (cached) add_caches(&b, state);
  const sy_layer_plan plan = {.shape = &scenario->shape,
                              .constants = &state->seeded.constants,
                              .pass = scenario->pass,
                              .caches = cached ? state->caches : NULL,
                              .rotations = sy_add_rotations(&b, &scenario->shape, &scenario->pass),
                              .int4 = request->machine->weight_bits == 4,
                              .two_pass = request->options[PROBABILITY_BITS].number == 1,
                              .array_cols = request->machine->geometry.cols};
  sy_build_layer(&b, &plan, in, out);
  return SY_OK;
}

static sy_status finish_layer(const sy_request *request, const sy_graph_result *result,
                              sy_findings *findings, sy_error *error) {
  (void)error;
  const layer_state *state = request->state;
  const int64_t rows = sy_pass_rows(&state->scenario.pass);
  sy_report_layer(request->machine, result, rows, findings);
  if (result->outputs == NULL) return SY_OK;
  sy_report_noise(
      sy_signal_to_noise(state->seeded.output, state->seeded.bypassed,
                         result->outputs[state->output], rows * state->scenario.shape.width),
      findings);
  return SY_OK;
}

static void close_layer(void *opened) {
  layer_state *state = opened;
  if (state == NULL) return;
  sy_arena_free(&state->seeded.arena);
  free(state->caches);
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
    .open = open_layer,
    .build = build_layer,
    .finish = finish_layer,
    .close = close_layer,
};
