// Where the chip first departed from the interpreter, as data and in words.
#ifndef SY_HARNESS_CHECK_LOCKSTEP_DIVERGENCE_H
#define SY_HARNESS_CHECK_LOCKSTEP_DIVERGENCE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "golden/interpreter/interpreter.h"
#include "harness/check/failure.h"
#include "harness/graph/kernels.h"

typedef struct {
  // Its kind is "divergence" for a write that is wrong, missing or stray, "race" for a hazard in
  // the program, "counter", "fault", or the failure of an sy_outcome.
  sy_failure failure;
  bool has_instruction;
  sy_instruction instruction;
  uint64_t index;    // of the instruction in the program
  bool in_array;     // a sum came out of the array wrong
  bool has_suspect;  // set by sy_find_suspect
  int64_t pe_row, pe_col;
} sy_divergence;

// Adds `unit`, `instruction`, `pe_row` and `pe_col` to a summary's failure, as far as known.
void sy_divergence_add_json(const sy_divergence *divergence, json_t *failure);

#endif
