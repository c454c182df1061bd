// Puts the report together.
#include "harness/report/page/page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "base/process.h"
#include "harness/report/grid_log.h"
#include "harness/report/page/figures.h"
#include "harness/report/page/views.h"
#include "harness/report/points.h"
#include "harness/report/summary.h"
#include "harness/run/results.h"

#define ASSET_FOLDER "harness/report/page/templates"  // in the data folder
#define FIGURE "<figure class=\"card\" id=\""         // and then the name of a chart
enum { MOST_SECTIONS = 8 };                           // for single runs among several

static const char *const drawn[] = {"chart.svg", "chart.png"};

typedef struct {
  const sy_report_request *request;
  sy_subject subject;
  sy_results results;  // only its staging folder is used
  sy_text html;
  sy_strings files;    // that are staged
  char prefix[32];     // of the charts' names
  const char *remark;  // after their titles
  sy_chart chart;      // the next to add
} page;

static sy_status move_file(const char *from_folder, const char *from, const char *to_folder,
                           const char *to, sy_error *error) {
  sy_path source, target;
  SY_TRY(sy_path_join(&source, from_folder, from, error));
  SY_TRY(sy_path_join(&target, to_folder, to, error));
  if (rename(source.text, target.text) == 0) return SY_OK;
  return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s: %s", target.text, strerror(errno));
}

// Appends a file from the first `start` in it. gnuplot says nothing of a full disk, so a file that
// lacks `end` counts as not written.
static sy_status include_file(page *self, const char *folder, const char *name, const char *start,
                              const char *end, sy_error *error) {
  sy_path path;
  sy_text contents = {0};
  SY_TRY(sy_path_join(&path, folder, name, error));
  if (sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &contents, error) != SY_OK)
    return SY_ERROR_ENVIRONMENT;
  const char *text = strstr(sy_text_string(&contents), start);
  const bool whole = text && strstr(text, end);
  if (whole) sy_text_append(&self->html, text, strlen(text));
  sy_text_free(&contents);
  return whole ? SY_OK : sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s whole", path.text);
}

static sy_status include_asset(page *self, const char *name, sy_error *error) {
  sy_path folder;
  SY_TRY(sy_path_join(&folder, self->request->data_dir, ASSET_FOLDER, error));
  return include_file(self, folder.text, name, "", "", error);
}

static sy_status draw_chart(page *self, const char *name, sy_error *error) {
  const char *staging = self->results.staging.text;
  SY_TRY(sy_chart_draw(&self->chart, self->remark, staging, error));
  sy_text_printf(&self->html, FIGURE "%s%s\">\n", self->prefix, name);
  SY_TRY(include_file(self, staging, drawn[0], "<svg", "</svg>", error));
  sy_html_element(&self->html, "figcaption", sy_text_string(&self->chart.caption));
  sy_text_printf(&self->html, "</figure>\n");
  for (size_t i = 0; i < SY_LENGTH(drawn); i++) {
    sy_strings_add(&self->files, "%s%s%s", self->prefix, name, strchr(drawn[i], '.'));
    SY_TRY(sy_strings_status(&self->files, error));
    SY_TRY(move_file(staging, drawn[i], staging, self->files.items[self->files.count - 1], error));
  }
  return SY_OK;
}

// Adds the chart if it has anything to show, and leaves it empty.
static sy_status add_chart(page *self, const char *name, sy_error *error) {
  const sy_status status = self->chart.title ? draw_chart(self, name, error) : SY_OK;
  sy_chart_free(&self->chart);
  return status;
}

// Only a file that the summary lists belongs to its run.
static bool find_file(const page *self, const json_t *summary, const char *name, sy_path *path) {
  const json_t *files = json_object_get(summary, "files");
  sy_error ignored;
  for (size_t i = 0; i < json_array_size(files); i++) {
    const char *listed = json_string_value(json_array_get(files, i));
    if (!listed || strcmp(listed, name) != 0) continue;
    return sy_path_format(path, &ignored, "%s/%s/%s", self->request->folder,
                          sy_json_string_at(summary, "folder"), name) == SY_OK &&
           sy_is_file(path->text);
  }
  return false;
}

static sy_status add_history(page *self, const json_t *summary, const char *path, sy_error *error) {
  sy_history *history = calloc(1, sizeof *history);
  if (!history) return sy_out_of_memory(error);
  sy_status status = sy_history_read(path, sy_json_integer_at(summary, "cycles"), history, error);
  if (status == SY_OK) {
    sy_chart_time(summary, history, &self->chart);
    status = add_chart(self, "time", error);
  }
  if (status == SY_OK) {
    sy_chart_banks(history, &self->chart);
    status = add_chart(self, "banks", error);
  }
  free(history);
  return status;
}

