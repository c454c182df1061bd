#include "csim/predict/predict.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "csim/predict/cycle/model.h"
#include "csim/predict/mirror.h"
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
  bool counting, operands_swapped;
  int64_t times;     // of the next instruction
  sy_outline *held;  // NULL if the program runs whole
  size_t count;
  uint64_t rows;  // that enter the array
  // Of a linked chip
  sy_links *links;
  bool has_counted;
  sy_mirror *mirrors;            // NULL if it is one of several
  SY_ARRAY(sy_outline) program;  // if it is
  int64_t stored_beats[SY_PORT_COUNT],
      loaded_beats[SY_PORT_COUNT];  // that the model has been given
} feeder;

static void feeder_free(feeder *f) {
  free(f->model);
  free(f->held);
  free(f->links);
  free(f->mirrors);
  free(f->program.items);
}

static bool is_long(const sy_prediction_job *job) {
  const uint32_t weight_ports = sy_sizes_of(&job->geometry, &job->timing).weight_ports;
  return (double)job->expected_cycles * (3 + weight_ports) / 4 > MOST_WHOLE_CYCLES;
}

// A sample's cycles are stretched or shrunk to agree with what was summed over every instruction:
// the rows, if they enter the array in most cycles, and the least time for the bytes in DRAM and on
// each link.
static double correction(const feeder *f, const uint64_t *counters) {
  const double cycles = (double)counters[SY_COUNTER_CYCLES],
               rows = (double)counters[SY_COUNTER_STATE_COMPUTE];
  const sy_link_counts *links = &f->prediction->links;
  const double bytes =
      (double)(counters[SY_COUNTER_DRAM_READ_BYTES] + counters[SY_COUNTER_DRAM_WRITE_BYTES] -
               links->loaded_bytes - links->stored_bytes);
  double moving = bytes * (double)f->sizes.dram.cycles / (double)f->sizes.dram.bytes;
  for (int port = 0; f->links && port < SY_PORT_COUNT; port++) {
    const double sent = (double)links->sent_bytes[port];
    moving = fmax(moving, sent * (double)f->sizes.link.cycles / (double)f->sizes.link.bytes);
  }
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
  prediction->links.wait_cycles = (uint64_t)((double)prediction->links.wait_cycles * factor);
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

static bool is_transfer(const sy_outline *outline) {
  return outline->unit == SY_UNIT_LOAD || outline->unit == SY_UNIT_STORE;
}

// Marks and counts a transfer, if it is in the links' window.
static sy_status route(feeder *f, sy_outline *outline, sy_error *error) {
  sy_transfer_outline *transfer = &outline->transfer;
  if (!sy_is_link_address(transfer->dram)) return SY_OK;
  if (!f->has_counted) {
    return sy_fail(error, SY_ERROR_INPUT, "the program uses a link before it starts the counters");
  }
  transfer->linked = true;
  transfer->port = (uint8_t)sy_port_of(transfer->dram);
  const sy_volume volume = sy_volume_of(&f->sizes, outline);
  const bool stores = outline->unit == SY_UNIT_STORE;
  sy_link_counts *counts = &f->prediction->links;
  if (f->mirrors) sy_mirror_match(f->mirrors, outline, (int64_t)volume.work);
  if (stores)
    counts->sent_bytes[transfer->port] += outline->times * volume.work * f->sizes.bus_bytes;
  if (!f->counting) return SY_OK;
  *(stores ? &counts->stored_bytes : &counts->loaded_bytes) += outline->times * volume.dram_bytes;
  return SY_OK;
}

static void number_beats(feeder *f, sy_outline *outline) {
  sy_transfer_outline *transfer = &outline->transfer;
  const int64_t beats = (int64_t)sy_volume_of(&f->sizes, outline).work;
  if (outline->unit == SY_UNIT_STORE) {
    f->stored_beats[transfer->port] += beats;
    return;
  }
  int64_t *end = &f->loaded_beats[transfer->port];
  *end = f->mirrors ? f->stored_beats[transfer->port ^ 1] - transfer->later_beats : *end + beats;
  transfer->first_beat = *end - beats;
}

// Gives the model an instruction that it is to run.
static sy_status give(feeder *f, sy_outline *outline, sy_error *error) {
  if (f->links && is_transfer(outline) && outline->transfer.linked) number_beats(f, outline);
  if (f->links && !f->mirrors) return SY_PUSH(&f->program, *outline, error);
  sy_cycle_model_put(f->model, outline);
  return SY_OK;
}

// Has the cycle model run a sample of the instructions that are held.
static sy_status run_held(feeder *f, sy_error *error) {
  const size_t held = f->count;
  if (!sy_sample(&f->sizes, SAMPLE_CYCLES, f->held, &f->count)) return sy_out_of_memory(error);
  if (f->count < held) f->prediction->predictor = SY_PREDICTOR_FLOW;
  for (size_t i = 0; i < f->count; i++) SY_TRY(give(f, &f->held[i], error));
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
    f->has_counted |= f->counting;
  }
  if (f->links && is_transfer(&outline)) SY_TRY(route(f, &outline, error));
  if (f->counting && !barrier) {
    const sy_volume volume = sy_volume_of(&f->sizes, &outline);
    sy_volume_count(&outline, &volume, f->operands_swapped, f->prediction);
    f->rows += outline.times * volume.array_rows;
  }
  if (!f->held || barrier) return give(f, &outline, error);
  f->held[f->count++] = outline;
  return SY_OK;
}

