// Write events: what the chip changed, and which instruction did it. A model built with
// `monitor` reports them, for a checker that runs golden's interpreter in lockstep.
#ifndef SY_CSIM_BUS_EVENTS_H
#define SY_CSIM_BUS_EVENTS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "golden/isa/memory.h"
#include "golden/isa/table.h"

typedef enum {
  SY_EVENT_WRITE,
  SY_EVENT_RETIRE,  // comes after every write of its instruction
} sy_event_kind;

// One instruction's writes come in the order that they land, in pieces of any size. A matmul
// writes a whole accumulator row once for each K tile, with the sum so far.
typedef struct {
  sy_event_kind kind;
  uint64_t cycle;  // counted from the start of the program, like the window of the waves
  sy_unit unit;
  uint64_t index;  // how many instructions of this unit come before it in the program
  // Of a write only:
  sy_memory memory;
  uint64_t address;
  const uint8_t *bytes;  // valid during the call
  size_t count;
} sy_event;

// Anything but SY_OK ends the run, which then returns that status and message.
typedef struct {
  sy_status (*hear)(void *context, const sy_event *event, sy_error *error);
  void *context;
} sy_listener;

#endif
