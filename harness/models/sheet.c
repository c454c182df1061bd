// Feeds libcsv a line at a time, so that each row knows its line.
#include "harness/models/sheet.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\v\f\n"
#define SEPARATORS ";,\t"  // the first wins a tie: cells between semicolons may hold commas

typedef struct {
  sy_sheet_row row;
  bool in_row, in_comment;
  sy_sheet_handler handler;
  void *context;
  sy_status status;
  sy_error *error;
} reader;

const char *sy_sheet_cell(const sy_sheet_row *row, size_t column) {
  return column < row->cells.count ? row->cells.items[column] : "";
}

bool sy_sheet_is_gap(const char *cell) {
  return sy_is_one_of(cell, "#REF!|#N/A|#DIV/0!|#VALUE!|#NAME?|#NUM!|#NULL!|n/a|na|nan|inf|-inf");
}

static size_t lines_split_by(const char *text, char separator, size_t times) {
  size_t lines = 0, found = 0;
  for (; *text; text++) {
    if (*text == '\n') found = 0;
    if (*text == separator && ++found == times) lines++;
  }
  return lines;
}

// A title may hold a separator or two, so lines with fewer than three count only in a narrow table.
static char find_separator(const char *text) {
  char best = ',';
  for (size_t times = 3, most = 0; times > 0 && most == 0; times--) {
    for (const char *separator = SEPARATORS; *separator; separator++) {
      const size_t lines = lines_split_by(text, *separator, times);
      if (lines <= most) continue;
      most = lines;
      best = *separator;
    }
  }
  return best;
}

static void take_cell(void *bytes, size_t count, void *context) {
  reader *in = context;
  sy_strings *cells = &in->row.cells;
  if (in->in_comment) return;
  const char *text = count > 0 ? bytes : "";
  text += strspn(text, BLANKS);
  if (cells->count == 0) {
    in->row.is_comment = (*text == '#' && !sy_sheet_is_gap(text)) || sy_starts_with(text, "```");
  }
  // Names and titles may hold a #, as in "conv #2" and "#Filters".
  const size_t number = strspn(text, "0123456789+-.:eE" BLANKS);
  in->in_comment = cells->count > 0 && number > 0 && text[number] == '#';
  size_t length = in->in_comment ? number : strlen(text);
  while (length > 0 && strchr(BLANKS, text[length - 1])) length--;
  sy_strings_add(cells, "%.*s", (int)length, text);
}

static void take_row(int terminator, void *context) {
  reader *in = context;
  sy_strings *cells = &in->row.cells;
  (void)terminator;
  while (cells->count > 0 && cells->items[cells->count - 1][0] == '\0') {
    free(cells->items[--cells->count]);
    cells->items[cells->count] = NULL;
  }
  if (in->status == SY_OK) in->status = sy_strings_status(cells, in->error);
  if (in->status == SY_OK && cells->count > 0) {
    in->status = in->handler(in->context, &in->row, in->error);
  }
  sy_strings_free(cells);
  in->in_row = in->in_comment = false;
}

// A quote in a comment opens nothing, so the line is cut where the comment starts.
static size_t length_to_parse(const char *line, size_t length) {
  const char *comment = memchr(line, '#', length), *quote = memchr(line, '"', length);
  if (!comment || !quote || quote < comment) return length;
  const bool starts_cell = comment == line + strspn(line, " \t") ||
                           strchr(SEPARATORS, comment[-1]) ||
                           (comment[-1] == ' ' && strchr(SEPARATORS, comment[-2]));
  return starts_cell ? (size_t)(quote - line) : length;
}

static void feed(struct csv_parser *parser, const char *text, reader *in) {
  for (int number = 1; *text && in->status == SY_OK; number++) {
    const size_t length = strcspn(text, "\n");
    const size_t used = in->in_row ? length : length_to_parse(text, length);
    if (!in->in_row) in->row.line = number;
    in->in_row = true;
    if (csv_parse(parser, text, used, take_cell, take_row, in) != used ||
        csv_parse(parser, "\n", 1, take_cell, take_row, in) != 1) {
      in->status = sy_out_of_memory(in->error);
    }
    text += length + (text[length] == '\n');
  }
  if (in->status == SY_OK && in->in_row) {
    in->status = sy_fail(in->error, SY_ERROR_INPUT, "a quotation mark is never closed");
  }
}

sy_status sy_sheet_parse(const char *path, const char *text, sy_sheet_handler handler,
                         void *context, sy_error *error) {
  reader in = {.handler = handler, .context = context, .error = error};
  struct csv_parser parser;
  if (csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL) != 0) return sy_out_of_memory(error);
  csv_set_delim(&parser, (unsigned char)find_separator(text));
  csv_set_blk_size(&parser, 1 << 16);
  feed(&parser, text, &in);
  csv_free(&parser);
  sy_strings_free(&in.row.cells);
  if (in.status == SY_OK) return SY_OK;
  return sy_fail(error, in.status, "%s:%d: %s", path, in.row.line, error->message);
}
