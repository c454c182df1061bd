// Writes cycles.csv. A cycle takes about a microsecond to simulate, so its row is put together
// without printf.
#include "harness/report/trace/cycle_log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "harness/check/probe.h"
#include "harness/report/csv.h"

#define MAX_BANKS 64
#define BUFFER_BYTES (1 << 18)
#define MAX_NAME_BYTES 1024  // of an op, before it is quoted
#define MAX_ROW_BYTES (2 * MAX_NAME_BYTES + 24 * (MAX_BANKS + 2 * SY_STATE_COUNT + 8))
#define COUNT_COLUMNS 5

// The cycles of a summed row so far.
typedef struct {
  int64_t op;  // of its first cycle
  uint64_t cycles, counts[COUNT_COLUMNS], banks[MAX_BANKS], states[SY_STATE_COUNT];
} partial_row;

struct sy_cycle_log {
  sy_output output;
  int64_t banks, every;
  uint64_t cycle;    // the first of the next row
  sy_strings names;  // of the ops, as CSV fields
  partial_row row;
  char *end;  // of what the buffer holds
  char buffer[BUFFER_BYTES + MAX_ROW_BYTES];
};

// Each of these writes a field and the comma after it, and returns the new end.
static inline char *put_number(char *end, uint64_t number) {
  size_t digits = 1;
  for (uint64_t rest = number; rest >= 10; rest /= 10) digits++;
  for (size_t i = digits; i-- > 0; number /= 10) end[i] = (char)('0' + number % 10);
  end[digits] = ',';
  return end + digits + 1;
}

static inline char *put_text(char *end, const char *text) {
  end = stpcpy(end, text);
  *end = ',';
  return end + 1;
}

// Four banks at a time, which may write a little past the end.
static inline char *put_banks(char *end, uint64_t busy, int64_t banks) {
  static const char nibbles[16][9] = {"0,0,0,0,", "1,0,0,0,", "0,1,0,0,", "1,1,0,0,",
                                      "0,0,1,0,", "1,0,1,0,", "0,1,1,0,", "1,1,1,0,",
                                      "0,0,0,1,", "1,0,0,1,", "0,1,0,1,", "1,1,0,1,",
                                      "0,0,1,1,", "1,0,1,1,", "0,1,1,1,", "1,1,1,1,"};
  for (int64_t bank = 0; bank < banks; bank += 4) {
    memcpy(end + 2 * bank, nibbles[busy >> bank & 15], 8);
  }
  return end + 2 * banks;
}

static inline char *put_head(const sy_cycle_log *log, int64_t op, int64_t state,
                             const uint64_t counts[COUNT_COLUMNS]) {
  char *end = put_number(log->end, log->cycle);
  end = (size_t)op < log->names.count ? put_text(end, log->names.items[op])
                                      : put_number(end, (uint64_t)op);
  end = put_text(end, sy_state_names[state]);
  for (int i = 0; i < COUNT_COLUMNS; i++) end = put_number(end, counts[i]);
  return end;
}

static sy_status flush(sy_cycle_log *log, sy_error *error) {
  const size_t count = (size_t)(log->end - log->buffer);
  log->end = log->buffer;
  if (fwrite(log->buffer, 1, count, log->output.stream) == count) return SY_OK;
  return sy_cannot_write(log->output.path.text, errno, error);
}

static inline sy_status end_row(sy_cycle_log *log, char *end, uint64_t cycles, sy_error *error) {
  end[-1] = '\n';
  log->end = end;
  log->cycle += cycles;
  return end - log->buffer >= BUFFER_BYTES ? flush(log, error) : SY_OK;
}

static sy_status put_summed_row(sy_cycle_log *log, sy_error *error) {
  if (log->row.cycles == 0) return SY_OK;
  const partial_row row = log->row;
  log->row = (partial_row){0};
  char *end = put_head(log, row.op, sy_commonest_state(row.states), row.counts);
  for (int64_t i = 0; i < log->banks; i++) end = put_number(end, row.banks[i]);
  end = put_number(end, row.cycles);
  for (int i = 0; i < SY_STATE_COUNT; i++) end = put_number(end, row.states[i]);
  return end_row(log, end, row.cycles, error);
}

static inline sy_status add_cycle(sy_cycle_log *log, const sy_probe *cycle, sy_error *error) {
  const uint64_t counts[COUNT_COLUMNS] = {
      (uint64_t)cycle->active_pes, (uint64_t)cycle->dram_read_bytes,
      (uint64_t)cycle->dram_write_bytes, (uint64_t)cycle->sram_read_bytes,
      (uint64_t)cycle->sram_write_bytes};
  uint64_t busy = (uint64_t)cycle->bank_reads | (uint64_t)cycle->bank_writes;
  if (log->every == 1) {
    char *end = put_head(log, cycle->op, cycle->state, counts);
    return end_row(log, put_banks(end, busy, log->banks), 1, error);
  }
  partial_row *row = &log->row;
  if (row->cycles++ == 0) row->op = cycle->op;
  row->states[cycle->state]++;
  for (int i = 0; i < COUNT_COLUMNS; i++) row->counts[i] += counts[i];
  for (; busy != 0; busy &= busy - 1) row->banks[__builtin_ctzll(busy)]++;
  return row->cycles == (uint64_t)log->every ? put_summed_row(log, error) : SY_OK;
}

sy_status sy_cycle_log_add(sy_cycle_log *log, const sy_probe *cycles, size_t count,
                           sy_error *error) {
  for (size_t i = 0; i < count; i++) SY_TRY(add_cycle(log, &cycles[i], error));
  return SY_OK;
}

sy_status sy_cycle_log_open(const char *folder, int64_t banks, int64_t every, sy_cycle_log **log,
                            sy_error *error) {
  sy_cycle_log *self = *log = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  self->banks = banks;
  self->every = every;
  self->end = self->buffer;
  SY_TRY(sy_output_open_in(&self->output, folder, "cycles.csv", error));
  FILE *stream = self->output.stream;
  fputs("cycle,op,state,active_pes,", stream);
  fputs("dram_read_bytes,dram_write_bytes,sram_read_bytes,sram_write_bytes", stream);
  for (int i = 0; i < banks; i++) fprintf(stream, ",bank%d", i);
  if (every > 1) {
    fputs(",cycles", stream);
    for (int i = 0; i < SY_STATE_COUNT; i++) fprintf(stream, ",%s", sy_state_names[i]);
  }
  fputc('\n', stream);
  return SY_OK;
}

sy_status sy_cycle_log_name_ops(sy_cycle_log *log, const sy_kernel_graph *graph, sy_error *error) {
  SY_TRY(put_summed_row(log, error));
  sy_strings_free(&log->names);
  for (size_t i = 0; i < graph->op_count; i++) {
    char name[MAX_NAME_BYTES];
    snprintf(name, sizeof name, "%s", graph->ops[i].name);
    SY_AUTO(sy_text) field = {0};
    sy_csv_append_text(&field, name);
    sy_strings_add(&log->names, "%s", sy_text_string(&field));
    log->names.failed |= field.failed;
  }
  return sy_strings_status(&log->names, error);
}

sy_status sy_cycle_log_commit(sy_cycle_log *log, sy_error *error) {
  SY_TRY(put_summed_row(log, error));
  SY_TRY(flush(log, error));
  return sy_output_commit(&log->output, error);
}

void sy_cycle_log_free(sy_cycle_log *log) {
  if (!log) return;
  sy_output_discard(&log->output);
  sy_strings_free(&log->names);
  free(log);
}
