// What is settled before the first instruction: which tensors stay in SRAM and where, and how each
// kernel is cut up. From its lowest address, SRAM holds the pinned tensors, the buffers and the
// ring.
#ifndef SY_HARNESS_COMPILER_BLOCK_MAPPING_H
#define SY_HARNESS_COMPILER_BLOCK_MAPPING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "harness/compiler/block/allocator.h"
#include "harness/compiler/block/blocking.h"

typedef enum {
  SY_STREAMED,  // lives in DRAM, and passes through the ring or a kernel's reuse buffers
  SY_RESIDENT,  // has a buffer from its first kernel to its last
  SY_PINNED,    // placed before the counters start, and fetched after they stop
} sy_residency;

// Departures from the usual mapping. Each helps some graphs on some machines, as only a schedule
// shows.
typedef enum {
  SY_TACTIC_SMALL_RING = 1,    // leave more of the SRAM to tensors and reuse buffers
  SY_TACTIC_SPILL_EARLY = 2,   // spill a tensor rather than have its first kernel stall for room
  SY_TACTIC_WHOLE_ROWS = 4,    // never split a product's rows just to overlap vector kernels
  SY_TACTIC_SPARE_EIGHTH = 8,  // keep this much of the buffers' SRAM from large tensors
  SY_TACTIC_SPARE_HALF = 16,
  SY_TACTIC_END = 32,  // of those for any graph. The next two are for the many bands of a network
  SY_TACTIC_SHORT_LEADS = 32,    // begin live ranges only a little early, so that more find room
  SY_TACTIC_RESULTS_FIRST = 64,  // load weights again rather than spill a temporary
  // Its multiples take the second best size of block, the third and so on, as far as they are
  // close.
  SY_TACTIC_RUNNER_UP = 128,
} sy_tactic;

typedef struct {
  sy_residency residency;
  sy_rect rect;       // around the bytes that kernels access; no rows if none does
  int64_t use_bytes;  // that would cross the bus if it were streamed, roughly
  bool feeds_array;
  bool has_aliases;
  bool per_row;  // its columns stand for the rows of other kernels
  int64_t pitch;
  sy_live_range range;
  size_t free_after;  // kernels that must be complete before it takes its place
} sy_tensor_mapping;

typedef struct {
  sy_blocking blocking;
  sy_live_range range;  // A's reuse buffers, then W's
  size_t free_after;
  bool drains_slowly;  // a product whose steps take much longer than its sums
  // For a kernel without a product: the next that has one, and the rows that it needs at a time.
  // They are this kernel's columns when it is `sideways`.
  size_t consumer;
  int64_t grain;
  bool sideways;
} sy_kernel_mapping;

typedef struct {
  sy_tensor_mapping *tensors;
  sy_kernel_mapping *kernels;
  int64_t ring_address;  // the ring ends with the SRAM
  int64_t task_bytes;
  size_t first_product, last_product;  // kernel_count if there is none
} sy_mapping;

// Fails when the pinned tensors do not fit. The caller frees the mapping, also after a failure.
// `cache` may be NULL, or come from other graphs on the same machine.
sy_status sy_mapping_make(const sy_kernel_graph *graph, const sy_target *target, unsigned tactics,
                          sy_blocking_cache *cache, sy_mapping *mapping, sy_error *error);
void sy_mapping_free(sy_mapping *mapping);

#endif
