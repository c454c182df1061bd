// Runs one microbatch of a segment on a ring, and puts its chips' results in their places in the
// whole graph's. Where several chips have the same result, they must agree.
#ifndef SY_HARNESS_RUN_SYSTEM_SHARDS_H
#define SY_HARNESS_RUN_SYSTEM_SHARDS_H

#include "harness/compiler/shard/shard.h"
#include "harness/run/system/sets.h"

// The request's ring has only its size. `handed_on` takes the segment's last result, if that is for
// the next segment.
sy_status sy_run_shards(sy_sets *sets, const sy_shard_request *request, int64_t first_chip,
                        int32_t *handed_on, uint64_t *cycles, sy_error *error);

#endif
