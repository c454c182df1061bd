// Who read and wrote which parts of one copy of a tensor. Its size is fixed: old accesses are
// merged, which can only add waits.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_SCOREBOARD_H
#define SY_HARNESS_COMPILER_SCHEDULE_SCOREBOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "harness/compiler/emit/emitter.h"
#include "harness/graph/rect.h"

#define SY_RECENT_ACCESSES 16

typedef struct {
  sy_rect rect;
  sy_stream stream;
  int64_t count;  // of its stream, this instruction included
} sy_tensor_access;

typedef struct {
  sy_tensor_access recent[SY_RECENT_ACCESSES];
  size_t count;  // ever recorded
  sy_rect older_rect;
  sy_dependencies older;
} sy_accesses;

// A zeroed scoreboard is empty.
typedef struct {
  sy_accesses reads, writes;
} sy_scoreboard;

// Raises `after` to the instructions that a new access must follow.
void sy_scoreboard_consult(const sy_scoreboard *scoreboard, sy_rect rect, bool writes,
                           sy_dependencies *after);
void sy_scoreboard_record(sy_scoreboard *scoreboard, sy_tensor_access access, bool writes);

#endif
