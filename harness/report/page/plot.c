// The charts of points in series: utilization beside latency along one axis of a sweep, throughput
// against latency and against the logic cells that `make synth` counted, and the roofline.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/runs.h"
#include "harness/report/summary.h"

enum { MOST_SERIES = 16, MOST_OPS = 14, MOST_TICKS = 12, WIDE_RANGE = 16 };

// Gives false for an item that has no place in the chart.
typedef bool (*locator)(const json_t *item, const void *context, double *x, double *y);

// Gives false unless the run's value on that axis is a number.
static bool value_on(const json_t *summary, const char *axis, double *value) {
  const char *text = sy_json_string_at(json_object_get(summary, "point"), axis);
  char *end = NULL;
  *value = strtod(text, &end);
  return end != text && *end == '\0' && isfinite(*value);
}

// A new array of the distinct values of an axis. It is empty unless all are numbers.
static json_t *values_on(const json_t *runs, const char *axis) {
  json_auto_t *values = json_array(), *seen = json_object();
  SY_JSON_EACH(run, runs) {
    double value = 0;
    if (!value_on(run, axis, &value)) return json_array();
    char key[32];
    snprintf(key, sizeof key, "%.9g", value);
    if (!json_object_get(seen, key)) json_array_append_new(values, json_real(value));
    json_object_set_new(seen, key, json_true());
  }
  return json_incref(values);
}

// The ring's size or else the batch, if it was swept, or else the numeric axis with the most
// values. NULL if there is none.
static const char *main_axis(const json_t *runs) {
  const char *best = NULL, *axis = NULL;
  size_t most = 0;
  json_t *ignored = NULL;
  json_object_foreach(json_object_get(json_array_get(runs, 0), "point"), axis, ignored) {
    json_auto_t *values = values_on(runs, axis);
    size_t count = json_array_size(values);
    if (count > 0 && strcmp(axis, "batch") == 0) count = SIZE_MAX - 1;
    if (count > 0 && strcmp(axis, "tensor_parallel") == 0) count = SIZE_MAX;
    if (count <= most) continue;
    most = count;
    best = axis;
  }
  return best;
}

// A new panel without axes: the first MOST_SERIES groups, and the bounds of their points. NULL if
// there is no point. Points that are `joined` by lines go in the order of x. Each is named by its
// value on `naming_axis`, unless that is NULL.
static json_t *plot_series(json_t *groups, locator locate, const void *context, bool joined,
                           const char *naming_axis) {
  double least_x = INFINITY, most_x = -INFINITY, least_y = INFINITY, most_y = -INFINITY;
  json_t *series = json_array(), *items = NULL;
  const char *label = NULL;
  int index = 0;
  json_object_foreach(groups, label, items) {
    if (index == MOST_SERIES) break;
    json_t *points = json_array();
    SY_JSON_EACH(item, items) {
      double x = 0, y = 0;
      if (!locate(item, context, &x, &y)) continue;
      size_t at = json_array_size(points);
      while (joined && at > 0 && sy_json_number_at(json_array_get(points, at - 1), "x") > x) at--;
      json_array_insert_new(
          points, at,
          json_pack(
              "{sfsfsO*}", "x", x, "y", y, "name",
              naming_axis ? json_object_get(json_object_get(item, "point"), naming_axis) : NULL));
      least_x = fmin(least_x, x);
      most_x = fmax(most_x, x);
      least_y = fmin(least_y, y);
      most_y = fmax(most_y, y);
    }
    json_array_append_new(series, json_pack("{sssisbso}", "label", label, "index", index++,
                                            "joined", joined, "points", points));
  }
  if (least_x > most_x) {
    json_decref(series);
    return NULL;
  }
  const int all = (int)json_object_size(groups);
  return json_pack("{sosisfsfsfsf}", "series", series, "cut_from", all > index ? all : 0, "least_x",
                   least_x, "most_x", most_x, "least_y", least_y, "most_y", most_y);
}

// Logarithmic over a wide range, and otherwise from 0.
static void fit_axis(json_t *panel, bool upright, const char *label) {
  const double least = sy_json_number_at(panel, upright ? "least_y" : "least_x");
  const double most = sy_json_number_at(panel, upright ? "most_y" : "most_x");
  json_object_set_new(panel, upright ? "y" : "x",
                      least > 0 && most >= (double)WIDE_RANGE * least
                          ? sy_chart_axis(label, least / 1.5, most * 1.5, true)
                          : sy_chart_axis(label, 0, most > 0 ? most * 1.12 : 1, false));
}

