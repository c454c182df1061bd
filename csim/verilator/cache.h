// A folder of models, each under the key of what it was built from. Any number of processes may
// share it, and any of them may be killed at any moment.
//
// An entry is a library and a manifest that holds its hash. The manifest is published last, and an
// entry that does not match it counts as absent.
#ifndef SY_CSIM_VERILATOR_CACHE_H
#define SY_CSIM_VERILATOR_CACHE_H

#include "base/files.h"
#include "base/notices.h"
#include "csim/verilator/digest.h"

typedef struct {
  sy_path library, manifest;
  char verilator[32];  // the version that made it
} sy_cache_entry;

// `chosen`, else $SYSTOLE_CACHE, else systole/ in the user's cache folder, as an absolute path.
sy_status sy_cache_folder(const char *chosen, sy_path *folder, sy_error *error);

// Whether the entry is there, and whole. Its paths are set either way.
bool sy_cache_find(const char *folder, const sy_digest *key, sy_cache_entry *entry);

// Moves a library into an entry that was not found. entry->verilator must be filled in.
sy_status sy_cache_publish(const char *library, const sy_cache_entry *entry, sy_error *error);

// Calls `work` with an empty staging folder. Processes that give the same key take turns.
typedef sy_status sy_cache_work(void *context, const char *staging, sy_error *error);
sy_status sy_cache_take_turn(const char *folder, const sy_digest *key, const char *title,
                             const sy_notices *notices, sy_cache_work *work, void *context,
                             sy_error *error);

#endif
