// A link between two chips: a bandwidth and a latency, as the DRAM is.
#ifndef SY_CSIM_BUS_LINK_H
#define SY_CSIM_BUS_LINK_H

#include <stdint.h>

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
  uint64_t sent_bytes[SY_PORT_COUNT];   // on the wire, so in whole beats
  uint64_t loaded_bytes, stored_bytes;  // through the window, as the chip's own counters have them
  uint64_t wait_cycles;  // in which its oldest load waited for a link's data, or a store for room
} sy_link_counts;

#endif
