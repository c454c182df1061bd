// The matmuls of one transformer layer, each from seeded int8 operands to an int8 result.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/random.h"
#include "harness/models/transformer/walk.h"
#include "harness/workloads/scenario.h"

enum { BUCKET = SY_SCENARIO_OPTION_COUNT, EXPERTS, TOP_K };

static const sy_option options[] = {
    SY_SCENARIO_OPTIONS,
    {.name = "bucket",
     .kind = SY_OPTION_INTEGER,
     .form = "N",
     .fallback = "1",
     .help = "Pad each sequence to a multiple of this many tokens",
     .low = 1,
     .high = SY_MAX_CONTEXT},
    {.name = "experts",
     .kind = SY_OPTION_INTEGER,
     .form = "E",
     .fallback = "1",
     .help = "Copies of the feed-forward weights, with seeded routing",
     .low = 1,
     .high = SY_MAX_EXPERTS},
    {.name = "top-k",
     .kind = SY_OPTION_INTEGER,
     .form = "K",
     .fallback = "1",
     .help = "Experts that each token visits",
     .low = 1,
     .high = SY_MAX_EXPERTS},
};

typedef struct {
  sy_scenario scenario;
  sy_stage layer;  // whose linears and attention say which matmuls there are
  sy_stage_parameters parameters;
  sy_pass padded;
  int64_t experts, top_k;
  int64_t rows[SY_MAX_EXPERTS];         // routed to each expert, with padding
  int64_t useful_rows[SY_MAX_EXPERTS];  // and without
} tiles_state;

typedef struct {
  sy_operator_graph *g;
  sy_random random;
  bool int4;
} tiles_builder;

static void route(tiles_state *state, uint64_t seed) {
  sy_random random = {seed};
  int64_t order[SY_MAX_EXPERTS];
  for (int64_t i = 0; i < SY_MAX_EXPERTS; i++) order[i] = i;
  for (int64_t row = 0; row < sy_pass_rows(&state->padded); row++) {
    sy_draw_experts(&random, state->experts, state->top_k, order);
    for (int64_t i = 0; i < state->top_k; i++) {
      const int64_t expert = order[i];
      state->rows[expert]++;
      if (row % state->padded.tokens < state->scenario.pass.tokens) state->useful_rows[expert]++;
    }
  }
}

// A model's own experts are the default, and its layer is then taken as a dense one of their width.
static sy_status read_model(const sy_option_value *values, tiles_state *state, sy_error *error) {
  sy_transformer *model = &state->scenario.model;
  const int64_t context = sy_pass_context(&state->scenario.pass);
  if (sy_has_encoder(model) || sy_in_window(&model->attention, context) < context) {
    return sy_fail(error, SY_ERROR_INPUT, "tiles has no %s. Use the workload layer or model",
                   sy_has_encoder(model) ? "cross-attention" : "attention within a window");
  }
  const bool has_own = model->experts.count > 0;
  state->experts =
      has_own && !values[EXPERTS].given ? model->experts.count : values[EXPERTS].number;
  state->top_k =
      has_own && !values[TOP_K].given ? model->experts.routing.chosen : values[TOP_K].number;
  if (has_own) model->ffn_width = model->experts.width;
  model->experts.count = 0;
  return SY_OK;
}

static sy_status open_tiles(sy_request *request, sy_error *error) {
  tiles_state *state = request->state = calloc(1, sizeof *state);
  if (state == NULL) return sy_out_of_memory(error);
  SY_TRY(sy_scenario_read(request, &state->scenario, error));
  if (state->scenario.model.attention.latent_width > 0) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "tiles does not have the latent attention of %s. Use `run layer` or `run model`",
                   state->scenario.model.family->type);
  }
  state->padded = state->scenario.pass;
  const int64_t context = sy_pass_context(&state->padded);
  const int64_t padding = sy_round_up(context, request->options[BUCKET].number) - context;
  *(state->scenario.decode ? &state->padded.past : &state->padded.tokens) += padding;
  if (context + padding > SY_MAX_CONTEXT) {
    return sy_fail(error, SY_ERROR_INPUT, "--bucket pads a sequence to more than %d tokens",
                   SY_MAX_CONTEXT);
  }
  SY_TRY(read_model(request->options, state, error));
  if (state->top_k > state->experts) {
    return sy_fail(error, SY_ERROR_INPUT, "--top-k %" PRId64 " is more than --experts %" PRId64,
                   state->top_k, state->experts);
  }
  if (sy_pass_rows(&state->padded) * state->top_k > (INT64_C(1) << 24)) {
    return sy_fail(error, SY_ERROR_INPUT, "padded tokens times --top-k may be at most %d", 1 << 24);
  }
  route(state, request->seed);
  return sy_stage_build(&state->layer, (sy_layer){.model = &state->scenario.model}, SY_STAGE_LAYER,
                        &state->parameters, state->padded, error);
}

