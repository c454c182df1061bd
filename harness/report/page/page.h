// The report: one HTML file that needs no other, with each of its charts also as SVG and PNG.
#ifndef SY_HARNESS_REPORT_PAGE_PAGE_H
#define SY_HARNESS_REPORT_PAGE_PAGE_H

#include "base/error.h"
#include "harness/report/page/subject.h"
#include "harness/report/summary.h"

// Writes SY_PAGE_FILE into the request's folder. An earlier report, with its charts, is replaced
// only once the new one is whole.
sy_status sy_page_write(const sy_report_request *request, sy_error *error);

#endif
