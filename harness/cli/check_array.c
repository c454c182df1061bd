// systole check-array
#include "harness/check_array/report.h"
#include "harness/cli/command.h"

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

static sy_status check_and_report(const sy_invocation *invocation, sy_array_check check,
                                  sy_results *results, sy_error *error) {
  sy_path waves;
  SY_TRY(sy_path_join(&waves, results->staging.text, SY_ARRAY_WAVES_FILE, error));
  check.waves = waves.text;
  sy_array_verdict verdict;
  const sy_status status = sy_check_array(&check, &verdict, error);
  const bool judged = status == SY_OK || status == SY_ERROR_HARDWARE;
  json_auto_t *summary =
      judged ? sy_array_summary(&check, &verdict, invocation->executable, error) : NULL;
  sy_text_free(&verdict.change);
  if (!judged) return status;
  if (!summary) return sy_out_of_memory(error);
  SY_TRY(sy_results_commit(results, summary, error));
  SY_AUTO(sy_text) text = {0};
  sy_describe_array_check(summary, results->folder.text, &text);
  if (invocation->json) {
    sy_print_json(summary);
    sy_notify(&invocation->notices, "%.*s", (int)text.length - 1, sy_text_string(&text));
  } else {
    sy_print_text(&text);
  }
  error->message[0] = '\0';
  return status;
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  sy_option_value values[SY_LENGTH(options)];
  SY_TRY(sy_arguments_read(&invocation->arguments, &table, values, error));
  SY_AUTO(sy_run_spec) spec = {0};
  SY_TRY(sy_invocation_spec(invocation, &spec, error));
  SY_AUTO(sy_adapter) adapter = {0};
  SY_TRY(sy_adapter_read(values[ADAPTER].text, &adapter, error));
  const sy_array_check check = {.adapter = &adapter,
                                .seed = spec.seed,
                                .random_tiles = (int)values[TILES].number,
                                .data_dir = invocation->data_dir,
                                .notices = invocation->notices,
                                .has_window = spec.device.waves,
                                .waves_from = spec.waves_from,
                                .waves_to = spec.waves_to};
  sy_path folder;
  SY_TRY(sy_results_choose(invocation->out_dir, "check-array", &folder, error));
  SY_AUTO_CLOSE(sy_results) results = {0};
  SY_TRY(sy_results_open(&results, folder.text, error));
  return check_and_report(invocation, check, &results, error);
}

const sy_cli_command sy_check_array_command = {
    .name = "check-array",
    .help = "Verifies an array of your own against the golden reference",
    .examples =
        "systole check-array examples/arrays/plain.ini\n"
        "systole check-array examples/arrays/streaming.ini --tiles 1000 --seed 7\n",
    .tables = SY_TABLE_LIST(&table, &sy_output_options),
    .execute = execute,
};
