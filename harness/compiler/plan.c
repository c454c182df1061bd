// A descent, one choice at a time, on the cycles that each plan's schedule is estimated to take.
// The cycle model then judges the best few, where that is quick.
#include "harness/compiler/plan.h"

#include <stdlib.h>
#include <string.h>

#include "csim/predict/predict.h"
#include "harness/compiler/block/mapping.h"
#include "harness/compiler/compiler.h"

enum {
  MOST_PLANS = 64,
  FEWEST_PLANS = 8,                 // of a layer
  REHEARSED_INSTRUCTIONS = 400000,  // that the search may spend, at about two million a second
  LONGEST_LAYER = 20000000,         // instructions, at which one rehearsal gives up
  GAIN_SHARE = 300,       // of the time, that a step must gain: more than the estimates' noise
  SHORT_CYCLES = 100000,  // below which the estimates are too rough to lead a descent
  MOST_JUDGED = 8,
  JUDGED_CYCLES = 1000000,  // that the cycle model may spend, at about 15 million a second
};

typedef struct {
  const sy_kernel_graph *graph;
  const sy_machine *machine;
  sy_plan tried[MOST_PLANS], best;
  size_t count;
  int64_t instructions;  // rehearsed so far
  bool exact;            // the cycle model times every plan
  sy_status status;
  sy_error *error;
} search;

static const sy_operator *attention_of(const search *s) {
  const sy_operator_graph *operators = s->graph->operators;
  return sy_operator_at(operators, sy_next_of_kind(operators, SY_OPERATOR_ATTENTION, 0));
}

static bool has_bands(const search *s) {
  return s->graph->operators && attention_of(s)->kind == SY_OPERATOR_ATTENTION;
}

static bool is_same(const sy_plan *a, const sy_plan *b) {
  const sy_bands *p = &a->bands, *q = &b->bands;
  return p->rows == q->rows && p->ffn_rows == q->ffn_rows && p->query_rows == q->query_rows &&
         p->norm_rows == q->norm_rows && p->kv_heads == q->kv_heads && p->forms == q->forms &&
         a->tactics == b->tactics;
}

typedef struct {
  const search *search;
  const sy_plan *plan;
} contender;

static sy_status write_program(void *context, const sy_sink *sink, int64_t *times,
                               sy_error *error) {
  const contender *c = context;
  sy_layout layout;
  const sy_status status =
      sy_compile_timing(c->search->graph, c->search->machine, c->plan, sink, times, &layout, error);
  free(layout.homes);
  return status;
}

static void time_exactly(search *s, sy_plan *plan) {
  const sy_prediction_job job = {.geometry = s->machine->geometry,
                                 .timing = s->machine->dram,
                                 .predictor = SY_PREDICTOR_CYCLE,
                                 .counters_wait = sy_counters_wait(s->machine),
                                 .op_count = s->graph->op_count,
                                 .write = write_program,
                                 .context = &(contender){s, plan}};
  sy_prediction prediction;
  s->status = sy_predict(&job, &prediction, s->error);
  free(prediction.ops);
  plan->cycles = (int64_t)prediction.counters[SY_COUNTER_CYCLES];
}

// Returns whether it is the best so far.
static bool try_plan(search *s, sy_plan plan) {
  for (size_t i = 0; i < s->count; i++) {
    if (is_same(&s->tried[i], &plan)) return false;
  }
  const bool spent =
      (s->count >= FEWEST_PLANS || !has_bands(s)) && s->instructions > REHEARSED_INSTRUCTIONS;
  if (s->status != SY_OK || s->count == MOST_PLANS || spent) return false;
  if (!s->exact) {
    const int64_t most = has_bands(s) ? LONGEST_LAYER : REHEARSED_INSTRUCTIONS;
    int64_t left = most;
    s->status = sy_rehearse(s->graph, s->machine, &plan, &plan.cycles, &left, s->error);
    s->instructions += most - left;
    s->exact = s->count == 0 && s->status == SY_OK && plan.cycles < SHORT_CYCLES && has_bands(s);
  }
  if (s->exact) time_exactly(s, &plan);
  s->tried[s->count++] = plan;
  if (s->count > 1 && plan.cycles >= s->best.cycles - s->best.cycles / GAIN_SHARE) return false;
  s->best = plan;
  return true;
}

