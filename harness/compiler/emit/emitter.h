// Collects instructions with what each must follow, and sends them on in the order in which they
// are expected to start. That moves a load far ahead of the work that needs it.
#ifndef SY_HARNESS_COMPILER_EMIT_EMITTER_H
#define SY_HARNESS_COMPILER_EMIT_EMITTER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/integers.h"
#include "golden/isa/instruction.h"
#include "harness/compiler/target.h"

// A stream keeps its order. The load unit has two, so that a load which waits for a result does
// not hold back the ones that only wait for room.
typedef enum {
  SY_STREAM_PREFETCH,
  SY_STREAM_LOAD,
  SY_STREAM_MATMUL,
  SY_STREAM_VECTOR,
  SY_STREAM_STORE,
  SY_STREAM_COUNT
} sy_stream;

// What an instruction must follow: the first count[s] instructions of each stream s.
typedef struct {
  int64_t count[SY_STREAM_COUNT];
} sy_dependencies;

static inline void sy_depend_on(sy_dependencies *dependencies, sy_stream stream, int64_t count) {
  dependencies->count[stream] = sy_max(dependencies->count[stream], count);
}

static inline void sy_depend_on_all(sy_dependencies *dependencies, const sy_dependencies *other) {
  for (int s = 0; s < SY_STREAM_COUNT; s++)
    sy_depend_on(dependencies, (sy_stream)s, other->count[s]);
}

// The part of an instruction that its unit reads.
typedef union {
  sy_transfer transfer;
  sy_matmul matmul;
  struct {
    sy_vector vector;
    const sy_step *steps;  // must outlast the emitter
    sy_operand out, low, high, in[SY_MAX_INPUTS];
  };
} sy_body;

typedef struct sy_emitter sy_emitter;

// Returns NULL when there is no memory. `times` is NULL, or as for sy_compile_plan.
sy_emitter *sy_emitter_open(const sy_target *target, const sy_sink *sink, int64_t *times,
                            sy_error *error);
void sy_emitter_close(sy_emitter *emitter);

// Appends an instruction that starts once `after` has retired, and keeps its unit busy for about
// `cycles`. The caller fills in the body before its next call.
sy_body *sy_emitter_add(sy_emitter *emitter, sy_stream stream, size_t op,
                        const sy_dependencies *after, int64_t cycles);

// Places a transfer through a link in the program. A link holds it up, and no wait field does.
typedef struct {
  sy_stream stream;       // of the one that must come before it,
  int64_t count;          // which is the count-th there
  int64_t store, cycles;  // it is expected to start this long after that store does, or later
} sy_link_order;

// For the next instruction that is added.
void sy_emitter_order_link(sy_emitter *emitter, sy_link_order link_order);

// Whether instructions may stand for several, and for how many those that are added next do.
bool sy_emitter_takes_repeats(const sy_emitter *emitter);
void sy_emitter_repeat(sy_emitter *emitter, int64_t times);

int64_t sy_emitter_count(const sy_emitter *emitter, sy_stream stream);

// Estimates, in cycles: when a stream can start its next instruction, given what that must follow.
int64_t sy_emitter_free_time(const sy_emitter *emitter, sy_stream stream);
int64_t sy_emitter_ready_time(const sy_emitter *emitter, sy_stream stream,
                              const sy_dependencies *after);

// An estimate of when everything that was sent has retired, with the repeats that were left out.
int64_t sy_emitter_whole_time(const sy_emitter *emitter);

// Both send on everything that was added.
void sy_emitter_flush(sy_emitter *emitter);
void sy_emitter_barrier(sy_emitter *emitter, sy_counting counting);

// The sink's first failure, which is explained in the error given to sy_emitter_open. The sink gets
// nothing after it.
sy_status sy_emitter_status(const sy_emitter *emitter);

#endif