// A swept axis is logarithmic over a wide range, unless even steps made that range.
static json_t *swept_axis(const json_t *panel, const char *axis, json_t *values) {
  const double low = sy_json_number_at(panel, "least_x"), high = sy_json_number_at(panel, "most_x");
  const size_t count = json_array_size(values);
  size_t crowded = 0;
  SY_JSON_EACH(value, values) {
    crowded += json_number_value(value) < low + (high - low) / (double)count;
  }
  const double margin = fmax(0.03 * (high - low), 1e-6 * fabs(high) + 1e-9);
  json_t *x = low > 0 && crowded > 1 && high >= (double)WIDE_RANGE * low
                  ? sy_chart_axis(axis, low / 1.15, high * 1.15, true)
                  : sy_chart_axis(axis, low - margin, high + margin, false);
  if (count <= MOST_TICKS) json_object_set(x, "ticks", values);
  return x;
}

static bool locate_utilization(const json_t *summary, const void *axis, double *x, double *y) {
  *y = 100 * sy_useful_utilization(summary);
  return value_on(summary, axis, x);
}

typedef struct {
  const char *name;
  double per_second;
} time_unit;

static double latency_of(const json_t *summary) {
  const bool own = json_object_get(summary, "latency_seconds") != NULL;
  return sy_json_number_at(summary, own ? "latency_seconds" : "seconds");
}

// The largest in which the shortest latency is at least 1.
static const time_unit *unit_for(const json_t *runs) {
  static const time_unit units[] = {{"s", 1}, {"ms", 1e3}, {"µs", 1e6}};
  size_t i = 0;
  SY_JSON_EACH(run, runs) {
    const double seconds = latency_of(run);
    while (seconds > 0 && seconds * units[i].per_second < 1 && i + 1 < SY_LENGTH(units)) i++;
  }
  return &units[i];
}

typedef struct {
  const char *axis;
  const time_unit *unit;
} time_along;

static bool locate_latency(const json_t *summary, const void *context, double *x, double *y) {
  const time_along *along = context;
  *y = along->unit->per_second * sy_json_number_at(summary, "seconds");
  return value_on(summary, along->axis, x) && *y > 0;
}

static bool any_scaled(const json_t *runs) {
  SY_JSON_EACH(run, runs) {
    if (json_is_object(json_object_get(run, "real_chip"))) return true;
  }
  return false;
}

static void fit_latency(json_t *panel, bool upright, const json_t *runs) {
  char label[48];
  snprintf(label, sizeof label, "latency%s, %s", any_scaled(runs) ? " when scaled down" : "",
           unit_for(runs)->name);
  fit_axis(panel, upright, label);
}

json_t *sy_chart_scaling(const json_t *runs) {
  const char *axis = main_axis(runs);
  if (!axis) return NULL;
  json_auto_t *groups = sy_group_runs(runs, axis), *values = values_on(runs, axis);
  json_t *latency =
      plot_series(groups, locate_latency, &(time_along){axis, unit_for(runs)}, true, NULL);
  if (!latency) return NULL;
  json_t *use = plot_series(groups, locate_utilization, axis, true, NULL);
  const double most = sy_json_number_at(use, "most_y");
  json_object_set_new(
      use, "y", sy_chart_axis("utilization, %", 0, most > 25 ? 100 : 1.12 * most + 1e-3, false));
  json_object_set_new(use, "x", swept_axis(use, axis, values));
  json_object_set_new(latency, "x", swept_axis(use, axis, values));
  fit_latency(latency, true, runs);
  return json_pack("{sss[oo]sO}", "title", "Utilization and latency", "panels", use, latency,
                   "plot", latency);
}

// Takes over the panel, which a caption reads as `plot`.
static json_t *new_chart(const char *title, json_t *panel) {
  return json_pack("{sss[o]sO}", "title", title, "panels", panel, "plot", panel);
}

// The first run's `real_chip`, or NULL unless all runs are the same part of that chip.
static json_t *common_chip(const json_t *runs) {
  json_t *first = json_object_get(json_array_get(runs, 0), "real_chip");
  SY_JSON_EACH(run, runs) {
    if (!json_equal(sy_json_at(run, "real_chip.name"), json_object_get(first, "name")) ||
        !json_equal(sy_json_at(run, "real_chip.scale"), json_object_get(first, "scale"))) {
      return NULL;
    }
  }
  return first;
}

