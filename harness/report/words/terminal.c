// Words and a table from summaries.
#include "harness/report/words/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "base/table.h"
#include "harness/report/operands.h"
#include "harness/report/summary.h"
#include "harness/report/words/notes.h"

enum { MOST_CHIPS = 8 };  // in their table

// Of a summary or a chip.
static int64_t dram_bytes_of(const json_t *figures) {
  return sy_json_integer_at(figures, "dram_read_bytes") +
         sy_json_integer_at(figures, "dram_write_bytes");
}

static sy_cell count_at(const json_t *object, const char *key) {
  return sy_grouped(sy_json_integer_at(object, key));
}

static void describe_chip(const json_t *machine, bool linked, sy_text *text) {
  const char *kind = sy_member_is(machine, "dataflow", "is")   ? "input-stationary "
                     : sy_member_is(machine, "dataflow", "os") ? "output-stationary "
                                                               : "";
  sy_text_printf(text, "%" PRId64 "x%" PRId64 " %sarray, %s KiB SRAM in %" PRId64 " banks, ",
                 sy_json_integer_at(machine, "rows"), sy_json_integer_at(machine, "cols"), kind,
                 count_at(machine, "sram_kib").text, sy_json_integer_at(machine, "banks"));
  sy_text_printf(text, "%g DRAM bytes a cycle", sy_json_number_at(machine, "dram_bytes_per_cycle"));
  if (!linked) return;
  sy_text_printf(text, ", links of %g with a hop of %s",
                 sy_json_number_at(machine, "link_bytes_per_cycle"),
                 count_at(machine, "link_latency").text);
}

static void describe_machine(const json_t *summary, sy_text *text) {
  const bool linked = sy_chips_in(summary) > 1;
  const json_t *second = json_object_get(summary, "ffn_machine");
  sy_describe_system(summary, text);
  if (linked) sy_text_printf(text, second ? "\nAttention: " : "\nEach: ");
  describe_chip(json_object_get(summary, "machine"), linked, text);
  if (second) {
    sy_text_printf(text, "\nFFN: ");
    describe_chip(second, linked, text);
  }
  const char *grid =
      sy_json_string_at(summary, sy_summary_predicted(summary) ? "predictor" : "grid");
  sy_text_printf(text, " (%s%s%s)\n\n", sy_json_string_at(summary, "backend"), *grid ? ", " : "",
                 grid);
}

// The workload's name, and those of its options that tell runs apart at a glance.
static sy_cell title_of(const json_t *summary) {
  const char *model = sy_json_string_at(summary, "workload.model");
  const char *phase = sy_json_string_at(summary, "workload.phase");
  char title[512];
  snprintf(title, sizeof title, "%s%s%s%s%s", sy_json_string_at(summary, "workload.name"),
           *model ? " " : "", model, *phase ? " " : "", phase);
  return sy_printable(title);
}

// `figures` is a summary or one of its ops, and `shape` is an op with M, N and K, or neither.
static void add_row(sy_table *table, const char *indent, const char *name, const json_t *shape,
                    const json_t *figures, int64_t dram_bytes) {
  char extents[80] = "";
  if (json_object_get(shape, "k")) {
    snprintf(extents, sizeof extents, "%" PRId64 "x%" PRId64 "x%" PRId64,
             sy_json_integer_at(shape, "m"), sy_json_integer_at(shape, "n"),
             sy_json_integer_at(shape, "k"));
  }
  sy_table_row(table, "%s%s\t%s\t%s\t%s\t%.1f%%\t%s\t%s", indent, sy_printable(name).text, extents,
               count_at(figures, "cycles").text, count_at(figures, "macs").text,
               100 * sy_json_number_at(figures, "utilization"), sy_grouped(dram_bytes).text,
               sy_json_string_at(figures, "limited_by"));
}

