// Functional coverage: the test plan as bins, and which of them a case reaches.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_COVERAGE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_COVERAGE_H

#include <jansson.h>

#include "csim/device/device.h"

#define SY_COVERAGE_WORDS 6

typedef struct {
  uint64_t bins[SY_COVERAGE_WORDS];  // a bit each
} sy_coverage;

// The instructions of a job's program, up to the first illegal one.
void sy_cover_program(sy_coverage *coverage, const sy_geometry *geometry, const sy_job *job);
void sy_cover_cycles(sy_coverage *coverage, const sy_probe *cycles, size_t count);
void sy_cover_run(sy_coverage *coverage, const sy_job *job, const sy_outcome *outcome,
                  uint64_t wrapped_sums);

// The bins as a string of hexadecimal digits, and the union with such a string.
json_t *sy_coverage_json(const sy_coverage *coverage);
void sy_coverage_merge(sy_coverage *coverage, const char *digits);

// An object with `hit`, `total`, `holes` (the bins' names) and `groups`.
json_t *sy_coverage_report(const sy_coverage *coverage);

#endif