static bool locate_throughput(const json_t *summary, const void *unit, double *x, double *y) {
  *x = ((const time_unit *)unit)->per_second * latency_of(summary);
  *y = sy_throughput_of(summary).rate;
  return *x > 0 && *y > 0;
}

json_t *sy_chart_throughput(const json_t *runs) {
  json_auto_t *batches = values_on(runs, "batch");
  if (json_array_size(batches) < 2) return NULL;
  json_auto_t *groups = sy_group_runs(runs, "batch");
  json_t *plot = plot_series(groups, locate_throughput, unit_for(runs), true, "batch");
  if (!plot) return NULL;
  char label[32];
  snprintf(label, sizeof label, "%s a second", sy_throughput_of(json_array_get(runs, 0)).of);
  fit_axis(plot, true, label);
  fit_latency(plot, false, runs);
  sy_text subtitle = {0};
  sy_text_printf(&subtitle, "Each point has its batch.");
  const json_t *chip = common_chip(runs);
  if (json_is_object(chip)) {
    sy_text_printf(&subtitle, " The machine is 1/%g of the %s.", sy_json_number_at(chip, "scale"),
                   sy_json_string_at(chip, "name"));
  }
  json_t *chart = new_chart("Throughput against latency", plot);
  json_object_set_new(chart, "subtitle", sy_take_text(&subtitle));
  return chart;
}

static bool is_of_machine(const json_t *synthesis, const json_t *machine) {
  json_t *geometry = json_object_get(synthesis, "machine"), *value = NULL;
  const char *setting = NULL;
  const bool is_os = sy_member_is(machine, "dataflow", "os");
  if (is_os != (json_object_get(geometry, "output_stationary") != NULL)) return false;
  json_object_foreach(geometry, setting, value) {
    if (strcmp(setting, "output_stationary") != 0 &&
        !json_equal(value, json_object_get(machine, setting)))
      return false;
  }
  return json_object_size(geometry) > 0;
}

static bool locate_area(const json_t *summary, const void *syntheses, double *x, double *y) {
  const double cycles = sy_json_number_at(summary, "cycles");
  if (json_object_get(summary, "ffn_machine")) return false;
  SY_JSON_EACH(synthesis, syntheses) {
    if (cycles <= 0 || !is_of_machine(synthesis, json_object_get(summary, "machine"))) continue;
    *x = sy_json_number_at(synthesis, "total.cells") * (double)sy_chips_in(summary);
    *y = sy_json_number_at(summary, "macs") / cycles;
    return *x > 0;
  }
  return false;
}

// Each array gets one guide, at the cells of its first run.
static json_t *name_arrays(const json_t *runs, const json_t *syntheses) {
  json_auto_t *arrays = json_array(), *named = json_object();
  SY_JSON_EACH(run, runs) {
    const json_t *machine = json_object_get(run, "machine");
    double x = 0, y = 0;
    char name[48];
    snprintf(name, sizeof name, "%gx%g", sy_json_number_at(machine, "rows"),
             sy_json_number_at(machine, "cols"));
    if (!locate_area(run, syntheses, &x, &y) || json_object_get(named, name)) continue;
    json_object_set_new(named, name, json_true());
    json_array_append_new(arrays, json_pack("{sssf}", "name", name, "x", x));
  }
  return json_incref(arrays);
}

json_t *sy_chart_area(const json_t *runs, const json_t *syntheses) {
  json_auto_t *groups = sy_group_runs(runs, "array");
  json_t *plot = plot_series(groups, locate_area, syntheses, true, NULL);
  if (!plot) return NULL;
  json_object_set_new(plot, "guides", name_arrays(runs, syntheses));
  fit_axis(plot, false, "logic cells");
  fit_axis(plot, true, "MACs per cycle");
  return new_chart("Throughput against area", plot);
}

// Takes a summary or an op.
static bool locate_intensity(const json_t *item, const void *context, double *x, double *y) {
  (void)context;
  const double macs = sy_json_number_at(item, "macs"), cycles = sy_json_number_at(item, "cycles");
  const double bytes = sy_json_number_at(item, "dram_bytes") +
                       sy_json_number_at(item, "dram_read_bytes") +
                       sy_json_number_at(item, "dram_write_bytes");
  const bool is_run = json_object_get(item, "ops") != NULL;
  if (macs <= 0 || cycles <= 0 || (bytes <= 0 && !is_run)) return false;
  *x = macs / fmax(bytes, 1);
  *y = macs / cycles;
  return true;
}

