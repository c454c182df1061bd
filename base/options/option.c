// Reads options' values, strictly and whatever the locale.
#include "base/options/option.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"

static sy_status parse_integer(const sy_option *option, const char *text, int64_t *value,
                               sy_error *error) {
  long double real = 0;
  const bool numeric = sy_parse_real(text, &real);
  const char *point = strchr(text, '.');
  if (numeric && point && strlen(point) == 4 && strspn(point + 1, "0123456789") == 3) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "'%s' is not a whole number: its point may mark decimals or thousands", text);
  }
  if (!numeric || real != floorl(real)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a whole number", text);
  }
  // Plain digits are read as an integer, since a long double may have fewer than 64 bits.
  const bool plain = sy_parse_integer(text, value), fits = plain || fabsl(real) < 0x1p63L;
  if (fits && !plain) *value = (int64_t)real;
  if (fits && *value >= option->low && *value <= option->high) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s is out of range: it must be %" PRId64 " to %" PRId64,
                 text, option->low, option->high);
}

static sy_status parse_real(const sy_option *option, const char *text, int64_t *value,
                            sy_error *error) {
  long double real = 0;
  if (!sy_parse_real(text, &real)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a number, such as 8 or 34.1", text);
  }
  const bool fits = fabsl(real * SY_REAL_ONE) < 0x1p62L;
  if (fits) *value = llroundl(real * SY_REAL_ONE);
  if (fits && *value >= option->low && *value <= option->high) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s is out of range: it must be %.12g to %.12g", text,
                 (double)option->low / SY_REAL_ONE, (double)option->high / SY_REAL_ONE);
}

static sy_status parse_choice(const sy_option *option, const char *text, int64_t *index,
                              sy_error *error) {
  const char *meant = sy_is_one_of(text, "true|yes")   ? "on"
                      : sy_is_one_of(text, "false|no") ? "off"
                                                       : text;
  const char *word = option->form;
  if (!sy_is_one_of(meant, word)) meant = text;
  for (*index = 0; *word != '\0'; ++*index) {
    const size_t length = strcspn(word, "|");
    if (strlen(meant) == length && strncasecmp(word, meant, length) == 0) return SY_OK;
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
  parsed.is_path = option->kind == SY_OPTION_PATH ||
                   (option->kind == SY_OPTION_INTEGER_OR_PATH && !sy_parse_real(text, NULL));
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

sy_status sy_option_blame(const sy_option *option, sy_status status, sy_error *error) {
  return sy_fail(error, status, "%s%s: %s", option->positional ? "" : "--",
                 option->positional ? option->form : option->name, error->message);
}

sy_cell sy_option_key(const sy_option *option) {
  sy_cell key = sy_printable(option->name);
  for (char *dash; (dash = strchr(key.text, '-'));) *dash = '_';
  return key;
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
    SY_AUTO(sy_text) word = {0};
    sy_option_format(option, value->number, &word);
    return json_string(sy_text_string(&word));
  }
  if (option->kind != SY_OPTION_REAL) return json_integer(value->number);
  if (value->number % SY_REAL_ONE == 0) return json_integer(value->number / SY_REAL_ONE);
  return json_real((double)value->number / SY_REAL_ONE);
}
