// A folder of built files, each under the key of what it was built from. Any number of processes
// may share it, and any of them may be killed at any moment.
//
// An entry is the file and a manifest that holds its hash. The manifest is published last, and an
// entry that does not match it counts as absent.
#ifndef SY_CSIM_VERILATOR_CACHE_H
#define SY_CSIM_VERILATOR_CACHE_H

#include "base/files.h"
#include "base/notices.h"
#include "csim/verilator/digest.h"

typedef struct {
  sy_path file;
  char verilator[32];  // the version that made it
} sy_cache_entry;

typedef struct {
  const char *folder;
  sy_digest key;
  const char *suffix;  // of the file, with its dot
  const char *title;   // for notices
  sy_notices notices;
  // Writes the file "product" in the empty folder `staging`, and fills in entry->verilator.
  sy_status (*make)(void *context, const char *staging, sy_cache_entry *entry, sy_error *error);
  void *context;
} sy_cache_request;

// `chosen`, else $SYSTOLE_CACHE, else systole/ in the user's cache folder, as an absolute path.
sy_status sy_cache_folder(const char *chosen, sy_path *folder, sy_error *error);

// Makes the entry if it is absent. Of several processes that want it, one does and the others wait.
sy_status sy_cache_get(const sy_cache_request *request, sy_cache_entry *entry, sy_error *error);

#endif
