// Helpers for the JSON of a case's result and of a summary.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_RESULT_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_RESULT_H

#include <string.h>

#include "base/json.h"
#include "base/text.h"

static inline bool sy_member_is(const json_t *object, const char *key, const char *value) {
  return strcmp(sy_json_string_at(object, key), value) == 0;
}

static inline bool sy_has_status(const json_t *result, const char *status) {
  return sy_member_is(result, "status", status);
}

// Makes a string of the text, and frees the text.
static inline json_t *sy_take_text(sy_text *text) {
  json_t *string = sy_json_text(sy_text_string(text));
  sy_text_free(text);
  return string;
}

#endif
