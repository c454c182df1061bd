// CSV files as spreadsheets and people save them, read through libcsv. The separator is a comma, a
// semicolon or a tab, whichever splits the most lines.
#ifndef SY_HARNESS_MODELS_SHEET_H
#define SY_HARNESS_MODELS_SHEET_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
  sy_strings cells;  // trimmed, without trailing empty ones or a # comment after a number
  bool is_comment;   // its first cell starts with #, or is a fence of Markdown
  int line;          // where it starts
} sy_sheet_row;

const char *sy_sheet_cell(const sy_sheet_row *row, size_t column);  // "" past the end
bool sy_sheet_is_gap(const char *cell);  // such as #REF! or NaN, where a number should be

// The row is valid during the call. A failure ends the reading, and gets "FILE:LINE: " in front.
typedef sy_status (*sy_sheet_handler)(void *context, const sy_sheet_row *row, sy_error *error);

// Hands on each row that is not empty. `text` is what sy_read_text gave for `path`.
sy_status sy_sheet_parse(const char *path, const char *text, sy_sheet_handler handler,
                         void *context, sy_error *error);

#endif
