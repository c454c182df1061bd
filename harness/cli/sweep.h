// What `systole merge` needs of `systole sweep`.
#ifndef SY_HARNESS_CLI_SWEEP_H
#define SY_HARNESS_CLI_SWEEP_H

#include "base/workers/journal.h"

// Writes summary.json and sweep.csv, prints the points, and returns their verdict.
sy_status sy_sweep_report_merged(const sy_journal *journal, const char *out_dir, bool json,
                                 sy_error *error);

#endif
