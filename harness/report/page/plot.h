// Sorts a sweep's runs into the series of a chart, by the values of their points.
#ifndef SY_HARNESS_REPORT_PAGE_PLOT_H
#define SY_HARNESS_REPORT_PAGE_PLOT_H

#include <jansson.h>
#include <stdbool.h>

#define SY_MAX_SERIES 16

// Gives false unless the run's value on that axis is a number.
bool sy_value_on(const json_t *summary, const char *axis, double *value);

// A new array of the distinct values of an axis. It is empty unless all are numbers.
json_t *sy_values_on(const json_t *runs, const char *axis);

// The batch if it was swept, or else the numeric axis with the most values. NULL if there is none.
const char *sy_main_axis(const json_t *runs);

// A new object with an array for each label. Runs that differ only in `axis`, which may be NULL,
// form a group.
json_t *sy_group_runs(const json_t *runs, const char *axis);

// Gives false for an item that has no place in the chart.
typedef bool (*sy_locator)(const json_t *item, const void *context, double *x, double *y);

// A new object for series.gp: the first SY_MAX_SERIES groups, and the bounds of their points. NULL
// if there is no point. Points that are `joined` by lines go in the order of x.
json_t *sy_plot_series(json_t *groups, sy_locator locate, const void *context, bool joined);

#endif
