// systole check-array
#include "harness/check_array/draft/draft.h"
#include "harness/check_array/report.h"
#include "harness/check_array/vhdl/vhdl.h"
#include "harness/cli/command.h"

// The spec reads `seed` and `waves`, as it does for a run.
enum { ADAPTER, TILES, SEED, WAVES, INIT, PARAMETER };
static const sy_option options[] = {
    {"adapter", SY_OPTION_PATH, "ADAPTER.ini",
     .help = "The array's sources, ports and timing; with --init, its source files",
     .positional = true, .repeats = true},
    {"tiles", SY_OPTION_INTEGER, "N", "100", "Random tiles, after the corner tiles",
     .high = 100000000},
    {"seed", SY_OPTION_INTEGER, "N", "1", "Selects the tiles, the stalls and the initial state",
     .high = INT64_MAX},
    {"waves", SY_OPTION_TEXT, "all|FROM:TO",
     .help = "The cycles in waves.fst; by default the failed tile, or else the first"},
    {"init", SY_OPTION_TEXT, "TOP",
     .help = "Check nothing, and write TOP.ini, an adapter to start from"},
    {"parameter", SY_OPTION_TEXT, "NAME=VALUE",
     .help = "With --init: sets a parameter or a generic", .repeats = true},
};
static const sy_option_table table = {"Check", options, SY_LENGTH(options)};

static sy_status check_and_report(const sy_invocation *invocation, sy_array_check check,
                                  sy_results *results, sy_error *error) {
  sy_path waves, netlist;
  SY_TRY(sy_path_join(&waves, results->staging.text, SY_ARRAY_WAVES_FILE, error));
  SY_TRY(sy_path_join(&netlist, results->staging.text, SY_NETLIST_FILE, error));
  check.waves = waves.text;
  check.netlist = netlist.text;
  SY_AUTO(sy_array_verdict) verdict = {0};
  const sy_status status = sy_check_array(&check, &verdict, error);
  const bool judged = status == SY_OK || status == SY_ERROR_HARDWARE;
  json_auto_t *summary =
      judged ? sy_array_summary(&check, &verdict, invocation->executable, error) : NULL;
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

static sy_status write_draft(const sy_invocation *invocation, const char *top,
                             const sy_strings *files, sy_error *error) {
  SY_AUTO(sy_strings) parameters = {0};
  sy_arguments_collect(&invocation->arguments, options[PARAMETER].name, &parameters);
  SY_TRY(sy_strings_status(&parameters, error));
  const sy_draft_request request = {top, files, &parameters,
                                    invocation->out_dir ? invocation->out_dir : "."};
  sy_path path;
  SY_TRY(sy_write_draft(&request, &path, error));
  SY_AUTO(sy_text) text = {0};
  if (invocation->json) {
    json_auto_t *written = json_pack("{so}", "adapter", sy_json_text(path.text));
    sy_print_json(written);
    return SY_OK;
  }
  sy_text_printf(&text, "Wrote %s. Look over the lines marked `guess`, and then run:\n  ",
                 path.text);
  sy_text_quote(&text, invocation->executable);
  sy_text_printf(&text, " check-array ");
  sy_text_quote(&text, path.text);
  sy_text_printf(&text, "\n");
  sy_print_text(&text);
  return SY_OK;
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  sy_option_value values[SY_LENGTH(options)];
  SY_TRY(sy_arguments_read(&invocation->arguments, &table, values, error));
  SY_AUTO(sy_strings) files = {0};
  sy_arguments_collect(&invocation->arguments, options[ADAPTER].name, &files);
  SY_TRY(sy_strings_status(&files, error));
  for (int i = TILES; values[INIT].given && i <= WAVES; i++) {
    if (values[i].given)
      return sy_fail(error, SY_ERROR_INPUT, "--init checks nothing, and takes no --%s",
                     options[i].name);
  }
  if (values[INIT].given) return write_draft(invocation, values[INIT].text, &files, error);
  if (files.count > 1) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "unexpected argument '%s'. Source files go with --init TOP", files.items[1]);
  }
  if (values[PARAMETER].given) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--parameter goes with --init. An adapter has [parameters]");
  }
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
        "systole check-array examples/arrays/streaming.ini --tiles 1000 --seed 7\n"
        "systole check-array --init plain examples/arrays/plain.v\n",
    .tables = SY_TABLE_LIST(&table, &sy_output_options),
    .execute = execute,
};
