// Fetches, checks and runs instructions in program order.
#include "golden/interpreter/interpreter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "golden/interpreter/execute.h"
#include "golden/interpreter/hazards.h"
#include "golden/isa/format.h"

struct sy_interpreter {
  sy_boot boot;
  sy_link_streams ports;
  sy_chip_state state;
  sy_hazards hazards;
  sy_interpreted progress;
  sy_instruction instruction;
  uint64_t next_word;
  bool counting;
};

bool sy_is_architectural(sy_counter counter) {
  return counter == SY_COUNTER_MACS || counter == SY_COUNTER_DRAM_WRITE_BYTES ||
         counter == SY_COUNTER_SRAM_WRITE_BYTES || counter == SY_COUNTER_SATURATIONS ||
         counter == SY_COUNTER_INSTRUCTIONS;
}

sy_status sy_interpreter_open(const sy_geometry *geometry, const sy_boot *boot,
                              sy_interpreter **interpreter, sy_error *error) {
  sy_interpreter *self = *interpreter = calloc(1, sizeof *self);
  if (!self) return sy_out_of_memory(error);
  self->boot = *boot;
  self->counting = !boot->counters_wait;
  self->state.geometry = *geometry;
  self->state.memories[SY_MEMORY_DRAM] = boot->dram;
  SY_TRY(sy_hazards_open(&self->hazards, geometry, boot->dram_bytes, error));
  for (int memory = 0; memory < SY_MEMORY_DRAM; memory++) {
    self->state.memories[memory] = calloc(self->hazards.bytes[memory], 1);
    if (!self->state.memories[memory]) return sy_out_of_memory(error);
  }
  return SY_OK;
}

void sy_interpreter_close(sy_interpreter *interpreter) {
  if (!interpreter) return;
  for (int memory = 0; memory < SY_MEMORY_DRAM; memory++) free(interpreter->state.memories[memory]);
  free(interpreter->state.writes.items);
  free(interpreter->state.bytes.items);
  free(interpreter->state.scratch.items);
  sy_hazards_close(&interpreter->hazards);
  free(interpreter);
}

void sy_interpreter_link(sy_interpreter *interpreter, const sy_link_streams *ports) {
  interpreter->ports = *ports;
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    interpreter->hazards.linked |= ports->in[port] != NULL;
  }
}

const sy_interpreted *sy_interpreter_progress(const sy_interpreter *interpreter) {
  return &interpreter->progress;
}

const uint8_t *sy_interpreter_memory(const sy_interpreter *interpreter, sy_memory memory) {
  return interpreter->state.memories[memory];
}

// Decodes the next instruction, and returns the fault that the chip raises on it, if any.
static sy_fault fetch(sy_interpreter *self) {
  const sy_boot *boot = &self->boot;
  const uint64_t address = boot->program_address + 8 * self->next_word;
  const uint64_t in_dram = address < boot->dram_bytes ? (boot->dram_bytes - address) / 8 : 0;
  const int64_t wanted =
      sy_min((int64_t)(boot->program_words - self->next_word), SY_MAX_INSTRUCTION_WORDS);
  const int64_t available = sy_min(wanted, (int64_t)in_dram);
  if (available == 0) return SY_FAULT_FETCH_BUS;

  uint64_t words[SY_MAX_INSTRUCTION_WORDS];
  memcpy(words, boot->dram + address, 8 * (size_t)available);
  sy_error why;
  if (sy_decode(words, (size_t)available, &self->instruction, &why) != SY_OK) {
    const bool cut_by_dram = available < wanted && available < self->instruction.header.words;
    return cut_by_dram ? SY_FAULT_FETCH_BUS : SY_FAULT_ILLEGAL;
  }

  sy_memory memory = SY_MEMORY_SRAM;
  if (sy_hazards_in_range(&self->hazards, &self->instruction, &memory)) return SY_FAULT_NONE;
  if (memory != SY_MEMORY_DRAM) return SY_FAULT_RANGE;
  return self->instruction.header.opcode == SY_OPCODE_LOAD ? SY_FAULT_LOAD_BUS : SY_FAULT_STORE_BUS;
}

static bool spares_program(void *context, const sy_access *access) {
  const sy_boot *boot = context;
  return access->memory != SY_MEMORY_DRAM || !access->writes ||
         (uint64_t)(access->address + access->count) <= boot->program_address ||
         (uint64_t)access->address >= boot->program_address + 8 * boot->program_words;
}

static sy_status open_store(sy_interpreter *self, sy_link_stream *stream, sy_error *error) {
  const sy_transfer *t = &self->instruction.transfer;
  if (!stream) return SY_OK;
  const sy_message message = {self->progress.instructions, t->rows, t->bytes,
                              self->state.link.pitch, stream->bytes.count};
  const size_t bytes = (size_t)(t->rows * message.pitch);
  SY_TRY(SY_RESERVE(&stream->bytes, message.offset + bytes, error));
  stream->bytes.count += bytes;
  self->state.link.rows = memset(stream->bytes.items + message.offset, 0, bytes);
  return SY_PUSH(&stream->messages, message, error);
}

