// What `systole merge` shares with `systole regress`.
#ifndef SY_HARNESS_CLI_REGRESS_H
#define SY_HARNESS_CLI_REGRESS_H

#include <stdbool.h>

#include "base/workers/journal.h"

// Writes and prints the report of a regression's merged results.
sy_status sy_regress_report_merged(const sy_journal *journal, const char *out_dir, bool json,
                                   sy_error *error);

#endif
