// A model in the cache: a library, and a manifest that holds its hash. The manifest is published
// last, and an entry that does not match it counts as absent.
#ifndef SY_CSIM_VERILATOR_ENTRY_H
#define SY_CSIM_VERILATOR_ENTRY_H

#include "csim/verilator/cache.h"

// Starts as {0}.
typedef struct {
  sy_path library, manifest, log;  // the last is kept only for a spec that wants warnings
  char verilator[32];              // the version that made it
  sy_cache_lock lock;
} sy_cache_entry;

// Whether the entry is there, and whole. Either way its paths are set, and it is locked for use.
bool sy_cache_entry_find(const sy_cache *cache, const sy_digest *key, sy_cache_entry *entry);

// Moves a library into an entry that was not found.
sy_status sy_cache_entry_publish(sy_cache_entry *entry, const char *library, const char *verilator,
                                 sy_error *error);

#endif
