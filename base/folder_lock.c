#define _DARWIN_C_SOURCE  // for flock
#include "base/folder_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

static _Atomic(sy_folder_lock *) innermost;

// A forked child shares its parent's locks. It would keep them a moment longer than a parent that
// is killed, and so turn away the run that resumes.
static void leave_to_parent(void) {
  for (; innermost; innermost = innermost->outer) close(innermost->descriptor);
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, leave_to_parent); }

sy_status sy_folder_lock_take(sy_folder_lock *lock, const char *folder, sy_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  if (innermost && sy_is_same_file(innermost->folder.text, folder)) return SY_OK;
  *lock = (sy_folder_lock){.outer = innermost};
  SY_TRY(sy_path_format(&lock->folder, error, "%s", folder));
  for (sy_path part = lock->folder; access(part.text, F_OK) != 0 && errno == ENOENT; lock->made++) {
    sy_path_to_parent(&part);
  }
  SY_TRY(sy_make_directories(folder, error));
  lock->descriptor = open(folder, O_RDONLY | O_CLOEXEC);
  // A file system without locks is no reason to stop.
  if (flock(lock->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock->descriptor);
    return sy_fail(error, SY_ERROR_INPUT,
                   "another run is writing to %s. Wait for it, or choose another folder", folder);
  }
  innermost = lock;
  return SY_OK;
}

void sy_folder_lock_release(sy_folder_lock *lock) {
  if (lock != innermost) return;
  // The name of a folder that ends in a slash is tried twice, and so a failure does not stop this.
  for (; lock->made > 0; lock->made--) {
    rmdir(lock->folder.text);
    sy_path_to_parent(&lock->folder);
  }
  innermost = lock->outer;
  close(lock->descriptor);
}
