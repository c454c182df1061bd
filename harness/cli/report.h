// What `systole sweep --report` needs of `systole report`.
#ifndef SY_HARNESS_CLI_REPORT_H
#define SY_HARNESS_CLI_REPORT_H

#include "harness/cli/command.h"

extern const sy_option_table sy_report_options;  // --synth --beside

// Writes the folder's report, and says where it is. With --json, that goes to standard error.
sy_status sy_report_folder(const sy_invocation *invocation, const char *folder, sy_error *error);

#endif
