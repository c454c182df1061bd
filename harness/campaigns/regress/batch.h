// The header of a regression's journal: what must match to resume or merge, and what the summary
// needs besides the results.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_BATCH_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_BATCH_H

#include "base/workers/journal.h"
#include "harness/campaigns/regress/suite.h"

// Opens the journal in `out_dir`, as sy_journal_open does. `baseline` may be NULL.
sy_status sy_regress_open_journal(const sy_suite *suite, json_t *baseline, const char *rtl_hash,
                                  const char *out_dir, sy_journal *journal, sy_error *error);

// Whether most of the baseline's cases are not the suite's, as when it is of other machines.
bool sy_is_foreign_baseline(const sy_suite *suite, const json_t *baseline);

#endif
