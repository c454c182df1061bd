// Summaries as CSV files, and the fields of any that we write.
#ifndef SY_HARNESS_REPORT_CSV_H
#define SY_HARNESS_REPORT_CSV_H

#include <jansson.h>

#include "base/text.h"

#define SY_POINTS_FILE "sweep.csv"

// Appends one field, quoted if it must be. An apostrophe goes before a field that a spreadsheet
// would run as a formula.
void sy_csv_append_text(sy_text *row, const char *field);

// The same for a value, which may be NULL. Numbers appear as JSON has them, and so are never taken
// for text.
void sy_csv_append_value(sy_text *text, const json_t *value);

// Writes sweep.csv: a row for each point, and a column for each plain value that any summary has.
sy_status sy_points_write_csv(const json_t *summaries, const char *folder, sy_error *error);

// Writes layer_report.csv, if the run's ops are the layers of a list.
sy_status sy_layers_write_csv(const json_t *summary, const char *folder, sy_error *error);

#endif
