// Sorts a sweep's runs into the series of a chart, by the values of their points.
#ifndef SY_HARNESS_REPORT_PAGE_SERIES_H
#define SY_HARNESS_REPORT_PAGE_SERIES_H

#include "harness/report/page/chart.h"

// Gives false unless the run's value on that axis is a number.
bool sy_value_on(const json_t *summary, const char *axis, double *value);

// The distinct values of an axis as the keys of a new object, or NULL unless all are numbers.
json_t *sy_values_on(const json_t *runs, const char *axis);

// The batch if it was swept, or else the numeric axis with the most values. NULL if there is none.
const char *sy_main_axis(const json_t *runs);

// A new object for sy_series: runs that differ only in `axis`, which may be NULL, form a group. The
// chart's caption says so if there are too many.
json_t *sy_group_runs(const json_t *runs, const char *axis, sy_chart *chart);

#endif
