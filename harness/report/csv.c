#include "harness/report/csv.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

void sy_csv_append_text(sy_text *row, const char *field) {
  const char first = field[strspn(field, " \t\r\n")];
  SY_AUTO(sy_text) cell = {0};
  sy_text_printf(&cell, "%s%s", first && strchr("=+-@", first) ? "'" : "", field);
  const size_t most = 2 * cell.length + 2;
  char *quoted = malloc(most);
  row->failed |= cell.failed || !quoted;
  if (quoted && strpbrk(field, ",;\"\t\r\n")) {
    sy_text_append(row, quoted, csv_write(quoted, most, cell.data, cell.length));
  } else {
    sy_text_append(row, cell.data, cell.length);
  }
  free(quoted);
}
