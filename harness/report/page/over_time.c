// The charts that follow a run through time.
#include <math.h>
#include <stdbool.h>

#include "base/json.h"
#include "harness/report/page/chart.h"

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
  const json_t *machine = json_object_get(summary, "machine");
  const double pes =
      fmax(1, sy_json_number_at(machine, "rows") * sy_json_number_at(machine, "cols"));
  const double bandwidth = fmax(0.01, sy_json_number_at(machine, "dram_bytes_per_cycle"));
  json_t *chart = new_chart("time.gp", "Utilization and bandwidth over time", history);
  json_t *parts = sy_state_parts();
  // A row for each end of each span: the time, the two utilizations, and the states' running sums.
  for (size_t end = 0; end < 2 * history->count; end++) {
    const sy_span *span = &history->spans[end / 2];
    json_t *row =
        json_pack("[fff]", start_of(history, (end + 1) / 2), percent(span->macs / pes, span),
                  percent(span->dram_bytes / bandwidth, span));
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
