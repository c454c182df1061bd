// Runs a program one whole instruction at a time, in program order and with no notion of cycles.
// This is what the chip must appear to do.
//
// The chip runs its four units at once, so it agrees only on a program that is free of hazards.
// The interpreter finds them byte by byte, and fails with SY_ERROR_INPUT on:
//  - a race: two units touch one byte, at least one writes it, and no wait or barrier orders them;
//  - a read of SRAM, accumulators or a table that nothing has written;
//  - a vector instruction that reads what it writes, other than in place;
//  - a store over the program;
//  - a transfer through a link that breaks the rules of golden/isa/links.h.
#ifndef SY_GOLDEN_INTERPRETER_INTERPRETER_H
#define SY_GOLDEN_INTERPRETER_INTERPRETER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "golden/isa/geometry.h"
#include "golden/isa/instruction.h"
#include "golden/isa/links.h"
#include "golden/isa/memory.h"

typedef struct {
  uint8_t *dram;  // changed in place; an access past dram_bytes is a bus error
  size_t dram_bytes;
  uint64_t program_address, program_words;
  bool counters_wait;  // the program starts the counters with a barrier
} sy_boot;

typedef struct {
  bool done;
  sy_fault fault;         // the instruction at fault has had no effect
  uint64_t instructions;  // that have run, barriers included: the index of the one at fault
  uint64_t counters[SY_COUNTER_COUNT];  // those for which sy_is_architectural holds
  uint64_t wrapped_sums;
  size_t received[SY_PORT_COUNT];  // loads from each port
  bool waits;                      // the next instruction is one more, and its store has not run
  sy_link_port port;               // of that load
} sy_interpreted;

// Whether the program alone decides a counter, whatever the timing and the widths of the ports.
bool sy_is_architectural(sy_counter counter);

// Runs a whole program. A fault is no failure of the call: look at progress->fault.
sy_status sy_interpret(const sy_geometry *geometry, const sy_boot *boot, sy_interpreted *progress,
                       sy_error *error);

// The rest is for those who watch each instruction.
typedef struct sy_interpreter sy_interpreter;

typedef struct {
  sy_memory memory;
  uint64_t address;
  size_t count;
  size_t offset;  // of its values in the effect's bytes
} sy_write;

// What one instruction did. It is valid until the next step.
typedef struct {
  const sy_instruction *instruction;  // NULL if none ran
  const sy_write *writes;             // in order. A matmul writes each accumulator row once, whole
  size_t write_count;
  const uint8_t *bytes;
  size_t byte_count;
} sy_effect;

sy_status sy_interpreter_open(const sy_geometry *geometry, const sy_boot *boot,
                              sy_interpreter **interpreter, sy_error *error);
void sy_interpreter_close(sy_interpreter *interpreter);  // also after a failure

// One store through a link.
typedef struct {
  uint64_t instruction;  // its index in the sender's program
  int64_t rows, bytes;
  int64_t pitch;  // a row's bytes in whole beats
  size_t offset;  // in the stream's bytes
} sy_message;

// All that has been sent one way through a link. Zeros fill a row's last beat.
typedef struct {
  SY_ARRAY(sy_message) messages;
  SY_ARRAY(uint8_t) bytes;
} sy_link_stream;

typedef struct {
  const sy_link_stream *in[SY_PORT_COUNT];  // NULL for a port without a neighbour
  sy_link_stream *out[SY_PORT_COUNT];       // NULL drops what is sent
} sy_link_streams;

// Gives the chip a link unit, before its first step. A store through a link has no writes.
void sy_interpreter_link(sy_interpreter *interpreter, const sy_link_streams *ports);

// Runs the next instruction, unless it waits for a link. `effect` may be NULL.
sy_status sy_interpreter_step(sy_interpreter *interpreter, sy_effect *effect, sy_error *error);

const sy_interpreted *sy_interpreter_progress(const sy_interpreter *interpreter);
const uint8_t *sy_interpreter_memory(const sy_interpreter *interpreter, sy_memory memory);

// W(k, j) of a matmul instruction, however it is stored.
int32_t sy_matmul_weight(const sy_matmul *matmul, const uint8_t *sram, int64_t k, int64_t j);

#endif
