// Each unit's instructions from dispatch to retirement, and the state that a cycle is counted
// under: sequencer.sv, unit_queue.sv, cycle_op.sv and cycle_state.sv.
#ifndef SY_CSIM_PREDICT_CYCLE_QUEUES_H
#define SY_CSIM_PREDICT_CYCLE_QUEUES_H

#include "csim/predict/outline.h"

typedef struct {
  int64_t dispatched, started, retired;
  int64_t next_at;  // the first cycle for the next start
  struct {
    int64_t index;  // in the program
    int64_t targets[SY_UNIT_COUNT];
    int64_t checked_at;  // the first cycle in which it could start, were it the only one
    sy_outline outline;
  } entries[SY_QUEUE_DEPTH];
} sy_unit_queue;

// Starts as zeros, but for `stale_at`.
typedef struct {
  // sy_queues_update derives these from the queues.
  const sy_outline *offers[SY_UNIT_COUNT];  // whose waits are over; they stay until they retire
  const sy_outline *oldest;                 // NULL when everything has retired
  const sy_outline *charged;                // with a cycle in which no row enters; NULL likewise
  unsigned executing;                       // a bit for each unit
  bool matmul_waits_for_load;
  int64_t stale_at;  // the cycle in which these change by themselves, or INT64_MAX

  int64_t count;
  sy_unit_queue units[SY_UNIT_COUNT];
} sy_queues;

static inline bool sy_queues_have_room(const sy_queues *queues, sy_unit unit) {
  if (unit == SY_NO_UNIT) return !queues->oldest;
  return queues->units[unit].dispatched - queues->units[unit].retired < SY_QUEUE_DEPTH;
}

void sy_queues_dispatch(sy_queues *queues, const sy_outline *outline, int64_t cycle);

// Ends `cycle`, in which units started and retired, a bit for each. Call it also after a dispatch,
// and when the next cycle is `stale_at`.
void sy_queues_update(sy_queues *queues, unsigned started, unsigned retired, int64_t cycle);

// The state of a cycle in which no matmul has rows yet to enter. `traffic` is the oldest load's.
static inline sy_state sy_waiting_state(const sy_queues *queues, sy_traffic traffic) {
  const sy_state fetch =
      traffic == SY_TRAFFIC_ACTIVATIONS ? SY_STATE_INPUT_FETCH : SY_STATE_WEIGHT_FETCH;
  const bool loading = queues->executing >> SY_UNIT_LOAD & 1;
  if (loading && queues->matmul_waits_for_load) return fetch;
  if (queues->executing >> SY_UNIT_VECTOR & 1) return SY_STATE_VECTOR;
  if (queues->executing >> SY_UNIT_MATMUL & 1) return SY_STATE_DRAIN;
  if (loading) return fetch;
  return queues->executing ? SY_STATE_DRAIN : SY_STATE_IDLE;
}

#endif
