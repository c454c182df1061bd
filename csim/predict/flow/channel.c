#include "csim/predict/flow/channel.h"

// How finely a transfer is cut: into parts of what may be in flight, up to a number. The limit on
// what is in flight is felt only to within a slice, so they are small wherever it matters.
typedef struct {
  double in_flight, most;
} fineness;

static const fineness usual = {8, 4}, held_back = {8, 64}, latency_bound = {32, 256};

void sy_channel_open(sy_channel *channel, const sy_sizes *sizes) {
  channel->byte_cycles = (double)sizes->dram.cycles / (double)sizes->dram.bytes;
  channel->latency = (double)sizes->dram.latency;
}

void sy_channel_start(sy_channel *channel, sy_direction *direction, const sy_outline *outline,
                      uint64_t kind, const sy_volume *volume) {
  const bool reading = direction == &channel->reads;
  const double beats = (double)volume->work, bursts = (double)volume->bursts;
  const double beat_share = beats / (reading ? SY_OPEN_LOAD_BEATS : SY_DRAM_WRITE_BEATS);
  const double share = sy_later(beat_share, bursts / (double)SY_OPEN_BURSTS);
  // A read's address takes a cycle to the DRAM, and a write's first beat five. A place that is
  // given back shows a cycle later.
  const double burst = sy_later((double)volume->dram_bytes * channel->byte_cycles, beats) / bursts;
  const double way = reading ? 2 : share > beat_share ? 6 : 0;
  direction->round_trip = channel->latency + burst + way;

  const bool far = direction->round_trip * share > 0.75 * burst * bursts;
  const fineness *cut = far ? &latency_bound : channel->held_back > 0 ? &held_back : &usual;
  const int slices = (int)sy_sooner(1 + share * cut->in_flight, cut->most);
  channel->held_back -= channel->held_back > 0;
  direction->model = (sy_slice){
      .outline = outline, .kind = kind, .beats = beats / slices, .share = share / slices};
  direction->slices_left = (uint64_t)slices;
  direction->bytes_left = volume->dram_bytes;
}

static void queue(sy_channel *channel, sy_slice *slice, double time) {
  const double start = sy_later(channel->free_at, time + channel->latency);
  const double cycles = (double)slice->bytes * channel->byte_cycles;
  slice->first = start + cycles / slice->beats;
  slice->last = channel->free_at = start + cycles;
}

const sy_slice *sy_channel_issue(sy_channel *channel, sy_direction *direction, double time) {
  sy_slice *slice = &direction->open[direction->issued++ % SY_SLICE_SLOTS];
  *slice = direction->model;
  slice->bytes = direction->bytes_left / direction->slices_left;
  slice->ends = --direction->slices_left == 0;
  direction->bytes_left -= slice->bytes;
  direction->open_share += slice->share;
  queue(channel, slice, time);
  // However fast the channel, a round trip moves no more than may be in flight.
  direction->throttled_until =
      sy_later(direction->throttled_until, time) + slice->share * direction->round_trip;
  slice->last =
      sy_later(slice->last, direction->throttled_until - direction->round_trip + channel->latency);
  return slice;
}

void sy_channel_fetch(sy_channel *channel, uint64_t bytes, double beats, double time) {
  sy_slice *slice = &channel->reads.open[channel->reads.issued++ % SY_SLICE_SLOTS];
  *slice = (sy_slice){.bytes = bytes, .beats = beats};
  queue(channel, slice, time);
}
