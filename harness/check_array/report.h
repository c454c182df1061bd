// The result of checking an array, as JSON and in words.
#ifndef SY_HARNESS_CHECK_ARRAY_REPORT_H
#define SY_HARNESS_CHECK_ARRAY_REPORT_H

#include <jansson.h>

#include "harness/check_array/check.h"

#define SY_ARRAY_WAVES_FILE "waves.fst"

// `cause` is read only if the verdict is a failure. NULL when out of memory.
json_t *sy_array_summary(const sy_array_check *check, const sy_array_verdict *verdict,
                         const char *program, const sy_error *cause);

void sy_describe_array_check(const json_t *summary, const char *folder, sy_text *text);

#endif
