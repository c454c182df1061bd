// systole demo, which is what `make sim` runs.
#include <string.h>

#include "harness/cli/command.h"
#include "harness/models/transformer/transformer.h"
#include "harness/report/record.h"

typedef struct {
  const char *folder, *workload;
  struct {
    const char *name, *text;
  } options[4];  // ends with a NULL name
} demo_run;

static const demo_run runs[] = {
    {"gemm", "gemm", {{"m", "100"}, {"n", "70"}, {"k", "150"}}},
    {"tiles-prefill", "tiles", {{"phase", "prefill"}}},
    {"tiles-decode", "tiles", {{"phase", "decode"}}},
    {"layer", "layer", {{"phase", "prefill"}}},
};

// Each applies to the runs whose workload has an option of that name.
enum { BATCH, MODEL, SEQ };
static const sy_option options[] = {
    {"batch", SY_OPTION_INTEGER, "B", "1", "Sequences; it also multiplies the matmul's M", .low = 1,
     .high = INT32_MAX},
    {"model", SY_OPTION_PATH, "NAME|FILE", "tiny", .help = "The layer's shape"},
    {"seq", SY_OPTION_INTEGER, "S", "32", "Tokens in prefill, and in the cache in decode", .low = 1,
     .high = INT32_MAX},
};
static const sy_option_table demo_options = {"Workloads", options, SY_LENGTH(options)};

static sy_status add_argument(const sy_workload *workload, const char *name, const char *text,
                              sy_arguments *arguments, sy_error *error) {
  const size_t row = sy_options_find(workload->options, workload->option_count, name);
  if (row == workload->option_count) return SY_OK;
  return SY_PUSH(arguments, ((sy_argument){&workload->options[row], text}), error);
}

static sy_status run_one(const sy_invocation *invocation, const demo_run *run, const char *parent,
                         json_t *summaries, sy_error *error) {
  SY_AUTO(sy_arguments) arguments = {0};
  const sy_workload *workload = sy_workload_find(run->workload);
  for (size_t i = 0; run->options[i].name; i++) {
    SY_TRY(add_argument(workload, run->options[i].name, run->options[i].text, &arguments, error));
  }
  for (size_t i = 0; i < SY_LENGTH(options); i++) {
    SY_TRY(add_argument(workload, options[i].name, options[i].fallback, &arguments, error));
  }
  // The user's arguments come last, and so win.
  for (size_t i = 0; i < invocation->arguments.count; i++) {
    SY_TRY(SY_PUSH(&arguments, invocation->arguments.items[i], error));
  }
  SY_AUTO(sy_run_spec) spec = {0};
  SY_TRY(sy_run_spec_read(workload, &arguments, invocation->data_dir, invocation->notices, &spec,
                          error));
  spec.executable = invocation->executable;
  if (spec.trace_every == 0) spec.trace_every = 1;
  sy_path folder;
  SY_TRY(sy_path_join(&folder, parent, run->folder, error));
  json_t *summary = NULL;
  const sy_status status = sy_record_run(&spec, folder.text, &summary, error);
  if (summary) json_array_append_new(summaries, summary);
  return status;
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  // The matmul runs first and has no use for the model, so a wrong name would be found only later.
  sy_option_value values[SY_LENGTH(options)];
  sy_transformer transformer;
  SY_TRY(sy_arguments_read(&invocation->arguments, &demo_options, values, error));
  SY_TRY(sy_transformer_find(values[MODEL].text, &transformer, error));
  SY_AUTO(sy_run_spec) common = {0};
  const sy_notices silent = {0};  // each run's own spec gives them
  SY_TRY(
      sy_run_spec_read(NULL, &invocation->arguments, invocation->data_dir, silent, &common, error));
  sy_path folder;
  SY_TRY(sy_results_choose(invocation->out_dir, "demo", &folder, error));

  // Stops at the first failure, which is the smallest case that shows it.
  json_auto_t *summaries = json_array();
  sy_status status = SY_OK;
  for (size_t i = 0; i < SY_LENGTH(runs) && status == SY_OK; i++) {
    if (!transformer.attention.causal && strcmp(runs[i].options[0].text, "decode") == 0) continue;
    status = run_one(invocation, &runs[i], folder.text, summaries, error);
  }
  if (status != SY_OK && status != SY_ERROR_HARDWARE) return status;
  sy_results_warn_of_report(folder.text, &invocation->notices);
  SY_AUTO(sy_text) where = {0};
  sy_text_printf(&where, "%s, with each run's summary.json and per-cycle log, cycles.csv",
                 folder.text);
  const bool logged = status == SY_OK && common.device.backend != SY_BACKEND_PREDICT;
  sy_print_runs(invocation, summaries, logged ? sy_text_string(&where) : folder.text);
  error->message[0] = '\0';
  return status;
}

const sy_cli_command sy_demo_command = {
    .name = "demo",
    .help = "Runs a ragged matmul, a transformer layer's tiles and a whole layer, with their logs",
    .examples =
        "systole demo\n"
        "systole demo --array 32x32 --batch 4\n",
    .tables = SY_TABLE_LIST(&demo_options, &sy_machine_options, &sy_device_options, &sy_run_options,
                            &sy_trace_options, &sy_output_options),
    .execute = execute,
};
