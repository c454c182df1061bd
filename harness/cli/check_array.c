// systole check-array
#include "base/integers.h"
#include "harness/check_array/report.h"
#include "harness/cli/command.h"
#include "harness/cli/print.h"
#include "harness/report/folder.h"
#include "harness/run/spec.h"

// The spec reads `seed` and `waves`, as it does for a run.
enum { ADAPTER, TILES, SEED, WAVES };
static const sy_option options[] = {
    {"adapter", SY_OPTION_PATH, "ADAPTER.ini", .help = "The array's sources, ports and timing",
     .positional = true},
    {"tiles", SY_OPTION_INTEGER, "N", "100", "Random tiles, after the corner tiles",
     .high = 100000000},
    {"seed", SY_OPTION_INTEGER, "N", "1", "Selects the tiles, the stalls and the initial state",
     .high = INT64_MAX},
    {"waves", SY_OPTION_TEXT, "all|FROM:TO",
     .help = "The cycles in waves.fst; by default the failed tile, or else the first"},
};
static const sy_option_table table = {"Check", options, SY_LENGTH(options)};

static void print_summary(const sy_invocation *invocation, const json_t *summary,
                          const char *folder) {
  sy_text text = {0};
  sy_describe_array_check(summary, folder, &text);
  if (!invocation->json) {
    sy_print_text(&text);
    return;
  }
  sy_print_json(summary);
  sy_notify(&invocation->notices, "%.*s", (int)text.length - 1, sy_text_string(&text));
  sy_text_free(&text);
}

static sy_status check_and_report(const sy_invocation *invocation, sy_array_check check,
                                  sy_results *results, sy_error *error) {
  sy_path waves;
  SY_TRY(sy_path_join(&waves, results->staging.text, SY_ARRAY_WAVES_FILE, error));
  check.waves = waves.text;
  sy_array_verdict verdict;
  const sy_status status = sy_check_array(&check, &verdict, error);
  const bool judged = status == SY_OK || status == SY_ERROR_HARDWARE;
  json_t *summary =
      judged ? sy_array_summary(&check, &verdict, invocation->executable, error) : NULL;
  sy_text_free(&verdict.change);
  if (!judged) return status;
  if (!summary) return sy_out_of_memory(error);
  const sy_status written = sy_results_commit(results, summary, error);
  if (written == SY_OK) print_summary(invocation, summary, results->folder.text);
  json_decref(summary);
  if (written != SY_OK) return written;
  error->message[0] = '\0';
  return status;
}

static sy_status check_into_folder(const sy_invocation *invocation, const sy_run_spec *spec,
                                   const sy_adapter *adapter, int tiles, sy_error *error) {
  const sy_array_check check = {.adapter = adapter,
                                .seed = spec->seed,
                                .random_tiles = tiles,
                                .data_dir = invocation->data_dir,
                                .notices = invocation->notices,
                                .has_window = spec->device.waves,
                                .waves_from = spec->waves_from,
                                .waves_to = spec->waves_to};
  sy_path folder;
  SY_TRY(sy_results_choose(invocation->out_dir, "check-array", &folder, error));
  sy_results results;
  sy_status status = sy_results_open(&results, folder.text, error);
  if (status == SY_OK) status = check_and_report(invocation, check, &results, error);
  sy_results_close(&results);
  return status;
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  sy_option_value values[SY_LENGTH(options)];
  SY_TRY(sy_arguments_read(&invocation->arguments, &table, values, error));
  sy_run_spec spec;
  sy_adapter adapter = {0};
  sy_status status = sy_run_spec_read(NULL, &invocation->arguments, invocation->data_dir,
                                      invocation->notices, &spec, error);
  if (status == SY_OK) status = sy_adapter_read(values[ADAPTER].text, &adapter, error);
  if (status == SY_OK) {
    status = check_into_folder(invocation, &spec, &adapter, (int)values[TILES].number, error);
  }
  sy_adapter_free(&adapter);
  sy_run_spec_free(&spec);
  return status;
}

static const sy_option_table *const tables[] = {&table, &sy_output_options, NULL};

const sy_cli_command sy_check_array_command = {
    .name = "check-array",
    .help = "Verifies an array of your own against the golden reference",
    .examples =
        "systole check-array examples/arrays/plain.ini\n"
        "systole check-array examples/arrays/streaming.ini --tiles 1000 --seed 7\n",
    .tables = tables,
    .execute = execute,
};
