// The roofline, of several runs or of the ops of one.
#include <math.h>

#include "base/json.h"
#include "harness/report/page/figures.h"
#include "harness/report/page/series.h"

enum { MOST_OPS = 14, HEIGHT = 460 };

typedef struct {
  double peak, bandwidth;  // MACs and bytes a cycle
  size_t series;           // the first under it
} roof;

static roof roof_of(const json_t *summary, size_t series) {
  const json_t *machine = json_object_get(summary, "machine");
  return (roof){fmax(1, sy_json_number_at(machine, "rows") * sy_json_number_at(machine, "cols")),
                fmax(0.01, sy_json_number_at(machine, "dram_bytes_per_cycle")), series};
}

static size_t add_roof(roof *roofs, size_t count, roof next) {
  for (size_t i = 0; i < count; i++) {
    if (roofs[i].peak == next.peak && roofs[i].bandwidth == next.bandwidth) return count;
  }
  if (count == SY_MAX_SERIES) return count;
  roofs[count] = next;
  return count + 1;
}

// Takes a summary or an op.
static bool measure_intensity(const json_t *item, const void *context, double *x, double *y) {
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
  for (size_t i = 0; json_array_size(ops) > 1 && i < json_array_size(ops); i++) {
    double x = 0, y = 0;
    if (!measure_intensity(json_array_get(ops, i), NULL, &x, &y)) continue;
    const char *name = sy_json_string_at(json_array_get(ops, i), "name");
    if (!json_object_get(groups, name) && json_object_size(groups) > MOST_OPS) name = "other ops";
    if (!json_object_get(groups, name)) json_object_set_new(groups, name, json_array());
    json_array_append(json_object_get(groups, name), json_array_get(ops, i));
  }
  return groups;
}

// A label stands left of its line, unless another line is close on that side.
static void add_references(sy_chart *chart, const json_t *references, double bottom, double top) {
  for (size_t i = 0; i < json_array_size(references); i++) {
    const json_t *chip = json_array_get(references, i);
    const double balance = sy_json_number_at(chip, "balance");
    bool crowded = false;
    for (size_t j = 0; j < json_array_size(references); j++) {
      const double other = sy_json_number_at(json_array_get(references, j), "balance");
      crowded |= other < balance && other * 1.5 > balance;
    }
    sy_text_printf(&chart->data, "%.9g\t%.9g\t%.9g", balance, bottom, top - bottom);
    sy_chart_end_line(chart, sy_json_string_at(chip, "name"));
    const int block = sy_chart_end_block(chart);
    sy_chart_clause(chart, block);
    sy_chart_command(chart, "using 1:2:(0):3 with vectors nohead dt 2 lc rgb '#8a93a0' notitle");
    sy_chart_clause(chart, block);
    sy_chart_command(chart,
                     "using 1:2:(stringcolumn(4)) with labels left rotate offset %g,0.4 textcolor "
                     "rgb '#5b6472' notitle",
                     crowded ? 1.1 : -1.1);
  }
}

static void plot_roofline(sy_chart *chart, const sy_series *series, const roof *roofs, size_t count,
                          const json_t *references) {
  sy_bounds b = sy_series_bounds(series);
  for (size_t i = 0; i < count; i++) {
    b.least_x = fmin(b.least_x, roofs[i].peak / roofs[i].bandwidth);
    b.most_x = fmax(b.most_x, roofs[i].peak / roofs[i].bandwidth);
    b.most_y = fmax(b.most_y, roofs[i].peak);
  }
  const double left = fmin(b.least_x / 1.5, 1), right = fmax(b.most_x * 2, 400);
  const double top = b.most_y * 1.6, bottom = fmin(b.least_y / 2, top / 50);
  sy_chart_command(chart, "set margins screen 0.085, screen %g, screen 0.13, screen 0.89\n",
                   sy_chart_place_key(chart, series));
  sy_chart_command(chart,
                   "set logscale xy\nset format '%%g'\nset samples 600\nset xrange "
                   "[%.9g:%.9g]\nset yrange [%.9g:%.9g]\n",
                   left, right, bottom, top);
  sy_chart_command(chart, "set xlabel 'MACs per DRAM byte'\nset ylabel 'MACs per cycle'\n");
  add_references(chart, references, bottom, top);
  for (size_t i = 0; i < count; i++) {
    sy_chart_clause(chart, -1);
    sy_chart_command(
        chart, "(x * %.9g < %.9g ? x * %.9g : %.9g) with lines lw %g lc rgb '%s' notitle",
        roofs[i].bandwidth, roofs[i].peak, roofs[i].bandwidth, roofs[i].peak, count == 1 ? 2 : 1.2,
        count == 1 ? "#1c2430" : sy_series_color(roofs[i].series));
  }
  sy_chart_series(chart, series);
  sy_chart_end_plot(chart);
}

void sy_chart_roofline(const json_t *runs, const json_t *references, sy_chart *chart) {
  const bool single = json_array_size(runs) == 1;
  sy_text_printf(
      &chart->caption,
      "No run can lie above its machine's roof. Under the slope DRAM is the limit, and "
      "under the flat part the array is. Each dashed line marks where another chip's roof bends.");
  for (size_t i = 0; i < json_array_size(runs); i++) {
    if (json_is_number(json_object_get(json_array_get(runs, i), "macs_per_dram_byte"))) continue;
    sy_text_printf(&chart->caption,
                   " A run without DRAM traffic is drawn as if it moved one byte.");
    break;
  }
  if (single)
    sy_text_printf(&chart->caption,
                   " An op is charged the bytes that move in its cycles, which include what is "
                   "fetched for the next, and may lie a little above.");
  json_t *groups =
      single ? group_ops(json_array_get(runs, 0)) : sy_group_runs(runs, sy_main_axis(runs), chart);
  roof roofs[SY_MAX_SERIES] = {roof_of(json_array_get(runs, 0), 0)};
  size_t count = 1, index = 0;
  const char *label = NULL;
  json_t *items = NULL;
  json_object_foreach(groups, label, items) {
    for (size_t i = 0; !single && index < SY_MAX_SERIES && i < json_array_size(items); i++) {
      count = add_roof(roofs, count, roof_of(json_array_get(items, i), index));
    }
    index++;
  }
  const sy_series series = {groups, measure_intensity, NULL, false};
  if (sy_series_bounds(&series).points > 0) {
    chart->title = "Roofline";
    chart->height = sy_series_height(groups, HEIGHT);
    plot_roofline(chart, &series, roofs, count, references);
  }
  json_decref(groups);
}
