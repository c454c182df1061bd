// First fit over lifetimes. Claims are filed by period, so that placing one costs the same in a
// graph of any length.
#include "harness/compiler/block/allocator.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

enum {
  PERIOD_NODES = 32,
  PERIODS_SEARCHED = 8,  // for a previous owner; no work overlaps across that many nodes
};

sy_status sy_sram_arena_open(sy_sram_arena *arena, size_t node_count, int64_t bottom,
                             sy_error *error) {
  const size_t count = node_count / PERIOD_NODES + 1;
  *arena = (sy_sram_arena){calloc(count, sizeof *arena->periods), count, bottom, bottom};
  return arena->periods ? SY_OK : sy_out_of_memory(error);
}

void sy_sram_arena_close(sy_sram_arena *arena) {
  for (size_t i = 0; arena->periods && i < arena->period_count; i++) free(arena->periods[i].items);
  free(arena->periods);
  arena->periods = NULL;
}

static bool share_bytes(const sy_claim *a, const sy_claim *b) {
  return a->address < b->address + b->bytes && b->address < a->address + a->bytes;
}

// Moves the claim above whatever is in its way, and says whether it moved.
static bool step_over(const sy_claims *period, sy_claim *claim) {
  const int64_t before = claim->address;
  for (size_t i = 0; i < period->count; i++) {
    const sy_claim *other = &period->items[i];
    if (other->address >= claim->address + claim->bytes) break;
    if (other->from <= claim->last && claim->from <= other->last && share_bytes(claim, other)) {
      claim->address = other->address + other->bytes;
    }
  }
  return claim->address != before;
}

static sy_status insert(sy_claims *period, const sy_claim *claim, sy_error *error) {
  SY_TRY(SY_RESERVE(period, period->count + 1, error));
  size_t at = period->count;
  while (at > 0 && period->items[at - 1].address > claim->address) at--;
  memmove(&period->items[at + 1], &period->items[at], (period->count++ - at) * sizeof *claim);
  period->items[at] = *claim;
  return SY_OK;
}

bool sy_sram_arena_find(const sy_sram_arena *arena, sy_claim *claim, int64_t limit) {
  const size_t first = claim->from / PERIOD_NODES;
  const size_t count = claim->last / PERIOD_NODES - first + 1;
  claim->address = arena->bottom;
  for (size_t i = 0, clear = 0; clear < count; i = (i + 1) % count) {
    clear = step_over(&arena->periods[first + i], claim) ? 1 : clear + 1;
    if (claim->bytes > limit - claim->address) return false;
  }
  return true;
}

sy_status sy_sram_arena_add(sy_sram_arena *arena, const sy_claim *claim, sy_error *error) {
  for (size_t p = claim->from / PERIOD_NODES; p <= claim->last / PERIOD_NODES; p++) {
    SY_TRY(insert(&arena->periods[p], claim, error));
  }
  arena->top = sy_max(arena->top, claim->address + claim->bytes);
  return SY_OK;
}

size_t sy_sram_arena_gate(const sy_sram_arena *arena, const sy_claim *claim) {
  const size_t own = claim->first / PERIOD_NODES;
  size_t gate = own > PERIODS_SEARCHED ? (own - PERIODS_SEARCHED) * PERIOD_NODES : 0;
  for (size_t p = own + 1; p-- > 0 && gate < (p + 1) * PERIOD_NODES;) {
    const sy_claims *period = &arena->periods[p];
    for (size_t i = 0; i < period->count; i++) {
      const sy_claim *other = &period->items[i];
      if (other->last < claim->first && other->last >= gate && share_bytes(claim, other)) {
        gate = other->last + 1;
      }
    }
  }
  return gate;
}
