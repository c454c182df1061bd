// Mixes products that leave the vector unit nearly idle, the fillers, into work that leaves the
// array idle, the hosts: a band's last product into the next band, and the projections of some
// heads into the attention of those before. The scheduler alone sees too few kernels at a time to
// bring them together.
#ifndef SY_HARNESS_COMPILER_LOWER_INTERLEAVE_H
#define SY_HARNESS_COMPILER_LOWER_INTERLEAVE_H

#include "harness/compiler/target.h"

// Indices of kernels, in order.
typedef struct {
  size_t fillers;       // from here on
  size_t hosts;         // from here on
  size_t closed, open;  // between these, hosts that get no fillers; equal for none
  size_t end;           // from here to the graph's end, kernels that stay where they are
} sy_mixture;

// Cuts the fillers' products by columns, and spreads them over the hosts. They get the repeats of
// the last host. Returns where the kernels from `end` on then begin.
size_t sy_interleave(sy_kernel_graph *graph, const sy_target *target, sy_mixture mixture);

#endif
