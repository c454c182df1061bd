// Builds the models, runs the cases, investigates the first failures, and sums up.
#include "harness/campaigns/regress/regress.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/locate.h"
#include "base/version.h"
#include "golden/isa/format.h"
#include "harness/campaigns/regress/schedule.h"
#include "harness/campaigns/regress/totals.h"
#include "harness/machine/settings.h"

// Each investigation may cost a model with waves, and failures mostly have one cause.
enum { MOST_INVESTIGATED = 3 };
#define SECONDS_BETWEEN_NOTICES 10

typedef struct {
  const sy_regression *regression;
  const char *out_dir;
  sy_suite suite;
  sy_journal journal;
  json_t *baseline;              // NULL: compare with none
  char build[17];                // a hash of this program, which decides the cases and judges them
  size_t due, finished, failed;  // in this run
  double next_notice;
  struct {
    size_t task;
    const char *replay;  // borrowed from a summary
  } suspicious[MOST_INVESTIGATED];
  size_t suspicious_count;
} regression_run;

static json_t *failed_result(const regression_run *self, size_t task, const char *status,
                             json_t *failure) {
  sy_text replay = {0};
  sy_suite_replay(&self->suite, task, &replay);
  return json_pack("{sssssoso}", "name", sy_suite_name(&self->suite, task).text, "status", status,
                   "failure", failure, "replay", sy_take_text(&replay));
}

// A case that a user's machine is too small for is skipped. The built-in machines fit every case.
static json_t *result_of(const regression_run *self, size_t task, const sy_verdict *verdict) {
  if (verdict->status == SY_ERROR_ENVIRONMENT) {
    return json_pack("{so}", "environment", sy_json_text(verdict->error.message));
  }
  if (verdict->status != SY_OK) {
    const bool skipped = verdict->status == SY_ERROR_INPUT && self->regression->selection.machine;
    return failed_result(self, task, skipped ? "skipped" : "fail",
                         sy_verdict_failure_json(verdict));
  }
  return json_pack(
      "{sssssIsosossso}", "name", sy_suite_name(&self->suite, task).text, "status", "pass",
      "cycles", (json_int_t)verdict->cycles, "hash", json_sprintf("%016" PRIx64, verdict->hash),
      "activity", json_sprintf("%016" PRIx64, verdict->activity), "fault",
      sy_fault_names[verdict->fault], "coverage", sy_coverage_json(&verdict->coverage));
}

static json_t *run_case(void *context, size_t task) {
  const regression_run *self = context;
  const double started = sy_clock_seconds();
  SY_AUTO(sy_case) test = {0};
  sy_verdict verdict;
  sy_suite_run(&self->suite, task, &test, &verdict);
  json_t *result = result_of(self, task, &verdict);
  if (verdict.predicted.made) {
    json_object_set_new(
        result, "counted_cycles",
        json_pack("{sIsIsI}", "rtl", (json_int_t)verdict.predicted.rtl, "cycle",
                  (json_int_t)verdict.predicted.cycle, "flow", (json_int_t)verdict.predicted.flow));
  }
  sy_text description = {0};
  sy_case_describe(&test, &description);
  json_object_set_new(result, "description", sy_take_text(&description));
  json_object_set_new(result, "build", json_string(self->build));
  json_object_set_new(result, "seconds", json_real(sy_clock_seconds() - started));
  return result;
}

static bool is_due(void *context, size_t task) {
  const regression_run *self = context;
  return sy_shard_owns(self->regression->shard, task) && !self->journal.passed[task] &&
         !(self->regression->stop && self->failed > 0);
}

// The verdict waits for every model and every case, but the user need not.
static void announce_failure(const regression_run *self, const json_t *result) {
  if (self->regression->stop) return;
  sy_notify(&self->regression->spec->device.notices, "%s fails, and the other cases go on: %s",
            sy_json_string_at(result, "name"),
            sy_json_string_at(json_object_get(result, "failure"), "message"));
}

