#include "harness/models/transformer/json_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text_file.h"

sy_status sy_refuse_lfs_pointer(const char *path, const char *bytes, size_t count,
                                sy_error *error) {
  static const char start[] = "version https://git-lfs";
  if (count < strlen(start) || memcmp(bytes, start, strlen(start)) != 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s: this is a Git LFS pointer, not the file itself. Run `git lfs pull`", path);
}

// Copies a bare word, such as a number or `true`, in a form that Jansson can hold.
static size_t copy_word(const char *word, sy_text *out) {
  const size_t length = strspn(word, "+-.0123456789EINaefinty");
  if (length == 0) return 0;
  char *end;
  const bool finite = isfinite(strtod(word, &end)) || end != word + length;
  const bool beyond_int64 = length > 18 && strspn(word, "-0123456789") == length;
  sy_text_printf(out, !finite ? "\"%.*s\"" : beyond_int64 ? "%.*s.0" : "%.*s", (int)length, word);
  return length;
}

// Python writes these files, and Jansson has no option for three things that it allows. Infinity
// and NaN become strings, a huge integer a real, and \u0000 the noncharacter \uffff.
static void from_python(const char *bytes, size_t count, sy_text *out) {
  bool quoted = false;
  size_t at = sy_starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0;
  while (at < count) {
    const char *here = bytes + at;
    size_t length = quoted ? 0 : copy_word(here, out);
    if (length == 0) {
      const bool zero = strncmp(here, "\\u0000", 6) == 0;
      length = zero ? 6 : *here == '\\' ? 2 : 1;
      quoted ^= *here == '"';
      sy_text_append(out, zero ? "\\uffff" : here, length);
    }
    at += length;
  }
}

sy_status sy_parse_json_object(const char *path, const char *bytes, size_t count, json_t **object,
                               sy_error *error) {
  *object = NULL;
  SY_TRY(sy_refuse_lfs_pointer(path, bytes, count, error));
  json_error_t fault;
  SY_AUTO(sy_text) text = {0};
  from_python(bytes, count, &text);
  SY_TRY(sy_text_status(&text, error));
  json_auto_t *value =
      json_loadb(sy_text_string(&text), text.length, JSON_REJECT_DUPLICATES, &fault);
  if (value == NULL) {
    return sy_fail(error, SY_ERROR_INPUT, "%s:%d: not valid JSON: %s", path, fault.line,
                   fault.text);
  }
  *object = json_is_object(value) ? json_incref(value) : NULL;
  if (*object != NULL) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s: expected a JSON object, and found a list", path);
}

sy_status sy_read_json_object(const char *path, json_t **object, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  *object = NULL;
  SY_TRY(sy_read_text(path, &text, error));
  return sy_parse_json_object(path, sy_text_string(&text), text.length, object, error);
}