static json_t *group_ops(const json_t *summary) {
  json_t *groups = json_pack("{s[O]}", "whole run", summary);
  const json_t *ops = json_object_get(summary, "ops");
  if (json_array_size(ops) < 2) return groups;
  SY_JSON_EACH(op, ops) {
    double x = 0, y = 0;
    if (!locate_intensity(op, NULL, &x, &y)) continue;
    const char *name = sy_json_string_at(op, "name");
    if (!json_object_get(groups, name) && json_object_size(groups) > MOST_OPS) name = "other ops";
    json_array_append(sy_json_array_for(groups, name), op);
  }
  return groups;
}

// A roof is drawn once, in the colour of the first series under it.
static void add_roof(json_t *roofs, sy_roof roof, int series) {
  SY_JSON_EACH(other, roofs) {
    if (sy_json_number_at(other, "peak") == roof.peak &&
        sy_json_number_at(other, "bandwidth") == roof.bandwidth)
      return;
  }
  if (json_array_size(roofs) == MOST_SERIES) return;
  json_array_append_new(roofs, json_pack("{sfsfsi}", "peak", roof.peak, "bandwidth", roof.bandwidth,
                                         "series", series));
}

// Gives the panel axes that hold its points and the roofs' bends, and a line for each roof.
static void put_roofs(json_t *plot, const json_t *roofs) {
  double x0 = sy_json_number_at(plot, "least_x"), x1 = sy_json_number_at(plot, "most_x");
  double y1 = sy_json_number_at(plot, "most_y");
  SY_JSON_EACH(roof, roofs) {
    const double bend = sy_json_number_at(roof, "peak") / sy_json_number_at(roof, "bandwidth");
    x0 = fmin(x0, bend);
    x1 = fmax(x1, bend);
    y1 = fmax(y1, sy_json_number_at(roof, "peak"));
  }
  x0 = fmin(x0 / 1.5, 1);
  x1 = fmax(x1 * 2, 400);
  const double y0 = fmin(sy_json_number_at(plot, "least_y") / 2, y1 / 30);
  json_t *lines = json_array();
  SY_JSON_EACH(roof, roofs) {
    const double peak = sy_json_number_at(roof, "peak");
    const double slope = sy_json_number_at(roof, "bandwidth"), start = fmax(x0, y0 / slope);
    json_array_append_new(
        lines, json_pack("{s[{sfsf}{sfsf}{sfsf}]sO*}", "points", "x", start, "y", start * slope,
                         "x", peak / slope, "y", peak, "x", x1, "y", peak, "index",
                         json_array_size(roofs) > 1 ? json_object_get(roof, "series") : NULL));
  }
  json_object_update_new(
      plot, json_pack("{sososo}", "x", sy_chart_axis("MACs per DRAM byte", x0, x1, true), "y",
                      sy_chart_axis("MACs per cycle", y0, y1 * 1.6, true), "lines", lines));
}

json_t *sy_chart_roofline(const json_t *runs, json_t *references) {
  const bool single = json_array_size(runs) == 1;
  const char *axis = single ? NULL : main_axis(runs);
  json_auto_t *groups = single ? group_ops(json_array_get(runs, 0)) : sy_group_runs(runs, axis);
  json_t *plot = plot_series(groups, locate_intensity, NULL, false, axis);
  if (!plot) return NULL;
  json_auto_t *roofs = json_array();
  json_t *items = NULL;
  const char *label = NULL;
  int series = 0;
  json_object_foreach(groups, label, items) {
    SY_JSON_EACH(run, items) add_roof(roofs, sy_roof_of_all_chips(run), series);
    if (single || ++series == MOST_SERIES) break;
  }
  bool no_traffic = false;
  SY_JSON_EACH(run, runs) no_traffic |= !json_is_number(json_object_get(run, "macs_per_dram_byte"));
  put_roofs(plot, roofs);
  json_t *guides = json_array(), *chart = new_chart("Roofline", plot);
  SY_JSON_EACH(other, references) {
    json_array_append_new(guides, json_pack("{sssf}", "name", sy_json_string_at(other, "name"), "x",
                                            sy_json_number_at(other, "balance")));
  }
  json_object_set_new(plot, "guides", guides);
  if (axis) json_object_set_new(chart, "subtitle", json_sprintf("Each point has its %s.", axis));
  json_object_update_new(chart,
                         json_pack("{sbsb}", "single", single, "without_traffic", no_traffic));
  return chart;
}
