#include "harness/report/csv.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "harness/report/operands.h"
#include "harness/report/summary.h"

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

void sy_csv_append_value(sy_text *text, const json_t *value) {
  if (json_is_string(value)) {
    sy_csv_append_text(text, json_string_value(value));
  } else if (value && !json_is_null(value)) {
    char digits[64];
    const size_t length = json_dumpb(value, digits, sizeof digits, JSON_ENCODE_ANY | SY_JSON_FLAGS);
    sy_text_append(text, digits, length < sizeof digits ? length : 0);
  }
}

// A line with the members of `row` that `columns` names, or the header if `row` is NULL.
static void append_row(sy_text *text, json_t *columns, const json_t *row) {
  const char *name = NULL, *separator = "";
  json_t *ignored = NULL;
  json_object_foreach(columns, name, ignored) {
    sy_text_printf(text, "%s", separator);
    if (row) {
      sy_csv_append_value(text, json_object_get(row, name));
    } else {
      sy_csv_append_text(text, name);
    }
    separator = ",";
  }
  sy_text_printf(text, "\n");
}

// `figures` is a summary or a layer.
static void add_operands(const json_t *figures, json_t *row) {
  for (int i = 0; i < SY_OPERAND_SUMS; i++) {
    const sy_cell path = sy_operand_path(i);
    json_t *sum = sy_json_at(figures, path.text);
    if (sum) json_object_set(row, path.text, sum);
  }
}

// Settings and options keep their own names, and the members of other objects get "OBJECT." in
// front. The values of the axes come first.
static json_t *flatten(const json_t *summary) {
  json_t *row = json_object();
  json_object_update(row, json_object_get(summary, "point"));
  const char *key = NULL, *inner_key = NULL;
  json_t *value = NULL, *inner = NULL;
  json_object_foreach((json_t *)summary, key, value) {
    if (json_is_array(value) || strcmp(key, "point") == 0 ||
        (sy_is_one_of(key, "failure|real_chip|" SY_OPERANDS_FIELD) && json_is_null(value)))
      continue;
    if (!json_is_object(value)) json_object_set(row, key, value);
    const bool plain = strcmp(key, "machine") == 0 || strcmp(key, "workload") == 0;
    json_object_foreach(value, inner_key, inner) {
      if (json_is_array(inner) || json_is_object(inner)) continue;
      char column[160];
      snprintf(column, sizeof column, "%s.%s", key, inner_key);
      json_object_set(row,
                      !plain                           ? column
                      : strcmp(inner_key, "name") == 0 ? key
                                                       : inner_key,
                      inner);
    }
  }
  add_operands(summary, row);
  return row;
}

sy_status sy_points_write_csv(const json_t *summaries, const char *folder, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  json_auto_t *columns = json_object();
  // A point without figures would put its few columns first.
  for (int failed = 0; failed <= 1; failed++) {
    SY_JSON_EACH(summary, summaries) {
      if (sy_summary_failed(summary) != failed) continue;
      json_object_update_missing_new(columns, flatten(summary));
    }
  }
  append_row(&text, columns, NULL);
  SY_JSON_EACH(summary, summaries) {
    json_auto_t *row = flatten(summary);
    append_row(&text, columns, row);
  }
  return sy_write_text(folder, SY_POINTS_FILE, &text, error);
}

sy_status sy_layers_write_csv(const json_t *summary, const char *folder, sy_error *error) {
  static const char *const columns[] = {
      "name",         "m",    "n",           "k",          "cycles",
      "array_cycles", "macs", "utilization", "dram_bytes", "limited_by"};
  json_auto_t *rows = json_array();
  int64_t first_cycle = 0;
  SY_JSON_EACH(op, json_object_get(summary, "ops")) {
    if (!sy_op_is_layer(op)) continue;
    json_t *row = json_object();
    for (size_t i = 0; i < SY_LENGTH(columns); i++)
      json_object_set(row, columns[i], json_object_get(op, columns[i]));
    json_object_set_new(row, "first_cycle", json_integer(first_cycle));
    add_operands(op, row);
    json_array_append_new(rows, row);
    first_cycle += sy_json_integer_at(op, "cycles");
  }
  if (json_array_size(rows) == 0) return SY_OK;
  SY_AUTO(sy_text) text = {0};
  append_row(&text, json_array_get(rows, 0), NULL);
  SY_JSON_EACH(row, rows) append_row(&text, json_array_get(rows, 0), row);
  return sy_write_text(folder, "layer_report.csv", &text, error);
}