static sy_status keep_result(void *context, size_t task, json_t *result, const char *death,
                             sy_error *error) {
  regression_run *self = context;
  if (json_object_get(result, "environment")) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "%s", sy_json_string_at(result, "environment"));
  }
  json_auto_t *kept = json_incref(result);
  if (!kept)
    kept =
        failed_result(self, task, "fail", json_pack("{ssss}", "kind", "crash", "message", death));
  self->finished++;
  if (sy_has_status(kept, "fail") && self->failed++ == 0) announce_failure(self, kept);
  const sy_status status = sy_journal_add(&self->journal, task, kept, error);
  if (sy_clock_seconds() >= self->next_notice) {
    self->next_notice = sy_clock_seconds() + SECONDS_BETWEEN_NOTICES;
    sy_notify(&self->regression->spec->device.notices, "%zu of %zu cases run, %zu failed",
              self->finished, self->due, self->failed);
  }
  return status;
}

static sy_status hash_build(regression_run *self, sy_error *error) {
  sy_path path;
  SY_AUTO(sy_text) program = {0};
  SY_TRY(sy_locate_self(&path, error));
  SY_TRY(sy_read_file(path.text, (size_t)1 << 30, &program, error));
  snprintf(self->build, sizeof self->build, "%016" PRIx64,
           (uint64_t)XXH64(program.data, program.length, 0));
  return SY_OK;
}

// What decides the results, besides the RTL. The cases go in as a hash of their names and words.
static json_t *request_of(const sy_suite *suite) {
  const sy_regression *regression = suite->regression;
  const sy_words *program = &suite->program;
  uint64_t hash = XXH64(program->items, 8 * program->count, 0);
  for (size_t task = 0; task < suite->entries.count; task++) {
    const sy_case_name name = sy_suite_name(suite, task);
    hash = XXH64(name.text, strlen(name.text), hash);
  }
  sy_run_spec anywhere = *regression->spec;
  anywhere.device.rtl_dir = NULL;
  sy_text simulator = {0};
  sy_run_spec_replay_simulator(&anywhere, &simulator);
  const sy_machine *machine = regression->selection.machine;
  return json_pack("{sssososo}", "version", SY_VERSION, "cases", json_sprintf("%016" PRIx64, hash),
                   "simulator", sy_take_text(&simulator), "machine",
                   machine ? sy_machine_timing_json(machine) : json_null());
}

// Whether most of the baseline's cases are not the suite's, as when it is of other machines.
static bool is_foreign_baseline(const sy_suite *suite, const json_t *baseline) {
  size_t shared = 0;
  for (size_t task = 0; task < suite->entries.count; task++) {
    shared += json_object_get(baseline, sy_suite_name(suite, task).text) != NULL;
  }
  return shared * 2 < json_object_size(baseline);
}

// What the summary says about a comparison with the baseline, also after a merge.
static sy_status notes_of(const sy_suite *suite, const json_t *baseline, json_t **notes,
                          sy_error *error) {
  const sy_regression *regression = suite->regression;
  const sy_selection *selection = &regression->selection;
  sy_path path;
  SY_TRY(sy_path_resolve(&path, regression->baseline_path, error));
  sy_text compare = {0};
  sy_text accept = {0};
  sy_suite_command(suite, &compare);
  sy_text_printf(&compare, " --baseline ");
  sy_text_quote(&compare, path.text);
  sy_text_printf(&accept, "%s%s", sy_text_string(&compare), selection->quick ? " --quick" : "");
  if (selection->first_seed != 1)
    sy_text_printf(&accept, " --seed %" PRId64, selection->first_seed);
  if (selection->seeds != sy_default_seeds(selection->quick)) {
    sy_text_printf(&accept, " --cases %" PRId64, selection->seeds);
  }
  sy_text_printf(&accept, " --update-baseline");
  if (sy_is_filtered(selection) || is_foreign_baseline(suite, baseline)) sy_text_free(&accept);
  *notes = json_pack("{sosbsoso}", "baseline", sy_json_text(path.text), "filtered",
                     sy_is_filtered(selection), "compare", sy_take_text(&compare), "accept",
                     sy_take_text(&accept));
  return *notes ? SY_OK : sy_out_of_memory(error);
}

