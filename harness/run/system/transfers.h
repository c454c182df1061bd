// Sets of programs that only move bytes between chips. Each checks that they arrive as they left.
#ifndef SY_HARNESS_RUN_SYSTEM_TRANSFERS_H
#define SY_HARNESS_RUN_SYSTEM_TRANSFERS_H

#include "harness/run/system/sets.h"

typedef struct {
  int64_t stage;
  bool of_ffn;
} sy_ring_id;

// `bytes` are NULL in a prediction.

// Chip i of the ring has the bytes from bounds[i] up to bounds[i + 1], and then each has all.
sy_status sy_gather_bytes(sy_sets *sets, sy_ring_id ring, const void *bytes, const int64_t *bounds,
                          uint64_t *cycles, sy_error *error);

// Every chip of `from` has the bytes. Those that face a chip of `to` each send it a part, which
// takes *sending cycles, and then `to` gathers the parts.
sy_status sy_transfer_bytes(sy_sets *sets, sy_ring_id from, sy_ring_id to, const void *bytes,
                            int64_t count, uint64_t *sending, uint64_t *gathering, sy_error *error);

#endif
