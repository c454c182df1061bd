// The chart of a sweep along its main axis: utilization beside latency.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "harness/report/page/figures.h"
#include "harness/report/page/series.h"

#define WIDE_RANGE 16.0       // of the largest value to the smallest, for a logarithmic axis
#define LOW_UTILIZATION 25.0  // percent; below it, the axis does not go up to 100
enum { MOST_TICS = 12 };

// Padding that a workload added is no useful work.
static bool measure_utilization(const json_t *summary, const void *axis, double *x, double *y) {
  const bool by_model = json_object_get(summary, "model_utilization") != NULL;
  *y = 100 * sy_json_number_at(summary, by_model ? "model_utilization" : "utilization");
  return sy_value_on(summary, axis, x);
}

static bool measure_latency(const json_t *summary, const void *axis, double *x, double *y) {
  *y = 1e6 * sy_json_number_at(summary, "seconds");
  return sy_value_on(summary, axis, x) && *y > 0;
}

static void set_main_axis(sy_chart *chart, const json_t *runs, const char *axis, sy_bounds bounds) {
  sy_chart_command(chart, "set xlabel '");
  for (const char *c = axis; *c; c++)
    sy_chart_command(chart, "%c", isalnum((unsigned char)*c) ? *c : '_');
  sy_chart_command(chart, "'\n");
  json_t *values = sy_values_on(runs, axis), *ignored = NULL;
  const double second =
      bounds.least_x + (bounds.most_x - bounds.least_x) / (double)json_object_size(values);
  const char *value = NULL, *separator = "set xtics (";
  size_t crowded = 0;  // values that even steps would not have put so low
  json_object_foreach(values, value, ignored) crowded += strtod(value, NULL) < second;
  if (bounds.least_x > 0 && crowded > 1 && bounds.most_x >= WIDE_RANGE * bounds.least_x) {
    sy_chart_command(chart, "set logscale x 2\nset xrange [%.9g:%.9g]\n", bounds.least_x / 1.15,
                     bounds.most_x * 1.15);
  } else {
    const double margin =
        fmax(0.03 * (bounds.most_x - bounds.least_x), 1e-6 * fabs(bounds.most_x) + 1e-9);
    sy_chart_command(chart, "set xrange [%.12g:%.12g]\n", bounds.least_x - margin,
                     bounds.most_x + margin);
  }
  if (json_object_size(values) <= MOST_TICS) {
    json_object_foreach(values, value, ignored) {
      sy_chart_command(chart, "%s%s", separator, value);
      separator = ", ";
    }
    sy_chart_command(chart, ")\n");
  }
  json_decref(values);
}

void sy_chart_scaling(const json_t *runs, sy_chart *chart) {
  const char *axis = sy_main_axis(runs);
  if (!axis) return;
  sy_text_printf(&chart->caption,
                 "Utilization is the share of the array's peak that does work which the model "
                 "needs. Latency is the time of the whole run.");
  json_t *groups = sy_group_runs(runs, axis, chart);
  const sy_series utilization = {groups, measure_utilization, axis, true};
  const sy_series latency = {groups, measure_latency, axis, true};
  const sy_bounds bounds = sy_series_bounds(&latency);
  if (bounds.points > 0) {
    chart->title = "Utilization and latency";
    chart->height = sy_series_height(groups, SY_CHART_HEIGHT);
    const double right = sy_chart_place_key(chart, &latency);
    sy_chart_command(chart, "set multiplot layout 1,2 margins 0.07,%g,0.15,0.87 spacing 0.095\n",
                     right);
    set_main_axis(chart, runs, axis, bounds);
    sy_chart_command(chart, "set ylabel 'utilization, %%'\nset yrange [0:%s]\n",
                     sy_series_bounds(&utilization).most_y > LOW_UTILIZATION ? "100" : "0.001<*");
    sy_chart_series(chart, &utilization);
    sy_chart_end_plot(chart);
    sy_chart_command(chart,
                     "unset label 1\nunset key\nset ylabel 'latency, µs'\nset format y '%%g'\n");
    sy_chart_command(chart, bounds.most_y >= WIDE_RANGE * bounds.least_y
                                ? "set yrange [*:*]\nset logscale y\n"
                                : "set yrange [0:*]\n");
    sy_chart_series(chart, &latency);
    sy_chart_end_plot(chart);
    sy_chart_command(chart, "unset multiplot\n");
  }
  json_decref(groups);
}
