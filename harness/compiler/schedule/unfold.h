// The instructions of a kernel that forms windows.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_UNFOLD_H
#define SY_HARNESS_COMPILER_SCHEDULE_UNFOLD_H

#include "harness/compiler/schedule/loop_nest.h"

// Adds the copies and the fills of one block, with their transfers.
void sy_add_unfolding(sy_mover *mover, sy_loop_nest *nest, sy_rect block);

#endif
