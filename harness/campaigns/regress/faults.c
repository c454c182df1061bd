// Cases in which the chip must report a fault, or must not: each rule of legality, each port at and
// past the end of its memory, bus errors, and reset.
#include <string.h>

#include "golden/isa/format.h"
#include "harness/campaigns/regress/case.h"
#include "harness/campaigns/regress/random_program.h"

// Every instruction below works within the first SETUP_BYTES of SRAM and on accumulator row 0.
enum { SETUP_BYTES = 256, OUT = 128, LOW = 192, HIGH = 224 };

static void assemble_setup(sy_assembler *assembler) {
  sy_assemble_load(assembler, sy_one_row(0, 0, SETUP_BYTES));
  sy_assemble_matmul(assembler, (sy_matmul){.m = 2, .n = 1, .k = 1});
}

// A legal instruction that waits for everything. The vector has all its inputs and steps if `full`.
static sy_instruction sample(int64_t opcode, bool full) {
  sy_instruction x = {
      .header.opcode = opcode,
      .transfer = {.dram = 512, .rows = 2, .dram_pitch = 8, .sram_pitch = 8, .bytes = 5},
      .matmul = {.a_pitch = 8, .w_pitch = 8, .m = 2, .n = 2, .k = 2},
      .vector = {.rows = 2,
                 .cols = 2,
                 .inputs = 2,
                 .steps = 2,
                 .store = 1,
                 .reduction = SY_REDUCTION_SUM},
      .out = {OUT, 8, 2, SY_TYPE_S16, SY_SPACE_SRAM},
      .low = {LOW, 8, 0, SY_TYPE_S32, SY_SPACE_SRAM},
      .high = {HIGH, 8, 0, SY_TYPE_S32, SY_SPACE_SRAM}};
  if (full) x.vector.inputs = SY_MAX_INPUTS, x.vector.steps = SY_MAX_STEPS;
  for (int i = 0; i < SY_MAX_INPUTS; i++)
    x.in[i] = (sy_operand){0, 8, 4, SY_TYPE_S32, SY_SPACE_SRAM};
  return x;
}

// Adds an instruction with no check, and returns its words, or NULL after a failure.
static uint64_t *assemble_unchecked(sy_assembler *assembler, sy_instruction x) {
  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  const size_t first = assembler->words->count;
  if (assembler->status == SY_OK) assembler->status = sy_encode(&x, words, &assembler->error);
  sy_assemble_words(assembler, words, sy_instruction_words(&x));
  return assembler->status == SY_OK ? assembler->words->items + first : NULL;
}

// A barrier and a store follow each fault. Neither may run.
static void assemble_ending(sy_assembler *assembler) {
  assemble_unchecked(assembler, sample(SY_OPCODE_BARRIER, false));
  assemble_unchecked(assembler, sample(SY_OPCODE_STORE, false));
}

typedef struct {
  const char *part, *field;
  uint64_t value;
} edit;

typedef struct {
  int64_t opcode;
  edit edits[2];  // none: the program ends inside the instruction
  bool full;
} broken_rule;

