// What a command of `systole` provides. To add one, define an sy_cli_command in a file of its own,
// and name it in SY_COMMANDS in command.c. Parsing, --help, the man page and completion follow.
#ifndef SY_HARNESS_CLI_COMMAND_H
#define SY_HARNESS_CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/notices.h"
#include "base/options/arguments.h"
#include "harness/workloads/workload.h"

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
  const sy_option_table *const *tables;  // ends with NULL. harness/run/spec.h has the common ones
  bool takes_workload;                   // whose name follows the command's
  // The status is the exit code. The caller prints the message of a failure, unless it is empty.
  sy_status (*execute)(const sy_invocation *invocation, sy_error *error);
} sy_cli_command;

// Both return NULL when there is no such command.
const sy_cli_command *sy_command_at(size_t index);
const sy_cli_command *sy_command_find(const char *name);

#endif