static sy_status feed(feeder *f, const sy_prediction_job *job, sy_error *error) {
  const bool skips =
      job->predictor == SY_PREDICTOR_AUTO ? is_long(job) : job->predictor == SY_PREDICTOR_FLOW;
  if (skips) f->held = malloc(MOST_HELD * sizeof *f->held);
  if (skips && !f->held) return sy_out_of_memory(error);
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

static sy_status open_feeder(feeder *f, const sy_prediction_job *job, sy_prediction *prediction,
                             sy_error *error) {
  prediction->ops = calloc(job->op_count + 1, sizeof *prediction->ops);
  *f = (feeder){.sizes = sy_sizes_of(&job->geometry, &job->timing),
                .prediction = prediction,
                .counting = !job->counters_wait,
                .operands_swapped = job->operands_swapped,
                .has_counted = !job->counters_wait,
                .times = 1,
                .links = job->links ? sy_links_open(job->geometry.bus_bytes) : NULL};
  f->model = sy_cycle_model_open(job, f->links, prediction);
  const bool opened = prediction->ops && f->model && (f->links || !job->links);
  return opened ? SY_OK : sy_out_of_memory(error);
}

sy_status sy_predict(const sy_prediction_job *job, sy_prediction *prediction, sy_error *error) {
  *prediction = (sy_prediction){.predictor = SY_PREDICTOR_CYCLE};
  SY_AUTO(feeder) f = {0};
  SY_TRY(open_feeder(&f, job, prediction, error));
  if (job->links) {
    const sy_wire wire = sy_wire_between(job->links, job->links);
    for (int port = 0; port < SY_PORT_COUNT; port++) {
      sy_links_connect(f.links, (sy_link_port)port, f.links, &wire);
    }
    f.sizes.link = wire.timing;
    f.mirrors = calloc(SY_PORT_COUNT, sizeof *f.mirrors);
    if (!f.mirrors) return sy_out_of_memory(error);
  }
  return feed(&f, job, error);
}

// Several chips

static sy_status connect_chip(const sy_prediction_job *jobs, feeder *feeders, size_t count,
                              size_t chip, sy_error *error) {
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    const int peer = jobs[chip].links->peers[port];
    if (peer == SY_NO_PEER) continue;
    if ((size_t)peer >= count || (size_t)jobs[peer].links->peers[port ^ 1] != chip) {
      return sy_fail(error, SY_ERROR_INPUT, "port %d of chip %" PRId64 " meets no port of its peer",
                     port, jobs[chip].number);
    }
    const sy_wire wire = sy_wire_between(jobs[chip].links, jobs[peer].links);
    sy_links_connect(feeders[chip].links, (sy_link_port)port, feeders[peer].links, &wire);
  }
  return SY_OK;
}

static bool is_done(const feeder *f) { return f->links->progress == INT64_MAX; }

static sy_status fail_deadlocked(const sy_prediction_job *jobs, const feeder *feeders, size_t count,
                                 sy_error *error) {
  SY_AUTO(sy_text) waits = {0};
  for (size_t i = 0; i < 2 * count; i++) {
    const bool loads = i % 2 == 0;
    const int port =
        sy_cycle_model_awaits(feeders[i / 2].model, loads ? SY_UNIT_LOAD : SY_UNIT_STORE);
    if (port < 0) continue;
    const int peer = jobs[i / 2].links->peers[port];
    sy_text_printf(&waits, "\nchip %" PRId64 " waits to %s ", jobs[i / 2].number,
                   loads ? "receive from" : "send to");
    if (peer == SY_NO_PEER) {
      sy_text_printf(&waits, "port %d, which has no chip", port);
    } else {
      sy_text_printf(&waits, "chip %" PRId64 "%s", jobs[peer].number,
                     is_done(&feeders[peer]) ? ", which is done" : "");
    }
  }
  return sy_fail(error, SY_ERROR_HARDWARE, "the chips' programs deadlock:%s",
                 sy_text_string(&waits));
}

static sy_status run_together(const sy_prediction_job *jobs, feeder *feeders, size_t count,
                              sy_prediction *predictions, sy_error *error) {
  for (size_t i = 0; i < count; i++) {
    SY_TRY(open_feeder(&feeders[i], &jobs[i], &predictions[i], error));
    SY_TRY(jobs[i].write(jobs[i].context, &(sy_sink){put, &feeders[i]}, NULL, error));
  }
  for (size_t i = 0; i < count; i++) SY_TRY(connect_chip(jobs, feeders, count, i, error));
  for (size_t done = 0; done < count;) {
    for (feeder *f = feeders; f < feeders + count; f++) {
      sy_cycle_model_advance(f->model, f->program.items, f->program.count);
    }
    size_t stuck = done = 0;
    for (const feeder *f = feeders; f < feeders + count; f++) {
      done += is_done(f);
      stuck += !is_done(f) && sy_cycle_model_is_stuck(f->model);
    }
    if (stuck > 0 && stuck + done == count) return fail_deadlocked(jobs, feeders, count, error);
  }
  for (size_t i = 0; i < count; i++) sum_ops(&jobs[i], &predictions[i]);
  return SY_OK;
}

sy_status sy_predict_together(const sy_prediction_job *jobs, size_t count,
                              sy_prediction *predictions, sy_error *error) {
  for (size_t i = 0; i < count; i++)
    predictions[i] = (sy_prediction){.predictor = SY_PREDICTOR_CYCLE};
  feeder *feeders = calloc(count + 1, sizeof *feeders);
  if (!feeders) return sy_out_of_memory(error);
  const sy_status status = run_together(jobs, feeders, count, predictions, error);
  for (size_t i = 0; i < count; i++) feeder_free(&feeders[i]);
  free(feeders);
  return status;
}