// On resuming, a case runs again if it failed, or if another build of this program passed it.
static bool has_passed(const void *build, const json_t *result) {
  return sy_has_status(result, "pass") && sy_member_is(result, "build", build);
}

// The journal holds the baseline itself, so that a merge needs nothing but the shards' folders.
static sy_status open_journal(regression_run *self, const char *rtl_hash, sy_error *error) {
  json_auto_t *request = request_of(&self->suite), *criteria = NULL, *notes = NULL;
  if (self->baseline) {
    criteria = json_pack("{sOsi}", "baseline", self->baseline, "cycles_rule",
                         (int)self->regression->cycles_rule);
    if (!criteria) return sy_out_of_memory(error);
    SY_TRY(notes_of(&self->suite, self->baseline, &notes, error));
  }
  const sy_batch batch = {.command = "regress",
                          .rtl_hash = rtl_hash,
                          .request = request,
                          .criteria = criteria,
                          .notes = notes,
                          .tasks = self->suite.entries.count,
                          .shard = self->regression->shard,
                          .passed = has_passed,
                          .context = self->build};
  return sy_journal_open(self->out_dir, &batch, &self->journal, error);
}

static sy_status begin_cases(void *context, const sy_device *device, sy_error *error) {
  regression_run *self = context;
  SY_TRY(hash_build(self, error));
  SY_TRY(open_journal(self, sy_device_describe(device)->rtl_hash, error));
  const sy_regression *regression = self->regression;
  const size_t count = self->suite.entries.count;
  size_t resumed = 0;
  for (size_t task = 0; task < count; task++) {
    self->due += is_due(self, task);
    resumed += self->journal.passed[task];
  }
  if (resumed > 0) {
    sy_notify(&regression->spec->device.notices, "resuming: %zu cases in %s have passed already",
              resumed, self->out_dir);
  }
  self->next_notice = sy_clock_seconds() + SECONDS_BETWEEN_NOTICES;
  return SY_OK;
}

static json_t *investigate(void *context, size_t n) {
  const regression_run *self = context;
  return sy_investigate(&self->suite, self->suspicious[n].task, self->suspicious[n].replay,
                        self->out_dir);
}

static sy_status keep_findings(void *context, size_t n, json_t *findings, const char *death,
                               sy_error *error) {
  regression_run *self = context;
  json_t *result = sy_journal_result(&self->journal, self->suspicious[n].task);
  if (findings) {
    json_object_update(result, findings);
  } else {
    json_object_set_new(result, "note", json_sprintf("while shrinking, %s", death));
  }
  return sy_journal_add(&self->journal, self->suspicious[n].task, result, error);
}

// The summary's cases are the tasks that have a result, in order.
static void pick(regression_run *self, const json_t *summary, const char *status, size_t most) {
  const json_t *cases = json_object_get(summary, "cases");
  for (size_t task = 0, n = 0; task < self->suite.entries.count; task++) {
    if (!sy_journal_result(&self->journal, task)) continue;
    const json_t *result = json_array_get(cases, n++);
    if (sy_has_status(result, status) && self->suspicious_count < most &&
        sy_suite_testbench(&self->suite, task).device) {
      self->suspicious[self->suspicious_count].task = task;
      self->suspicious[self->suspicious_count++].replay = sy_json_string_at(result, "replay");
    }
  }
}

static sy_status investigate_first(regression_run *self, sy_error *error) {
  json_auto_t *summary = NULL;
  SY_TRY(sy_regress_summarize(&self->journal, &summary, error));
  pick(self, summary, "fail", MOST_INVESTIGATED);
  pick(self, summary, "moved", 1);
  if (self->failed > 0 && self->suspicious_count > 0) {
    sy_notify(&self->regression->spec->device.notices, "%zu failed; shrinking the first %zu",
              self->failed, self->suspicious_count);
  }
  const sy_pool pool = {
      self->regression->jobs, self->suspicious_count, NULL, investigate, keep_findings, self};
  return sy_pool_run(&pool, error);
}

