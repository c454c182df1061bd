#define _DARWIN_C_SOURCE  // for flock and st_mtimespec
#include "csim/verilator/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/integers.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

// $SYSTOLE_CACHE may name a folder that has other uses, so the items get one of their own in it.
#define OWN_FOLDER "verilated"
#define LIMIT_VARIABLE "SYSTOLE_CACHE_MIB"
enum { DEFAULT_LIMIT_MIB = 2048, KEY_LENGTH = sizeof(sy_digest) - 1 };
enum { SMALLEST_FILE_BYTES = 4096 };  // so that empty files cannot pile up

static sy_status find_parent(sy_path *folder, sy_error *error) {
  const char *own = getenv("SYSTOLE_CACHE");
  const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (own && own[0] != '\0') return sy_path_format(folder, error, "%s", own);
  if (caches && caches[0] == '/') return sy_path_join(folder, caches, "systole", error);
  if (home && home[0] != '\0') return sy_path_join(folder, home, ".cache/systole", error);
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "there is no place for models: set SYSTOLE_CACHE");
}

sy_status sy_cache_open(sy_cache *cache, sy_error *error) {
  const char *limit = getenv(LIMIT_VARIABLE);
  int64_t mib = DEFAULT_LIMIT_MIB;
  if (limit && limit[0] != '\0') {
    SY_TRY(sy_parse_bounded(limit, 1, INT32_MAX, LIMIT_VARIABLE, &mib, error));
  }
  cache->limit = mib << 20;
  sy_path *folder = &cache->folder;
  SY_TRY(find_parent(folder, error));
  SY_TRY(sy_path_join(folder, folder->text, OWN_FOLDER, error));
  if (sy_make_directories(folder->text, error) != SY_OK) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "%s\nSet SYSTOLE_CACHE to a folder for models.",
                   error->message);
  }
  return sy_path_resolve(folder, folder->text, error);
}

sy_status sy_cache_path(const sy_cache *cache, const sy_digest *key, const char *suffix,
                        sy_path *path, sy_error *error) {
  return sy_path_format(path, error, "%s/%s.%s", cache->folder.text, key->text, suffix);
}

void sy_cache_lock_close(sy_cache_lock *lock) {
  if (lock->held) close(lock->descriptor);
  lock->held = false;
}

