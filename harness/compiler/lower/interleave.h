// Mixes two independent runs of kernels, so that the array works on one while the vector unit works
// on the other. The scheduler alone sees too few kernels at a time for that.
#ifndef SY_HARNESS_COMPILER_LOWER_INTERLEAVE_H
#define SY_HARNESS_COMPILER_LOWER_INTERLEAVE_H

#include "harness/compiler/target.h"

// Spreads the kernels from `first` up to `second` evenly among all that follow them. Their products
// are cut by columns for that, and all get the repeats of the last kernel.
void sy_interleave(sy_kernel_graph *graph, const sy_target *target, size_t first, size_t second);

#endif
