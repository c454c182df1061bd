// Hands a sweep's points to the pool. The model cache's lock sees to it that each model is built
// once, by the first point that needs it.
#include "harness/campaigns/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/integers.h"
#include "base/json.h"
#include "base/version.h"
#include "base/workers/journal.h"
#include "base/workers/pool.h"
#include "csim/device/chip_model.h"
#include "harness/report/csv.h"
#include "harness/report/figures.h"
#include "harness/report/record.h"
#include "harness/report/summary.h"

#define PROGRESS_SECONDS 3.0
#define POINT_FOLDER "points/%zu"

typedef struct {
  const sy_sweep *sweep;
  const char *out_dir;
  sy_journal *journal;
  size_t due, done, failed;  // points of this process's pool
  double started, next_report;
} campaign;

// A machine file's notices were given once, when the axes were read.
static sy_status read_point(const sy_sweep *sweep, size_t point, sy_run_spec *spec,
                            sy_error *error) {
  SY_AUTO(sy_arguments) arguments = {0};
  SY_TRY(sy_axes_arguments(sweep->axes, point, &arguments, error));
  SY_TRY(
      sy_run_spec_read(sweep->workload, &arguments, sweep->data_dir, (sy_notices){0}, spec, error));
  spec->executable = sweep->executable;
  spec->jobs = 1;  // the points have the cores
  spec->device.notices = sweep->notices;
  return SY_OK;
}

static bool same_model(const sy_device_config *a, const sy_device_config *b) {
  return a->backend == b->backend && a->grid == b->grid && a->linked == b->linked &&
         memcmp(&a->geometry, &b->geometry, sizeof a->geometry) == 0;
}

typedef SY_ARRAY(sy_device_config) model_list;

static sy_status build_model(const sy_device_config *config, model_list *built, sy_error *error) {
  for (size_t i = 0; i < built->count; i++) {
    if (same_model(&built->items[i], config)) return SY_OK;
  }
  sy_device *device = NULL;
  SY_TRY(sy_device_open(config, &device, error));
  sy_device_close(device);
  return SY_PUSH(built, *config, error);
}

// One of several chips may also run a program alone, and does so without its links.
static sy_status build_models(const sy_run_spec *spec, model_list *built, sy_error *error) {
  sy_device_config config = spec->device;
  for (int of_ffn = 0; of_ffn <= (spec->system.ffn_chips > 0); of_ffn++) {
    config.geometry = sy_ring_machine(&spec->machine, &spec->system, of_ffn)->geometry;
    for (int linked = 0; linked <= (sy_chip_count(&spec->system) > 1); linked++) {
      config.linked = linked;
      SY_TRY(build_model(&config, built, error));
    }
  }
  return SY_OK;
}

sy_status sy_sweep_build(const sy_sweep *sweep, sy_error *error) {
  model_list built = {0};
  sy_status status = SY_OK;
  for (size_t point = 0; point < sweep->axes->points && status == SY_OK; point++) {
    SY_AUTO(sy_run_spec) spec = {0};
    sy_error refusal;  // the point's run will report it
    if (read_point(sweep, point, &spec, &refusal) == SY_OK &&
        spec.device.backend != SY_BACKEND_PREDICT) {
      status = build_models(&spec, &built, error);
    }
  }
  free(built.items);
  return status;
}

// Only a point with logs or waves gets a folder.
static sy_status run_spec(const campaign *self, size_t point, const sy_run_spec *spec,
                          json_t **summary, sy_error *error) {
  if (!sy_writes_logs(spec)) return sy_record_run(spec, NULL, summary, error);
  sy_path folder;
  SY_TRY(sy_path_format(&folder, error, "%s/" POINT_FOLDER, self->out_dir, point));
  const sy_status status = sy_record_run(spec, folder.text, summary, error);
  json_object_set_new(*summary, "folder", json_sprintf(POINT_FOLDER, point));
  return status;
}