// RTL of which no model builds is reported like a case, so that CI shows it.
static sy_status record_build_failure(regression_run *self, sy_error *error) {
  sy_text replay = {0};
  sy_suite_replay(&self->suite, 0, &replay);
  self->journal.results =
      json_pack("[{sssss{ssso}so}]", "name", "build", "status", "fail", "failure", "kind", "build",
                "message", sy_json_text(error->message), "replay", sy_take_text(&replay));
  return sy_make_directories(self->out_dir, error);
}

static sy_status build_and_run(regression_run *self, sy_error *error) {
  SY_TRY(sy_regress_check_folder(self->out_dir, error));
  const sy_pool cases = {
      self->regression->jobs, self->suite.entries.count, is_due, run_case, keep_result, self};
  const sy_status status = sy_schedule_cases(&self->suite, &cases, begin_cases, error);
  if (status == SY_ERROR_HARDWARE) return record_build_failure(self, error);
  SY_TRY(status);
  SY_TRY(sy_journal_load(&self->journal, error));
  return self->regression->stop ? SY_OK : investigate_first(self, error);
}

// The seeds follow from the RTL and this program. So every edit to either meets new cases, and a
// baseline that was refused is refused again, however often one asks.
static int64_t first_fresh_seed(const regression_run *self, const char *rtl_hash) {
  const sy_selection *own = &self->regression->selection;
  const uint64_t hash =
      XXH64(rtl_hash, strlen(rtl_hash), XXH64(self->build, sizeof self->build, 0));
  const int64_t first = 1000000 + (int64_t)(hash % 1000000000),
                own_end = own->first_seed + own->seeds;
  return first < own_end && own->first_seed < first + self->regression->fresh_cases ? own_end
                                                                                    : first;
}

// A bug that the usual cases see only as moved cycles must not be accepted with them. The fresh
// cases are a regression of their own, in a folder of its own, whose failures join the summary.
static sy_status run_fresh_cases(const regression_run *self, json_t *summary, sy_error *error) {
  const int64_t count = self->regression->fresh_cases;
  const int64_t first = first_fresh_seed(self, sy_json_string_at(summary, "rtl_hash"));
  sy_regression fresh = {.spec = self->regression->spec,
                         .selection = self->regression->selection,
                         .jobs = self->regression->jobs,
                         .shard = self->regression->shard,
                         .stop = self->regression->stop};
  fresh.selection.only = (sy_strings){.items = (char *[]){"/random/", NULL}, .count = 1};
  fresh.selection.first_seed = first;
  fresh.selection.seeds = count;
  sy_path folder;
  SY_TRY(sy_path_format(&folder, error, "%s/fresh-%" PRId64 "-%" PRId64, self->out_dir, first,
                        first + count - 1));
  sy_notify(&fresh.spec->device.notices,
            "running %" PRId64 " fresh random cases before the baseline is accepted", count);
  json_auto_t *theirs = NULL;
  const sy_status status = sy_regress(&fresh, folder.text, &theirs, error);
  if (!theirs) return status;
  sy_text replay = {0};
  sy_suite_command(&self->suite, &replay);
  sy_text_printf(&replay, "%s --only /random/ --seed %" PRId64 " --cases %" PRId64,
                 fresh.selection.quick ? " --quick" : "", first, count);
  // The output-stationary machines have their cases on top.
  const int64_t cases = sy_max(count, (int64_t)json_array_size(json_object_get(theirs, "cases")));
  json_object_set_new(
      summary, "fresh",
      json_pack("{sIsIsOso}", "seed", (json_int_t)first, "cases", (json_int_t)cases, "passed",
                json_object_get(theirs, "passed"), "replay", sy_take_text(&replay)));
  SY_JSON_EACH(result, json_object_get(theirs, "cases")) {
    if (sy_has_status(result, "fail")) json_array_append(json_object_get(summary, "cases"), result);
  }
  json_object_set(summary, "status", json_object_get(theirs, "status"));
  json_object_set(summary, "failed", json_object_get(theirs, "failed"));
  return SY_OK;
}

