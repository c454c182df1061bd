// What a command of `systole` provides. To add one, define an sy_cli_command in a file of its own,
// and name it in SY_COMMANDS in command.c. Parsing, --help, the man page and completion follow.
#ifndef SY_HARNESS_CLI_COMMAND_H
#define SY_HARNESS_CLI_COMMAND_H

#include "base/integers.h"
#include "base/json.h"
#include "base/workers/journal.h"
#include "harness/report/folder.h"
#include "harness/run/spec.h"

typedef struct {
  const sy_workload *workload;  // NULL unless the command takes one
  sy_arguments arguments;       // of the command's tables and the workload's
  const char *executable;       // the word that starts this systole, for replay commands
  const char *data_dir;
  sy_notices notices;   // prints on standard error
  const char *out_dir;  // --out, or NULL. A folder that the command chooses stays locked to its end
  bool json;            // --json
} sy_invocation;

typedef struct {
  const char *name;
  const char *help;                      // one line
  const char *examples;                  // whole commands, each ending in a newline
  const sy_option_table *const *tables;  // from SY_TABLE_LIST. harness/run/spec.h has common ones
  bool takes_workload;                   // whose name follows the command's
  // The status is the exit code. The caller prints the message of a failure, unless it is empty.
  sy_status (*execute)(const sy_invocation *invocation, sy_error *error);
} sy_cli_command;

#define SY_TABLE_LIST(...) ((const sy_option_table *const[]){__VA_ARGS__, NULL})

// Both return NULL when there is no such command.
const sy_cli_command *sy_command_at(size_t index);
const sy_cli_command *sy_command_find(const char *name);

// The spec of the invocation's arguments. Free it also after a failure.
sy_status sy_invocation_spec(const sy_invocation *invocation, sy_run_spec *spec, sy_error *error);

// Standard output. main finds out whether it could be written.
void sy_print_text(sy_text *text);  // and frees it
void sy_print_json(const json_t *value);

// Shows a summary, or an array of them, as a table or as JSON, and says where the results are.
// With JSON, warnings and failures also go to standard error.
void sy_print_runs(const sy_invocation *invocation, json_t *runs, const char *folder);

// For `merge`: each writes and prints its command's report of the results, and returns the verdict.
sy_status sy_regress_report_merged(const sy_journal *journal, const char *out_dir, bool json,
                                   sy_error *error);
sy_status sy_sweep_report_merged(const sy_journal *journal, const char *out_dir, bool json,
                                 sy_error *error);

// For `sweep --report`: writes the folder's report, and says where it is. With --json, that goes to
// standard error.
sy_status sy_report_folder(const sy_invocation *invocation, const char *folder, sy_error *error);
extern const sy_option_table sy_report_options;  // --synth --beside

#endif
