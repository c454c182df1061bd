// What a machine would cost in 0.18 um standard cells, by a model that is fitted to `make timing`.
#ifndef SY_HARNESS_REPORT_ESTIMATE_H
#define SY_HARNESS_REPORT_ESTIMATE_H

#include <jansson.h>
#include <stdint.h>

#include "harness/machine/system.h"

// A summary's `estimates`: all chips' area by unit, the clock, and the time of `cycles` at that
// clock.
json_t *sy_estimates_json(const sy_machine *first, const sy_system *system, uint64_t cycles);

#endif
