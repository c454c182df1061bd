// Runs a graph in lockstep, to trace its failure to where it began.
#include "harness/run/triage.h"

#include <inttypes.h>
#include <string.h>

#include "harness/check/lockstep/suspect.h"

// Up to here a second model is built unasked, because that takes seconds.
enum { MOST_PES_UNASKED = 32 * 32 };

void sy_aim_waves(const sy_failure *failure, const sy_geometry *geometry, sy_job *job) {
  const uint64_t before = (uint64_t)(200 + 2 * (geometry->rows + geometry->cols));
  job->waves_from = failure->has_cycle && failure->cycle > before ? failure->cycle - before : 0;
  job->waves_to = failure->has_cycle ? failure->cycle + 20 : 2000;
}

static sy_status run_in_lockstep(const sy_simulation *simulation, uint64_t earlier_cycles,
                                 sy_simulation_result *result, sy_divergence *divergence,
                                 sy_error *error) {
  const sy_geometry *geometry = &simulation->machine->geometry;
  const sy_status status = sy_simulate_in_lockstep(simulation, result, divergence, error);
  if (status != SY_ERROR_HARDWARE || !divergence->has_instruction) return status;
  sy_find_suspect(simulation->device, geometry, divergence, error);
  if (simulation->job.waves_path) return status;
  sy_job window = {0};
  sy_aim_waves(&divergence->failure, geometry, &window);
  return sy_fail(error, status, "%s\nfor the waves around it, add --waves %" PRIu64 ":%" PRIu64,
                 error->message, earlier_cycles + window.waves_from,
                 earlier_cycles + window.waves_to);
}

// Whatever becomes of this, the failure that it set out from stays the one reported.
static void locate(const sy_simulation *simulation, const sy_run_spec *spec,
                   uint64_t earlier_cycles, sy_failure *failure, sy_divergence *divergence,
                   sy_error *message) {
  sy_notify(&spec->device.notices, "a result is wrong: running again in lockstep, to locate it");
  sy_device_config config = spec->device;
  config.monitor = true;
  config.waves = false;
  sy_simulation again = sy_run_spec_simulation(spec, simulation->graph, NULL);
  sy_simulation_result result = {0};
  sy_error found;
  sy_status status = sy_device_open(&config, &again.device, &found);
  if (status == SY_OK) {
    status = run_in_lockstep(&again, earlier_cycles, &result, divergence, &found);
    sy_device_close(again.device);
  }
  sy_simulation_result_free(&result);
  if (divergence->has_instruction) {
    memcpy(failure->op, divergence->failure.op, sizeof failure->op);
    failure->has_cycle = true;
    failure->cycle = divergence->failure.cycle;
  }
  sy_fail(message, SY_ERROR_HARDWARE, "%s\n%s%s", message->message,
          divergence->has_instruction ? "" : "in lockstep: ",
          status == SY_OK ? "the run passes" : found.message);
}

static bool is_wrong_result(const sy_failure *failure) {
  return failure->kind &&
         (!strcmp(failure->kind, "mismatch") || !strcmp(failure->kind, "stray_write"));
}

sy_status sy_simulate_and_triage(const sy_simulation *simulation, const sy_run_spec *spec,
                                 uint64_t earlier_cycles, sy_simulation_result *result,
                                 sy_divergence *divergence, sy_error *error) {
  *divergence = (sy_divergence){0};
  if (spec->device.monitor)
    return run_in_lockstep(simulation, earlier_cycles, result, divergence, error);
  const sy_status status = sy_simulate(simulation, result, error);
  if (status != SY_ERROR_HARDWARE || !is_wrong_result(&result->failure) || spec->no_locate)
    return status;
  const sy_geometry *geometry = &simulation->machine->geometry;
  if (geometry->rows * geometry->cols > MOST_PES_UNASKED) {
    return sy_fail(error, status, "%s\nto find the cycle and the PE where it began, add --lockstep",
                   error->message);
  }
  locate(simulation, spec, earlier_cycles, &result->failure, divergence, error);
  return status;
}
