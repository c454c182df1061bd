// Dispatch, and the way of each unit's instructions from start to retirement.
#include "csim/predict/flow/model.h"

#include <math.h>
#include <stdlib.h>

#include "csim/predict/flow/channel.h"
#include "csim/predict/flow/ledger.h"
#include "csim/predict/lookahead.h"

// Cycles, each a register on the way through rtl/.
#define TO_ADDRESS 2     // from a load's start to the DRAM: the walker, the address queue
#define TO_STORE_READ 2  // from a store's start to its reader: the walker, the burst queue
#define TO_WRITE_BEAT 4  // from there to the DRAM: three in the reader, the W register
#define TO_WAVE 5        // from a matmul's start: the walker, the tile queue, three in the reader
#define TO_RETIRED 1     // from a retirement to the counts that others wait on

enum { FETCH_SLOTS = 2 * SY_FETCH_BUFFER_BYTES / SY_FETCH_BURST_BYTES };

typedef struct {
  uint64_t asked, used;  // bytes of the program. `used` is where the next instruction begins
  uint64_t bursts;       // whose arrival is known
  double arrivals[FETCH_SLOTS];
  double free_at;  // of the decoder
  bool decoded;
} front_end;

typedef struct {
  int64_t count;  // of the unit's instructions whose retirement is known
  double times[SY_QUEUE_DEPTH];
} retirements;

typedef struct {
  sy_prediction *prediction;
  sy_sizes sizes;
  bool counting;
  uint32_t last_op, matmul_op;  // of the latest to be dispatched, and of the latest to flow
  int64_t times;                // that the next instruction to be written stands for
  double now, elapsed, work, counted_conflicts;
  front_end front;
  // When each unit may begin its next flow. The array and the store know which that will be.
  double free_at[SY_FLOW_COUNT];
  const sy_outline *next_matmul;
  double rows_share;
  sy_slice loading, storing;
  retirements retirements[SY_UNIT_COUNT];
  sy_volume volumes[SY_UNIT_COUNT][SY_QUEUE_DEPTH];
  sy_ledger ledger;
  sy_queues queues;
  sy_channel channel;
  sy_lookahead lookahead;
  sy_flows flows;
} model;

// Of the instruction that the unit started last.
static const sy_volume *volume_of_latest(const model *self, sy_unit unit) {
  return &self->volumes[unit][(self->queues.units[unit].started - 1) % SY_QUEUE_DEPTH];
}

static void retire_at(model *self, sy_unit unit, double time) {
  retirements *own = &self->retirements[unit];
  own->times[own->count++ % SY_QUEUE_DEPTH] = time + TO_RETIRED;
}

static double next_retirement(const model *self, int unit) {
  const int64_t retired = self->queues.units[unit].retired;
  const retirements *own = &self->retirements[unit];
  return retired < own->count ? own->times[retired % SY_QUEUE_DEPTH] : INFINITY;
}

static uint32_t charged_op(const model *self) {
  return self->queues.charged ? self->queues.charged->op : self->last_op;
}

static void charge_bytes(model *self, uint64_t bytes) {
  const sy_outline *matmul = self->flows.flows[SY_FLOW_MATMUL].outline;
  if (self->counting)
    self->prediction->ops[matmul ? matmul->op : charged_op(self)].dram_bytes += bytes;
}

// Fetch and dispatch

static void count_fetch(model *self, uint64_t bytes) {
  if (!self->counting) return;
  charge_bytes(self, bytes);
  self->prediction->counters[SY_COUNTER_DRAM_READ_BYTES] += bytes;
  self->prediction->counters[SY_COUNTER_DRAM_INSTRUCTION_BYTES] += bytes;
}

static uint64_t decoded_bytes(const model *self) {
  return self->front.used + sy_lookahead_next(&self->lookahead, 0)->words * SY_WORD_BYTES;
}

static void fetch(model *self) {
  front_end *front = &self->front;
  const uint64_t bus = self->sizes.bus_bytes, end = self->lookahead.words * SY_WORD_BYTES;
  const uint64_t used = front->decoded ? decoded_bytes(self) : front->used;
  while (front->asked < end &&
         front->asked + SY_FETCH_BURST_BYTES <= used + SY_FETCH_BUFFER_BYTES) {
    const uint64_t beats = (uint64_t)sy_ceil_div(
        sy_min((int64_t)(end - front->asked), SY_FETCH_BURST_BYTES), (int64_t)bus);
    sy_channel_fetch(&self->channel, beats * bus, (double)beats, self->now + 1);
    front->asked += beats * bus;
  }
}

