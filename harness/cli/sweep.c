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
#include "harness/report/points.h"
#include "harness/report/summary.h"
#include "harness/run/plan.h"
#include "harness/report/folder.h"

enum { REPORT, BUILD_ONLY };
enum { OUT, JSON };  // the rows of sy_output_options

static const sy_option options[] = {
    {"report", SY_OPTION_FLAG, .help = "Also writes report.html, as `systole report` would"},
    {"build-only", SY_OPTION_FLAG, .help = "Builds the models of all shards, and runs nothing"},
};
static const sy_option_table sweep_options = {"Sweep", options, SY_LENGTH(options)};

static sy_status write_results(const json_t *summaries, const char *out_dir, sy_error *error) {
  sy_text csv = {0};
  sy_points_csv(summaries, &csv);
  sy_path path;
  sy_status status = sy_text_status(&csv, error);
  if (status == SY_OK) status = sy_path_join(&path, out_dir, "sweep.csv", error);
  if (status == SY_OK) status = sy_write_file(path.text, csv.data, csv.length, error);
  sy_text_free(&csv);
  SY_TRY(status);
  SY_TRY(sy_path_join(&path, out_dir, SY_SUMMARY_FILE, error));
  return sy_json_write(path.text, summaries, error);
}

// With JSON on standard output, the words go to standard error.
static void print_results(const json_t *summaries, const char *out_dir, bool json) {
  sy_text text = {0};
  sy_describe_points(summaries, &text);
  sy_text_printf(&text, "Results: %s\n", out_dir);
  if (json) {
    sy_print_json(summaries);
    fflush(stdout);
    fputs(sy_text_string(&text), stderr);
    sy_text_free(&text);
  } else {
    sy_print_text(&text);
  }
}

// Gives the summaries, which the caller releases, only if they were written.
static sy_status publish(const sy_journal *journal, const char *out_dir, bool json,
                         json_t **summaries, sy_error *error) {
  json_t *done = json_array();
  for (size_t point = 0; point < json_array_size(journal->results); point++) {
    json_t *summary = sy_journal_result(journal, point);
    if (summary) json_array_append(done, summary);
  }
  const sy_status status = write_results(done, out_dir, error);
  if (status != SY_OK) {
    json_decref(done);
    return status;
  }
  print_results(done, out_dir, json);
  *summaries = done;
  return SY_OK;
}

// The failures have been printed, so the verdict needs no message.
static sy_status conclude(sy_status status, json_t *summaries, sy_error *error) {
  if (status == SY_OK) {
    status = sy_sweep_verdict(summaries);
    error->message[0] = '\0';
  }
  json_decref(summaries);
  return status;
}

sy_status sy_sweep_report_merged(const sy_journal *journal, const char *out_dir, bool json,
                                 sy_error *error) {
  json_t *summaries = NULL;
  const sy_status status = publish(journal, out_dir, json, &summaries, error);
  return conclude(status, summaries, error);
}

static sy_status run_and_print(const sy_invocation *invocation, const sy_sweep *sweep, bool report,
                               sy_error *error) {
  sy_option_value output[SY_MAX_OPTIONS];
  SY_TRY(sy_arguments_read(&invocation->arguments, &sy_output_options, output, error));
  sy_path folder;
  SY_TRY(sy_results_choose(output[OUT].text, "sweep", &folder, error));
  sy_journal journal;
  json_t *summaries = NULL;
  sy_status status = sy_sweep_run(sweep, folder.text, &journal, error);
  if (status == SY_OK)
    status = publish(&journal, folder.text, output[JSON].given, &summaries, error);
  sy_journal_close(&journal);
  if (status == SY_OK && report && json_array_size(summaries) > 0)
    status = sy_report_folder(invocation, folder.text, output[JSON].given, error);
  sy_results_drop_if_empty(output[OUT].text, &folder);
  return conclude(status, summaries, error);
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
                    .program = invocation->program,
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
