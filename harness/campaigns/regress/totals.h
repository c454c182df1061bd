// The verdict on a regression's results, whether one run or merged shards gave them.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_TOTALS_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_TOTALS_H

#include <string.h>

#include "base/json.h"
#include "base/workers/journal.h"

// Compares with the baseline that the journal holds, and adds up. A case's `status` is
// "pass", "fail", "skipped", or "moved" if it passed but differs from the baseline.
sy_status sy_regress_summarize(const sy_journal *journal, json_t **summary, sy_error *error);

// Refuses a folder whose summary.json something else wrote.
sy_status sy_regress_check_folder(const char *out_dir, sy_error *error);

// Writes summary.json and junit.xml. Returns SY_ERROR_HARDWARE, with an empty message, if they
// report a failure.
sy_status sy_regress_publish(const json_t *summary, const char *out_dir, sy_error *error);

// junit.c
sy_status sy_regress_write_junit(const json_t *summary, const char *path, sy_error *error);
void sy_regress_render(const json_t *summary, sy_text *text);  // terminal.c

// Appends what went wrong with a case that failed or moved, and how to run it again.
void sy_regress_explain(const json_t *result, sy_text *text);

static inline bool sy_has_status(const json_t *result, const char *status) {
  return sy_member_is(result, "status", status);
}

#endif
