// The timing of vector_unit.sv.
#ifndef SY_CSIM_PREDICT_CYCLE_VECTOR_H
#define SY_CSIM_PREDICT_CYCLE_VECTOR_H

#include "csim/predict/cycle/ports.h"
#include "csim/predict/outline.h"
#include "csim/predict/vector_depths.h"

typedef struct {
  uint16_t row, col, width;
  bool live;           // some lane is not masked
  uint8_t acc_halves;  // a bit for the half of the accumulators that it reads
} sy_lane_group;

// Nothing stalls a group once it has begun, so the cycle of its last step is known from then on.
typedef struct {
  sy_lane_group group;
  unsigned pending;  // a bit each for out, low and high
  int64_t emits;
} sy_begun_group;

typedef struct {
  const sy_vector_outline *running;
  int64_t now;  // cycles since it started
  // The group walker
  bool walking;
  sy_lane_group group;
  uint32_t unmasked, acc_col, acc_tile;
  uint32_t next_bundle;                      // its first row
  unsigned needed, by_group, once, bundled;  // slots
  // The reading port. Only a group's last load has a width.
  sy_reader reader;
  sy_lane_group tags[SY_READER_DEPTH];
  // Groups that wait for a turn
  sy_lane_group waiting[SY_VECTOR_WAITING];
  uint32_t loaded, begun;
  // The lanes
  int64_t free_from[SY_VECTOR_TURNS], last_emits;
  // The output
  sy_begun_group unwritten[SY_VECTOR_UNWRITTEN];
  uint32_t queued, written;
  uint32_t total_latency;  // from a row's last step to the first write of its reduction
  bool closing;
  sy_bank_port writer;
} sy_vector_timing;

void sy_vector_step(sy_vector_timing *unit, const sy_sizes *sizes, const sy_outline *offer,
                    sy_signals *signals);

#endif
