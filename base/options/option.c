// Reads options' values, strictly and whatever the locale.
#include "base/options/option.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"

#define DIGITS "0123456789"

// Reads [sign] digits [. digits] [e [sign] digits] as digits * 10^exponent. Digits beyond the
// range of `digits` only move the exponent, and set `inexact` unless they are zeros.
typedef struct {
  bool negative, inexact;
  uint64_t digits;
  long exponent;
} decimal;

static const char *read_digits(const char *text, bool fraction, decimal *number) {
  for (; isdigit((unsigned char)*text); text++) {
    const uint64_t digit = (uint64_t)(*text - '0');
    if (number->digits <= (UINT64_MAX - 9) / 10) {
      number->digits = number->digits * 10 + digit;
      if (fraction) number->exponent--;
    } else {
      if (digit != 0) number->inexact = true;
      if (!fraction) number->exponent++;
    }
  }
  return text;
}

static bool read_decimal(const char *text, decimal *number) {
  *number = (decimal){.negative = *text == '-'};
  if (*text == '-' || *text == '+') text++;
  if (!isdigit((unsigned char)text[*text == '.'])) return false;
  text = read_digits(text, false, number);
  if (*text == '.') text = read_digits(text + 1, true, number);
  if (*text != 'e' && *text != 'E') return *text == '\0';
  const char *digits = text + 1 + (text[1] == '-' || text[1] == '+');
  const size_t length = strspn(digits, DIGITS);
  if (length == 0 || length > 4 || digits[length] != '\0') return false;
  number->exponent += strtol(text + 1, NULL, 10);
  return true;
}

// Rounds number * 10^places to an integer. Returns false if that overflows.
static bool scale(decimal *number, long places, int64_t *result) {
  uint64_t last = 0;
  for (number->exponent += places; number->exponent < 0; number->exponent++) {
    last = number->digits % 10;
    number->digits /= 10;
    if (last != 0) number->inexact = true;
  }
  if (last >= 5) number->digits++;
  for (; number->exponent > 0; number->exponent--) {
    if (number->digits > INT64_MAX / 10) return false;
    number->digits *= 10;
  }
  if (number->digits > INT64_MAX) return false;
  *result = number->negative ? -(int64_t)number->digits : (int64_t)number->digits;
  return true;
}

static sy_status parse_integer(const sy_option *option, const char *text, int64_t *value,
                               sy_error *error) {
  decimal number;
  const bool numeric = read_decimal(text, &number);
  const bool fits = numeric && scale(&number, 0, value);
  // "1.000" is one to some readers and a thousand to others.
  const char *point = strchr(text, '.');
  const bool ambiguous = point != NULL && strspn(point + 1, DIGITS) == 3 && point[4] == '\0';
  if (!numeric || ambiguous || (fits && number.inexact)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a whole number", text);
  }
  if (!fits || *value < option->low || *value > option->high) {
    return sy_fail(error, SY_ERROR_INPUT, "%s is out of range: it must be %" PRId64 " to %" PRId64,
                   text, option->low, option->high);
  }
  return SY_OK;
}

static sy_status parse_real(const sy_option *option, const char *text, int64_t *value,
                            sy_error *error) {
  decimal number;
  if (!read_decimal(text, &number)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a number, such as 8 or 34.1", text);
  }
  if (!scale(&number, lround(log10(SY_REAL_ONE)), value) || *value < option->low ||
      *value > option->high) {
    return sy_fail(error, SY_ERROR_INPUT, "%s is out of range: it must be %.12g to %.12g", text,
                   (double)option->low / SY_REAL_ONE, (double)option->high / SY_REAL_ONE);
  }
  return SY_OK;
}

static sy_status parse_choice(const sy_option *option, const char *text, int64_t *index,
                              sy_error *error) {
  const char *word = option->form;
  for (*index = 0; *word != '\0'; ++*index) {
    const size_t length = strcspn(word, "|");
    if (strlen(text) == length && strncasecmp(word, text, length) == 0) return SY_OK;
    word += length + (word[length] == '|');
  }
  return sy_fail(error, SY_ERROR_INPUT, "'%s' is not one of %s", text, option->form);
}

sy_status sy_option_parse(const sy_option *option, const char *text, sy_option_value *value,
                          sy_error *error) {
  if (option->kind == SY_OPTION_FLAG) {
    *value = (sy_option_value){.text = "", .number = 1, .given = true};
    return SY_OK;
  }
  if (*text == '\0') return sy_fail(error, SY_ERROR_INPUT, "the value is empty");
  sy_option_value parsed = {.text = text, .given = true};
  decimal ignored;
  parsed.is_path = option->kind == SY_OPTION_PATH ||
                   (option->kind == SY_OPTION_INTEGER_OR_PATH && !read_decimal(text, &ignored));
  if (option->kind == SY_OPTION_REAL) {
    SY_TRY(parse_real(option, text, &parsed.number, error));
  } else if (option->kind == SY_OPTION_CHOICE) {
    SY_TRY(parse_choice(option, text, &parsed.number, error));
  } else if (option->kind != SY_OPTION_TEXT && !parsed.is_path) {
    SY_TRY(parse_integer(option, text, &parsed.number, error));
  }
  *value = parsed;
  return SY_OK;
}

void sy_options_reset(const sy_option *options, size_t count, sy_option_value *values) {
  for (size_t i = 0; i < count; i++) {
    sy_error ignored;  // a test checks every table's defaults
    values[i] = (sy_option_value){0};
    if (options[i].fallback == NULL) continue;
    sy_option_parse(&options[i], options[i].fallback, &values[i], &ignored);
    values[i].given = false;
  }
}

size_t sy_options_find(const sy_option *options, size_t count, const char *name) {
  size_t i = 0;
  while (i < count && strcmp(options[i].name, name) != 0) i++;
  return i;
}

void sy_option_format(const sy_option *option, int64_t number, sy_text *text) {
  if (option->kind == SY_OPTION_CHOICE) {
    const char *word = option->form;
    for (; number > 0 && strchr(word, '|'); number--) word = strchr(word, '|') + 1;
    sy_text_append(text, word, strcspn(word, "|"));
  } else if (option->kind == SY_OPTION_REAL) {
    sy_text_printf(text, "%.15g", (double)number / SY_REAL_ONE);
  } else {
    sy_text_printf(text, "%" PRId64, number);
  }
}

json_t *sy_option_json(const sy_option *option, const sy_option_value *value) {
  if (option->kind == SY_OPTION_FLAG) return json_boolean(value->number);
  if (!value->text) return json_null();
  if (value->is_path || option->kind == SY_OPTION_TEXT) return sy_json_text(value->text);
  if (option->kind == SY_OPTION_CHOICE) {
    sy_text word = {0};
    sy_option_format(option, value->number, &word);
    json_t *string = json_string(sy_text_string(&word));
    sy_text_free(&word);
    return string;
  }
  if (option->kind != SY_OPTION_REAL) return json_integer(value->number);
  if (value->number % SY_REAL_ONE == 0) return json_integer(value->number / SY_REAL_ONE);
  return json_real((double)value->number / SY_REAL_ONE);
}
