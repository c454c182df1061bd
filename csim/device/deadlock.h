// Finds, by experiment, the forbidden dependency between handshakes that made a chip hang.
#ifndef SY_CSIM_DEVICE_DEADLOCK_H
#define SY_CSIM_DEVICE_DEADLOCK_H

#include "csim/bus/backend.h"

typedef struct {
  const char *waiting, *awaited;  // the names of the chip's signal, and of the memory's READY
} sy_deadlock;

// Has a memory that withholds its READYs raise them one after another, while the chip runs on.
// Returns true if a signal that the memory was waiting for then rises, and did not by itself.
bool sy_find_deadlock(const sy_backend_entry *backend, sy_chip *chip, sy_deadlock *deadlock);

#endif