static json_t *run_point(void *context, size_t point) {
  const campaign *self = context;
  SY_AUTO(sy_run_spec) spec = {0};
  sy_error error;
  json_t *summary = NULL;
  const sy_status specified = read_point(self->sweep, point, &spec, &error);
  const sy_status status =
      specified == SY_OK ? run_spec(self, point, &spec, &summary, &error) : specified;
  if (!summary) {
    summary = sy_summary_without_figures(specified == SY_OK ? &spec : NULL,
                                         status == SY_ERROR_INPUT ? "input" : "environment",
                                         error.message);
  }
  return summary;
}

static bool has_passed(const void *context, const json_t *summary) {
  (void)context;
  return !sy_summary_failed(summary);
}

static bool is_due(void *context, size_t point) {
  const campaign *self = context;
  return sy_shard_owns(self->sweep->shard, point) && !self->journal->passed[point];
}

static void report_progress(campaign *self) {
  const sy_notices *notices = &self->sweep->notices;
  if (self->done == self->due) return;
  if (notices->advance) {
    notices->advance(notices->context, "points", self->done,
                     (double)self->done / (double)self->due);
    return;
  }
  const double now = sy_clock_seconds();
  if (now < self->next_report) return;
  if (self->next_report == self->started + PROGRESS_SECONDS) {
    sy_notify(notices, "if this is interrupted, resume it with --out %s", self->out_dir);
  }
  const double left = (now - self->started) / (double)self->done * (double)(self->due - self->done);
  sy_notify(notices, "%zu of %zu points done, %zu failed, about %.0f s left", self->done, self->due,
            self->failed, left);
  self->next_report = now + PROGRESS_SECONDS;
}

static sy_status keep_point(void *context, size_t point, json_t *result, const char *death,
                            sy_error *error) {
  campaign *self = context;
  json_auto_t *summary =
      result ? json_incref(result) : sy_summary_without_figures(NULL, "environment", death);
  json_object_set_new(summary, "point", sy_axes_point_json(self->sweep->axes, point));
  self->done++;
  self->failed += sy_summary_failed(summary);
  const sy_status status = sy_journal_add(self->journal, point, summary, error);
  report_progress(self);
  return status;
}

// The first point that has a spec stands for all, since they share their RTL.
static sy_status hash_rtl(const sy_sweep *sweep, sy_digest *hash, sy_error *error) {
  for (size_t point = 0;; point++) {
    SY_AUTO(sy_run_spec) spec = {0};
    const sy_status status = read_point(sweep, point, &spec, error);
    if (status == SY_OK) return sy_hash_chip_sources(&spec.device, hash, error);
    if (point + 1 >= sweep->axes->points) return status;
  }
}

// A sweep's own results have their journal beside them.
static sy_status refuse_to_replace(const char *out_dir, sy_error *error) {
  static const char *const written[] = {SY_SUMMARY_FILE, SY_POINTS_FILE};
  sy_path path;
  if (sy_find_file(out_dir, SY_JOURNAL_FILE, &path)) return SY_OK;
  for (size_t i = 0; i < SY_LENGTH(written); i++) {
    if (!sy_find_file(out_dir, written[i], &path)) continue;
    return sy_fail(
        error, SY_ERROR_INPUT,
        "--out: this sweep would replace %s, which is not its own. Choose another folder",
        path.text);
  }
  return SY_OK;
}

static sy_status open_journal(const sy_sweep *sweep, const char *out_dir, sy_journal *journal,
                              sy_error *error) {
  SY_TRY(refuse_to_replace(out_dir, error));
  sy_digest hash;
  SY_TRY(hash_rtl(sweep, &hash, error));
  json_auto_t *request = sy_axes_request_json(sweep->axes);
  const sy_batch batch = {.command = "sweep",
                          .rtl_hash = hash.text,
                          .request = request,
                          .tasks = sweep->axes->points,
                          .shard = sweep->shard,
                          .passed = has_passed};
  json_object_set_new(batch.request, "workload", json_string(sweep->workload->name));
  json_object_set_new(batch.request, "version", json_string(SY_VERSION));
  return sy_journal_open(out_dir, &batch, journal, error);
}

