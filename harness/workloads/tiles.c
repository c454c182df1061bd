// The matmuls of one transformer layer, each from seeded int8 operands to an int8 result.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/random.h"
#include "harness/compiler/lower/builder.h"
#include "harness/workloads/scenario.h"

enum { BUCKET = SY_SCENARIO_OPTION_COUNT, EXPERTS, TOP_K };
enum { MAX_EXPERTS = 1024 };

static const sy_option options[] = {
    SY_SCENARIO_OPTIONS,
    {.name = "bucket",
     .kind = SY_OPTION_INTEGER,
     .form = "N",
     .fallback = "1",
     .help = "Pad each sequence to a multiple of this many tokens",
     .low = 1,
     .high = SY_MAX_SUM_LENGTH},
    {.name = "experts",
     .kind = SY_OPTION_INTEGER,
     .form = "E",
     .fallback = "1",
     .help = "Copies of the feed-forward weights, with seeded routing",
     .low = 1,
     .high = MAX_EXPERTS},
    {.name = "top-k",
     .kind = SY_OPTION_INTEGER,
     .form = "K",
     .fallback = "1",
     .help = "Experts that each token visits",
     .low = 1,
     .high = MAX_EXPERTS},
};

typedef struct {
  sy_scenario scenario;
  sy_pass padded;
  int64_t experts, top_k;
  int64_t rows[MAX_EXPERTS];         // routed to each expert, with padding
  int64_t useful_rows[MAX_EXPERTS];  // and without
} tiles_plan;

typedef struct {
  sy_builder b;
  sy_random random;
  bool int4;
} tiles_builder;

static void route(tiles_plan *plan, uint64_t seed) {
  sy_random random = {seed};
  int64_t order[MAX_EXPERTS];
  for (int64_t i = 0; i < MAX_EXPERTS; i++) order[i] = i;
  for (int64_t row = 0; row < sy_pass_rows(&plan->padded); row++) {
    // The first top_k places of a shuffle are distinct experts.
    for (int64_t i = 0; i < plan->top_k; i++) {
      const int64_t pick = sy_random_range(&random, i, plan->experts - 1);
      const int64_t expert = order[pick];
      order[pick] = order[i];
      order[i] = expert;
      plan->rows[expert]++;
      if (row % plan->padded.tokens < plan->scenario.pass.tokens) plan->useful_rows[expert]++;
    }
  }
}

static sy_status open_tiles(sy_request *request, sy_error *error) {
  tiles_plan *plan = request->state = calloc(1, sizeof *plan);
  if (plan == NULL) return sy_out_of_memory(error);
  SY_TRY(sy_scenario_read(request, &plan->scenario, error));
  plan->padded = plan->scenario.pass;
  const int64_t context = sy_pass_context(&plan->padded);
  const int64_t padding = sy_round_up(context, request->options[BUCKET].number) - context;
  *(plan->scenario.decode ? &plan->padded.past : &plan->padded.tokens) += padding;
  if (context + padding > SY_MAX_SUM_LENGTH) {
    return sy_fail(error, SY_ERROR_INPUT, "--bucket pads a sequence to more than %d tokens",
                   SY_MAX_SUM_LENGTH);
  }
  plan->experts = request->options[EXPERTS].number;
  plan->top_k = request->options[TOP_K].number;
  if (plan->top_k > plan->experts) {
    return sy_fail(error, SY_ERROR_INPUT, "--top-k %" PRId64 " is more than --experts %" PRId64,
                   plan->top_k, plan->experts);
  }
  if (sy_pass_rows(&plan->padded) * plan->top_k > (INT64_C(1) << 24)) {
    return sy_fail(error, SY_ERROR_INPUT, "padded tokens times --top-k may be at most %d", 1 << 24);
  }
  route(plan, request->seed);
  return SY_OK;
}

