// The report: one HTML file that needs no other, with each of its charts also as SVG and PNG.
#ifndef SY_HARNESS_REPORT_PAGE_PAGE_H
#define SY_HARNESS_REPORT_PAGE_PAGE_H

#include "harness/report/summary.h"

typedef struct {
  const char *folder;  // of a run, of a sweep, or with a run in each subfolder
  const char *data_dir;
  const char *synthesis_dir;  // NULL: out/synth, if there is one
  const char *beside_path;    // NULL, or a file of other people's figures
} sy_report_request;

// Writes SY_PAGE_FILE into the request's folder. An earlier report, with its charts, is replaced
// only once the new one is whole.
sy_status sy_page_write(const sy_report_request *request, sy_error *error);

// The rest are its parts. The subject is the results in the folder, and what they are compared
// with.
typedef struct {
  // Summaries. Each of several has a `point`, and a `folder` if it has files of its own.
  json_t *runs;
  json_t *references, *syntheses;  // arrays, which may be empty
  json_t *beside;                  // an array, or NULL
} sy_subject;

// Free the subject also after a failure.
sy_status sy_subject_read(const sy_report_request *request, sy_subject *subject, sy_error *error);
void sy_subject_free(sy_subject *subject);

// Views are what the templates show of summaries, beside the charts. Each is a new value.
json_t *sy_view_label(const json_t *summary, const char *except);  // sy_label_point's, as a string

// Both have an empty array of `charts`. `passed` holds the runs that did not fail.
json_t *sy_view_page(const json_t *runs, const json_t *passed);  // for page.html
json_t *sy_view_run(json_t *summary);                            // for run.html

#endif
