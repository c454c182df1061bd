#include "csim/device/device.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "csim/device/chip_model.h"
#include "csim/device/driver.h"

enum { PROGRAM_ALIGNMENT = 256 };

struct sy_device {
  const sy_backend_entry *backend;
  sy_device_config config;  // only its values: what it points to may be gone
  sy_device_info info;
  bool coverage;
};

// With this set, every model counts coverage, and every run leaves its counts in that folder.
static const char *coverage_folder(void) {
  const char *folder = getenv("SYSTOLE_COVERAGE_DIR");
  return folder && folder[0] != '\0' ? folder : NULL;
}

sy_status sy_device_open(const sy_device_config *config, sy_device **device, sy_error *error) {
  *device = NULL;
  if (config->backend == SY_BACKEND_PREDICT) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--backend predict computes no values, and this needs a simulated chip");
  }
  sy_device_config chosen = *config;
  const bool coverage = coverage_folder() != NULL;
  chosen.grid = sy_choose_grid(config, coverage);
  sy_model model;
  SY_TRY(sy_load_chip_model(&chosen, coverage, &model, error));
  sy_device *self = malloc(sizeof *self);
  if (!self) return sy_out_of_memory(error);
  *self = (sy_device){model.entry, chosen, {.grid = chosen.grid}, coverage};
  memcpy(self->info.rtl_hash, model.rtl_hash.text, sizeof self->info.rtl_hash);
  memcpy(self->info.verilator, model.verilator, sizeof self->info.verilator);
  *device = self;
  return SY_OK;
}

void sy_device_close(sy_device *device) { free(device); }

const sy_device_info *sy_device_describe(const sy_device *device) { return &device->info; }

static const char *flaw_of(const sy_device *device, const sy_job *job) {
  if (job->timing.bytes < 1 || job->timing.cycles < 1 || job->timing.latency < 0) {
    return "DRAM needs a positive bandwidth, and a latency of 0 or more";
  }
  if (job->stress.stall_percent < 0 || job->stress.stall_percent > 99) {
    return "a channel can stall in 0 to 99 percent of the cycles";
  }
  if (job->program_address % PROGRAM_ALIGNMENT != 0 || job->program_address >> 48 != 0) {
    return "a program starts at a multiple of 256 below 2^48";
  }
  if (job->stress.dram_base != 0 &&
      job->program_address + 8 * job->program_words > job->dram_bytes) {
    return "only a program that lies inside the DRAM can be moved";
  }
  if (job->program_words > UINT32_MAX) return "a program has fewer than 2^32 words";
  if (job->waves_path && !device->config.waves)
    return "waves need a model that was opened for them";
  if ((job->listener.hear || job->state_seed != 0) && !device->config.monitor) {
    return "write events and a random state need a model with the monitor";
  }
  if (job->links && !device->config.linked) return "links need a model with the link unit";
  if (job->links && (job->stress.reset_cycle || job->stress.rerun || job->stress.dram_base)) {
    return "a linked chip cannot be reset, run twice or have its DRAM moved";
  }
  return NULL;
}

static sy_status name_coverage_file(sy_path *path, sy_error *error) {
  SY_TRY(sy_make_directories(coverage_folder(), error));
  // The process ID alone repeats, within a process and between machines.
  SY_TRY(sy_path_join(path, coverage_folder(), "run-", error));
  sy_path unique;
  SY_TRY(sy_make_temporary_directory(path->text, &unique, error));
  rmdir(unique.text);
  return sy_path_format(path, error, "%s-%ld.dat", unique.text, (long)getpid());
}

// The waves of a failure are the ones most wanted, so that failure stays the one reported.
static sy_status run_with_waves(sy_device *device, sy_job job, const char *coverage_path,
                                sy_outcome *outcome, sy_error *error) {
  const char *path = job.waves_path;
  sy_output waves;
  SY_TRY(sy_output_open(&waves, path, error));
  job.waves_path = waves.temporary.text;
  sy_status status = sy_check_room_for_waves(job.waves_path, error);
  if (status == SY_OK)
    status =
        sy_drive(device->backend, &device->config.geometry, &job, coverage_path, outcome, error);
  sy_error later;
  sy_error *cause = status == SY_OK ? error : &later;
  sy_status written = status;
  if (status != SY_ERROR_ENVIRONMENT) written = sy_check_room_for_waves(job.waves_path, cause);
  if (written == SY_OK) written = sy_output_commit(&waves, cause);
  sy_output_discard(&waves);
  if (written == SY_OK) written = sy_write_view(path, &device->config, cause);
  return status == SY_OK ? written : status;
}

sy_status sy_device_run(sy_device *device, const sy_job *job, sy_outcome *outcome,
                        sy_error *error) {
  *outcome = (sy_outcome){0};
  const char *flaw = flaw_of(device, job);
  if (flaw) return sy_fail(error, SY_ERROR_INPUT, "%s", flaw);
  sy_path file;
  const char *coverage_path = device->coverage && coverage_folder() ? file.text : NULL;
  if (coverage_path) SY_TRY(name_coverage_file(&file, error));
  if (job->waves_path) return run_with_waves(device, *job, coverage_path, outcome, error);
  return sy_drive(device->backend, &device->config.geometry, job, coverage_path, outcome, error);
}
