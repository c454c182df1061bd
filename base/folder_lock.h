// Keeps a folder for one process at a time. The lock leaves no file, and ends with its process.
#ifndef SY_BASE_FOLDER_LOCK_H
#define SY_BASE_FOLDER_LOCK_H

#include "base/files.h"

// Starts as {0}, and must stay where it is while it is held.
typedef struct sy_folder_lock {
  sy_path folder;
  int descriptor;
  int made;  // how many folders at the end of the path were made for it
  struct sy_folder_lock *outer;
} sy_folder_lock;

// Makes the folder if need be. Another process's lock on it is SY_ERROR_INPUT. Our own is none.
sy_status sy_folder_lock_take(sy_folder_lock *lock, const char *folder, sy_error *error);

// Removes the folders that it made, if they are empty. Locks go in reverse order, and one that is
// not held is passed over. A signal handler may call it.
void sy_folder_lock_release(sy_folder_lock *lock);

#endif
