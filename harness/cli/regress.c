// systole regress
#include "harness/campaigns/regress/regress.h"
#include "harness/campaigns/regress/totals.h"
#include "harness/cli/command.h"

enum {
  QUICK,
  CHECK_PREDICTOR,
  CASES,
  SEED,
  ONLY,
  SKIP,
  CASE,
  PROGRAM,
  LIST,
  STOP,
  BUILD_ONLY,
  JUNIT,
  BASELINE,
  UPDATE,
  FRESH,
  CYCLES,
  OPTION_COUNT
};

static const sy_option options[OPTION_COUNT] = {
    {"quick", SY_OPTION_FLAG,
     .help = "Five small machines, with most directed cases on one of them"},
    {"check-predictor", SY_OPTION_FLAG,
     .help = "Instead compares --backend predict with the RTL, on 200 random cases"},
    {"cases", SY_OPTION_INTEGER, "N", NULL,
     "Random cases, beside the directed ones: 500, or 100 with --quick", .high = SY_MAX_TASKS / 2},
    {"seed", SY_OPTION_INTEGER, "N", "1", "The first random case, or the data of --program",
     .high = INT64_MAX - SY_MAX_TASKS},
    {"only", SY_OPTION_TEXT, "TEXT", .help = "Only cases with this in their name", .repeats = true},
    {"skip", SY_OPTION_TEXT, "TEXT", .help = "No cases with this in their name", .repeats = true},
    {"case", SY_OPTION_TEXT, "NAME", .help = "Just this case, as in 3x5/random/17",
     .repeats = true},
    {"program", SY_OPTION_PATH, "FILE", .help = "Just this program in text form, on seeded DRAM"},
    {"list", SY_OPTION_FLAG, .help = "Lists the cases, and runs nothing"},
    {"stop", SY_OPTION_FLAG, .help = "Stops at the first failure, with no shrinking and no waves"},
    {"build-only", SY_OPTION_FLAG, .help = "Builds the models of all shards, and runs nothing"},
    {"junit", SY_OPTION_PATH, "FILE", .help = "Writes the JUnit XML here too"},
    {"baseline", SY_OPTION_PATH, "FILE",
     .help = "Compares cycles and output hashes with this file"},
    {"update-baseline", SY_OPTION_FLAG,
     .help = "Rewrites the baseline instead, if every case passes"},
    {"fresh-cases", SY_OPTION_INTEGER, "N", "1000",
     "Random cases with new seeds that --update-baseline runs first", .high = SY_MAX_TASKS / 2},
    // The choices follow sy_cycles_rule.
    {"cycles", SY_OPTION_CHOICE, "exact|no-worse|ignore", "exact",
     .help = "Which cycles the baseline accepts"},
};

static const sy_option_table own_options = {"Regression", options, OPTION_COUNT};

static void print_summary(const json_t *summary, bool json, const char *folder) {
  if (json) {
    sy_print_json(summary);
    return;
  }
  SY_AUTO(sy_text) text = {0};
  sy_regress_render(summary, &text);
  printf("%sResults: %s\n", sy_text_string(&text), folder);
}

sy_status sy_regress_report_merged(const sy_journal *journal, const char *out_dir, bool json,
                                   sy_error *error) {
  json_auto_t *summary = NULL;
  SY_TRY(sy_regress_summarize(journal, &summary, error));
  const sy_status status = sy_regress_publish(summary, out_dir, error);
  if (status == SY_OK || status == SY_ERROR_HARDWARE) print_summary(summary, json, out_dir);
  return status;
}

static sy_status run_and_print(const sy_invocation *invocation, const sy_regression *regression,
                               sy_error *error) {
  json_auto_t *summary = NULL;
  if (regression->build_only) return sy_regress(regression, NULL, &summary, error);
  sy_path folder;
  SY_TRY(sy_results_choose(invocation->out_dir, "regress", &folder, error));
  const sy_status status = sy_regress(regression, folder.text, &summary, error);
  if (summary) print_summary(summary, invocation->json, folder.text);
  return status;
}

