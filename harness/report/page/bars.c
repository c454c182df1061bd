// The charts of stacked bars: cycles by state, DRAM traffic by class, and energy by consumer.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/report/limit.h"
#include "harness/report/page/figures.h"
#include "harness/report/points.h"
#include "harness/report/table.h"

// Picojoules at 45 nm. docs/lessons.md has the source.
#define MAC_ENERGY 0.3          // an 8-bit multiply and a 32-bit add
#define SRAM_BYTE_ENERGY 12.5   // 100 for 64 bits of a 1 MB memory
#define DRAM_BYTE_ENERGY 160.0  // 640 for 32 bits

void sy_state_parts(sy_part parts[SY_STATE_COUNT + 1]) {
  static const char *const colors[SY_STATE_COUNT] = {
      [SY_STATE_COMPUTE] = "#2a9d6f",       [SY_STATE_WEIGHT_FETCH] = "#e4572e",
      [SY_STATE_WEIGHT_SHIFT] = "#f3b32b",  [SY_STATE_INPUT_FETCH] = "#d98cc0",
      [SY_STATE_BANK_CONFLICT] = "#5b2a86", [SY_STATE_VECTOR] = "#1f6fb2",
      [SY_STATE_DRAIN] = "#9cc7e8",         [SY_STATE_IDLE] = "#c9ced6",
  };
  for (int i = 0; i < SY_STATE_COUNT; i++) parts[i] = (sy_part){sy_state_names[i], colors[i]};
  parts[SY_STATE_COUNT] = (sy_part){"other", "#6b7280"};
}

// Takes each part's value from the member of its name.
static sy_bar *add_bar(sy_bars *bars, const char *label, const json_t *values) {
  sy_bar *bar = &bars->bars[bars->count++];
  snprintf(bar->label, sizeof bar->label, "%s", sy_printable(label).text);
  for (size_t i = 0; i < bars->part_count; i++) {
    bar->values[i] = fmax(0, sy_json_number_at(values, bars->parts[i].name));
  }
  return bar;
}

static sy_bar *add_run(sy_bars *bars, const json_t *summary, const char *key) {
  sy_text label = {0};
  sy_label_point(summary, NULL, &label);
  sy_bar *bar = add_bar(bars, sy_text_string(&label), json_object_get(summary, key));
  sy_text_free(&label);
  return bar;
}

// Multiplies the values, and returns what they summed to before.
static double scale(sy_bar *bar, double factor) {
  double sum = 0;
  for (size_t i = 0; i < SY_MAX_PARTS; i++) {
    sum += bar->values[i];
    bar->values[i] *= factor;
  }
  return sum;
}

static void to_percent(sy_bar *bar) {
  const double sum = scale(bar, 1);
  if (sum > 0) scale(bar, 100 / sum);
}

static size_t bars_for(const json_t *runs, size_t room, sy_chart *chart) {
  if (json_array_size(runs) <= room) return json_array_size(runs);
  sy_text_printf(&chart->caption, " These are the first %zu of %zu points.", room,
                 json_array_size(runs));
  return room;
}

static int compare_descending(const void *a, const void *b) {
  const double left = *(const double *)a, right = *(const double *)b;
  return (left < right) - (left > right);
}

// The fewest cycles of an op that gets a bar.
static double least_cycles(const json_t *ops) {
  const size_t count = json_array_size(ops);
  double *cycles = count > SY_MAX_BARS ? calloc(count, sizeof *cycles) : NULL;
  if (!cycles) return 0;
  for (size_t i = 0; i < count; i++)
    cycles[i] = sy_json_number_at(json_array_get(ops, i), "cycles");
  qsort(cycles, count, sizeof *cycles, compare_descending);
  const double least = cycles[SY_MAX_BARS - 1];
  free(cycles);
  return least;
}

void sy_chart_ops(const json_t *summary, sy_chart *chart) {
  const json_t *ops = json_object_get(summary, "ops");
  if (json_array_size(ops) == 0) return;
  sy_part parts[SY_STATE_COUNT + 1];
  sy_state_parts(parts);
  sy_bars bars = {.parts = parts, .part_count = SY_STATE_COUNT, .unit = "cycles"};
  const double least = least_cycles(ops);
  for (size_t i = 0; i < json_array_size(ops) && bars.count < SY_MAX_BARS; i++) {
    const json_t *op = json_array_get(ops, i);
    if (sy_json_number_at(op, "cycles") < least) continue;
    sy_bar *bar =
        add_bar(&bars, sy_json_string_at(op, "name"), json_object_get(op, "cycles_by_state"));
    if (sy_json_integer_at(op, "macs") == 0) continue;
    snprintf(bar->note, sizeof bar->note, "%.1f%%", 100 * sy_json_number_at(op, "utilization"));
  }
  chart->title = "Where the cycles went, by op";
  sy_text_printf(&chart->caption,
                 "In a green cycle a row enters the array. Every other colour says what it was "
                 "waiting for. The figure after a bar is the op's utilization.");
  if (bars.count < json_array_size(ops)) {
    sy_text_printf(&chart->caption, " These are %zu of the longest of %zu ops.", bars.count,
                   json_array_size(ops));
  }
  sy_chart_bars(chart, &bars);
}

