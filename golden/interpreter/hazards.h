// Finds the accesses whose result would depend on the chip's timing or on its state at power-up.
#ifndef SY_GOLDEN_INTERPRETER_HAZARDS_H
#define SY_GOLDEN_INTERPRETER_HAZARDS_H

#include <stdint.h>

#include "base/array.h"
#include "golden/interpreter/footprint.h"

// What the chip guarantees about the order of instructions: for each one, how many instructions of
// each unit are sure to have retired when it starts. These follow from
//  - its own waits, and every earlier barrier;
//  - what was sure for each instruction that has retired, since it had started;
//  - what was sure for the previous instruction of its unit, since a unit starts them in order;
//  - the depth of the queues, since dispatch stops at a full one.
typedef struct {
  uint64_t index;  // in the program
  uint32_t retired[SY_UNIT_COUNT];
} sy_start;

// Starts as {0}.
typedef struct {
  SY_ARRAY(sy_start) units[SY_UNIT_COUNT];  // each unit's instructions so far
  uint32_t before_barrier[SY_UNIT_COUNT];
  uint64_t instructions;
} sy_order;

// What would be sure for this instruction, which is no barrier, if it came next.
sy_start sy_order_next(const sy_order *order, const sy_instruction *instruction);
sy_status sy_order_add(sy_order *order, const sy_instruction *instruction, sy_error *error);

// Remembers which instruction of each unit last read and last wrote every byte.
typedef struct {
  sy_geometry geometry;
  bool linked;  // so the window of the links is no memory
  sy_order order;
  // By memory, unit and reading (0) or writing (1): for each byte, the number of that unit's last
  // such instruction, counted from 1. NULL until there is one.
  uint32_t *last_access[SY_MEMORY_COUNT][SY_UNIT_COUNT][2];
  uint8_t *written[SY_MEMORY_COUNT];  // a flag for each byte; NULL for DRAM, which starts defined
  size_t bytes[SY_MEMORY_COUNT];
} sy_hazards;

sy_status sy_hazards_open(sy_hazards *hazards, const sy_geometry *geometry, size_t dram_bytes,
                          sy_error *error);
void sy_hazards_close(sy_hazards *hazards);

// Whether every access of a legal instruction is inside its memory. If not, which memory it leaves.
bool sy_hazards_in_range(const sy_hazards *hazards, const sy_instruction *instruction,
                         sy_memory *memory);

// For an instruction that is in range and no barrier: by unit, the largest wait that orders it
// after everything that it conflicts with, or SY_NO_WAIT where it conflicts with nothing.
void sy_hazards_needed_waits(const sy_hazards *hazards, const sy_instruction *instruction,
                             int64_t waits[SY_UNIT_COUNT]);

// Takes the next instruction of the program, which is in range. A hazard is SY_ERROR_INPUT.
sy_status sy_hazards_add(sy_hazards *hazards, const sy_instruction *instruction, sy_error *error);

#endif
