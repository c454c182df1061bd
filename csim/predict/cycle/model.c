// Fetch, decode, dispatch and counting: fetch.sv, decoder.sv, sequencer.sv and counters.sv.
#include "csim/predict/cycle/model.h"

#include <math.h>
#include <stdlib.h>

#include "csim/predict/cycle/array.h"
#include "csim/predict/cycle/bus.h"
#include "csim/predict/cycle/lookahead.h"
#include "csim/predict/cycle/queues.h"
#include "csim/predict/cycle/tracer.h"
#include "csim/predict/cycle/vector.h"

typedef struct {
  sy_sizes sizes;
  sy_queues queues;
  sy_bus_timing bus;
  sy_vector_timing vector;
  sy_array_timing array;
} all_units;

// Runs a cycle up to its closing edge: the queues still show how it began.
static sy_signals step_units(all_units *units, uint32_t fetch_beats) {
  const sy_sizes *sizes = &units->sizes;
  const sy_outline *const *offers = units->queues.offers;
  const unsigned executing = units->queues.executing;
  sy_signals signals = {.state = SY_STATE_IDLE};
  if (offers[SY_UNIT_MATMUL] || !sy_array_is_idle(&units->array)) {
    sy_array_step(&units->array, sizes, offers[SY_UNIT_MATMUL], &signals);
  }
  if (offers[SY_UNIT_VECTOR] || executing >> SY_UNIT_VECTOR & 1) {
    sy_vector_step(&units->vector, sizes, offers[SY_UNIT_VECTOR], &signals);
  }
  if (offers[SY_UNIT_LOAD] || fetch_beats || sy_reads_have_work(&units->bus)) {
    sy_reads_step(&units->bus, sizes, offers[SY_UNIT_LOAD], fetch_beats, &signals);
  }
  if (offers[SY_UNIT_STORE] || executing >> SY_UNIT_STORE & 1) {
    sy_writes_step(&units->bus, sizes, offers[SY_UNIT_STORE], &signals);
  }
  return signals;
}

// What has been counted since the op or the weight last changed.
typedef struct {
  uint32_t op;
  uint64_t states[SY_STATE_COUNT];
  uint64_t fetch_beats, array_cycles, vector_cycles, conflicts, link_waits;
} tally;

struct sy_cycle_model {
  sy_prediction *prediction;
  bool counting;
  tally tally;
  double weight;
  int64_t weighed;                // the index of the instruction that set it
  uint64_t asked, arrived, read;  // bytes of the program
  uint32_t asking;                // the beats of this cycle's burst, decided in the cycle before
  bool word_valid;
  uint32_t position;  // of the next word in its instruction
  uint32_t header_op;
  bool decoded;
  bool has_counted;
  bool among_others;
  int64_t horizon;       // the first cycle that depends on what a neighbour has yet to do
  int64_t waited_until;  // the cycle after the last in which all stood still for a link
  sy_lookahead lookahead;
  all_units units;
  sy_tracer tracer;  // has no job unless someone listens
};
typedef sy_cycle_model model;

static uint32_t beats_to_fetch(const model *self) {
  const uint64_t bus = self->units.sizes.bus_bytes;
  const uint64_t reserved = self->asked - (self->read & ~(bus - 1));
  if (self->asking || reserved > SY_FETCH_BUFFER_BYTES - SY_FETCH_BURST_BYTES) return 0;
  const uint64_t end = (self->lookahead.words * SY_WORD_BYTES + bus - 1) & ~(bus - 1);
  const uint64_t left = end - self->asked;
  const uint64_t bytes = left < SY_FETCH_BURST_BYTES ? left : SY_FETCH_BURST_BYTES;
  return (uint32_t)(bytes >> __builtin_ctzll(bus));
}

static void dispatch(model *self) {
  const sy_outline *outline = sy_lookahead_next(&self->lookahead);
  self->lookahead.dispatched++;
  self->decoded = false;
  if (outline->unit == SY_NO_UNIT) {
    if (outline->counting != SY_COUNTING_KEEP) {
      self->counting = outline->counting == SY_COUNTING_START;
    }
    sy_bus_timing *bus = &self->units.bus;
    if (bus->links && self->counting && !self->has_counted) bus->links->origin = bus->cycle + 1;
    self->has_counted |= self->counting;
    return;
  }
  sy_queues_dispatch(&self->units.queues, outline, self->units.bus.cycle);
}

