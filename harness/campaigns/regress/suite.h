// What the processes of one regression share: its cases and its devices.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_SUITE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_SUITE_H

#include "base/workers/journal.h"
#include "harness/campaigns/regress/execute.h"
#include "harness/campaigns/regress/regress.h"
#include "harness/campaigns/regress/testlist.h"

typedef struct {
  const sy_regression *regression;
  sy_testlist testlist;
  sy_words program;                          // the user's, if there is one
  sy_device *devices[SY_MAX_TEST_MACHINES];  // NULL for a machine that is unused or broken
  sy_error broken[SY_MAX_TEST_MACHINES];     // why its RTL did not build, or empty
} sy_suite;

// Lists the cases. Close the suite also after a failure.
sy_status sy_suite_open(const sy_regression *regression, sy_suite *suite, sy_error *error);
void sy_suite_close(sy_suite *suite);

// Builds the models side by side, and opens them. It goes on past RTL that does not build, which
// may concern one grid only, and then returns SY_ERROR_HARDWARE. That machine's cases fail.
sy_status sy_suite_build(sy_suite *suite, sy_error *error);

sy_device_config sy_suite_config(const sy_suite *suite, size_t machine);
sy_case_name sy_suite_name(const sy_suite *suite, size_t task);

sy_testbench sy_suite_testbench(const sy_suite *suite, size_t task);

// Both make a task's case, which must be freed also after a failure.
sy_status sy_suite_make(const sy_suite *suite, size_t task, sy_case *test, sy_error *error);
void sy_suite_run(const sy_suite *suite, size_t task, sy_case *test, sy_verdict *verdict);

// Appends `systole regress` with the options for the simulator and for a machine of the user's.
void sy_suite_command(const sy_suite *suite, sy_text *command);

// Appends the command that runs one case again.
void sy_suite_replay(const sy_suite *suite, size_t task, sy_text *command);

// batch.c. Opens the journal in `out_dir`, as sy_journal_open does. `baseline` may be NULL.
// `build` is a hash of this program.
sy_status sy_regress_open_journal(const sy_suite *suite, json_t *baseline, const char *rtl_hash,
                                  const char *build, const char *out_dir, sy_journal *journal,
                                  sy_error *error);

// Whether most of the baseline's cases are not the suite's, as when it is of other machines.
bool sy_is_foreign_baseline(const sy_suite *suite, const json_t *baseline);

// The `failure` object of a verdict that is no pass.
json_t *sy_verdict_failure_json(const sy_verdict *verdict);

#endif
