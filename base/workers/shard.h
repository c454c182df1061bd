// A shard: one of N equal shares of a batch's tasks, for a machine of its own.
#ifndef SY_BASE_WORKERS_SHARD_H
#define SY_BASE_WORKERS_SHARD_H

#include <stdbool.h>
#include <stddef.h>

#include "base/options/arguments.h"

#define SY_MAX_SHARDS 100000

extern const sy_option_table sy_batch_options;  // --jobs --shard

typedef struct {
  size_t index, count;  // 0 of 1 is the whole batch
} sy_batch_shard;

// `jobs` is 0 when the option is not given, as the pool expects.
sy_status sy_batch_options_read(const sy_arguments *arguments, size_t *jobs, sy_batch_shard *shard,
                                sy_error *error);

// Tasks are dealt out in turn, because neighbours tend to cost alike.
static inline bool sy_shard_owns(sy_batch_shard shard, size_t task) {
  return task % shard.count == shard.index;
}

#endif
