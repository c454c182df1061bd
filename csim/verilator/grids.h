// Keeps an edit to one grid from being hidden by simulating the other. Each function takes the
// sources and macros from the chip's spec.
#ifndef SY_CSIM_VERILATOR_GRIDS_H
#define SY_CSIM_VERILATOR_GRIDS_H

#include "csim/verilator/model.h"

// Both grids, at 3x5, must answer random inputs alike.
sy_status sy_compare_grids(const sy_model_spec *chip, bool output_stationary, sy_error *error);

// Of the files that make up both grids. It is empty if another file reaches into them.
sy_digest sy_hash_grids(const sy_model_spec *chip, bool output_stationary);

// Whether those files are the ones that Systole comes with, which its tests find equal.
bool sy_grids_are_proven(const sy_model_spec *chip, bool output_stationary);

#endif
