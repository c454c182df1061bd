// What the templates show of summaries, beside the charts.
#include <math.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "harness/report/chips.h"
#include "harness/report/figures.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/page.h"
#include "harness/report/points.h"

enum { MOST_ROWS = 1000, MOST_DETAILED_POINTS = 200, MOST_OPS_OF_A_POINT = 64, MOST_FAILURES = 20 };

json_t *sy_view_label(const json_t *summary, const char *except) {
  sy_text label = {0};
  sy_label_point(summary, except, &label);
  return sy_take_text(&label);
}

// Appends "KEY VALUE", or nothing for a value that is neither text nor a number.
static void describe_member(const char *separator, const char *key, const json_t *value,
                            sy_text *text) {
  if (json_is_string(value)) {
    sy_text_printf(text, "%s%s %s", separator, key, sy_base_name(json_string_value(value)));
  } else if (json_is_number(value)) {
    sy_text_printf(text, "%s%s %.12g", separator, key, json_number_value(value));
  }
}

// The workload with its options, but for those that were swept.
static void name_workload(const json_t *summary, sy_text *text) {
  json_t *workload = json_object_get(summary, "workload"), *value = NULL;
  sy_text_printf(text, "%s", sy_json_string_at(workload, "name"));
  const size_t before = text->length;
  const char *key = NULL;
  json_object_foreach(workload, key, value) {
    if (sy_is_one_of(key, "name|probability_bits")) continue;
    if (json_object_get(json_object_get(summary, "point"), key)) continue;
    if (sy_is_one_of(key, "batch|bucket|experts|top_k") && json_integer_value(value) == 1) continue;
    describe_member(text->length > before ? ", " : ": ", key, value, text);
  }
}

// The settings, and what produced the run.
static json_t *origin_of(const json_t *summary) {
  static const char *const producers[] = {"backend", "grid", "verilator", "rtl_hash", "version"};
  sy_text words = {0};
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(json_object_get(summary, "machine"), key, value) {
    describe_member(words.length ? ", " : "", key, value, &words);
  }
  for (size_t i = 0; i < SY_LENGTH(producers); i++) {
    describe_member(", ", producers[i], json_object_get(summary, producers[i]), &words);
  }
  return sy_take_text(&words);
}

// A table's row for a run or an op, with the share of each state that is wide enough to see.
static json_t *row_of(json_t *figures) {
  json_t *states = sy_state_parts();
  const json_t *cycles = json_object_get(figures, "cycles_by_state");
  SY_JSON_EACH(state, states) {
    const double share = 100 * sy_json_number_at(cycles, sy_json_string_at(state, "name")) /
                         fmax(1, sy_json_number_at(figures, "cycles"));
    if (share >= 0.05) json_object_set_new(state, "share", json_real(share));
  }
  return json_pack("{sOso}", "of", figures, "states", states);
}

// With `most_ops` at 0, the run has no details.
static json_t *view_run(json_t *summary, size_t most_ops) {
  const json_t *ops = json_object_get(summary, "ops");
  json_t *view = row_of(summary), *rows = json_array();
  for (size_t i = 0; i < json_array_size(ops) && i < most_ops; i++)
    json_array_append_new(rows, row_of(json_array_get(ops, i)));
  const int others = (int)(json_array_size(ops) - json_array_size(rows));
  json_t *figures = json_array();
  sy_text system = {0};
  sy_describe_system(summary, &system);
  json_object_set_new(view, "system", sy_take_text(&system));
  sy_describe_links(summary, figures);
  sy_describe_real_chip(summary, figures);
  sy_describe_energy(summary, figures);
  json_object_set_new(view, "figures", figures);
  json_object_update_new(
      view, json_pack("{sosbsosiso?s[]}", "label", sy_view_label(summary, NULL), "failed",
                      sy_summary_failed(summary), "ops", rows, "other_ops", others, "origin",
                      most_ops > 0 ? origin_of(summary) : NULL, "charts"));
  return view;
}

json_t *sy_view_run(json_t *summary) { return view_run(summary, MOST_ROWS); }

json_t *sy_view_page(const json_t *runs, const json_t *passed) {
  const size_t count = json_array_size(runs), failed = count - json_array_size(passed);
  const bool sweep = !json_object_get(json_object_get(json_array_get(runs, 0), "point"), "run");
  sy_text title = {0}, derived = {0}, scales = {0};
  sy_describe_scales(passed, &scales);
  if (sweep) {
    sy_text_printf(&title, "%s", count > 1 ? "Sweep of " : "");
    name_workload(json_array_get(failed < count ? passed : runs, 0), &title);
    sy_describe_derived_settings(runs, &derived);
  } else {
    sy_text_printf(&title, "%zu runs", count);
  }
  json_t *failures = json_array(), *points = json_array();
  bool predicted = false;
  SY_JSON_EACH(run, runs) {
    predicted |= sy_summary_predicted(run);
    if (sy_summary_failed(run) && json_array_size(failures) < MOST_FAILURES)
      json_array_append_new(failures, view_run(run, 0));
    if (count > 1 && failed < count && json_array_size(points) < MOST_ROWS)
      json_array_append_new(points,
                            view_run(run, count <= MOST_DETAILED_POINTS ? MOST_OPS_OF_A_POINT : 0));
  }
  return json_pack("{sosososisisbsososis[]s[]}", "title", sy_take_text(&title), "scales",
                   sy_take_text(&scales), "derived", sy_take_text(&derived), "runs", (int)count,
                   "failed", (int)failed, "predicted", predicted, "failures", failures, "points",
                   points, "other_points", (int)(count - json_array_size(points)), "charts",
                   "sections");
}
