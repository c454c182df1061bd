// systole merge
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "base/workers/journal.h"
#include "harness/cli/command.h"
#include "harness/cli/regress.h"
#include "harness/cli/sweep.h"
#include "harness/report/folder.h"
#include "harness/run/spec.h"

static const sy_option options[] = {
    {"folders", SY_OPTION_PATH, "DIR...", .help = "The output folder of each shard",
     .positional = true, .repeats = true},
};

static const sy_option_table own_options = {"Shards", options, SY_LENGTH(options)};

static sy_status report(const sy_journal *journal, const char *out_dir, bool json,
                        sy_error *error) {
  const char *command = sy_json_string_at(journal->header, "command");
  if (strcmp(command, "sweep") == 0) return sy_sweep_report_merged(journal, out_dir, json, error);
  if (strcmp(command, "regress") == 0)
    return sy_regress_report_merged(journal, out_dir, json, error);
  return sy_fail(error, SY_ERROR_INPUT, "this build cannot report results of `%.40s`", command);
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  sy_path out;
  SY_TRY(sy_results_choose(invocation->out_dir, "merge", &out, error));
  sy_strings folders = {0};
  sy_arguments_collect(&invocation->arguments, options[0].name, &folders);
  sy_journal journal;
  sy_status status = sy_journal_merge(&folders, out.text, &journal, error);
  if (status == SY_OK) status = report(&journal, out.text, invocation->json, error);
  sy_journal_close(&journal);
  sy_strings_free(&folders);
  return status;
}

static const sy_option_table *const tables[] = {&own_options, &sy_output_options, NULL};

const sy_cli_command sy_merge_command = {
    .name = "merge",
    .help = "Joins the shards of a regression or a sweep, and names any that is missing",
    .examples = "systole merge out/shard-0 out/shard-1 --out out/all\n",
    .tables = tables,
    .execute = execute,
};
