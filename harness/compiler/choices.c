#include "harness/compiler/choices.h"

#include "harness/compiler/block/mapping.h"

enum { MOST_UNROLLED = 512 };  // pairs of a head and a band of its queries

static const sy_operator *attention_of(const sy_kernel_graph *graph) {
  const sy_operator_graph *operators = graph->operators;
  return sy_operator_at(operators, sy_next_of_kind(operators, SY_OPERATOR_ATTENTION, 0));
}

bool sy_has_bands(const sy_kernel_graph *graph) {
  return graph->operators && attention_of(graph)->kind == SY_OPERATOR_ATTENTION;
}

bool sy_has_images(const sy_kernel_graph *graph) {
  for (sy_value value = 1; graph->operators && value <= graph->operators->operators.count;
       value++) {
    if (sy_reads_images(sy_operator_at(graph->operators, value))) return true;
  }
  return false;
}

// A band hides the loads of its weights several times over, and fills half of the accumulators. Two
// unfoldings fit the SRAM beside the bands of the chain. Bands overlap each other, so a product
// need not finish some rows early.
sy_plan sy_guess_for_images(const sy_machine *machine) {
  const sy_target target = sy_target_of(machine);
  return (sy_plan){.bands = {.pixels = sy_max(sy_times(sy_balance(&target), 8), target.half),
                             .chain = 6,
                             .window_bytes = target.sram_bytes / 4},
                   .tactics = SY_TACTIC_SMALL_RING | SY_TACTIC_SPILL_EARLY | SY_TACTIC_WHOLE_ROWS |
                              SY_TACTIC_SHORT_LEADS | SY_TACTIC_RESULTS_FIRST};
}

// A size for sy_bands: an even part, rounded up to 8 if it is large, or 0 for the whole.
static int64_t part_or_whole(int64_t whole, int64_t most) {
  if (most >= whole) return 0;
  const int64_t size = sy_even_part(whole, most, 1);
  return sy_min(sy_round_up(size, size >= 32 ? 8 : 1), most);
}

// A band is part of one sequence, or whole ones.
static int64_t band_of(const sy_pass *pass, bool splits, int64_t most) {
  if (splits && most < pass->tokens) return part_or_whole(pass->tokens, most);
  return part_or_whole(pass->sequences, sy_max(most / pass->tokens, 1)) * pass->tokens;
}

sy_plan sy_plan_resized(const sy_kernel_graph *graph, sy_plan plan, sy_size_choice choice,
                        int64_t most) {
  const sy_pass *pass = &graph->operators->pass;
  const sy_operator *attention = attention_of(graph);
  sy_bands *bands = &plan.bands;
  if (choice == SY_SIZE_ROWS) bands->rows = band_of(pass, sy_attends_in_parts(attention), most);
  const int64_t rows = sy_band_size(graph, &plan, SY_SIZE_ROWS);
  const int64_t queries = choice == SY_SIZE_QUERY_ROWS ? most : bands->query_rows;
  const int64_t ffn = choice == SY_SIZE_FFN_ROWS ? most : bands->ffn_rows;
  bands->query_rows = queries > 0 && queries < sy_min(rows, pass->tokens) ? queries : 0;
  bands->ffn_rows = ffn > 0 ? part_or_whole(rows, ffn) : 0;
  if (choice == SY_SIZE_NORM_ROWS) bands->norm_rows = most < rows ? most : 0;
  if (choice == SY_SIZE_KV_HEADS) bands->kv_heads = sy_min(most, attention->attention.kv_heads);
  if (choice == SY_SIZE_HIDDEN_PARTS)
    bands->hidden_parts = most > 1 ? sy_min(most, SY_MOST_PARTS) : 0;
  return plan;
}

int64_t sy_band_size(const sy_kernel_graph *graph, const sy_plan *plan, sy_size_choice choice) {
  const sy_bands *bands = &plan->bands;
  const int64_t rows = bands->rows > 0 ? bands->rows : attention_of(graph)->rows;
  const int64_t tokens = graph->operators->pass.tokens;
  const int64_t sizes[] = {rows,
                           bands->query_rows,
                           bands->ffn_rows,
                           bands->norm_rows,
                           bands->kv_heads,
                           bands->hidden_parts};
  const int64_t for_zero[] = {rows,
                              sy_min(rows, tokens),
                              rows,
                              rows,
                              tokens == 1 ? attention_of(graph)->attention.kv_heads : 1,
                              1};
  return sizes[choice] > 0 ? sizes[choice] : for_zero[choice];
}

bool sy_unrolls_too_much(const sy_kernel_graph *graph, const sy_plan *plan) {
  if (!sy_has_bands(graph) ||
      !(plan->bands.forms & (SY_FORM_FILLS_ATTENTION | SY_FORM_PROJECTS_AHEAD)))
    return false;
  const int64_t steps = sy_ceil_div(sy_band_size(graph, plan, SY_SIZE_ROWS),
                                    sy_band_size(graph, plan, SY_SIZE_QUERY_ROWS));
  return steps * attention_of(graph)->attention.heads > MOST_UNROLLED;
}

sy_plan sy_plan_scaled(const sy_kernel_graph *graph, sy_plan plan, sy_size_choice choice,
                       int64_t eighths) {
  if (choice < SY_LAYER_SIZES) {
    const int64_t size = sy_band_size(graph, &plan, choice);
    return sy_plan_resized(graph, plan, choice, sy_ceil_div(size * eighths, 8));
  }
  int64_t *size = choice == SY_SIZE_PIXELS  ? &plan.bands.pixels
                  : choice == SY_SIZE_CHAIN ? &plan.bands.chain
                                            : &plan.bands.window_bytes;
  *size = sy_ceil_div(*size * eighths, 8);
  return plan;
}