// The recording is JSON of numbers alone. Anything that could end the element is left out.
static sy_status add_wavefront(page *self, const char *path, sy_error *error) {
  sy_text recording = {0};
  SY_TRY(sy_read_file(path, SY_TEXT_FILE_LIMIT, &recording, error));
  sy_text_printf(&self->html,
                 "<figure class=\"card wavefront\">\n<script type=\"application/json\">");
  sy_text_append(&self->html, sy_text_string(&recording), strcspn(sy_text_string(&recording), "<"));
  sy_text_printf(&self->html, "</script>\n");
  sy_text_free(&recording);
  SY_TRY(include_asset(self, "wavefront.html", error));
  sy_text_printf(&self->html, "</figure>\n");
  return SY_OK;
}

static sy_status add_run(page *self, json_t *summary, sy_error *error) {
  self->remark = sy_summary_predicted(summary) ? " (predicted)" : "";
  sy_html_key_figures(&self->html, summary);
  sy_chart_ops(summary, &self->chart);
  SY_TRY(add_chart(self, "ops", error));
  json_t *alone = json_pack("[O]", summary);
  sy_chart_roofline(alone, self->subject.references, &self->chart);
  json_decref(alone);
  SY_TRY(add_chart(self, "roofline", error));
  sy_path path;
  if (find_file(self, summary, "cycles.csv", &path)) {
    SY_TRY(add_history(self, summary, path.text, error));
  } else {
    sy_text_printf(&self->html,
                   "<p class=\"note\">A run on the RTL with <code>--trace</code> also gets "
                   "utilization and bandwidth over time, bank activity, and the wavefront.</p>\n");
  }
  if (find_file(self, summary, SY_GRID_LOG_FILE, &path))
    SY_TRY(add_wavefront(self, path.text, error));
  sy_html_ops(&self->html, summary);
  sy_html_origin(&self->html, summary);
  return SY_OK;
}

static sy_status add_comparison(page *self, const json_t *passed, sy_error *error) {
  const sy_subject *subject = &self->subject;
  for (size_t i = 0; i < json_array_size(passed); i++) {
    if (sy_summary_predicted(json_array_get(passed, i))) self->remark = " (predicted)";
  }
  sy_chart_scaling(passed, &self->chart);
  SY_TRY(add_chart(self, "scaling", error));
  sy_chart_roofline(passed, subject->references, &self->chart);
  SY_TRY(add_chart(self, "roofline", error));
  sy_chart_states(passed, subject->beside, &self->chart);
  SY_TRY(add_chart(self, "states", error));
  sy_chart_traffic(passed, &self->chart);
  SY_TRY(add_chart(self, "traffic", error));
  sy_chart_energy(passed, &self->chart);
  SY_TRY(add_chart(self, "energy", error));
  sy_chart_area(passed, subject->syntheses, &self->chart);
  return add_chart(self, "area", error);
}

// Runs with files of their own get a section each. If none has any, the longest gets one.
static sy_status add_sections(page *self, const json_t *passed, sy_error *error) {
  size_t longest = 0, sections = 0;
  bool with_files = false;
  for (size_t i = 0; i < json_array_size(passed); i++) {
    const json_t *summary = json_array_get(passed, i);
    with_files |= json_object_get(summary, "folder") != NULL;
    if (sy_json_integer_at(summary, "cycles") >
        sy_json_integer_at(json_array_get(passed, longest), "cycles"))
      longest = i;
  }
  for (size_t i = 0; i < json_array_size(passed) && sections < MOST_SECTIONS; i++) {
    json_t *summary = json_array_get(passed, i);
    if (with_files ? !json_object_get(summary, "folder") : i != longest) continue;
    sy_text heading = {0};
    sy_text_printf(&heading, "%s", with_files ? "" : "The longest run: ");
    sy_label_point(summary, NULL, &heading);
    sy_html_element(&self->html, "h2", sy_text_string(&heading));
    sy_text_free(&heading);
    snprintf(self->prefix, sizeof self->prefix, "run%zu-", ++sections);
    SY_TRY(add_run(self, summary, error));
  }
  return SY_OK;
}

static bool is_sweep(const json_t *runs) {
  return !json_object_get(json_object_get(json_array_get(runs, 0), "point"), "run");
}

