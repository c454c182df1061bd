// Other programs, started with an argument list and never through a shell, and copies of this one.
// Neither they nor what they start outlive this process, however it ends.
#ifndef SY_BASE_PROCESS_H
#define SY_BASE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/files.h"

typedef struct {
  const char *const *arguments;  // ends with NULL; the first is looked for on PATH
  const char *directory;         // where it runs. NULL: here
  const char *output_path;       // the file that receives standard output. NULL: ours
  const char *error_path;        // the same for standard error. NULL: where standard output goes
} sy_command;

// Its standard input is empty. A program that cannot be started is a fault of the environment.
sy_status sy_process_start(const sy_command *command, pid_t *process, sy_error *error);

// Like fork. The copy uses SIGALRM to watch this process, and gets SIGTERM if that is gone.
pid_t sy_process_fork(void);

// Follows either. The exit code is 128 plus the signal for a process that a signal ended.
sy_status sy_process_wait(pid_t process, int *exit_code, sy_error *error);

// Starts and waits. An exit code other than 0 is for the caller to judge.
sy_status sy_process_run(const sy_command *command, int *exit_code, sy_error *error);

// The cores that this process may run on, which taskset, a container or Slurm may have limited.
size_t sy_core_count(void);

// Looks on PATH, unless the name has a slash. It starts nothing.
bool sy_find_program(const char *name, sy_path *path);

// The same, passing over each candidate that `accept` refuses.
bool sy_find_program_if(const char *name, bool (*accept)(const char *path), sy_path *path);

#endif
