// The writes that one instruction still owes. The chip may make them in pieces of any size and in
// any order, except that the values of one byte come in the interpreter's order.
#ifndef SY_HARNESS_CHECK_LOCKSTEP_PENDING_H
#define SY_HARNESS_CHECK_LOCKSTEP_PENDING_H

#include "base/arena.h"
#include "base/integers.h"
#include "csim/bus/events.h"
#include "golden/interpreter/interpreter.h"
#include "harness/check/lockstep/divergence.h"

typedef struct {
  sy_instruction instruction;
  uint64_t index;  // in the program
  size_t message;  // of a load from a link: its place among those of its port
  sy_write *writes;
  size_t write_count, first_open;  // the writes before first_open have been seen in full
  uint8_t *bytes;
  bool may_skip;  // a bus error may drop writes, so a byte may take any value that it is still owed
  bool *seen;     // for each of the bytes
  sy_arena arena;
} sy_pending;

// Which tile and row of a matmul one of its writes is for.
typedef struct {
  int64_t col_tile, k_tile, row;
} sy_tile_row;

// The chip writes each accumulator row once for each K tile, unless the sums stay in its PEs.
static inline int64_t sy_writes_of_a_row(const sy_matmul *matmul, const sy_geometry *geometry) {
  return geometry->output_stationary ? 1 : sy_ceil_div(matmul->k, geometry->rows);
}

// Takes the effect of the interpreter's latest step. Free its arena also after a failure.
sy_status sy_pending_open(sy_pending *pending, const sy_interpreter *interpreter,
                          const sy_effect *effect, const sy_geometry *geometry, sy_error *error);

// One byte, and the write that owes it.
typedef struct {
  sy_memory memory;
  uint64_t address;
  const sy_write *write;  // NULL if none does
} sy_expected_byte;

// Ticks off the bytes of a write event. Returns false at the first that is wrong or not owed.
bool sy_pending_match(sy_pending *pending, const sy_event *event, sy_expected_byte *wrong);

// Returns false if a byte is still owed.
bool sy_pending_complete(const sy_pending *pending, sy_expected_byte *missing);

// divergence.c explains a byte that the event got wrong, or that was still owed when the event
// retired the instruction. `graph` names the ops, and may be NULL. Returns SY_ERROR_HARDWARE.
sy_status sy_divergence_explain(const sy_pending *pending, const sy_event *event,
                                const sy_expected_byte *byte, const sy_geometry *geometry,
                                const sy_kernel_graph *graph, sy_divergence *divergence,
                                sy_error *error);

#endif
