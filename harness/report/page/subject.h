// What a report is about: the results in a folder, and what they are compared with.
#ifndef SY_HARNESS_REPORT_PAGE_SUBJECT_H
#define SY_HARNESS_REPORT_PAGE_SUBJECT_H

#include <jansson.h>

#include "base/error.h"

typedef struct {
  const char *folder;  // of a run, of a sweep, or with a run in each subfolder
  const char *data_dir;
  const char *synthesis_dir;  // NULL: out/synth, if there is one
  const char *beside_path;    // NULL, or a file of other people's figures
} sy_report_request;

typedef struct {
  // Summaries. Each of several has a `point`, and a `folder` if it has files of its own.
  json_t *runs;
  json_t *references, *syntheses;  // arrays, which may be empty
  json_t *beside;                  // an array, or NULL
} sy_subject;

// Free the subject also after a failure.
sy_status sy_subject_read(const sy_report_request *request, sy_subject *subject, sy_error *error);
void sy_subject_free(sy_subject *subject);

#endif
