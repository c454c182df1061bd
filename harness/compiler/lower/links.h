// Kernels that move rows between chips, and graphs that do nothing else.
#ifndef SY_HARNESS_COMPILER_LOWER_LINKS_H
#define SY_HARNESS_COMPILER_LOWER_LINKS_H

#include "harness/compiler/lower/builder.h"

// Chip i of the ring has the columns of `whole` from bounds[i] - first on, as far as they lie in
// it.
void sy_emit_gather(sy_builder *b, sy_slice whole, const int64_t *bounds, int64_t first);

// Replaces each of a vector's peaks by the largest that any chip of the ring has in its place.
void sy_emit_ring_maximum(sy_builder *b, sy_slice peaks);

// Each of these makes a graph of one op from a zeroed one. The bytes are borrowed, or NULL for a
// graph that is only compiled. What a chip receives is the graph's last tensor.
void sy_lower_transfer(sy_move move, const void *bytes, int64_t count, sy_kernel_graph *graph);
// The chip starts with only its own of the bytes.
void sy_lower_exchange(sy_ring_place ring, const void *bytes, const int64_t *bounds,
                       sy_kernel_graph *graph);

#endif
