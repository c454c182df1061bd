// Small additions to Jansson.
#ifndef SY_BASE_JSON_H
#define SY_BASE_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

// Indented, and with reals short enough to read.
#define SY_JSON_FLAGS (JSON_INDENT(2) | JSON_REAL_PRECISION(15))

// A string from any bytes. json_string gives NULL for those that are not UTF-8, as a path may be.
json_t *sy_json_text(const char *string);
json_t *sy_json_text_or_null(const char *string);  // null for NULL and ""
json_t *sy_take_text(sy_text *text);               // and frees the text

// Any fault is the input's, with its line.
sy_status sy_json_read(const char *path, json_t **value, sy_error *error);
// Writes the file whole or not at all.
sy_status sy_json_write(const char *path, const json_t *value, sy_error *error);

// A member by its path, such as "cycles" or "machine.rows". NULL if there is none.
json_t *sy_json_at(const json_t *object, const char *path);
// The same, or "" or 0 if there is none of that type.
const char *sy_json_string_at(const json_t *object, const char *path);
int64_t sy_json_integer_at(const json_t *object, const char *path);
double sy_json_number_at(const json_t *object, const char *path);
bool sy_member_is(const json_t *object, const char *path, const char *string);

// The array under that key, which is added if there is none.
json_t *sy_json_array_for(json_t *object, const char *key);

// Whether it is other than missing, null, false, 0 or empty.
bool sy_json_holds(const json_t *value);

// Loops over an array, and declares `item` for its body.
#define SY_JSON_EACH(item, array)                                                        \
  for (json_t * item, *item##_list = (json_t *)(array); item##_list; item##_list = NULL) \
    for (size_t item##_index = 0; (item = json_array_get(item##_list, item##_index));    \
         item##_index++)

#endif
