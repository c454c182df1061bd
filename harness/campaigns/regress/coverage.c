// The test plan. A group crosses up to four lists of choices, and each combination is a bin.
#include "harness/campaigns/regress/coverage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "csim/device/walk.h"
#include "golden/interpreter/footprint.h"

enum { AXES = 4 };

typedef struct {
  const char *const *choices;
  size_t count;
} axis;

#define AXIS(...)                                                   \
  {                                                                 \
    (const char *const[]){__VA_ARGS__},                             \
        sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *) \
  }
#define DIRECTIONS AXIS("load", "store")
#define TILES AXIS("part of a tile", "one tile", "whole tiles", "tiles and a part")
#define SOURCES AXIS("from an input", "from a register", "immediate")
#define EITHER(word) AXIS("not " word, word)

typedef enum {
  WAITS,
  BARRIERS,
  TRANSFER_SHAPES,
  TRAFFIC,
  MATMUL_MODES,
  MATMUL_TILES,
  MATMUL_ROWS,
  FUNCTIONS,
  SHIFTS,
  INPUTS,
  OUTPUTS,
  VECTOR_FORMS,
  REDUCTIONS,
  MASKS,
  STATES,
  BUSY_UNITS,
  FAULTS,
  CONDITIONS,
  GROUPS
} group;

static const struct {
  const char *name;
  axis axes[AXES];
} test_plan[GROUPS] = {
    [WAITS] = {"a unit waits for a unit",
               {AXIS(SY_UNIT_NAMES), AXIS(SY_UNIT_NAMES), AXIS("all", "all but some")}},
    [BARRIERS] = {"barrier", {AXIS(SY_COUNTING_NAMES)}},
    [TRANSFER_SHAPES] = {"transfer shape",
                         {DIRECTIONS,
                          AXIS("narrower than the bus", "unaligned in DRAM", "unaligned in SRAM",
                               "across 4 KiB", "up to 4 KiB", "over 128 rows", "overlapping rows",
                               "up to the end of SRAM")}},
    [TRAFFIC] = {"transfer class", {DIRECTIONS, AXIS(SY_TRAFFIC_NAMES)}},
    [MATMUL_MODES] = {"matmul mode",
                      {AXIS("plain", "transposed", "int4"), EITHER("unsigned"),
                       EITHER("accumulating"), EITHER("serial")}},
    [MATMUL_TILES] = {"matmul k and n", {TILES, TILES, EITHER("transposed")}},
    [MATMUL_ROWS] = {"matmul m",
                     {AXIS("1", "below a band", "a band or more"),
                      AXIS("low half", "high half", "both halves")}},
    [FUNCTIONS] = {"function and its a", {AXIS(SY_FUNCTION_NAMES), SOURCES}},
    [SHIFTS] = {"shift", {AXIS("mul", "shl", "shr"), SOURCES}},
    [INPUTS] = {"vector input",
                {AXIS(SY_TYPE_NAMES), AXIS("scalar", "per row", "per column", "dense", "strided")}},
    [OUTPUTS] = {"vector output", {AXIS(SY_TYPE_NAMES), AXIS("one column", "dense", "strided")}},
    [VECTOR_FORMS] = {"vector form",
                      {AXIS("no input", "every input", "every step", "no store", "in place",
                            "one tile of sums", "several tiles of sums", "writes a table")}},
    [REDUCTIONS] = {"reduction",
                    {AXIS("max", "absmax", "sum", "sumsq"), EITHER("resumed"), EITHER("finished"),
                     EITHER("masked")}},
    [MASKS] = {"masked row", {AXIS("empty", "partial", "full"), EITHER("causal")}},
    [STATES] = {"cycle state", {AXIS(SY_STATE_NAMES)}},
    [BUSY_UNITS] = {"units at work together",
                    {EITHER("load"), EITHER("matmul"), EITHER("vector"), EITHER("store")}},
    [FAULTS] = {"fault", {AXIS(SY_FAULT_NAMES)}},
    [CONDITIONS] = {"condition",
                    {AXIS("stalls", "random latency", "reordered reads", "waits for both valids",
                          "reset", "random state", "bank conflict", "saturation", "wrapped sum")}},
};

static size_t bins_in(group g) {
  size_t bins = 1;
  for (int i = 0; i < AXES && test_plan[g].axes[i].count; i++) bins *= test_plan[g].axes[i].count;
  return bins;
}

// Takes a choice on each axis. The first axis counts fastest.
static void hit(sy_coverage *coverage, group g, int64_t a, int64_t b, int64_t c, int64_t d) {
  const axis *axes = test_plan[g].axes;
  size_t bin =
      (size_t)a +
      axes[0].count * ((size_t)b + axes[1].count * ((size_t)c + axes[2].count * (size_t)d));
  for (group earlier = 0; earlier < g; earlier++) bin += bins_in(earlier);
  coverage->bins[bin / 64] |= UINT64_C(1) << bin % 64;
}

