// The parts of the report that are no charts. Each appends HTML, in which a summary's texts stay
// text.
#ifndef SY_HARNESS_REPORT_PAGE_VIEWS_H
#define SY_HARNESS_REPORT_PAGE_VIEWS_H

#include <jansson.h>

#include "base/text.h"

void sy_html_text(sy_text *html, const char *text);  // also fit for an attribute's value
void sy_html_element(sy_text *html, const char *tag, const char *text);

// Plain text: the workload with its options, but for those that were swept.
void sy_name_workload(const json_t *summary, sy_text *text);

void sy_html_verdict(sy_text *html, const json_t *summaries);  // with each failure
void sy_html_key_figures(sy_text *html, const json_t *summary);
void sy_html_ops(sy_text *html, const json_t *summary);
void sy_html_origin(sy_text *html, const json_t *summary);  // its settings and its replay command
void sy_html_points(sy_text *html, const json_t *summaries);

#endif
