#include "harness/report/operands.h"

#include <stdio.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "base/table.h"
#include "harness/report/csv.h"

static json_t *object_in(json_t *parent, const char *key) {
  if (!json_object_get(parent, key)) json_object_set_new(parent, key, json_object());
  return json_object_get(parent, key);
}

json_t *sy_operands_json(const sy_operand_sums *sums) {
  if (sums->unknown) return json_null();
  json_t *all = json_object();
  for (int i = 0; i < SY_OPERAND_SUMS; i++) {
    const sy_sum_name name = sy_name_of_sum(i);
    json_object_set_new(object_in(object_in(all, name.memory), name.operand), name.direction,
                        json_integer((json_int_t)sums->bytes[i]));
  }
  return all;
}

// NULL if the figures lack it.
static json_t *sum_in(const json_t *figures, int sum) {
  const sy_sum_name name = sy_name_of_sum(sum);
  const json_t *memory = json_object_get(json_object_get(figures, SY_OPERANDS_FIELD), name.memory);
  return json_object_get(json_object_get(memory, name.operand), name.direction);
}

void sy_flatten_operands(const json_t *figures, json_t *row) {
  for (int i = 0; i < SY_OPERAND_SUMS && sum_in(figures, i); i++) {
    const sy_sum_name name = sy_name_of_sum(i);
    char column[64];
    snprintf(column, sizeof column, SY_OPERANDS_FIELD ".%s.%s.%s", name.memory, name.operand,
             name.direction);
    json_object_set(row, column, sum_in(figures, i));
  }
}

static bool is_layer(const json_t *op) { return json_object_get(op, "array_cycles") != NULL; }

// The six counts of SCALE-Sim's report: inputs and weights as they are read, outputs as written.
static void add_row(sy_table *table, const char *indent, const char *name, const json_t *figures) {
  SY_AUTO(sy_text) cells = {0};
  for (int dram = 0; dram <= 1; dram++) {
    for (sy_purpose operand = SY_FOR_INPUTS; operand <= SY_FOR_OUTPUTS; operand++) {
      const json_t *sum = sum_in(figures, sy_sum_at(dram, operand, operand == SY_FOR_OUTPUTS));
      sy_text_printf(&cells, "\t%s", sy_grouped(json_integer_value(sum)).text);
    }
  }
  sy_table_row(table, "%s%s\t%s%s", indent, sy_printable(name).text,
               sy_grouped(sy_json_integer_at(figures, "array_cycles")).text,
               sy_text_string(&cells));
}

void sy_describe_operands(const json_t *summary, sy_text *text) {
  if (!sum_in(summary, 0)) return;
  sy_table table = {.alignment = "lrrrrrrr"};
  sy_table_row(&table, "\tarray\tSRAM inputs\tweights\toutputs\tDRAM inputs\tweights\toutputs");
  sy_table_row(&table, "bytes\tcycles\tread\tread\twritten\tread\tread\twritten");
  add_row(&table, "", sy_json_string_at(summary, "workload.name"), summary);
  SY_JSON_EACH(op, json_object_get(summary, "ops")) {
    if (is_layer(op)) add_row(&table, "  ", sy_json_string_at(op, "name"), op);
  }
  sy_table_render(&table, text);
  sy_text_printf(text, "\n");
}

sy_status sy_layers_write_csv(const json_t *summary, const char *folder, sy_error *error) {
  static const char *const columns[] = {
      "name",         "m",    "n",           "k",          "cycles",
      "array_cycles", "macs", "utilization", "dram_bytes", "limited_by"};
  json_auto_t *rows = json_array();
  int64_t first_cycle = 0;
  SY_JSON_EACH(op, json_object_get(summary, "ops")) {
    if (!is_layer(op)) continue;
    json_t *row = json_object();
    for (size_t i = 0; i < SY_LENGTH(columns); i++)
      json_object_set(row, columns[i], json_object_get(op, columns[i]));
    json_object_set_new(row, "first_cycle", json_integer(first_cycle));
    sy_flatten_operands(op, row);
    json_array_append_new(rows, row);
    first_cycle += sy_json_integer_at(op, "cycles");
  }
  if (json_array_size(rows) == 0) return SY_OK;
  SY_AUTO(sy_text) text = {0};
  sy_csv_append_row(&text, json_array_get(rows, 0), NULL);
  SY_JSON_EACH(row, rows) sy_csv_append_row(&text, json_array_get(rows, 0), row);
  return sy_write_text(folder, "layer_report.csv", &text, error);
}
