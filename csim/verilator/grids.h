// The gate before a flat model is built: both grids, at 3x5, must answer random inputs alike. It
// keeps an edit to one grid from being hidden by simulating the other.
#ifndef SY_CSIM_VERILATOR_GRIDS_H
#define SY_CSIM_VERILATOR_GRIDS_H

#include "csim/verilator/model.h"

// Takes the sources, macros and cache from the chip's spec.
sy_status sy_compare_grids(const sy_model_spec *chip, sy_error *error);

#endif