static const broken_rule broken_rules[] = {
    {SY_OPCODE_LOAD, .edits = {{"header", "opcode", SY_OPCODE_INVALID}}},
    {SY_OPCODE_LOAD, .edits = {{"header", "opcode", SY_OPCODE_COUNT}}},
    {SY_OPCODE_LOAD, .edits = {{"header", "opcode", SY_OPCODE_LOAD + 8}}},
    {SY_OPCODE_LOAD, .edits = {{"header", "words", 0}}},
    {SY_OPCODE_STORE, .edits = {{"header", "words", 3}}},
    {SY_OPCODE_MATMUL, .edits = {{"header", "words", 5}}},
    {SY_OPCODE_VECTOR, .edits = {{"header", "words", 9}}},
    {SY_OPCODE_VECTOR, .edits = {{"header", "words", 11}}},
    {SY_OPCODE_BARRIER, .edits = {{"header", "words", 1}}},
    {SY_OPCODE_LOAD, .full = false},
    {SY_OPCODE_VECTOR, .full = true},
    {SY_OPCODE_BARRIER, .edits = {{"barrier", "counting", SY_COUNTING_COUNT}}},
    {SY_OPCODE_LOAD, .edits = {{"transfer", "rows", 0}}},
    {SY_OPCODE_STORE, .edits = {{"transfer", "bytes", 0}}},
    {SY_OPCODE_LOAD, .edits = {{"transfer", "traffic", SY_TRAFFIC_COUNT}}},
    {SY_OPCODE_MATMUL, .edits = {{"matmul", "m", 0}}},
    {SY_OPCODE_MATMUL, .edits = {{"matmul", "n", 0}}},
    {SY_OPCODE_MATMUL, .edits = {{"matmul", "k", 0}}},
    {SY_OPCODE_MATMUL, .edits = {{"matmul", "w_int4", 1}, {"matmul", "w_transposed", 1}}},
    {SY_OPCODE_VECTOR, .edits = {{"vector", "rows", 0}}},
    {SY_OPCODE_VECTOR, .edits = {{"vector", "cols", 0}}},
    {SY_OPCODE_VECTOR, .edits = {{"vector", "steps", 0}, {"vector", "inputs", 4}}},
    {SY_OPCODE_VECTOR, {{"vector", "steps", SY_MAX_STEPS - 1}, {"vector", "inputs", 9}}, true},
    {SY_OPCODE_VECTOR, {{"vector", "steps", SY_MAX_STEPS + 1}, {"vector", "inputs", 7}}, true},
    {SY_OPCODE_VECTOR, .edits = {{"vector", "reduction", SY_REDUCTION_COUNT}}},
    {SY_OPCODE_VECTOR, .edits = {{"vector", "reduce_from", SY_SOURCE_IMM}}},
    {SY_OPCODE_VECTOR, .edits = {{"vector", "reduce_from", SY_SOURCE_IN2}}},
    {SY_OPCODE_VECTOR,
     .edits = {{"vector", "reduce_from", SY_SOURCE_COUNT}, {"vector", "reduction", 0}}},
    {SY_OPCODE_VECTOR, .edits = {{"step", "function", SY_FUNCTION_COUNT}}},
    {SY_OPCODE_VECTOR, {{"step", "a", SY_SOURCE_COUNT}}, true},
    {SY_OPCODE_VECTOR, .edits = {{"step", "a", SY_SOURCE_IN2}}},
    {SY_OPCODE_VECTOR, .edits = {{"step", "b", SY_SOURCE_IN7}}},
    {SY_OPCODE_VECTOR, .edits = {{"step", "s", SY_SOURCE_IN2}}},
    {SY_OPCODE_VECTOR, .edits = {{"in0", "space", SY_SPACE_COUNT}}},
    {SY_OPCODE_VECTOR, .edits = {{"in0", "space", SY_SPACE_ACC}, {"in0", "type", SY_TYPE_S16}}},
    {SY_OPCODE_VECTOR, .edits = {{"in0", "space", SY_SPACE_TABLE}, {"in0", "type", SY_TYPE_S16}}},
    {SY_OPCODE_VECTOR, .edits = {{"in1", "space", SY_SPACE_ACC}}},
    {SY_OPCODE_VECTOR, {{"in7", "space", SY_SPACE_ACC}}, true},
    {SY_OPCODE_VECTOR, .edits = {{"out", "space", SY_SPACE_ACC}, {"out", "type", SY_TYPE_S32}}},
    {SY_OPCODE_VECTOR, .edits = {{"out", "space", SY_SPACE_TABLE}, {"out", "type", SY_TYPE_S8}}},
    {SY_OPCODE_VECTOR, .edits = {{"low", "space", SY_SPACE_ACC}}},
    {SY_OPCODE_VECTOR, .edits = {{"high", "space", SY_SPACE_TABLE}, {"high", "type", SY_TYPE_S16}}},
};

// Overwrites a field in the encoding of `x`, in the last part of that name.
static void apply(const edit *change, const sy_instruction *x, uint64_t *words) {
  sy_part parts[SY_MAX_PARTS];
  size_t n = sy_instruction_parts(x, parts);
  words += sy_instruction_words(x);
  do {
    words -= parts[--n].format->words;
  } while (strcmp(parts[n].name, change->part) != 0);
  const sy_field *field = parts[n].format->fields;
  while (strcmp(field->name, change->field) != 0) field++;
  uint64_t *word = &words[field->first / 64];
  *word &= ~(((UINT64_C(1) << field->bits) - 1) << (field->first % 64));
  *word |= change->value << (field->first % 64);
}

static void assemble_illegal(sy_assembler *assembler, const broken_rule *rule) {
  const sy_instruction x = sample(rule->opcode, rule->full);
  uint64_t *words = assemble_unchecked(assembler, x);
  if (!words) return;
  for (size_t i = 0; i < SY_LENGTH(rule->edits) && rule->edits[i].part; i++) {
    apply(&rule->edits[i], &x, words);
  }
  if (rule->edits[0].part) {
    assemble_ending(assembler);
  } else {
    assembler->words->count--;
  }
}

static void illegal(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)test;
  assemble_setup(assembler);
  assemble_illegal(assembler, &broken_rules[number]);
}

enum {
  LOAD,
  STORE,
  A,
  W,
  W_TRANSPOSED,
  SUMS,
  IN,
  IN_ACC,
  OUT_SRAM,
  OUT_TABLE,
  LOW_HALF,
  HIGH_HALF,
  PORTS
};
enum { AT_END, ONE_PAST, FAR_PAST, DISTANCES };

