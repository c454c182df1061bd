// Text files as people's editors and spreadsheets save them.
#ifndef SY_BASE_TEXT_FILE_H
#define SY_BASE_TEXT_FILE_H

#include "base/error.h"
#include "base/text.h"

// Reads at most SY_TEXT_FILE_LIMIT bytes of UTF-8, of UTF-16 with a byte-order mark, or else of
// Latin-1. The result is valid UTF-8 without that mark, whose lines end in "\n" and whose no-break
// spaces are spaces. A spreadsheet, or a file with a zero byte, is refused. Free the text with
// sy_text_free.
sy_status sy_read_text(const char *path, sy_text *text, sy_error *error);

// Appends a string as valid UTF-8, taking any byte that is not part of a character as Latin-1.
void sy_text_append_utf8(sy_text *text, const char *string);

#endif
