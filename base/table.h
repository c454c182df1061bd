// Aligned tables for the terminal.
//
//   sy_table table = {.alignment = "lr"};
//   sy_table_row(&table, "op\tcycles");
//   sy_table_row(&table, "%s\t%s", name, sy_grouped(cycles).text);
//   sy_table_render(&table, &text);
#ifndef SY_BASE_TABLE_H
#define SY_BASE_TABLE_H

#include <stdint.h>

#include "base/text.h"

typedef struct {
  const char *alignment;  // l or r for each column, of at most 32
  sy_strings rows;
} sy_table;

// Tabs separate the cells. A row without any is a heading, and may be wider than its column.
#define sy_table_row(table, ...) sy_strings_add(&(table)->rows, __VA_ARGS__)

// Appends the table, and frees its rows.
void sy_table_render(sy_table *table, sy_text *text);

typedef struct {
  char text[128];
} sy_cell;

sy_cell sy_grouped(int64_t number);  // 1,234,567
// A user's text, cut to fit, with ? for tabs and other control characters.
sy_cell sy_printable(const char *text);

#endif
