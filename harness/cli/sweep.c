// systole sweep
#include <stdio.h>

#include "harness/campaigns/sweep/sweep.h"
#include "harness/cli/command.h"
#include "harness/report/csv.h"
#include "harness/report/summary.h"
#include "harness/report/words/points.h"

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
  SY_AUTO(sy_text) text = {0};
  sy_describe_points(summaries, &text);
  if (json) sy_print_json(summaries);
  fflush(stdout);
  fprintf(json ? stderr : stdout, "%sResults: %s\n", sy_text_string(&text), out_dir);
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

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  SY_AUTO(sy_axes) axes = {0};
  sy_sweep sweep = {.workload = invocation->workload,
                    .axes = &axes,
                    .executable = invocation->executable,
                    .data_dir = invocation->data_dir,
                    .notices = invocation->notices};
  sy_option_value own[SY_LENGTH(options)];
  SY_TRY(sy_arguments_read(&invocation->arguments, &sweep_options, own, error));
  SY_TRY(sy_batch_options_read(&invocation->arguments, &sweep.jobs, &sweep.shard, error));
  SY_AUTO(sy_arguments) of_runs = {0};  // without those that steer the sweep
  for (size_t i = 0; i < invocation->arguments.count; i++) {
    const sy_argument *one = &invocation->arguments.items[i];
    const bool steers =
        sy_argument_is_of(one, &sweep_options) || sy_argument_is_of(one, &sy_report_options) ||
        sy_argument_is_of(one, &sy_batch_options) || sy_argument_is_of(one, &sy_output_options);
    if (!steers) SY_TRY(SY_PUSH(&of_runs, *one, error));
  }
  SY_TRY(sy_axes_read(&of_runs, sweep.data_dir, sweep.notices, &axes, error));
  if (own[BUILD_ONLY].given) return sy_sweep_build(&sweep, error);

  sy_path folder;
  SY_TRY(sy_results_choose(invocation->out_dir, "sweep", &folder, error));
  json_auto_t *summaries = json_array();
  SY_TRY(sy_sweep_run(&sweep, folder.text, summaries, error));
  SY_TRY(publish(summaries, folder.text, invocation->json, error));
  if (own[REPORT].given && json_array_size(summaries) > 0) {
    SY_TRY(sy_report_folder(invocation, folder.text, error));
  }
  return conclude(summaries, error);
}

const sy_cli_command sy_sweep_command = {
    .name = "sweep",
    .help = "Runs a workload for every combination of the comma lists among its options",
    .examples =
        "systole sweep gemm --m 1 --n 256 --k 256 --array 8x8,16x16 --batch 1,4,16,64\n"
        "systole sweep layer --phase prefill,decode --set banks=2,8 --out out/banks\n"
        "systole sweep layer --model llama2-7b --machine tpu-v5e,trillium --backend predict\n",
    .tables = SY_TABLE_LIST(&sweep_options, &sy_report_options, &sy_batch_options,
                            &sy_machine_options, &sy_system_options, &sy_device_options,
                            &sy_run_options, &sy_trace_options, &sy_output_options),
    .takes_workload = true,
    .execute = execute,
};
