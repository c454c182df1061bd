// Weighs a model's parts against the chips that are to hold them.
#ifndef SY_HARNESS_WORKLOADS_PLACEMENT_H
#define SY_HARNESS_WORKLOADS_PLACEMENT_H

#include "harness/models/checkpoint/quantized.h"
#include "harness/workloads/scenario.h"

// Of one layer, at the end of the pass.
int64_t sy_cache_bytes(const sy_scenario *scenario, int64_t layer);

// Tells the request's system what the head costs in such a pass. Each program finds its own weights
// and cache in an SRAM that keeps those, which is true of a chip only if those of all its programs
// fit together. If they do not, the refusal names a split that would fit.
sy_status sy_place_model(sy_request *request, const sy_quantized *model,
                         const sy_scenario *scenario, sy_error *error);

#endif
