// A queue of bytes in shared memory, from one member of a team to the first.
#ifndef SY_BASE_WORKERS_CHANNEL_H
#define SY_BASE_WORKERS_CHANNEL_H

#include "base/workers/team.h"

typedef struct sy_channel sy_channel;

// Open it before the team starts. NULL: no memory.
sy_channel *sy_channel_open(size_t writer, size_t capacity);
void sy_channel_free(sy_channel *channel);  // takes NULL too

// Both wait for the other side, and return false if not all bytes can pass: a member has died, or
// the writer has ended the channel. With a NULL team they do not wait.
bool sy_channel_write(sy_channel *channel, sy_team *team, const void *bytes, size_t count);
bool sy_channel_read(sy_channel *channel, sy_team *team, void *bytes, size_t count);

void sy_channel_end(sy_channel *channel, sy_team *team);  // the writer has no more
bool sy_channel_is_ready(const sy_channel *channel);      // it has bytes, or has ended

#endif
