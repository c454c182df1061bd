// Orders the blocks of all kernels, so that the array and the vector unit both have work.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_SCHEDULE_H
#define SY_HARNESS_COMPILER_SCHEDULE_SCHEDULE_H

#include "base/error.h"
#include "harness/compiler/block/mapping.h"
#include "harness/compiler/schedule/mover.h"

// Adds the instructions of every kernel to mover->emitter.
sy_status sy_schedule(sy_mover *mover, const sy_mapping *mapping, sy_error *error);

#endif
