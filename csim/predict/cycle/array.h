// The timing of matmul_unit.sv.
#ifndef SY_CSIM_PREDICT_CYCLE_ARRAY_H
#define SY_CSIM_PREDICT_CYCLE_ARRAY_H

#include "csim/predict/cycle/ports.h"
#include "csim/predict/outline.h"

enum {
  SY_ACT_TILES = 4,            // act_port.sv
  SY_WEIGHT_TILES = 2,         // weight_port.sv
  SY_MOST_WEIGHT_PORTS = 256,  // one for each row
  SY_FLIGHT_SLOTS = 1024       // a power of two above the depth of any array
};

typedef struct {
  uint32_t address, pitch, m, bytes, acc_row;
  uint32_t tag;  // of each of its rows
} sy_act_tile;

typedef struct {
  uint32_t address, pitch;
  uint32_t rows, bytes;  // the stored rows inside the matrix, and the bytes of each
  uint8_t tag;
} sy_weight_tile;

typedef struct {
  sy_reader reader;
  uint32_t pushed, popped, row;
  uint32_t rows;   // of the array
  bool supplying;  // the wave needs it in this cycle
  uint8_t tags[SY_WEIGHT_READER_DEPTH];
  sy_weight_tile tiles[SY_WEIGHT_TILES];
} sy_weight_port;

typedef struct {
  // The tile walker
  const sy_outline *walking;
  uint32_t row, col, strip, acc_row;
  // The activations' port
  sy_reader reader;
  uint32_t pushed, popped, act_row;
  uint32_t tags[SY_READER_DEPTH];
  sy_act_tile tiles[SY_ACT_TILES];
  // The wavefront
  bool shadow_full, streaming;
  bool waving, holding;  // a weight port supplies, and one that supplies has no row
  uint32_t feeding;      // instructions with rows yet to enter
  // Only of os_wavefront.sv, where `streaming` says that the wave needs more rows of A
  uint32_t term;
  bool summing, completes;
  uint32_t in_flight, enabled_cycles;
  uint8_t leaving[SY_FLIGHT_SLOTS];  // by enabled cycle: the low bits of a row's tag
  // The array and the accumulators, which run behind the wavefront
  uint8_t busy_halves;  // in the next cycle
  uint8_t retiring;     // bit n: an instruction retires n cycles after the next
  sy_weight_port weight_ports[SY_MOST_WEIGHT_PORTS];
} sy_array_timing;

// The structure must be zeroed.
void sy_array_reset(sy_array_timing *array, const sy_sizes *sizes);

static inline bool sy_array_is_idle(const sy_array_timing *array) {
  return !(array->feeding | array->in_flight | array->waving | array->retiring);
}

void sy_array_step(sy_array_timing *array, const sy_sizes *sizes, const sy_outline *offer,
                   sy_signals *signals);

#endif
