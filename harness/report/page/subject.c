// Finds and checks the files that a report is made from.
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/workers/journal.h"
#include "harness/check/probe.h"
#include "harness/machine/file.h"
#include "harness/report/figures.h"
#include "harness/report/page/template.h"
#include "harness/report/page/views.h"

#define DEFAULT_SYNTHESIS_DIR "out/synth"
#define SYNTHESIS_FILE "synth.json"
enum { FORMAT = 1 };  // of a synthesis, and of figures to put beside ours

static sy_status check_format(const char *path, const json_t *object, int format, sy_error *error) {
  if (sy_json_integer_at(object, "format") == format) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s is not in format %d, which this systole reads", path,
                 format);
}

static sy_status add_summary(const char *path, json_t *summary, json_t *runs, sy_error *error) {
  SY_TRY(check_format(path, summary, SY_SUMMARY_FORMAT, error));
  const bool has_figures = json_is_array(json_object_get(summary, "ops")) &&
                           json_is_object(json_object_get(summary, "machine"));
  if (!has_figures && (!sy_summary_failed(summary) || !json_object_get(summary, "point"))) {
    return sy_fail(error, SY_ERROR_INPUT, "%s is not the summary of a run or of a sweep", path);
  }
  return json_array_append(runs, summary) == 0 ? SY_OK : sy_out_of_memory(error);
}

static sy_status read_summaries(const char *path, json_t *runs, sy_error *error) {
  json_auto_t *value = NULL;
  SY_TRY(sy_json_read(path, &value, error));
  SY_JSON_EACH(summary, value) SY_TRY(add_summary(path, summary, runs, error));
  if (!json_is_object(value)) return SY_OK;
  json_object_set_new(value, "folder", json_string("."));
  return add_summary(path, value, runs, error);
}

// Takes a file of a subfolder, which is called `name`.
typedef sy_status (*visitor)(const char *path, const char *name, json_t *list, sy_error *error);

static sy_status visit_subfolders(const char *folder, const char *file, visitor visit, json_t *list,
                                  sy_error *error) {
  SY_AUTO(sy_strings) names = {0};
  SY_TRY(sy_list_directory(folder, &names, error));
  for (size_t i = 0; i < names.count; i++) {
    sy_path path;
    SY_TRY(sy_path_format(&path, error, "%s/%s/%s", folder, names.items[i], file));
    if (sy_is_file(path.text)) SY_TRY(visit(path.text, names.items[i], list, error));
  }
  return SY_OK;
}

// Other commands' summaries are passed over.
static sy_status add_subfolder(const char *path, const char *name, json_t *runs, sy_error *error) {
  json_auto_t *summary = NULL;
  SY_TRY(sy_json_read(path, &summary, error));
  if (!json_object_get(summary, "ops")) return SY_OK;
  json_object_set_new(summary, "folder", sy_json_text(name));
  json_object_set_new(summary, "point", json_pack("{so}", "run", sy_json_text(name)));
  return add_summary(path, summary, runs, error);
}

static sy_status read_runs(const char *folder, json_t *runs, sy_error *error) {
  if (!sy_is_directory(folder)) return sy_fail(error, SY_ERROR_INPUT, "%s is not a folder", folder);
  sy_path path;
  SY_TRY(sy_find_file(folder, SY_SUMMARY_FILE, &path)
             ? read_summaries(path.text, runs, error)
             : visit_subfolders(folder, SY_SUMMARY_FILE, add_subfolder, runs, error));
  if (json_array_size(runs) > 0) return SY_OK;
  const bool begun = sy_find_file(folder, SY_JOURNAL_FILE, &path);
  return sy_fail(error, SY_ERROR_INPUT, "%s holds no summary of a run or of a sweep%s", folder,
                 begun ? ". If it was interrupted, run it again with this --out" : "");
}

