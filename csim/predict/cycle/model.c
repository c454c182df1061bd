// Fetch, decode, dispatch and counting: fetch.sv, decoder.sv, sequencer.sv and counters.sv.
#include "csim/predict/cycle/model.h"

#include <stdlib.h>

#include "csim/predict/cycle/units.h"
#include "csim/predict/lookahead.h"
#include "csim/predict/volume.h"

typedef struct {
  sy_prediction *prediction;
  bool counting;
  int64_t next_times;  // of the instruction that the sink gets next
  uint64_t times;      // of the last matmul that a row entered the array for
  // Bytes of the program. `used` have left the buffer, in whole beats.
  uint64_t asked, arrived, used;
  uint64_t taken_words;
  uint32_t position;  // of the next word in its instruction
  uint32_t header_op;
  bool decoded;
  sy_lookahead lookahead;
  sy_units units;
} model;

static uint32_t beats_to_fetch(const model *self) {
  const uint64_t bus = self->units.sizes.bus_bytes;
  const uint64_t end = (self->lookahead.words * SY_WORD_BYTES + bus - 1) & ~(bus - 1);
  const uint64_t left = end - self->asked;
  const uint64_t bytes = left < SY_FETCH_BURST_BYTES ? left : SY_FETCH_BURST_BYTES;
  if (self->asked + bytes - self->used > SY_FETCH_BUFFER_BYTES) return 0;
  return (uint32_t)(bytes >> __builtin_ctzll(bus));
}

static void dispatch(model *self) {
  const sy_outline *outline = sy_lookahead_next(&self->lookahead, 0);
  self->lookahead.dispatched++;
  self->decoded = false;
  if (outline->unit == SY_NO_UNIT) {
    if (outline->counting != SY_COUNTING_KEEP) {
      self->counting = outline->counting == SY_COUNTING_START;
    }
    return;
  }
  sy_queues_dispatch(&self->units.queues, outline);
  if (!self->counting) return;
  const sy_volume volume = sy_volume_of(&self->units.sizes, outline);
  sy_volume_count(outline, &volume, self->prediction);
}

// Returns whether it moved. On a bus of half a word, the first half waits beside the buffer.
static bool decode(model *self) {
  const uint64_t bus = self->units.sizes.bus_bytes, first = self->taken_words * SY_WORD_BYTES;
  if (self->used == self->arrived || self->taken_words == self->lookahead.words) return false;
  if (bus < SY_WORD_BYTES && self->used == first) {
    self->used += bus;
    return true;
  }
  if (self->decoded) return false;
  const sy_outline *outline = sy_lookahead_next(&self->lookahead, 0);
  self->taken_words++;
  self->used = (first + SY_WORD_BYTES) & ~(bus - 1);
  self->header_op = outline->op;
  self->decoded = ++self->position == outline->words;
  if (self->decoded) self->position = 0;
  return true;
}

static void count(model *self, const sy_signals *signals, sy_traffic traffic, uint64_t cycles) {
  const sy_queues *queues = &self->units.queues;
  uint64_t *counters = self->prediction->counters;
  const uint32_t op = signals->state == SY_STATE_COMPUTE ? signals->row_op
                      : queues->charged                  ? queues->charged->op
                                                         : self->header_op;
  const sy_state state = signals->state == SY_STATE_IDLE ? sy_waiting_state(queues, traffic)
                                                         : (sy_state)signals->state;
  const uint64_t times = self->times;
  self->prediction->ops[op].cycles_by_state[state] += times * cycles;
  self->prediction->ops[op].dram_bytes += times * signals->dram_bytes;
  counters[SY_COUNTER_ARRAY_CYCLES] += times * signals->occupied;
  counters[SY_COUNTER_BANK_CONFLICTS] += times * signals->conflicts;
  counters[SY_COUNTER_VECTOR_CYCLES] += times * (queues->executing >> SY_UNIT_VECTOR & 1);
  if (signals->fetch_beat) {
    counters[SY_COUNTER_DRAM_READ_BYTES] += times * self->units.sizes.bus_bytes;
    counters[SY_COUNTER_DRAM_INSTRUCTION_BYTES] += times * self->units.sizes.bus_bytes;
  }
}

static void step(model *self) {
  sy_units *units = &self->units;
  const sy_unit_queue *matmuls = &units->queues.units[SY_UNIT_MATMUL];
  const sy_traffic traffic = sy_oldest_load_traffic(&units->bus.reads);
  const uint32_t fetch_beats = beats_to_fetch(self);
  const size_t feeding = (size_t)(matmuls->started - units->array.feeding) % SY_QUEUE_DEPTH;
  const sy_signals signals = sy_units_step(units, fetch_beats);
  if (signals.state == SY_STATE_COMPUTE) self->times = matmuls->entries[feeding].outline.times;
  if (self->counting) count(self, &signals, traffic, 1);

  const bool dispatches =
      self->decoded &&
      sy_queues_have_room(&units->queues, sy_lookahead_next(&self->lookahead, 0)->unit);
  if (dispatches) dispatch(self);
  const bool decodes = decode(self);
  self->asked += fetch_beats * units->sizes.bus_bytes;
  if (signals.fetch_beat) self->arrived += units->sizes.bus_bytes;
  units->bus.cycle++;

  if (dispatches || signals.started || signals.retired) {
    sy_units_count(units, &signals);
    sy_queues_update(&units->queues);
  } else if (!signals.moved && !decodes && sy_next_answer(&units->bus) != INT64_MAX) {
    const int64_t alike = sy_next_answer(&units->bus) - units->bus.cycle;
    if (self->counting) count(self, &signals, traffic, (uint64_t)alike);
    units->bus.cycle += alike;
  }
}

static sy_status put(void *context, const sy_instruction *instruction, sy_error *error) {
  model *self = context;
  (void)error;
  if (self->next_times > 1) self->prediction->predictor = SY_PREDICTOR_FLOW;
  if (!sy_lookahead_add(&self->lookahead, instruction, self->next_times)) return SY_OK;
  while (sy_lookahead_suffices(&self->lookahead)) step(self);
  return SY_OK;
}

sy_status sy_predict_cycles(const sy_prediction_job *job, bool skips, sy_prediction *prediction,
                            sy_error *error) {
  model *self = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  self->prediction = prediction;
  self->times = 1;
  self->next_times = 1;
  self->counting = !job->counters_wait;
  const sy_sizes sizes = sy_sizes_of(&job->geometry, &job->timing);
  sy_units_reset(&self->units, &sizes);
  const sy_status status =
      job->write(job->context, &(sy_sink){put, self}, skips ? &self->next_times : NULL, error);
  self->lookahead.complete = true;
  // The cycle in which the sequencer finds everything retired is the last one counted.
  for (bool finished = status != SY_OK; !finished;) {
    finished = self->lookahead.dispatched == self->lookahead.written && !self->units.queues.oldest;
    step(self);
  }
  free(self);
  return status;
}