// The size that cuts `whole` into as few parts as `most` does, but evenly, or 0 for one part.
static int64_t even_size(int64_t whole, int64_t most) {
  if (most >= whole) return 0;
  const int64_t size = sy_ceil_div(whole, sy_ceil_div(whole, sy_max(most, 1)));
  return sy_min(sy_round_up(size, size >= 32 ? 8 : 1), most);
}

// A band is part of one sequence, or whole ones.
static int64_t band_of(const sy_pass *pass, bool splits, int64_t most) {
  if (splits && most < pass->tokens) return even_size(pass->tokens, most);
  return even_size(pass->sequences, sy_max(most / pass->tokens, 1)) * pass->tokens;
}

typedef enum { ROWS, QUERY_ROWS, FFN_ROWS, NORM_ROWS, KV_HEADS } size_choice;

// The best plan, with one size as near below `most` as it can be.
static sy_plan resized(const search *s, size_choice choice, int64_t most) {
  const sy_pass *pass = &s->graph->operators->pass;
  const sy_operator *attention = attention_of(s);
  sy_plan plan = s->best;
  sy_bands *bands = &plan.bands;
  if (choice == ROWS)
    bands->rows = band_of(pass, attention->attention.causal && attention->in[3], most);
  const int64_t rows = bands->rows > 0 ? bands->rows : attention->rows;
  const int64_t queries = choice == QUERY_ROWS ? most : bands->query_rows;
  const int64_t ffn = choice == FFN_ROWS ? most : bands->ffn_rows;
  bands->query_rows = queries > 0 && queries < sy_min(rows, pass->tokens) ? queries : 0;
  bands->ffn_rows = ffn > 0 ? even_size(rows, ffn) : 0;
  if (choice == NORM_ROWS) bands->norm_rows = most < rows ? most : 0;
  if (choice == KV_HEADS) bands->kv_heads = sy_min(most, attention->attention.kv_heads);
  return plan;
}

// Doubles a size while that helps, or else halves it.
static void vary_size(search *s, size_choice choice, int64_t size) {
  int64_t larger = size;
  while (try_plan(s, resized(s, choice, 2 * larger))) larger *= 2;
  while (larger == size && size > 1 && try_plan(s, resized(s, choice, size / 2)))
    larger = size /= 2;
}

static void vary_tactics(search *s) {
  for (unsigned tactic = 1; tactic < SY_TACTIC_END; tactic *= 2) {
    sy_plan plan = s->best;
    plan.tactics ^= tactic;
    try_plan(s, plan);
  }
}

static int64_t band_rows(const search *s) {
  return s->best.bands.rows > 0 ? s->best.bands.rows : attention_of(s)->rows;
}

static bool try_form(search *s, unsigned forms) {
  sy_plan plan = s->best;
  plan.bands.forms ^= forms;
  return try_plan(s, plan);
}

// A guess that suits most layers, for the descent to start from.
static sy_plan first_bands(search *s, unsigned forms) {
  const sy_machine *machine = s->machine;
  const sy_geometry *geometry = &machine->geometry;
  const int64_t sram = geometry->sram_kib * 1024, side = sy_max(geometry->rows, geometry->cols);
  // With this many rows, the array takes as long over a weight as the DRAM does.
  const int64_t knee =
      sy_times(geometry->rows * geometry->cols, machine->dram.cycles) / machine->dram.bytes;
  // The scores and the probabilities of two bands of queries fit the SRAM, and a strip of int32
  // rows takes about a thirty-second of it.
  const int64_t queries =
      sy_power_of_two_from(sram / (20 * sy_pass_context(&s->graph->operators->pass)));
  const int64_t strip = sy_power_of_two_from(sram / (128 * attention_of(s)->cols));
  s->best = (sy_plan){.bands.forms = forms, .tactics = SY_TACTIC_SPARE_EIGHTH};
  s->best = resized(s, ROWS, sy_power_of_two_from(sy_clamp(2 * knee, 4 * side, INT32_MAX)));
  s->best = resized(s, NORM_ROWS, sy_max(strip, band_rows(s) / 8));
  return resized(s, QUERY_ROWS, sy_clamp(queries, side / 2, 2 * side));
}

