// The DRAM channel of timing.h and the DMAs' limits on what is in flight, for slices of transfers
// instead of bursts. Times are in cycles, with fractions.
#ifndef SY_CSIM_PREDICT_FLOW_CHANNEL_H
#define SY_CSIM_PREDICT_FLOW_CHANNEL_H

#include "csim/predict/volume.h"

// A power of two above the bursts that a DMA and fetch can have open.
#define SY_SLICE_SLOTS 256

typedef struct {
  const sy_outline *outline;  // NULL for a burst of instruction fetch
  uint64_t kind, bytes;
  double beats;
  double share;        // of what its DMA may have in flight; it can exceed 1
  double first, last;  // when its first and its last beat are through the channel
  bool ends;           // its instruction
} sy_slice;

// One direction of the bus. Starts as zeros.
typedef struct {
  // The transfer that is being cut
  sy_slice model;
  uint64_t slices_left, bytes_left;
  double round_trip;  // from a burst's issue until its place is free again, on an idle channel
  // The slices that have been issued and have not begun to arrive
  double open_share, throttled_until;
  size_t issued, closed;
  sy_slice open[SY_SLICE_SLOTS];
} sy_direction;

typedef struct {
  double byte_cycles, latency, free_at;
  int held_back;  // transfers to come that are cut finely, because loads have piled up
  sy_direction reads, writes;
} sy_channel;

// The channel must be zeroed.
void sy_channel_open(sy_channel *channel, const sy_sizes *sizes);

// Only when the direction has no slices left.
void sy_channel_start(sy_channel *channel, sy_direction *direction, const sy_outline *outline,
                      uint64_t kind, const sy_volume *volume);

static inline bool sy_direction_has_room(const sy_direction *direction) {
  return direction->open_share < 1;
}

// Queues the transfer's next slice, whose first beat or address reaches the DRAM at `time`.
const sy_slice *sy_channel_issue(sy_channel *channel, sy_direction *direction, double time);
void sy_channel_fetch(sy_channel *channel, uint64_t bytes, double beats, double time);

// NULL if none is open.
static inline const sy_slice *sy_oldest_slice(const sy_direction *direction) {
  if (direction->closed == direction->issued) return NULL;
  return &direction->open[direction->closed % SY_SLICE_SLOTS];
}

static inline void sy_close_oldest_slice(sy_direction *direction) {
  direction->open_share -= direction->open[direction->closed++ % SY_SLICE_SLOTS].share;
  if (direction->closed == direction->issued) direction->open_share = 0;  // rounding
}

static inline double sy_later(double a, double b) { return a > b ? a : b; }
static inline double sy_sooner(double a, double b) { return a < b ? a : b; }

#endif
