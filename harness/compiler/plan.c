// Searches on the cycles that each plan's schedule is estimated to take: from a few guesses, by one
// choice at a time, and then by several at once. The best few are then timed more closely.
#include "harness/compiler/plan.h"

#include <math.h>
#include <stdlib.h>

#include "harness/compiler/block/mapping.h"
#include "harness/compiler/choices.h"
#include "harness/compiler/compiler.h"
#include "harness/compiler/floor.h"

enum {
  MOST_PLANS = 96,
  FIRST_GUESSES = 3,              // that are tried however long they take
  FEWEST_PLANS = 8,               // of a layer, with the full effort
  DRY_RUN_INSTRUCTIONS = 400000,  // with the full effort, at about a million a second
  FREE_INSTRUCTIONS = 5000,       // with any effort, since a short run's estimates are rough
  LONGEST_LAYER = 20000000,       // instructions, at which the first dry run gives up
  GAIN_SHARE = 300,    // of the time, that a step must gain: more than the estimates' noise
  TRAFFIC_SHARE = 32,  // of a network's DRAM time, that counts although it is hidden
  SPILL_WEIGHT = 4,    // of a byte of its activations, which are to stay on the chip where they fit
  MOST_FINALISTS = 12,
  FINALISTS_CYCLES = 1500000,  // that the cycle model may spend, at about 15 million a second
};

// A search ends this close to the floor, and makes its full effort from this far above it.
#define CLOSE_TO_FLOOR 1.02
#define FAR_FROM_FLOOR 1.2

typedef struct {
  const sy_kernel_graph *graph;
  const sy_machine *machine;
  bool has_images;
  sy_plan tried[MOST_PLANS], best;
  size_t count;
  int64_t instructions;  // of the dry runs so far
  int64_t floor;
  sy_blocking_cache *cache;
  sy_status status;
  sy_error *error;
} search;

static bool is_banded(const search *s) { return s->has_images || sy_has_bands(s->graph); }

static bool is_same(const sy_plan *a, const sy_plan *b) {
  const sy_bands *p = &a->bands, *q = &b->bands;
  return p->rows == q->rows && p->ffn_rows == q->ffn_rows && p->query_rows == q->query_rows &&
         p->norm_rows == q->norm_rows && p->kv_heads == q->kv_heads && p->forms == q->forms &&
         p->hidden_parts == q->hidden_parts && p->pixels == q->pixels && p->chain == q->chain &&
         p->window_bytes == q->window_bytes && a->tactics == b->tactics;
}

typedef struct {
  const search *search;
  const sy_plan *plan;
} candidate;

static sy_status write_program(void *context, const sy_sink *sink, int64_t *times,
                               sy_error *error) {
  const candidate *c = context;
  sy_layout layout;
  const sy_status status =
      sy_compile_plan(c->search->graph, c->search->machine, c->plan, sink, times, &layout, error);
  free(layout.homes);
  return status;
}

sy_prediction_job sy_plan_job(const sy_kernel_graph *graph, const sy_machine *machine,
                              const sy_plan *plan, sy_predictor predictor) {
  return (sy_prediction_job){.geometry = machine->geometry,
                             .timing = machine->dram,
                             .predictor = predictor,
                             .counters_wait = sy_counters_wait(machine),
                             .op_count = graph->op_count,
                             .expected_cycles = plan->cycles,
                             .expected_instructions = plan->instructions};
}

static void time_exactly(search *s, sy_plan *plan) {
  candidate c = {s, plan};
  sy_prediction_job job = sy_plan_job(s->graph, s->machine, plan, SY_PREDICTOR_CYCLE);
  job.write = write_program;
  job.context = &c;
  sy_prediction prediction;
  s->status = sy_predict(&job, &prediction, s->error);
  free(prediction.ops);
  plan->cycles = (int64_t)prediction.counters[SY_COUNTER_CYCLES];
}

// Many of a network's plans take about as long, and differ in what they move.
static int64_t cost_of(const search *s, const sy_plan *plan) {
  if (!s->has_images) return plan->cycles;
  const int64_t bytes = plan->moved_bytes[SY_TRAFFIC_WEIGHTS] +
                        SPILL_WEIGHT * plan->moved_bytes[SY_TRAFFIC_ACTIVATIONS];
  const double cycles =
      (double)bytes * (double)s->machine->dram.cycles / (double)s->machine->dram.bytes;
  return plan->cycles + sy_whole_cycles(cycles / (double)TRAFFIC_SHARE);
}

