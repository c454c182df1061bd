// systole sweep
#include "harness/cli/sweep.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/campaigns/sweep/sweep.h"
#include "harness/cli/command.h"
#include "harness/cli/print.h"
#include "harness/cli/report.h"
#include "harness/report/folder.h"
#include "harness/report/points.h"
#include "harness/report/summary.h"
#include "harness/run/spec.h"

enum { REPORT, BUILD_ONLY };

static const sy_option options[] = {
    {"report", SY_OPTION_FLAG, .help = "Also writes report.html, as `systole report` would"},
    {"build-only", SY_OPTION_FLAG, .help = "Builds the models of all shards, and runs nothing"},
};
static const sy_option_table sweep_options = {"Sweep", options, SY_LENGTH(options)};

// Writes the files and prints the points. With JSON on standard output, the words go to standard
// error.
static sy_status publish(const json_t *summaries, const char *out_dir, bool json, sy_error *error) {
  sy_path path;
  SY_TRY(sy_points_write_csv(summaries, out_dir, error));
  SY_TRY(sy_path_join(&path, out_dir, SY_SUMMARY_FILE, error));
  SY_TRY(sy_json_write(path.text, summaries, error));
  sy_text text = {0};
  sy_describe_points(summaries, &text);
  if (json) sy_print_json(summaries);
  fflush(stdout);
  fprintf(json ? stderr : stdout, "%sResults: %s\n", sy_text_string(&text), out_dir);
  sy_text_free(&text);
  return SY_OK;
}

// The failures have been printed, so the verdict needs no message.
static sy_status conclude(const json_t *summaries, sy_error *error) {
  error->message[0] = '\0';
  return sy_sweep_verdict(summaries);
}

sy_status sy_sweep_report_merged(const sy_journal *journal, const char *out_dir, bool json,
                                 sy_error *error) {
  SY_TRY(publish(journal->results, out_dir, json, error));
  return conclude(journal->results, error);
}

static sy_status run_and_print(const sy_invocation *invocation, const sy_sweep *sweep, bool report,
                               sy_error *error) {
  sy_path folder;
  SY_TRY(sy_results_choose(invocation->out_dir, "sweep", &folder, error));
  json_t *summaries = json_array();
  sy_status status = sy_sweep_run(sweep, folder.text, summaries, error);
  if (status == SY_OK) status = publish(summaries, folder.text, invocation->json, error);
  if (status == SY_OK && report && json_array_size(summaries) > 0) {
    status = sy_report_folder(invocation, folder.text, error);
  }
  if (status == SY_OK) status = conclude(summaries, error);
  json_decref(summaries);
  return status;
}

// Keeps the arguments that describe a run, and leaves out those that steer the sweep.
static sy_status select_arguments(const sy_arguments *all, sy_arguments *selected,
                                  sy_error *error) {
  static const sy_option_table *const steering[] = {&sweep_options, &sy_report_options,
                                                    &sy_batch_options, &sy_output_options};
  for (size_t i = 0; i < all->count; i++) {
    bool steers = false;
    for (size_t t = 0; t < SY_LENGTH(steering); t++) {
      const sy_option_table *table = steering[t];
      steers |=
          sy_options_find(table->options, table->count, all->items[i].option->name) < table->count;
    }
    if (!steers) SY_TRY(SY_PUSH(selected, all->items[i], error));
  }
  return SY_OK;
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  sy_axes axes = {0};
  sy_sweep sweep = {.workload = invocation->workload,
                    .axes = &axes,
                    .executable = invocation->executable,
                    .data_dir = invocation->data_dir,
                    .notices = invocation->notices};
  sy_option_value own[SY_LENGTH(options)];
  SY_TRY(sy_arguments_read(&invocation->arguments, &sweep_options, own, error));
  SY_TRY(sy_batch_options_read(&invocation->arguments, &sweep.jobs, &sweep.shard, error));
  sy_arguments arguments = {0};
  sy_status status = select_arguments(&invocation->arguments, &arguments, error);
  if (status == SY_OK)
    status = sy_axes_read(&arguments, sweep.data_dir, sweep.notices, &axes, error);
  if (status == SY_OK) {
    status = own[BUILD_ONLY].given ? sy_sweep_build(&sweep, error)
                                   : run_and_print(invocation, &sweep, own[REPORT].given, error);
  }
  sy_axes_free(&axes);
  free(arguments.items);
  return status;
}

static const sy_option_table *const tables[] = {
    &sweep_options,      &sy_report_options, &sy_batch_options,
    &sy_machine_options, &sy_device_options, &sy_run_options,
    &sy_trace_options,   &sy_output_options, NULL};

const sy_cli_command sy_sweep_command = {
    .name = "sweep",
    .help = "Runs a workload for every combination of the comma lists among its options",
    .examples =
        "systole sweep gemm --m 1 --n 256 --k 256 --array 8x8,16x16 --batch 1,4,16,64\n"
        "systole sweep layer --phase prefill,decode --set banks=2,8 --out out/banks\n"
        "systole sweep layer --model llama2-7b --machine tpu-v5e,trillium --backend predict\n",
    .tables = tables,
    .takes_workload = true,
    .execute = execute,
};
