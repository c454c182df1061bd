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

static sy_status entry_path(const sy_cache_request *request, const char *suffix, sy_path *path,
                            sy_error *error) {
  return sy_path_format(path, error, "%s/%s%s", request->folder, request->key.text, suffix);
}

// The manifest that belongs to the entry's file as it is now.
static sy_status describe(const sy_cache_entry *entry, sy_text *manifest, sy_error *error) {
  sy_text contents;
  if (sy_read_file(entry->file.text, ENTRY_LIMIT, &contents, error) != SY_OK) {
    return SY_ERROR_ENVIRONMENT;
  }
  sy_digest hash = {0};
  sy_digest_add(&hash, sy_text_string(&contents), contents.length);
  sy_digest_add_string(&hash, entry->verilator);
  sy_text_free(&contents);
  sy_text_printf(manifest, MANIFEST_HEADER "\nverilator %s\nhash %s\n", entry->verilator,
                 hash.text);
  return sy_text_status(manifest, error);
}

static bool is_whole(const char *manifest_path, sy_cache_entry *entry) {
  sy_error ignored;
  sy_text stored, actual = {0};
  const bool whole =
      sy_read_file(manifest_path, 1024, &stored, &ignored) == SY_OK &&
      sscanf(sy_text_string(&stored), MANIFEST_HEADER " verilator %31s", entry->verilator) == 1 &&
      describe(entry, &actual, &ignored) == SY_OK && strcmp(stored.data, actual.data) == 0;
  sy_text_free(&stored);
  sy_text_free(&actual);
  return whole;
}

// The system drops the lock when its holder dies. Closing `file` releases it.
static sy_status lock(const sy_cache_request *request, int *file, sy_error *error) {
  sy_path path;
  SY_TRY(entry_path(request, ".lock", &path, error));
  *file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (*file < 0) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT,
                   "cannot write %s: %s\nSet SYSTOLE_CACHE to another folder for models.",
                   path.text, strerror(errno));
  }
  if (flock(*file, LOCK_EX | LOCK_NB) == 0) return SY_OK;
  if (errno == EWOULDBLOCK) {
    sy_notify(&request->notices, "Waiting for another process to build %s", request->title);
  }
  while (flock(*file, LOCK_EX) != 0) {
    if (errno == EINTR) continue;
    const int cause = errno;
    close(*file);
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot lock %s: %s", path.text, strerror(cause));
  }
  return SY_OK;
}

static sy_status publish(const char *staging, const char *manifest_path, sy_cache_entry *entry,
                         sy_error *error) {
  sy_path product;
  SY_TRY(sy_path_join(&product, staging, "product", error));
  if (rename(product.text, entry->file.text) != 0) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s: %s", entry->file.text,
                   strerror(errno));
  }
  sy_text manifest = {0};
  sy_status status = describe(entry, &manifest, error);
  if (status == SY_OK) status = sy_write_file(manifest_path, manifest.data, manifest.length, error);
  sy_text_free(&manifest);
  return status;
}

// Each attempt has a staging folder of its own, because the compilers of a killed build may still
// be writing in theirs. For the same reason, a failure to clear those away is not an error.
static sy_status make_entry(const sy_cache_request *request, const char *manifest_path,
                            sy_cache_entry *entry, sy_error *error) {
  sy_path attempts, staging;
  sy_error ignored;
  SY_TRY(entry_path(request, ".build/", &attempts, error));
  SY_TRY(sy_make_directories(attempts.text, error));
  sy_status status = sy_make_temporary_directory(attempts.text, &staging, error);
  if (status == SY_OK) status = request->make(request->context, staging.text, entry, error);
  if (status == SY_OK) status = publish(staging.text, manifest_path, entry, error);
  sy_remove_tree(attempts.text, &ignored);
  return status;
}

sy_status sy_cache_get(const sy_cache_request *request, sy_cache_entry *entry, sy_error *error) {
  sy_path manifest;
  SY_TRY(entry_path(request, request->suffix, &entry->file, error));
  SY_TRY(entry_path(request, ".manifest", &manifest, error));
  if (is_whole(manifest.text, entry)) return SY_OK;
  int locked = -1;
  SY_TRY(lock(request, &locked, error));
  sy_status status = SY_OK;
  if (!is_whole(manifest.text, entry)) {
    if (sy_is_file(manifest.text)) {
      sy_notify(&request->notices, "The cached copy of %s is damaged", request->title);
    }
    status = make_entry(request, manifest.text, entry, error);
  }
  close(locked);
  return status;
}