// An operand that covers the whole range of its type.
static sy_value seeded_operand(tiles_builder *t, const char *name, int64_t rows, int64_t cols,
                               sy_type type, sy_traffic traffic) {
  const bool int4 = t->int4 && traffic == SY_TRAFFIC_WEIGHTS;
  uint8_t *bytes = sy_operator_data(t->g, rows * cols, 1);
  uint64_t bits = 0;
  for (int64_t i = 0; bytes != NULL && i < rows * cols; i++) {
    bits = i % 8 == 0 ? sy_random_next(&t->random) : bits >> 8;
    bytes[i] = (uint8_t)(int4 ? (bits & 15) - 8 : bits);
  }
  const sy_tensor tensor = {
      .rows = rows, .cols = cols, .type = type, .traffic = traffic, .int4 = int4, .data = bytes};
  return sy_tensor_of(t->g, name, tensor);
}

static sy_output_argument seeded_columns(tiles_builder *t, const char *name, int64_t cols,
                                         int64_t low, int64_t high) {
  int32_t *values = sy_operator_data(t->g, cols, sizeof *values);
  for (int64_t i = 0; values != NULL && i < cols; i++) {
    values[i] = (int32_t)sy_random_range(&t->random, low, high);
  }
  const sy_tensor row = {
      .rows = 1, .cols = cols, .type = SY_TYPE_S32, .traffic = SY_TRAFFIC_WEIGHTS, .data = values};
  return (sy_output_argument){.present = true, .per_column = sy_tensor_of(t->g, name, row)};
}

static sy_value add_result(tiles_builder *t, int64_t rows, int64_t cols) {
  const sy_tensor tensor = {.rows = rows,
                            .cols = cols,
                            .type = SY_TYPE_S8,
                            .role = SY_ROLE_OUTPUT,
                            .traffic = SY_TRAFFIC_ACTIVATIONS};
  return sy_tensor_of(t->g, "result", tensor);
}

// The standard deviation of a sum of k products, of operands that are uniform over these spans.
static double spread_of_sum(int64_t k, double a_span, double w_span) {
  return sqrt((double)k) * a_span * w_span / 12;
}

// With this shift, a multiplier of 2^30 brings the spread down to between 16 and 32.
static sy_output_argument shift_for(double spread) {
  return (sy_output_argument){true, 0, 30 + ilogb(spread) - 4};
}

static void project(tiles_builder *t, const char *name, int64_t k, int64_t n, int64_t rows,
                    int64_t useful_rows) {
  sy_set_scope(t->g, "%s ", name);
  const double spread = spread_of_sum(k, 256, t->int4 ? 16 : 256);
  const sy_value a = seeded_operand(t, "input", rows, k, SY_TYPE_S8, SY_TRAFFIC_ACTIVATIONS);
  const sy_value w = seeded_operand(t, "weights", k, n, SY_TYPE_S8, SY_TRAFFIC_WEIGHTS);
  sy_matmul_form form = {.shift = shift_for(spread), .padding_macs = (rows - useful_rows) * n * k};
  form.bias = seeded_columns(t, "bias", n, -(int64_t)spread, (int64_t)spread);
  form.multiplier = seeded_columns(t, "scales", n, 1 << 29, 3 << 29);
  sy_multiply(t->g, name, a, w, add_result(t, rows, n), form);
}

// The linears of the layer that come after `after`, up to and with `last`.
static void project_all(tiles_builder *t, const sy_operator_graph *layer, sy_value after,
                        sy_value last, int64_t rows, int64_t useful_rows) {
  for (sy_value v = after; (v = sy_next_of_kind(layer, SY_OPERATOR_LINEAR, v)) && v <= last;) {
    const sy_operator *op = sy_operator_at(layer, v);
    project(t, op->name, sy_operator_at(layer, op->in[0])->cols, op->cols, rows, useful_rows);
  }
}

