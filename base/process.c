// A process that gets SIGKILL cannot end its children, and only Linux offers to do that for it. So
// the children watch for a change of their parent.
#define _GNU_SOURCE       // for sched_getaffinity
#define _DARWIN_C_SOURCE  // for _SC_NPROCESSORS_ONLN
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCH_MS = 20, GRACE_MS = 100 };  // between looks at the parent, and from SIGTERM to SIGKILL

size_t sy_core_count(void) {
#ifdef __linux__  // macOS has no affinity
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (size_t)CPU_COUNT(&allowed);
#endif
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 1 ? (size_t)online : 1;
}

static bool is_program(const char *path) { return sy_is_file(path) && access(path, X_OK) == 0; }

bool sy_find_program(const char *name, sy_path *path) {
  return sy_find_program_if(name, is_program, path);
}

bool sy_find_program_if(const char *name, bool (*accept)(const char *path), sy_path *path) {
  sy_error ignored;
  if (strchr(name, '/')) {
    return sy_path_format(path, &ignored, "%s", name) == SY_OK && is_program(name) && accept(name);
  }
  const char *folders = getenv("PATH");
  if (!folders) folders = "/usr/local/bin:/usr/bin:/bin";
  for (;;) {
    const int length = (int)strcspn(folders, ":");
    if (sy_path_format(path, &ignored, "%.*s%s/%s", length, folders, length ? "" : ".", name) ==
            SY_OK &&
        is_program(path->text) && accept(path->text)) {
      return true;
    }
    if (folders[length] == '\0') return false;
    folders += length + 1;
  }
}

static bool redirect(int stream, const char *path, int flags) {
  const int file = open(path, flags, 0666);
  return file == stream || (file >= 0 && dup2(file, stream) >= 0 && close(file) == 0);
}

// Runs in the child, and returns only on failure, with errno set.
static void become(const sy_command *command) {
  const int flags = O_WRONLY | O_CREAT | O_TRUNC;
  if (!redirect(STDIN_FILENO, "/dev/null", O_RDONLY)) return;
  if (command->output_path && !redirect(STDOUT_FILENO, command->output_path, flags)) return;
  if (command->error_path) {
    if (!redirect(STDERR_FILENO, command->error_path, flags)) return;
  } else if (command->output_path && dup2(STDOUT_FILENO, STDERR_FILENO) < 0) {
    return;
  }
  if (command->directory && chdir(command->directory) != 0) return;
  execvp(command->arguments[0], (char *const *)command->arguments);
}

static sy_status cannot_start(const sy_command *command, int cause, sy_error *error) {
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot start %s: %s", command->arguments[0],
                 strerror(cause));
}

// A program leads a process group, so that one signal reaches all that it starts. Its guard is a
// member that sends the signal once we are gone. SIGTERM lets a compiler remove its files.
static bool start_guard(pid_t group) {
  const pid_t parent = getpid();
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  const pid_t guard = fork();
  if (guard == 0) {
    while (getppid() == parent) poll(NULL, 0, WATCH_MS);
    kill(-group, SIGTERM);
    poll(NULL, 0, GRACE_MS);
    kill(-group, SIGKILL);
    _exit(0);
  }
  sigprocmask(SIG_SETMASK, &before, NULL);
  return guard > 0 && setpgid(group, group) == 0 && setpgid(guard, group) == 0;
}

sy_status sy_process_start(const sy_command *command, pid_t *process, sy_error *error) {
  // The child waits here until it has its guard, and answers with errno if exec fails.
  int ends[2], cause = 0;
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return cannot_start(command, errno, error);
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFD, FD_CLOEXEC);
  *process = fork();
  if (*process == 0) {
    close(ends[0]);
    if (read(ends[1], &cause, 1) == 1) become(command);
    cause = errno;
    _exit(write(ends[1], &cause, sizeof cause) < 0 ? 126 : 127);
  }
  close(ends[1]);
  if (*process < 0 || !start_guard(*process) || write(ends[0], "", 1) != 1) cause = errno;
  while (cause == 0 && read(ends[0], &cause, sizeof cause) < 0 && errno == EINTR) continue;
  close(ends[0]);
  if (cause == 0) return SY_OK;
  int exit_code = 0;
  if (*process > 0 && kill(*process, SIGKILL) == 0) sy_process_wait(*process, &exit_code, error);
  return cannot_start(command, cause, error);
}

static volatile sig_atomic_t watched_parent;

static void end_if_orphaned(int number) {
  (void)number;
  if (getppid() == watched_parent) return;
  raise(SIGTERM);
  raise(SIGKILL);
}

// A copy needs no guard, and stays in our group, where Ctrl-Z reaches it.
pid_t sy_process_fork(void) {
  const pid_t parent = getpid(), child = fork();
  if (child != 0) return child;
  watched_parent = parent;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_if_orphaned, .sa_flags = SA_RESTART},
            NULL);
  sigset_t alarm_only;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
  const struct timeval period = {.tv_usec = WATCH_MS * 1000L};
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
  return 0;
}

sy_status sy_process_wait(pid_t process, int *exit_code, sy_error *error) {
  int state = 0;
  while (waitpid(process, &state, 0) < 0) {
    if (errno == EINTR) continue;
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot wait for a program: %s", strerror(errno));
  }
  // Our only other child in that group is the guard, which keeps its number from being reused.
  if (waitpid(-process, NULL, WNOHANG) == 0 && kill(-process, SIGKILL) == 0) {
    while (waitpid(-process, NULL, 0) < 0 && errno == EINTR) continue;
  }
  *exit_code = WIFEXITED(state) ? WEXITSTATUS(state) : 128 + WTERMSIG(state);
  return SY_OK;
}

sy_status sy_process_run(const sy_command *command, int *exit_code, sy_error *error) {
  pid_t process = 0;
  SY_TRY(sy_process_start(command, &process, error));
  return sy_process_wait(process, exit_code, error);
}
