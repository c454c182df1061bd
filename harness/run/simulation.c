// Compiles, simulates and checks one graph.
#include "harness/run/simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/integers.h"
#include "csim/device/walk.h"
#include "harness/check/lockstep/lockstep.h"
#include "harness/check/outputs.h"
#include "harness/compiler/choices.h"
#include "harness/run/traffic.h"

#define MIB (1024.0 * 1024.0)

// A tensor is held in the graph, in the image, as golden's value and as the chip's, as far as its
// role needs each. Temporaries live briefly: the largest few stand for them all.
static int64_t bytes_needed(const sy_kernel_graph *graph, bool with_image) {
  static const int64_t copies[] = {[SY_ROLE_INPUT] = 1, [SY_ROLE_OUTPUT] = 2, [SY_ROLE_STATE] = 3};
  int64_t lasting = 0, temporary = 0, largest = 0;
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const sy_tensor *tensor = &graph->tensors[i];
    if (tensor->role == SY_ROLE_TEMPORARY) {
      temporary += sy_tensor_bytes(tensor);
      largest = sy_max(largest, sy_tensor_bytes(tensor));
    } else {
      lasting += (copies[tensor->role] + with_image) * sy_tensor_bytes(tensor);
    }
  }
  return lasting + sy_min(temporary, 4 * largest);
}

int64_t sy_simulation_bytes(const sy_kernel_graph *graph) { return bytes_needed(graph, true); }

sy_status sy_simulation_check_memory(const sy_kernel_graph *graph, int64_t max_memory,
                                     sy_error *error) {
  const int64_t needed = sy_simulation_bytes(graph);
  if (needed <= max_memory) return SY_OK;
  return sy_fail(
      error, SY_ERROR_INPUT,
      "simulating this needs %.1f MiB, and the limit is %.1f MiB. Raise --max-memory, or "
      "use --backend predict, which gives the cycles without holding any tensor",
      (double)needed / MIB, (double)max_memory / MIB);
}

int64_t sy_simulation_memory_limit(const sy_simulation *simulation) {
  return simulation->max_memory > 0 ? simulation->max_memory : SY_DEFAULT_MAX_MEMORY;
}

// The interpreter has its own DRAM, and four bytes for the last access to each byte.
sy_status sy_check_lockstep_memory(size_t image_bytes, int64_t max_memory, sy_error *error) {
  if (image_bytes <= (size_t)max_memory / 6) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "lockstep needs %zu MiB for this run. Raise --max-memory",
                 (6 * image_bytes >> 20) + 1);
}

typedef struct {
  sy_lockstep *checker;
  const sy_link_streams *ports;  // NULL for a chip that is alone
} lockstep_run;

// Here and below, `lockstep` is NULL for a run without it.
static sy_status simulate(const sy_simulation *simulation, lockstep_run *lockstep, sy_image *image,
                          sy_probe_watcher *seen, sy_simulation_result *result, sy_error *error) {
  if (lockstep)
    SY_TRY(sy_check_lockstep_memory(image->size, sy_simulation_memory_limit(simulation), error));
  sy_job job = simulation->job;
  sy_image_aim(image, &job);
  job.timing = simulation->machine->dram;
  job.operands_swapped = simulation->machine->input_stationary;
  if (simulation->prepare) SY_TRY(simulation->prepare(simulation->context, image, &job, error));
  if (lockstep)
    SY_TRY(sy_lockstep_attach(&simulation->machine->geometry, simulation->graph, lockstep->ports,
                              &job, &lockstep->checker, error));
  seen->next = job.observer;
  job.observer = (sy_observer){sy_probe_watch, seen};

  const sy_status status = sy_device_run(simulation->device, &job, &result->outcome, error);
  if (status != SY_ERROR_HARDWARE) return status;
  sy_failure *failure = &result->failure;
  failure->kind = result->outcome.failure ? result->outcome.failure : "mismatch";
  failure->has_cycle = true;
  failure->cycle = result->outcome.elapsed_cycles;
  if (seen->last_op < simulation->graph->op_count) {
    snprintf(failure->op, sizeof failure->op, "%s", simulation->graph->ops[seen->last_op].name);
  }
  return status;
}

static sy_status count_traffic(const sy_simulation *simulation, const sy_image *image,
                               sy_simulation_result *result, sy_error *error) {
  sy_traffic_sums sums = {simulation->machine, &image->layout, simulation->graph,
                          .counting = !image->layout.counters_wait};
  const uint8_t *program = image->bytes + image->program_address;
  sy_instruction instruction;
  for (size_t at = 0; sy_next_instruction(program, image->program_words, &at, &instruction);) {
    SY_TRY(sy_traffic_add(&sums, &instruction, 1, error));
  }
  sy_traffic_report(&sums, result);
  free(sums.ops);
  return SY_OK;
}

void sy_hash_outputs(const sy_kernel_graph *graph, sy_simulation_result *result) {
  for (size_t i = 0; i < graph->tensor_count; i++) {
    if (!result->outputs[i]) continue;
    const sy_tensor *tensor = &graph->tensors[i];
    const size_t bytes = (size_t)sy_tensor_bytes(tensor);
    result->output_hash = XXH64(result->outputs[i], bytes, result->output_hash);
    result->checked_elements += (uint64_t)(tensor->rows * tensor->cols);
  }
}

// The MACs of attention depend on its bands: each has the keys that any of its queries sees, and
// may compute its scores twice. All other MACs are those of the plain lowering.
static sy_status check_work(const sy_simulation *simulation, const sy_bands *bands,
                            uint64_t saturations, const sy_probe_sums *sums,
                            sy_simulation_result *result, sy_error *error) {
  const sy_kernel_graph *graph = simulation->graph;
  SY_AUTO(sy_kernel_graph) banded = {0};
  if (sy_has_bands(graph)) {
    SY_TRY(sy_lower_in_bands(graph, simulation->machine, bands, false, &banded, error));
    graph = &banded;
  }
  return sy_check_work(graph, saturations, &result->outcome, sums, &result->failure, error);
}