// The choices that gain most come first, since the budget may end before the last.
static void search_bands(search *s) {
  const sy_bands *bands = &s->best.bands;
  const int64_t tokens = s->graph->operators->pass.tokens,
                kv_heads = attention_of(s)->attention.kv_heads;
  const unsigned own_form = tokens == 1 ? SY_FORM_HEADS_AS_ROWS : SY_FORM_CONTEXT_PEAKS;
  try_plan(s, first_bands(s, SY_FORM_ALIASES | own_form | SY_FORM_PIPELINED));
  for (int64_t before = INT64_MAX; s->best.cycles < before;) {
    before = s->best.cycles;
    const int64_t rows = band_rows(s);
    vary_size(s, ROWS, rows);
    vary_size(s, QUERY_ROWS,
              bands->query_rows > 0 ? bands->query_rows : sy_min(band_rows(s), tokens));
    try_form(s, SY_FORM_PIPELINED);
    try_plan(s, resized(s, ROWS, 4 * rows));
    if (tokens == 1) try_plan(s, resized(s, KV_HEADS, sy_max(kv_heads / 8, 1)));
    vary_size(s, KV_HEADS, bands->kv_heads > 0 ? bands->kv_heads : tokens == 1 ? kv_heads : 1);
    vary_tactics(s);
    if (!try_plan(s, resized(s, ROWS, band_rows(s) * 3 / 4)))
      try_plan(s, resized(s, ROWS, band_rows(s) * 3 / 2));
    for (int64_t parts = 1; parts <= 3; parts++)
      try_plan(s, resized(s, FFN_ROWS, sy_ceil_div(band_rows(s), parts)));
    vary_size(s, NORM_ROWS, bands->norm_rows > 0 ? bands->norm_rows : band_rows(s));
    try_form(s, own_form);
    if (bands->forms & SY_FORM_PIPELINED) try_form(s, SY_FORM_FILLS_ATTENTION);
    try_plan(s, (sy_plan){0});
  }
}

// The shorter the run, the more sizes of block the cycle model can judge.
static void search_products(search *s) {
  try_plan(s, s->best);
  if (s->graph->kernel_count > 1) vary_tactics(s);
  sy_plan plan = s->best;
  const int64_t ranks = sy_clamp(JUDGED_CYCLES / 8 / sy_max(plan.cycles, 1), 3, 8);
  for (int64_t rank = 1; rank < ranks; rank++) {
    plan.tactics += SY_TACTIC_RUNNER_UP;
    try_plan(s, plan);
  }
  try_plan(s, (sy_plan){.tactics = s->best.tactics ^ SY_TACTIC_SMALL_RING});
}

static int compare_cycles(const void *left, const void *right) {
  const sy_plan *a = left, *b = right;
  return a->cycles < b->cycles ? -1 : a->cycles > b->cycles;
}

// Equal estimates mean one program, which need not be judged twice.
static void drop_twins(search *s) {
  size_t kept = 0;
  for (size_t i = 0; i < s->count; i++) {
    size_t twin = 0;
    while (twin < kept && s->tried[twin].cycles != s->tried[i].cycles) twin++;
    if (twin == kept) s->tried[kept++] = s->tried[i];
  }
  s->count = kept;
}

static void judge(search *s) {
  drop_twins(s);
  const int64_t count =
      sy_min(JUDGED_CYCLES / sy_max(s->best.cycles, 1), sy_min((int64_t)s->count, MOST_JUDGED));
  // The estimates differ in their last digits, so that every qsort gives the same order.
  for (size_t i = 0; i < s->count; i++)
    s->tried[i].cycles = sy_times(s->tried[i].cycles, MOST_PLANS) + (int64_t)i;
  qsort(s->tried, s->count, sizeof *s->tried, compare_cycles);
  for (int64_t i = 0; count > 1 && i < count && s->status == SY_OK; i++) {
    time_exactly(s, &s->tried[i]);
    if (i == 0 || s->tried[i].cycles < s->best.cycles) s->best = s->tried[i];
  }
}

sy_status sy_plan_search(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                         sy_error *error) {
  search s = {.graph = graph, .machine = machine, .error = error};
  if (has_bands(&s)) {
    search_bands(&s);
  } else {
    search_products(&s);
  }
  if (!s.exact) judge(&s);
  *plan = s.best;
  return s.status;
}
