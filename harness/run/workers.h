// The graphs of one chip's run, simulated side by side in copies of this process.
//
// Each worker goes through all the workload's graphs. It simulates and checks those that no other
// has claimed, and steps over the rest on golden's outputs. The run builds each graph from the
// RTL's outputs, as it does alone. It takes a worker's result only if that passed, on the same
// inputs.
//
// Whatever else happens in a worker, the run simulates that graph itself. Failures therefore take
// the same path with any number of jobs.
#ifndef SY_HARNESS_RUN_WORKERS_H
#define SY_HARNESS_RUN_WORKERS_H

#include "harness/run/simulation.h"
#include "harness/run/spec.h"

// Starts as {0} but for the first five.
typedef struct {
  const sy_run_spec *spec;
  const sy_request *request;  // the run's, which tells the graph at hand
  int64_t most;               // workers. With fewer than two the run does all itself
  // Hears of further cycles and MACs that the workers have simulated, while the run waits.
  void (*advance)(void *context, uint64_t cycles, double macs);
  void *context;
  struct sy_crew *crew;  // NULL while no worker runs
} sy_workers;

// Gets the result of the graph at hand, and first starts workers if that can pay. If it returns
// false, no worker runs, there is no result, and the caller is to simulate the graph.
bool sy_workers_take(sy_workers *workers, sy_device *device, sy_graphs *graphs,
                     sy_simulation_result *result);
void sy_workers_stop(sy_workers *workers);

#endif
