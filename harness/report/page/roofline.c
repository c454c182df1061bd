// The roofline, of several runs or of the ops of one.
#include <math.h>

#include "base/json.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/plot.h"

enum { MOST_OPS = 14 };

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
  for (size_t i = 0; json_array_size(ops) > 1 && i < json_array_size(ops); i++) {
    double x = 0, y = 0;
    if (!locate_intensity(json_array_get(ops, i), NULL, &x, &y)) continue;
    const char *name = sy_json_string_at(json_array_get(ops, i), "name");
    if (!json_object_get(groups, name) && json_object_size(groups) > MOST_OPS) name = "other ops";
    if (!json_object_get(groups, name)) json_object_set_new(groups, name, json_array());
    json_array_append(json_object_get(groups, name), json_array_get(ops, i));
  }
  return groups;
}

// A roof is in MACs and bytes a cycle. It is drawn once, in the colour of the first series under
// it.
static void add_roof(json_t *roofs, const json_t *summary, int series) {
  const json_t *machine = json_object_get(summary, "machine");
  const double peak =
      fmax(1, sy_json_number_at(machine, "rows") * sy_json_number_at(machine, "cols"));
  const double bandwidth = fmax(0.01, sy_json_number_at(machine, "dram_bytes_per_cycle"));
  for (size_t i = 0; i < json_array_size(roofs); i++) {
    const json_t *roof = json_array_get(roofs, i);
    if (sy_json_number_at(roof, "peak") == peak &&
        sy_json_number_at(roof, "bandwidth") == bandwidth)
      return;
  }
  if (json_array_size(roofs) == SY_MAX_SERIES) return;
  json_array_append_new(
      roofs, json_pack("{sfsfsi}", "peak", peak, "bandwidth", bandwidth, "series", series));
}

json_t *sy_chart_roofline(const json_t *runs, json_t *references) {
  const bool single = json_array_size(runs) == 1;
  json_t *groups =
      single ? group_ops(json_array_get(runs, 0)) : sy_group_runs(runs, sy_main_axis(runs));
  json_t *plot = sy_plot_series(groups, locate_intensity, NULL, false), *roofs = json_array(),
         *items = NULL;
  const char *label = NULL;
  int series = 0;
  json_object_foreach(groups, label, items) {
    for (size_t i = 0; i < json_array_size(items); i++)
      add_roof(roofs, json_array_get(items, i), series);
    if (single || ++series == SY_MAX_SERIES) break;
  }
  json_decref(groups);
  bool without_traffic = false;
  for (size_t i = 0; i < json_array_size(runs); i++)
    without_traffic |=
        !json_is_number(json_object_get(json_array_get(runs, i), "macs_per_dram_byte"));
  json_t *chart = plot ? json_pack("{sssssosOsOsbsb}", "script", "roofline.gp", "title", "Roofline",
                                   "plot", plot, "roofs", roofs, "references", references, "single",
                                   single, "without_traffic", without_traffic)
                       : NULL;
  json_decref(roofs);
  return chart;
}
