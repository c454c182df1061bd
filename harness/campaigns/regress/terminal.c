// A regression's summary for people.
#include <inttypes.h>

#include "base/table.h"
#include "harness/campaigns/regress/totals.h"

enum { MOST_EXPLAINED = 3, MOST_LISTED = 20, MOST_HOLES = 10 };

static void add_line(sy_text *text, const char *label, const json_t *object, const char *key) {
  const char *value = sy_json_string_at(object, key);
  if (value[0]) sy_text_printf(text, "%s%s\n", label, value);
}

static void explain_move(const json_t *result, sy_text *text) {
  const json_t *before = json_object_get(result, "baseline");
  if (sy_member_is(result, "moved", "missing")) {
    sy_text_printf(text, "the baseline has this case, but it did not run\n");
  } else if (sy_member_is(result, "moved", "new")) {
    sy_text_printf(text, "the baseline does not have this case\n");
  } else if (sy_member_is(result, "moved", "activity")) {
    sy_text_printf(text, "it takes the baseline's cycles, but a counter or the probe differs\n");
  } else if (sy_member_is(result, "moved", "outputs")) {
    sy_text_printf(text, "its outputs have the hash %s, and the baseline has %s\n",
                   sy_json_string_at(result, "hash"), sy_json_string_at(before, "hash"));
  } else {
    sy_text_printf(text, "it takes %" PRId64 " cycles, and the baseline has %" PRId64 "\n",
                   sy_json_integer_at(result, "cycles"), sy_json_integer_at(before, "cycles"));
  }
}

void sy_regress_explain(const json_t *result, sy_text *text) {
  const json_t *shrunk = json_object_get(result, "shrunk");
  if (sy_has_status(result, "moved")) {
    explain_move(result, text);
  } else if (!shrunk) {
    add_line(text, "", json_object_get(result, "failure"), "message");
  }
  add_line(text, "case:       ", result, "description");
  add_line(text, "replay:     ", result, "replay");
  add_line(text, "shrunk to:  ", shrunk, "description");
  add_line(text, "run that:   ", shrunk, "replay");
  add_line(text, "it gives:   ", json_object_get(shrunk, "failure"), "message");
  add_line(text, "files:      ", result, "folder");
  add_line(text, "waves:      ", result, "waves");
  add_line(text, "note:       ", result, "note");
}

static bool is_unbuilt(const json_t *result) {
  return sy_member_is(json_object_get(result, "failure"), "kind", "build");
}

// They all say the same, so one speaks for the rest.
static void render_unbuilt(const json_t *cases, sy_text *text) {
  const json_t *first = NULL;
  size_t others = 0;
  SY_JSON_EACH(result, cases) {
    if (!is_unbuilt(result)) continue;
    others += first != NULL;
    if (!first) first = result;
  }
  if (!first) return;
  sy_text_printf(text, "FAIL %s", sy_json_string_at(first, "name"));
  if (others > 0) sy_text_printf(text, " and %zu more, whose model does not build", others);
  sy_text_printf(text, "\n");
  sy_regress_explain(first, text);
}

// The first few in full, and then only by name.
static void render_failures(const json_t *cases, sy_text *text) {
  size_t failures = 0;
  SY_JSON_EACH(result, cases) {
    if (!sy_has_status(result, "fail") || is_unbuilt(result) || ++failures > MOST_LISTED) continue;
    sy_text_printf(text, "FAIL %s (%s)\n", sy_json_string_at(result, "name"),
                   sy_json_string_at(json_object_get(result, "failure"), "kind"));
    if (failures > MOST_EXPLAINED) continue;
    sy_regress_explain(result, text);
    sy_text_printf(text, "\n");
  }
  if (failures > MOST_LISTED) sy_text_printf(text, "and %zu more\n", failures - MOST_LISTED);
}

static sy_cell cycles_cell(const json_t *object) {
  const json_t *cycles = json_object_get(object, "cycles");
  return cycles ? sy_grouped(json_integer_value(cycles)) : sy_printable("-");
}

