// The chip's units run out of step with each other, and the interpreter runs in program order. So
// the interpreter is run ahead to whichever instruction an event is for, and the instructions that
// it passes wait in a queue for each unit.
#include "harness/check/lockstep/lockstep.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/integers.h"
#include "golden/isa/format.h"
#include "harness/check/lockstep/pending.h"

typedef struct {
  SY_ARRAY(sy_pending) pending;  // oldest first
  uint64_t retired;
} unit_queue;

struct sy_lockstep {
  sy_geometry geometry;
  const sy_kernel_graph *graph;
  sy_stress stress;
  sy_link_streams ports;
  uint8_t *dram;
  sy_interpreter *interpreter;
  unit_queue units[SY_UNIT_COUNT];
  bool past_fault;  // an instruction at or after a fault has acted, so values are now undefined
  sy_divergence divergence;
};

static sy_status diverge(sy_lockstep *self, const char *kind, uint64_t cycle) {
  self->divergence.failure = (sy_failure){.kind = kind, .has_cycle = true, .cycle = cycle};
  return SY_ERROR_HARDWARE;
}

static sy_status interpret_one(sy_lockstep *self, sy_error *error) {
  sy_effect effect;
  const sy_status status = sy_interpreter_step(self->interpreter, &effect, error);
  if (status == SY_ERROR_INPUT) {
    self->divergence.failure.kind = "race";
    return sy_fail(error, SY_ERROR_HARDWARE, "the program has no defined result: %s",
                   error->message);
  }
  SY_TRY(status);
  if (sy_interpreter_progress(self->interpreter)->waits) {
    return sy_fail(error, SY_ERROR_INPUT, "the program loads more than its neighbours store");
  }
  if (!effect.instruction || effect.instruction->header.opcode == SY_OPCODE_BARRIER) return SY_OK;
  unit_queue *queue = &self->units[sy_unit_of(effect.instruction)];
  SY_TRY(SY_RESERVE(&queue->pending, queue->pending.count + 1, error));
  return sy_pending_open(&queue->pending.items[queue->pending.count++], self->interpreter, &effect,
                         &self->geometry, error);
}

// Whether a fault lets the earlier instructions complete, and no later one start.
static bool is_precise(sy_fault fault) {
  return fault == SY_FAULT_NONE || fault == SY_FAULT_ILLEGAL || fault == SY_FAULT_FETCH_BUS;
}

// Which burst gets an injected error depends on timing, so any transfer of that direction may fall
// short. What it does write must still be right.
static bool may_fall_short(const sy_lockstep *self, sy_unit unit) {
  return (unit == SY_UNIT_LOAD && self->stress.failing_read) ||
         (unit == SY_UNIT_STORE && self->stress.failing_write);
}

static sy_status retire(sy_lockstep *self, const sy_event *event, sy_error *error) {
  unit_queue *queue = &self->units[event->unit];
  if (event->index != queue->retired) {
    return sy_fail(error, diverge(self, "divergence", event->cycle),
                   "in cycle %" PRIu64 " the %s unit retired an instruction out of order",
                   event->cycle, sy_unit_names[event->unit]);
  }
  sy_pending *oldest = queue->pending.items;
  sy_expected_byte missing;
  if (!sy_pending_complete(oldest, &missing) && !may_fall_short(self, event->unit)) {
    return sy_divergence_explain(oldest, event, &missing, &self->geometry, self->graph,
                                 &self->divergence, error);
  }
  sy_arena_free(&oldest->arena);
  memmove(oldest, oldest + 1, --queue->pending.count * sizeof *oldest);
  queue->retired++;
  return SY_OK;
}

