// Puts the report together.
#include "harness/report/page/page.h"

#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "harness/report/folder.h"
#include "harness/report/page/chart.h"
#include "harness/report/page/template.h"
#include "harness/report/page/views.h"
#include "harness/report/trace/grid_log.h"

enum { MOST_SECTIONS = 8 };  // for single runs among several
enum { SPANS_OF_A_CHART = 240 };

// What stands in a page before the name of each file that came with it. The first release had one
// mark for both files.
#define FIGURE "<figure class=\"card\" id=\""
static const char *const marks[][2] = {
    {"data-svg=\"", ".svg"}, {"data-png=\"", ".png"}, {FIGURE, ".svg"}, {FIGURE, ".png"}};

static const char *const drawn[] = {"chart.svg", "chart.png"};

typedef struct {
  const sy_report_request *request;
  sy_subject subject;
  sy_results results;  // only its staging folder is used
  json_t *view;        // for page.html
  sy_strings files;    // that are staged
  // For the charts that are added next
  json_t *charts;   // the array of the view that takes them
  char prefix[32];  // of their names
  bool predicted;
  bool shown;  // in the page, and not only named there
} page;

static void page_free(page *self) {
  json_decref(self->view);
  sy_strings_free(&self->files);
  sy_results_close(&self->results);
  sy_subject_free(&self->subject);
}

static sy_status move_file(const char *from_folder, const char *from, const char *to_folder,
                           const char *to, sy_error *error) {
  sy_path source, target;
  SY_TRY(sy_path_join(&source, from_folder, from, error));
  SY_TRY(sy_path_join(&target, to_folder, to, error));
  return rename(source.text, target.text) == 0 ? SY_OK : sy_cannot_write(target.text, errno, error);
}

// Takes over the chart, which is NULL if it has nothing to show.
static sy_status add_chart(page *self, const char *name, json_t *chart, sy_error *error) {
  const char *staging = self->results.staging.text;
  if (!chart) return SY_OK;
  if (json_array_append_new(self->charts, chart) != 0) return sy_out_of_memory(error);
  json_object_update_new(
      chart, json_pack("{ss+s{sb}sbsb}", "id", self->prefix, name, "is", name, true, "predicted",
                       self->predicted, "png", self->request->png));
  SY_TRY(sy_chart_write(chart, self->request->png, self->request->data_dir, staging, error));
  if (self->shown) sy_chart_lay_out(chart);
  for (size_t i = 0; i < (self->request->png ? SY_LENGTH(drawn) : 1); i++) {
    sy_strings_add(&self->files, "%s%s%s", self->prefix, name, strchr(drawn[i], '.'));
    SY_TRY(sy_strings_status(&self->files, error));
    SY_TRY(move_file(staging, drawn[i], staging, self->files.items[self->files.count - 1], error));
  }
  return SY_OK;
}

// Only a file that the summary lists belongs to its run.
static bool find_file(const page *self, const json_t *summary, const char *name, sy_path *path) {
  sy_error ignored;
  SY_JSON_EACH(listed, json_object_get(summary, "files")) {
    if (!json_is_string(listed) || strcmp(json_string_value(listed), name) != 0) continue;
    return sy_path_format(path, &ignored, "%s/%s/%s", self->request->folder,
                          sy_json_string_at(summary, "folder"), name) == SY_OK &&
           sy_is_file(path->text);
  }
  return false;
}

// A chart also travels alone, so its own title says whose log it shows.
static json_t *of_first_chip(const json_t *summary, json_t *chart) {
  if (!chart || sy_chips_in(summary) == 1) return chart;
  json_object_set_new(chart, "title",
                      json_sprintf("Chip 0: %s", sy_json_string_at(chart, "title")));
  return chart;
}

// The page has its timeline in place of the two charts.
static sy_status add_history(page *self, const json_t *summary, json_t *section, sy_error *error) {
  sy_path path;
  if (!find_file(self, summary, "cycles.csv", &path)) return SY_OK;
  SY_AUTO(sy_arena) arena = {0};
  sy_history *history = sy_arena_take(&arena, 1, sizeof *history);
  SY_TRY(sy_arena_status(&arena, error));
  const json_t *first = json_array_get(json_object_get(summary, "chips"), 0);
  const int64_t cycles = sy_json_integer_at(sy_chips_in(summary) > 1 ? first : summary, "cycles");
  SY_TRY(sy_history_read(path.text, cycles, history, error));
  json_auto_t *ops = json_array();
  if (find_file(self, summary, "timeline.json", &path))
    SY_TRY(sy_history_read_timeline(path.text, history, ops, error));
  json_object_set_new(section, "timeline", sy_view_timeline(summary, history, ops));
  sy_history_coarsen(history, SPANS_OF_A_CHART);
  self->charts = sy_json_array_for(section, "stills");
  self->shown = false;
  SY_TRY(add_chart(self, "time", of_first_chip(summary, sy_chart_time(summary, history)), error));
  return add_chart(self, "banks", of_first_chip(summary, sy_chart_banks(history)), error);
}

