// Roughly when a program's instructions start and retire, if each takes the time that it would
// alone. It orders the compiler's instructions, and cuts a sample. No reported figure comes from
// it.
#ifndef SY_CSIM_PREDICT_CLOCKS_H
#define SY_CSIM_PREDICT_CLOCKS_H

#include "base/integers.h"
#include "golden/isa/instruction.h"

// Starts as {0}.
typedef struct {
  int64_t count[SY_UNIT_COUNT];                    // instructions so far
  int64_t retired[SY_UNIT_COUNT][SY_QUEUE_DEPTH];  // when each unit's latest ones do
  int64_t free_time[SY_UNIT_COUNT], dispatched, end;
} sy_clocks;

// An instruction's cycles.
typedef struct {
  int64_t words, fetch;  // to be read, and of the DRAM
  int64_t busy;          // of its unit, and of the DRAM if it is a transfer
  int64_t latency;       // from then to its retirement
} sy_duration;

// When the instruction that is `distance` before a unit's latest retires.
static inline int64_t sy_clocks_retired(const sy_clocks *clocks, sy_unit unit, int64_t distance) {
  const int64_t index = clocks->count[unit] - 1 - distance;
  return index < 0 || distance >= SY_QUEUE_DEPTH ? 0
                                                 : clocks->retired[unit][index % SY_QUEUE_DEPTH];
}

// Adds an instruction whose waits end at `ready`, and returns when it starts. It is first fetched,
// and then waits for room in its queue, which holds up every unit. Fetches, loads and stores that
// meet share the DRAM.
static inline int64_t sy_clocks_add(sy_clocks *clocks, sy_unit unit, int64_t ready,
                                    sy_duration takes) {
  int64_t *free_time = clocks->free_time;
  int64_t *retired = &clocks->retired[unit][clocks->count[unit]++ % SY_QUEUE_DEPTH];
  if (free_time[SY_UNIT_LOAD] > clocks->dispatched) free_time[SY_UNIT_LOAD] += takes.fetch;
  clocks->dispatched = sy_max(clocks->dispatched + sy_max(takes.fetch, takes.words), *retired);
  const int64_t start = sy_max(sy_max(ready, free_time[unit]), clocks->dispatched);
  free_time[unit] = start + takes.busy;
  if (unit == SY_UNIT_LOAD || unit == SY_UNIT_STORE) {
    const sy_unit other = unit == SY_UNIT_LOAD ? SY_UNIT_STORE : SY_UNIT_LOAD;
    const int64_t shared = sy_clamp(free_time[other] - start, 0, takes.busy);
    free_time[unit] += shared;
    free_time[other] += shared;
  }
  *retired = free_time[unit] + takes.latency;
  clocks->end = sy_max(clocks->end, *retired);
  return start;
}

#endif
