// Merges the streams into one program, and turns dependencies into wait fields.
#include "harness/compiler/emit/emitter.h"

#include <stdlib.h>
#include <string.h>

#include "csim/predict/clocks.h"

enum {
  // Instructions of one stream that are held back, which is how many of them a load can overtake.
  MAX_HELD = 256,
  // Those that were sent stay as long, since a wait field can still name them.
  SLOTS = MAX_HELD + SY_NO_WAIT + 1,
};

static const sy_unit unit_of[SY_STREAM_COUNT] = {SY_UNIT_LOAD, SY_UNIT_LOAD, SY_UNIT_MATMUL,
                                                 SY_UNIT_VECTOR, SY_UNIT_STORE};
static const sy_opcode opcode_of[SY_UNIT_COUNT] = {SY_OPCODE_LOAD, SY_OPCODE_MATMUL,
                                                   SY_OPCODE_VECTOR, SY_OPCODE_STORE};

typedef struct {
  int64_t op, times;
  sy_dependencies after;
  int64_t start, finish;
  int64_t position;  // once sent: how many instructions its unit has had, this one included
  int64_t retires;   // once sent, by the chip's clocks
  sy_link_order link_order;
} slot;

typedef struct {
  int64_t added, sent;
  int64_t free_time, latency;
  int followed;        // streams in which the next to be sent has nothing left to follow
  int64_t ready_time;  // when what it follows in those retires
  slot slots[SLOTS];
  sy_body bodies[SLOTS];
} queue;

struct sy_emitter {
  const sy_sink *sink;
  sy_error *error;
  sy_status status;
  int64_t times, *sent_times;
  sy_link_order next_link_order;
  double word_cycles;
  // Of the program as it is sent. The streams' estimates let loads overlap and overtake each other,
  // but the chip has one queue for them.
  sy_clocks chip;
  int64_t matmul_start, matmul_repeats;  // of the latest
  int64_t repeated_time;                 // of what was left out
  int64_t busy[SY_STREAM_COUNT];         // cycles, with repeats
  queue queues[SY_STREAM_COUNT];
  sy_dependencies awaited[SY_UNIT_COUNT];  // a unit starts in order, so earlier waits still hold
  sy_instruction instructions[SY_UNIT_COUNT];
};

sy_emitter *sy_emitter_open(const sy_target *target, const sy_sink *sink, int64_t *times,
                            sy_error *error) {
  sy_emitter *emitter = calloc(1, sizeof *emitter);
  if (!emitter) return NULL;
  emitter->sink = sink;
  emitter->error = error;
  emitter->times = 1;
  emitter->word_cycles = target->word_cycles;
  emitter->sent_times = times;
  for (int s = 0; s < SY_STREAM_COUNT; s++) emitter->queues[s].latency = target->dram_latency;
  emitter->queues[SY_STREAM_MATMUL].latency = target->array_latency;
  emitter->queues[SY_STREAM_VECTOR].latency = 1;
  return emitter;
}

void sy_emitter_close(sy_emitter *emitter) { free(emitter); }

// The count-th instruction of a stream, or NULL if there is none or it is long gone.
static const slot *find(const queue *stream, int64_t count) {
  if (count == 0 || stream->added - count >= SLOTS) return NULL;
  return &stream->slots[(count - 1) % SLOTS];
}

static sy_header make_header(sy_emitter *emitter, sy_unit unit, const slot *next) {
  int64_t waits[SY_UNIT_COUNT] = {SY_NO_WAIT, SY_NO_WAIT, SY_NO_WAIT, SY_NO_WAIT};
  for (int s = 0; s < SY_STREAM_COUNT; s++) {
    const sy_unit other = unit_of[s];
    const int64_t count = next->after.count[s];
    if (other == unit || count <= emitter->awaited[unit].count[s]) continue;
    emitter->awaited[unit].count[s] = count;
    const slot *earlier = find(&emitter->queues[s], count);
    const int64_t distance = earlier ? emitter->chip.count[other] - earlier->position : SY_NO_WAIT;
    waits[other] = sy_min(waits[other], sy_min(distance, SY_NO_WAIT - 1));
  }
  return (sy_header){.opcode = opcode_of[unit],
                     .op = next->op,
                     .wait_load = waits[SY_UNIT_LOAD],
                     .wait_matmul = waits[SY_UNIT_MATMUL],
                     .wait_vector = waits[SY_UNIT_VECTOR],
                     .wait_store = waits[SY_UNIT_STORE]};
}

