// What the page's templates show of summaries, beside the charts. Each function gives a new value.
#ifndef SY_HARNESS_REPORT_PAGE_VIEWS_H
#define SY_HARNESS_REPORT_PAGE_VIEWS_H

#include <jansson.h>

json_t *sy_view_label(const json_t *summary, const char *except);  // sy_label_point's, as a string

// Both have an empty array of `charts`. `passed` holds the runs that did not fail.
json_t *sy_view_page(const json_t *runs, const json_t *passed);  // for page.html
json_t *sy_view_run(json_t *summary);                            // for run.html

#endif
