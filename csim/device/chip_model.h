// How the chip's model is built for a device's configuration.
#ifndef SY_CSIM_DEVICE_CHIP_MODEL_H
#define SY_CSIM_DEVICE_CHIP_MODEL_H

#include "csim/device/device.h"
#include "csim/verilator/model.h"

// The configuration's grid must not be auto.
sy_status sy_load_chip_model(const sy_device_config *config, sy_model *model, sy_error *error);

#endif
