// systole merge
#include <string.h>

#include "harness/cli/command.h"
#include "harness/report/figures.h"

static const sy_option options[] = {
    {"folders", SY_OPTION_PATH, "DIR...", .help = "The output folder of each shard",
     .positional = true, .repeats = true},
};

static const sy_option_table own_options = {"Shards", options, SY_LENGTH(options)};

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  sy_path out;
  SY_TRY(sy_results_choose(invocation->out_dir, "merge", &out, error));
  SY_AUTO(sy_strings) folders = {0};
  sy_arguments_collect(&invocation->arguments, options[0].name, &folders);
  SY_AUTO_CLOSE(sy_journal) journal = {0};
  SY_TRY(sy_journal_merge(&folders, out.text, &journal, error));
  const char *command = sy_json_string_at(journal.header, "command");
  const bool json = invocation->json;
  if (strcmp(command, "sweep") == 0) {
    sy_figures_fill_in(journal.results, invocation->data_dir);
    return sy_sweep_report_merged(&journal, out.text, json, error);
  }
  if (strcmp(command, "regress") == 0)
    return sy_regress_report_merged(&journal, out.text, json, error);
  return sy_fail(error, SY_ERROR_INPUT, "this build cannot report results of `%.40s`", command);
}

const sy_cli_command sy_merge_command = {
    .name = "merge",
    .help = "Joins the shards of a regression or a sweep, and names any that is missing",
    .examples = "systole merge out/shard-0 out/shard-1 --out out/all\n",
    .tables = SY_TABLE_LIST(&own_options, &sy_output_options),
    .execute = execute,
};