static sy_status conclude(const regression_run *self, json_t *summary, sy_error *error) {
  const sy_regression *regression = self->regression;
  if (regression->update_baseline && regression->fresh_cases > 0 &&
      sy_has_status(summary, "pass")) {
    SY_TRY(run_fresh_cases(self, summary, error));
  }
  if (regression->update_baseline && sy_has_status(summary, "pass")) {
    SY_TRY(sy_baseline_write(regression->baseline_path, json_object_get(summary, "cases"), error));
    json_object_set_new(summary, "updated_baseline", sy_json_text(regression->baseline_path));
  }
  if (regression->junit_path) {
    sy_path folder;
    SY_TRY(sy_path_format(&folder, error, "%s", regression->junit_path));
    sy_path_to_parent(&folder);
    SY_TRY(sy_make_directories(folder.text, error));
    SY_TRY(sy_regress_write_junit(summary, regression->junit_path, error));
  }
  return sy_regress_publish(summary, self->out_dir, error);
}

// Bad input is refused before any model is built.
static sy_status read_baseline(regression_run *self, sy_error *error) {
  const sy_regression *regression = self->regression;
  if (!regression->baseline_path) return SY_OK;
  if (regression->update_baseline &&
      (sy_is_filtered(&regression->selection) || regression->shard.count > 1)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--update-baseline needs every case, so it does not go with --only, --skip, "
                   "--case or --shard");
  }
  if (regression->update_baseline) return SY_OK;
  return sy_baseline_read(regression->baseline_path, &self->baseline, error);
}

// One that cannot be read, as after a conflict in a merge, may be replaced.
static sy_status spare_foreign_baseline(const regression_run *self, sy_error *error) {
  const char *path = self->regression->baseline_path;
  json_auto_t *earlier = NULL;
  sy_error ignored;
  if (!self->regression->update_baseline || sy_baseline_read(path, &earlier, &ignored) != SY_OK)
    return SY_OK;
  if (!is_foreign_baseline(&self->suite, earlier)) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "most cases of %s are not in this regression, and would be lost. Name another "
                 "baseline, or remove that one first",
                 path);
}

static sy_status regress(regression_run *self, json_t **summary, sy_error *error) {
  SY_TRY(read_baseline(self, error));
  SY_TRY(sy_suite_open(self->regression, &self->suite, error));
  SY_TRY(spare_foreign_baseline(self, error));
  if (self->regression->build_only) return sy_schedule_builds(&self->suite, error);
  SY_TRY(build_and_run(self, error));
  SY_TRY(sy_regress_summarize(&self->journal, summary, error));
  return conclude(self, *summary, error);
}

sy_status sy_regress(const sy_regression *regression, const char *out_dir, json_t **summary,
                     sy_error *error) {
  regression_run self = {.regression = regression, .out_dir = out_dir};
  *summary = NULL;
  const sy_status status = regress(&self, summary, error);
  if (status != SY_OK && status != SY_ERROR_HARDWARE) {
    json_decref(*summary);
    *summary = NULL;
  }
  json_decref(self.baseline);
  sy_journal_close(&self.journal);
  sy_suite_close(&self.suite);
  return status;
}

sy_status sy_regress_list(const sy_regression *regression, sy_text *text, sy_error *error) {
  SY_AUTO_CLOSE(sy_suite) suite = {0};
  SY_TRY(sy_suite_open(regression, &suite, error));
  for (size_t task = 0; task < suite.entries.count; task++) {
    if (!sy_shard_owns(regression->shard, task)) continue;
    SY_AUTO(sy_case) test = {0};
    sy_error refusal;
    sy_text_printf(text, "%-28s ", sy_suite_name(&suite, task).text);
    if (sy_suite_make(&suite, task, &test, &refusal) == SY_OK) {
      sy_case_describe(&test, text);
    } else {
      sy_text_printf(text, "%s", refusal.message);
    }
    sy_text_printf(text, "\n");
  }
  return SY_OK;
}