static void copy_body(sy_instruction *instruction, sy_unit unit, const sy_body *body) {
  if (unit == SY_UNIT_MATMUL) {
    instruction->matmul = body->matmul;
  } else if (unit == SY_UNIT_VECTOR) {
    instruction->vector = body->vector;
    instruction->out = body->out;
    instruction->low = body->low;
    instruction->high = body->high;
    memcpy(instruction->in, body->in, (size_t)body->vector.inputs * sizeof body->in[0]);
    memcpy(instruction->step, body->steps, (size_t)body->vector.steps * sizeof body->steps[0]);
  } else {
    instruction->transfer = body->transfer;
  }
}

static void put(sy_emitter *emitter, const sy_instruction *instruction, int64_t times) {
  if (emitter->status != SY_OK) return;
  if (emitter->sent_times) *emitter->sent_times = times;
  emitter->status = emitter->sink->put(emitter->sink->context, instruction, emitter->error);
}

// When the stream's next instruction could start on the chip, or INT64_MAX if none is held or it
// must follow one that is.
static int64_t next_start(sy_emitter *emitter, int s) {
  queue *stream = &emitter->queues[s];
  if (stream->sent == stream->added) return INT64_MAX;
  const slot *next = &stream->slots[stream->sent % SLOTS];
  const sy_unit unit = unit_of[s];
  for (; stream->followed < SY_STREAM_COUNT; stream->followed++) {
    const queue *other = &emitter->queues[stream->followed];
    if (next->after.count[stream->followed] > other->sent) return INT64_MAX;
    const slot *earlier = find(other, next->after.count[stream->followed]);
    if (earlier && unit_of[stream->followed] != unit)
      stream->ready_time = sy_max(stream->ready_time, earlier->retires);
  }
  if (next->link_order.count > emitter->queues[next->link_order.stream].sent) return INT64_MAX;
  const slot *store = find(&emitter->queues[SY_STREAM_STORE], next->link_order.store);
  if (store) {
    const int64_t started = store->retires - (store->finish - store->start);
    stream->ready_time = sy_max(stream->ready_time, started + next->link_order.cycles);
  }
  return sy_max(stream->ready_time, emitter->chip.free_time[unit]);
}

// Returns when the instruction retires. The time from one matmul's start to the next one's counts
// as often as the first does.
static int64_t advance(sy_emitter *emitter, const queue *stream, const slot *next, sy_unit unit,
                       int64_t ready) {
  const int64_t words = (int64_t)sy_instruction_words(&emitter->instructions[unit]);
  const sy_duration takes = {words, sy_whole_cycles((double)words * emitter->word_cycles),
                             next->finish - stream->latency - next->start, stream->latency};
  const int64_t start = sy_clocks_add(&emitter->chip, unit, ready, takes);
  if (unit == SY_UNIT_MATMUL) {
    emitter->repeated_time = sy_plus(
        emitter->repeated_time, sy_times(start - emitter->matmul_start, emitter->matmul_repeats));
    emitter->matmul_start = start;
    emitter->matmul_repeats = next->times - 1;
  }
  return sy_clocks_retired(&emitter->chip, unit, 0);
}

// Sends the instruction that could start first, if any is held. A load that has waited for a result
// is more urgent than one that runs ahead.
static bool send_next(sy_emitter *emitter) {
  int first = -1;
  int64_t first_start = INT64_MAX;
  for (int s = 0; s < SY_STREAM_COUNT; s++) {
    const int64_t start = next_start(emitter, s);
    if (start < first_start || (s == SY_STREAM_LOAD && first >= 0 && start == first_start)) {
      first = s;
      first_start = start;
    }
  }
  if (first < 0) return false;
  queue *stream = &emitter->queues[first];
  const int64_t index = stream->sent++ % SLOTS;
  slot *next = &stream->slots[index];
  const sy_unit unit = unit_of[first];
  stream->followed = 0;
  sy_instruction *instruction = &emitter->instructions[unit];
  instruction->header = make_header(emitter, unit, next);
  copy_body(instruction, unit, &stream->bodies[index]);
  next->retires = advance(emitter, stream, next, unit, first_start);
  next->position = emitter->chip.count[unit];
  put(emitter, instruction, next->times);
  return true;
}

