// The charts of stacked bars: cycles by state, DRAM traffic by class, and energy by consumer.
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/json.h"
#include "base/table.h"
#include "harness/check/probe.h"
#include "harness/machine/settings.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/views.h"
#include "harness/report/words/notes.h"

enum { MOST_BARS = 48 };

// The colours stay apart for readers who cannot tell red from green, which a test checks.
#define BLUE "#0b5fa5"
#define ORANGE "#e8890c"
#define BROWN "#7d4318"
#define MAUVE "#bd7aa4"
#define GREY "#dedede"

static json_t *new_part(const char *name, const char *color) {
  return json_pack("{ssss}", "name", name, "color", color);
}

json_t *sy_state_parts(void) {
  static const char *const colors[SY_STATE_COUNT] = {
      [SY_STATE_COMPUTE] = BLUE,
      [SY_STATE_WEIGHT_FETCH] = ORANGE,
      [SY_STATE_WEIGHT_SHIFT] = "#f7e06b",
      [SY_STATE_INPUT_FETCH] = BROWN,
      [SY_STATE_BANK_CONFLICT] = "#1c2430",
      [SY_STATE_VECTOR] = MAUVE,
      [SY_STATE_DRAIN] = "#7cc3fb",
      [SY_STATE_IDLE] = GREY,
  };
  json_t *parts = json_array();
  for (int i = 0; i < SY_STATE_COUNT; i++)
    json_array_append_new(parts, new_part(sy_state_names[i], colors[i]));
  return parts;
}

static json_t *new_chart(const char *title, const char *unit, json_t *parts) {
  return json_pack("{sssssos[]}", "title", title, "unit", unit, "parts", parts, "bars");
}

// Takes each part's value from the member of its name, times `factor`. Owns the label and the note.
static void add_bar(json_t *chart, json_t *label, const json_t *values, double factor,
                    json_t *note) {
  json_t *ends = json_array();
  double sum = 0;
  SY_JSON_EACH(part, json_object_get(chart, "parts")) {
    const double value = factor * sy_json_number_at(values, sy_json_string_at(part, "name"));
    if (value > 0) json_object_set_new(part, "used", json_true());
    sum += fmax(0, value);
    json_array_append_new(ends, json_real(sum));
  }
  json_array_append_new(json_object_get(chart, "bars"),
                        json_pack("{soso?so}", "label", label, "note", note, "ends", ends));
}

static double sum_of(const json_t *values) {
  const char *name = NULL;
  json_t *value = NULL;
  double sum = 0;
  json_object_foreach((json_t *)values, name, value) sum += json_number_value(value);
  return sum;
}

static double to_percent(const json_t *values) {
  return sum_of(values) > 0 ? 100 / sum_of(values) : 1;
}

// How many of the items get a bar. The caption says so if that is not all.
static size_t take(json_t *chart, const json_t *items, size_t room) {
  const size_t count = json_array_size(items);
  if (count <= room) return count;
  json_object_set_new(chart, "cut", json_pack("{sisi}", "shown", (int)room, "all", (int)count));
  return room;
}

static int compare_descending(const void *a, const void *b) {
  const double left = *(const double *)a, right = *(const double *)b;
  return (left < right) - (left > right);
}

// The fewest cycles of an op that gets a bar.
static double least_cycles(const json_t *ops) {
  const size_t count = json_array_size(ops);
  double *cycles = count > MOST_BARS ? calloc(count, sizeof *cycles) : NULL;
  if (!cycles) return 0;
  for (size_t i = 0; i < count; i++)
    cycles[i] = sy_json_number_at(json_array_get(ops, i), "cycles");
  qsort(cycles, count, sizeof *cycles, compare_descending);
  const double least = cycles[MOST_BARS - 1];
  free(cycles);
  return least;
}

json_t *sy_chart_ops(const json_t *summary) {
  const json_t *ops = json_object_get(summary, "ops");
  if (json_array_size(ops) == 0) return NULL;
  json_t *chart = new_chart("Where the cycles went, by op", "cycles", sy_state_parts());
  const double least = least_cycles(ops);
  size_t room = take(chart, ops, MOST_BARS);
  SY_JSON_EACH(op, ops) {
    if (room == 0 || sy_json_number_at(op, "cycles") < least) continue;
    const double utilization = 100 * sy_json_number_at(op, "utilization");
    add_bar(chart, json_string(sy_json_string_at(op, "name")),
            json_object_get(op, "cycles_by_state"), 1,
            sy_json_integer_at(op, "macs") > 0 ? json_sprintf("%.1f%%", utilization) : NULL);
    room--;
  }
  return chart;
}

