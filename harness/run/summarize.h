// Makes the summary of a run from its plan and its figures.
#ifndef SY_HARNESS_RUN_SUMMARIZE_H
#define SY_HARNESS_RUN_SUMMARIZE_H

#include <jansson.h>

#include "harness/check/failure.h"
#include "harness/run/plan.h"
#include "harness/run/result.h"

typedef struct {
  const sy_plan *plan;
  const sy_device_info *device;  // NULL if no model was built
  sy_predictor predictor;        // that gave the figures; auto if the RTL did
  const sy_tally *tally;
  const sy_findings *findings;
  const sy_failure *failure;  // NULL for a run that passed
  const char *message;        // of the failure
} sy_summary_parts;

json_t *sy_summary_make(const sy_summary_parts *parts);  // NULL when out of memory

// Only the fields that say what was asked for, up to `replay`.
json_t *sy_summary_origin(const sy_plan *plan);

#endif
