// What the files that make a mapping share.
#ifndef SY_HARNESS_COMPILER_BLOCK_MAPPER_H
#define SY_HARNESS_COMPILER_BLOCK_MAPPER_H

#include "harness/compiler/block/mapping.h"

enum { SY_SMALL_SHARE = 64 };  // a tensor below this share of the buffers' SRAM always comes first

typedef struct {
  const sy_kernel_graph *graph;
  const sy_target *target;
  unsigned tactics;
  sy_mapping *mapping;
  sy_error *error;
  int64_t bottom, limit;  // of the SRAM for buffers
  sy_allocator allocator;
  sy_blocking_cache *cache;
  double *time;              // by kernel: roughly when it starts, if none overlapped
  size_t *previous_product;  // by kernel; 0 if there is none
} sy_mapper;

// A filler is meant to finish late, so the next kernels must not wait for its addresses.
static inline size_t sy_end_of(const sy_mapper *p, size_t index) {
  const size_t end = index + (p->graph->kernels[index].filler ? SY_ISSUE_WINDOW / 2 : 0);
  return end < p->graph->kernel_count ? end : p->graph->kernel_count - 1;
}

// Finds the bytes and the live range of each tensor, and roughly when each kernel starts.
void sy_survey(sy_mapper *p);

// Sets `bottom` to the first free line. When they do not fit, the error says how much they need.
sy_status sy_pin_tensors(sy_mapper *p);

// Gives buffers to the other tensors that gain most by them.
sy_status sy_place_tensors(sy_mapper *p);

// As sy_allocator_find, for a live range that begins so many products before its first kernel.
bool sy_find_early(const sy_mapper *p, sy_live_range *range, int products);

#endif
