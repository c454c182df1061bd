// How many chips run a workload, and how they are arranged: a chain of pipeline stages, each a ring
// of chips, and perhaps beside each a second ring of another machine for its feed-forward networks.
#ifndef SY_HARNESS_MACHINE_SYSTEM_H
#define SY_HARNESS_MACHINE_SYSTEM_H

#include "base/integers.h"
#include "harness/machine/machine.h"

#define SY_MAX_RING 1024
#define SY_MAX_CHIPS 65536
#define SY_MAX_MICROBATCHES 1024

// All zeros is one chip.
typedef struct {
  int64_t tensor, pipeline;  // chips in a ring, and stages
  int64_t microbatches;      // the most that a pass is cut into; 0 for as many as there are stages
  int64_t ffn_chips;         // in each second ring; 0 for none
  sy_machine ffn_machine;
  double head_layers;  // what the model's head costs, in layers. A workload sets it as it opens
} sy_system;

static inline int64_t sy_stage_count(const sy_system *system) {
  return sy_max(system->pipeline, 1);
}

static inline int64_t sy_ring_size(const sy_system *system, bool of_ffn) {
  return of_ffn ? system->ffn_chips : sy_max(system->tensor, 1);
}

// The last stage gives layers away while that shortens the longest, since it has the head. It keeps
// at least one. Of the others, the first get the spare layers.
static inline int64_t sy_stage_of_layer(const sy_system *system, int64_t layer, int64_t layers) {
  const int64_t others = sy_stage_count(system) - 1;
  if (others == 0) return 0;
  int64_t last = layers / (others + 1);
  while (last > 1 &&
         (double)sy_ceil_div(layers - last + 1, others) < (double)last + system->head_layers)
    last--;
  if (layer >= layers - last) return others;
  const int64_t each = (layers - last) / others, spare = (layers - last) % others;
  return layer < spare * (each + 1) ? layer / (each + 1) : (layer - spare) / each;
}

static inline bool sy_has_several_rings(const sy_system *system) {
  return sy_stage_count(system) > 1 || system->ffn_chips > 0;
}

// Chips are numbered stage by stage, and in a stage its first ring comes first.
static inline int64_t sy_first_chip(const sy_system *system, int64_t stage, bool of_ffn) {
  const int64_t first = sy_ring_size(system, false);
  return stage * (first + system->ffn_chips) + (of_ffn ? first : 0);
}

static inline int64_t sy_chip_count(const sy_system *system) {
  return sy_first_chip(system, sy_stage_count(system), false);
}

static inline const sy_machine *sy_ring_machine(const sy_machine *first, const sy_system *system,
                                                bool of_ffn) {
  return of_ffn ? &system->ffn_machine : first;
}

// The MACs that all chips could do in a cycle of the first machine.
static inline double sy_peak_macs(const sy_machine *first, const sy_system *system) {
  const sy_machine *second = &system->ffn_machine;
  double peak = (double)(sy_ring_size(system, false) * first->geometry.rows * first->geometry.cols);
  if (system->ffn_chips > 0) {
    peak += (double)(system->ffn_chips * second->geometry.rows * second->geometry.cols) *
            second->clock_mhz / first->clock_mhz;
  }
  return peak * (double)sy_stage_count(system);
}

#endif
