#include "csim/verilator/entry.h"

#include <errno.h>
#include <string.h>

#define MANIFEST_HEADER "systole cache entry, format 1"
#define LIBRARY_LIMIT ((size_t)1 << 31)  // bytes

// The manifest that belongs to a library as it is now.
static sy_status describe(const char *library, const char *verilator, sy_text *manifest,
                          sy_error *error) {
  sy_text contents;
  if (sy_read_file(library, LIBRARY_LIMIT, &contents, error) != SY_OK) return SY_ERROR_ENVIRONMENT;
  sy_digest hash = {0};
  sy_digest_add(&hash, sy_text_string(&contents), contents.length);
  sy_digest_add_string(&hash, verilator);
  sy_text_free(&contents);
  sy_text_printf(manifest, MANIFEST_HEADER "\nverilator %s\nhash %s\n", verilator, hash.text);
  return sy_text_status(manifest, error);
}

bool sy_cache_entry_find(const sy_cache *cache, const sy_digest *key, sy_cache_entry *entry) {
  sy_cache_lock_close(&entry->lock);
  entry->lock = sy_cache_use(cache, key);
  sy_error ignored;
  SY_AUTO(sy_text) stored = {0}, actual = {0};
  return sy_cache_path(cache, key, "so", &entry->library, &ignored) == SY_OK &&
         sy_cache_path(cache, key, "manifest", &entry->manifest, &ignored) == SY_OK &&
         sy_cache_path(cache, key, "log", &entry->log, &ignored) == SY_OK &&
         sy_read_file(entry->manifest.text, 1024, &stored, &ignored) == SY_OK &&
         sscanf(sy_text_string(&stored), MANIFEST_HEADER " verilator %31s", entry->verilator) ==
             1 &&
         describe(entry->library.text, entry->verilator, &actual, &ignored) == SY_OK &&
         strcmp(stored.data, actual.data) == 0;
}

sy_status sy_cache_entry_publish(sy_cache_entry *entry, const char *library, const char *verilator,
                                 sy_error *error) {
  SY_AUTO(sy_text) manifest = {0};
  snprintf(entry->verilator, sizeof entry->verilator, "%s", verilator);
  SY_TRY(describe(library, verilator, &manifest, error));
  if (rename(library, entry->library.text) != 0) {
    return sy_cannot_write(entry->library.text, errno, error);
  }
  return sy_write_text(NULL, entry->manifest.text, &manifest, error);
}