// Returns whether the decoder took a word.
static bool decode(model *self) {
  if (!self->word_valid || self->decoded) return false;
  const sy_outline *outline = sy_lookahead_next(&self->lookahead);
  self->word_valid = false;
  self->header_op = outline->op;
  self->decoded = ++self->position == outline->words;
  if (self->decoded) self->position = 0;
  return true;
}

// Returns whether a word, or on a narrow bus half of one, went from the buffer to its register.
static bool read_word(model *self) {
  if (self->word_valid || self->read == self->arrived ||
      self->read == self->lookahead.words * SY_WORD_BYTES) {
    return false;
  }
  const uint64_t bus = self->units.sizes.bus_bytes;
  self->read += bus < SY_WORD_BYTES ? bus : SY_WORD_BYTES;
  self->word_valid = self->read % SY_WORD_BYTES == 0;
  return true;
}

static uint64_t weigh(const model *self, uint64_t count) {
  return (uint64_t)llround(self->weight * (double)count);
}

static void close_tally(model *self) {
  const tally *t = &self->tally;
  uint64_t *counters = self->prediction->counters;
  sy_predicted_op *op = &self->prediction->ops[t->op];
  for (int i = 0; i < SY_STATE_COUNT; i++) op->cycles_by_state[i] += weigh(self, t->states[i]);
  counters[SY_COUNTER_ARRAY_CYCLES] += weigh(self, t->array_cycles);
  counters[SY_COUNTER_VECTOR_CYCLES] += weigh(self, t->vector_cycles);
  counters[SY_COUNTER_BANK_CONFLICTS] += weigh(self, t->conflicts);
  self->prediction->links.wait_cycles += weigh(self, t->link_waits);
  const uint64_t fetched = weigh(self, t->fetch_beats) * self->units.sizes.bus_bytes;
  counters[SY_COUNTER_DRAM_READ_BYTES] += fetched;
  counters[SY_COUNTER_DRAM_INSTRUCTION_BYTES] += fetched;
  self->tally = (tally){.op = t->op};
}

// Call when the count-th instruction of a unit is at work.
static void reweigh(model *self, sy_unit unit, int64_t count) {
  const sy_unit_queue *queue = &self->units.queues.units[unit];
  const size_t slot = (size_t)count % SY_QUEUE_DEPTH;
  if (!queue->entries[slot].outline.reweighs || queue->entries[slot].index <= self->weighed) return;
  close_tally(self);
  self->weight = queue->entries[slot].outline.weight;
  self->weighed = queue->entries[slot].index;
}

static inline void count(model *self, const sy_signals *signals, sy_traffic traffic,
                         uint64_t cycles) {
  const sy_queues *queues = &self->units.queues;
  tally *t = &self->tally;
  const uint32_t op = signals->state == SY_STATE_COMPUTE ? signals->row_op
                      : queues->charged                  ? queues->charged->op
                                                         : self->header_op;
  const sy_state state = signals->state == SY_STATE_IDLE ? sy_waiting_state(queues, traffic)
                                                         : (sy_state)signals->state;
  if (op != t->op) {
    close_tally(self);
    t->op = op;
  }
  t->states[state] += cycles;
  self->tracer.cycle += cycles;
  t->array_cycles += signals->occupied;
  t->conflicts += signals->conflicts;
  t->vector_cycles += queues->executing >> SY_UNIT_VECTOR & 1;
  t->fetch_beats += signals->fetch_beat;
  if (signals->link_wait) t->link_waits += cycles;
}

// After a cycle in which nothing moved: the first in which something may, or INT64_MAX.
static int64_t end_of_wait(model *self, const sy_signals *signals) {
  sy_bus_timing *bus = &self->units.bus;
  const int64_t answer = sy_next_answer(bus);
  if (!signals->link_wait) return answer;
  // A mirrored chip's loads wait only for its earlier stores, so what stops it is a lack of credit.
  if (answer == INT64_MAX && !self->among_others) sy_links_unblock(bus->links, bus->cycle);
  const int64_t end = sy_min(answer, sy_max(self->horizon, bus->cycle));
  self->waited_until = end == INT64_MAX ? bus->cycle : end;
  return end;
}

