// Both logs are streamed: cycles.csv through libcsv, with its columns found by their titles, and
// timeline.json an event at a time.
#include "harness/report/page/history.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "harness/check/probe.h"
#include "harness/report/trace/timeline.h"

enum { MAX_COLUMNS = 128 };

typedef struct {
  sy_history *history;
  size_t rows, column;
  double *sums[MAX_COLUMNS];  // where in `row` each column goes, or NULL
  size_t state_column;
  bool summed;  // rows have their own counts of cycles and of each state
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

static void append(sy_history *history, const sy_span *row) {
  const bool full =
      history->count == 0 || history->spans[history->count - 1].cycles >= history->span_cycles;
  if (full && history->count < SY_MAX_SPANS) {
    const double start = history->count > 0 ? sy_history_cycles(history) : 0;
    history->spans[history->count++] = (sy_span){.start = start};
  }
  sy_span *span = &history->spans[history->count - 1];
  span->cycles += row->cycles;
  span->macs += row->macs;
  span->dram_bytes += row->dram_bytes;
  for (int i = 0; i < SY_STATE_COUNT; i++) span->states[i] += row->states[i];
  for (size_t i = 0; i < history->banks; i++) span->banks[i] += row->banks[i];
}

static void take_row(int terminator, void *context) {
  reader *in = context;
  (void)terminator;
  if (in->rows++ > 0 && in->row.cycles >= 1) append(in->history, &in->row);
  in->row = (sy_span){0};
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
  history->span_cycles = ceil((double)cycles / SY_MAX_SPANS);
  reader in = {.history = history, .state_column = MAX_COLUMNS};
  const bool parsed = parse(stream, &in);
  fclose(stream);
  const double found = sy_history_cycles(history);
  if (parsed && found == (double)cycles) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s holds %.0f cycles, but its summary has %.0f", path,
                 found, (double)cycles);
}

void sy_history_coarsen(sy_history *history, size_t most_spans) {
  const size_t count = history->count;
  history->span_cycles = ceil(sy_history_cycles(history) / (double)most_spans);
  history->count = 0;
  for (size_t i = 0; i < count; i++) {
    const sy_span span = history->spans[i];
    append(history, &span);
  }
}

static size_t span_at(const sy_history *history, double cycle) {
  size_t low = 0;
  for (size_t high = history->count; high - low > 1;) {
    const size_t middle = (low + high) / 2;
    *(history->spans[middle].start <= cycle ? &low : &high) = middle;
  }
  return low;
}

static void add_slice(sy_history *history, const json_t *event, json_t *ops) {
  const int64_t track = sy_json_integer_at(event, "tid");
  if (!sy_member_is(event, "ph", "X") || track < SY_OP_TRACK ||
      track >= SY_FIRST_UNIT_TRACK + SY_UNIT_COUNT)
    return;
  const double from = round(1000 * sy_json_number_at(event, "ts"));
  const double to = from + round(1000 * sy_json_number_at(event, "dur"));
  bool named = false;
  for (size_t i = span_at(history, from); i < history->count && history->spans[i].start < to; i++) {
    sy_span *span = &history->spans[i];
    if (track != SY_OP_TRACK) {
      span->units[track - SY_FIRST_UNIT_TRACK] +=
          fmax(0, fmin(to, span->start + span->cycles) - fmax(from, span->start));
    } else if (span->start >= from) {
      if (!named) json_array_append_new(ops, json_string(sy_json_string_at(event, "name")));
      named = true;
      span->op = json_array_size(ops) - 1;
    }
  }
}

sy_status sy_history_read_timeline(const char *path, sy_history *history, json_t *ops,
                                   sy_error *error) {
  FILE *stream = fopen(path, "rb");
  if (!stream) return sy_cannot_read(path, errno, error);
  char next = '\0';
  bool more = fscanf(stream, "%*[^[]%c", &next) == 1;  // the events are its only array
  while (more) {
    json_auto_t *event = json_loadf(stream, JSON_DISABLE_EOF_CHECK, NULL);
    add_slice(history, event, ops);
    more = event && fscanf(stream, " %c", &next) == 1 && next == ',';
  }
  fclose(stream);
  if (next == ']') return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s is not a whole list of events", path);
}
