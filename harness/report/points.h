// The summaries of a sweep's points, as a table for the terminal and as sweep.csv.
#ifndef SY_HARNESS_REPORT_POINTS_H
#define SY_HARNESS_REPORT_POINTS_H

#include <jansson.h>

#include "base/text.h"

#define SY_POINTS_FILE "sweep.csv"

// Appends a point's values, as in "array 8x8, batch 4", without the axis `except`, which may be
// NULL. A file goes by its name and its last folder.
void sy_label_point(const json_t *summary, const char *except, sy_text *text);

// Appends a sentence if settings differ between the points that were not themselves swept.
void sy_describe_derived_settings(const json_t *summaries, sy_text *text);

// Appends a table, the warnings, each failure and the verdict.
void sy_describe_points(const json_t *summaries, sy_text *text);

// Writes sweep.csv: a row for each point, and a column for each plain value that any summary has.
sy_status sy_points_write_csv(const json_t *summaries, const char *folder, sy_error *error);

#endif