// Of too many chips, evenly spaced ones get a bar, from the first to the last.
json_t *sy_chart_chips(const json_t *summary) {
  const json_t *chips = json_object_get(summary, "chips");
  if (json_array_size(chips) < 2) return NULL;
  json_t *parts =
      json_pack("[ooo]", new_part("at work", BLUE), new_part("waiting for a link", ORANGE),
                new_part("between programs", GREY));
  json_t *chart = new_chart("Where the time went, by chip", "% of the run", parts);
  for (size_t i = 0, count = take(chart, chips, MOST_BARS); i < count; i++) {
    const json_t *chip = json_array_get(chips, i * (json_array_size(chips) - 1) / (count - 1));
    const double working = sy_json_number_at(chip, "working");
    const double waiting = working * sy_json_number_at(chip, "link_wait_cycles") /
                           fmax(1, sy_json_number_at(chip, "cycles"));
    json_auto_t *shares = json_pack("{sfsfsf}", "at work", working - waiting, "waiting for a link",
                                    waiting, "between programs", 1 - working);
    add_bar(chart, json_string(sy_place_of(summary, chip).text), shares, 100,
            json_sprintf("link %.1f%%", 100 * sy_json_number_at(chip, "link_utilization")));
  }
  return chart;
}

json_t *sy_chart_states(const json_t *runs, const json_t *beside) {
  bool shares = beside != NULL;  // cycles compare only between runs that do the same work
  const int64_t macs = sy_json_integer_at(json_array_get(runs, 0), "macs");
  SY_JSON_EACH(run, runs) shares |= sy_json_integer_at(run, "macs") != macs;
  json_t *parts = sy_state_parts();
  json_array_append_new(parts, new_part("other", "#7c7f6e"));  // which others' figures may have
  json_t *chart = new_chart("Where the cycles went", shares ? "% of the cycles" : "cycles", parts);
  const size_t others = (size_t)sy_min((int64_t)json_array_size(beside), MOST_BARS / 2);
  const size_t ours = take(chart, runs, MOST_BARS - others);
  for (size_t i = 0; i < ours || i < others; i++) {
    if (i < ours) {
      const json_t *run = json_array_get(runs, i);
      const json_t *cycles = json_object_get(run, "cycles_by_state");
      add_bar(chart, sy_view_label(run, NULL), cycles, shares ? to_percent(cycles) : 1,
              json_sprintf("%s cycles", sy_grouped(sy_json_integer_at(run, "cycles")).text));
    }
    if (i < others) {
      const json_t *other = json_array_get(beside, i);
      const json_t *cycles = json_object_get(other, "cycles_by_state");
      add_bar(chart, json_string(sy_json_string_at(other, "name")), cycles, to_percent(cycles),
              NULL);
    }
  }
  return chart;
}

json_t *sy_chart_traffic(const json_t *runs) {
  json_t *parts = json_pack("[oooo]", new_part("weights", ORANGE), new_part("kv_cache", MAUVE),
                            new_part("activations", BROWN), new_part("instructions", GREY));
  json_t *chart = new_chart("What crosses the DRAM bus", "DRAM bytes per 1,000 MACs", parts);
  for (size_t i = 0, count = take(chart, runs, MOST_BARS); i < count; i++) {
    const json_t *run = json_array_get(runs, i);
    const json_t *bytes = json_object_get(run, "dram_bytes_by_class");
    const double factor = 1000 / fmax(1, sy_json_number_at(run, "macs"));
    add_bar(chart, sy_view_label(run, NULL), bytes, factor,
            json_sprintf("%.1f", factor * sum_of(bytes)));
  }
  return chart;
}

// The first run's settings, or NULL unless all runs have its costs.
static json_t *common_costs(const json_t *runs) {
  json_t *first = json_object_get(json_array_get(runs, 0), "machine");
  SY_JSON_EACH(run, runs) {
    if (json_object_get(run, "ffn_machine")) return NULL;
    for (int i = SY_SETTING_MAC_PJ; i < SY_SETTING_COUNT; i++) {
      const char *cost = sy_setting_options[i].name;
      if (!json_equal(json_object_get(first, cost),
                      json_object_get(json_object_get(run, "machine"), cost)))
        return NULL;
    }
  }
  return first;
}

json_t *sy_chart_energy(const json_t *runs) {
  json_t *parts = json_pack("[ooo]", new_part("arithmetic", BLUE), new_part("SRAM", MAUVE),
                            new_part("DRAM", ORANGE));
  json_t *chart = new_chart("Energy: an estimate", "estimated picojoules per MAC", parts);
  json_object_set(chart, "costs", common_costs(runs));
  for (size_t i = 0, count = take(chart, runs, MOST_BARS); i < count; i++) {
    const json_t *run = json_array_get(runs, i);
    const json_t *by_part = json_object_get(run, "energy_joules_by_part");
    json_auto_t *joules =
        json_pack("{sfsfsf}", "arithmetic", sy_json_number_at(by_part, "arithmetic"), "SRAM",
                  sy_json_number_at(by_part, "sram"), "DRAM", sy_json_number_at(by_part, "dram"));
    const double each = sy_json_number_at(run, "energy_joules_per_token");
    add_bar(chart, sy_view_label(run, NULL), joules, 1e12 / fmax(1, sy_json_number_at(run, "macs")),
            json_sprintf("%s %s", sy_quantity(each > 0 ? each : sum_of(joules), "J").text,
                         each > 0 ? "a token" : "in all"));
  }
  return chart;
}
