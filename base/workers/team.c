// A member sleeps on a pipe of its own. The right to work is a byte in one more pipe. Both survive
// a member's death and exist on macOS, which locks in shared memory do not.
#define _DEFAULT_SOURCE  // for MAP_ANON
#define _DARWIN_C_SOURCE
#include "base/workers/team.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/integers.h"
#include "base/process.h"

enum { WATCH_MS = 50 };     // between the first member's looks at the others
#define SPIN_SECONDS 30e-6  // about what it costs to sleep and be woken

typedef struct {
  _Alignas(128) atomic_bool asleep;
  atomic_bool finished;
  pid_t process;
  int bell[2];
} member_state;

struct sy_team {
  size_t count, self;
  member_state *members;  // shared
  bool takes_turns, spins;
  int turns[2];
  size_t dead;  // a member, or 0
};

void *sy_shared_alloc(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

void sy_shared_free(void *memory, size_t bytes) {
  if (memory) munmap(memory, bytes);
}

static void find_the_dead(sy_team *team) {
  for (size_t i = 1; i < team->count; i++) {
    siginfo_t ended = {0};
    const int failed =
        waitid(P_PID, (id_t)team->members[i].process, &ended, WEXITED | WNOHANG | WNOWAIT);
    if ((failed || ended.si_pid != 0) && !atomic_load(&team->members[i].finished)) team->dead = i;
  }
}

static void put_byte(const int ends[2]) {
  while (write(ends[1], "", 1) < 0 && errno == EINTR) continue;
}

// Waits for at most WATCH_MS, and then has the first member look at the others.
static bool take_byte(sy_team *team, const int ends[2]) {
  char byte = 0;
  if (read(ends[0], &byte, 1) == 1) return true;
  const int ready = poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, WATCH_MS);
  if (ready <= 0 && team->self == 0) find_the_dead(team);
  return ready > 0 && read(ends[0], &byte, 1) == 1;
}

static bool take_turn(sy_team *team) {
  while (team->takes_turns && team->dead == 0 && !take_byte(team, team->turns)) continue;
  return team->dead == 0;
}

static void end_turn(const sy_team *team) {
  if (team->takes_turns) put_byte(team->turns);
}

bool sy_team_wait(sy_team *team, bool (*holds)(void *context), void *context) {
  if (holds(context)) return true;
  if (team->spins) {
    const double limit = sy_clock_seconds() + SPIN_SECONDS;
    while (sy_clock_seconds() < limit) {
      if (holds(context)) return true;
    }
  }
  member_state *self = &team->members[team->self];
  end_turn(team);
  while (team->dead == 0) {
    atomic_store(&self->asleep, true);
    if (holds(context)) break;
    take_byte(team, self->bell);
  }
  atomic_store(&self->asleep, false);
  return take_turn(team);
}

void sy_team_wake(sy_team *team, size_t member) {
  member_state *other = &team->members[member];
  if (atomic_load(&other->asleep) && atomic_exchange(&other->asleep, false)) put_byte(other->bell);
}

static bool have_finished(void *context) {
  const sy_team *team = context;
  for (size_t i = 1; i < team->count; i++) {
    if (!atomic_load(&team->members[i].finished)) return false;
  }
  return true;
}

// What the caller cleans up when a signal ends it is not for its copies to clean up.
static void drop_handlers(void) {
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (size_t i = 0; i < SY_LENGTH(endings); i++) {
    struct sigaction action;
    sigaction(endings[i], NULL, &action);
    if (action.sa_handler != SIG_IGN) signal(endings[i], SIG_DFL);
  }
}

static bool start(sy_team *team, size_t member, sy_team_work *work, void *context) {
  const pid_t process = sy_process_fork();
  if (process > 0) team->members[member].process = process;
  if (process != 0) return process > 0;
  drop_handlers();
  team->self = member;
  take_turn(team);
  work(context, team, member);
  fflush(NULL);
  atomic_store(&team->members[member].finished, true);
  end_turn(team);
  sy_team_wake(team, 0);
  _exit(0);
}

static bool open_pipe(int ends[2]) {
  return pipe(ends) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

static void close_pipe(const int ends[2]) {
  if (ends[0] == ends[1]) return;  // never opened
  close(ends[0]);
  close(ends[1]);
}

// The caller has the first turn.
static bool start_all(sy_team *team, size_t jobs, sy_team_work *work, void *context) {
  if (!open_pipe(team->turns)) return false;
  for (size_t i = 1; team->takes_turns && i < jobs; i++) put_byte(team->turns);
  for (size_t i = 0; i < team->count; i++) {
    if (!open_pipe(team->members[i].bell)) return false;
  }
  fflush(NULL);  // or the copies would write our buffered output again
  for (size_t i = 1; i < team->count; i++) {
    if (!start(team, i, work, context)) return false;
  }
  return true;
}

sy_status sy_team_end(sy_team *team, sy_error *error) {
  sy_status status = SY_OK;
  for (size_t i = 0; i < team->count; i++) {
    member_state *member = &team->members[i];
    int code = 0;
    sy_error ignored;
    if (member->process > 0) {
      if (i != team->dead && !atomic_load(&member->finished)) kill(member->process, SIGKILL);
      sy_process_wait(member->process, &code, &ignored);
    }
    if (i > 0 && i == team->dead) {
      status = sy_fail(error, SY_ERROR_ENVIRONMENT, "process %zu of %zu ended early (%s)", i + 1,
                       team->count, code > 128 ? strsignal(code - 128) : "it exited");
    }
    close_pipe(member->bell);
  }
  close_pipe(team->turns);
  sy_shared_free(team->members, team->count * sizeof *team->members);
  free(team);
  return status;
}

sy_status sy_team_start(size_t members, size_t jobs, sy_team_work *work, void *context,
                        sy_team **started, sy_error *error) {
  const size_t cores = sy_core_count();
  if (jobs == 0) jobs = cores;
  sy_team *team = malloc(sizeof *team);
  member_state *states = team ? sy_shared_alloc(members * sizeof *states) : NULL;
  if (!states) {
    free(team);
    sy_out_of_memory(error);
    return SY_ERROR_ENVIRONMENT;
  }
  *team = (sy_team){.count = members,
                    .members = states,
                    .takes_turns = jobs < members,
                    .spins = members <= jobs && members <= cores};
  if (start_all(team, jobs, work, context)) {
    *started = team;
    return SY_OK;
  }
  sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot start %zu processes: %s", members, strerror(errno));
  sy_team_end(team, error);
  return SY_ERROR_ENVIRONMENT;
}

sy_status sy_team_run(size_t members, size_t jobs, sy_team_work *work, void *context,
                      sy_error *error) {
  sy_team *team = NULL;
  SY_TRY(sy_team_start(members, jobs, work, context, &team, error));
  work(context, team, 0);
  if (team->dead == 0) sy_team_wait(team, have_finished, team);
  return sy_team_end(team, error);
}
