// The summary of a run, as JSON. docs/outputs.md defines its fields.
#ifndef SY_HARNESS_REPORT_SUMMARY_H
#define SY_HARNESS_REPORT_SUMMARY_H

#include <jansson.h>
#include <stdbool.h>

#include "harness/run/result.h"
#include "harness/run/spec.h"

#define SY_SUMMARY_FILE "summary.json"
#define SY_SUMMARY_FORMAT 1
#define SY_PAGE_FILE "report.html"  // which `systole report` makes of it

json_t *sy_summary_of_run(const sy_run_spec *spec, const sy_run_result *result);  // NULL: no memory
// For a run that broke off, with that kind of failure. `spec` is NULL if there is none.
json_t *sy_summary_without_figures(const sy_run_spec *spec, const char *kind, const char *message);

bool sy_summary_failed(const json_t *summary);
bool sy_summary_predicted(const json_t *summary);
int64_t sy_chips_in(const json_t *summary);  // 1 also for one that the first release stored

// Sets every counter under its own name, unless it is grouped by state or by class.
void sy_put_counters(json_t *object, const uint64_t *counters, bool predicted);

// The summary's `failure` object.
json_t *sy_failure_json(const sy_failure *failure, const char *message);

#endif
