// Finds the processing element behind a wrong sum, by running test tiles through the array.
#ifndef SY_HARNESS_CHECK_LOCKSTEP_SUSPECT_H
#define SY_HARNESS_CHECK_LOCKSTEP_SUSPECT_H

#include "csim/device/device.h"
#include "harness/check/lockstep/divergence.h"

// Does nothing unless the divergence is in the array. Otherwise it sets the suspect if there is
// one, and adds a line with its finding to `message`, which explains the divergence.
void sy_find_suspect(sy_device *device, const sy_geometry *geometry, sy_divergence *divergence,
                     sy_error *message);

#endif
