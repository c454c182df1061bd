// The summaries of a sweep's points, as labels and as a table for the terminal.
#ifndef SY_HARNESS_REPORT_WORDS_POINTS_H
#define SY_HARNESS_REPORT_WORDS_POINTS_H

#include <jansson.h>

#include "base/text.h"

// Appends a point's values, as in "array 8x8, batch 4", without the axis `except`, which may be
// NULL. A file goes by its name and its last folder.
void sy_label_point(const json_t *summary, const char *except, sy_text *text);

// Appends a sentence if settings differ between the points that were not themselves swept.
void sy_describe_derived_settings(const json_t *summaries, sy_text *text);

// Appends a table, the warnings, each failure and the verdict.
void sy_describe_points(const json_t *summaries, sy_text *text);

#endif