static void cover_transfer(sy_coverage *coverage, const sy_geometry *g, const sy_transfer *t,
                           bool is_store) {
  const int64_t end = t->dram + t->bytes;
  const bool shapes[] = {(t->bytes < g->bus_bytes),
                         t->dram % g->bus_bytes != 0,
                         t->sram % sy_line_bytes(g) != 0,
                         t->dram / 4096 != (end - 1) / 4096,
                         end % 4096 == 0,
                         t->rows > 128,
                         t->rows > 1 && (is_store ? t->dram_pitch : t->sram_pitch) < t->bytes,
                         t->sram + (t->rows - 1) * t->sram_pitch + t->bytes == 1024 * g->sram_kib};
  for (int64_t i = 0; i < (int64_t)SY_LENGTH(shapes); i++) {
    if (shapes[i]) hit(coverage, TRANSFER_SHAPES, is_store, i, 0, 0);
  }
  hit(coverage, TRAFFIC, is_store, t->traffic, 0, 0);
}

static int64_t tiles_choice(int64_t extent, int64_t side) {
  if (extent <= side) return extent == side;
  return extent % side == 0 ? 2 : 3;
}

static void cover_matmul(sy_coverage *coverage, const sy_geometry *g, const sy_matmul *m) {
  const int64_t end = m->acc + sy_ceil_div(m->n, g->cols) * m->m;
  const int64_t half = g->acc_rows / 2;
  hit(coverage, MATMUL_MODES, m->w_transposed + 2 * m->w_int4, m->a_unsigned, m->accumulate,
      m->serial);
  hit(coverage, MATMUL_TILES, tiles_choice(m->k, g->rows), tiles_choice(m->n, g->cols),
      m->w_transposed, 0);
  hit(coverage, MATMUL_ROWS, m->m == 1 ? 0 : 1 + (m->m >= sy_weight_port_rows(g)),
      end <= half ? 0 : 1 + (m->acc < half), 0, 0);
}

static int64_t source_choice(int64_t source) {
  return (source >= SY_SOURCE_R0) + (source == SY_SOURCE_IMM);
}

static void cover_step(sy_coverage *coverage, const sy_step *step) {
  static const int64_t shifting[] = {SY_FUNCTION_MUL, SY_FUNCTION_SHL, SY_FUNCTION_SHR};
  hit(coverage, FUNCTIONS, step->function, source_choice(step->a), 0, 0);
  for (int64_t i = 0; i < (int64_t)SY_LENGTH(shifting); i++) {
    if (step->function == shifting[i]) hit(coverage, SHIFTS, i, source_choice(step->s), 0, 0);
  }
}

// Strides mean something only with more than one row and column.
static void cover_operands(sy_coverage *coverage, const sy_instruction *x) {
  if (x->vector.rows == 1 || x->vector.cols == 1) return;
  for (const sy_operand *in = x->in; in < x->in + x->vector.inputs; in++) {
    if (in->space != SY_SPACE_SRAM) continue;
    const bool strided = in->col_stride != 0 && in->col_stride != sy_type_bytes(in->type);
    hit(coverage, INPUTS, in->type, strided ? 4 : (in->row_stride != 0) + 2 * (in->col_stride != 0),
        0, 0);
  }
  if (!x->vector.store || x->out.space != SY_SPACE_SRAM) return;
  const bool dense = x->out.col_stride == sy_type_bytes(x->out.type);
  hit(coverage, OUTPUTS, x->out.type, x->out.col_stride == 0 ? 0 : 2 - dense, 0, 0);
}

static void cover_vector(sy_coverage *coverage, const sy_geometry *g, const sy_instruction *x) {
  const sy_vector *v = &x->vector;
  const bool sums = v->inputs > 0 && x->in[0].space == SY_SPACE_ACC;
  const bool forms[] = {
      v->inputs == 0,
      v->inputs == SY_MAX_INPUTS,
      v->steps == SY_MAX_STEPS,
      !v->store,
      v->store && v->inputs > 0 && !memcmp(&x->in[v->inputs - 1], &x->out, sizeof x->out),
      sums && v->cols <= g->cols,
      sums && v->cols > g->cols,
      v->store && x->out.space == SY_SPACE_TABLE};
  for (int64_t i = 0; i < (int64_t)SY_LENGTH(forms); i++) {
    if (forms[i]) hit(coverage, VECTOR_FORMS, i, 0, 0, 0);
  }
  for (int64_t i = 0; i < v->steps; i++) cover_step(coverage, &x->step[i]);
  cover_operands(coverage, x);
  if (v->reduction != SY_REDUCTION_NONE) {
    hit(coverage, REDUCTIONS, v->reduction - 1, v->resume, v->finish, v->masked);
  }
  const int64_t valid = sy_valid_elements(v, 0);
  if (v->masked) hit(coverage, MASKS, (valid > 0) + (valid == v->cols), v->mask_step, 0, 0);
}

