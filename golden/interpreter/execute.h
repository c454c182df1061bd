// What each instruction does to the memories.
#ifndef SY_GOLDEN_INTERPRETER_EXECUTE_H
#define SY_GOLDEN_INTERPRETER_EXECUTE_H

#include "base/array.h"
#include "golden/interpreter/interpreter.h"

typedef struct {
  sy_geometry geometry;
  uint8_t *memories[SY_MEMORY_COUNT];
  // For a transfer through a link, in the place of the DRAM: where its rows are, or go, or NULL.
  struct {
    bool used;
    uint8_t *rows;
    int64_t pitch;
  } link;
  bool recording;  // whether writes are added to the next two
  SY_ARRAY(sy_write) writes;
  SY_ARRAY(uint8_t) bytes;
  SY_ARRAY(int32_t) scratch;
  uint64_t counters[SY_COUNTER_COUNT];
  uint64_t wrapped_sums;
} sy_chip_state;

// The instruction is legal and in range. Fails only for lack of memory.
sy_status sy_execute(sy_chip_state *state, const sy_instruction *instruction, sy_error *error);

#endif