// A burst of fetch needs no bank, but waits behind the loads before it.
static void receive_fetches(model *self) {
  sy_direction *reads = &self->channel.reads;
  double *free_at = &self->free_at[SY_FLOW_LOAD];
  for (const sy_slice *slice; (slice = sy_oldest_slice(reads)) && !slice->outline;) {
    *free_at = sy_later(sy_later(*free_at, slice->first) + slice->beats, slice->last + 1);
    self->front.arrivals[self->front.bursts++ % FETCH_SLOTS] = *free_at;
    count_fetch(self, slice->bytes);
    sy_close_oldest_slice(reads);
  }
}

static double decode_time(const model *self) {
  const front_end *front = &self->front;
  if (front->decoded || self->lookahead.dispatched == self->lookahead.written) return INFINITY;
  const uint64_t end = decoded_bytes(self), burst = (end - 1) / SY_FETCH_BURST_BYTES;
  if (burst >= front->bursts) return INFINITY;
  const uint64_t cycles = (end - front->used) / sy_smaller(self->sizes.bus_bytes, SY_WORD_BYTES);
  return sy_later(front->free_at + (double)cycles, front->arrivals[burst % FETCH_SLOTS] + 1);
}

static void set_counting(model *self, bool counting) {
  if (self->counting) self->counted_conflicts += self->flows.conflicts;
  self->flows.conflicts = 0;
  self->counting = counting;
}

static void dispatch(model *self) {
  const sy_outline *outline = sy_lookahead_next(&self->lookahead, 0);
  self->front.used = decoded_bytes(self);
  self->front.free_at = self->now;
  self->front.decoded = false;
  self->lookahead.dispatched++;
  self->last_op = outline->op;
  self->work += (double)(outline->times * outline->words);
  count_fetch(self, (outline->times - 1) * outline->words * SY_WORD_BYTES);
  if (outline->unit == SY_NO_UNIT) {
    if (outline->counting != SY_COUNTING_KEEP) {
      set_counting(self, outline->counting == SY_COUNTING_START);
    }
    return;
  }
  const int64_t slot = self->queues.units[outline->unit].dispatched % SY_QUEUE_DEPTH;
  sy_volume *volume = &self->volumes[outline->unit][slot];
  *volume = sy_volume_of(&self->sizes, outline);
  self->work += (double)(outline->times * volume->work);
  if (self->counting) sy_volume_count(outline, volume, self->prediction);
  if (outline->times > 1) {
    const uint64_t bytes =
        (outline->times - 1) * (volume->dram_bytes + outline->words * SY_WORD_BYTES);
    sy_ledger_note_repeats(&self->ledger, outline, (double)bytes * self->channel.byte_cycles);
  }
  sy_queues_dispatch(&self->queues, outline);
  sy_queues_update(&self->queues);
}

// The units

// Takes the unit's offer, if it has one.
static const sy_outline *start(model *self, sy_unit unit) {
  const sy_outline *offer = self->queues.offers[unit];
  if (!offer) return NULL;
  self->queues.units[unit].started++;
  sy_queues_update(&self->queues);
  return offer;
}

static double tile_gap(const model *self, const sy_outline *outline) {
  return sy_tile_period(&self->sizes, &outline->matmul) - outline->matmul.m;
}

// A matmul's flow lasts from its first row to its last.
static void run_array(model *self) {
  const sy_flow *flow = &self->flows.flows[SY_FLOW_MATMUL];
  double *free_at = &self->free_at[SY_FLOW_MATMUL];
  if (flow->outline && flow->end <= self->now) {
    *free_at = sy_later(*free_at, self->now + tile_gap(self, flow->outline) / flow->rate);
    retire_at(self, SY_UNIT_MATMUL, self->now + sy_array_depth(&self->sizes));
    sy_flow_end(&self->flows, SY_FLOW_MATMUL, self->now);
  }
  if (!flow->outline && self->next_matmul && *free_at <= self->now) {
    const sy_outline *outline = self->next_matmul;
    const sy_volume *volume = volume_of_latest(self, SY_UNIT_MATMUL);
    const double work = (double)volume->work - tile_gap(self, outline);
    self->rows_share = (double)volume->array_rows / work;
    self->matmul_op = outline->op;
    self->next_matmul = NULL;
    sy_flow_begin(&self->flows, SY_FLOW_MATMUL, outline,
                  sy_kind_of(&self->sizes, outline, volume->work), work, self->now);
  }
  if (!self->next_matmul && (self->next_matmul = start(self, SY_UNIT_MATMUL))) {
    const double wave = self->next_matmul->matmul.serial
                            ? tile_gap(self, self->next_matmul) - sy_array_depth(&self->sizes)
                            : 1;
    *free_at = sy_later(*free_at, self->now + TO_WAVE + wave);
  }
}

