// The cases of `regress --check-predictor`. The cycle model must equal the RTL in every figure that
// it gives. The flow model is made for far longer runs, so its cycles are only recorded.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_PREDICTION_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_PREDICTION_H

#include <jansson.h>

#include "harness/campaigns/regress/execute.h"
#include "harness/run/simulation.h"

// Each compares with a run that passed, and fills the verdict's `predicted`.
sy_status sy_check_graph_prediction(const sy_kernel_graph *graph, const sy_machine *machine,
                                    const sy_simulation_result *measured, sy_verdict *verdict,
                                    sy_error *error);
sy_status sy_check_program_prediction(const sy_case *test, const sy_outcome *measured,
                                      sy_verdict *verdict, sy_error *error);

// Adds the verdict's figures to a case's result, if it has any.
void sy_prediction_record(const sy_verdict *verdict, json_t *result);

// Each model's error over the results, or NULL if none has a prediction.
json_t *sy_prediction_report(const json_t *results);
void sy_prediction_render(const json_t *report, sy_text *text);

#endif
