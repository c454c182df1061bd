#include "base/json.h"

#include <string.h>

#include "base/files.h"
#include "base/text_file.h"

json_t *sy_json_text(const char *string) {
  json_t *value = json_string(string);
  if (value) return value;
  SY_AUTO(sy_text) valid = {0};
  sy_text_append_utf8(&valid, string);
  return valid.failed ? NULL : json_string(sy_text_string(&valid));
}

json_t *sy_json_text_or_null(const char *string) {
  return string && string[0] ? sy_json_text(string) : json_null();
}

json_t *sy_take_text(sy_text *text) {
  json_t *string = sy_json_text(sy_text_string(text));
  sy_text_free(text);
  return string;
}

sy_status sy_json_read(const char *path, json_t **value, sy_error *error) {
  json_error_t cause;
  *value = json_load_file(path, 0, &cause);
  if (*value) return SY_OK;
  if (cause.line < 1) return sy_fail(error, SY_ERROR_INPUT, "%s", cause.text);
  return sy_fail(error, SY_ERROR_INPUT, "%s:%d: %s", path, cause.line, cause.text);
}

sy_status sy_json_write(const char *path, const json_t *value, sy_error *error) {
  sy_output output;
  SY_TRY(sy_output_open(&output, path, error));
  if (json_dumpf(value, output.stream, SY_JSON_FLAGS) != 0 && !ferror(output.stream)) {
    sy_output_discard(&output);
    return sy_out_of_memory(error);
  }
  fputc('\n', output.stream);
  return sy_output_commit(&output, error);
}

json_t *sy_json_at(const json_t *object, const char *path) {
  for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)(dot - path), path);
    object = json_object_get(object, key);
  }
  return json_object_get(object, path);
}

const char *sy_json_string_at(const json_t *object, const char *path) {
  const char *string = json_string_value(sy_json_at(object, path));
  return string ? string : "";
}

int64_t sy_json_integer_at(const json_t *object, const char *path) {
  return json_integer_value(sy_json_at(object, path));
}

double sy_json_number_at(const json_t *object, const char *path) {
  return json_number_value(sy_json_at(object, path));
}

bool sy_member_is(const json_t *object, const char *path, const char *string) {
  return strcmp(sy_json_string_at(object, path), string) == 0;
}

json_t *sy_json_array_for(json_t *object, const char *key) {
  if (!json_object_get(object, key)) json_object_set_new(object, key, json_array());
  return json_object_get(object, key);
}

bool sy_json_holds(const json_t *value) {
  return json_is_true(value) || json_number_value(value) != 0 || json_string_length(value) > 0 ||
         json_array_size(value) > 0 || json_object_size(value) > 0;
}
