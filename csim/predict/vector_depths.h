// What rtl/vector/ fixes, for both the cycle model and the volumes.
#ifndef SY_CSIM_PREDICT_VECTOR_DEPTHS_H
#define SY_CSIM_PREDICT_VECTOR_DEPTHS_H

#include <stdbool.h>

#include "csim/predict/outline.h"
#include "csim/predict/sizes.h"

enum {
  // Groups, as in vector_pkg.sv
  SY_VECTOR_TURNS = 4,       // that take turns in the lanes
  SY_VECTOR_WAITING = 4,     // that are loaded and wait for a turn
  SY_VECTOR_UNWRITTEN = 32,  // that have begun and still owe a write
  // Rows whose values one load can bring
  SY_VECTOR_BUNDLED_ROWS = 4,
  // Cycles
  SY_VECTOR_WALK_LATENCY = 5,    // from the start to the first load
  SY_VECTOR_RESULT_LATENCY = 8,  // from a group's last step to its write
  // From an instruction's last turn to the next one's first, and from its retirement to that one's
  // first write
  SY_VECTOR_HANDOVER = 2,
};

// Cycles from a row's last step to the first write of its reduction. vector_reduction.sv has a
// stage for each factor of four in the lanes, and two more than a group's result passes.
static inline uint32_t sy_vector_total_latency(const sy_sizes *sizes, bool extra_step) {
  uint32_t cycles = SY_VECTOR_RESULT_LATENCY + 2 + (extra_step ? SY_VECTOR_TURNS : 0);
  for (uint32_t reach = 1; reach < sizes->lanes; reach *= 4) cycles++;
  return cycles;
}

// The slots that only the first live group loads: scalars, and a repeated row that is one group
// with the same mask each time.
static inline unsigned sy_loaded_once(const sy_sizes *sizes, const sy_vector_outline *vector) {
  uint32_t span = vector->narrow ? 1 : sizes->lanes;
  if (vector->from_acc) span = sy_smaller(span, sizes->cols);
  unsigned slots = vector->once;
  if (vector->cols > span || vector->mask_step) return slots;
  for (int slot = 0; slot < SY_MAX_INPUTS; slot++) {
    if (vector->slots[slot].row_stride == 0) slots |= vector->by_group & 1U << slot;
  }
  return slots;
}

// The slots with one value a row and no gaps between them. A load brings a bundle of rows.
static inline unsigned sy_loaded_in_bundles(const sy_vector_outline *vector) {
  unsigned slots = 0;
  for (unsigned rest = vector->by_row; rest; rest &= rest - 1) {
    const sy_operand_outline *operand = &vector->slots[__builtin_ctz(rest)];
    if (operand->row_stride == operand->bytes) slots |= rest & -rest;
  }
  return slots;
}

static inline uint32_t sy_bundle_rows(const sy_sizes *sizes) {
  return sy_smaller(sizes->lanes, SY_VECTOR_BUNDLED_ROWS);
}

#endif
