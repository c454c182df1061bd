// What the templates show of summaries, beside the charts.
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "harness/machine/settings.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/views.h"
#include "harness/report/words/notes.h"
#include "harness/report/words/points.h"
#include "harness/run/spec.h"

enum { MOST_ROWS = 1000, MOST_DETAILED_POINTS = 200, MOST_OPS_OF_A_POINT = 64, MOST_FAILURES = 20 };

json_t *sy_view_label(const json_t *summary, const char *except) {
  sy_text label = {0};
  sy_label_point(summary, except, &label);
  return sy_take_text(&label);
}

// The workload with its options, but for those that were swept.
static void name_workload(const json_t *summary, sy_text *text) {
  json_t *workload = json_object_get(summary, "workload"), *value = NULL;
  const char *name = sy_json_string_at(workload, "name");
  sy_text_printf(text, "%s", name);
  const size_t before = text->length;
  const char *key = NULL;
  json_object_foreach(workload, key, value) {
    if (sy_is_one_of(key, "name|probability_bits")) continue;
    if (json_object_get(json_object_get(summary, "point"), key)) continue;
    if (sy_is_one_of(key, "batch|bucket|experts|top_k") && json_integer_value(value) == 1) continue;
    if (!json_is_string(value) && !json_is_number(value)) continue;
    sy_text_printf(text, "%s", text->length > before ? ", " : ": ");
    if (strcmp(key, name) != 0) sy_text_printf(text, "%s ", key);  // not "model: model gpt2"
    if (json_is_string(value)) {
      sy_text_printf(text, "%s", sy_base_name(json_string_value(value)));
    } else {
      sy_text_printf(text, "%.12g", json_number_value(value));
    }
  }
}

// Of a setting or an option: what terms.json says of it, or else its line of --help.
static const char *meaning_of(const char *key, const sy_option *options, size_t count,
                              const json_t *terms) {
  const char *meaning = sy_json_string_at(json_object_get(terms, "settings"), key);
  for (size_t i = 0; !*meaning && i < count; i++) {
    if (strcmp(sy_option_key(&options[i]).text, key) == 0) meaning = options[i].help;
  }
  return meaning;
}

// Appends each plain member of the summary's `group` that has a meaning, or that is its name.
static void list_members(const json_t *summary, const char *group, const sy_option *options,
                         size_t count, const json_t *terms, json_t *list) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(json_object_get(summary, group), key, value) {
    if (json_is_null(value) || json_is_object(value) || json_is_array(value)) continue;
    const bool second = strcmp(group, "ffn_machine") == 0, is_name = strcmp(key, "name") == 0;
    const char *name = is_name ? group : key, *meaning = meaning_of(name, options, count, terms);
    if (strcmp(group, "system") == 0 && !*meaning) continue;  // a sum, and nothing that one sets
    json_array_append_new(
        list,
        json_pack("{ss+soss}", "name", second && !is_name ? "ffn_machine." : "", name, "value",
                  json_is_boolean(value) ? json_string(json_is_true(value) ? "on" : "off")
                                         : json_incref(value),
                  "meaning", meaning));
  }
}

// All that decides a run's figures, and what produced them.
static json_t *settings_of(const json_t *summary, const json_t *terms) {
  static const char *const producers[] = {"seed",      "backend",  "predictor", "grid",
                                          "verilator", "rtl_hash", "version"};
  json_t *list = json_array();
  const sy_workload *workload = sy_workload_find(sy_json_string_at(summary, "workload.name"));
  list_members(summary, "workload", workload ? workload->options : NULL,
               workload ? workload->option_count : 0, terms, list);
  list_members(summary, "machine", sy_setting_options, SY_SETTING_COUNT, terms, list);
  list_members(summary, "system", sy_system_options.options, sy_system_options.count, NULL, list);
  list_members(summary, "ffn_machine", sy_setting_options, SY_SETTING_COUNT, terms, list);
  json_auto_t *origin = json_pack("{s{}}", "origin");
  for (size_t i = 0; i < SY_LENGTH(producers); i++) {
    json_object_set(json_object_get(origin, "origin"), producers[i],
                    json_object_get(summary, producers[i]));
  }
  list_members(origin, "origin", NULL, 0, terms, list);
  return list;
}

// A table's row for a run or an op, with the cycles and the share of each state.
static json_t *row_of(json_t *figures, const json_t *terms) {
  json_t *states = sy_state_parts();
  SY_JSON_EACH(state, states) {
    const char *name = sy_json_string_at(state, "name");
    const int64_t cycles = sy_json_integer_at(json_object_get(figures, "cycles_by_state"), name);
    const double share = (double)cycles / fmax(1, sy_json_number_at(figures, "cycles"));
    json_object_update_new(
        state, json_pack("{sIsfsbsO?}", "cycles", (json_int_t)cycles, "share", share, "visible",
                         share >= 0.0005, "meaning",
                         json_object_get(json_object_get(terms, "states"), name)));
  }
  return json_pack("{sOso}", "of", figures, "states", states);
}

