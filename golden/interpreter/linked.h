// Runs the programs of linked chips together. Each runs in program order, a load from a link waits
// for the neighbour's store, and a store waits while the link holds more than its buffers can.
#ifndef SY_GOLDEN_INTERPRETER_LINKED_H
#define SY_GOLDEN_INTERPRETER_LINKED_H

#include "golden/interpreter/interpreter.h"

typedef struct {
  sy_geometry geometry;
  sy_boot boot;                        // its DRAM is left as it is
  int peers[SY_PORT_COUNT];            // the index of the chip on each port, or negative
  int64_t number;                      // for messages
  sy_link_stream sent[SY_PORT_COUNT];  // starts as {0}, and is filled
} sy_interpreted_chip;

// Besides a hazard, these are SY_ERROR_INPUT: a deadlock, a load that does not match its store, a
// store that is never loaded, and a fault.
sy_status sy_interpret_linked(sy_interpreted_chip *chips, size_t count, sy_error *error);

// After that, the ports with which one chip's program can be interpreted again by itself.
sy_link_streams sy_recorded_streams(const sy_interpreted_chip *chips, size_t chip);

void sy_interpreted_chip_free(sy_interpreted_chip *chip);  // its streams

#endif
