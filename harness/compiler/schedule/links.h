// Writes the loads and stores that move a kernel's bytes through links.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_LINKS_H
#define SY_HARNESS_COMPILER_SCHEDULE_LINKS_H

#include "harness/compiler/schedule/loop_nest.h"

// All of one block of a kernel with a move.
void sy_add_move(sy_mover *mover, sy_loop_nest *nest, sy_rect block);

#endif