// An operand that covers the whole range of its type.
static sy_slice seeded_operand(tiles_builder *t, const char *name, int64_t rows, int64_t cols,
                               sy_type type, sy_traffic traffic) {
  const bool int4 = t->int4 && traffic == SY_TRAFFIC_WEIGHTS;
  const sy_slice slice = sy_add_slice(
      &t->b, name,
      (sy_tensor){.rows = rows, .cols = cols, .type = type, .traffic = traffic, .int4 = int4});
  uint8_t *bytes = sy_allocate_data(&t->b, slice);
  uint64_t bits = 0;
  for (int64_t i = 0; bytes != NULL && i < rows * cols; i++) {
    bits = i % 8 == 0 ? sy_random_next(&t->random) : bits >> 8;
    bytes[i] = (uint8_t)(int4 ? (bits & 15) - 8 : bits);
  }
  return slice;
}

static sy_slice seeded_columns(tiles_builder *t, const char *name, int64_t cols, int64_t low,
                               int64_t high) {
  const sy_slice vector = sy_parameter(&t->b, name, 1, cols, SY_TYPE_S32, NULL);
  int32_t *values = sy_allocate_data(&t->b, vector);
  for (int64_t i = 0; values != NULL && i < cols; i++) {
    values[i] = (int32_t)sy_random_range(&t->random, low, high);
  }
  return vector;
}

// The standard deviation of a sum of k products, of operands that are uniform over these spans.
static double spread_of_sum(int64_t k, double a_span, double w_span) {
  return sqrt((double)k) * a_span * w_span / 12;
}

// With this shift, a multiplier of 2^30 brings the spread down to between 16 and 32.
static sy_term shift_for(double spread) { return sy_constant(30 + ilogb(spread) - 4); }

static void project(tiles_builder *t, sy_projection_shape shape, int64_t rows,
                    int64_t useful_rows) {
  sy_builder *b = &t->b;
  sy_charge(b, shape.name);
  sy_count_matmul(b, rows, shape.n, shape.k, useful_rows * shape.n * shape.k);
  snprintf(b->scope, sizeof b->scope, "%s ", shape.name);
  const double spread = spread_of_sum(shape.k, 256, t->int4 ? 16 : 256);
  const sy_slice a = seeded_operand(t, "input", rows, shape.k, SY_TYPE_S8, SY_TRAFFIC_ACTIVATIONS);
  const sy_slice w = seeded_operand(t, "weights", shape.k, shape.n, SY_TYPE_S8, SY_TRAFFIC_WEIGHTS);
  const sy_slice bias = seeded_columns(t, "bias", shape.n, -(int64_t)spread, (int64_t)spread);
  const sy_slice scale = seeded_columns(t, "scales", shape.n, 1 << 29, 3 << 29);
  sy_draft d = sy_draft_matmul(b, a, w, false);
  const sy_term sum = sy_step_add(&d, sy_product(), sy_per_col(bias));
  const sy_term scaled = sy_step_mul(&d, sum, sy_per_col(scale), shift_for(spread));
  sy_store(&d, scaled, sy_result(b, "result", rows, shape.n, SY_TYPE_S8));
  sy_emit(b, &d);
}

static void multiply_head(tiles_builder *t, sy_slice a, sy_slice w, bool w_transposed,
                          int64_t useful_macs) {
  sy_builder *b = &t->b;
  sy_draft d = sy_draft_matmul(b, a, w, w_transposed);
  sy_count_matmul(b, d.node.rows, d.node.cols, d.node.k, useful_macs);
  // The unsigned probabilities have twice the root mean square of a signed operand.
  const sy_term shift = shift_for(spread_of_sum(a.cols, w_transposed ? 256 : 512, 256));
  const sy_term scaled = sy_step_mul(&d, sy_product(), sy_constant(1 << 30), shift);
  sy_store(&d, scaled, sy_result(b, "result", d.node.rows, d.node.cols, SY_TYPE_S8));
  sy_emit(b, &d);
}