static void render_moves(const json_t *summary, sy_text *text) {
  const json_t *cases = json_object_get(summary, "cases");
  sy_table table = {.alignment = "llrr"};
  sy_table_row(&table, "case\twhat moved\tbaseline cycles\tcycles now");
  const json_t *investigated = NULL;
  size_t moves = 0;
  SY_JSON_EACH(result, cases) {
    if (!sy_has_status(result, "moved")) continue;
    if (!investigated && json_object_get(result, "folder")) investigated = result;
    if (++moves > MOST_LISTED) continue;
    sy_table_row(&table, "%s\t%s\t%s\t%s", sy_printable(sy_json_string_at(result, "name")).text,
                 sy_json_string_at(result, "moved"),
                 cycles_cell(json_object_get(result, "baseline")).text, cycles_cell(result).text);
  }
  sy_table_render(&table, text);
  if (moves > MOST_LISTED) sy_text_printf(text, "and %zu more\n", moves - MOST_LISTED);
  add_line(text, "\nreplay:  ", investigated, "replay");
  add_line(text, "waves:   ", investigated, "waves");
  sy_text_printf(text, "\nThese differ from %s.\n", sy_json_string_at(summary, "baseline"));
  if (sy_json_integer_at(summary, "failed") > 0) return;
  add_line(text, "If that is intended, accept them with:\n  ", summary, "accept");
}

// Holes are news only when there are few. A part of the regression has many.
static void render_coverage(const json_t *coverage, sy_text *text) {
  const json_t *holes = json_object_get(coverage, "holes");
  sy_text_printf(text, "Functional coverage: %" PRId64 " of %" PRId64 " bins\n",
                 sy_json_integer_at(coverage, "hit"), sy_json_integer_at(coverage, "total"));
  for (size_t i = 0; i < json_array_size(holes) && json_array_size(holes) <= MOST_HOLES; i++) {
    sy_text_printf(text, "  not reached: %s\n", json_string_value(json_array_get(holes, i)));
  }
}

static void render_predictor(const json_t *report, sy_text *text) {
  const char *model = NULL;
  json_t *errors = NULL;
  json_object_foreach((json_t *)report, model, errors) {
    sy_text_printf(
        text, "Error in cycles of the %s predictor: mean %.2f%%, largest %.2f%%%s\n", model,
        100 * sy_json_number_at(errors, "mean_error"),
        100 * sy_json_number_at(errors, "largest_error"),
        errors == json_object_get(report, "flow") ? " (it is made for longer runs)" : "");
  }
}

static void render_fresh(const json_t *summary, sy_text *text) {
  const json_t *fresh = json_object_get(summary, "fresh");
  if (!fresh) return;
  sy_text_printf(
      text, "Fresh random cases: %" PRId64 " of %" PRId64 " passed, from seed %" PRId64 "%s\n",
      sy_json_integer_at(fresh, "passed"), sy_json_integer_at(fresh, "cases"),
      sy_json_integer_at(fresh, "seed"),
      sy_has_status(summary, "pass") ? "" : ". The baseline is refused, and stays as it was");
  add_line(text, "  ", fresh, "replay");
}

void sy_regress_render(const json_t *summary, sy_text *text) {
  static const char *const counts[] = {"failed", "moved", "skipped"};
  render_failures(json_object_get(summary, "cases"), text);
  render_unbuilt(json_object_get(summary, "cases"), text);
  if (sy_json_integer_at(summary, "moved") > 0) render_moves(summary, text);
  if (text->length > 0) sy_text_printf(text, "\n");
  const json_t *predictor = json_object_get(summary, "predictor");
  render_predictor(predictor, text);
  if (sy_has_status(summary, "pass") && !predictor)
    render_coverage(json_object_get(summary, "functional_coverage"), text);
  render_fresh(summary, text);
  add_line(text, "Wrote the baseline ", summary, "updated_baseline");
  sy_text_printf(text, "%s: %" PRId64 " passed", sy_has_status(summary, "pass") ? "PASS" : "FAIL",
                 sy_json_integer_at(summary, "passed"));
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    const int64_t count = sy_json_integer_at(summary, counts[i]);
    if (count > 0) sy_text_printf(text, ", %" PRId64 " %s", count, counts[i]);
  }
  if (sy_json_integer_at(summary, "shards") > 1) {
    sy_text_printf(text, " in shard %" PRId64 "/%" PRId64, sy_json_integer_at(summary, "shard"),
                   sy_json_integer_at(summary, "shards"));
  }
  sy_text_printf(text, "\n");
}
