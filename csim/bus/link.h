// A link between two chips: a bandwidth and a latency, as the DRAM is. The simulated wire and the
// predictor both follow these rules, and no others. Each chip numbers its cycles from its first
// counted one, which is 0, and cycle 0 starts at the same moment on all.
//
//  - A wire takes a beat in any cycle in which it is free, or comes free. The beat then holds it
//  for
//    all its bytes, and arrives `latency` cycles after the cycle in which the last is through.
//  - A credit stands for a beat's bytes, takes no bandwidth, and arrives `latency` cycles after its
//    pulse.
//  - The far end is given bytes and credits in beats of its own bus, at most one of each in a
//  cycle,
//    in the first of its cycles that starts with the whole beat there.
#ifndef SY_CSIM_BUS_LINK_H
#define SY_CSIM_BUS_LINK_H

#include <stdbool.h>
#include <stdint.h>

#include "csim/bus/timing.h"
#include "golden/isa/links.h"

// Each way carries `bytes` every `cycles` cycles.
typedef struct {
  int64_t bytes, cycles;
  int64_t latency;  // of a hop, for data and for credits; at least 1
} sy_link_timing;

#define SY_NO_PEER (-1)

// One of several chips that start their counters together, and run until the last is done. Between
// chips of two kinds, a link has the lower of their bandwidths and the longer of their latencies.
typedef struct {
  sy_link_timing timing;  // in its own cycles
  double clock_mhz;
  int peers[SY_PORT_COUNT];  // the index of the chip on each port
} sy_link_ends;

// Of one chip, in its counted cycles.
typedef struct {
  uint64_t sent_bytes[SY_PORT_COUNT];   // in whole beats, also those that leave after it is done
  uint64_t loaded_bytes, stored_bytes;  // through the window, as the chip's own counters have them
  uint64_t wait_cycles;  // in which its oldest load waited for a link's data, or a store for room
} sy_link_counts;

// From one chip to its neighbour. It carries the chip's beats, and its credits for the neighbour's.
typedef struct {
  sy_dram_timing timing;  // in the sender's cycles
  int64_t from_khz, to_khz;
} sy_wire;

static inline int64_t sy_link_khz(const sy_link_ends *chip) {
  const int64_t khz = (int64_t)(chip->clock_mhz * 1000 + 0.5);
  return khz > 0 ? khz : 1;
}

// The first cycle of one clock that starts no earlier than `cycle` of another.
static inline int64_t sy_convert_cycle(int64_t cycle, int64_t from_khz, int64_t to_khz) {
  if (from_khz == to_khz) return cycle;
  return cycle / from_khz * to_khz + (cycle % from_khz * to_khz + from_khz - 1) / from_khz;
}

static inline sy_wire sy_wire_between(const sy_link_ends *from, const sy_link_ends *to) {
  enum { RATE_CYCLES = 1 << 24 };  // in which another clock's bandwidth is rounded down to bytes
  const sy_link_timing *own = &from->timing, *other = &to->timing;
  sy_wire wire = {{own->bytes, own->cycles, own->latency}, sy_link_khz(from), sy_link_khz(to)};
  const int64_t latency = sy_convert_cycle(other->latency, wire.to_khz, wire.from_khz);
  if (latency > own->latency) wire.timing.latency = latency;
  const double rate =
      (double)other->bytes / (double)other->cycles * ((double)wire.to_khz / (double)wire.from_khz);
  if (rate >= (double)own->bytes / (double)own->cycles) return wire;
  const bool one_clock = wire.from_khz == wire.to_khz;
  const int64_t rounded = (int64_t)(rate * (double)RATE_CYCLES);
  wire.timing.bytes = one_clock ? other->bytes : rounded > 0 ? rounded : 1;
  wire.timing.cycles = one_clock ? other->cycles : (int64_t)RATE_CYCLES;
  return wire;
}

// The receiver's cycle in which a credit arrives whose pulse is in the sender's `cycle`. Nothing
// that is sent in that cycle or later arrives earlier, so the receiver may run all cycles before.
static inline int64_t sy_wire_arrival(const sy_wire *wire, int64_t cycle) {
  return sy_convert_cycle(cycle + wire->timing.latency, wire->from_khz, wire->to_khz);
}

// link_tx_ready_i. `free_at` is the wire's whole state, and starts as {0}.
static inline bool sy_wire_is_ready(sy_dram_time free_at, int64_t cycle) {
  return free_at.cycle <= cycle;
}

// Takes a beat in a cycle in which it is ready, and returns the receiver's cycle of its arrival.
static inline int64_t sy_wire_send(const sy_wire *wire, sy_dram_time *free_at, int64_t cycle,
                                   int64_t bus_bytes) {
  const sy_dram_time now = {cycle, 0};
  *free_at = sy_dram_after(&wire->timing, free_at->cycle < cycle ? now : *free_at, bus_bytes);
  return sy_wire_arrival(wire, sy_dram_cycle(*free_at) - 1);
}

// The far end of a wire, for its bytes or for its credits. Starts as zeros.
typedef struct {
  int64_t bytes;  // that have arrived, and are in no beat yet
  int64_t cycle;  // of the last beat
} sy_wire_exit;

// After adding to end->bytes what comes in the cycle `arrival`, call this until it returns false.
// Each true is a beat, for link_rx_valid_i or link_credit_i in end->cycle.
static inline bool sy_wire_next_beat(sy_wire_exit *end, int64_t arrival, int64_t bus_bytes) {
  if (end->bytes < bus_bytes) return false;
  end->bytes -= bus_bytes;
  end->cycle = end->cycle < arrival ? arrival : end->cycle + 1;
  return true;
}

#endif
