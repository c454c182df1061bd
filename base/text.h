// Strings that grow, and strict conversions from text.
#ifndef SY_BASE_TEXT_H
#define SY_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

// Starts as {0}. Running out of memory is remembered, so check once, with sy_text_status.
typedef struct {
  char *data;  // NULL, or terminated by a zero byte
  size_t length, capacity;
  bool failed;
} sy_text;

void sy_text_append(sy_text *text, const char *bytes, size_t count);
void sy_text_printf(sy_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Appends a word so that a POSIX shell reads it back unchanged. A plain word gets no quotes.
void sy_text_quote(sy_text *text, const char *word);
const char *sy_text_string(const sy_text *text);  // never NULL
sy_status sy_text_status(const sy_text *text, sy_error *error);
void sy_text_free(sy_text *text);  // leaves it empty, and ready for use

// A list of strings that it owns. Starts as {0}, and remembers running out of memory.
typedef struct {
  char **items;  // NULL, or terminated by NULL: it can serve as an argument list
  size_t count, capacity;
  bool failed;
} sy_strings;

void sy_strings_add(sy_strings *list, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void sy_strings_add_all(sy_strings *list, char *const *strings, size_t count);
// Adds each of the words that white space separates.
void sy_strings_add_words(sy_strings *list, const char *words);
bool sy_strings_contain(const sy_strings *list, const char *string);
sy_status sy_strings_status(const sy_strings *list, sy_error *error);
void sy_strings_free(sy_strings *list);

// Accepts an optional minus sign and decimal digits that fit int64, and nothing else.
bool sy_parse_integer(const char *string, int64_t *value);

// The same within a range. The message of a failure calls the value `what`.
sy_status sy_parse_bounded(const char *string, int64_t low, int64_t high, const char *what,
                           int64_t *value, sy_error *error);

// Accepts a decimal number such as -3, 2.5 or 1e6, whatever the locale. `value` may be NULL.
bool sy_parse_real(const char *string, long double *value);

// Both take words such as "yes|no", and ignore case. The second looks inside the string.
bool sy_is_one_of(const char *string, const char *words);
bool sy_mentions(const char *string, const char *words);

bool sy_starts_with(const char *string, const char *prefix);
bool sy_ends_with(const char *string, const char *suffix);

#endif