static void add_run(sy_table *table, const json_t *summary) {
  const json_t *ops = json_object_get(summary, "ops"), *first = json_array_get(ops, 0);
  const sy_cell title = title_of(summary);
  const bool one_row =
      json_array_size(ops) == 1 && strcmp(sy_json_string_at(first, "name"), title.text) == 0;
  add_row(table, "", title.text, one_row ? first : NULL, summary, dram_bytes_of(summary));
  if (one_row) return;
  SY_JSON_EACH(op, ops) {
    add_row(table, "  ", sy_json_string_at(op, "name"), op, op,
            sy_json_integer_at(op, "dram_bytes"));
  }
}

// The first chip with the highest of a figure, or with `sign` -1 the lowest.
static size_t extreme(const json_t *chips, const char *key, double sign) {
  size_t best = 0;
  for (size_t i = 1; i < json_array_size(chips); i++) {
    if (sign * sy_json_number_at(json_array_get(chips, i), key) >
        sign * sy_json_number_at(json_array_get(chips, best), key)) {
      best = i;
    }
  }
  return best;
}

static void describe_chips(const json_t *summary, sy_text *text) {
  const json_t *chips = json_object_get(summary, "chips");
  const size_t count = json_array_size(chips);
  if (count < 2) return;
  const size_t notable[] = {0,
                            (size_t)sy_json_integer_at(summary, "system.tensor_parallel"),
                            count - 1,
                            extreme(chips, "working", 1),
                            extreme(chips, "working", -1),
                            extreme(chips, "link_wait_cycles", 1),
                            extreme(chips, "link_utilization", 1)};
  sy_table table = {.alignment = "lrrrrrrr"};
  sy_table_row(&table,
               "place\tcycles\tof the run\tutilization\tDRAM bytes\tlink wait\tbytes sent\t"
               "busiest link");
  for (size_t i = 0; i < count; i++) {
    bool shown = count <= MOST_CHIPS;
    for (size_t n = 0; n < SY_LENGTH(notable); n++) shown |= notable[n] == i;
    if (!shown) continue;
    const json_t *chip = json_array_get(chips, i);
    sy_table_row(&table, "%s\t%s\t%.1f%%\t%.1f%%\t%s\t%s\t%s\t%.1f%%",
                 sy_place_of(summary, chip).text, count_at(chip, "cycles").text,
                 100 * sy_json_number_at(chip, "working"),
                 100 * sy_json_number_at(chip, "utilization"), sy_grouped(dram_bytes_of(chip)).text,
                 count_at(chip, "link_wait_cycles").text, count_at(chip, "link_bytes").text,
                 100 * sy_json_number_at(chip, "link_utilization"));
  }
  sy_table_render(&table, text);
  if (count > MOST_CHIPS) {
    sy_text_printf(text,
                   "These are the ends and the extremes. " SY_SUMMARY_FILE " has all %s chips.\n",
                   sy_grouped((int64_t)count).text);
  }
  sy_text_printf(text, "\n");
}

// The six counts of SCALE-Sim's report: inputs and weights as they are read, outputs as written.
static void add_operands(sy_table *table, const char *indent, const char *name,
                         const json_t *figures) {
  SY_AUTO(sy_text) cells = {0};
  for (int dram = 0; dram <= 1; dram++) {
    for (sy_purpose operand = SY_FOR_INPUTS; operand <= SY_FOR_OUTPUTS; operand++) {
      const int sum = sy_sum_at(dram, operand, operand == SY_FOR_OUTPUTS);
      sy_text_printf(&cells, "\t%s", count_at(figures, sy_operand_path(sum).text).text);
    }
  }
  sy_table_row(table, "%s%s\t%s%s", indent, sy_printable(name).text,
               count_at(figures, "array_cycles").text, sy_text_string(&cells));
}

static void describe_operands(const json_t *summary, sy_text *text) {
  if (!json_is_object(json_object_get(summary, SY_OPERANDS_FIELD))) return;
  sy_table table = {.alignment = "lrrrrrrr"};
  sy_table_row(&table, "\tarray\tSRAM inputs\tweights\toutputs\tDRAM inputs\tweights\toutputs");
  sy_table_row(&table, "bytes\tcycles\tread\tread\twritten\tread\tread\twritten");
  add_operands(&table, "", sy_json_string_at(summary, "workload.name"), summary);
  SY_JSON_EACH(op, json_object_get(summary, "ops")) {
    if (sy_op_is_layer(op)) add_operands(&table, "  ", sy_json_string_at(op, "name"), op);
  }
  sy_table_render(&table, text);
  sy_text_printf(text, "\n");
}