static sy_status add_body(page *self, const json_t *passed, sy_error *error) {
  const json_t *runs = self->subject.runs;
  sy_html_verdict(&self->html, runs);
  if (json_array_size(runs) == 1 && json_array_size(passed) == 1) {
    SY_TRY(add_run(self, json_array_get(passed, 0), error));
    if (self->subject.beside) sy_chart_states(passed, self->subject.beside, &self->chart);
    return add_chart(self, "states", error);
  }
  sy_text derived = {0};
  if (is_sweep(runs)) sy_describe_derived_settings(runs, &derived);
  if (derived.length > 0) sy_html_element(&self->html, "p class=\"note\"", derived.data);
  sy_text_free(&derived);
  if (json_array_size(passed) == 0) return SY_OK;
  SY_TRY(add_comparison(self, passed, error));
  sy_html_points(&self->html, runs);
  return add_sections(self, passed, error);
}

// The policy keeps the page from loading anything.
static sy_status add_head(page *self, const json_t *passed, sy_error *error) {
  const json_t *runs = self->subject.runs;
  sy_text title = {0};
  if (!is_sweep(runs)) {
    sy_text_printf(&title, "%zu runs", json_array_size(runs));
  } else {
    sy_text_printf(&title, "%s", json_array_size(runs) > 1 ? "Sweep of " : "");
    sy_name_workload(json_array_get(json_array_size(passed) > 0 ? passed : runs, 0), &title);
  }
  sy_text_printf(&self->html,
                 "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                 "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
  sy_html_element(&self->html, "title", sy_text_string(&title));
  sy_text_printf(&self->html, "<style>\n");
  const sy_status status = include_asset(self, "page.css", error);
  sy_text_printf(&self->html, "</style>\n<main>\n<p class=\"brand\">Systole report</p>\n");
  sy_html_element(&self->html, "h1", sy_text_string(&title));
  sy_text_free(&title);
  return status;
}

// The earlier page names its charts, so no other file is touched.
static void remove_earlier_charts(const char *folder) {
  sy_path path;
  sy_text earlier = {0};
  sy_error ignored;
  if (sy_path_join(&path, folder, SY_PAGE_FILE, &ignored) == SY_OK)
    sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &earlier, &ignored);
  for (const char *at = sy_text_string(&earlier); (at = strstr(at, FIGURE));) {
    at += strlen(FIGURE);
    const int length = (int)strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789-");
    for (size_t i = 0; i < SY_LENGTH(drawn) && at[length] == '"'; i++) {
      const char *suffix = strchr(drawn[i], '.');
      if (sy_path_format(&path, &ignored, "%s/%.*s%s", folder, length, at, suffix) == SY_OK)
        remove(path.text);
    }
  }
  sy_text_free(&earlier);
}

static sy_status publish(page *self, sy_error *error) {
  const char *staging = self->results.staging.text, *folder = self->request->folder;
  sy_path path;
  SY_TRY(sy_text_status(&self->html, error));
  SY_TRY(sy_path_join(&path, staging, SY_PAGE_FILE, error));
  SY_TRY(sy_write_file(path.text, self->html.data, self->html.length, error));
  remove_earlier_charts(folder);
  for (size_t i = 0; i < self->files.count; i++) {
    SY_TRY(move_file(staging, self->files.items[i], folder, self->files.items[i], error));
  }
  return move_file(staging, SY_PAGE_FILE, folder, SY_PAGE_FILE, error);
}

static sy_status write_page(page *self, json_t *passed, sy_error *error) {
  SY_TRY(sy_subject_read(self->request, &self->subject, error));
  for (size_t i = 0; i < json_array_size(self->subject.runs); i++) {
    json_t *summary = json_array_get(self->subject.runs, i);
    if (!sy_summary_failed(summary)) json_array_append(passed, summary);
  }
  sy_path gnuplot;
  if (!sy_find_program("gnuplot", &gnuplot)) {
    return sy_fail(error, SY_ERROR_ENVIRONMENT,
                   "the charts need gnuplot: apt-get install gnuplot-nox, or brew install gnuplot");
  }
  SY_TRY(sy_results_open(&self->results, self->request->folder, error));
  SY_TRY(add_head(self, passed, error));
  SY_TRY(add_body(self, passed, error));
  sy_text_printf(&self->html, "</main>\n<script type=\"module\">\n");
  SY_TRY(include_asset(self, "wavefront.js", error));
  sy_text_printf(&self->html, "</script>\n</html>\n");
  return publish(self, error);
}

sy_status sy_page_write(const sy_report_request *request, sy_error *error) {
  page self = {.request = request, .remark = ""};
  json_t *passed = json_array();
  const sy_status status = write_page(&self, passed, error);
  json_decref(passed);
  sy_chart_free(&self.chart);
  sy_strings_free(&self.files);
  sy_text_free(&self.html);
  sy_results_close(&self.results);
  sy_subject_free(&self.subject);
  return status;
}
