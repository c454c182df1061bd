// First fit. Filed by period, a live range costs the same to place in a graph of any length.
#include "harness/compiler/block/allocator.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

enum {
  PERIOD_KERNELS = 32,
  PERIODS_SEARCHED = 8,  // for a previous owner; no work overlaps across that many kernels
};

sy_status sy_allocator_open(sy_allocator *allocator, size_t kernel_count, int64_t bottom,
                            sy_error *error) {
  const size_t count = kernel_count / PERIOD_KERNELS + 1;
  *allocator = (sy_allocator){calloc(count, sizeof *allocator->periods), count, bottom, bottom};
  return allocator->periods ? SY_OK : sy_out_of_memory(error);
}

void sy_allocator_close(sy_allocator *allocator) {
  for (size_t i = 0; allocator->periods && i < allocator->period_count; i++)
    free(allocator->periods[i].items);
  free(allocator->periods);
  allocator->periods = NULL;
}

// Moves the live range above whatever is in its way, and says whether it moved.
static bool step_over(const sy_live_ranges *period, sy_live_range *range) {
  const int64_t before = range->address;
  for (size_t i = 0; i < period->count; i++) {
    const sy_live_range *other = &period->items[i];
    if (other->address >= range->address + range->bytes) break;
    if (other->from <= range->until && range->from <= other->until &&
        sy_share_bytes(range, other)) {
      range->address = other->address + other->bytes;
    }
  }
  return range->address != before;
}

static sy_status insert(sy_live_ranges *period, const sy_live_range *range, sy_error *error) {
  SY_TRY(SY_RESERVE(period, period->count + 1, error));
  size_t at = period->count;
  while (at > 0 && period->items[at - 1].address > range->address) at--;
  memmove(&period->items[at + 1], &period->items[at], (period->count++ - at) * sizeof *range);
  period->items[at] = *range;
  return SY_OK;
}

bool sy_allocator_find(const sy_allocator *allocator, sy_live_range *range, int64_t limit) {
  const size_t first = range->from / PERIOD_KERNELS;
  const size_t count = range->until / PERIOD_KERNELS - first + 1;
  range->address = allocator->bottom;
  for (size_t i = 0, clear = 0; clear < count; i = (i + 1) % count) {
    clear = step_over(&allocator->periods[first + i], range) ? 1 : clear + 1;
    if (range->bytes > limit - range->address) return false;
  }
  return true;
}

sy_status sy_allocator_add(sy_allocator *allocator, const sy_live_range *range, sy_error *error) {
  for (size_t p = range->from / PERIOD_KERNELS; p <= range->until / PERIOD_KERNELS; p++) {
    SY_TRY(insert(&allocator->periods[p], range, error));
  }
  allocator->top = sy_max(allocator->top, range->address + range->bytes);
  return SY_OK;
}

size_t sy_allocator_free_after(const sy_allocator *allocator, const sy_live_range *range) {
  const size_t own = range->first / PERIOD_KERNELS;
  size_t free_after = own > PERIODS_SEARCHED ? (own - PERIODS_SEARCHED) * PERIOD_KERNELS : 0;
  for (size_t p = own + 1; p-- > 0 && free_after < (p + 1) * PERIOD_KERNELS;) {
    const sy_live_ranges *period = &allocator->periods[p];
    for (size_t i = 0; i < period->count; i++) {
      const sy_live_range *other = &period->items[i];
      if (other->address >= range->address + range->bytes) break;
      if (other->last < range->first && other->last >= free_after && sy_share_bytes(range, other)) {
        free_after = other->last + 1;
      }
    }
  }
  return free_after;
}
