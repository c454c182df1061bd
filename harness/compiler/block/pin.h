// Places the tensors that the machine keeps in SRAM for the whole run.
#ifndef SY_HARNESS_COMPILER_BLOCK_PIN_H
#define SY_HARNESS_COMPILER_BLOCK_PIN_H

#include <stdint.h>

#include "base/error.h"
#include "harness/compiler/block/mapping.h"

// Sets *end to the first free line. When they do not fit, the error says how much they need.
sy_status sy_pin_tensors(const sy_kernel_graph *graph, const sy_target *target,
                         sy_tensor_mapping *tensors, int64_t *end, sy_error *error);

#endif
