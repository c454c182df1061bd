// The choices that only a whole schedule can judge, and the search among them.
#ifndef SY_HARNESS_COMPILER_PLAN_H
#define SY_HARNESS_COMPILER_PLAN_H

#include "csim/predict/predict.h"
#include "harness/compiler/lower/lower.h"

typedef struct {
  sy_bands bands;
  unsigned tactics;              // of block/mapping.h
  int64_t cycles, instructions;  // estimates of the program's
  int64_t moved_bytes[SY_TRAFFIC_COUNT];
} sy_plan;

// The plan depends on the graph's shapes and the machine alone, and not on whether it is sampled.
sy_status sy_plan_search(const sy_kernel_graph *graph, const sy_machine *machine, sy_plan *plan,
                         sy_error *error);

// The job that predicts a plan's program, but for the function that writes it.
sy_prediction_job sy_plan_job(const sy_kernel_graph *graph, const sy_machine *machine,
                              const sy_plan *plan, sy_predictor predictor);

#endif