// Q * K^T for `scores`, and otherwise P * V. Both are whole rectangles, without a causal mask.
static void attend(tiles_builder *t, const tiles_state *state, bool scores) {
  const sy_attention_form *heads = &state->scenario.model.attention;
  const sy_pass *useful = &state->scenario.pass;
  const int64_t tokens = state->padded.tokens, context = sy_pass_context(&state->padded);
  const int64_t width = heads->head_width, k = scores ? width : context;
  const sy_traffic traffic = state->scenario.decode ? SY_TRAFFIC_KV_CACHE : SY_TRAFFIC_ACTIVATIONS;
  const char *name = scores ? "scores" : "context";
  const sy_matmul_form form = {
      .w_transposed = scores,
      .multiplier = {true, 0, 1 << 30},
      // The unsigned probabilities have twice the root mean square of a signed operand.
      .shift = shift_for(spread_of_sum(k, scores ? 256 : 512, 256)),
      .padding_macs = (tokens * context - useful->tokens * sy_pass_context(useful)) * width};
  sy_set_scope(t->g, "%s ", name);
  sy_value w = 0;
  for (int64_t head = 0; head < useful->sequences * heads->heads; head++) {
    if (head % (heads->heads / heads->kv_heads) == 0) {
      w = seeded_operand(t, scores ? "keys" : "values", context, width, SY_TYPE_S8, traffic);
    }
    const sy_value a = seeded_operand(t, "input", tokens, k, scores ? SY_TYPE_S8 : SY_TYPE_U8,
                                      SY_TRAFFIC_ACTIVATIONS);
    sy_multiply(t->g, name, a, w, add_result(t, tokens, scores ? context : width), form);
  }
}

static sy_status build_tiles(const sy_request *request, sy_operator_graph *g, sy_error *error) {
  (void)error;
  const tiles_state *state = request->state;
  const sy_operator_graph *layer = &state->layer.graph;
  const sy_value attention = sy_next_of_kind(layer, SY_OPERATOR_ATTENTION, 0);
  const sy_value output = sy_next_of_kind(layer, SY_OPERATOR_LINEAR, attention);
  const int64_t rows = sy_pass_rows(&state->padded), useful = sy_pass_rows(&state->scenario.pass);
  tiles_builder t = {g, {request->seed}, request->machine->weight_bits == 4};
  project_all(&t, layer, 0, attention, rows, useful);
  attend(&t, state, true);
  attend(&t, state, false);
  project_all(&t, layer, attention, output, rows, useful);
  if (state->experts > 1)
    project(&t, "router", state->scenario.model.width, state->experts, rows, useful);
  for (int64_t expert = 0; expert < state->experts; expert++) {
    if (state->rows[expert] == 0) continue;
    project_all(&t, layer, output, state->layer.out, state->rows[expert],
                state->useful_rows[expert]);
  }
  return SY_OK;
}

static sy_status finish_tiles(const sy_request *request, const sy_graph_result *result,
                              sy_findings *findings, sy_error *error) {
  (void)error;
  const tiles_state *state = request->state;
  sy_report_model_macs(request, sy_model_macs(result->graph), result->counters, findings);
  int64_t active = 0;
  for (int64_t expert = 0; expert < state->experts; expert++) active += state->rows[expert] > 0;
  const double share = (double)(sy_pass_rows(&state->padded) * state->top_k) / (double)active;
  json_object_set_new(findings->fields, "active_experts", json_integer(active));
  json_object_set_new(findings->fields, "rows_per_expert", json_real(share));
  if (state->experts > 1) {
    sy_findings_say(findings->lines,
                    "%" PRId64 " of %" PRId64 " experts had work, on average %.1f rows each.",
                    active, state->experts, share);
  }
  return SY_OK;
}

static void close_tiles(void *opened) {
  tiles_state *state = opened;
  if (state != NULL) sy_operator_graph_free(&state->layer.graph);
  free(state);
}

const sy_workload sy_tiles_workload = {
    .name = "tiles",
    .help = "Each matmul of one transformer layer, with its requantization",
    .examples =
        "systole run tiles --model gpt2 --phase decode --seq 128 --batch 8\n"
        "systole run tiles --model tiny --seq 70 --bucket 64\n"
        "systole run tiles --model tiny --phase decode --batch 16 --experts 8 --top-k 2\n",
    .options = options,
    .option_count = SY_LENGTH(options),
    .swaps = true,
    .open = open_tiles,
    .build = build_tiles,
    .finish = finish_tiles,
    .close = close_tiles,
};