int64_t sy_emitter_ready_time(const sy_emitter *emitter, sy_stream stream,
                              const sy_dependencies *after) {
  int64_t time = 0;
  for (int s = 0; s < SY_STREAM_COUNT; s++) {
    const slot *earlier = find(&emitter->queues[s], after->count[s]);
    if (!earlier || s == (int)stream) continue;
    time = sy_max(time, unit_of[s] == unit_of[stream] ? earlier->start + 1 : earlier->finish);
  }
  return time;
}

sy_body *sy_emitter_add(sy_emitter *emitter, sy_stream stream, size_t op,
                        const sy_dependencies *after, int64_t cycles) {
  queue *own = &emitter->queues[stream];
  while (own->added - own->sent >= MAX_HELD) send_next(emitter);
  const sy_link_order held = emitter->next_link_order;
  const slot *store = find(&emitter->queues[SY_STREAM_STORE], held.store);
  const int64_t start = sy_max(sy_max(own->free_time, store ? store->start + held.cycles : 0),
                               sy_emitter_ready_time(emitter, stream, after));
  emitter->next_link_order = (sy_link_order){0};
  // The limit keeps the clock from overflowing on a machine with next to no bandwidth.
  cycles = sy_clamp(cycles, 1, INT32_MAX);
  own->free_time = start + cycles;
  emitter->busy[stream] = sy_plus(emitter->busy[stream], sy_times(cycles, emitter->times));
  // All transfers share the DRAM, and prefetching gets what the others leave.
  if (stream == SY_STREAM_LOAD || stream == SY_STREAM_STORE) {
    emitter->queues[SY_STREAM_PREFETCH].free_time += cycles;
  }
  const int64_t index = own->added++ % SLOTS;
  own->slots[index] =
      (slot){(int64_t)op, emitter->times, *after, start, own->free_time + own->latency, 0, 0, held};
  return &own->bodies[index];
}

void sy_emitter_order_link(sy_emitter *emitter, sy_link_order link_order) {
  emitter->next_link_order = link_order;
}

bool sy_emitter_takes_repeats(const sy_emitter *emitter) { return emitter->sent_times != NULL; }

void sy_emitter_repeat(sy_emitter *emitter, int64_t times) { emitter->times = times; }

int64_t sy_emitter_count(const sy_emitter *emitter, sy_stream stream) {
  return emitter->queues[stream].added;
}

int64_t sy_emitter_free_time(const sy_emitter *emitter, sy_stream stream) {
  return emitter->queues[stream].free_time;
}

// Work that the few iterations of a sample hide behind their neighbours cannot all be hidden in the
// whole loop, so no unit's total may exceed the result.
int64_t sy_emitter_whole_time(const sy_emitter *emitter) {
  const int64_t *busy = emitter->busy;
  const int64_t dram = busy[SY_STREAM_PREFETCH] + busy[SY_STREAM_LOAD] + busy[SY_STREAM_STORE];
  return sy_max(emitter->chip.end + emitter->repeated_time, sy_max(dram, busy[SY_STREAM_VECTOR]));
}

void sy_emitter_flush(sy_emitter *emitter) {
  while (send_next(emitter)) continue;
}

void sy_emitter_barrier(sy_emitter *emitter, sy_counting counting) {
  sy_emitter_flush(emitter);
  for (int s = 0; s < SY_STREAM_COUNT; s++) emitter->queues[s].free_time = emitter->chip.end;
  emitter->chip.dispatched = emitter->chip.end;
  const sy_instruction barrier = {.header = {.opcode = SY_OPCODE_BARRIER,
                                             .wait_load = SY_NO_WAIT,
                                             .wait_matmul = SY_NO_WAIT,
                                             .wait_vector = SY_NO_WAIT,
                                             .wait_store = SY_NO_WAIT},
                                  .barrier.counting = counting};
  put(emitter, &barrier, 1);
}

sy_status sy_emitter_status(const sy_emitter *emitter) { return emitter->status; }
