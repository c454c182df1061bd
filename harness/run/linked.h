// The programs of several linked chips that run at one time, simulated or predicted.
#ifndef SY_HARNESS_RUN_LINKED_H
#define SY_HARNESS_RUN_LINKED_H

#include "harness/run/simulation.h"

typedef struct {
  const sy_kernel_graph *graph;
  const sy_machine *machine;
  const sy_plan *plan;
  sy_link_ends links;
  sy_device *device;  // a linked one, unless the chip has no peer. NULL in a prediction
  int64_t number;     // in the system, for messages
} sy_linked_chip;

// Both fill a result for each chip, which must always be freed. Its DRAM bytes, also those by class
// and by op, leave out what went through its links.

// Checks all that sy_simulate does but for the outputs' values and the saturations, since golden
// evaluates only the whole graph. Of `settings` it takes max_memory and the job's stress and
// state_seed for all chips, and the rest of the job and `prepare` for the first. At most `jobs`
// chips are simulated at a time. A failure is in the first chip's result, and its message names the
// chips.
sy_status sy_simulate_linked(const sy_linked_chip *chips, size_t count,
                             const sy_simulation *settings, bool lockstep, int64_t jobs,
                             sy_simulation_result *results, sy_error *error);

// One chip with peers stands for a ring of its like: what it sends through a port comes back
// through the opposite one. Only such a chip may be sampled. `predictor` is as for
// sy_predict_graph.
sy_status sy_predict_linked(const sy_linked_chip *chips, size_t count, sy_predictor *predictor,
                            sy_simulation_result *results, sy_error *error);

#endif
