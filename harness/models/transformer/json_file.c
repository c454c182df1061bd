#include "harness/models/transformer/json_file.h"

#include <string.h>

#include "base/text_file.h"

sy_status sy_refuse_lfs_pointer(const char *path, const char *bytes, size_t count,
                                sy_error *error) {
  static const char start[] = "version https://git-lfs";
  if (count < strlen(start) || memcmp(bytes, start, strlen(start)) != 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s: this is a Git LFS pointer, not the file itself. Run `git lfs pull`", path);
}

sy_status sy_parse_json_object(const char *path, const char *bytes, size_t count, json_t **object,
                               sy_error *error) {
  *object = NULL;
  SY_TRY(sy_refuse_lfs_pointer(path, bytes, count, error));
  json_error_t fault;
  *object = json_loadb(bytes, count, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
  if (*object == NULL) {
    return sy_fail(error, SY_ERROR_INPUT, "%s:%d: not valid JSON: %s", path, fault.line,
                   fault.text);
  }
  if (json_is_object(*object)) return SY_OK;
  json_decref(*object);
  *object = NULL;
  return sy_fail(error, SY_ERROR_INPUT, "%s: expected a JSON object, and found a list", path);
}

sy_status sy_read_json_object(const char *path, json_t **object, sy_error *error) {
  sy_text text = {0};
  *object = NULL;
  sy_status status = sy_read_text(path, &text, error);
  if (status == SY_OK)
    status = sy_parse_json_object(path, sy_text_string(&text), text.length, object, error);
  sy_text_free(&text);
  return status;
}
