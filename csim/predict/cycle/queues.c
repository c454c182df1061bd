#include "csim/predict/cycle/queues.h"

#include "base/integers.h"

// Cycles in which a queue reads its next instruction and checks its waits.
enum { DISPATCH_TO_START = 3, START_TO_START = 2 };

void sy_queues_dispatch(sy_queues *queues, const sy_outline *outline, int64_t cycle) {
  sy_unit_queue *queue = &queues->units[outline->unit];
  const size_t slot = (size_t)queue->dispatched % SY_QUEUE_DEPTH;
  queue->entries[slot].index = queues->count++;
  queue->entries[slot].checked_at = cycle + DISPATCH_TO_START;
  queue->entries[slot].outline = *outline;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    queue->entries[slot].targets[unit] = queues->units[unit].dispatched - outline->waits[unit];
  }
  queue->dispatched++;
}

static void find_offer(sy_queues *queues, int unit, int64_t cycle) {
  const sy_unit_queue *queue = &queues->units[unit];
  const size_t slot = (size_t)queue->started % SY_QUEUE_DEPTH;
  const int64_t checked_at = sy_max(queue->entries[slot].checked_at, queue->next_at);
  if (checked_at > cycle) {
    queues->stale_at = sy_min(queues->stale_at, checked_at);
    return;
  }
  unsigned waits = 0;
  for (int other = 0; other < SY_UNIT_COUNT; other++) {
    waits |= (unsigned)(queues->units[other].retired < queue->entries[slot].targets[other])
             << other;
  }
  if (unit == SY_UNIT_MATMUL) queues->matmul_waits_for_load = waits >> SY_UNIT_LOAD & 1;
  if (!waits) queues->offers[unit] = &queue->entries[slot].outline;
}

void sy_queues_update(sy_queues *queues, unsigned started, unsigned retired, int64_t cycle) {
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    queues->units[unit].started += started >> unit & 1;
    queues->units[unit].retired += retired >> unit & 1;
    if (started >> unit & 1) queues->units[unit].next_at = cycle + START_TO_START;
  }
  int64_t oldest_index = INT64_MAX;
  queues->oldest = NULL;
  queues->executing = 0;
  queues->stale_at = INT64_MAX;
  queues->matmul_waits_for_load = false;
  for (int unit = 0; unit < SY_UNIT_COUNT; unit++) {
    const sy_unit_queue *queue = &queues->units[unit];
    const size_t slot = (size_t)queue->retired % SY_QUEUE_DEPTH;
    queues->offers[unit] = NULL;
    if (queue->started < queue->dispatched) find_offer(queues, unit, cycle + 1);
    queues->executing |= (unsigned)(queue->retired < queue->started) << unit;
    if (queue->retired < queue->dispatched && queue->entries[slot].index < oldest_index) {
      oldest_index = queue->entries[slot].index;
      queues->oldest = &queue->entries[slot].outline;
    }
  }
  queues->charged = queues->oldest;
  for (int unit = SY_UNIT_VECTOR; unit >= SY_UNIT_MATMUL; unit--) {
    const sy_unit_queue *queue = &queues->units[unit];
    if (!(queues->executing >> unit & 1)) continue;
    queues->charged = &queue->entries[(size_t)queue->retired % SY_QUEUE_DEPTH].outline;
  }
}
