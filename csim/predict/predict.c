#include "csim/predict/predict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "csim/predict/cycle/model.h"
#include "csim/predict/sample.h"
#include "csim/predict/volume.h"

// A program of up to this many cycles is run whole, which takes about a quarter of a second. Each
// weight port after the first adds a quarter to the cost of a cycle.
#define MOST_WHOLE_CYCLES 6e6

// A longer one is sampled, so many instructions at a time, for up to about so many cycles.
enum { MOST_HELD = 1 << 18, SAMPLE_CYCLES = 8000000 };

// With more instructions, writing the program would take longer than sampling it, so its writer
// leaves repeats out as well. That is less exact: what remains is scheduled a little otherwise.
enum { MOST_WRITTEN = 1000000 };

#define ARRAY_BOUND 0.9  // of the cycles

// Passes a program on to the cycle model.
typedef struct {
  sy_sizes sizes;
  sy_prediction *prediction;
  sy_cycle_model *model;
  bool counting;
  int64_t times;     // of the next instruction
  sy_outline *held;  // NULL if the program runs whole
  size_t count;
  uint64_t rows;  // that enter the array
} feeder;

static bool is_long(const sy_prediction_job *job) {
  const uint32_t bands = sy_sizes_of(&job->geometry, &job->timing).bands;
  return (double)job->expected_cycles * (3 + bands) / 4 > MOST_WHOLE_CYCLES;
}

// A sample's cycles are stretched or shrunk to agree with what was summed over every instruction:
// the rows, if they enter the array in most cycles, and the least time for the bytes.
static double correction(const feeder *f, const uint64_t *counters) {
  const double cycles = (double)counters[SY_COUNTER_CYCLES],
               rows = (double)counters[SY_COUNTER_STATE_COMPUTE];
  const double bytes =
      (double)(counters[SY_COUNTER_DRAM_READ_BYTES] + counters[SY_COUNTER_DRAM_WRITE_BYTES]);
  const double moving = bytes * (double)f->sizes.dram.cycles / (double)f->sizes.dram.bytes;
  return fmax(rows > ARRAY_BOUND * cycles ? (double)f->rows / rows : 1, moving / fmax(cycles, 1));
}

static void scale_ops(const sy_prediction_job *job, sy_prediction *prediction, double factor) {
  for (size_t op = 0; op < job->op_count; op++) {
    uint64_t *states = prediction->ops[op].cycles_by_state;
    for (int i = 0; i < SY_STATE_COUNT; i++) states[i] = (uint64_t)ceil((double)states[i] * factor);
  }
  uint64_t *counters = prediction->counters;
  counters[SY_COUNTER_ARRAY_CYCLES] =
      (uint64_t)((double)counters[SY_COUNTER_ARRAY_CYCLES] * factor);
  counters[SY_COUNTER_VECTOR_CYCLES] =
      (uint64_t)((double)counters[SY_COUNTER_VECTOR_CYCLES] * factor);
}

static void sum_ops(const sy_prediction_job *job, sy_prediction *prediction) {
  prediction->counters[SY_COUNTER_CYCLES] = 0;
  memset(&prediction->counters[SY_COUNTER_STATE_COMPUTE], 0, SY_STATE_COUNT * sizeof(uint64_t));
  for (size_t op = 0; op < job->op_count; op++) {
    for (int state = 0; state < SY_STATE_COUNT; state++) {
      const uint64_t cycles = prediction->ops[op].cycles_by_state[state];
      prediction->counters[SY_COUNTER_STATE_COMPUTE + state] += cycles;
      prediction->counters[SY_COUNTER_CYCLES] += cycles;
    }
  }
}

// Has the cycle model run a sample of the instructions that are held.
static sy_status run_held(feeder *f, sy_error *error) {
  const size_t held = f->count;
  if (!sy_sample(&f->sizes, SAMPLE_CYCLES, f->held, &f->count)) return sy_out_of_memory(error);
  if (f->count < held) f->prediction->predictor = SY_PREDICTOR_FLOW;
  for (size_t i = 0; i < f->count; i++) sy_cycle_model_put(f->model, &f->held[i]);
  f->count = 0;
  return SY_OK;
}

static sy_status put(void *context, const sy_instruction *instruction, sy_error *error) {
  feeder *f = context;
  sy_outline outline;
  sy_outline_of(instruction, f->times, &outline);
  if (f->times > 1) f->prediction->predictor = SY_PREDICTOR_FLOW;
  const bool barrier = outline.unit == SY_NO_UNIT;
  if (f->held && (barrier || f->count == MOST_HELD)) SY_TRY(run_held(f, error));
  if (barrier && outline.counting != SY_COUNTING_KEEP) {
    f->counting = outline.counting == SY_COUNTING_START;
  }
  if (f->counting && !barrier) {
    const sy_volume volume = sy_volume_of(&f->sizes, &outline);
    sy_volume_count(&outline, &volume, f->prediction);
    f->rows += outline.times * volume.array_rows;
  }
  if (f->held && !barrier) {
    f->held[f->count++] = outline;
  } else {
    sy_cycle_model_put(f->model, &outline);
  }
  return SY_OK;
}

static sy_status feed(feeder *f, const sy_prediction_job *job, sy_error *error) {
  const bool skips =
      job->predictor == SY_PREDICTOR_AUTO ? is_long(job) : job->predictor == SY_PREDICTOR_FLOW;
  if (skips) f->held = malloc(MOST_HELD * sizeof *f->held);
  if (!f->prediction->ops || !f->model || (skips && !f->held)) return sy_out_of_memory(error);
  int64_t *times = skips && job->expected_instructions > MOST_WRITTEN ? &f->times : NULL;
  SY_TRY(job->write(job->context, &(sy_sink){put, f}, times, error));
  if (skips) SY_TRY(run_held(f, error));
  sy_cycle_model_finish(f->model);
  sum_ops(job, f->prediction);
  if (f->prediction->predictor == SY_PREDICTOR_FLOW) {
    scale_ops(job, f->prediction, correction(f, f->prediction->counters));
    sum_ops(job, f->prediction);
  }
  return SY_OK;
}

sy_status sy_predict(const sy_prediction_job *job, sy_prediction *prediction, sy_error *error) {
  *prediction = (sy_prediction){.predictor = SY_PREDICTOR_CYCLE,
                                .ops = calloc(job->op_count + 1, sizeof *prediction->ops)};
  feeder f = {.sizes = sy_sizes_of(&job->geometry, &job->timing),
              .prediction = prediction,
              .counting = !job->counters_wait,
              .times = 1};
  f.model = sy_cycle_model_open(&f.sizes, f.counting, prediction);
  const sy_status status = feed(&f, job, error);
  free(f.model);
  free(f.held);
  return status;
}
