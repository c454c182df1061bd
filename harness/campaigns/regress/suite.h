// What the processes of one regression share: its cases and its devices.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_SUITE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_SUITE_H

#include "harness/campaigns/regress/case.h"
#include "harness/campaigns/regress/regress.h"

#define SY_MAX_TEST_MACHINES 16

typedef struct {
  sy_machine machine;
  sy_grid grid;
  bool linked;
  bool free_clocks;  // as after synthesis, so that what a unit does while idle is checked too
} sy_test_machine;

typedef struct {
  size_t machine;
  const sy_case_family *family;
  int64_t number;
} sy_entry;

typedef struct {
  char text[64];
} sy_case_name;

typedef struct {
  const sy_regression *regression;
  sy_test_machine machines[SY_MAX_TEST_MACHINES];
  size_t machine_count;
  SY_ARRAY(sy_entry) entries;                // by task
  sy_words program;                          // the user's, if there is one
  sy_device *devices[SY_MAX_TEST_MACHINES];  // NULL for a machine whose model is not open
  sy_error broken[SY_MAX_TEST_MACHINES];     // why its RTL did not build, or empty
} sy_suite;

// Lists the cases. Close the suite also after a failure.
sy_status sy_suite_open(const sy_regression *regression, sy_suite *suite, sy_error *error);
void sy_suite_close(sy_suite *suite);
sy_status sy_suite_select(sy_suite *suite, sy_error *error);  // testlist.c, for sy_suite_open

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

// The `failure` object of a verdict that is no pass.
json_t *sy_verdict_failure_json(const sy_verdict *verdict);

// investigate.c. Runs the case again, shrinks it if it fails, looks for a faulty PE, and writes
// replay.sh, report.txt, program.txt and waves.fst in a folder under out_dir/failures. `replay` is
// the command that shows the failure, or the difference from the baseline, again.
//
// Returns members to add to the case's result: `folder`, `shrunk`, `waves` and perhaps `note`.
json_t *sy_investigate(const sy_suite *suite, size_t task, const char *replay, const char *out_dir);

// fresh.c. Runs the random cases that must pass before a baseline is updated, and adds their
// verdict to the suite's summary. `build` is a hash of this program.
sy_status sy_run_fresh_cases(const sy_suite *suite, const char *build, const char *out_dir,
                             json_t *summary, sy_error *error);

#endif
