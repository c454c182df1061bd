// A run whose files are written as it goes, and whose result becomes a summary.
#ifndef SY_HARNESS_REPORT_RECORD_H
#define SY_HARNESS_REPORT_RECORD_H

#include "harness/run/spec.h"

// Writes summary.json and the other files in `folder`, or nothing if that is NULL. They replace
// those of an earlier run only once they are all complete.
//
// There is a summary, which the caller releases, when the status is SY_OK or SY_ERROR_HARDWARE.
// Otherwise it is NULL.
sy_status sy_record_run(const sy_run_spec *spec, const char *folder, json_t **summary,
                        sy_error *error);

#endif
