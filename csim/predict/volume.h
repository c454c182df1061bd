// How much an instruction does, which follows from its shape however long it takes.
#ifndef SY_CSIM_PREDICT_VOLUME_H
#define SY_CSIM_PREDICT_VOLUME_H

#include "csim/predict/outline.h"
#include "csim/predict/predict.h"
#include "csim/predict/sizes.h"

typedef struct {
  // About the cycles that its unit needs when it loses no bank and waits for no DRAM: a cycle for
  // each beat of a transfer.
  uint64_t work;
  uint64_t macs, array_rows;
  uint64_t bursts, dram_bytes;
  uint64_t sram_read_bytes, sram_write_bytes;
  uint64_t w_bytes;  // the part of a matmul's reads that is of W
} sy_volume;

sy_volume sy_volume_of(const sy_sizes *sizes, const sy_outline *outline);

// Adds to every counter that does not depend on timing, and to the bytes of each operand. A
// matmul's operands may be `swapped`, as in sy_job.
void sy_volume_count(const sy_outline *outline, const sy_volume *volume, bool swapped,
                     sy_prediction *prediction);

// Cycles that one pass of a tile of W takes, apart from the rows of A, when no bank is lost.
uint32_t sy_shift_cycles(const sy_sizes *sizes, bool transposed, bool serial);
// What a serial matmul adds to that for each tile of columns, if its sums leave only at the end of
// K.
uint32_t sy_drain_period(const sy_sizes *sizes, const sy_matmul_outline *matmul);

#endif
