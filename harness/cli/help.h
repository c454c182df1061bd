// --help, the man page and the bash completion, from the tables of commands, workloads and options.
#ifndef SY_HARNESS_CLI_HELP_H
#define SY_HARNESS_CLI_HELP_H

#include "harness/cli/command.h"

// Without a command it is the overview. The workload may be NULL too.
void sy_help(const sy_cli_command *command, const sy_workload *workload, sy_text *text);
void sy_man_page(sy_text *text);
void sy_bash_completion(const char *data_dir, sy_text *text);

// Pieces that the man page shares.
void sy_help_usage(const sy_cli_command *command, const sy_workload *workload, sy_text *text);
typedef struct {
  char head[128], body[512];
} sy_help_entry;
sy_help_entry sy_help_option(const sy_option *option, bool is_setting);

extern const char sy_description_help[], sy_exit_codes_help[];

#endif
