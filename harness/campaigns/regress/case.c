// A case in words.
#include "harness/campaigns/regress/case.h"

#include <inttypes.h>
#include <stdlib.h>

void sy_case_free(sy_case *test) {
  free(test->program.items);
  *test = (sy_case){0};
}

void sy_case_command(const sy_case *test, sy_text *text) {
  sy_text_printf(text, "%s", test->workload);
  for (const sy_case_size *size = test->sizes; size < test->sizes + SY_CASE_SIZES; size++) {
    if (size->name) sy_text_printf(text, " --%s %" PRId64, size->name, size->value);
  }
  if (test->options[0]) sy_text_printf(text, " %s", test->options);
}

bool sy_case_is_stressed(const sy_case *test) {
  const sy_stress *s = &test->stress;
  return s->stall_percent || s->extra_latency || s->reorder || s->wait_for_both ||
         s->failing_read || s->failing_write || s->reset_cycle || s->rerun || s->drill_registers ||
         s->dram_base;
}

static size_t legal_instructions(const sy_words *words) {
  size_t count = 0;
  sy_instruction instruction;
  sy_error illegal;
  for (size_t at = 0; at < words->count; at += (size_t)instruction.header.words, count++) {
    if (sy_decode(words->items + at, words->count - at, &instruction, &illegal) != SY_OK) break;
  }
  return count;
}

void sy_case_describe(const sy_case *test, sy_text *text) {
  const sy_stress *s = &test->stress;
  if (test->workload) {
    sy_case_command(test, text);
  } else {
    sy_text_printf(text, "a program of %zu instructions", legal_instructions(&test->program));
  }
  if (s->stall_percent) sy_text_printf(text, ", stalls up to %d%%", s->stall_percent);
  if (s->extra_latency) sy_text_printf(text, ", latency up to +%" PRId64, s->extra_latency);
  if (s->reorder) sy_text_printf(text, ", reordered reads");
  if (s->wait_for_both) sy_text_printf(text, ", a memory that waits for AWVALID and WVALID");
  if (s->failing_read) sy_text_printf(text, ", an error on read %" PRIu64, s->failing_read);
  if (s->failing_write) sy_text_printf(text, ", an error on write %" PRIu64, s->failing_write);
  if (s->reset_cycle) sy_text_printf(text, ", a reset in cycle %" PRIu64, s->reset_cycle);
  if (s->rerun) sy_text_printf(text, ", run twice with no reset between");
  if (s->drill_registers) sy_text_printf(text, ", a drill of the registers");
  if (s->dram_base) sy_text_printf(text, ", the DRAM at 0x%" PRIx64, s->dram_base);
  if (test->state_seed) sy_text_printf(text, ", a random initial state");
}