static bool is_spent(const search *s) {
  if (s->status != SY_OK || s->count == MOST_PLANS) return true;
  if (s->count >= FIRST_GUESSES && s->instructions > FEWEST_PLANS * DRY_RUN_INSTRUCTIONS)
    return true;
  const double gap = (double)cost_of(s, &s->best) / (double)s->floor - CLOSE_TO_FLOOR;
  const double effort = fmin(gap / (FAR_FROM_FLOOR - CLOSE_TO_FLOOR), 1);
  return s->instructions > FREE_INSTRUCTIONS &&
         (double)s->instructions > effort * (double)DRY_RUN_INSTRUCTIONS &&
         (!is_banded(s) || (double)s->count > effort * (double)(FEWEST_PLANS - 1));
}

// Returns whether it is the best so far.
static bool try_plan(search *s, sy_plan plan) {
  plan.bands.forms &= sy_possible_forms(s->graph);
  for (size_t i = 0; i < s->count; i++) {
    if (is_same(&s->tried[i], &plan)) return false;
  }
  if (is_spent(s) || sy_unrolls_too_much(s->graph, &plan)) return false;
  // A plan whose dry run takes twice as long as all before it is given up.
  const int64_t longest = s->count == 0 ? LONGEST_LAYER : 2 * s->instructions;
  const int64_t most = sy_max(is_banded(s) ? longest : 0, DRY_RUN_INSTRUCTIONS);
  int64_t left = most;
  s->status = sy_dry_run(s->graph, s->machine, &plan, true, s->cache, &left, s->error);
  s->instructions += most - left;
  s->tried[s->count++] = plan;
  const int64_t least = cost_of(s, &s->best);
  if (s->count > 1 && cost_of(s, &plan) >= least - least / GAIN_SHARE) return false;
  s->best = plan;
  return true;
}

static bool try_scaled(search *s, sy_size_choice choice, int64_t eighths) {
  return try_plan(s, sy_plan_scaled(s->graph, s->best, choice, eighths));
}

// Doubles a size while that helps, or else halves it.
static void vary_size(search *s, sy_size_choice choice) {
  const int64_t eighths = try_scaled(s, choice, 16) ? 16 : 4;
  while (try_scaled(s, choice, eighths)) continue;
}

static void try_tactic(search *s, unsigned tactic) {
  sy_plan plan = s->best;
  plan.tactics ^= tactic;
  try_plan(s, plan);
}

static void vary_tactics(search *s) {
  for (unsigned tactic = 1; tactic < SY_TACTIC_END; tactic *= 2) try_tactic(s, tactic);
}

static bool try_forms(search *s, unsigned forms) {
  sy_plan plan = s->best;
  plan.bands.forms ^= forms;
  return try_plan(s, plan);
}

// The choices that gain most come first, since the budget may end before the last.
static void descend(search *s) {
  vary_size(s, SY_SIZE_ROWS);
  vary_size(s, SY_SIZE_QUERY_ROWS);
  try_forms(s, SY_FORM_PIPELINED);
  try_forms(s, SY_FORM_PROJECTS_AHEAD);
  try_plan(s, sy_plan_resized(s->graph, s->best, SY_SIZE_HIDDEN_PARTS,
                              s->best.bands.hidden_parts > 2 ? 0 : 8));
  if (s->graph->operators->pass.tokens == 1) try_scaled(s, SY_SIZE_KV_HEADS, 1);
  vary_size(s, SY_SIZE_KV_HEADS);
  vary_tactics(s);
  if (!try_scaled(s, SY_SIZE_ROWS, 6)) try_scaled(s, SY_SIZE_ROWS, 12);
  for (int64_t parts = 1; parts <= 3; parts++)
    try_plan(s,
             sy_plan_resized(s->graph, s->best, SY_SIZE_FFN_ROWS,
                             sy_ceil_div(sy_band_size(s->graph, &s->best, SY_SIZE_ROWS), parts)));
  vary_size(s, SY_SIZE_NORM_ROWS);
  try_forms(s, sy_form_of_phase(s->graph));
  if (s->best.bands.forms & SY_FORM_PIPELINED) try_forms(s, SY_FORM_FILLS_ATTENTION);
  try_plan(s, (sy_plan){0});
}

static void search_bands(search *s) {
  // The guesses leave at least half of the budget to the descent.
  for (size_t i = 0; i < sy_guess_count(s->graph); i++) {
    if (s->count >= FIRST_GUESSES && s->instructions > DRY_RUN_INSTRUCTIONS / 2) break;
    try_plan(s, sy_guess(s->graph, s->machine, i));
  }
  descend(s);
  // Where no single change gains, several together often do.
  sy_random random = {0};
  for (int i = 0; i < 2 * MOST_PLANS; i++) try_plan(s, sy_plan_mutated(s->graph, s->best, &random));
}

