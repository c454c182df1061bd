#include "harness/check_array/report.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/version.h"
#include "harness/check_array/vhdl/vhdl.h"
#include "harness/report/summary.h"

#define FORMAT 1
enum { MOST_OPERANDS = 16, MOST_WARNINGS = 10 };  // that are printed

static json_t *replay_json(const sy_array_check *check, const char *program) {
  sy_path absolute;
  sy_error ignored;
  const bool resolved = sy_path_resolve(&absolute, check->adapter->path, &ignored) == SY_OK;
  sy_text command = {0};
  sy_text_quote(&command, program);
  sy_text_printf(&command, " check-array ");
  sy_text_quote(&command, resolved ? absolute.text : check->adapter->path);
  sy_text_printf(&command, " --tiles %d --seed %" PRIu64, check->random_tiles, check->seed);
  return sy_take_text(&command);
}

static json_t *index_json(int index) { return index < 0 ? json_null() : json_integer(index); }

// The row and the column whose product is the first wrong sum.
static json_t *operands_json(const sy_array_check *check, const sy_series *series) {
  SY_AUTO(sy_arena) arena = {0};
  sy_array_tile tile;
  sy_error ignored;
  if (sy_make_array_tile(check->adapter, check->seed, series->passed, &tile, &arena, &ignored) !=
      SY_OK)
    return NULL;
  json_t *activations = json_array(), *weights = json_array();
  for (int64_t i = 0; i < tile.k; i++) {
    json_array_append_new(activations,
                          json_integer(tile.activations[series->failure.row * tile.k + i]));
    json_array_append_new(
        weights, json_integer(tile.weights[i * check->adapter->cols + series->failure.col]));
  }
  return json_pack("{so so}", "activations", activations, "weights", weights);
}

static json_t *warnings_json(const sy_text *warnings) {
  json_t *list = json_array();
  for (const char *line = sy_text_string(warnings); *line; line += *line == '\n') {
    sy_text text = {0};
    sy_text_append(&text, line, strcspn(line, "\n"));
    line += strcspn(line, "\n");
    json_array_append_new(list, sy_take_text(&text));
  }
  return list;
}

static json_t *failure_json(const sy_array_check *check, const sy_array_verdict *verdict,
                            const sy_error *cause) {
  json_t *failure = sy_failure_json(&verdict->series.failure, cause->message);
  const sy_array_suspect *suspect = &verdict->suspect;
  if (verdict->series.failure.tensor[0] != '\0') {
    json_object_set_new(failure, "operands", operands_json(check, &verdict->series));
  }
  if (verdict->series.explanation[0] != '\0') {
    json_object_set_new(failure, "explanation", json_string(verdict->series.explanation));
  }
  if (suspect->reason[0] != '\0') {
    json_object_set_new(failure, "suspect",
                        json_pack("{so so ss}", "row", index_json(suspect->row), "col",
                                  index_json(suspect->column), "reason", suspect->reason));
  }
  if (verdict->change.length > 0) {
    json_object_set_new(failure, "passes_with", json_string(verdict->change.data));
  }
  return failure;
}

json_t *sy_array_summary(const sy_array_check *check, const sy_array_verdict *verdict,
                         const char *program, const sy_error *cause) {
  const sy_adapter *adapter = check->adapter;
  const sy_series *series = &verdict->series;
  const bool failed = series->failure.kind != NULL;
  json_t *summary =
      json_pack("{si ss ss ss ss si si sI so ss so si sI sI sI}", "format", FORMAT, "version",
                SY_VERSION, "rtl_hash", verdict->model.rtl_hash.text, "verilator",
                verdict->model.verilator, "top", sy_adapter_top(adapter), "rows", adapter->rows,
                "cols", adapter->cols, "seed", (json_int_t)check->seed, "replay",
                replay_json(check, program), "status", failed ? "fail" : "pass", "failure",
                failed ? failure_json(check, verdict, cause) : json_null(), "tiles", series->passed,
                "sums", (json_int_t)series->sums, "wrapped_sums", (json_int_t)series->wrapped,
                "cycles", (json_int_t)series->cycles);
  json_object_set_new(summary, "dataflow", json_string(sy_adapter_is_os(adapter) ? "os" : "ws"));
  json_object_set_new(summary, "language",
                      json_string(sy_sources_are_vhdl(&adapter->sources) ? "vhdl" : "verilog"));
  json_object_set_new(summary, "source_warnings", warnings_json(&verdict->warnings));
  if (failed) return summary;
  json_object_update_new(summary,
                         json_pack("{si si sf sf}", "latency", series->least_latency, "latency_max",
                                   series->most_latency, "rows_per_cycle", series->rows_per_cycle,
                                   "utilization", series->utilization));
  return summary;
}

