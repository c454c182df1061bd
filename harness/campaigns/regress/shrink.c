// Shrinking is greedy, and bounded by counts and never by time, so that a replay finds the same.
#include <stdlib.h>
#include <string.h>

#include "harness/campaigns/regress/case.h"

enum { MAX_RUNS = 400, MAX_CYCLES = 3000000 };

typedef struct {
  sy_case *test;
  const sy_testbench *testbench;
  sy_verdict *verdict;
  uint64_t runs, cycles;
  // A program's legal instructions, and its words from the first that is not.
  SY_ARRAY(sy_instruction) instructions;
  sy_words tail;
} shrinker;

static bool is_spent(const shrinker *s) { return s->runs >= MAX_RUNS || s->cycles >= MAX_CYCLES; }

// Adopts the candidate if it fails in the same way.
static bool attempt(shrinker *s, const sy_case *candidate) {
  if (is_spent(s)) return false;
  sy_verdict verdict;
  sy_case_run(candidate, s->testbench, &verdict);
  s->runs++;
  s->cycles += verdict.cycles;
  const char *kind = verdict.divergence.failure.kind;
  if (verdict.status != SY_ERROR_HARDWARE || !kind) return false;
  if (strcmp(kind, s->verdict->divergence.failure.kind) != 0) return false;
  *s->test = *candidate;
  *s->verdict = verdict;
  return true;
}

static void shrink_stress(shrinker *s) {
  sy_case calmer;
#define TRY_WITHOUT(member) \
  calmer = *s->test;        \
  calmer.member = 0;        \
  if (s->test->member) attempt(s, &calmer);
#define TRY_WITHOUT_STRESS(member, format) TRY_WITHOUT(stress.member)
  SY_STRESSES(TRY_WITHOUT_STRESS)
  TRY_WITHOUT(state_seed)
}

static void shrink_workload(shrinker *s) {
  for (int i = 0; i < SY_CASE_SIZES; i++) {
    for (int64_t cut = s->test->sizes[i].value - 1; cut > 0;) {
      sy_case smaller = *s->test;
      smaller.sizes[i].value -= cut;
      if (smaller.sizes[i].value < 1 || !attempt(s, &smaller)) cut /= 2;
    }
  }
}

// Tries the instructions without `count` of them from `first`. The assembler mends the waits, and
// refuses a program that now reads what nothing wrote.
static bool attempt_program(shrinker *s, size_t first, size_t count) {
  if (is_spent(s)) return false;
  sy_case candidate = *s->test;
  candidate.program = (sy_words){0};
  sy_assembler assembler;
  sy_assembler_open(&assembler, &candidate.machine.geometry, &candidate.program);
  for (size_t i = 0; i < s->instructions.count; i++) {
    if (i - first >= count) sy_assemble_with_waits(&assembler, s->instructions.items[i]);
  }
  sy_assemble_words(&assembler, s->tail.items, s->tail.count);
  const sy_words old = s->test->program;
  sy_error refusal;
  const bool adopted = sy_assembler_close(&assembler, &refusal) == SY_OK && attempt(s, &candidate);
  s->test->program = adopted ? candidate.program : old;
  free(adopted ? old.items : candidate.program.items);
  return adopted;
}

// From the end, because later instructions depend on earlier ones.
static void drop_instructions(shrinker *s, size_t chunk) {
  for (; chunk > 0; chunk /= 2) {
    for (size_t end = s->instructions.count; end >= chunk; end -= chunk) {
      if (!attempt_program(s, end - chunk, chunk)) continue;
      sy_instruction *items = s->instructions.items;
      memmove(items + end - chunk, items + end, (s->instructions.count - end) * sizeof *items);
      s->instructions.count -= chunk;
    }
  }
}

static void shrink_extents(shrinker *s, sy_instruction *x) {
  // Those of other opcodes are 0.
  int64_t *extents[] = {&x->transfer.rows, &x->transfer.bytes, &x->matmul.m,    &x->matmul.n,
                        &x->matmul.k,      &x->vector.rows,    &x->vector.cols, &x->vector.steps};
  for (size_t i = 0; i < SY_LENGTH(extents); i++) {
    for (int64_t cut = *extents[i] - 1; cut > 0;) {
      *extents[i] -= cut;
      if (*extents[i] >= 1 && attempt_program(s, 0, 0)) continue;
      *extents[i] += cut;
      cut /= 2;
    }
  }
}

static sy_status split_program(shrinker *s, sy_error *error) {
  const sy_words *words = &s->test->program;
  SY_AUTO_CLOSE(sy_hazards) limits = {0};
  SY_TRY(sy_hazards_open(&limits, &s->test->machine.geometry, SY_DATA_BYTES, error));
  sy_instruction x;
  sy_memory memory = SY_MEMORY_SRAM;
  size_t at = 0;
  for (size_t next = 0; sy_next_instruction(words->items, words->count, &next, &x) &&
                        sy_hazards_in_range(&limits, &x, &memory);
       at = next) {
    SY_TRY(SY_PUSH(&s->instructions, x, error));
  }
  for (; at < words->count; at++) SY_TRY(SY_PUSH(&s->tail, words->items[at], error));
  return SY_OK;
}

static void shrink_program(shrinker *s) {
  sy_error error;
  if (split_program(s, &error) != SY_OK) return;
  const size_t tail_words = s->tail.count;
  s->tail.count = 0;
  if (tail_words > 0 && !attempt_program(s, 0, 0)) s->tail.count = tail_words;
  drop_instructions(s, (s->instructions.count + 1) / 2);
  for (size_t i = s->instructions.count; i-- > 0;) shrink_extents(s, &s->instructions.items[i]);
  drop_instructions(s, 1);
}

void sy_shrink(sy_case *test, const sy_testbench *testbench, sy_verdict *verdict) {
  const char *kind = verdict->divergence.failure.kind;
  // A property is about its own sizes, and a race is what the assembler would mend.
  if (!kind || !strcmp(kind, "claim") || !strcmp(kind, "race")) return;
  shrinker s = {.test = test, .testbench = testbench, .verdict = verdict};
  shrink_stress(&s);
  if (test->chip_count > 0) return;  // its programs must match each other
  // A shorter program might never reach the failing burst, and be blamed for having no fault.
  if (!strcmp(kind, "fault") && (test->stress.failing_read || test->stress.failing_write)) return;
  (test->workload ? shrink_workload : shrink_program)(&s);
  shrink_stress(&s);
  free(s.instructions.items);
  free(s.tail.items);
}