// An instruction whose port reaches the last byte, row or entry of its memory. Returns the field
// that says where.
static int64_t *reach_end(const sy_geometry *g, int64_t port, sy_instruction *x) {
  *x = sample(port == LOAD    ? SY_OPCODE_LOAD
              : port == STORE ? SY_OPCODE_STORE
              : port <= SUMS  ? SY_OPCODE_MATMUL
                              : SY_OPCODE_VECTOR,
              false);
  x->matmul.w_transposed = port == W_TRANSPOSED;
  if (port == IN_ACC) x->in[0].space = SY_SPACE_ACC;
  if (port == OUT_TABLE) x->out.space = SY_SPACE_TABLE;
  const int64_t sram = 1024 * g->sram_kib;
  const struct {
    int64_t *field;
    int64_t last;
  } ports[PORTS] = {
      [LOAD] = {&x->transfer.sram, sram - 13},
      [STORE] = {&x->transfer.sram, sram - 13},
      [A] = {&x->matmul.a, sram - 10},
      [W] = {&x->matmul.w, sram - 10},
      [W_TRANSPOSED] = {&x->matmul.w, sram - 10},
      [SUMS] = {&x->matmul.acc, g->acc_rows - 2},
      [IN] = {&x->in[1].address, sram - 16},
      [IN_ACC] = {&x->in[0].address, g->acc_rows - 2},
      [OUT_SRAM] = {&x->out.address, sram - 12},
      [OUT_TABLE] = {&x->out.address, SY_TABLES * SY_TABLE_ENTRIES - 11},
      [LOW_HALF] = {&x->low.address, sram - 12},
      [HIGH_HALF] = {&x->high.address, sram - 12},
  };
  *ports[port].field = ports[port].last;
  return ports[port].field;
}

static void assemble_range(sy_assembler *assembler, int64_t port, int64_t distance) {
  const sy_geometry *g = &assembler->hazards.geometry;
  sy_assemble_load(assembler, sy_one_row(64, 1024 * g->sram_kib - 16, 16));
  sy_assemble_matmul(assembler, (sy_matmul){.m = 2, .n = 1, .k = 1, .acc = g->acc_rows - 2});
  sy_instruction x;
  int64_t *field = reach_end(g, port, &x);
  const int64_t highest = port == SUMS ? SY_MATMUL_ACC_MAX : SY_OPERAND_ADDRESS_MAX;
  // Far past is the field's top bit, which an address that is cut short would lose.
  const int64_t far = *field > highest / 2 ? highest : *field + highest / 2 + 1;
  *field = distance == FAR_PAST ? far : *field + distance;
  assemble_unchecked(assembler, x);
  assemble_ending(assembler);
}

static void range(sy_case *test, int64_t number, sy_assembler *assembler) {
  (void)test;
  assemble_setup(assembler);
  assemble_range(assembler, number / DISTANCES, number % DISTANCES);
}

static void assemble_wild_transfer(sy_assembler *assembler, uint64_t bits) {
  sy_instruction x = sample(bits % 2 ? SY_OPCODE_STORE : SY_OPCODE_LOAD, false);
  x.transfer.dram = (int64_t)(bits >> 17) | INT64_C(1) << (24 + bits / 2 % 23);
  assemble_unchecked(assembler, x);
  assemble_ending(assembler);
}

void sy_assemble_fault(sy_assembler *assembler, uint64_t number) {
  const uint64_t choice = number / 4;
  assemble_setup(assembler);
  if (number % 4 == 0) {
    assemble_wild_transfer(assembler, choice);
  } else if (number % 4 == 1) {
    assemble_range(assembler, (int64_t)(choice / 2 % PORTS), (int64_t)(ONE_PAST + choice % 2));
  } else {
    assemble_illegal(assembler, &broken_rules[choice % SY_LENGTH(broken_rules)]);
  }
}

// An error on the first fetch, on a later read and on a write, and addresses beyond the DRAM.
static void bus_error(sy_case *test, int64_t number, sy_assembler *assembler) {
  assemble_setup(assembler);
  for (int64_t i = 0; i < 8; i++) {
    sy_assemble_load(assembler, sy_one_row(300 * i, 512, 200));
    sy_assemble_store(assembler,
                      (sy_transfer){8192 + 300 * i, 4, 30, 512, 50, 50, 0});  // rows overlap
  }
  if (number < 2) test->stress.failing_read = number ? 8 : 1;
  if (number == 2) test->stress.failing_write = 2;
  if (number > 2) assemble_wild_transfer(assembler, (test->seed & ~UINT64_C(1)) + (number == 4));
}

// Early, and then while the units are at work.
static void reset(sy_case *test, int64_t number, sy_assembler *assembler) {
  test->stress.reset_cycle = (uint64_t)(3 + 170 * number);
  test->machine.dram = (sy_dram_timing){test->machine.geometry.bus_bytes, 1, 6};
  sy_assemble_random(assembler, test->seed, 60);
}

const sy_case_family sy_fault_families[] = {
    {"illegal", illegal, SY_LENGTH(broken_rules), true},
    {"range", range, (int64_t)PORTS *DISTANCES, true},
    {"bus-error", bus_error, 5, true},
    {"reset", reset, 10, true},
    {NULL, NULL, 0, false},
};
