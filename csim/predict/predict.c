#include "csim/predict/predict.h"

#include <stdlib.h>

#include "csim/predict/cycle/model.h"
#include "csim/predict/sizes.h"

// A program of up to this many cycles is run whole, which takes about a quarter of a second. Each
// weight port after the first adds a quarter to the cost of a cycle.
#define MOST_WHOLE_CYCLES 6e6

static bool is_long(const sy_prediction_job *job) {
  const uint32_t bands = sy_sizes_of(&job->geometry, &job->timing).bands;
  return (double)job->expected_cycles * (3 + bands) / 4 > MOST_WHOLE_CYCLES;
}

static void sum_ops(const sy_prediction_job *job, sy_prediction *prediction) {
  for (size_t op = 0; op < job->op_count; op++) {
    for (int state = 0; state < SY_STATE_COUNT; state++) {
      const uint64_t cycles = prediction->ops[op].cycles_by_state[state];
      prediction->counters[SY_COUNTER_STATE_COMPUTE + state] += cycles;
      prediction->counters[SY_COUNTER_CYCLES] += cycles;
    }
  }
}

sy_status sy_predict(const sy_prediction_job *job, sy_prediction *prediction, sy_error *error) {
  sy_predicted_op *ops = calloc(job->op_count + 1, sizeof *ops);
  *prediction = (sy_prediction){.predictor = SY_PREDICTOR_CYCLE, .ops = ops};
  if (!ops) return sy_out_of_memory(error);
  const bool skips =
      job->predictor == SY_PREDICTOR_AUTO ? is_long(job) : job->predictor == SY_PREDICTOR_FLOW;
  SY_TRY(sy_predict_cycles(job, skips, prediction, error));
  sum_ops(job, prediction);
  return SY_OK;
}
