// Streams cycles.csv through libcsv. Columns are found by their titles.
#include "harness/report/page/history.h"

#include <csv.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/text.h"
#include "harness/report/limit.h"

enum { MAX_COLUMNS = 128 };

typedef struct {
  sy_history *history;
  int64_t cycles;
  size_t rows, column;
  double *sums[MAX_COLUMNS];  // where in `row` each column goes, or NULL
  size_t state_column;
  bool summed;  // rows have their own counts of cycles and of each state
  double start;
  sy_span row;
} reader;

static sy_state state_named(const char *name) {
  int state = 0;
  while (state < SY_STATE_COUNT && strcmp(sy_state_names[state], name) != 0) state++;
  return (sy_state)state;
}

static double *place_of(reader *in, const char *title) {
  int64_t bank = 0;
  if (strcmp(title, "state") == 0) in->state_column = in->column;
  if (strcmp(title, "cycle") == 0) return &in->start;
  if (strcmp(title, "active_pes") == 0) return &in->row.macs;
  if (sy_starts_with(title, "dram_")) return &in->row.dram_bytes;
  if (strcmp(title, "cycles") == 0) {
    in->summed = true;
    return &in->row.cycles;
  }
  if (state_named(title) != SY_STATE_COUNT) return &in->row.states[state_named(title)];
  if (!sy_starts_with(title, "bank") || !sy_parse_integer(title + strlen("bank"), &bank) ||
      bank < 0 || bank >= SY_MAX_BANKS)
    return NULL;
  in->history->banks = (size_t)sy_max((int64_t)in->history->banks, bank + 1);
  return &in->row.banks[bank];
}

static void take_cell(void *bytes, size_t count, void *context) {
  reader *in = context;
  const char *cell = count > 0 ? bytes : "";
  if (in->column == MAX_COLUMNS) return;
  if (in->rows == 0) {
    in->sums[in->column] = place_of(in, cell);
  } else if (in->sums[in->column]) {
    *in->sums[in->column] += (double)strtoull(cell, NULL, 10);
  } else if (in->column == in->state_column && !in->summed && state_named(cell) != SY_STATE_COUNT) {
    in->row.states[state_named(cell)] = in->row.cycles = 1;
  }
  in->column++;
}

static void add_row(reader *in) {
  sy_history *history = in->history;
  const sy_span *row = &in->row;
  if (row->cycles < 1 || row->cycles > (double)in->cycles) return;
  // A span holds whole rows.
  if (history->span_cycles == 0) {
    history->span_cycles = sy_round_up((in->cycles - 1) / SY_MAX_SPANS + 1, (int64_t)row->cycles);
  }
  const double position = in->start / (double)history->span_cycles;
  const size_t index = position < SY_MAX_SPANS ? (size_t)position : SY_MAX_SPANS - 1;
  sy_span *span = &history->spans[index];
  if (index >= history->count) history->count = index + 1;
  span->cycles += row->cycles;
  span->macs += row->macs;
  span->dram_bytes += row->dram_bytes;
  for (int i = 0; i < SY_STATE_COUNT; i++) span->states[i] += row->states[i];
  for (size_t i = 0; i < history->banks; i++) span->banks[i] += row->banks[i];
}

static void take_row(int terminator, void *context) {
  reader *in = context;
  (void)terminator;
  if (in->rows++ > 0) add_row(in);
  in->row = (sy_span){0};
  in->start = 0;
  in->column = 0;
}

static bool parse(FILE *stream, reader *in) {
  struct csv_parser parser;
  bool parsed = csv_init(&parser, CSV_APPEND_NULL) == 0;
  char block[1 << 16];
  for (size_t count = sizeof block; parsed && count == sizeof block;) {
    count = fread(block, 1, sizeof block, stream);
    parsed = csv_parse(&parser, block, count, take_cell, take_row, in) == count;
  }
  csv_free(&parser);
  return parsed && !ferror(stream);
}

sy_status sy_history_read(const char *path, int64_t cycles, sy_history *history, sy_error *error) {
  FILE *stream = fopen(path, "rb");
  if (!stream) return sy_fail(error, SY_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  reader in = {.history = history,
               .cycles = sy_clamp(cycles, 1, INT64_MAX / 4),
               .state_column = MAX_COLUMNS};
  const bool parsed = parse(stream, &in);
  fclose(stream);
  double found = 0;
  for (size_t i = 0; i < history->count; i++) found += history->spans[i].cycles;
  if (parsed && found == (double)cycles) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s holds %.0f cycles, but its summary has %.0f", path,
                 found, (double)cycles);
}
