// How the chip's model is built for a device's configuration.
#ifndef SY_CSIM_DEVICE_CHIP_MODEL_H
#define SY_CSIM_DEVICE_CHIP_MODEL_H

#include "csim/device/device.h"
#include "csim/verilator/model.h"

// The configuration's grid, unless that is auto. Then flat for a large array, and also for a
// smaller one if nobody could tell: the grids are the proven ones, and nothing looks into the PEs.
sy_grid sy_choose_grid(const sy_device_config *config, bool coverage);

// The configuration's grid must not be auto.
sy_status sy_load_chip_model(const sy_device_config *config, bool coverage, sy_model *model,
                             sy_error *error);

// The rtl_hash that a device of this configuration would have. It builds nothing.
sy_status sy_hash_chip_sources(const sy_device_config *config, sy_digest *hash, sy_error *error);

#endif