// With `most_ops` at 0, the run has no details.
static json_t *view_run(json_t *summary, size_t most_ops, const json_t *terms) {
  json_t *view = row_of(summary, terms);
  json_object_update_new(view,
                         json_pack("{sosbso}", "label", sy_view_label(summary, NULL), "failed",
                                   sy_summary_failed(summary), "limit", sy_view_limit(summary)));
  if (most_ops == 0) return view;
  const json_t *ops = json_object_get(summary, "ops");
  json_t *rows = json_array(), *figures = sy_notes_on_figures(summary),
         *settings = settings_of(summary, terms);
  for (size_t i = 0; i < json_array_size(ops) && i < most_ops; i++)
    json_array_append_new(rows, row_of(json_array_get(ops, i), terms));
  sy_text system = {0};
  sy_describe_system(summary, &system);
  json_object_update_new(
      view, json_pack("{sosososiso}", "system", sy_take_text(&system), "figures", figures, "ops",
                      rows, "other_ops", (int)(json_array_size(ops) - json_array_size(rows)),
                      "settings", settings));
  return view;
}

json_t *sy_view_run(json_t *summary, const json_t *terms) {
  json_t *view = view_run(summary, MOST_ROWS, terms), *diagram = sy_view_diagram(summary);
  const char *flow = sy_json_string_at(summary, "machine.dataflow");
  json_object_update_new(view, json_pack("{sosos{sb}sbs[]}", "answer",
                                         sy_view_answer(summary, json_object_get(view, "settings")),
                                         "diagram", diagram, "dataflow", *flow ? flow : "ws", true,
                                         "predicted", sy_summary_predicted(summary), "charts"));
  return view;
}

// Appends the first runs, for facts.html. `folder` is NULL unless two folders are compared.
static void add_choices(const json_t *runs, const char *folder, const json_t *terms, json_t *list) {
  SY_JSON_EACH(run, runs) {
    if (run_index == MOST_DETAILED_POINTS) break;
    json_t *view = view_run(run, MOST_OPS_OF_A_POINT, terms);
    json_object_set_new(view, "folder", sy_json_text_or_null(folder));
    json_object_set_new(view, "predicted", json_boolean(sy_summary_predicted(run)));
    json_array_append_new(list, view);
  }
}

static json_t *view_comparison(const sy_report_request *request, const sy_subject *subject,
                               const json_t *passed) {
  const size_t ours = json_array_size(passed), others = json_array_size(subject->compared);
  if (ours == 0 || ours + others < 2) return NULL;
  json_t *runs = json_array();
  add_choices(passed, others ? request->folder : NULL, subject->terms, runs);
  // It opens with the step from the other folder's first run to ours, or from our first to last.
  const int listed = (int)json_array_size(runs);
  add_choices(subject->compared, request->compared_dir, subject->terms, runs);
  return json_pack("{sosisisbsb}", "runs", runs, "before", others ? listed : 0, "after",
                   others ? 0 : listed - 1, "asked", others > 0, "cut",
                   json_array_size(runs) < ours + others);
}

// A key of terms.json has the term, and after each | another way to write it.
static json_t *list_terms(const json_t *terms) {
  json_t *list = json_array(), *group = NULL, *meaning = NULL;
  const char *kind = NULL, *words = NULL;
  json_object_foreach((json_t *)terms, kind, group) {
    if (strcmp(kind, "settings") == 0) continue;
    json_object_foreach(group, words, meaning) {
      json_array_append_new(list, json_pack("{ss%sssOss}", "name", words, strcspn(words, "|"),
                                            "words", words, "meaning", meaning, "kind", kind));
    }
  }
  for (int i = 0; i < SY_SETTING_COUNT; i++) {
    const char *name = sy_setting_options[i].name;
    json_t *text = json_sprintf("A setting. %s.",
                                meaning_of(name, sy_setting_options, SY_SETTING_COUNT, terms));
    json_array_append_new(list, json_pack("{sssssoss}", "name", name, "words", name, "meaning",
                                          text, "kind", "settings"));
  }
  return list;
}

json_t *sy_view_page(const sy_report_request *request, const sy_subject *subject,
                     const json_t *passed) {
  const json_t *runs = subject->runs;
  const size_t count = json_array_size(runs), failed = count - json_array_size(passed);
  const bool sweep = !sy_json_at(json_array_get(runs, 0), "point.run");
  sy_text title = {0}, derived = {0}, scales = {0};
  sy_describe_scales(passed, &scales);
  if (sweep) {
    sy_text_printf(&title, "%s", count > 1 ? "Sweep of " : "");
    name_workload(json_array_get(failed < count ? passed : runs, 0), &title);
    sy_describe_derived_settings(runs, &derived);
  } else {
    sy_text_printf(&title, "%zu runs", count);
  }
  SY_JSON_EACH(run, passed) json_object_set_new(run, "number", json_integer((json_int_t)run_index));
  json_t *failures = json_array(), *points = json_array();
  const size_t most_ops = count <= MOST_DETAILED_POINTS ? MOST_OPS_OF_A_POINT : 0;
  bool predicted = false;
  SY_JSON_EACH(run, runs) {
    predicted |= sy_summary_predicted(run);
    if (sy_summary_failed(run) && json_array_size(failures) < MOST_FAILURES)
      json_array_append_new(failures, view_run(run, 0, subject->terms));
    if (count > 1 && failed < count && json_array_size(points) < MOST_ROWS)
      json_array_append_new(points, view_run(run, most_ops, subject->terms));
  }
  return json_pack("{sosososisisbsososisoso?sos{so}s[]s[]}", "title", sy_take_text(&title),
                   "scales", sy_take_text(&scales), "derived", sy_take_text(&derived), "runs",
                   (int)count, "failed", (int)failed, "predicted", predicted, "failures", failures,
                   "points", points, "other_points", (int)(count - json_array_size(points)),
                   "contests", sy_view_contests(passed), "comparison",
                   view_comparison(request, subject, passed), "terms", list_terms(subject->terms),
                   "legend", "states", sy_state_parts(), "charts", "sections");
}
