// Strings that grow, and strict conversions from text.
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool make_room(sy_text *text, size_t more) {
  sy_error ignored;
  const size_t needed = text->length + more + 1;
  text->failed |= sy_reserve((void *)&text->data, &text->capacity, needed, 1, &ignored) != SY_OK;
  return !text->failed;
}

void sy_text_append(sy_text *text, const char *bytes, size_t count) {
  if (!make_room(text, count)) return;
  if (count > 0) memcpy(text->data + text->length, bytes, count);
  text->length += count;
  text->data[text->length] = '\0';
}

__attribute__((format(printf, 2, 0))) static void append_formatted(sy_text *text,
                                                                   const char *format,
                                                                   va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  const int length = vsnprintf(NULL, 0, format, copy);
  va_end(copy);
  if (length < 0) text->failed = true;
  if (!make_room(text, (size_t)length)) return;
  vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
  text->length += (size_t)length;
}

void sy_text_printf(sy_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_formatted(text, format, arguments);
  va_end(arguments);
}

void sy_text_quote(sy_text *text, const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
    sy_text_append(text, word, strlen(word));
    return;
  }
  sy_text_append(text, "'", 1);
  for (; *word; word++) sy_text_printf(text, *word == '\'' ? "'\\%c'" : "%c", *word);
  sy_text_append(text, "'", 1);
}

const char *sy_text_string(const sy_text *text) { return text->data ? text->data : ""; }

sy_status sy_text_status(const sy_text *text, sy_error *error) {
  return text->failed ? sy_out_of_memory(error) : SY_OK;
}

void sy_text_free(sy_text *text) {
  free(text->data);
  *text = (sy_text){0};
}

void sy_strings_add(sy_strings *list, const char *format, ...) {
  sy_text text = {0};
  va_list arguments;
  va_start(arguments, format);
  append_formatted(&text, format, arguments);
  va_end(arguments);
  sy_error ignored;
  if (text.failed || SY_RESERVE(list, list->count + 2, &ignored) != SY_OK) {
    list->failed = true;
    sy_text_free(&text);
    return;
  }
  list->items[list->count++] = text.data;
  list->items[list->count] = NULL;
}

void sy_strings_add_all(sy_strings *list, char *const *strings, size_t count) {
  for (size_t i = 0; i < count; i++) sy_strings_add(list, "%s", strings[i]);
}

void sy_strings_add_words(sy_strings *list, const char *words) {
  static const char blanks[] = " \t\r\n";
  for (words += strspn(words, blanks); *words; words += strspn(words, blanks)) {
    const size_t length = strcspn(words, blanks);
    sy_strings_add(list, "%.*s", (int)length, words);
    words += length;
  }
}

bool sy_strings_contain(const sy_strings *list, const char *string) {
  for (size_t i = 0; i < list->count; i++) {
    if (strcmp(list->items[i], string) == 0) return true;
  }
  return false;
}

sy_status sy_strings_status(const sy_strings *list, sy_error *error) {
  return list->failed ? sy_out_of_memory(error) : SY_OK;
}

void sy_strings_free(sy_strings *list) {
  for (size_t i = 0; i < list->count; i++) free(list->items[i]);
  free((void *)list->items);
  *list = (sy_strings){0};
}

bool sy_parse_integer(const char *string, int64_t *value) {
  const char *digits = string + (string[0] == '-');
  if (digits[0] == '\0' || digits[strspn(digits, "0123456789")] != '\0') return false;
  errno = 0;
  const long long parsed = strtoll(string, NULL, 10);
  if (errno != 0) return false;
  *value = parsed;
  return true;
}

sy_status sy_parse_bounded(const char *string, int64_t low, int64_t high, const char *what,
                           int64_t *value, sy_error *error) {
  int64_t parsed = 0;
  if (!sy_parse_integer(string, &parsed) || parsed < low || parsed > high) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", what, low,
                   high, string);
  }
  *value = parsed;
  return SY_OK;
}

bool sy_parse_real(const char *string, long double *value) {
  // strtold also reads blanks, hexadecimal, infinity and NaN, and wants the locale's point.
  char copy[512], *end = NULL;
  const bool typeset = sy_starts_with(string, "\u2212");  // the minus sign of printed text
  const int length =
      snprintf(copy, sizeof copy, "%s%s", typeset ? "-" : "", string + (typeset ? 3 : 0));
  if (length == 0 || strspn(copy, "0123456789+-.eE") != (size_t)length) return false;
  char *point = strchr(copy, '.');
  if (point) *point = *localeconv()->decimal_point;
  const long double parsed = strtold(copy, &end);
  if (value) *value = parsed;
  return *end == '\0';
}

static bool starts_with_one_of(const char *string, const char *words, bool whole) {
  for (size_t length = 0; *words; words += length + (words[length] == '|')) {
    length = strcspn(words, "|");
    if (strncasecmp(string, words, length) == 0 && (!whole || !string[length])) return true;
  }
  return false;
}

bool sy_is_one_of(const char *string, const char *words) {
  return starts_with_one_of(string, words, true);
}

bool sy_mentions(const char *string, const char *words) {
  while (*string && !starts_with_one_of(string, words, false)) string++;
  return *string != '\0';
}

bool sy_starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool sy_ends_with(const char *string, const char *suffix) {
  const size_t length = strlen(string), tail = strlen(suffix);
  return length >= tail && strcmp(string + length - tail, suffix) == 0;
}