// Says whose bytes a load got from a link in place of its own, if they are those of another beat.
static void trace_link(const sy_lockstep *self, const sy_pending *pending, const sy_event *event,
                       const sy_expected_byte *wrong, sy_error *error) {
  enum { TELLING_BYTES = 4 };  // fewer would match by chance
  const sy_link_port port = sy_port_of((uint64_t)pending->instruction.transfer.dram);
  const sy_link_stream *stream = self->ports.in[port];
  const sy_message *store = &stream->messages.items[pending->message];
  const int64_t beat = self->geometry.bus_bytes;
  // The event's bytes in the wrong one's beat, and their place in the stream.
  const int64_t row_start = (int64_t)wrong->write->address;
  const int64_t beat_start = row_start + ((int64_t)wrong->address - row_start) / beat * beat;
  const int64_t first = sy_max(beat_start, (int64_t)event->address);
  const int64_t count = sy_min(beat_start + beat, (int64_t)(event->address + event->count)) - first;
  const int64_t due =
      (int64_t)store->offset + (wrong->write - pending->writes) * store->pitch + first - row_start;
  sy_fail(error, SY_ERROR_HARDWARE,
          "%s\nthat is beat %" PRId64
          " through the %s port, from the neighbour's instruction %" PRIu64,
          error->message, due / beat, sy_link_port_name((int)port), store->instruction);
  for (int64_t step = 2; count >= TELLING_BYTES && step / 2 * beat <= SY_LINK_RECEIVE_BYTES;
       step++) {
    const int64_t at = due + (step % 2 ? -beat : beat) * (step / 2);
    if (at < 0 || at >= (int64_t)stream->bytes.count ||
        memcmp(stream->bytes.items + at, event->bytes + (first - (int64_t)event->address),
               (size_t)count) != 0) {
      continue;
    }
    sy_fail(error, SY_ERROR_HARDWARE,
            "%s. It has the bytes of beat %" PRId64 ": the link delivers out of order",
            error->message, at / beat);
    return;
  }
}

static sy_status hear(void *context, const sy_event *event, sy_error *error) {
  sy_lockstep *self = context;
  const sy_interpreted *progress = sy_interpreter_progress(self->interpreter);
  unit_queue *queue = &self->units[event->unit];
  while (event->index >= queue->retired + queue->pending.count && !progress->done) {
    SY_TRY(interpret_one(self, error));
  }
  const uint64_t place = event->index - queue->retired;
  if (place >= queue->pending.count && !is_precise(progress->fault)) self->past_fault = true;
  if (self->past_fault) return SY_OK;
  if (place >= queue->pending.count) {
    return sy_fail(error, diverge(self, "divergence", event->cycle),
                   "in cycle %" PRIu64 " the %s unit acted for its instruction %" PRIu64
                   ", which %s",
                   event->cycle, sy_unit_names[event->unit], event->index,
                   event->index < queue->retired ? "had retired" : "the program does not reach");
  }
  if (event->kind == SY_EVENT_RETIRE) return retire(self, event, error);
  sy_expected_byte wrong;
  sy_pending *pending = &queue->pending.items[place];
  pending->may_skip = may_fall_short(self, event->unit);
  if (sy_pending_match(pending, event, &wrong)) return SY_OK;
  const sy_status status = sy_divergence_explain(pending, event, &wrong, &self->geometry,
                                                 self->graph, &self->divergence, error);
  if (wrong.write && sy_uses_link(&pending->instruction))
    trace_link(self, pending, event, &wrong, error);
  return status;
}

sy_status sy_lockstep_attach(const sy_geometry *geometry, const sy_kernel_graph *graph,
                             const sy_link_streams *ports, sy_job *job, sy_lockstep **lockstep,
                             sy_error *error) {
  sy_lockstep *self = *lockstep = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  *self = (sy_lockstep){.geometry = *geometry, .graph = graph, .stress = job->stress};
  self->dram = malloc(job->dram_bytes);
  if (!self->dram) return sy_out_of_memory(error);
  memcpy(self->dram, job->dram, job->dram_bytes);
  const sy_boot boot = {self->dram, job->dram_bytes, job->program_address, job->program_words,
                        job->counters_wait};
  job->listener = (sy_listener){hear, self};
  if (ports) self->ports = *ports;
  SY_TRY(sy_interpreter_open(geometry, &boot, &self->interpreter, error));
  sy_interpreter_link(self->interpreter, &self->ports);
  return SY_OK;
}

void sy_lockstep_close(sy_lockstep *lockstep) {
  if (!lockstep) return;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    unit_queue *queue = &lockstep->units[unit];
    for (size_t i = 0; i < queue->pending.count; i++) sy_arena_free(&queue->pending.items[i].arena);
    free(queue->pending.items);
  }
  sy_interpreter_close(lockstep->interpreter);
  free(lockstep->dram);
  free(lockstep);
}

const sy_divergence *sy_lockstep_divergence(const sy_lockstep *lockstep) {
  return &lockstep->divergence;
}

