// Splits comma lists, and counts through their combinations.
#include "harness/campaigns/sweep/axes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/json.h"
#include "harness/machine/file.h"

static bool is(const sy_option *option, const char *name) {
  return strcmp(option->name, name) == 0;
}

// A file whose name holds a comma is no list.
static bool is_list(const sy_argument *argument) {
  const sy_option *option = argument->option;
  if (option->kind == SY_OPTION_TEXT) return is(option, "array") || is(option, "set");
  if (option->kind == SY_OPTION_FLAG || is(option, "rtl")) return false;
  return !sy_is_file(argument->text) && !sy_is_directory(argument->text);
}

static void name_axis(const sy_argument *argument, sy_axis *axis) {
  const sy_option *named = argument->option;
  const char *equals = strchr(argument->text, '=');
  if (is(named, "set") && equals) {
    axis->prefix = (size_t)(equals - argument->text) + 1;
    snprintf(axis->name, sizeof axis->name, "%.*s", (int)axis->prefix - 1, argument->text);
    const sy_setting setting = sy_setting_find(axis->name);
    if (setting == SY_SETTING_COUNT) return;
    named = &sy_setting_options[setting];
  }
  snprintf(axis->name, sizeof axis->name, "%.63s", sy_option_key(named).text);
}

static void split(const sy_argument *argument, sy_axis *axis) {
  const bool list = is_list(argument);
  for (const char *value = argument->text + axis->prefix;; value += strspn(value, " ")) {
    const size_t length = strcspn(value, list ? "," : "");
    sy_strings_add(&axis->texts, "%.*s%.*s", (int)axis->prefix, argument->text, (int)length, value);
    if (value[length] == '\0') return;
    value += length + 1;
  }
}

static sy_status check_value(const sy_option *option, const char *text, const char *data_dir,
                             sy_notices notices, sy_error *error) {
  sy_option_value value;
  sy_settings settings = {0};
  sy_status status = sy_option_parse(option, text, &value, error);
  if (status == SY_OK && (is(option, "machine") || is(option, "ffn-machine"))) {
    return sy_settings_load(&settings, text, data_dir, notices, error);
  }
  if (status == SY_OK && is(option, "array"))
    status = sy_settings_set(&settings, "array", text, error);
  if (status == SY_OK && is(option, "set")) status = sy_settings_assign(&settings, text, error);
  return status == SY_OK ? SY_OK : sy_option_blame(option, status, error);
}

static void drop_replaced(sy_axes *axes, const sy_axis *later) {
  if (later->option->repeats && later->prefix == 0) return;
  size_t kept = 0;
  for (size_t i = 0; i < axes->axes.count; i++) {
    sy_axis *axis = &axes->axes.items[i];
    if (strcmp(axis->name, later->name) == 0) {
      sy_strings_free(&axis->texts);
    } else {
      axes->axes.items[kept++] = *axis;
    }
  }
  axes->axes.count = kept;
}

sy_status sy_axes_read(const sy_arguments *arguments, const char *data_dir, sy_notices notices,
                       sy_axes *axes, sy_error *error) {
  for (size_t i = 0; i < arguments->count; i++) {
    sy_axis axis = {.option = arguments->items[i].option};
    name_axis(&arguments->items[i], &axis);
    drop_replaced(axes, &axis);
    SY_TRY(SY_PUSH(&axes->axes, axis, error));
    split(&arguments->items[i], &axes->axes.items[axes->axes.count - 1]);
  }
  axes->points = 1;
  for (size_t i = 0; i < axes->axes.count; i++) {
    const sy_axis *axis = &axes->axes.items[i];
    SY_TRY(sy_strings_status(&axis->texts, error));
    axes->points *= axis->texts.count;
    if (axes->points > SY_MAX_POINTS) {
      return sy_fail(error, SY_ERROR_INPUT, "a sweep has at most %d points", SY_MAX_POINTS);
    }
    for (size_t v = 0; v < axis->texts.count; v++) {
      SY_TRY(check_value(axis->option, axis->texts.items[v], data_dir, notices, error));
    }
  }
  return SY_OK;
}

void sy_axes_free(sy_axes *axes) {
  for (size_t i = 0; i < axes->axes.count; i++) sy_strings_free(&axes->axes.items[i].texts);
  free(axes->axes.items);
  *axes = (sy_axes){0};
}

static const char *text_at(const sy_axes *axes, size_t axis, size_t point) {
  for (size_t i = axis + 1; i < axes->axes.count; i++) point /= axes->axes.items[i].texts.count;
  const sy_strings *texts = &axes->axes.items[axis].texts;
  return texts->items[point % texts->count];
}

sy_status sy_axes_arguments(const sy_axes *axes, size_t point, sy_arguments *arguments,
                            sy_error *error) {
  for (size_t i = 0; i < axes->axes.count; i++) {
    const sy_argument argument = {axes->axes.items[i].option, text_at(axes, i, point)};
    SY_TRY(SY_PUSH(arguments, argument, error));
  }
  return SY_OK;
}

json_t *sy_axes_point_json(const sy_axes *axes, size_t point) {
  json_t *values = json_object();
  for (size_t i = 0; i < axes->axes.count; i++) {
    const sy_axis *axis = &axes->axes.items[i];
    if (axis->texts.count == 1) continue;
    json_object_set_new(values, axis->name, sy_json_text(text_at(axes, i, point) + axis->prefix));
  }
  return values;
}

static uint64_t hash_file(const char *path) {
  FILE *stream = fopen(path, "rb");
  if (!stream) return 0;
  uint64_t hash = 0;
  char block[1 << 16];
  for (size_t count = sizeof block; count == sizeof block;) {
    count = fread(block, 1, sizeof block, stream);
    hash = XXH64(block, count, hash);
  }
  fclose(stream);
  return hash;
}

json_t *sy_axes_request_json(const sy_axes *axes) {
  json_t *request = json_object(), *order = json_array();
  for (size_t i = 0; i < axes->axes.count; i++) {
    const sy_axis *axis = &axes->axes.items[i];
    if (is(axis->option, "rtl")) continue;
    // Stored points are priced again. A list of costs still numbers the points.
    if (axis->texts.count == 1 && sy_setting_is_cost(sy_setting_find(axis->name))) continue;
    json_t *values = sy_json_array_for(request, axis->name);
    for (size_t v = 0; v < axis->texts.count; v++) {
      const char *value = axis->texts.items[v] + axis->prefix;
      json_array_append_new(values, sy_json_text(value));
      if (axis->option->kind != SY_OPTION_PATH && axis->option->kind != SY_OPTION_INTEGER_OR_PATH)
        continue;
      if (sy_is_file(value))
        json_array_append_new(values, json_sprintf("%016" PRIx64, hash_file(value)));
    }
    // Later arguments win, and the lists' order numbers the points.
    const bool overrides = axis->prefix > 0 || is(axis->option, "array");
    if (axis->texts.count > 1 || overrides) json_array_append_new(order, sy_json_text(axis->name));
  }
  json_object_set_new(request, "the order of its options", order);
  return request;
}
