// Processes that work at one time, share memory, and wait for each other. The first is the caller.
#ifndef SY_BASE_WORKERS_TEAM_H
#define SY_BASE_WORKERS_TEAM_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

// Zeros that a team which starts later shares. NULL: no memory.
void *sy_shared_alloc(size_t bytes);
void sy_shared_free(void *memory, size_t bytes);

typedef struct sy_team sy_team;
typedef void sy_team_work(void *context, sy_team *team, size_t member);

// Returns when every member has done its work, or when one has died, and leaves no process behind.
// At most `jobs` members work at a time, and 0 stands for the number of cores.
sy_status sy_team_run(size_t members, size_t jobs, sy_team_work *work, void *context,
                      sy_error *error);

// The same in two steps, between which the caller does as it likes: only the others call `work`.
// Ending a team kills those still at work, and fails if a wait has found one dead.
sy_status sy_team_start(size_t members, size_t jobs, sy_team_work *work, void *context,
                        sy_team **started, sy_error *error);
sy_status sy_team_end(sy_team *team, sy_error *error);

// Lets others work until a condition on shared memory holds. Whoever may have made it true must
// wake this member, or it is asked again only after some hundredths of a second. Returns false if a
// member has died, and the work should then end.
bool sy_team_wait(sy_team *team, bool (*holds)(void *context), void *context);
void sy_team_wake(sy_team *team, size_t member);

#endif
