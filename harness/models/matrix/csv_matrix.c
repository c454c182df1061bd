// Matrices as spreadsheets, pandas and numpy.savetxt write them. Passes over the titles above a
// table and a data frame's index, and takes the rest as numbers.
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text_file.h"
#include "harness/models/matrix/matrix_file.h"
#include "harness/models/sheet.h"

typedef struct {
  sy_matrix_file *file;
  size_t first;  // column of the numbers: 1 behind an index
} reading;

static sy_status take_cell(sy_matrix_file *file, const char *cell, size_t column, sy_error *error) {
  const sy_matrix_role *role = &file->role;
  long double value = 0;
  // A decimal comma is a point, unless three digits follow, as after one for thousands.
  char number[512];
  snprintf(number, sizeof number, "%s", cell);
  char *comma = strchr(number, ',');
  if (comma && strspn(comma + 1, "0123456789") != 3) *comma = '.';
  if (!sy_parse_real(number, &value) || value != floorl(value)) {
    return sy_fail(error, SY_ERROR_INPUT, "column %zu is '%.100s', which is not a whole number",
                   column + 1, cell);
  }
  if (value < (long double)role->low || value > (long double)role->high) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "column %zu is %s, which is out of range: %s, %" PRId64 " to %" PRId64,
                   column + 1, cell, role->reason, role->low, role->high);
  }
  if (sy_ends_with(cell, ".000") && value != 0 && fabsl(value) < 1000 && role->high >= 1000) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "column %zu is %s, whose point may mark decimals or thousands. Leave it out",
                   column + 1, cell);
  }
  return SY_PUSH(&file->cells, (int32_t)value, error);
}

// Titles have no numbers, or else are pandas' 0, 1, 2 behind the empty title of its index. A row of
// figures such as `1 000` or `(2)` is data, so that it is refused and not lost.
static bool take_titles(reading *in, const sy_strings *cells) {
  const bool indexed = cells->items[0][0] == '\0';
  size_t numbers = 0, counting = 0, figures = 0;
  for (size_t i = indexed; i < cells->count; i++) {
    const char *cell = cells->items[i];
    long double value = 0;
    const bool numeric = sy_parse_real(cell, &value);
    numbers += numeric || sy_sheet_is_gap(cell);
    figures += strpbrk(cell, "0123456789") && !cell[strspn(cell, "0123456789+-.,'()% ")];
    counting += numeric && value == (long double)(i - indexed);
  }
  const bool counts = counting + indexed == cells->count;
  if ((numbers > 0 || figures == cells->count) && !(indexed && counts)) {
    if (counts && counting > 1) {
      in->file->doubt = "its first row, 0, 1 and so on, is taken as data and not as titles";
    }
    return false;
  }
  // Above a single column, it could be a value that was mistyped.
  if (cells->count == 1 && !isalpha((unsigned char)cells->items[0][0])) return false;
  if (cells->count == 1) in->file->doubt = "the text above its numbers is taken as a title";
  in->first = indexed;
  return true;
}

static sy_status take_cells(reading *in, const sy_strings *cells, sy_error *error) {
  sy_matrix_file *file = in->file;
  if (cells->count == 0 || (file->rows == 0 && take_titles(in, cells))) return SY_OK;
  const int64_t count = (int64_t)(cells->count - in->first);
  if (file->rows++ == 0) file->cols = count;
  if (count != file->cols || count == 0) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "this row has %" PRId64 " values, and the first has %" PRId64, count,
                   file->cols);
  }
  for (size_t i = in->first; i < cells->count; i++)
    SY_TRY(take_cell(file, cells->items[i], i, error));
  return SY_OK;
}

static sy_status take_row(void *context, const sy_sheet_row *row, sy_error *error) {
  if (row->is_comment) return SY_OK;
  if (row->cells.count > 1) return take_cells(context, &row->cells, error);
  SY_AUTO(sy_strings) words = {0};  // numpy.savetxt separates with spaces
  sy_strings_add_words(&words, row->cells.items[0]);
  SY_TRY(sy_strings_status(&words, error));
  return take_cells(context, &words, error);
}

sy_status sy_csv_matrix_start(sy_matrix_file *file, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  SY_TRY(sy_read_text(file->path, &text, error));
  SY_TRY(sy_sheet_parse(file->path, text.data, take_row, &(reading){.file = file}, error));
  if (file->rows == 0) return sy_fail(error, SY_ERROR_INPUT, "%s has no numbers", file->path);
  snprintf(file->shape, sizeof file->shape, "(%" PRId64 ", %" PRId64 ")", file->rows, file->cols);
  file->dimensions = 2;
  file->kind = 'i';
  file->item_bytes = sizeof(int32_t);
  file->stream = fmemopen(file->cells.items, file->cells.count * sizeof(int32_t), "r");
  return file->stream ? SY_OK : sy_out_of_memory(error);
}