// `how` is flock's. If the lock is not held, errno says why. An item's lock file is dropped with
// it, so a lock counts only if its file still has the name.
static sy_cache_lock lock_file(const char *path, int how) {
  for (;;) {
    // NFS gives an exclusive lock only to a writer.
    const int file = open(path, (how & LOCK_EX ? O_RDWR : O_RDONLY) | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return (sy_cache_lock){0};
    struct stat locked = {0}, named;
    const int cause = flock(file, how) == 0 && fstat(file, &locked) == 0 ? 0 : errno;
    if (cause == 0 && stat(path, &named) == 0 && named.st_ino == locked.st_ino) {
      return (sy_cache_lock){true, file};
    }
    close(file);
    errno = cause;
    if (cause != 0 && cause != EINTR) return (sy_cache_lock){0};
  }
}

sy_cache_lock sy_cache_use(const sy_cache *cache, const sy_digest *key) {
  sy_path path;
  sy_error ignored;
  if (sy_cache_path(cache, key, "lock", &path, &ignored) != SY_OK) return (sy_cache_lock){0};
  const sy_cache_lock lock = lock_file(path.text, LOCK_SH);
  if (lock.held) futimens(lock.descriptor, NULL);
  return lock;
}

sy_status sy_cache_take_turn(const sy_cache *cache, const sy_digest *key, const sy_notices *notices,
                             const char *title, sy_cache_lock *lock, sy_error *error) {
  sy_path path;
  SY_TRY(sy_cache_path(cache, key, "lock", &path, error));
  *lock = lock_file(path.text, LOCK_EX | LOCK_NB);
  if (!lock->held && errno == EWOULDBLOCK) {
    sy_notify(notices, "Waiting for another process to build %s", title);
    *lock = lock_file(path.text, LOCK_EX);
  }
  if (lock->held) return SY_OK;
  return sy_fail(error, SY_ERROR_ENVIRONMENT,
                 "cannot write %s: %s\nSet SYSTOLE_CACHE to another folder for models.", path.text,
                 strerror(errno));
}

sy_status sy_cache_scratch(const sy_cache *cache, sy_path *folder, sy_cache_lock *lock,
                           sy_error *error) {
  const double now = sy_clock_seconds();
  sy_digest key = {0};
  sy_digest_add(&key, &now, sizeof now);
  *lock = sy_cache_use(cache, &key);
  sy_path prefix;
  SY_TRY(sy_cache_path(cache, &key, "scratch-", &prefix, error));
  return sy_make_temporary_directory(prefix.text, folder, error);
}

typedef struct {
  sy_digest key;
  size_t first, end;  // among the folder's names
  int64_t bytes;
  long double used;  // the latest date of its files, in seconds
} item;

typedef SY_ARRAY(item) item_list;

static bool starts_with_key(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_LENGTH && name[KEY_LENGTH] == '.';
}

// Links are not followed: those of a build lead to the user's sources.
static void measure(const char *folder, const char *name, item *into) {
  sy_path path;
  sy_error ignored;
  struct stat facts;
  if (sy_path_join(&path, folder, name, &ignored) != SY_OK || lstat(path.text, &facts) != 0) return;
  const long double date =
      (long double)facts.st_mtim.tv_sec + (long double)facts.st_mtim.tv_nsec / 1e9L;
  if (date > into->used) into->used = date;
  // Builds share large files by hard links.
  into->bytes += sy_max(facts.st_size / sy_max((int64_t)facts.st_nlink, 1), SMALLEST_FILE_BYTES);
  SY_AUTO(sy_strings) names = {0};
  if (S_ISDIR(facts.st_mode)) sy_list_directory(path.text, &names, &ignored);
  for (size_t i = 0; i < names.count; i++) measure(path.text, names.items[i], into);
}

// The names are sorted, so those of one item are neighbours.
static sy_status list_items(const sy_cache *cache, const sy_strings *names, item_list *items,
                            sy_error *error) {
  for (size_t i = 0; i < names->count;) {
    item next = {.first = i};
    if (!starts_with_key(names->items[i++])) continue;
    const char *name = names->items[next.first];
    memcpy(next.key.text, name, KEY_LENGTH);
    while (i < names->count && strncmp(names->items[i], name, KEY_LENGTH + 1) == 0) i++;
    next.end = i;
    for (size_t j = next.first; j < next.end; j++) {
      measure(cache->folder.text, names->items[j], &next);
    }
    SY_TRY(SY_PUSH(items, next, error));
  }
  return SY_OK;
}

static int by_last_use(const void *a, const void *b) {
  const long double first = ((const item *)a)->used, second = ((const item *)b)->used;
  return (first > second) - (first < second);
}

// The lock file goes last, since others may take the item as soon as it is gone.
static bool drop(const sy_cache *cache, const sy_strings *names, const item *unused) {
  sy_path lock_path, path;
  sy_error ignored;
  if (sy_cache_path(cache, &unused->key, "lock", &lock_path, &ignored) != SY_OK) return false;
  SY_AUTO_CLOSE(sy_cache_lock) lock = lock_file(lock_path.text, LOCK_EX | LOCK_NB);
  if (!lock.held) return false;
  for (size_t i = unused->first; i < unused->end; i++) {
    if (sy_path_join(&path, cache->folder.text, names->items[i], &ignored) != SY_OK) return false;
    if (strcmp(path.text, lock_path.text) == 0) continue;
    if (sy_remove_tree(path.text, &ignored) != SY_OK) return false;
  }
  unlink(lock_path.text);
  return true;
}

void sy_cache_trim(const sy_cache *cache) {
  SY_AUTO(sy_strings) names = {0};
  item_list items = {0};
  sy_error ignored;
  if (sy_list_directory(cache->folder.text, &names, &ignored) == SY_OK &&
      list_items(cache, &names, &items, &ignored) == SY_OK && items.count > 0) {
    qsort(items.items, items.count, sizeof(item), by_last_use);
    int64_t bytes = 0;
    for (size_t i = 0; i < items.count; i++) bytes += items.items[i].bytes;
    for (size_t i = 0; i < items.count && bytes > cache->limit; i++) {
      if (drop(cache, &names, &items.items[i])) bytes -= items.items[i].bytes;
    }
  }
  free(items.items);
}