static void cover_instruction(sy_coverage *coverage, const sy_geometry *g,
                              const sy_instruction *x) {
  const sy_header *header = &x->header;
  if (header->opcode == SY_OPCODE_BARRIER) {
    hit(coverage, BARRIERS, x->barrier.counting, 0, 0, 0);
    return;
  }
  const int64_t waits[] = {header->wait_load, header->wait_matmul, header->wait_vector,
                           header->wait_store};
  for (int64_t unit = 0; unit < SY_UNIT_COUNT; unit++) {
    if (waits[unit] < SY_QUEUE_DEPTH) hit(coverage, WAITS, sy_unit_of(x), unit, waits[unit] > 0, 0);
  }
  if (header->opcode == SY_OPCODE_MATMUL) {
    cover_matmul(coverage, g, &x->matmul);
  } else if (header->opcode == SY_OPCODE_VECTOR) {
    cover_vector(coverage, g, x);
  } else {
    cover_transfer(coverage, g, &x->transfer, header->opcode == SY_OPCODE_STORE);
  }
}

void sy_cover_program(sy_coverage *coverage, const sy_geometry *geometry, const sy_job *job) {
  sy_instruction x;
  for (size_t at = 0;
       sy_next_instruction(job->dram + job->program_address, job->program_words, &at, &x);) {
    cover_instruction(coverage, geometry, &x);
  }
}

void sy_cover_cycles(sy_coverage *coverage, const sy_probe *cycles, size_t count) {
  unsigned states = 0;
  unsigned busy = 0;
  for (size_t i = 0; i < count; i++) {
    states |= 1U << cycles[i].state;
    busy |= 1U << cycles[i].busy;
  }
  for (int64_t i = 0; i < 1 << SY_UNIT_COUNT; i++) {
    if (states >> i & 1) hit(coverage, STATES, i, 0, 0, 0);
    if (busy >> i & 1) hit(coverage, BUSY_UNITS, i & 1, i >> 1 & 1, i >> 2 & 1, i >> 3);
  }
}

void sy_cover_run(sy_coverage *coverage, const sy_job *job, const sy_outcome *outcome,
                  uint64_t wrapped_sums) {
  const sy_stress *stress = &job->stress;
  const bool conditions[] = {
      stress->stall_percent > 0,
      stress->extra_latency > 0,
      stress->reorder,
      stress->wait_for_both,
      stress->reset_cycle > 0 && (stress->reset_cycle < outcome->elapsed_cycles),
      job->state_seed != 0,
      outcome->counters[SY_COUNTER_BANK_CONFLICTS] > 0,
      outcome->counters[SY_COUNTER_SATURATIONS] > 0,
      wrapped_sums > 0};
  for (int64_t i = 0; i < (int64_t)SY_LENGTH(conditions); i++) {
    if (conditions[i]) hit(coverage, CONDITIONS, i, 0, 0, 0);
  }
  hit(coverage, FAULTS, outcome->fault, 0, 0, 0);
}

json_t *sy_coverage_json(const sy_coverage *coverage) {
  char digits[16 * SY_COVERAGE_WORDS + 1];
  for (size_t i = 0; i < SY_COVERAGE_WORDS; i++) {
    snprintf(digits + 16 * i, 17, "%016" PRIx64, coverage->bins[i]);
  }
  return json_string(digits);
}

void sy_coverage_merge(sy_coverage *coverage, const char *digits) {
  for (size_t i = 0; i < SY_COVERAGE_WORDS && strlen(digits) >= 16; i++, digits += 16) {
    char word[17] = {0};
    coverage->bins[i] |= strtoull(memcpy(word, digits, 16), NULL, 16);
  }
}

static json_t *bin_name(group g, size_t bin) {
  sy_text text = {0};
  sy_text_printf(&text, "%s", test_plan[g].name);
  for (int i = 0; i < AXES && test_plan[g].axes[i].count; i++) {
    const axis *choices = &test_plan[g].axes[i];
    sy_text_printf(&text, "%s %s", i ? "," : ":", choices->choices[bin % choices->count]);
    bin /= choices->count;
  }
  return sy_take_text(&text);
}

json_t *sy_coverage_report(const sy_coverage *coverage) {
  json_t *holes = json_array();
  json_t *groups = json_array();
  size_t total = 0;
  for (group g = 0; g < GROUPS; g++) {
    json_int_t hits = 0;
    for (size_t bin = 0; bin < bins_in(g); bin++, total++) {
      if (coverage->bins[total / 64] >> total % 64 & 1) {
        hits++;
      } else {
        json_array_append_new(holes, bin_name(g, bin));
      }
    }
    json_array_append_new(groups, json_pack("{sssIsI}", "name", test_plan[g].name, "hit", hits,
                                            "total", (json_int_t)bins_in(g)));
  }
  return json_pack("{sIsIsoso}", "hit", (json_int_t)(total - json_array_size(holes)), "total",
                   (json_int_t)total, "holes", holes, "groups", groups);
}