static sy_status select_cases(const sy_arguments *arguments, const sy_option_value *values,
                              sy_regression *regression, sy_error *error) {
  sy_selection *selection = &regression->selection;
  for (int i = QUICK; i <= CASE && values[PROGRAM].given; i++) {
    if (i == SEED || !values[i].given) continue;
    return sy_fail(error, SY_ERROR_INPUT, "--program does not go with --%s", options[i].name);
  }
  bool own_machine = values[PROGRAM].given;
  for (size_t i = 0; i < arguments->count; i++) {
    own_machine |= sy_argument_is_of(&arguments->items[i], &sy_machine_options);
  }
  if (own_machine) selection->machine = &regression->spec->machine;
  selection->quick = values[QUICK].given;
  selection->first_seed = values[SEED].number;
  selection->predictor = values[CHECK_PREDICTOR].given;
  selection->seeds = values[CASES].given ? values[CASES].number
                     : selection->predictor && !selection->quick
                         ? SY_PREDICTOR_SEEDS
                         : sy_default_seeds(selection->quick);
  sy_arguments_collect(arguments, options[ONLY].name, &selection->only);
  sy_arguments_collect(arguments, options[SKIP].name, &selection->skip);
  sy_arguments_collect(arguments, options[CASE].name, &selection->names);
  SY_TRY(sy_strings_status(&selection->only, error));
  SY_TRY(sy_strings_status(&selection->skip, error));
  return sy_strings_status(&selection->names, error);
}

static sy_status read_and_run(const sy_invocation *invocation, sy_regression *regression,
                              sy_error *error) {
  const sy_arguments *arguments = &invocation->arguments;
  sy_option_value values[OPTION_COUNT];
  SY_TRY(sy_arguments_read(arguments, &own_options, values, error));
  SY_TRY(sy_batch_options_read(arguments, &regression->jobs, &regression->shard, error));
  SY_TRY(select_cases(arguments, values, regression, error));
  regression->program_path = values[PROGRAM].text;
  regression->stop = values[STOP].given;
  regression->build_only = values[BUILD_ONLY].given;
  regression->junit_path = values[JUNIT].text;
  regression->baseline_path = values[BASELINE].text;
  regression->update_baseline = values[UPDATE].given;
  regression->fresh_cases = values[FRESH].number;
  regression->cycles_rule = (sy_cycles_rule)values[CYCLES].number;
  if (values[BASELINE].given && values[CHECK_PREDICTOR].given) {
    return sy_fail(error, SY_ERROR_INPUT, "--check-predictor does not go with --baseline");
  }
  if (!values[BASELINE].given && (values[UPDATE].given || values[CYCLES].given)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "--%s needs --baseline FILE, or for `make check` BASELINE=FILE",
                   options[values[UPDATE].given ? UPDATE : CYCLES].name);
  }
  if (values[FRESH].given && !values[UPDATE].given) {
    return sy_fail(error, SY_ERROR_INPUT, "--fresh-cases needs --update-baseline");
  }
  if (!values[LIST].given) return run_and_print(invocation, regression, error);
  sy_text text = {0};
  const sy_status status = sy_regress_list(regression, &text, error);
  sy_print_text(&text);
  return status;
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  SY_AUTO(sy_run_spec) spec = {0};
  SY_TRY(sy_invocation_spec(invocation, &spec, error));
  sy_regression regression = {.spec = &spec};
  const sy_status status = read_and_run(invocation, &regression, error);
  sy_strings_free(&regression.selection.only);
  sy_strings_free(&regression.selection.skip);
  sy_strings_free(&regression.selection.names);
  return status;
}

const sy_cli_command sy_regress_command = {
    .name = "regress",
    .help = "Verifies the RTL with directed and seeded random cases, in lockstep with golden",
    .examples =
        "systole regress --quick\n"
        "systole regress --quick --rtl my-rtl --baseline golden/baseline.txt --cycles no-worse\n"
        "systole regress --cases 2000 --shard 0/4 --out out/shard-0\n"
        "systole regress --case 3x5/random/17\n"
        "systole regress --array 6x10 --set banks=2 --only random\n",
    .tables = SY_TABLE_LIST(&own_options, &sy_batch_options, &sy_machine_options,
                            &sy_device_options, &sy_output_options),
    .execute = execute,
};
