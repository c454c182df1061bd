#define _DARWIN_C_SOURCE  // for flock
#include "csim/verilator/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define MANIFEST_HEADER "systole cache entry, format 1"
#define ENTRY_LIMIT ((size_t)1 << 31)  // bytes

sy_status sy_cache_folder(const char *chosen, sy_path *folder, sy_error *error) {
  const char *own = chosen ? chosen : getenv("SYSTOLE_CACHE");
  const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (own && own[0] != '\0') {
    SY_TRY(sy_path_format(folder, error, "%s", own));
  } else if (caches && caches[0] == '/') {
    SY_TRY(sy_path_join(folder, caches, "systole", error));
  } else if (home && home[0] != '\0') {
    SY_TRY(sy_path_join(folder, home, ".cache/systole", error));
  } else {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "there is no place for models: set SYSTOLE_CACHE");
  }
  if (sy_make_directories(folder->text, error) != SY_OK) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "%s\nSet SYSTOLE_CACHE to a folder for models.",
                   error->message);
  }
  return sy_path_resolve(folder, folder->text, error);
}

// The manifest that belongs to a library as it is now.
static sy_status describe(const char *library, const char *verilator, sy_text *manifest,
                          sy_error *error) {
  sy_text contents;
  if (sy_read_file(library, ENTRY_LIMIT, &contents, error) != SY_OK) return SY_ERROR_ENVIRONMENT;
  sy_digest hash = {0};
  sy_digest_add(&hash, sy_text_string(&contents), contents.length);
  sy_digest_add_string(&hash, verilator);
  sy_text_free(&contents);
  sy_text_printf(manifest, MANIFEST_HEADER "\nverilator %s\nhash %s\n", verilator, hash.text);
  return sy_text_status(manifest, error);
}

bool sy_cache_find(const char *folder, const sy_digest *key, sy_cache_entry *entry) {
  sy_error ignored;
  sy_text stored = {0}, actual = {0};
  const bool whole =
      sy_path_format(&entry->library, &ignored, "%s/%s.so", folder, key->text) == SY_OK &&
      sy_path_format(&entry->manifest, &ignored, "%s/%s.manifest", folder, key->text) == SY_OK &&
      sy_read_file(entry->manifest.text, 1024, &stored, &ignored) == SY_OK &&
      sscanf(sy_text_string(&stored), MANIFEST_HEADER " verilator %31s", entry->verilator) == 1 &&
      describe(entry->library.text, entry->verilator, &actual, &ignored) == SY_OK &&
      strcmp(stored.data, actual.data) == 0;
  sy_text_free(&stored);
  sy_text_free(&actual);
  return whole;
}

sy_status sy_cache_publish(const char *library, const sy_cache_entry *entry, sy_error *error) {
  sy_text manifest = {0};
  sy_status status = describe(library, entry->verilator, &manifest, error);
  if (status == SY_OK && rename(library, entry->library.text) != 0) {
    status = sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s: %s", entry->library.text,
                     strerror(errno));
  }
  if (status == SY_OK) {
    status = sy_write_file(entry->manifest.text, manifest.data, manifest.length, error);
  }
  sy_text_free(&manifest);
  return status;
}

// The system drops the lock when its holder dies.
static sy_status lock(int file, const char *title, const sy_notices *notices, sy_error *error) {
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return SY_OK;
  if (errno == EWOULDBLOCK) sy_notify(notices, "Waiting for another process to build %s", title);
  while (flock(file, LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot lock the cache: %s", strerror(errno));
  }
  return SY_OK;
}

// Each attempt has a staging folder of its own, because the compilers of a killed build may still
// be writing in theirs. For the same reason, a failure to clear those away is not an error.
sy_status sy_cache_take_turn(const char *folder, const sy_digest *key, const char *title,
                             const sy_notices *notices, sy_cache_work *work, void *context,
                             sy_error *error) {
  sy_path path, attempts, staging;
  sy_error ignored;
  SY_TRY(sy_path_format(&path, error, "%s/%s.lock", folder, key->text));
  SY_TRY(sy_path_format(&attempts, error, "%s/%s.build/", folder, key->text));
  const int file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT,
                   "cannot write %s: %s\nSet SYSTOLE_CACHE to another folder for models.",
                   path.text, strerror(errno));
  }
  sy_status status = lock(file, title, notices, error);
  if (status == SY_OK) {
    status = sy_make_directories(attempts.text, error);
    if (status == SY_OK) status = sy_make_temporary_directory(attempts.text, &staging, error);
    if (status == SY_OK) status = work(context, staging.text, error);
    sy_remove_tree(attempts.text, &ignored);
  }
  close(file);
  return status;
}
