// Each task is a forked process that sends its result down a pipe as JSON.
#include "base/workers/pool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "base/text.h"

typedef struct {
  pid_t process;
  size_t task;
  sy_text output;
} worker;

// The first `running` entries of both arrays are in use.
typedef struct {
  const sy_pool *pool;
  worker *workers;
  struct pollfd *pipes;
  size_t running;
} crew;

static sy_status system_failure(const char *what, sy_error *error) {
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot %s: %s", what, strerror(errno));
}

_Noreturn static void work(const sy_pool *pool, size_t task, int pipe_end) {
  json_t *result = pool->work(pool->context, task);
  FILE *stream = fdopen(pipe_end, "w");
  const bool sent = result && stream && json_dumpf(result, stream, JSON_COMPACT) == 0;
  _exit(fflush(NULL) == 0 && sent ? 0 : SY_ERROR_ENVIRONMENT);
}

static sy_status start(crew *c, size_t task, sy_error *error) {
  int ends[2];
  if (pipe(ends) != 0) return system_failure("make a pipe", error);
  fflush(NULL);  // or the child would write the parent's buffered output again
  const pid_t process = sy_process_fork();
  if (process == 0) {
    for (size_t i = 0; i < c->running; i++) close(c->pipes[i].fd);
    close(ends[0]);
    work(c->pool, task, ends[1]);
  }
  const sy_status status = process < 0 ? system_failure("start a process", error) : SY_OK;
  close(ends[1]);
  if (status != SY_OK) {
    close(ends[0]);
    return status;
  }
  c->pipes[c->running] = (struct pollfd){.fd = ends[0], .events = POLLIN};
  c->workers[c->running++] = (worker){.process = process, .task = task};
  return SY_OK;
}

// Takes a worker out of the crew, and waits for its process. The caller frees its output.
static sy_status release(crew *c, size_t slot, int *exit_code, sy_error *error) {
  const pid_t process = c->workers[slot].process;
  close(c->pipes[slot].fd);
  c->running--;
  c->workers[slot] = c->workers[c->running];
  c->pipes[slot] = c->pipes[c->running];
  return sy_process_wait(process, exit_code, error);
}

static sy_status deliver(crew *c, size_t slot, sy_error *error) {
  const size_t task = c->workers[slot].task;
  SY_AUTO(sy_text) output = c->workers[slot].output;
  int code = 0;
  SY_TRY(release(c, slot, &code, error));
  SY_TRY(sy_text_status(&output, error));
  json_auto_t *result = code == 0 ? json_loads(sy_text_string(&output), 0, NULL) : NULL;
  char death[96];
  if (code > 128) {
    snprintf(death, sizeof death, "the process was ended by a signal (%s)", strsignal(code - 128));
  } else {
    snprintf(death, sizeof death, "the process exited with %d and no result", code);
  }
  return c->pool->done(c->pool->context, task, result, result ? NULL : death, error);
}

// Waits for output, and hands on the result of each task that has ended.
static sy_status collect(crew *c, sy_error *error) {
  if (poll(c->pipes, (nfds_t)c->running, -1) < 0) {
    return errno == EINTR ? SY_OK : system_failure("wait for a process", error);
  }
  for (size_t slot = c->running; slot-- > 0;) {
    if (!c->pipes[slot].revents) continue;
    char bytes[4096];
    const ssize_t count = read(c->pipes[slot].fd, bytes, sizeof bytes);
    if (count > 0) sy_text_append(&c->workers[slot].output, bytes, (size_t)count);
    if (count == 0 || (count < 0 && errno != EINTR)) SY_TRY(deliver(c, slot, error));
  }
  return SY_OK;
}

static sy_status run_tasks(crew *c, size_t jobs, sy_error *error) {
  const sy_pool *pool = c->pool;
  for (size_t task = 0; task < pool->count; task++) {
    while (c->running == jobs) SY_TRY(collect(c, error));
    if (!pool->wanted || pool->wanted(pool->context, task)) SY_TRY(start(c, task, error));
  }
  while (c->running > 0) SY_TRY(collect(c, error));
  return SY_OK;
}

sy_status sy_pool_run(const sy_pool *pool, sy_error *error) {
  const size_t jobs = pool->jobs ? pool->jobs : sy_core_count();
  crew c = {pool, calloc(jobs, sizeof *c.workers), calloc(jobs, sizeof *c.pipes), 0};
  const sy_status status =
      c.workers && c.pipes ? run_tasks(&c, jobs, error) : sy_out_of_memory(error);
  while (c.running > 0) {
    int code = 0;
    sy_error ignored;
    kill(c.workers[0].process, SIGKILL);
    sy_text_free(&c.workers[0].output);
    release(&c, 0, &code, &ignored);
  }
  free(c.workers);
  free(c.pipes);
  return status;
}
