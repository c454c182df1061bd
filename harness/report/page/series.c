#include "harness/report/page/series.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "harness/report/points.h"

bool sy_value_on(const json_t *summary, const char *axis, double *value) {
  const char *text = sy_json_string_at(json_object_get(summary, "point"), axis);
  char *end = NULL;
  *value = strtod(text, &end);
  return end != text && *end == '\0' && isfinite(*value);
}

json_t *sy_values_on(const json_t *runs, const char *axis) {
  json_t *values = json_object();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    double value = 0;
    char key[32];
    if (!sy_value_on(json_array_get(runs, i), axis, &value)) {
      json_decref(values);
      return NULL;
    }
    snprintf(key, sizeof key, "%.9g", value);
    json_object_set_new(values, key, json_true());
  }
  return values;
}

const char *sy_main_axis(const json_t *runs) {
  const char *best = NULL, *axis = NULL;
  size_t most = 0;
  json_t *ignored = NULL;
  json_object_foreach(json_object_get(json_array_get(runs, 0), "point"), axis, ignored) {
    json_t *values = sy_values_on(runs, axis);
    const size_t count = values && strcmp(axis, "batch") == 0 ? SIZE_MAX : json_object_size(values);
    json_decref(values);
    if (count <= most) continue;
    most = count;
    best = axis;
  }
  return best;
}

// A label shortens paths, so two groups could share one. The later then gets its number too.
static json_t *add_group(json_t *groups, const json_t *summary, const char *axis) {
  sy_text label = {0};
  sy_label_point(summary, axis, &label);
  if (json_object_get(groups, sy_text_string(&label))) {
    sy_text_printf(&label, " (%zu)", json_object_size(groups) + 1);
  }
  json_object_set_new_nocheck(groups, sy_text_string(&label), json_array());
  json_t *group = json_object_get(groups, sy_text_string(&label));
  sy_text_free(&label);
  return group;
}

json_t *sy_group_runs(const json_t *runs, const char *axis, sy_chart *chart) {
  json_t *groups = json_object(), *by_values = json_object();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    json_t *summary = json_array_get(runs, i);
    json_t *others = json_copy(json_object_get(summary, "point"));
    if (axis) json_object_del(others, axis);
    char *values = json_dumps(others, JSON_COMPACT);
    const char *key = values ? values : "";
    if (!json_object_get(by_values, key)) {
      json_object_set(by_values, key, add_group(groups, summary, axis));
    }
    json_array_append(json_object_get(by_values, key), summary);
    free(values);
    json_decref(others);
  }
  json_decref(by_values);
  if (json_object_size(groups) > SY_MAX_SERIES) {
    sy_text_printf(&chart->caption, " These are the first %d of %zu series.", SY_MAX_SERIES,
                   json_object_size(groups));
  }
  return groups;
}
