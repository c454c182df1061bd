// Lockstep for a graph's trial.
#include "harness/run/lockstep_trial.h"

#include "harness/check/lockstep/lockstep.h"

typedef struct {
  const sy_trial *trial;
  sy_lockstep *lockstep;
} attachment;

static sy_status attach(void *context, const sy_image *image, sy_job *job, sy_error *error) {
  attachment *self = context;
  const sy_trial *trial = self->trial;
  // The interpreter has its own DRAM, and four bytes for the last access to each byte.
  const int64_t limit = trial->max_memory > 0 ? trial->max_memory : SY_DEFAULT_MAX_MEMORY;
  if (image->size > (size_t)limit / 6) {
    return sy_fail(error, SY_ERROR_INPUT, "lockstep needs %zu MiB for this run. Raise --max-memory",
                   (6 * image->size >> 20) + 1);
  }
  if (trial->prepare) SY_TRY(trial->prepare(trial->context, image, job, error));
  return sy_lockstep_attach(&trial->machine->geometry, trial->graph, job, &self->lockstep, error);
}

sy_status sy_lockstep_trial(const sy_trial *trial, sy_trial_result *result,
                            sy_divergence *divergence, sy_error *error) {
  attachment self = {trial, NULL};
  sy_trial watched = *trial;
  watched.prepare = attach;
  watched.context = &self;
  sy_status status = sy_trial_run(&watched, result, error);
  if (status == SY_OK) status = sy_lockstep_finish(self.lockstep, &result->outcome, error);
  *divergence = self.lockstep ? *sy_lockstep_divergence(self.lockstep) : (sy_divergence){0};
  if (divergence->failure.kind) result->failure = divergence->failure;
  divergence->failure = result->failure;
  sy_lockstep_close(self.lockstep);
  return status;
}

void sy_aim_waves(const sy_failure *failure, const sy_geometry *geometry, sy_job *job) {
  const uint64_t before = (uint64_t)(200 + 2 * (geometry->rows + geometry->cols));
  job->waves_from = failure->has_cycle && failure->cycle > before ? failure->cycle - before : 0;
  job->waves_to = failure->has_cycle ? failure->cycle + 20 : 2000;
}
