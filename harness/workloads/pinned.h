// Each program finds its own weights and cache in an SRAM that keeps those. That is true of a chip
// only if those of all its programs fit together.
#ifndef SY_HARNESS_WORKLOADS_PINNED_H
#define SY_HARNESS_WORKLOADS_PINNED_H

#include "harness/machine/system.h"
#include "harness/models/families/family.h"

// In bytes.
typedef struct {
  int64_t ffn_weights, other_weights, cache;
} sy_pinned_layer;

// A refusal names a split that would fit.
sy_status sy_check_pinned(const sy_machine *machine, const sy_system *system,
                          const sy_transformer *model, const sy_pinned_layer *layers,
                          sy_error *error);

#endif
