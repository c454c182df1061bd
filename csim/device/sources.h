// The chip's Verilog sources, as systole.f lists them.
#ifndef SY_CSIM_DEVICE_SOURCES_H
#define SY_CSIM_DEVICE_SOURCES_H

#include "csim/device/device.h"
#include "csim/verilator/digest.h"
#include "csim/verilator/model.h"

// Names the top and its list in the recipe, which borrows `rtl_dir`.
sy_status sy_add_chip_sources(const char *rtl_dir, sy_recipe *recipe, sy_error *error);

// The rtl_hash that a device of this configuration would have. It builds nothing.
sy_status sy_hash_chip_sources(const sy_device_config *config, sy_digest *hash, sy_error *error);

#endif
