#include "harness/report/page/plot.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "harness/report/page/views.h"

bool sy_value_on(const json_t *summary, const char *axis, double *value) {
  const char *text = sy_json_string_at(json_object_get(summary, "point"), axis);
  char *end = NULL;
  *value = strtod(text, &end);
  return end != text && *end == '\0' && isfinite(*value);
}

json_t *sy_values_on(const json_t *runs, const char *axis) {
  json_t *values = json_array(), *seen = json_object();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    double value = 0;
    if (!sy_value_on(json_array_get(runs, i), axis, &value)) {
      json_array_clear(values);
      break;
    }
    char key[32];
    snprintf(key, sizeof key, "%.9g", value);
    if (!json_object_get(seen, key)) json_array_append_new(values, json_real(value));
    json_object_set_new(seen, key, json_true());
  }
  json_decref(seen);
  return values;
}

const char *sy_main_axis(const json_t *runs) {
  const char *best = NULL, *axis = NULL;
  size_t most = 0;
  json_t *ignored = NULL;
  json_object_foreach(json_object_get(json_array_get(runs, 0), "point"), axis, ignored) {
    json_t *values = sy_values_on(runs, axis);
    size_t count = json_array_size(values);
    json_decref(values);
    if (count > 0 && strcmp(axis, "batch") == 0) count = SIZE_MAX;
    if (count <= most) continue;
    most = count;
    best = axis;
  }
  return best;
}

// A label shortens paths, so two groups could share one. The later then gets its number too.
static json_t *add_group(json_t *groups, const json_t *summary, const char *axis) {
  json_t *label = sy_view_label(summary, axis), *group = json_array();
  json_t *numbered =
      json_sprintf("%s (%zu)", json_string_value(label), json_object_size(groups) + 1);
  const bool taken = json_object_get(groups, json_string_value(label)) != NULL;
  json_object_set(groups, json_string_value(taken ? numbered : label), group);
  json_decref(label);
  json_decref(numbered);
  return group;
}

json_t *sy_group_runs(const json_t *runs, const char *axis) {
  json_t *groups = json_object(), *by_values = json_object();
  for (size_t i = 0; i < json_array_size(runs); i++) {
    json_t *summary = json_array_get(runs, i);
    json_t *others = json_copy(json_object_get(summary, "point"));
    if (axis) json_object_del(others, axis);
    char *values = json_dumps(others, JSON_COMPACT);
    const char *key = values ? values : "";
    if (!json_object_get(by_values, key))
      json_object_set_new(by_values, key, add_group(groups, summary, axis));
    json_array_append(json_object_get(by_values, key), summary);
    free(values);
    json_decref(others);
  }
  json_decref(by_values);
  return groups;
}

json_t *sy_plot_series(json_t *groups, sy_locator locate, const void *context, bool joined) {
  double least_x = INFINITY, most_x = -INFINITY, least_y = INFINITY, most_y = -INFINITY;
  json_t *series = json_array(), *items = NULL;
  const char *label = NULL;
  int index = 0;
  json_object_foreach(groups, label, items) {
    if (index == SY_MAX_SERIES) break;
    json_t *points = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
      double x = 0, y = 0;
      if (!locate(json_array_get(items, i), context, &x, &y)) continue;
      size_t at = json_array_size(points);
      while (joined && at > 0 && sy_json_number_at(json_array_get(points, at - 1), "x") > x) at--;
      json_array_insert_new(points, at, json_pack("{sfsf}", "x", x, "y", y));
      least_x = fmin(least_x, x);
      most_x = fmax(most_x, x);
      least_y = fmin(least_y, y);
      most_y = fmax(most_y, y);
    }
    json_array_append_new(series, json_pack("{sssisbso}", "label", label, "index", index++,
                                            "joined", joined, "points", points));
  }
  if (least_x > most_x) {
    json_decref(series);
    return NULL;
  }
  const int all = (int)json_object_size(groups);
  return json_pack("{sosisfsfsfsf}", "series", series, "cut_from", all > index ? all : 0, "least_x",
                   least_x, "most_x", most_x, "least_y", least_y, "most_y", most_y);
}
