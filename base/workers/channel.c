// A ring buffer. Each side moves only its own count, so neither needs a lock.
#include "base/workers/channel.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "base/integers.h"

struct sy_channel {
  size_t writer;
  int64_t capacity;
  _Atomic int64_t written, read;  // bytes, ever
  atomic_bool ended;
  uint8_t ring[];
};

sy_channel *sy_channel_open(size_t writer, size_t capacity) {
  sy_channel *channel = sy_shared_alloc(sizeof *channel + capacity);
  if (!channel) return NULL;
  channel->writer = writer;
  channel->capacity = (int64_t)capacity;
  return channel;
}

void sy_channel_free(sy_channel *channel) {
  if (channel) sy_shared_free(channel, sizeof *channel + (size_t)channel->capacity);
}

static int64_t held(const sy_channel *channel) { return channel->written - channel->read; }

bool sy_channel_is_ready(const sy_channel *channel) { return channel->ended || held(channel) > 0; }

static bool can_read(void *channel) { return sy_channel_is_ready(channel); }

static bool can_write(void *context) {
  const sy_channel *channel = context;
  return held(channel) < channel->capacity;
}

bool sy_channel_write(sy_channel *channel, sy_team *team, const void *bytes, size_t count) {
  for (int64_t done = 0, piece = 0; done < (int64_t)count; done += piece) {
    if (team && !sy_team_wait(team, can_write, channel)) return false;
    const int64_t at = channel->written % channel->capacity,
                  room = channel->capacity - held(channel);
    piece = sy_min((int64_t)count - done, sy_min(room, channel->capacity - at));
    if (piece == 0) return false;
    memcpy(channel->ring + at, (const uint8_t *)bytes + done, (size_t)piece);
    channel->written += piece;
    if (team) sy_team_wake(team, 0);
  }
  return true;
}

bool sy_channel_read(sy_channel *channel, sy_team *team, void *bytes, size_t count) {
  for (int64_t done = 0, piece = 0; done < (int64_t)count; done += piece) {
    if (team && !sy_team_wait(team, can_read, channel)) return false;
    const int64_t at = channel->read % channel->capacity;
    piece = sy_min((int64_t)count - done, sy_min(held(channel), channel->capacity - at));
    if (piece == 0) return false;
    memcpy((uint8_t *)bytes + done, channel->ring + at, (size_t)piece);
    channel->read += piece;
    if (team) sy_team_wake(team, channel->writer);
  }
  return true;
}

void sy_channel_end(sy_channel *channel, sy_team *team) {
  channel->ended = true;
  sy_team_wake(team, 0);
}
