// Gives SRAM addresses to buffers whose live ranges, counted in kernels, are known in advance.
#ifndef SY_HARNESS_COMPILER_BLOCK_ALLOCATOR_H
#define SY_HARNESS_COMPILER_BLOCK_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

// A buffer's addresses, and the kernels during which it has them.
typedef struct {
  int64_t address, bytes;
  size_t from, until;  // nothing else may use the bytes during these kernels
  size_t first, last;  // the kernels that use them
} sy_live_range;

static inline bool sy_share_bytes(const sy_live_range *a, const sy_live_range *b) {
  return a->address < b->address + b->bytes && b->address < a->address + a->bytes;
}

typedef SY_ARRAY(sy_live_range) sy_live_ranges;

typedef struct {
  sy_live_ranges
      *periods;  // for each run of kernels: the live ranges that reach into it, by address
  size_t period_count;
  int64_t bottom, top;  // the addresses in use
} sy_allocator;

sy_status sy_allocator_open(sy_allocator *allocator, size_t kernel_count, int64_t bottom,
                            sy_error *error);
void sy_allocator_close(sy_allocator *allocator);

// Sets range->address to the lowest that is free. Fails if the live range would then pass `limit`.
bool sy_allocator_find(const sy_allocator *allocator, sy_live_range *range, int64_t limit);
sy_status sy_allocator_add(sy_allocator *allocator, const sy_live_range *range, sy_error *error);

// How many kernels must be complete before a live range's bytes are free. Ask once all are placed.
size_t sy_allocator_free_after(const sy_allocator *allocator, const sy_live_range *range);

#endif
