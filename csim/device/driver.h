// Runs a job as a host processor would: through the chip's registers.
#ifndef SY_CSIM_DEVICE_DRIVER_H
#define SY_CSIM_DEVICE_DRIVER_H

#include "csim/bus/backend.h"
#include "csim/device/device.h"

// Fails unless the chip's registers say that it has this instruction set and this geometry.
sy_status sy_drive(const sy_backend_entry *backend, const sy_geometry *geometry, const sy_job *job,
                   sy_outcome *outcome, sy_error *error);

#endif
