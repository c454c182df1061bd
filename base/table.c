#include "base/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_COLUMNS 32
#define GAP 2

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

static int width_of(const char *cell, size_t bytes) {
  int width = 0;
  for (size_t i = 0; i < bytes; i++) width += !continues_character(cell[i]);
  return width;
}

static void widen(const char *row, int *widths, size_t columns) {
  if (!strchr(row, '\t')) return;
  for (size_t column = 0; *row && column < columns; column++) {
    const size_t bytes = strcspn(row, "\t");
    if (width_of(row, bytes) > widths[column]) widths[column] = width_of(row, bytes);
    row += bytes + (row[bytes] == '\t');
  }
}

static void render_row(const char *row, const char *alignment, const int *widths, size_t columns,
                       sy_text *text) {
  int owed = 0;  // spaces, which are written only before more text
  for (size_t column = 0; *row && column < columns; column++) {
    const size_t bytes = strcspn(row, "\t");
    const int slack = widths[column] - width_of(row, bytes);
    const bool right = alignment[column] == 'r';
    if (right) owed += slack;
    if (bytes > 0) {
      sy_text_printf(text, "%*s%.*s", owed > 0 ? owed : 0, "", (int)bytes, row);
      owed = 0;
    }
    owed += GAP + (right ? 0 : slack);
    row += bytes + (row[bytes] == '\t');
  }
  sy_text_printf(text, "\n");
}

void sy_table_render(sy_table *table, sy_text *text) {
  int widths[MAX_COLUMNS] = {0};
  const size_t columns = strnlen(table->alignment, MAX_COLUMNS);
  for (size_t i = 0; i < table->rows.count; i++) widen(table->rows.items[i], widths, columns);
  for (size_t i = 0; i < table->rows.count; i++) {
    render_row(table->rows.items[i], table->alignment, widths, columns, text);
  }
  text->failed |= table->rows.failed;
  sy_strings_free(&table->rows);
}

sy_cell sy_grouped(int64_t number) {
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%" PRId64, number);
  sy_cell cell = {{0}};
  for (int i = 0, at = 0; i < length; i++) {
    if (i > (number < 0) && (length - i) % 3 == 0) cell.text[at++] = ',';
    cell.text[at++] = digits[i];
  }
  return cell;
}

sy_cell sy_printable(const char *text) {
  sy_cell cell = {{0}};
  size_t length = strnlen(text, sizeof cell.text - 1);
  while (length > 0 && continues_character(text[length])) length--;
  for (size_t i = 0; i < length; i++) {
    cell.text[i] = (char)((unsigned char)text[i] < ' ' || text[i] == 0x7F ? '?' : text[i]);
  }
  return cell;
}
