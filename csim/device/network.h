// Runs linked chips at one time, each in a process of its own. A chip may be ahead of a neighbour
// by less than their link's latency, so the cycles do not depend on how many run at once.
#ifndef SY_CSIM_DEVICE_NETWORK_H
#define SY_CSIM_DEVICE_NETWORK_H

#include "csim/device/device.h"

typedef struct {
  sy_link_ends ends;
  int64_t bus_bytes;
  int64_t number;  // for messages
} sy_node;

typedef struct {
  const sy_node *nodes;
  size_t count;
  size_t jobs;  // chips at a time; 0 for as many as there are cores
  // Runs one job with these `links`, which are NULL for a chip without peers. Only the first chip
  // runs in the caller's process, so others leave their results in memory from sy_shared_alloc.
  sy_status (*run)(void *context, size_t chip, struct sy_wires *links, sy_error *error);
  void *context;
} sy_network;

// Fails unless each port's peer has this chip on the opposite port, and each link has a timing.
sy_status sy_network_check(const sy_network *network, sy_error *error);

// A failure is that of the chip that failed first, which is then in `culprit`. In a deadlock that
// is the first that waited, and the message says what each waits for.
sy_status sy_network_run(const sy_network *network, size_t *culprit, sy_error *error);

#endif
