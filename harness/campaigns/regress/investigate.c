// Shrinks a failing case, and leaves what is needed to debug it.
#include <inttypes.h>
#include <sys/stat.h>

#include "base/files.h"
#include "golden/isa/text.h"
#include "harness/campaigns/regress/suite.h"
#include "harness/campaigns/regress/totals.h"
#include "harness/check/lockstep/suspect.h"
#include "harness/run/triage.h"

typedef struct {
  const sy_suite *suite;
  size_t task;
  sy_case test;
  sy_verdict verdict;
  sy_path folder;
  json_t *found;
} investigation;

static sy_status make_folder(investigation *self, const char *out_dir, sy_error *error) {
  sy_case_name name = sy_suite_name(self->suite, self->task);
  for (char *slash = strchr(name.text, '/'); slash; slash = strchr(slash, '/')) *slash = '-';
  SY_TRY(sy_path_format(&self->folder, error, "%s/failures/%s", out_dir, name.text));
  SY_TRY(sy_make_directories(self->folder.text, error));
  json_object_set_new(self->found, "folder", sy_json_text(self->folder.text));
  return SY_OK;
}

static sy_status write_replay(const investigation *self, const char *replay, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  sy_path path;
  sy_text_printf(&text, "#!/bin/sh\nexec %s \"$@\"\n", replay);
  SY_TRY(sy_path_join(&path, self->folder.text, "replay.sh", error));
  SY_TRY(sy_write_text(NULL, path.text, &text, error));
  chmod(path.text, 0755);  // without it, `sh replay.sh` still works
  return SY_OK;
}

// Gives the path only if the whole program has a text form.
static sy_status write_program(const investigation *self, const sy_words *words, const char *name,
                               sy_path *path, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  sy_error illegal;
  const bool whole = sy_program_print(words->items, words->count, &text, &illegal) == SY_OK;
  if (!whole) sy_text_printf(&text, "# %s\n", illegal.message);
  SY_TRY(sy_write_text(self->folder.text, name, &text, error));
  if (!whole) return SY_OK;
  SY_TRY(sy_path_join(path, self->folder.text, name, error));
  return sy_path_resolve(path, path->text, error);
}

// A case that needs no stress can be run by itself, and edited. Returns null for any other.
static json_t *direct_command(const investigation *self, const char *program_path) {
  const sy_case *test = &self->test;
  if (sy_case_is_stressed(test) || test->stimulus_only || test->state_seed ||
      test->chip_count > 0 || test->property != SY_PROPERTY_NONE ||
      self->verdict.fault != SY_FAULT_NONE || (!test->workload && !program_path[0])) {
    return json_null();
  }
  sy_run_spec spec = *self->suite->regression->spec;
  spec.machine = test->machine;
  spec.device = sy_suite_config(self->suite, self->suite->entries.items[self->task].machine);
  sy_text text = {0};
  sy_text_quote(&text, spec.executable);
  if (test->workload) {
    sy_text_printf(&text, " run ");
    sy_case_command(test, &text);
    sy_text_printf(&text, " --lockstep");
  } else {
    sy_text_printf(&text, " regress --program ");
    sy_text_quote(&text, program_path);
  }
  sy_run_spec_replay_device(&spec, &text);
  sy_text_printf(&text, " --seed %" PRIu64, test->seed);
  return sy_take_text(&text);
}

static sy_status shrink_and_report(investigation *self, sy_error *error) {
  const sy_testbench testbench = sy_suite_testbench(self->suite, self->task);
  sy_verdict *verdict = &self->verdict;
  SY_AUTO(sy_text) report = {0};
  sy_case_describe(&self->test, &report);
  sy_text_printf(&report, "\n%s\n\nShrunk to ", verdict->error.message);
  sy_shrink(&self->test, &testbench, verdict);
  sy_find_suspect(testbench.device, &self->test.machine.geometry, &verdict->divergence,
                  &verdict->error);

  sy_text description = {0};
  sy_case_describe(&self->test, &description);
  sy_text_printf(&report, "%s\n%s\n", sy_text_string(&description), verdict->error.message);
  json_t *shrunk = json_pack("{soso}", "description", sy_take_text(&description), "failure",
                             sy_verdict_failure_json(verdict));
  json_object_set_new(self->found, "shrunk", shrunk);
  sy_path path = {""};
  SY_TRY(sy_write_text(self->folder.text, "report.txt", &report, error));
  for (size_t i = 0; i < self->test.chip_count; i++) {
    sy_path name;
    SY_TRY(sy_path_format(&name, error, "program-%zu.txt", i));
    SY_TRY(write_program(self, &self->test.chips[i].program, name.text, &path, error));
  }
  if (!self->test.workload && self->test.chip_count == 0)
    SY_TRY(write_program(self, &self->test.program, "program.txt", &path, error));
  json_object_set_new(shrunk, "replay", direct_command(self, path.text));
  return SY_OK;
}

static sy_status write_waves(investigation *self, sy_error *error) {
  const sy_suite *suite = self->suite;
  sy_path path;
  SY_TRY(sy_path_join(&path, self->folder.text, "waves.fst", error));
  sy_device_config config = sy_suite_config(suite, suite->entries.items[self->task].machine);
  config.waves = true;
  sy_testbench testbench = sy_suite_testbench(suite, self->task);
  SY_TRY(sy_device_open(&config, &testbench.device, error));
  testbench.job.waves_path = path.text;
  testbench.waves_chip = self->verdict.chip;
  sy_aim_waves(&self->verdict.divergence.failure, &config.geometry, &testbench.job);
  sy_verdict again;
  sy_case_run(&self->test, &testbench, &again);
  sy_device_close(testbench.device);
  if (!sy_is_file(path.text))
    return sy_fail(error, SY_ERROR_ENVIRONMENT, "no waves: %s", again.error.message);
  json_object_set_new(self->found, "waves", sy_json_text(path.text));
  return SY_OK;
}

static sy_status investigate(investigation *self, const char *replay, const char *out_dir,
                             sy_error *error) {
  SY_TRY(make_folder(self, out_dir, error));
  SY_TRY(write_replay(self, replay, error));
  sy_suite_run(self->suite, self->task, &self->test, &self->verdict);
  if (self->verdict.status == SY_ERROR_HARDWARE) SY_TRY(shrink_and_report(self, error));
  const bool ran = self->verdict.status == SY_OK || self->verdict.status == SY_ERROR_HARDWARE;
  return ran ? write_waves(self, error) : SY_OK;
}

json_t *sy_investigate(const sy_suite *suite, size_t task, const char *replay,
                       const char *out_dir) {
  investigation self = {.suite = suite, .task = task, .found = json_object()};
  sy_error error;
  if (investigate(&self, replay, out_dir, &error) != SY_OK) {
    json_object_set_new(self.found, "note", sy_json_text(error.message));
  }
  sy_case_free(&self.test);
  return self.found;
}
