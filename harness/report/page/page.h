// The report: one HTML file that needs no other, with each of its charts also as SVG, and as PNG if
// asked.
#ifndef SY_HARNESS_REPORT_PAGE_PAGE_H
#define SY_HARNESS_REPORT_PAGE_PAGE_H

#include "harness/report/summary.h"

typedef struct {
  const char *folder;  // of a run, of a sweep, or with a run in each subfolder
  const char *data_dir;
  const char *synthesis_dir;  // NULL: out/synth, if there is one
  const char *beside_path;    // NULL, or a file of other people's figures
  const char *compared_dir;   // NULL, or other results to set beside these
  bool png;                   // which needs gnuplot
} sy_report_request;

// Writes SY_PAGE_FILE into the request's folder. An earlier report, with its charts, is replaced
// only once the new one is whole.
sy_status sy_page_write(const sy_report_request *request, sy_error *error);

#endif
