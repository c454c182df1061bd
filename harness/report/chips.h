// What a summary says of each chip and link. docs/chips.md defines the fields.
#ifndef SY_HARNESS_REPORT_CHIPS_H
#define SY_HARNESS_REPORT_CHIPS_H

#include <jansson.h>

#include "harness/run/result.h"
#include "harness/run/spec.h"

// Sets `system`, and `ffn_machine` if there is one.
void sy_put_system(json_t *summary, const sy_run_spec *spec);

// Sets `chips`, the links' totals and the steady rate, in a summary that has the workload's fields.
void sy_put_chips(json_t *summary, const sy_run_spec *spec, const sy_run_result *result);

#endif