unsigned sy_form_of_phase(const sy_kernel_graph *graph) {
  return graph->operators->pass.tokens == 1 ? SY_FORM_HEADS_AS_ROWS : SY_FORM_CONTEXT_PEAKS;
}

// A place for the descent to start from, in proportions of the machine.
typedef struct {
  int64_t band_quarters;  // of the rows that hide the weights' loads twice over
  int64_t query_sides;    // of the array, at most
  int64_t ffn_parts, norm_quarters;
  int64_t kv_tiles;  // across a group of KV heads
  int64_t hidden_parts;
  unsigned forms, tactics;
} guess;

enum {
  FILLED = SY_FORM_PIPELINED | SY_FORM_FILLS_ATTENTION,
  MIXED = FILLED | SY_FORM_PROJECTS_AHEAD,
  LEAN_RING = SY_TACTIC_SMALL_RING | SY_TACTIC_SPARE_EIGHTH,
};

// The first four suit most large layers. Each of the others is good where those before it are poor.
static const guess guesses[] = {
    {4, 2, 1, 4, 0, 1, SY_FORM_PIPELINED, SY_TACTIC_SPARE_EIGHTH},
    {4, 2, 1, 4, 0, 1, 0, SY_TACTIC_SPARE_EIGHTH},
    {4, 2, 1, 4, 0, 1, SY_FORM_SCORES_TWICE, SY_TACTIC_SPARE_EIGHTH},
    {16, 2, 1, 4, 0, 1, 0, SY_TACTIC_SPARE_EIGHTH},
    {1, 4, 2, 1, 0, 4, MIXED, SY_TACTIC_SPARE_EIGHTH},
    {4, 4, 1, 1, 8, 1, MIXED, LEAN_RING | SY_TACTIC_SPILL_EARLY},
    {8, 2, 2, 1, 8, 1, MIXED, SY_TACTIC_WHOLE_ROWS},
    {2, 4, 1, 1, 4, 2, FILLED, LEAN_RING},
};

size_t sy_guess_count(const sy_kernel_graph *graph) {
  return graph->operators->pass.tokens > 1 ? SY_LENGTH(guesses) : 1;
}

sy_plan sy_guess(const sy_kernel_graph *graph, const sy_machine *machine, size_t index) {
  const guess *g = &guesses[index];
  const sy_geometry *geometry = &machine->geometry;
  const int64_t sram = geometry->sram_kib * 1024, side = sy_max(geometry->rows, geometry->cols);
  // With this many rows, the array takes as long over a weight as the DRAM does.
  const int64_t knee =
      sy_times(geometry->rows * geometry->cols, machine->dram.cycles) / machine->dram.bytes;
  // The scores and the probabilities of two bands of queries fit the SRAM, and a strip of int32
  // rows takes about a thirty-second of it.
  const int64_t keys =
      sy_in_window(&attention_of(graph)->attention, sy_pass_context(&graph->operators->pass));
  const int64_t queries = sy_power_of_two_from(sram / (20 * keys));
  const int64_t strip = sy_power_of_two_from(sram / (128 * attention_of(graph)->cols));
  const int64_t band = sy_power_of_two_from(sy_clamp(2 * knee, 4 * side, INT32_MAX));
  sy_plan plan = {.bands.forms = SY_FORM_ALIASES | sy_form_of_phase(graph) | g->forms,
                  .tactics = g->tactics};
  plan = sy_plan_resized(graph, plan, SY_SIZE_ROWS, band * g->band_quarters / 4);
  const int64_t rows = sy_band_size(graph, &plan, SY_SIZE_ROWS);
  plan = sy_plan_resized(graph, plan, SY_SIZE_NORM_ROWS,
                         sy_ceil_div(sy_max(strip, rows / 8) * g->norm_quarters, 4));
  plan = sy_plan_resized(graph, plan, SY_SIZE_QUERY_ROWS,
                         sy_clamp(queries, side / 2, g->query_sides * side));
  // Scores that are not stored need no room, but that pays only if few queries have it.
  if (queries >= 2 * side) plan.bands.forms &= ~(unsigned)SY_FORM_SCORES_TWICE;
  if (plan.bands.forms & SY_FORM_SCORES_TWICE) plan.bands.query_rows = 0;
  plan = sy_plan_resized(graph, plan, SY_SIZE_FFN_ROWS, sy_ceil_div(rows, g->ffn_parts));
  plan = sy_plan_resized(
      graph, plan, SY_SIZE_KV_HEADS,
      sy_ceil_div(g->kv_tiles * geometry->cols, attention_of(graph)->attention.head_width));
  return sy_plan_resized(graph, plan, SY_SIZE_HIDDEN_PARTS, g->hidden_parts);
}

sy_plan sy_plan_mutated(const sy_kernel_graph *graph, sy_plan plan, sy_random *random) {
  static const int64_t eighths[] = {2, 4, 4, 6, 12, 16, 16, 32};
  static const unsigned forms[] = {SY_FORM_PIPELINED, SY_FORM_FILLS_ATTENTION,
                                   SY_FORM_CONTEXT_PEAKS, SY_FORM_PROJECTS_AHEAD};
  for (int64_t changes = sy_random_range(random, 2, 3); changes > 0; changes--) {
    const int64_t choice = sy_random_range(random, 0, SY_LAYER_SIZES + 2);
    const int64_t how = sy_random_range(random, 0, 119);
    if (choice < SY_LAYER_SIZES) {
      plan = sy_plan_scaled(graph, plan, (sy_size_choice)choice, eighths[how % 8]);
    } else if (choice == SY_LAYER_SIZES) {
      plan.bands.forms ^= forms[how % 4];
    } else {
      plan.tactics ^= 1U << how % __builtin_ctz(SY_TACTIC_END);
    }
  }
  return plan;
}
