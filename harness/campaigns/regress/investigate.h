// Takes a closer look at a case that failed, or that differs from the baseline.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_INVESTIGATE_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_INVESTIGATE_H

#include "harness/campaigns/regress/suite.h"

// Runs the case again, shrinks it if it fails, looks for a faulty PE, and writes replay.sh,
// report.txt, program.txt and waves.fst in a folder under out_dir/failures. `replay` is the command
// that shows the failure, or the difference from the baseline, again.
//
// Returns members to add to the case's result: `folder`, `shrunk`, `waves` and perhaps `note`.
json_t *sy_investigate(const sy_suite *suite, size_t task, const char *replay, const char *out_dir);

#endif
