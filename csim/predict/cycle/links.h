// The timing of link_port.sv and of the wires. When a beat leaves and arrives, and when its credit
// returns, is worked out as soon as it is certain, so a wire needs no clock and a chip that is done
// no more steps. What is not known yet comes no earlier than sy_links_horizon.
#ifndef SY_CSIM_PREDICT_CYCLE_LINKS_H
#define SY_CSIM_PREDICT_CYCLE_LINKS_H

#include "csim/bus/link.h"

enum { SY_NARROWEST_BUS = 4 };

// Beats are numbered from 0 each way, and index the arrays modulo the depth of their buffer. Times
// are the chip's cycles since its counters started.
typedef struct sy_link_end {
  struct sy_link_end *peer;  // or NULL
  const struct sy_links *chip;
  sy_wire wire;  // to the peer
  sy_dram_time free_at;
  sy_wire_exit data, credits;  // from the peer
  int64_t sent, left, credited, arrived, taken;
  int64_t last_left_at;
  int64_t leaves_at[SY_LINK_SEND_BYTES / SY_NARROWEST_BUS];  // at the earliest, until it has left
  int64_t credited_at[SY_LINK_RECEIVE_BYTES / SY_NARROWEST_BUS];
  int64_t arrives_at[SY_LINK_RECEIVE_BYTES / SY_NARROWEST_BUS];
} sy_link_end;

// The functions take and return the model's cycles, in which the counters started at `origin`.
typedef struct sy_links {
  int64_t bus_bytes, send_beats, receive_beats;
  int64_t origin;
  int64_t progress;  // it has run the cycles before this one since then. INT64_MAX once it is done
  sy_link_end ends[SY_PORT_COUNT];
} sy_links;

// Returns NULL if there is no memory. The caller frees it.
sy_links *sy_links_open(int64_t bus_bytes);
// Lays the wire from one chip's port to the opposite port of another.
void sy_links_connect(sy_links *from, sy_link_port port, sy_links *to, const sy_wire *wire);

// The first cycle in which a port has room for another beat, or INT64_MAX if that is not known yet.
int64_t sy_links_room_at(const sy_links *links, sy_link_port port);
void sy_links_send(sy_links *links, sy_link_port port, int64_t cycle);

// Likewise for when the chip can take a beat.
int64_t sy_links_beat_at(const sy_links *links, sy_link_port port, int64_t beat);
// Takes that beat, and any before it that a mirrored chip has passed over.
void sy_links_take(sy_links *links, sy_link_port port, int64_t beat, int64_t cycle);

// For a mirrored chip: where beats wait for credit, takes all that have arrived in their way.
void sy_links_unblock(sy_links *links, int64_t cycle);

// The first cycle that depends on what a neighbour has yet to do, or INT64_MAX.
int64_t sy_links_horizon(const sy_links *links);

#endif
