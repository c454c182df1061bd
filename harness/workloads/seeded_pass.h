// One pass through a seeded model or some of its layers, with a program for each stage.
#ifndef SY_HARNESS_WORKLOADS_SEEDED_PASS_H
#define SY_HARNESS_WORKLOADS_SEEDED_PASS_H

#include "harness/models/checkpoint/inference.h"
#include "harness/models/checkpoint/inputs.h"
#include "harness/workloads/scenario.h"

// Starts as {0}, and is freed also after a failure.
typedef struct {
  sy_quantized model;
  sy_inference run;
  sy_prompt prompt;
  // So far:
  uint64_t counters[SY_COUNTER_COUNT];
  int64_t model_macs, routers, experts;
} sy_seeded_pass;

// With `only_layers`, the stream and the source are seeded in place of the other stages.
sy_status sy_seeded_pass_open(const sy_request *request, const sy_scenario *scenario,
                              bool two_bytes, bool only_layers, sy_seeded_pass *pass,
                              sy_error *error);
sy_status sy_seeded_pass_build(const sy_request *request, sy_seeded_pass *pass,
                               sy_operator_graph *g, sy_error *error);
// After the last program it reports the pass's figures, as those of `subject`.
void sy_seeded_pass_finish(const sy_request *request, sy_seeded_pass *pass, const char *subject,
                           const sy_graph_result *result, sy_findings *findings);
void sy_seeded_pass_free(sy_seeded_pass *pass);

#endif
