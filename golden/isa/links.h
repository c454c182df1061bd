// What a program knows of a chip's links. The link unit claims a window of the chip's addresses: a
// store there sends its bytes through a port, and a load there waits for what the neighbour on that
// port has sent. Each way of a link is a queue of bus beats, so a load must have the rows and the
// bytes of the store that it meets. Its rows start on a beat. No other bit of the address counts.
#ifndef SY_GOLDEN_ISA_LINKS_H
#define SY_GOLDEN_ISA_LINKS_H

#include <stdbool.h>
#include <stdint.h>

#include "golden/isa/instruction.h"

// The first two make a ring, and the others a chain of rings. A port meets its neighbour's port
// ^ 1.
typedef enum {
  SY_PORT_LEFT,
  SY_PORT_RIGHT,
  SY_PORT_PREVIOUS,
  SY_PORT_NEXT,
  SY_PORT_COUNT
} sy_link_port;

enum {
  SY_LINK_WINDOW_BIT = 47,
  SY_LINK_PORT_BIT = 44,             // and the next
  SY_LINK_SEND_BYTES = 8 << 10,      // that a port holds before they leave, in whole beats
  SY_LINK_RECEIVE_BYTES = 64 << 10,  // that it holds once they arrive, and so its sender's credit
};

static inline const char *sy_link_port_name(int64_t port) {
  static const char *const names[SY_PORT_COUNT] = {"left", "right", "previous", "next"};
  return names[port];
}

static inline int64_t sy_link_address(sy_link_port port) {
  return INT64_C(1) << SY_LINK_WINDOW_BIT | (int64_t)port << SY_LINK_PORT_BIT;
}

static inline bool sy_is_link_address(uint64_t address) {
  return address >> SY_LINK_WINDOW_BIT & 1;
}

// On a chip that has a link unit.
static inline bool sy_uses_link(const sy_instruction *x) {
  return (x->header.opcode == SY_OPCODE_LOAD || x->header.opcode == SY_OPCODE_STORE) &&
         sy_is_link_address((uint64_t)x->transfer.dram);
}

static inline sy_link_port sy_port_of(uint64_t address) {
  return (sy_link_port)(address >> SY_LINK_PORT_BIT & (SY_PORT_COUNT - 1));
}

#endif
