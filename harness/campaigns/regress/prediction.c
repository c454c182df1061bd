// Compares predictions with runs of the RTL, and sums up the errors.
#include "harness/campaigns/regress/prediction.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "golden/isa/format.h"
#include "harness/report/limit.h"
#include "harness/run/predicted.h"

// `op` is NULL for a figure of the whole run.
static sy_status agree(const char *name, const char *op, uint64_t predicted, uint64_t measured,
                       sy_verdict *verdict, sy_error *error) {
  if (predicted == measured) return SY_OK;
  sy_failure *failure = &verdict->divergence.failure;
  *failure = (sy_failure){.kind = "prediction",
                          .has_values = true,
                          .expected = (int64_t)measured,
                          .actual = (int64_t)predicted};
  if (op) snprintf(failure->op, sizeof failure->op, "%s", op);
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "the predictor gives %" PRIu64 " for %s%s%s, and the RTL %" PRIu64
                 ". A change to the timing of rtl/ needs the same change in csim/predict/",
                 predicted, name, op ? " of " : "", op ? op : "", measured);
}

static sy_status compare_counters(const uint64_t *predicted, const uint64_t *measured,
                                  sy_verdict *verdict, sy_error *error) {
  verdict->predicted.made = true;
  verdict->predicted.rtl = measured[SY_COUNTER_CYCLES];
  verdict->predicted.cycle = predicted[SY_COUNTER_CYCLES];
  for (int i = 0; i < SY_COUNTER_COUNT; i++) {
    if (i == SY_COUNTER_SATURATIONS) continue;
    SY_TRY(agree(sy_counter_names[i], NULL, predicted[i], measured[i], verdict, error));
  }
  return SY_OK;
}

static sy_status compare_op(const char *op, const sy_op_figures *predicted,
                            const sy_op_figures *measured, sy_verdict *verdict, sy_error *error) {
  SY_TRY(agree("cycles", op, predicted->cycles, measured->cycles, verdict, error));
  SY_TRY(agree("macs", op, predicted->macs, measured->macs, verdict, error));
  for (int i = 0; i < SY_STATE_COUNT; i++) {
    SY_TRY(agree(sy_state_names[i], op, predicted->cycles_by_state[i], measured->cycles_by_state[i],
                 verdict, error));
  }
  return agree("dram_bytes", op, predicted->dram_bytes, measured->dram_bytes, verdict, error);
}

sy_status sy_check_graph_prediction(const sy_kernel_graph *graph, const sy_machine *machine,
                                    const sy_simulation_result *measured, sy_verdict *verdict,
                                    sy_error *error) {
  sy_simulation_result result;
  sy_status status =
      sy_predict_graph(graph, machine, &(sy_predictor){SY_PREDICTOR_FLOW}, &result, error);
  verdict->predicted.flow = result.outcome.counters[SY_COUNTER_CYCLES];
  sy_simulation_result_free(&result);
  SY_TRY(status);
  status = sy_predict_graph(graph, machine, &(sy_predictor){SY_PREDICTOR_CYCLE}, &result, error);
  if (status == SY_OK) {
    status = compare_counters(result.outcome.counters, measured->outcome.counters, verdict, error);
  }
  for (size_t i = 0; status == SY_OK && i < graph->op_count; i++) {
    status = compare_op(graph->ops[i].name, &result.ops[i], &measured->ops[i], verdict, error);
  }
  sy_simulation_result_free(&result);
  return status;
}

// Random programs have millions of op numbers, so all become op 0.
static sy_status write_program(void *context, const sy_sink *sink, int64_t *times,
                               sy_error *error) {
  (void)times;
  const sy_words *words = context;
  sy_instruction instruction;
  for (size_t at = 0; sy_next_instruction(words->items, words->count, &at, &instruction);) {
    instruction.header.op = 0;
    SY_TRY(sink->put(sink->context, &instruction, error));
  }
  return SY_OK;
}

static sy_status predict_program(const sy_case *test, sy_predictor predictor,
                                 sy_prediction *prediction, sy_error *error) {
  sy_words words = test->program;
  const sy_prediction_job job = {.geometry = test->machine.geometry,
                                 .timing = test->machine.dram,
                                 .predictor = predictor,
                                 .op_count = 1,
                                 .write = write_program,
                                 .context = &words};
  const sy_status status = sy_predict(&job, prediction, error);
  free(prediction->ops);
  return status;
}

sy_status sy_check_program_prediction(const sy_case *test, const sy_outcome *measured,
                                      sy_verdict *verdict, sy_error *error) {
  sy_prediction prediction;
  SY_TRY(predict_program(test, SY_PREDICTOR_FLOW, &prediction, error));
  verdict->predicted.flow = prediction.counters[SY_COUNTER_CYCLES];
  SY_TRY(predict_program(test, SY_PREDICTOR_CYCLE, &prediction, error));
  return compare_counters(prediction.counters, measured->counters, verdict, error);
}

void sy_prediction_record(const sy_verdict *verdict, json_t *result) {
  if (!verdict->predicted.made) return;
  json_object_set_new(
      result, "counted_cycles",
      json_pack("{sIsIsI}", "rtl", (json_int_t)verdict->predicted.rtl, "cycle",
                (json_int_t)verdict->predicted.cycle, "flow", (json_int_t)verdict->predicted.flow));
}

static json_t *errors_of(const json_t *results, const char *model) {
  double sum = 0, largest = 0;
  size_t count = 0;
  for (size_t i = 0; i < json_array_size(results); i++) {
    const json_t *cycles = json_object_get(json_array_get(results, i), "counted_cycles");
    const double measured = sy_json_number_at(cycles, "rtl");
    if (measured == 0) continue;
    const double share = fabs(sy_json_number_at(cycles, model) - measured) / measured;
    sum += share;
    largest = fmax(largest, share);
    count++;
  }
  if (count == 0) return NULL;
  return json_pack("{sfsf}", "mean_error", sum / (double)count, "largest_error", largest);
}

json_t *sy_prediction_report(const json_t *results) {
  json_t *cycle = errors_of(results, "cycle");
  return cycle ? json_pack("{soso}", "cycle", cycle, "flow", errors_of(results, "flow")) : NULL;
}

void sy_prediction_render(const json_t *report, sy_text *text) {
  const char *model = NULL;
  json_t *errors = NULL;
  json_object_foreach((json_t *)report, model, errors) {
    sy_text_printf(
        text, "Error in cycles of the %s model: mean %.2f%%, largest %.2f%%%s\n", model,
        100 * sy_json_number_at(errors, "mean_error"),
        100 * sy_json_number_at(errors, "largest_error"),
        errors == json_object_get(report, "flow") ? " (it is made for longer runs)" : "");
  }
}