static void run_vector(model *self) {
  const sy_flow *flow = &self->flows.flows[SY_FLOW_VECTOR];
  if (flow->outline && flow->end <= self->now) {
    retire_at(self, SY_UNIT_VECTOR, self->now);
    sy_flow_end(&self->flows, SY_FLOW_VECTOR, self->now);
  }
  const sy_outline *outline = flow->outline ? NULL : start(self, SY_UNIT_VECTOR);
  if (!outline) return;
  const sy_volume *volume = volume_of_latest(self, SY_UNIT_VECTOR);
  sy_flow_begin(&self->flows, SY_FLOW_VECTOR, outline,
                sy_kind_of(&self->sizes, outline, volume->work), (double)volume->work, self->now);
}

// Returns whether the direction has a slice to issue.
static bool cut_next(model *self, sy_unit unit, sy_direction *direction) {
  if (direction->slices_left > 0) return true;
  const sy_outline *outline = start(self, unit);
  if (!outline) return false;
  const sy_volume *volume = volume_of_latest(self, unit);
  sy_channel_start(&self->channel, direction, outline,
                   sy_kind_of(&self->sizes, outline, volume->work), volume);
  return true;
}

static double next_load_flow(const model *self) {
  const sy_slice *slice = sy_oldest_slice(&self->channel.reads);
  return slice ? sy_later(slice->first, self->free_at[SY_FLOW_LOAD]) : INFINITY;
}

// A slice flows into the SRAM from when its first beat is there, and is done with its last.
static void run_load(model *self) {
  const sy_flow *flow = &self->flows.flows[SY_FLOW_LOAD];
  sy_direction *reads = &self->channel.reads;
  if (flow->outline && flow->end <= self->now) {
    self->free_at[SY_FLOW_LOAD] = self->now;
    if (self->now > self->channel.free_at && !sy_direction_has_room(reads))
      self->channel.held_back = SY_QUEUE_DEPTH;
    if (self->loading.ends) retire_at(self, SY_UNIT_LOAD, self->now);
    sy_flow_end(&self->flows, SY_FLOW_LOAD, self->now);
  }
  fetch(self);
  if (!flow->outline) receive_fetches(self);
  if (!flow->outline && next_load_flow(self) <= self->now) {
    const sy_slice *slice = &self->loading;
    self->loading = *sy_oldest_slice(reads);
    sy_close_oldest_slice(reads);
    charge_bytes(self, slice->outline->times * slice->bytes);
    sy_flow_begin(&self->flows, SY_FLOW_LOAD, slice->outline, slice->kind, slice->beats, self->now);
    self->flows.flows[SY_FLOW_LOAD].not_before = slice->last + 1;
  }
  while (sy_direction_has_room(reads) && cut_next(self, SY_UNIT_LOAD, reads)) {
    sy_channel_issue(&self->channel, reads, self->now + TO_ADDRESS);
  }
}

// A slice joins the channel when it begins to flow out of the SRAM.
static void run_store(model *self) {
  const sy_flow *flow = &self->flows.flows[SY_FLOW_STORE];
  sy_direction *writes = &self->channel.writes;
  double *free_at = &self->free_at[SY_FLOW_STORE];
  const sy_slice *slice = &self->storing;
  if (flow->outline && flow->end <= self->now) {
    const double last_beat = self->now - 1 + TO_WRITE_BEAT + self->channel.latency +
                             (double)slice->bytes / slice->beats * self->channel.byte_cycles;
    if (slice->ends) retire_at(self, SY_UNIT_STORE, sy_later(slice->last, last_beat) + 1);
    sy_flow_end(&self->flows, SY_FLOW_STORE, self->now);
  }
  if (!flow->outline && writes->slices_left > 0 && *free_at <= self->now) {
    self->storing = *sy_channel_issue(&self->channel, writes, self->now + TO_WRITE_BEAT);
    charge_bytes(self, slice->outline->times * slice->bytes);
    sy_flow_begin(&self->flows, SY_FLOW_STORE, slice->outline, slice->kind, slice->beats,
                  self->now);
    for (; !sy_direction_has_room(writes); sy_close_oldest_slice(writes)) {
      *free_at = sy_oldest_slice(writes)->first - TO_WRITE_BEAT;
    }
  }
  if (writes->slices_left == 0 && cut_next(self, SY_UNIT_STORE, writes)) {
    *free_at = sy_later(*free_at, self->now + TO_STORE_READ);
  }
}

