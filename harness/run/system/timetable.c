#include "harness/run/system/timetable.h"

#include <stdlib.h>

typedef struct {
  size_t next;  // visit
  uint64_t ready;
  sy_hops hops;  // on the longest path to that time
} batch_state;

typedef struct {
  uint64_t free_time;
  sy_hops hops;    // likewise
  int64_t unsent;  // microbatches that it is done with
} ring;

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

static sy_hops both(sy_hops a, sy_hops b) {
  return (sy_hops){a.count + b.count, a.cycles + b.cycles};
}

// Microbatches keep their order. A ring passes one on before it begins another, or its neighbour
// would wait for that too.
static uint64_t earliest_start(const sy_timetable *table, const batch_state *all, const ring *rings,
                               int64_t index) {
  const batch_state *own = &all[index];
  if (own->next == table->visits.count || (index > 0 && own[-1].next == own->next))
    return UINT64_MAX;
  const sy_visit *visit = &table->visits.items[own->next];
  const uint64_t start = later(own->ready, rings[visit->ring].free_time);
  if (visit->from != SY_NO_RING) return later(start, rings[visit->from].free_time);
  return rings[visit->ring].unsent > 0 ? UINT64_MAX : start;
}

static void count_unsent(const sy_timetable *table, const batch_state *own, ring *rings,
                         int change) {
  const int64_t from = own->next > 0 && own->next < table->visits.count
                           ? table->visits.items[own->next].from
                           : SY_NO_RING;
  if (from != SY_NO_RING) rings[from].unsent += change;
}

static sy_status take_turns(sy_timetable *table, batch_state *all, ring *rings,
                            sy_run_result *result, sy_error *error) {
  const int64_t count = table->visits.items[0].microbatches;
  const uint64_t begin = table->end;
  const sy_hops earlier_hops = result->hops;
  for (size_t left = table->cycles.count; left > 0; left--) {
    int64_t first = 0;
    uint64_t start = UINT64_MAX;
    for (int64_t i = 0; i < count; i++) {
      const uint64_t time = earliest_start(table, all, rings, i);
      if (time < start) first = i;
      if (time < start) start = time;
    }
    batch_state *own = &all[first];
    const sy_visit *visit = &table->visits.items[own->next];
    const uint64_t cycles = table->cycles.items[own->next * (size_t)count + (size_t)first];
    const bool sends = visit->from != SY_NO_RING;
    const int64_t shown = sends ? visit->from : visit->ring;
    SY_TRY(SY_PUSH(&result->turns,
                   ((sy_turn){shown / 2, first, shown % 2, sends, begin + start, cycles}), error));
    const ring *awaited = &rings[rings[shown].free_time == start ? shown : visit->ring];
    own->hops = both(own->ready == start ? own->hops : awaited->hops, visit->hops);
    rings[visit->ring].hops = rings[shown].hops = own->hops;
    own->ready = rings[visit->ring].free_time = rings[shown].free_time = start + cycles;
    table->busy.items[visit->ring] += cycles;
    if (sends) table->busy.items[visit->from] += cycles;
    count_unsent(table, own, rings, -1);
    own->next++;
    count_unsent(table, own, rings, 1);
    table->end = later(table->end, begin + own->ready);
    if (table->end == begin + own->ready) result->hops = both(earlier_hops, own->hops);
  }
  return SY_OK;
}

sy_status sy_timetable_settle(sy_timetable *table, sy_run_result *result, sy_error *error) {
  if (table->visits.count == 0) return SY_OK;
  const int64_t count = table->visits.items[0].microbatches;
  batch_state *all = calloc((size_t)count, sizeof *all);
  ring *rings = calloc(table->busy.count, sizeof *rings);
  const sy_status status =
      all && rings ? take_turns(table, all, rings, result, error) : sy_out_of_memory(error);
  free(all);
  free(rings);
  table->visits.count = table->cycles.count = 0;
  result->microbatches = sy_max(result->microbatches, count);
  for (size_t i = 0; i < table->busy.count; i++) {
    result->period_cycles = later(result->period_cycles, table->busy.items[i]);
  }
  return status;
}

sy_status sy_timetable_add(sy_timetable *table, sy_visit visit, int64_t microbatch, uint64_t cycles,
                           sy_run_result *result, sy_error *error) {
  if (table->visits.count > 0 && table->visits.items[0].microbatches != visit.microbatches) {
    SY_TRY(sy_timetable_settle(table, result, error));
  }
  while (table->busy.count <= (size_t)sy_max(visit.ring, visit.from))
    SY_TRY(SY_PUSH(&table->busy, 0, error));
  sy_visit *last = table->visits.count > 0 ? &table->visits.items[table->visits.count - 1] : NULL;
  if (!last || last->ring != visit.ring || last->from != visit.from) {
    for (int64_t i = 0; i < visit.microbatches; i++) SY_TRY(SY_PUSH(&table->cycles, 0, error));
    SY_TRY(SY_PUSH(&table->visits, visit, error));
  } else if (microbatch == 0) {
    last->hops = both(last->hops, visit.hops);
  }
  table->cycles.items[table->cycles.count - (size_t)(visit.microbatches - microbatch)] += cycles;
  return SY_OK;
}

void sy_timetable_free(sy_timetable *table) {
  free(table->visits.items);
  free(table->cycles.items);
  free(table->busy.items);
}
