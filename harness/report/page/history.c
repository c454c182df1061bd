// The charts that follow a run through time. cycles.csv is streamed through libcsv, and its columns
// are found by their titles.
#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "harness/report/limit.h"
#include "harness/report/page/chart.h"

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
  if (!stream) return sy_cannot_read(path, errno, error);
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

static double percent(double part, const sy_span *span) {
  return 100 * part / fmax(1, span->cycles);
}

// The cycle at which a span starts, or for the one past the last, at which the run ends.
static double start_of(const sy_history *history, size_t span) {
  const size_t last = history->count - 1;
  if (span <= last) return (double)span * (double)history->span_cycles;
  return (double)last * (double)history->span_cycles + fmax(1, history->spans[last].cycles);
}

static json_t *new_chart(const char *script, const char *title, const sy_history *history) {
  return json_pack("{sssssfsIsis[]}", "script", script, "title", title, "cycles",
                   start_of(history, history->count), "span_cycles",
                   (json_int_t)history->span_cycles, "banks", (int)history->banks, "rows");
}

json_t *sy_chart_time(const json_t *summary, const sy_history *history) {
  if (history->count == 0) return NULL;
  const sy_roof roof = sy_roof_of(summary);
  json_t *chart = new_chart("time.gp", "Utilization and bandwidth over time", history);
  json_t *parts = sy_state_parts();
  // A row for each end of each span: the time, the two utilizations, and the states' running sums.
  for (size_t end = 0; end < 2 * history->count; end++) {
    const sy_span *span = &history->spans[end / 2];
    json_t *row =
        json_pack("[fff]", start_of(history, (end + 1) / 2), percent(span->macs / roof.peak, span),
                  percent(span->dram_bytes / roof.bandwidth, span));
    double sum = 0;
    for (size_t state = 0; state < SY_STATE_COUNT; state++) {
      if (span->states[state] > 0)
        json_object_set_new(json_array_get(parts, state), "used", json_true());
      sum += span->states[state];
      json_array_append_new(row, json_real(percent(sum, span)));
    }
    json_array_append_new(json_object_get(chart, "rows"), row);
  }
  json_object_set_new(chart, "parts", parts);
  return chart;
}

json_t *sy_chart_banks(const sy_history *history) {
  if (history->count == 0 || history->banks == 0) return NULL;
  json_t *chart = new_chart("banks.gp", "SRAM bank activity", history);
  // An image needs two pixels each way; the extra ones lie outside the ranges.
  for (size_t bank = 0; bank <= history->banks; bank++) {
    for (size_t i = 0; i <= history->count; i++) {
      const bool inside = bank < history->banks && i < history->count;
      const double busy = inside ? percent(history->spans[i].banks[bank], &history->spans[i]) : 0;
      json_array_append_new(
          json_object_get(chart, "rows"),
          json_pack("[fif]", ((double)i + 0.5) * (double)history->span_cycles, (int)bank, busy));
    }
  }
  return chart;
}
