// The comma lists of a command line, and the points that they span.
#ifndef SY_HARNESS_CAMPAIGNS_SWEEP_AXES_H
#define SY_HARNESS_CAMPAIGNS_SWEEP_AXES_H

#include <jansson.h>

#include "base/notices.h"
#include "base/options/arguments.h"
#include "base/text.h"

#define SY_MAX_POINTS 100000

typedef struct {
  const sy_option *option;
  char name[64];     // the option's, with _ for -, or for --set the setting's
  size_t prefix;     // bytes of each text before its value: "banks=" has 6
  sy_strings texts;  // an argument without a list has one
} sy_axis;

// Starts as {0}. Points are numbered as nested loops would, with the first axis outermost.
typedef struct {
  SY_ARRAY(sy_axis) axes;
  size_t points;
} sy_axes;

// Refuses a value that no point could take. A later argument replaces an earlier one of its name.
// Free the axes also after a failure.
sy_status sy_axes_read(const sy_arguments *arguments, const char *data_dir, sy_notices notices,
                       sy_axes *axes, sy_error *error);
void sy_axes_free(sy_axes *axes);

// The caller frees arguments->items, whose texts belong to the axes.
sy_status sy_axes_arguments(const sy_axes *axes, size_t point, sy_arguments *arguments,
                            sy_error *error);

// An object with the point's value, as typed, on each axis that has several.
json_t *sy_axes_point_json(const sy_axes *axes, size_t point);

// An object that is equal for two sweeps only if their results are: every value, and a hash of each
// file that one names. The RTL's folder is left out.
json_t *sy_axes_request_json(const sy_axes *axes);

#endif
