// Standard output, for commands. main finds out whether it could be written.
#ifndef SY_HARNESS_CLI_PRINT_H
#define SY_HARNESS_CLI_PRINT_H

#include <jansson.h>

#include "base/text.h"
#include "harness/cli/command.h"

void sy_print_text(sy_text *text);  // and frees it
void sy_print_json(const json_t *value);

// Shows a summary, or an array of them, as a table or as JSON, and says where the results are.
// With JSON, warnings and failures also go to standard error.
void sy_print_runs(const sy_invocation *invocation, json_t *runs, const char *folder);

#endif