static void step(model *self) {
  all_units *units = &self->units;
  const sy_unit_queue *queues = units->queues.units;
  const sy_traffic traffic = sy_oldest_load_traffic(&units->bus.reads);
  const uint32_t fetch_beats = self->asking;
  self->asking = beats_to_fetch(self);
  const int64_t feeding = queues[SY_UNIT_MATMUL].started - units->array.feeding;
  if (self->tracer.job) {
    self->tracer.counting = self->counting;
    sy_tracer_begin_cycle(&self->tracer, &units->sizes, &units->array, &units->vector, &units->bus);
  }
  const sy_signals signals = step_units(units, fetch_beats);
  if (self->tracer.job) sy_tracer_end_cycle(&self->tracer, &units->bus.writes);
  if (signals.state == SY_STATE_COMPUTE) reweigh(self, SY_UNIT_MATMUL, feeding);
  if (signals.started >> SY_UNIT_VECTOR & 1) {
    reweigh(self, SY_UNIT_VECTOR, queues[SY_UNIT_VECTOR].started);
  }
  if (self->counting) count(self, &signals, traffic, 1);

  const bool dispatches =
      self->decoded &&
      sy_queues_have_room(&units->queues, sy_lookahead_next(&self->lookahead)->unit);
  if (dispatches) dispatch(self);
  const bool decodes = decode(self), reads = read_word(self);
  self->asked += fetch_beats * units->sizes.bus_bytes;
  if (signals.fetch_beat) self->arrived += units->sizes.bus_bytes;
  const int64_t cycle = units->bus.cycle++;

  if (dispatches || signals.started || signals.retired || units->queues.stale_at == cycle + 1) {
    sy_queues_update(&units->queues, signals.started, signals.retired, cycle);
  } else if (!signals.moved && !decodes && !reads && !self->asking &&
             units->queues.stale_at == INT64_MAX) {
    const int64_t end = end_of_wait(self, &signals);
    if (end == INT64_MAX) return;
    const int64_t alike = end - units->bus.cycle;
    if (self->counting) count(self, &signals, traffic, (uint64_t)alike);
    units->bus.cycle += alike;
  }
}

sy_cycle_model *sy_cycle_model_open(const sy_prediction_job *job, sy_links *links,
                                    sy_prediction *prediction) {
  model *self = calloc(1, sizeof *self);
  if (!self) return NULL;
  self->prediction = prediction;
  self->counting = self->has_counted = !job->counters_wait;
  if (job->accesses.hear) self->tracer.job = job;
  self->horizon = INT64_MAX;
  self->waited_until = -1;
  self->units.bus.links = links;
  self->weight = 1;
  self->weighed = -1;
  self->units.sizes = sy_sizes_of(&job->geometry, &job->timing);
  self->units.queues.stale_at = INT64_MAX;
  sy_array_reset(&self->units.array, &self->units.sizes);
  return self;
}

bool sy_cycle_model_is_stuck(const sy_cycle_model *self) {
  const sy_bus_timing *bus = &self->units.bus;
  return self->waited_until == bus->cycle && sy_next_answer(bus) == INT64_MAX;
}

int sy_cycle_model_awaits(const sy_cycle_model *self, sy_unit unit) {
  return sy_awaited_port(&self->units.bus, unit);
}

// The cycle in which the sequencer finds everything retired is the last one counted.
static bool is_last_cycle(const model *self) {
  const sy_lookahead *lookahead = &self->lookahead;
  return lookahead->dispatched == lookahead->written && !self->units.queues.oldest;
}

void sy_cycle_model_put(sy_cycle_model *self, const sy_outline *outline) {
  if (!sy_lookahead_add(&self->lookahead, outline)) return;
  while (sy_lookahead_suffices(&self->lookahead)) step(self);
}

void sy_cycle_model_finish(sy_cycle_model *self) {
  self->lookahead.complete = true;
  for (bool finished = false; !finished;) {
    finished = is_last_cycle(self);
    step(self);
  }
  close_tally(self);
}

void sy_cycle_model_advance(sy_cycle_model *self, const sy_outline *program, size_t count) {
  sy_lookahead *lookahead = &self->lookahead;
  sy_bus_timing *bus = &self->units.bus;
  sy_links *links = bus->links;
  if (links->progress == INT64_MAX) return;
  self->among_others = true;
  // Until its counters start, a chip has no use for its links, and no time in common with others.
  const bool starting = !self->has_counted;
  self->horizon = starting ? INT64_MAX : sy_links_horizon(links);
  while (starting ? !self->has_counted : bus->cycle < self->horizon) {
    while (!sy_lookahead_suffices(lookahead)) {
      lookahead->complete = lookahead->written == count;
      if (!lookahead->complete) sy_lookahead_add(lookahead, &program[lookahead->written]);
    }
    const bool finished = is_last_cycle(self);
    step(self);
    if (finished) {
      close_tally(self);
      links->progress = INT64_MAX;
      return;
    }
    if (sy_cycle_model_is_stuck(self)) break;
  }
  links->progress = bus->cycle - links->origin;
}
