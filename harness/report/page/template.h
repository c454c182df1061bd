// Fills the report's templates from JSON. No text reaches a page or a script in any other way, so
// this is the one place that escapes.
//
//   {{run.name}}              a member of the current item, which `.` is itself
//   {{grouped cycles}}        1,234; likewise `percent`, `tenths`, `micro`, and `count` of an array
//   {{raw drawing}}           text that is markup already
//   {{if x}} ... {{end}}      unless x is missing, false, 0 or empty; `unless` is the opposite
//   {{each x}} ... {{end}}    for each item of an array, or else once for x, as the current item
//   {{include name.html}}     another template
//
// One of the last three that stands alone in its line takes the line with it.
#ifndef SY_HARNESS_REPORT_PAGE_TEMPLATE_H
#define SY_HARNESS_REPORT_PAGE_TEMPLATE_H

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

// A gnuplot script must have each text between double quotes.
typedef enum { SY_HTML, SY_GNUPLOT_SVG, SY_GNUPLOT_PNG } sy_language;

// Appends to `out`.
sy_status sy_template_fill(const char *data_dir, const char *name, sy_language language,
                           const json_t *item, sy_text *out, sy_error *error);

#endif
