// The folder that keeps what builds have made, within a limit on its size. Any number of processes
// may share it, and any of them may be killed at any moment.
//
// It holds items. An item is all the files and folders called KEY.SOMETHING for one key. Whoever
// needs an item to stay holds a lock on KEY.lock, which the system drops when its holder dies.
#ifndef SY_CSIM_VERILATOR_CACHE_H
#define SY_CSIM_VERILATOR_CACHE_H

#include "base/files.h"
#include "base/notices.h"
#include "csim/verilator/digest.h"

typedef struct {
  sy_path folder;
  int64_t limit;  // bytes
} sy_cache;

// Reads $SYSTOLE_CACHE and $SYSTOLE_CACHE_MIB, and makes the folder.
sy_status sy_cache_open(sy_cache *cache, sy_error *error);

// The path of KEY.SUFFIX.
sy_status sy_cache_path(const sy_cache *cache, const sy_digest *key, const char *suffix,
                        sy_path *path, sy_error *error);

// Starts as {0}.
typedef struct {
  bool held;
  int descriptor;
} sy_cache_lock;

void sy_cache_lock_close(sy_cache_lock *lock);  // does nothing if it is not held

// Counts as a use of the item, which need not exist yet, and keeps it from being dropped. Other
// processes may do so too. In a cache that is read-only, the lock may not be held.
sy_cache_lock sy_cache_use(const sy_cache *cache, const sy_digest *key);

// The same for one process at a time. If it must wait, it says that another builds `title`.
sy_status sy_cache_take_turn(const sy_cache *cache, const sy_digest *key, const sy_notices *notices,
                             const char *title, sy_cache_lock *lock, sy_error *error);

// Makes a private folder, which stays for as long as the lock is held.
sy_status sy_cache_scratch(const sy_cache *cache, sy_path *folder, sy_cache_lock *lock,
                           sy_error *error);

// Drops the items that have gone unused for longest, until the rest fit the limit or are all in
// use. What cannot be dropped stays, and is no error.
void sy_cache_trim(const sy_cache *cache);

#endif
