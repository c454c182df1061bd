// One graph compiled, simulated on one device, and checked. It prints nothing.
//
// The check compares every element of each output and state tensor with golden, and looks for
// writes outside them. Then it cross-checks the counters: the states sum to the cycles, the DRAM
// bytes equal those that the bus carried, the probe's samples sum to the counters, and the MACs
// and saturations are those of the graph.
#ifndef SY_HARNESS_RUN_SIMULATION_H
#define SY_HARNESS_RUN_SIMULATION_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "csim/device/device.h"
#include "harness/check/counters.h"
#include "harness/check/lockstep/divergence.h"
#include "harness/compiler/compiler.h"
#include "harness/graph/evaluate.h"
#include "harness/graph/kernels.h"
#include "harness/machine/machine.h"
#include "harness/run/assembly.h"

#define SY_DEFAULT_MAX_MEMORY (INT64_C(4) << 30)

// Everything after the device may be left zero.
typedef struct {
  const sy_kernel_graph *graph;  // valid, and with data
  const sy_machine *machine;
  sy_device *device;   // of the machine's geometry
  int64_t max_memory;  // bytes; 0 stands for the default
  // The observer, waves, stress, listener, state_seed and coverage_path of the run. The simulation
  // fills in the rest.
  sy_job job;
  // Sees the image just before the chip starts, and may change the job.
  sy_status (*prepare)(void *context, const sy_image *image, sy_job *job, sy_error *error);
  void *context;
  sy_assembly assembly;  // the user's own, in place of the compiled one
} sy_simulation;

typedef struct {
  sy_outcome outcome;
  sy_op_figures *ops;     // one for each of the graph's ops
  int64_t spilled_bytes;  // of intermediates, to DRAM and back
  int64_t loaded_bytes;   // of all other tensors
  // By tensor: what the chip left in each output and state tensor, dense and row-major, or NULL.
  void **outputs;
  size_t tensor_count;
  uint64_t checked_elements;
  uint64_t output_hash;   // of all of those, in order
  uint64_t wrapped_sums;  // matmul results that did not fit int32
  double golden_seconds;  // host time in the reference
  sy_failure failure;     // set when the status is SY_ERROR_HARDWARE
} sy_simulation_result;

// What a result holds of a tensor: all of an output or of state, and nothing of the others.
static inline size_t sy_output_bytes(const sy_tensor *tensor) {
  const bool is_checked = tensor->role == SY_ROLE_OUTPUT || tensor->role == SY_ROLE_STATE;
  return is_checked ? (size_t)sy_tensor_bytes(tensor) : 0;
}

// The memory that a graph's simulation needs, and its refusal if that is more than max_memory
// bytes. Neither needs a tensor's data.
int64_t sy_simulation_bytes(const sy_kernel_graph *graph);
sy_status sy_simulation_check_memory(const sy_kernel_graph *graph, int64_t max_memory,
                                     sy_error *error);

// The result is filled as far as it is known, also on failure, and must always be freed.
sy_status sy_simulate(const sy_simulation *simulation, sy_simulation_result *result,
                      sy_error *error);
// The same on a model with `monitor`. A failure is in both the result and the divergence.
sy_status sy_simulate_in_lockstep(const sy_simulation *simulation, sy_simulation_result *result,
                                  sy_divergence *divergence, sy_error *error);
// Evaluates the graph, and sets golden_seconds and wrapped_sums.
sy_status sy_evaluate_for_check(const sy_kernel_graph *graph, sy_values *golden,
                                sy_simulation_result *result, sy_error *error);
// Sets output_hash and checked_elements from the outputs.
void sy_hash_outputs(const sy_kernel_graph *graph, sy_simulation_result *result);
sy_status sy_simulation_result_open(sy_simulation_result *result, const sy_kernel_graph *graph,
                                    sy_error *error);  // an empty one, with room for the graph's
void sy_simulation_result_free(sy_simulation_result *result);

// The rest is for linked.c.
int64_t sy_simulation_memory_limit(const sy_simulation *simulation);
sy_status sy_check_lockstep_memory(size_t image_bytes, int64_t max_memory, sy_error *error);

// Runs one chip's share of a graph, which golden cannot evaluate, into an open result. It runs in
// lockstep unless `ports` is NULL.
sy_status sy_simulate_share(const sy_simulation *simulation, sy_image *image,
                            const sy_link_streams *ports, sy_simulation_result *result,
                            sy_error *error);

#endif
