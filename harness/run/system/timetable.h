// When each ring of a system works. Programs are timed one set at a time, each from reset, and this
// puts them in order, as a host would that starts a set once its rows are there and its chips free.
#ifndef SY_HARNESS_RUN_SYSTEM_TIMETABLE_H
#define SY_HARNESS_RUN_SYSTEM_TIMETABLE_H

#include "harness/run/result.h"

#define SY_NO_RING (-1)

static inline int64_t sy_ring_number(int64_t stage, bool of_ffn) { return 2 * stage + of_ffn; }

// All that one ring does in a row for each microbatch, or a transfer, which takes two rings.
typedef struct {
  int64_t ring, from;  // the second is SY_NO_RING but for a transfer
  int64_t microbatches;
  sy_hops hops;  // in a row, for each microbatch
} sy_visit;

// Starts as {0}.
typedef struct {
  SY_ARRAY(sy_visit) visits;  // that are not settled yet, and all have equally many microbatches
  SY_ARRAY(uint64_t) cycles;  // by visit and microbatch
  SY_ARRAY(uint64_t) busy;    // by ring
  uint64_t end;               // of those that are settled
} sy_timetable;

// A visit with another number of microbatches waits for all before it.
sy_status sy_timetable_add(sy_timetable *table, sy_visit visit, int64_t microbatch, uint64_t cycles,
                           sy_run_result *result, sy_error *error);
// Moves `end` on, and adds to the result's turns, microbatches, hops and period.
sy_status sy_timetable_settle(sy_timetable *table, sy_run_result *result, sy_error *error);
void sy_timetable_free(sy_timetable *table);

#endif
