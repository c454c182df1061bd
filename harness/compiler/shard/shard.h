// The compiler's first pass for a system: one chip's operators, for one microbatch of one segment.
//
// Every linear is cut by columns, and attention by heads. A chip's columns stay its own through
// what works on each element, and the ring gathers them where whole rows are needed. No sum is cut,
// so every bit is that of one chip.
#ifndef SY_HARNESS_COMPILER_SHARD_SHARD_H
#define SY_HARNESS_COMPILER_SHARD_SHARD_H

#include "harness/compiler/shard/segments.h"

typedef struct {
  const sy_operator_graph *whole;
  const sy_segment *segment;
  sy_microbatch part;
  sy_ring_place ring;
  int64_t array_cols;
  const int32_t *handed;  // all rows of what the segment before gave; NULL without data
} sy_shard_request;

// An output or a cache of a shard, and where it lies in the whole graph's.
typedef struct {
  sy_value own, whole;  // `whole` is none for what the segment hands to the next
  int64_t first_row, first_kv_head;
} sy_shard_result;

// It borrows from the whole graph. Its caches have zeroed data, for the caller to fill.
typedef struct {
  sy_operator_graph graph;
  SY_ARRAY(sy_shard_result) results;
} sy_shard;

// `shard` starts as {0}, and is freed also after a failure. A ring of several chips may have at
// most as many as an attention has heads or a matmul columns, and takes no latent attention.
sy_status sy_shard_make(const sy_shard_request *request, sy_shard *shard, sy_error *error);
void sy_shard_free(sy_shard *shard);

#endif
