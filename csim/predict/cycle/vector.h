// The timing of vector_unit.sv.
#ifndef SY_CSIM_PREDICT_CYCLE_VECTOR_H
#define SY_CSIM_PREDICT_CYCLE_VECTOR_H

#include "csim/predict/cycle/ports.h"
#include "csim/predict/outline.h"
#include "csim/predict/vector_depths.h"

typedef struct {
  const sy_vector_outline *vector;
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
  uint32_t first, end;
} sy_address_range;

typedef struct {
  int64_t now;  // counts the cycles in which it is stepped
  uint32_t unretired;
  // The group walker
  bool walking;
  int64_t asks_from;
  sy_lane_group group;
  uint32_t unmasked, acc_col, acc_tile;
  uint32_t next_bundle;                      // its first row
  unsigned needed, by_group, once, bundled;  // slots
  // The fence: what the instruction before the walker's writes
  sy_address_range fenced[3];
  bool fences_all;
  // The reading port. Only a group's last load has a width.
  sy_reader reader;
  sy_lane_group tags[SY_READER_DEPTH];
  // Groups that wait for a turn
  sy_lane_group waiting[SY_VECTOR_WAITING];
  uint32_t loaded, begun;
  // The lanes
  int64_t free_from[SY_VECTOR_TURNS], last_emits, begins_from;
  // The output
  sy_begun_group unwritten[SY_VECTOR_UNWRITTEN];
  uint32_t queued, written;
  int64_t writes_from;
  bool closing;
  sy_bank_port writer;
} sy_vector_timing;

void sy_vector_step(sy_vector_timing *unit, const sy_sizes *sizes, const sy_outline *offer,
                    sy_signals *signals);

#endif
