// The chart of throughput against the logic cells that `make synth` counted.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "harness/report/page/figures.h"
#include "harness/report/page/series.h"

static bool is_of_machine(const json_t *synthesis, const json_t *machine) {
  json_t *geometry = json_object_get(synthesis, "machine"), *value = NULL;
  const char *setting = NULL;
  json_object_foreach(geometry, setting, value) {
    if (!json_equal(value, json_object_get(machine, setting))) return false;
  }
  return json_object_size(geometry) > 0;
}

static bool measure_area(const json_t *summary, const void *syntheses, double *x, double *y) {
  const double cycles = sy_json_number_at(summary, "cycles");
  for (size_t i = 0; cycles > 0 && i < json_array_size(syntheses); i++) {
    const json_t *synthesis = json_array_get(syntheses, i);
    if (!is_of_machine(synthesis, json_object_get(summary, "machine"))) continue;
    *x = sy_json_number_at(json_object_get(synthesis, "total"), "cells");
    *y = sy_json_number_at(summary, "macs") / cycles;
    return *x > 0;
  }
  return false;
}

// Names each array once, on the upper edge.
static void add_array_names(sy_chart *chart, const json_t *runs, const json_t *syntheses) {
  sy_strings named = {0};
  for (size_t i = 0; i < json_array_size(runs); i++) {
    const json_t *machine = json_object_get(json_array_get(runs, i), "machine");
    double x = 0, y = 0;
    char name[48];
    snprintf(name, sizeof name, "%" PRId64 "x%" PRId64, sy_json_integer_at(machine, "rows"),
             sy_json_integer_at(machine, "cols"));
    if (!measure_area(json_array_get(runs, i), syntheses, &x, &y) ||
        sy_strings_contain(&named, name))
      continue;
    sy_strings_add(&named, "%s", name);
    sy_chart_command(chart,
                     "set label '%s' at first %.9g, graph 1.035 center textcolor rgb '#5b6472'\n",
                     name, x);
  }
  sy_strings_free(&named);
}

void sy_chart_area(const json_t *runs, const json_t *syntheses, sy_chart *chart) {
  sy_text_printf(
      &chart->caption,
      "Area is Yosys's count of generic logic cells, from make synth. It leaves out the memories.");
  json_t *groups = sy_group_runs(runs, "array", chart);
  const sy_series series = {groups, measure_area, syntheses, true};
  const sy_bounds bounds = sy_series_bounds(&series);
  if (bounds.points > 0) {
    chart->title = "Throughput against area";
    chart->height = sy_series_height(groups, SY_CHART_HEIGHT);
    sy_chart_command(chart, "set margins screen 0.085, screen %g, screen 0.15, screen 0.85\n",
                     sy_chart_place_key(chart, &series));
    sy_chart_command(chart, "set xrange [0:%.9g]\nset yrange [0:%.9g]\nset format x '%%.1s%%c'\n",
                     bounds.most_x * 1.08, fmax(bounds.most_y, 1) * 1.08);
    sy_chart_command(chart, "set xlabel 'logic cells'\nset ylabel 'MACs per cycle'\n");
    add_array_names(chart, runs, syntheses);
    sy_chart_series(chart, &series);
    sy_chart_end_plot(chart);
  }
  json_decref(groups);
}