static sy_status add_section(page *self, json_t *summary, sy_error *error) {
  json_t *section = sy_view_run(summary, self->subject.terms);
  if (json_array_append_new(json_object_get(self->view, "sections"), section) != 0)
    return sy_out_of_memory(error);
  self->charts = json_object_get(section, "charts");
  self->predicted = sy_summary_predicted(summary);
  self->shown = true;
  SY_TRY(add_chart(self, "ops", sy_chart_ops(summary), error));
  SY_TRY(add_chart(self, "chips", sy_chart_chips(summary), error));
  json_auto_t *alone = json_pack("[O]", summary);
  SY_TRY(add_chart(self, "roofline", sy_chart_roofline(alone, self->subject.references), error));
  SY_TRY(add_history(self, summary, section, error));
  sy_path path;
  if (!find_file(self, summary, SY_GRID_LOG_FILE, &path)) return SY_OK;
  json_t *recording = NULL;
  SY_TRY(sy_json_read(path.text, &recording, error));
  json_object_set_new(section, "recording", recording);
  if (json_array_size(json_object_get(recording, "frames")) > 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s holds no frames", path.text);
}

// Runs with files of their own get a section each. If none has any, the longest gets one.
static sy_status add_sections(page *self, const json_t *passed, sy_error *error) {
  const json_t *longest = json_array_get(passed, 0);
  bool with_files = false;
  SY_JSON_EACH(run, passed) {
    with_files |= json_object_get(run, "folder") != NULL;
    if (sy_json_integer_at(run, "cycles") > sy_json_integer_at(longest, "cycles")) longest = run;
  }
  size_t sections = 0;
  SY_JSON_EACH(run, passed) {
    if (with_files ? !json_object_get(run, "folder") : run != longest) continue;
    snprintf(self->prefix, sizeof self->prefix, "run%zu-", ++sections);
    if (sections <= MOST_SECTIONS) SY_TRY(add_section(self, run, error));
  }
  return SY_OK;
}

static sy_status add_charts(page *self, const json_t *passed, sy_error *error) {
  const sy_subject *subject = &self->subject;
  const bool single = json_array_size(subject->runs) == 1;
  if (single) SY_TRY(add_section(self, json_array_get(passed, 0), error));
  self->charts = json_object_get(self->view, "charts");
  self->predicted = json_is_true(json_object_get(self->view, "predicted"));
  self->shown = true;
  if (single && !subject->beside) return SY_OK;
  if (single) return add_chart(self, "states", sy_chart_states(passed, subject->beside), error);
  SY_TRY(add_chart(self, "throughput", sy_chart_throughput(passed), error));
  SY_TRY(add_chart(self, "scaling", sy_chart_scaling(passed), error));
  SY_TRY(add_chart(self, "roofline", sy_chart_roofline(passed, subject->references), error));
  SY_TRY(add_chart(self, "states", sy_chart_states(passed, subject->beside), error));
  SY_TRY(add_chart(self, "traffic", sy_chart_traffic(passed), error));
  SY_TRY(add_chart(self, "energy", sy_chart_energy(passed), error));
  SY_TRY(add_chart(self, "area", sy_chart_area(passed, subject->syntheses), error));
  return add_sections(self, passed, error);
}

// The earlier page names its charts, so no other file is touched.
static void remove_earlier_charts(const char *folder) {
  sy_path path;
  SY_AUTO(sy_text) earlier = {0};
  sy_error ignored;
  if (sy_find_file(folder, SY_PAGE_FILE, &path))
    sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &earlier, &ignored);
  for (size_t i = 0; i < SY_LENGTH(marks); i++) {
    for (const char *at = sy_text_string(&earlier); (at = strstr(at, marks[i][0]));) {
      at += strlen(marks[i][0]);
      const int length = (int)strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789-");
      if (at[length] == '"' &&
          sy_path_format(&path, &ignored, "%s/%.*s%s", folder, length, at, marks[i][1]) == SY_OK)
        remove(path.text);
    }
  }
}

static sy_status publish(page *self, sy_error *error) {
  const char *staging = self->results.staging.text, *folder = self->request->folder;
  SY_AUTO(sy_text) html = {0};
  SY_TRY(sy_template_fill(self->request->data_dir, "page.html", SY_HTML, self->view, &html, error));
  SY_TRY(sy_write_text(staging, SY_PAGE_FILE, &html, error));
  remove_earlier_charts(folder);
  for (size_t i = 0; i < self->files.count; i++) {
    SY_TRY(move_file(staging, self->files.items[i], folder, self->files.items[i], error));
  }
  return move_file(staging, SY_PAGE_FILE, folder, SY_PAGE_FILE, error);
}

sy_status sy_page_write(const sy_report_request *request, sy_error *error) {
  SY_AUTO(page) self = {.request = request};
  SY_TRY(sy_subject_read(request, &self.subject, error));
  json_auto_t *passed = json_array();
  SY_JSON_EACH(summary, self.subject.runs) {
    if (!sy_summary_failed(summary)) json_array_append(passed, summary);
  }
  SY_TRY(sy_results_open(&self.results, request->folder, error));
  self.view = sy_view_page(request, &self.subject, passed);
  if (!self.view) return sy_out_of_memory(error);
  if (json_array_size(passed) > 0) SY_TRY(add_charts(&self, passed, error));
  return publish(&self, error);
}