static void describe_shares(const char *label, const json_t *parts, sy_text *text) {
  const char *name = NULL, *separator = label;
  json_t *part = NULL;
  int64_t total = 0;
  json_object_foreach((json_t *)parts, name, part) total += json_integer_value(part);
  json_object_foreach((json_t *)parts, name, part) {
    const double share = sy_ratio(100 * json_number_value(part), (double)total);
    if (share < 0.05) continue;
    sy_text_printf(text, "%s %s %.1f%%", separator, name, share);
    separator = ",";
  }
  if (total > 0) sy_text_printf(text, "\n");
}

static void describe_lines(const json_t *lines, const char *prefix, sy_text *text) {
  SY_JSON_EACH(line, lines) {
    if (json_is_string(line)) sy_text_printf(text, "%s%s\n", prefix, json_string_value(line));
  }
}

static void describe_run(const json_t *summary, bool alone, sy_text *text) {
  if (alone) {
    describe_chips(summary, text);
    describe_operands(summary, text);
    describe_shares("Cycles:", json_object_get(summary, "cycles_by_state"), text);
    describe_shares("DRAM bytes:", json_object_get(summary, "dram_bytes_by_class"), text);
  } else {
    sy_text_printf(text, "%s\n", title_of(summary).text);
  }
  const char *indent = alone ? "" : "  ";
  describe_lines(json_object_get(summary, "notes"), indent, text);
  json_auto_t *figures = sy_notes_on_figures(summary);
  describe_lines(figures, indent, text);
  describe_lines(json_object_get(summary, "warnings"), alone ? "Warning: " : "  Warning: ", text);
  if (sy_summary_failed(summary)) return;
  sy_text_printf(text, "%s%s\n", indent, sy_json_string_at(summary, "explanation"));
}

static void describe_verdict(const json_t *summaries, sy_text *text) {
  int64_t elements = 0;
  bool failed = false;
  SY_JSON_EACH(summary, summaries) {
    elements += sy_json_integer_at(summary, "checked_elements");
    if (!sy_summary_failed(summary)) continue;
    failed = true;
    sy_text_printf(text, "FAIL: %s\nReplay: %s\n", sy_json_string_at(summary, "failure.message"),
                   sy_json_string_at(summary, "replay"));
  }
  if (failed) return;
  if (sy_summary_predicted(json_array_get(summaries, 0))) {
    sy_text_printf(text, "PREDICTED: no RTL ran, and no values were computed or checked.\n");
  } else {
    sy_text_printf(text, "PASS: every output element (%s) equals the golden reference.\n",
                   sy_grouped(elements).text);
  }
}

// The ops of a layer share the chip, whereas those of a topology run one after the other.
static bool ops_overlap(const json_t *summaries) {
  SY_JSON_EACH(summary, summaries) {
    const char *workload = sy_json_string_at(summary, "workload.name");
    if (json_object_get(summary, "model_macs") && strcmp(workload, "topology") != 0) return true;
  }
  return false;
}

void sy_describe_runs(const json_t *summaries, sy_text *text) {
  const bool alone = json_array_size(summaries) == 1;
  if (sy_json_integer_at(json_array_get(summaries, 0), "cycles") > 0) {
    describe_machine(json_array_get(summaries, 0), text);
    sy_table table = {.alignment = "lrrrrrl"};
    sy_table_row(&table, "op\tMxNxK\tcycles\tMACs\tutilization\tDRAM bytes\tmostly");
    SY_JSON_EACH(summary, summaries) add_run(&table, summary);
    sy_table_render(&table, text);
    if (ops_overlap(summaries)) {
      sy_text_printf(text, "Ops overlap, so an op's cycles may count under another.\n");
    }
    sy_text_printf(text, "\n");
    SY_JSON_EACH(summary, summaries) describe_run(summary, alone, text);
    sy_text_printf(text, "\n");
  }
  describe_verdict(summaries, text);
}
