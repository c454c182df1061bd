// The charts of a sweep along one axis: utilization beside latency, and throughput against the
// logic cells that `make synth` counted.
#include <stdio.h>

#include "base/json.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/plot.h"

// Padding that a workload added is no useful work.
static bool locate_utilization(const json_t *summary, const void *axis, double *x, double *y) {
  const bool by_model = json_object_get(summary, "model_utilization") != NULL;
  *y = 100 * sy_json_number_at(summary, by_model ? "model_utilization" : "utilization");
  return sy_value_on(summary, axis, x);
}

static bool locate_latency(const json_t *summary, const void *axis, double *x, double *y) {
  *y = 1e6 * sy_json_number_at(summary, "seconds");
  return sy_value_on(summary, axis, x) && *y > 0;
}

json_t *sy_chart_scaling(const json_t *runs) {
  const char *axis = sy_main_axis(runs);
  if (!axis) return NULL;
  json_t *groups = sy_group_runs(runs, axis), *chart = NULL;
  json_t *latency = sy_plot_series(groups, locate_latency, axis, true);
  if (latency) {
    chart = json_pack("{sssssssososo}", "script", "scaling.gp", "title", "Utilization and latency",
                      "axis", axis, "values", sy_values_on(runs, axis), "plot", latency,
                      "utilization", sy_plot_series(groups, locate_utilization, axis, true));
  }
  json_decref(groups);
  return chart;
}

static bool is_of_machine(const json_t *synthesis, const json_t *machine) {
  json_t *geometry = json_object_get(synthesis, "machine"), *value = NULL;
  const char *setting = NULL;
  json_object_foreach(geometry, setting, value) {
    if (!json_equal(value, json_object_get(machine, setting))) return false;
  }
  return json_object_size(geometry) > 0;
}

static bool locate_area(const json_t *summary, const void *syntheses, double *x, double *y) {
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

// Each array's name goes on the upper edge once, at the cells of its first run.
static json_t *name_arrays(const json_t *runs, const json_t *syntheses) {
  json_t *arrays = json_array(), *named = json_object();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    const json_t *run = json_array_get(runs, i), *machine = json_object_get(run, "machine");
    double x = 0, y = 0;
    char name[48];
    snprintf(name, sizeof name, "%gx%g", sy_json_number_at(machine, "rows"),
             sy_json_number_at(machine, "cols"));
    if (!locate_area(run, syntheses, &x, &y) || json_object_get(named, name)) continue;
    json_object_set_new(named, name, json_true());
    json_array_append_new(arrays, json_pack("{sssf}", "name", name, "cells", x));
  }
  json_decref(named);
  return arrays;
}

json_t *sy_chart_area(const json_t *runs, const json_t *syntheses) {
  json_t *groups = sy_group_runs(runs, "array");
  json_t *plot = sy_plot_series(groups, locate_area, syntheses, true);
  json_decref(groups);
  if (!plot) return NULL;
  return json_pack("{sssssoso}", "script", "area.gp", "title", "Throughput against area", "plot",
                   plot, "arrays", name_arrays(runs, syntheses));
}