// Time

static double next_event(const model *self) {
  const double begins[SY_FLOW_COUNT] = {
      self->next_matmul ? self->free_at[SY_FLOW_MATMUL] : INFINITY, INFINITY, next_load_flow(self),
      self->channel.writes.slices_left > 0 ? self->free_at[SY_FLOW_STORE] : INFINITY};
  double time = decode_time(self);
  for (int i = 0; i < SY_FLOW_COUNT; i++) {
    const sy_flow *flow = &self->flows.flows[i];
    time = sy_sooner(time, flow->outline ? flow->end : begins[i]);
    time = sy_sooner(time, next_retirement(self, i));
  }
  return sy_later(time, self->now);
}

static void pass_time(model *self, double until) {
  const sy_flow *flow = &self->flows.flows[SY_FLOW_MATMUL];
  const double cycles = (until - self->now) * self->flows.times;
  const sy_array_view array = {.flow = flow->outline ? flow : NULL,
                               .rows_share = self->rows_share,
                               .next = self->next_matmul,
                               .in_flight = next_retirement(self, SY_UNIT_MATMUL) < INFINITY};
  if (self->counting) {
    sy_ledger_charge(&self->ledger, &self->sizes, &self->queues, &array, charged_op(self), cycles);
  }
  self->ledger.ops[self->matmul_op].repeated_cycles += cycles - (until - self->now);
  self->elapsed += cycles;
  self->now = until;
}

// Does all that is due, and goes on to the next event. Returns false if there is none.
static bool step(model *self) {
  bool retired = false;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    for (; next_retirement(self, unit) <= self->now; retired = true) {
      self->queues.units[unit].retired++;
    }
  }
  if (retired) sy_queues_update(&self->queues);
  self->front.decoded |= decode_time(self) <= self->now;
  if (self->front.decoded &&
      sy_queues_have_room(&self->queues, sy_lookahead_next(&self->lookahead, 0)->unit)) {
    dispatch(self);
  }
  run_array(self);
  run_vector(self);
  run_load(self);
  run_store(self);
  if (self->flows.stale) sy_flows_update(&self->flows, self->now);
  const double next = next_event(self);
  if (next < INFINITY) pass_time(self, next);
  return next < INFINITY;
}

static sy_status put(void *context, const sy_instruction *instruction, sy_error *error) {
  model *self = context;
  (void)error;
  if (!sy_lookahead_add(&self->lookahead, instruction, self->times)) return SY_OK;
  while (sy_lookahead_suffices(&self->lookahead)) step(self);
  return SY_OK;
}

static sy_status run(model *self, const sy_prediction_job *job, sy_error *error) {
  self->sizes = sy_sizes_of(&job->geometry, &job->timing);
  self->times = 1;
  self->flows.times = 1;
  self->counting = !job->counters_wait;
  sy_channel_open(&self->channel, &self->sizes);
  sy_sampler_open(&self->flows.throughputs.sampler, &self->sizes);
  SY_TRY(job->write(job->context, &(sy_sink){put, self}, &self->times, error));
  self->lookahead.complete = true;
  while (step(self)) continue;
  pass_time(self, self->now + 1);  // in which the sequencer finds everything retired
  if (self->elapsed >= 0x1p62) {
    return sy_fail(error, SY_ERROR_INPUT, "this takes %.2g cycles, which 64 bits cannot count",
                   self->elapsed);
  }
  set_counting(self, false);
  sy_ledger_close(&self->ledger, job->op_count, self->prediction);
  self->prediction->counters[SY_COUNTER_BANK_CONFLICTS] =
      (uint64_t)llround(self->counted_conflicts);
  return SY_OK;
}

sy_status sy_predict_flow(const sy_prediction_job *job, sy_prediction *prediction,
                          double *busy_cycles, sy_error *error) {
  model *self = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  self->prediction = prediction;
  self->ledger.ops = calloc(job->op_count + 1, sizeof *self->ledger.ops);
  const sy_status status = self->ledger.ops ? run(self, job, error) : sy_out_of_memory(error);
  *busy_cycles = sy_sooner(self->elapsed, self->work);
  free(self->ledger.ops);
  free(self);
  return status;
}
