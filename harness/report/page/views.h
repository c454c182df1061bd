// The parts of a report: what it is about, and what its templates show of that.
#ifndef SY_HARNESS_REPORT_PAGE_VIEWS_H
#define SY_HARNESS_REPORT_PAGE_VIEWS_H

#include "harness/report/page/page.h"

// The results in the folder, and what they are compared with.
typedef struct {
  // Summaries. Each of several has a `point`, and a `folder` if it has files of its own.
  json_t *runs;
  json_t *compared;                // the same of the other results; empty if there are none
  json_t *references, *syntheses;  // arrays, which may be empty
  json_t *terms;                   // terms.json: the meaning of each word
  json_t *beside;                  // an array, or NULL
} sy_subject;

// Free the subject also after a failure.
sy_status sy_subject_read(const sy_report_request *request, sy_subject *subject, sy_error *error);
void sy_subject_free(sy_subject *subject);

// Views are what the templates show of summaries, beside the charts. Each is a new value.
json_t *sy_view_label(const json_t *summary, const char *except);  // sy_label_point's, as a string

// Both have an empty array of `charts`. `passed` holds the runs that did not fail, which each gain
// their `number` among them.
json_t *sy_view_page(const sy_report_request *request, const sy_subject *subject,
                     const json_t *passed);                 // for page.html
json_t *sy_view_run(json_t *summary, const json_t *terms);  // for run.html

json_t *sy_view_limit(const json_t *summary);  // a string such as "DRAM bandwidth"
// For answer.html. It picks those of the `settings` that would help, by their `name`.
json_t *sy_view_answer(const json_t *summary, const json_t *settings);
json_t *sy_view_diagram(const json_t *summary);  // for diagram.html
json_t *sy_view_contests(const json_t *passed);  // for contests.html

#endif