// Then the command is at fault and no point is. The journal goes, so that the corrected command can
// use the folder.
static sy_status refuse_if_all_refused(const sy_journal *journal, sy_error *error) {
  const json_t *first = sy_journal_result(journal, 0);
  if (!sy_member_is(first, "failure.kind", "input")) return SY_OK;
  const char *cause = sy_json_string_at(first, "failure.message");
  for (size_t point = 1; point < json_array_size(journal->results); point++) {
    if (!sy_member_is(sy_journal_result(journal, point), "failure.message", cause)) return SY_OK;
  }
  unlink(journal->path.text);
  return sy_fail(error, SY_ERROR_INPUT, "%s", cause);
}

// Brings the energy of stored points to this command's costs, in the journal too, for a merge.
static sy_status price_again(const sy_sweep *sweep, sy_journal *journal, sy_error *error) {
  for (size_t point = sweep->shard.index; point < sweep->axes->points;
       point += sweep->shard.count) {
    json_t *summary = sy_journal_result(journal, point);
    if (!summary || sy_summary_failed(summary)) continue;
    SY_AUTO(sy_run_spec) spec = {0};
    SY_TRY(read_point(sweep, point, &spec, error));
    if (sy_figures_are_current(summary, &spec.machine)) continue;
    sy_figures_put(summary, &spec.machine);
    sy_text replay = {0};
    sy_run_spec_replay(&spec, &replay);
    json_object_set_new(summary, "replay", sy_take_text(&replay));
    SY_TRY(sy_journal_add(journal, point, summary, error));
  }
  return SY_OK;
}

static sy_status run_points(const sy_sweep *sweep, const char *out_dir, sy_journal *journal,
                            sy_error *error) {
  SY_TRY(open_journal(sweep, out_dir, journal, error));
  campaign self = {
      .sweep = sweep, .out_dir = out_dir, .journal = journal, .started = sy_clock_seconds()};
  self.next_report = self.started + PROGRESS_SECONDS;
  size_t owned = 0;
  for (size_t point = 0; point < sweep->axes->points; point++) {
    owned += sy_shard_owns(sweep->shard, point);
    self.due += is_due(&self, point);
  }
  if (self.due < owned) {
    sy_notify(&sweep->notices, "resuming: %zu of %zu points are done", owned - self.due, owned);
  }
  report_progress(&self);
  const sy_pool pool = {sweep->jobs, sweep->axes->points, is_due, run_point, keep_point, &self};
  SY_TRY(sy_pool_run(&pool, error));
  SY_TRY(sy_journal_load(journal, error));
  if (self.due < owned) SY_TRY(price_again(sweep, journal, error));
  return refuse_if_all_refused(journal, error);
}

sy_status sy_sweep_run(const sy_sweep *sweep, const char *out_dir, json_t *summaries,
                       sy_error *error) {
  SY_AUTO_CLOSE(sy_journal) journal = {0};
  const sy_status status = run_points(sweep, out_dir, &journal, error);
  for (size_t point = sweep->shard.index; point < sweep->axes->points;
       point += sweep->shard.count) {
    json_array_append(summaries, sy_journal_result(&journal, point));
  }
  return status;
}

sy_status sy_sweep_verdict(const json_t *summaries) {
  sy_status verdict = SY_OK;
  SY_JSON_EACH(summary, summaries) {
    if (!sy_summary_failed(summary)) continue;
    const char *kind = sy_json_string_at(summary, "failure.kind");
    if (strcmp(kind, "environment") == 0) {
      verdict = SY_ERROR_ENVIRONMENT;
    } else if (strcmp(kind, "input") != 0) {
      return SY_ERROR_HARDWARE;
    } else if (verdict == SY_OK) {
      verdict = SY_ERROR_INPUT;
    }
  }
  return verdict;
}