static sy_status check_fault(sy_lockstep *self, const sy_outcome *outcome, sy_error *error) {
  sy_fault expected = sy_interpreter_progress(self->interpreter)->fault;
  if (self->stress.failing_write) expected = SY_FAULT_STORE_BUS;
  if (self->stress.failing_read) {
    expected = outcome->fault == SY_FAULT_FETCH_BUS ? SY_FAULT_FETCH_BUS : SY_FAULT_LOAD_BUS;
  }
  if (outcome->fault == expected) return SY_OK;
  return sy_fail(error, diverge(self, "fault", outcome->elapsed_cycles),
                 "the chip ended with the fault `%s`, where `%s` was due",
                 outcome->fault < SY_FAULT_COUNT ? sy_fault_names[outcome->fault] : "?",
                 sy_fault_names[expected]);
}

static sy_status check_retired(sy_lockstep *self, const sy_outcome *outcome, sy_error *error) {
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    if (self->units[unit].pending.count == 0) continue;
    return sy_fail(error, diverge(self, "divergence", outcome->elapsed_cycles),
                   "done rose in cycle %" PRIu64 ", before instruction %" PRIu64 " (%s) retired",
                   outcome->elapsed_cycles, self->units[unit].pending.items[0].index,
                   sy_unit_names[unit]);
  }
  return SY_OK;
}

static sy_status check_counters(sy_lockstep *self, const sy_outcome *outcome, sy_error *error) {
  const uint64_t *expected = sy_interpreter_progress(self->interpreter)->counters;
  for (int i = 0; i < SY_COUNTER_COUNT; i++) {
    if (!sy_is_architectural((sy_counter)i) || outcome->counters[i] == expected[i]) continue;
    self->divergence.failure =
        sy_wrong_value("counter", (int64_t)expected[i], (int64_t)outcome->counters[i]);
    return sy_fail(error, SY_ERROR_HARDWARE,
                   "the counter %s is %" PRIu64 ", but the program calls for %" PRIu64,
                   sy_counter_names[i], outcome->counters[i], expected[i]);
  }
  return SY_OK;
}

// Whether the chip must have done exactly what the interpreter did.
static bool ends_exactly(const sy_lockstep *self, const sy_outcome *outcome) {
  return is_precise(outcome->fault) && !self->stress.failing_read;
}

sy_status sy_lockstep_finish(sy_lockstep *lockstep, const sy_outcome *outcome, sy_error *error) {
  while (!sy_interpreter_progress(lockstep->interpreter)->done) {
    SY_TRY(interpret_one(lockstep, error));
  }
  SY_TRY(check_fault(lockstep, outcome, error));
  if (!ends_exactly(lockstep, outcome)) return SY_OK;
  SY_TRY(check_retired(lockstep, outcome, error));
  return check_counters(lockstep, outcome, error);
}

static sy_status check_dram(sy_lockstep *self, const sy_job *job, sy_error *error) {
  if (!memcmp(job->dram, self->dram, job->dram_bytes)) return SY_OK;
  size_t at = 0;
  while (job->dram[at] == self->dram[at]) at++;
  self->divergence.failure = sy_wrong_value("mismatch", self->dram[at], job->dram[at]);
  return sy_fail(error, SY_ERROR_HARDWARE, "when done rose, DRAM byte %zu was %d instead of %d", at,
                 job->dram[at], self->dram[at]);
}

static sy_status run_attached(sy_lockstep *self, sy_device *device, const sy_job *job,
                              sy_outcome *outcome, sy_error *error) {
  const sy_status status = sy_device_run(device, job, outcome, error);
  const bool faulted = outcome->failure && !strcmp(outcome->failure, "fault");
  if (status != SY_OK && !faulted) {
    if (!self->divergence.failure.kind) diverge(self, outcome->failure, outcome->elapsed_cycles);
    return status;
  }
  SY_TRY(sy_lockstep_finish(self, outcome, error));
  return ends_exactly(self, outcome) ? check_dram(self, job, error) : SY_OK;
}

sy_status sy_lockstep_run(sy_device *device, const sy_geometry *geometry,
                          const sy_link_streams *ports, const sy_job *job, sy_outcome *outcome,
                          sy_interpreted *expected, sy_divergence *divergence, sy_error *error) {
  sy_job watched = *job;
  sy_lockstep *lockstep = NULL;
  *outcome = (sy_outcome){0};
  sy_status status = sy_lockstep_attach(geometry, NULL, ports, &watched, &lockstep, error);
  if (status == SY_OK) status = run_attached(lockstep, device, &watched, outcome, error);
  if (status == SY_OK) *expected = *sy_interpreter_progress(lockstep->interpreter);
  *divergence = lockstep ? lockstep->divergence : (sy_divergence){0};
  sy_lockstep_close(lockstep);
  return status;
}
