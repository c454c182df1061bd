#include "harness/campaigns/regress/suite.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text_file.h"
#include "golden/isa/text.h"
#include "harness/machine/settings.h"
#include "harness/report/summary.h"

static sy_status put_words(void *context, const sy_instruction *instruction, sy_error *error) {
  sy_words *words = context;
  SY_TRY(SY_RESERVE(words, words->count + SY_MAX_INSTRUCTION_WORDS, error));
  SY_TRY(sy_encode(instruction, words->items + words->count, error));
  words->count += sy_instruction_words(instruction);
  return SY_OK;
}

// A hazard or a fault in a user's program is their mistake, and says nothing about the chip.
static sy_status vet_program(const sy_suite *suite, sy_error *error) {
  const sy_regression *regression = suite->regression;
  sy_job job = {0};
  SY_TRY(sy_place_test_program(&suite->program, regression->spec->seed, &job, error));
  const sy_boot boot = {job.dram, job.dram_bytes, job.program_address, job.program_words, false};
  sy_interpreted end = {0};
  const sy_status status = sy_interpret(&regression->spec->machine.geometry, &boot, &end, error);
  free(job.dram);
  if (status != SY_OK)
    return sy_fail(error, status, "%s: %s", regression->program_path, error->message);
  if (end.fault == SY_FAULT_NONE) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s: instruction %" PRIu64 " reaches outside %s",
                 regression->program_path, end.instructions,
                 end.fault == SY_FAULT_RANGE ? "this machine's SRAM, accumulators or tables"
                                             : "the 64 KiB of data in DRAM");
}

static sy_status open_program(sy_suite *suite, sy_error *error) {
  static const sy_case_family own = {"program", NULL, 0, false};
  const sy_run_spec *spec = suite->regression->spec;
  const char *path = suite->regression->program_path;
  const sy_sink sink = {put_words, &suite->program};
  SY_AUTO(sy_text) text = {0};
  SY_TRY(sy_read_text(path, &text, error));
  SY_TRY(sy_program_parse(text.data, text.length, path, &sink, error));
  SY_TRY(vet_program(suite, error));
  suite->machines[suite->machine_count++].machine = spec->machine;
  return SY_PUSH(&suite->entries, ((sy_entry){0, &own, (int64_t)spec->seed}), error);
}

sy_status sy_suite_open(const sy_regression *regression, sy_suite *suite, sy_error *error) {
  *suite = (sy_suite){.regression = regression};
  if (regression->program_path) return open_program(suite, error);
  return sy_suite_select(suite, error);
}

void sy_suite_close(sy_suite *suite) {
  for (size_t i = 0; i < SY_MAX_TEST_MACHINES; i++) {
    sy_device_close(suite->devices[i]);
  }
  free(suite->entries.items);
  free(suite->program.items);
}

sy_device_config sy_suite_config(const sy_suite *suite, size_t machine) {
  sy_device_config config = suite->regression->spec->device;
  config.geometry = suite->machines[machine].machine.geometry;
  config.monitor = true;
  config.linked = suite->machines[machine].linked;
  config.free_clocks = suite->machines[machine].free_clocks;
  if (config.grid == SY_GRID_AUTO) config.grid = suite->machines[machine].grid;
  return config;
}

sy_testbench sy_suite_testbench(const sy_suite *suite, size_t task) {
  return (sy_testbench){.device = suite->devices[suite->entries.items[task].machine],
                        .data_dir = suite->regression->spec->device.data_dir};
}

void sy_suite_run(const sy_suite *suite, size_t task, sy_case *test, sy_verdict *verdict) {
  const sy_testbench testbench = sy_suite_testbench(suite, task);
  *verdict = (sy_verdict){0};
  verdict->status = sy_suite_make(suite, task, test, &verdict->error);
  if (!testbench.device) {
    verdict->status = SY_ERROR_HARDWARE;
    verdict->error = suite->broken[suite->entries.items[task].machine];
    verdict->divergence.failure.kind = "build";
  }
  if (verdict->status == SY_OK) sy_case_run(test, &testbench, verdict);
}

void sy_suite_command(const sy_suite *suite, sy_text *command) {
  const sy_regression *regression = suite->regression;
  sy_text_quote(command, regression->spec->executable);
  sy_text_printf(command, " regress");
  if (regression->selection.machine) sy_machine_replay(regression->selection.machine, command);
  sy_run_spec_replay_simulator(regression->spec, command);
}

void sy_suite_replay(const sy_suite *suite, size_t task, sy_text *command) {
  const sy_regression *regression = suite->regression;
  sy_suite_command(suite, command);
  if (!regression->program_path) {
    sy_text_printf(command, " --case %s", sy_suite_name(suite, task).text);
    return;
  }
  sy_text_printf(command, " --seed %" PRIu64 " --program ", regression->spec->seed);
  sy_text_quote(command, regression->program_path);
}

json_t *sy_verdict_failure_json(const sy_verdict *verdict) {
  sy_failure failure = verdict->divergence.failure;
  if (!failure.kind) failure.kind = "refused";  // by the compiler or the assembler
  json_t *object = sy_failure_json(&failure, verdict->error.message);
  sy_divergence_add_json(&verdict->divergence, object);
  return object;
}