// Without `golden` the values and the saturations are for the caller to check.
static sy_status check(const sy_simulation *simulation, const sy_image *image,
                       const sy_values *golden, const sy_probe_sums *sums,
                       sy_simulation_result *result, sy_error *error) {
  const sy_kernel_graph *graph = simulation->graph;
  sy_failure *failure = &result->failure;
  SY_TRY(sy_read_outputs(graph, image, result->outputs, error));
  sy_hash_outputs(graph, result);
  if (golden) SY_TRY(sy_check_outputs(graph, golden->data, result->outputs, failure, error));
  SY_TRY(sy_check_canaries(graph, image, failure, error));
  SY_TRY(sy_check_counters(&result->outcome, sums, failure, error));
  if (simulation->assembly.text) return SY_OK;  // it may get there by other work
  const uint64_t saturations =
      golden ? golden->saturations : result->outcome.counters[SY_COUNTER_SATURATIONS];
  return check_work(simulation, &image->layout.bands, saturations, sums, result, error);
}

// The checks need the counters as the chip has them, so the links' bytes leave them last.
static sy_status run_and_check(const sy_simulation *simulation, lockstep_run *lockstep,
                               sy_image *image, const sy_values *golden,
                               sy_simulation_result *result, sy_error *error) {
  sy_probe_watcher seen = {.sums = {.ops = result->ops, .op_count = simulation->graph->op_count},
                           .last_op = SIZE_MAX};
  SY_TRY(simulate(simulation, lockstep, image, &seen, result, error));
  sy_status status = check(simulation, image, golden, &seen.sums, result, error);
  if (status == SY_OK && lockstep)
    status = sy_lockstep_finish(lockstep->checker, &result->outcome, error);
  SY_TRY(count_traffic(simulation, image, result, error));
  return status;
}

sy_status sy_simulation_result_open(sy_simulation_result *result, const sy_kernel_graph *graph,
                                    sy_error *error) {
  *result = (sy_simulation_result){.ops = calloc(graph->op_count + 1, sizeof *result->ops),
                                   .outputs = calloc(graph->tensor_count + 1, sizeof(void *)),
                                   .tensor_count = graph->tensor_count};
  return result->ops && result->outputs ? SY_OK : sy_out_of_memory(error);
}

sy_status sy_evaluate_for_check(const sy_kernel_graph *graph, sy_values *golden,
                                sy_simulation_result *result, sy_error *error) {
  const double started = sy_clock_seconds();
  const sy_status status = sy_evaluate(graph, false, golden, error);
  result->golden_seconds = sy_clock_seconds() - started;
  result->wrapped_sums = golden->wrapped_sums;
  return status;
}

static sy_status compile_and_run(const sy_simulation *simulation, lockstep_run *lockstep,
                                 sy_simulation_result *result, sy_error *error) {
  const sy_kernel_graph *graph = simulation->graph;
  SY_TRY(sy_simulation_result_open(result, graph, error));
  const int64_t limit = sy_simulation_memory_limit(simulation);
  SY_TRY(sy_simulation_check_memory(graph, limit, error));

  sy_image image = {0};
  sy_values golden = {0};
  const int64_t room = limit - bytes_needed(graph, false);
  const sy_assembly *own = &simulation->assembly;
  sy_status status =
      own->text ? SY_OK : sy_image_build(graph, simulation->machine, room, &image, error);
  if (status == SY_OK) status = sy_evaluate_for_check(graph, &golden, result, error);
  if (status == SY_OK && own->text) {
    status =
        sy_assembly_build_image(own, graph, simulation->machine, room, golden.data, &image, error);
  }
  if (status == SY_OK) status = run_and_check(simulation, lockstep, &image, &golden, result, error);
  sy_values_free(&golden);
  sy_image_free(&image);
  return status;
}

sy_status sy_simulate(const sy_simulation *simulation, sy_simulation_result *result,
                      sy_error *error) {
  return compile_and_run(simulation, NULL, result, error);
}

static sy_divergence end_lockstep(const lockstep_run *lockstep, sy_simulation_result *result) {
  sy_divergence divergence =
      lockstep->checker ? *sy_lockstep_divergence(lockstep->checker) : (sy_divergence){0};
  if (divergence.failure.kind) result->failure = divergence.failure;
  divergence.failure = result->failure;
  sy_lockstep_close(lockstep->checker);
  return divergence;
}

sy_status sy_simulate_in_lockstep(const sy_simulation *simulation, sy_simulation_result *result,
                                  sy_divergence *divergence, sy_error *error) {
  lockstep_run lockstep = {0};
  const sy_status status = compile_and_run(simulation, &lockstep, result, error);
  *divergence = end_lockstep(&lockstep, result);
  return status;
}

sy_status sy_simulate_share(const sy_simulation *simulation, sy_image *image,
                            const sy_link_streams *ports, sy_simulation_result *result,
                            sy_error *error) {
  lockstep_run lockstep = {.ports = ports};
  const sy_status status =
      run_and_check(simulation, ports ? &lockstep : NULL, image, NULL, result, error);
  end_lockstep(&lockstep, result);
  return status;
}

void sy_simulation_result_free(sy_simulation_result *result) {
  for (size_t i = 0; result->outputs && i < result->tensor_count; i++) free(result->outputs[i]);
  free((void *)result->outputs);
  free(result->ops);
  *result = (sy_simulation_result){0};
}
