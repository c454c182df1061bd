// An outline: the part of an instruction that its timing depends on.
#ifndef SY_CSIM_PREDICT_OUTLINE_H
#define SY_CSIM_PREDICT_OUTLINE_H

#include <stdbool.h>
#include <stdint.h>

#include "golden/isa/instruction.h"

// What a vector instruction loads: its inputs, then the two halves of a resumed reduction.
enum { SY_SLOT_LOW = SY_MAX_INPUTS, SY_SLOT_HIGH, SY_SLOT_COUNT };

typedef struct {
  uint32_t address, row_stride;
  uint16_t col_stride, bytes;  // of an element
} sy_operand_outline;

typedef struct {
  uint32_t rows, cols, steps;
  int32_t mask_length, mask_step;   // without a mask: cols and 0
  uint16_t by_group, by_row, once;  // a bit for each slot in SRAM, by how often it is loaded
  bool narrow;                      // a group is one element
  bool from_acc;                    // slot 0 holds accumulator rows
  bool extra_step;                  // one more step fetches or squares what is reduced
  bool stores, to_table, reduces, resumes;
  sy_operand_outline out, slots[SY_SLOT_COUNT];
} sy_vector_outline;

typedef struct {
  uint32_t a, a_pitch, w, w_pitch, m, n, k, acc;
  bool accumulate, serial, transposed, int4;
} sy_matmul_outline;

typedef struct {
  uint64_t dram, dram_pitch;
  uint32_t sram, sram_pitch, rows, bytes;
  sy_traffic traffic;
  // The predictor of a linked chip fills in the rest.
  bool linked;
  uint8_t port;
  int64_t later_beats;  // of a mirrored load: stored before it, and after those that it meets
  int64_t first_beat;   // of a load, among all that arrive at its port
} sy_transfer_outline;

#define SY_NO_UNIT SY_UNIT_COUNT

typedef struct {
  sy_unit unit;  // SY_NO_UNIT for a barrier
  uint32_t op, words;
  uint64_t times;  // instructions that it stands for
  // If it `reweighs`, the cycles from its start on count `weight` times.
  double weight;
  bool reweighs;
  uint8_t waits[SY_UNIT_COUNT];
  union {
    sy_transfer_outline transfer;
    sy_matmul_outline matmul;
    sy_vector_outline vector;
    sy_counting counting;
  };
} sy_outline;

void sy_outline_of(const sy_instruction *instruction, int64_t times, sy_outline *outline);

static inline bool sy_takes_extra_step(int64_t reduction, int64_t from, const sy_step *last) {
  return reduction == SY_REDUCTION_SUMSQ ||
         (reduction != SY_REDUCTION_NONE && from != SY_SOURCE_R0 + last->dest);
}

// The elements of a row that its mask leaves.
static inline uint32_t sy_unmasked_cols(const sy_vector_outline *vector, uint32_t row) {
  const int64_t length = vector->mask_length + (int64_t)row * vector->mask_step;
  return length < 0 ? 0 : length > vector->cols ? vector->cols : (uint32_t)length;
}

#endif