static sy_status add_synthesis(const char *path, const char *name, json_t *syntheses,
                               sy_error *error) {
  (void)name;
  json_t *synthesis = NULL;
  SY_TRY(sy_json_read(path, &synthesis, error));
  if (json_array_append_new(syntheses, synthesis) != 0) return sy_out_of_memory(error);
  return check_format(path, synthesis, FORMAT, error);
}

static sy_status read_syntheses(const char *chosen, json_t *syntheses, sy_error *error) {
  const char *folder = chosen ? chosen : DEFAULT_SYNTHESIS_DIR;
  if (!chosen && !sy_is_directory(folder)) return SY_OK;
  sy_path path;
  if (sy_find_file(folder, SYNTHESIS_FILE, &path))
    SY_TRY(add_synthesis(path.text, "", syntheses, error));
  SY_TRY(visit_subfolders(folder, SYNTHESIS_FILE, add_synthesis, syntheses, error));
  if (!chosen || json_array_size(syntheses) > 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s holds no " SYNTHESIS_FILE ", which `make synth` writes",
                 folder);
}

static sy_status read_beside(const char *path, json_t **bars, sy_error *error) {
  json_auto_t *file = NULL;
  SY_TRY(sy_json_read(path, &file, error));
  SY_TRY(check_format(path, file, FORMAT, error));
  *bars = json_incref(json_object_get(file, "bars"));
  bool fit = json_array_size(*bars) > 0;
  SY_JSON_EACH(bar, *bars) {
    const char *state = NULL;
    json_t *states = json_object_get(bar, "cycles_by_state"), *cycles = NULL;
    fit &= json_object_size(states) > 0;
    json_object_foreach(states, state, cycles) {
      bool known = strcmp(state, "other") == 0;
      for (int s = 0; s < SY_STATE_COUNT; s++) known |= strcmp(state, sy_state_names[s]) == 0;
      if (known && json_is_number(cycles) && json_number_value(cycles) >= 0) continue;
      return sy_fail(error, SY_ERROR_INPUT,
                     "%s: '%s' must be a state or `other`, with a number from 0", path, state);
    }
  }
  if (fit) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s needs `bars`: a list of objects with `name` and `cycles_by_state`", path);
}

static sy_status read_compared(const char *folder, json_t *compared, sy_error *error) {
  json_auto_t *runs = json_array();
  SY_TRY(read_runs(folder, runs, error));
  SY_JSON_EACH(run, runs) {
    if (!sy_summary_failed(run)) json_array_append(compared, run);
  }
  if (json_array_size(compared) > 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s has no figures to compare: its runs failed", folder);
}

sy_status sy_subject_read(const sy_report_request *request, sy_subject *subject, sy_error *error) {
  *subject = (sy_subject){.runs = json_array(),
                          .compared = json_array(),
                          .references = json_array(),
                          .syntheses = json_array()};
  SY_TRY(read_runs(request->folder, subject->runs, error));
  if (request->compared_dir) SY_TRY(read_compared(request->compared_dir, subject->compared, error));
  sy_figures_fill_in(subject->runs, request->data_dir);
  sy_figures_fill_in(subject->compared, request->data_dir);
  sy_path terms;
  SY_TRY(sy_path_join(&terms, request->data_dir, SY_TEMPLATE_FOLDER "/terms.json", error));
  if (sy_json_read(terms.text, &subject->terms, error) != SY_OK) return SY_ERROR_ENVIRONMENT;
  SY_TRY(sy_catalog_references(request->data_dir, subject->references, error));
  SY_TRY(read_syntheses(request->synthesis_dir, subject->syntheses, error));
  return request->beside_path ? read_beside(request->beside_path, &subject->beside, error) : SY_OK;
}

void sy_subject_free(sy_subject *subject) {
  json_decref(subject->runs);
  json_decref(subject->compared);
  json_decref(subject->terms);
  json_decref(subject->references);
  json_decref(subject->syntheses);
  json_decref(subject->beside);
  *subject = (sy_subject){0};
}