static void describe_pass(const json_t *summary, sy_text *text) {
  const int64_t least = sy_json_integer_at(summary, "latency");
  const int64_t most = sy_json_integer_at(summary, "latency_max");
  const int64_t wrapped = sy_json_integer_at(summary, "wrapped_sums");
  sy_text_printf(text, "%" PRId64 " sums in %" PRId64 " tiles equal golden's",
                 sy_json_integer_at(summary, "sums"), sy_json_integer_at(summary, "tiles"));
  if (wrapped > 0) sy_text_printf(text, "; %" PRId64 " of them overflowed and wrapped", wrapped);
  sy_text_printf(text, "\n  latency      %" PRId64, least);
  if (most != least) sy_text_printf(text, " to %" PRId64, most);
  sy_text_printf(text, " cycles\n  rate         %.3g %s a cycle\n",
                 sy_json_number_at(summary, "rows_per_cycle"),
                 sy_member_is(summary, "dataflow", "os") ? "steps of K" : "rows");
  sy_text_printf(text, "  utilization  %.1f%% on the long tile, with its load and drain\n",
                 100 * sy_json_number_at(summary, "utilization"));
}

static void describe_suspect(const json_t *suspect, sy_text *text) {
  const bool has_row = json_is_integer(json_object_get(suspect, "row"));
  const bool has_column = json_is_integer(json_object_get(suspect, "col"));
  sy_text_printf(text, "Suspect: %s", has_row && has_column ? "the PE at " : "");
  if (has_row) sy_text_printf(text, "row %" PRId64, sy_json_integer_at(suspect, "row"));
  if (has_row && has_column) sy_text_printf(text, ", ");
  if (has_column) sy_text_printf(text, "column %" PRId64, sy_json_integer_at(suspect, "col"));
  sy_text_printf(text, ": %s\n", sy_json_string_at(suspect, "reason"));
}

static void describe_operands(const json_t *operands, const char *name, sy_text *text) {
  const json_t *values = json_object_get(operands, name);
  const size_t count = json_array_size(values);
  sy_text_printf(text, "  %-11s", name);
  for (size_t i = 0; i < count && i < MOST_OPERANDS; i++) {
    sy_text_printf(text, " %4" JSON_INTEGER_FORMAT, json_integer_value(json_array_get(values, i)));
  }
  if (count > MOST_OPERANDS)
    sy_text_printf(text, " and %zu more in the summary", count - MOST_OPERANDS);
  sy_text_printf(text, "\n");
}

static void describe_warnings(const json_t *warnings, sy_text *text) {
  const size_t count = json_array_size(warnings);
  if (count > 0) sy_text_printf(text, "Warnings on the array's code:\n");
  for (size_t i = 0; i < count && i < MOST_WARNINGS; i++) {
    sy_text_printf(text, "  %s\n", json_string_value(json_array_get(warnings, i)));
  }
  if (count > MOST_WARNINGS)
    sy_text_printf(text, "  and %zu more in the summary\n", count - MOST_WARNINGS);
}

static void describe_failure(const json_t *failure, sy_text *text) {
  sy_text_printf(text, "%s\n", sy_json_string_at(failure, "message"));
  const char *kind = sy_json_string_at(failure, "kind");
  const char *explanation = sy_json_string_at(failure, "explanation");
  const json_t *operands = json_object_get(failure, "operands");
  if (operands) {
    describe_operands(operands, "activations", text);
    describe_operands(operands, "weights", text);
  }
  if (*explanation) sy_text_printf(text, "What fits the whole tile: %s.\n", explanation);
  if (json_object_get(failure, "suspect")) {
    describe_suspect(json_object_get(failure, "suspect"), text);
  } else if (json_object_get(failure, "passes_with")) {
    sy_text_printf(text,
                   "Every tile passes with `%s`. If that is how the array is meant to work, "
                   "change the adapter.\n",
                   sy_json_string_at(failure, "passes_with"));
  } else if (!*explanation && sy_is_one_of(kind, "mismatch|protocol")) {
    sy_text_printf(text,
                   "No one PE or key of the adapter explains it. Does [constants] tie every other "
                   "input? An open one holds a random value.\n");
  }
}

void sy_describe_array_check(const json_t *summary, const char *folder, sy_text *text) {
  const json_t *failure = json_object_get(summary, "failure");
  const bool failed = json_is_object(failure);
  sy_text_printf(text, "%s  %s, %" PRId64 "x%" PRId64 ": ", failed ? "FAIL" : "PASS",
                 sy_json_string_at(summary, "top"), sy_json_integer_at(summary, "rows"),
                 sy_json_integer_at(summary, "cols"));
  if (failed) {
    describe_failure(failure, text);
    sy_text_printf(text, "Replay: %s\n", sy_json_string_at(summary, "replay"));
  } else {
    describe_pass(summary, text);
  }
  describe_warnings(json_object_get(summary, "source_warnings"), text);
  if (sy_json_integer_at(summary, "cycles") > 0) {
    if (sy_member_is(summary, "language", "vhdl")) {
      sy_text_printf(text,
                     "This is the verdict on GHDL's netlist, %s/" SY_NETLIST_FILE
                     ", which can differ from the VHDL: see docs/check-array.md.\n",
                     folder);
    }
    sy_text_printf(text, "Waves: %s/" SY_ARRAY_WAVES_FILE "\n", folder);
  }
  sy_text_printf(text, "Results: %s\n", folder);
}