static bool do_the_same_work(const json_t *runs) {
  for (size_t i = 1; i < json_array_size(runs); i++) {
    if (sy_json_integer_at(json_array_get(runs, i), "macs") !=
        sy_json_integer_at(json_array_get(runs, 0), "macs"))
      return false;
  }
  return true;
}

void sy_chart_states(const json_t *runs, const json_t *beside, sy_chart *chart) {
  sy_part parts[SY_STATE_COUNT + 1];
  sy_state_parts(parts);
  const bool shares = beside || !do_the_same_work(runs);
  sy_bars bars = {.parts = parts,
                  .part_count = SY_STATE_COUNT + 1,
                  .unit = shares ? "% of the cycles" : "cycles"};
  chart->title = "Where the cycles went";
  sy_text_printf(
      &chart->caption,
      "In a green cycle a row enters the array. Every other colour says what it was waiting for.");
  const size_t others = (size_t)sy_min((int64_t)json_array_size(beside), SY_MAX_BARS / 2);
  const size_t ours = bars_for(runs, SY_MAX_BARS - others, chart);
  for (size_t i = 0; i < ours || i < others; i++) {
    if (i < ours) {
      const json_t *summary = json_array_get(runs, i);
      sy_bar *bar = add_run(&bars, summary, "cycles_by_state");
      snprintf(bar->note, sizeof bar->note, "%.32s cycles",
               sy_grouped(sy_json_integer_at(summary, "cycles")).text);
      if (shares) to_percent(bar);
    }
    if (i < others) {
      const json_t *other = json_array_get(beside, i);
      to_percent(add_bar(&bars, sy_json_string_at(other, "name"),
                         json_object_get(other, "cycles_by_state")));
    }
  }
  sy_chart_bars(chart, &bars);
}

static double macs_of(const json_t *summary) { return fmax(1, sy_json_number_at(summary, "macs")); }

void sy_chart_traffic(const json_t *runs, sy_chart *chart) {
  static const sy_part parts[] = {{"weights", "#e4572e"},
                                  {"kv_cache", "#5b2a86"},
                                  {"activations", "#d98cc0"},
                                  {"instructions", "#c9ced6"}};
  sy_bars bars = {
      .parts = parts, .part_count = SY_LENGTH(parts), .unit = "DRAM bytes per 1,000 MACs"};
  chart->title = "What crosses the DRAM bus";
  sy_text_printf(&chart->caption, "The shorter a bar, the more work each byte from DRAM does.");
  const size_t count = bars_for(runs, SY_MAX_BARS, chart);
  for (size_t i = 0; i < count; i++) {
    const json_t *summary = json_array_get(runs, i);
    sy_bar *bar = add_run(&bars, summary, "dram_bytes_by_class");
    scale(bar, 1000 / macs_of(summary));
    snprintf(bar->note, sizeof bar->note, "%.1f", scale(bar, 1));
  }
  sy_chart_bars(chart, &bars);
}

void sy_chart_energy(const json_t *runs, sy_chart *chart) {
  static const sy_part parts[] = {
      {"arithmetic", "#2a9d6f"}, {"SRAM", "#1f6fb2"}, {"DRAM", "#e4572e"}};
  sy_bars bars = {
      .parts = parts, .part_count = SY_LENGTH(parts), .unit = "estimated picojoules per MAC"};
  chart->title = "Energy: an estimate";
  sy_text_printf(&chart->caption,
                 "The counters times published costs at 45 nm (Horowitz, ISSCC 2014): %g pJ a MAC, "
                 "%g pJ an SRAM byte and %g pJ a DRAM byte. It leaves out leakage, clocks, "
                 "accumulators and the vector unit.",
                 MAC_ENERGY, SRAM_BYTE_ENERGY, DRAM_BYTE_ENERGY);
  const size_t count = bars_for(runs, SY_MAX_BARS, chart);
  for (size_t i = 0; i < count; i++) {
    const json_t *summary = json_array_get(runs, i);
    sy_bar *bar = add_run(&bars, summary, "");
    bar->values[0] = MAC_ENERGY * sy_json_number_at(summary, "macs");
    bar->values[1] = SRAM_BYTE_ENERGY * (sy_json_number_at(summary, "sram_read_bytes") +
                                         sy_json_number_at(summary, "sram_write_bytes"));
    bar->values[2] = DRAM_BYTE_ENERGY * (sy_json_number_at(summary, "dram_read_bytes") +
                                         sy_json_number_at(summary, "dram_write_bytes"));
    const double microjoules = scale(bar, 1 / macs_of(summary)) / 1e6;
    snprintf(bar->note, sizeof bar->note, "%.*f µJ in all", microjoules < 100 ? 2 : 0, microjoules);
  }
  sy_chart_bars(chart, &bars);
}
