// What passes between the units within one cycle. They take their turns in the order of their
// priority at the SRAM, so each sees the banks that earlier ones took.
#ifndef SY_CSIM_PREDICT_CYCLE_SIGNALS_H
#define SY_CSIM_PREDICT_CYCLE_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

#include "golden/isa/table.h"

typedef struct {
  uint64_t taken_banks;
  uint32_t conflicts;
  uint32_t row_op;           // with the state `compute`
  uint8_t started, retired;  // a bit for each unit
  uint8_t busy_halves;       // a bit for the half of the accumulators that the array reads
  uint8_t state;             // the array's reason, or `idle` when it has no rows yet to enter
  bool occupied;             // weights load, or a row is in flight
  bool fetch_beat;
  bool link_wait;
  bool moved;  // some register may have changed. If none has, only DRAM or a link can end the wait
} sy_signals;

#endif