static void search_images(search *s) {
  try_plan(s, sy_guess_for_images(s->machine));
  try_tactic(s, SY_TACTIC_RESULTS_FIRST);
  vary_size(s, SY_SIZE_PIXELS);
  try_tactic(s, SY_TACTIC_SHORT_LEADS);
  vary_size(s, SY_SIZE_WINDOW_BYTES);
  vary_size(s, SY_SIZE_CHAIN);
  vary_tactics(s);
  try_plan(s, (sy_plan){.bands.window_bytes = s->best.bands.window_bytes});
}

// The shorter the run, the more sizes of block the cycle model can judge.
static void search_products(search *s) {
  try_plan(s, s->best);
  if (s->graph->kernel_count > 1) vary_tactics(s);
  sy_plan plan = s->best;
  const int64_t ranks = sy_clamp(FINALISTS_CYCLES / MOST_FINALISTS / sy_max(plan.cycles, 1), 3, 8);
  for (int64_t rank = 1; rank < ranks; rank++) {
    plan.tactics += SY_TACTIC_RUNNER_UP;
    try_plan(s, plan);
  }
  try_plan(s, (sy_plan){.tactics = s->best.tactics ^ SY_TACTIC_SMALL_RING});
}

static bool seem_one_program(const sy_plan *a, const sy_plan *b) {
  return a->cycles == b->cycles && a->instructions == b->instructions;
}

static bool cut_products_alike(const sy_plan *a, const sy_plan *b) {
  const sy_bands *p = &a->bands, *q = &b->bands;
  return p->rows == q->rows && p->ffn_rows == q->ffn_rows && p->query_rows == q->query_rows &&
         !((a->tactics ^ b->tactics) & SY_TACTIC_WHOLE_ROWS);
}

// Takes the plan with the lowest estimate, and those akin to it, from the ones that were tried.
static sy_plan take_least(search *s, bool (*akin)(const sy_plan *, const sy_plan *)) {
  sy_plan least = s->tried[0];
  for (size_t i = 1; i < s->count; i++) {
    if (s->tried[i].cycles < least.cycles) least = s->tried[i];
  }
  size_t kept = 0;
  for (size_t i = 0; i < s->count; i++) {
    if (!akin(&s->tried[i], &least)) s->tried[kept++] = s->tried[i];
  }
  s->count = kept;
  return least;
}

// A dry run's sample can miss what the whole program suffers from. So the best few are timed
// whole: by the cycle model if they are short, or else by the scheduler's estimates.
static void time_finalists(search *s) {
  const int64_t exact = s->graph->ring.size > 1 ? 0 : FINALISTS_CYCLES / sy_max(s->best.cycles, 1);
  const int64_t whole =
      sy_has_bands(s->graph) ? s->instructions / 4 / sy_max(s->best.instructions, 1) : 0;
  const int64_t count = sy_min(exact > 1 ? exact : whole, MOST_FINALISTS);
  for (int64_t i = 0; count > 1 && i < count && s->count > 0 && s->status == SY_OK; i++) {
    // The estimates of like plans err alike, so the later half are to differ.
    const bool differ = sy_has_bands(s->graph) && 2 * i >= count;
    sy_plan plan = take_least(s, differ ? cut_products_alike : seem_one_program);
    if (exact > 1) {
      time_exactly(s, &plan);
    } else {
      int64_t budget = LONGEST_LAYER;
      s->status = sy_dry_run(s->graph, s->machine, &plan, false, s->cache, &budget, s->error);
    }
    if (i == 0 || cost_of(s, &plan) < cost_of(s, &s->best)) s->best = plan;
  }
}

sy_status sy_plan_search(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                         sy_error *error) {
  search s = {.graph = graph,
              .machine = machine,
              .has_images = sy_has_images(graph),
              .cache = calloc(1, sizeof *s.cache),
              .error = error};
  if (!s.cache) return sy_out_of_memory(error);
  sy_floor floor = {0};
  sy_floor_add(&floor, graph, machine);
  s.floor = sy_max(sy_max(floor.array, floor.vector), sy_max(floor.dram, 1));
  if (sy_has_bands(graph)) {
    search_bands(&s);
  } else if (s.has_images) {
    search_images(&s);
  } else {
    search_products(&s);
  }
  time_finalists(&s);
  free(s.cache);
  *plan = s.best;
  return s.status;
}
