// Who read and wrote which parts of one copy of a tensor. Its size is fixed: old accesses are
// merged, which can only add waits.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_SCOREBOARD_H
#define SY_HARNESS_COMPILER_SCHEDULE_SCOREBOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "harness/compiler/emit/emitter.h"
#include "harness/graph/area.h"

#define SY_RECENT_TOUCHES 16

typedef struct {
  sy_area area;
  sy_stream stream;
  int64_t count;  // of its stream, this instruction included
} sy_touch;

typedef struct {
  sy_touch recent[SY_RECENT_TOUCHES];
  size_t count;  // ever recorded
  sy_area older_area;
  sy_marks older;
} sy_touches;

// A zeroed history is empty.
typedef struct {
  sy_touches reads, writes;
} sy_history;

// Raises `after` to the instructions that a new access must follow.
void sy_history_consult(const sy_history *history, sy_area area, bool writes, sy_marks *after);
void sy_history_record(sy_history *history, sy_touch touch, bool writes);

#endif