static sy_status open_load(sy_interpreter *self, sy_link_port port, sy_error *error) {
  const sy_transfer *t = &self->instruction.transfer;
  const sy_link_stream *stream = self->ports.in[port];
  sy_interpreted *progress = &self->progress;
  progress->port = port;
  progress->waits = progress->received[port] == stream->messages.count;
  if (progress->waits) return SY_OK;
  const sy_message *store = &stream->messages.items[progress->received[port]++];
  self->state.link.rows = stream->bytes.items + store->offset;
  if (store->rows != t->rows || store->bytes != t->bytes) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "it loads %" PRId64 " rows of %" PRId64
                   " bytes from the %s port, but meets the "
                   "neighbour's instruction %" PRIu64 ", which stores %" PRId64 " of %" PRId64,
                   t->rows, t->bytes, sy_link_port_name((int)port), store->instruction, store->rows,
                   store->bytes);
  }
  if (store->pitch == self->state.link.pitch) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "a row of %" PRId64 " bytes takes %" PRId64 " in this chip's beats, and %" PRId64
                 " in its neighbour's",
                 t->bytes, self->state.link.pitch, store->pitch);
}

// Points the state at the rows of a transfer through a link, if the instruction is one.
static sy_status open_link(sy_interpreter *self, sy_error *error) {
  const sy_transfer *t = &self->instruction.transfer;
  const int64_t beat = self->state.geometry.bus_bytes;
  self->state.link.used = self->hazards.linked && sy_uses_link(&self->instruction);
  if (!self->state.link.used) return SY_OK;
  self->state.link.rows = NULL;
  self->state.link.pitch = sy_round_up(t->bytes, beat);
  const sy_link_port port = sy_port_of((uint64_t)t->dram);
  const int64_t last = t->dram + (t->rows - 1) * t->dram_pitch + t->bytes - 1;
  if (!self->ports.in[port]) {
    return sy_fail(error, SY_ERROR_INPUT, "no chip is on the %s port",
                   sy_link_port_name((int)port));
  }
  if (t->dram % beat != 0 || (t->rows > 1 && t->dram_pitch % beat != 0) ||
      last >> SY_LINK_PORT_BIT != t->dram >> SY_LINK_PORT_BIT) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "each row must start on a beat, and lie in the window of the %s port",
                   sy_link_port_name((int)port));
  }
  if (self->instruction.header.opcode == SY_OPCODE_LOAD) return open_load(self, port, error);
  return open_store(self, self->ports.out[port], error);
}

static sy_status run(sy_interpreter *self, sy_error *error) {
  const sy_instruction *instruction = &self->instruction;
  SY_TRY(open_link(self, error));
  if (self->progress.waits) return SY_OK;
  if (instruction->header.opcode == SY_OPCODE_STORE &&
      !sy_walk_footprint(instruction, &self->state.geometry, spares_program, &self->boot)) {
    return sy_fail(error, SY_ERROR_INPUT, "it writes over the program, which is fetched ahead");
  }
  SY_TRY(sy_hazards_add(&self->hazards, instruction, error));
  memset(self->state.counters, 0, sizeof self->state.counters);
  SY_TRY(sy_execute(&self->state, instruction, error));
  if (instruction->barrier.counting != SY_COUNTING_KEEP) {
    self->counting = instruction->barrier.counting == SY_COUNTING_START;
  }
  for (int i = 0; i < SY_COUNTER_COUNT && self->counting; i++) {
    self->progress.counters[i] += self->state.counters[i];
  }
  self->progress.wrapped_sums = self->state.wrapped_sums;
  return SY_OK;
}

sy_status sy_interpreter_step(sy_interpreter *interpreter, sy_effect *effect, sy_error *error) {
  sy_interpreted *progress = &interpreter->progress;
  sy_chip_state *state = &interpreter->state;
  const sy_header *header = &interpreter->instruction.header;
  if (effect) *effect = (sy_effect){0};
  if (interpreter->next_word == interpreter->boot.program_words) progress->done = true;
  if (!progress->done) progress->fault = fetch(interpreter);
  if (progress->fault != SY_FAULT_NONE) progress->done = true;
  if (progress->done) return SY_OK;

  state->recording = effect != NULL;
  state->writes.count = state->bytes.count = 0;
  const sy_status status = run(interpreter, error);
  if (status != SY_OK) {
    return sy_fail(error, status, "instruction %" PRIu64 " (%s, op %" PRId64 "): %s",
                   progress->instructions, sy_opcode_names[header->opcode], header->op,
                   error->message);
  }
  if (progress->waits) return SY_OK;
  interpreter->next_word += (uint64_t)header->words;
  progress->instructions++;
  if (effect) {
    *effect = (sy_effect){&interpreter->instruction, state->writes.items, state->writes.count,
                          state->bytes.items, state->bytes.count};
  }
  return SY_OK;
}

sy_status sy_interpret(const sy_geometry *geometry, const sy_boot *boot, sy_interpreted *progress,
                       sy_error *error) {
  sy_interpreter *interpreter = NULL;
  sy_status status = sy_interpreter_open(geometry, boot, &interpreter, error);
  if (!interpreter) return status;
  while (status == SY_OK && !interpreter->progress.done) {
    status = sy_interpreter_step(interpreter, NULL, error);
  }
  *progress = interpreter->progress;
  sy_interpreter_close(interpreter);
  return status;
}
