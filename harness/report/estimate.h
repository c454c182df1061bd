// What a machine would cost in 0.18 um standard cells, by a model that is fitted to `make timing`.
#ifndef SY_HARNESS_REPORT_ESTIMATE_H
#define SY_HARNESS_REPORT_ESTIMATE_H

#include <jansson.h>
#include <stdint.h>

#include "golden/isa/geometry.h"

// A summary's `estimates`: the area by unit, the clock, and the time of `cycles` at that clock.
json_t *sy_estimates_json(const sy_geometry *geometry, uint64_t cycles);

#endif