// Q * K^T for `scores`, and otherwise P * V. Both are whole rectangles, without a causal mask.
static void attend(tiles_builder *t, const tiles_plan *plan, bool scores) {
  const sy_layer_shape *shape = &plan->scenario.shape;
  const sy_pass *useful = &plan->scenario.pass;
  const int64_t tokens = plan->padded.tokens, context = sy_pass_context(&plan->padded);
  const sy_traffic traffic = plan->scenario.decode ? SY_TRAFFIC_KV_CACHE : SY_TRAFFIC_ACTIVATIONS;
  const char *name = scores ? "scores" : "context";
  sy_charge(&t->b, name);
  snprintf(t->b.scope, sizeof t->b.scope, "%s ", name);
  sy_slice w = {0};
  for (int64_t head = 0; head < useful->sequences * shape->heads; head++) {
    if (head % (shape->heads / shape->kv_heads) == 0) {
      w = seeded_operand(t, scores ? "keys" : "values", context, shape->head_width, SY_TYPE_S8,
                         traffic);
    }
    const sy_slice a = seeded_operand(t, "input", tokens, scores ? shape->head_width : context,
                                      scores ? SY_TYPE_S8 : SY_TYPE_U8, SY_TRAFFIC_ACTIVATIONS);
    multiply_head(t, a, w, scores, useful->tokens * sy_pass_context(useful) * shape->head_width);
  }
}

static sy_status build_tiles(const sy_request *request, sy_graph *graph, sy_error *error) {
  (void)error;
  const tiles_plan *plan = request->state;
  const sy_layer_shape *shape = &plan->scenario.shape;
  const int64_t rows = sy_pass_rows(&plan->padded), useful = sy_pass_rows(&plan->scenario.pass);
  tiles_builder t = {.b = {.graph = graph, .with_data = request->with_data},
                     .random = {request->seed},
                     .int4 = request->machine->weight_bits == 4};
  for (int p = SY_PROJECTION_QUERY; p <= SY_PROJECTION_VALUE; p++) {
    project(&t, sy_projection_of(shape, p), rows, useful);
  }
  attend(&t, plan, true);
  attend(&t, plan, false);
  project(&t, sy_projection_of(shape, SY_PROJECTION_OUTPUT), rows, useful);
  if (plan->experts > 1) {
    project(&t, (sy_projection_shape){"router", shape->width, plan->experts}, rows, useful);
  }
  for (int64_t expert = 0; expert < plan->experts; expert++) {
    if (plan->rows[expert] == 0) continue;
    for (int p = shape->gated ? SY_PROJECTION_GATE : SY_PROJECTION_UP; p <= SY_PROJECTION_DOWN;
         p++) {
      project(&t, sy_projection_of(shape, p), plan->rows[expert], plan->useful_rows[expert]);
    }
  }
  return SY_OK;
}

static sy_status finish_tiles(const sy_request *request, const sy_graph_result *result,
                              sy_findings *findings, sy_error *error) {
  (void)error;
  const tiles_plan *plan = request->state;
  sy_report_model_macs(request->machine, sy_model_macs(result->graph), result->counters, findings);
  int64_t active = 0;
  for (int64_t expert = 0; expert < plan->experts; expert++) active += plan->rows[expert] > 0;
  const double share = (double)(sy_pass_rows(&plan->padded) * plan->top_k) / (double)active;
  json_object_set_new(findings->fields, "active_experts", json_integer(active));
  json_object_set_new(findings->fields, "rows_per_expert", json_real(share));
  if (plan->experts > 1) {
    sy_findings_say(findings->lines,
                    "%" PRId64 " of %" PRId64 " experts had work, on average %.1f rows each.",
                    active, plan->experts, share);
  }
  return SY_OK;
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
    .open = open_tiles,
    .build = build_tiles,
    .finish = finish_tiles,
    .close = free,
};
