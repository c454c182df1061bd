// Splits a command line with getopt_long, and reads the values.
#include "base/options/arguments.h"

#include <getopt.h>
#include <string.h>

#define MAX_KNOWN (8 * SY_MAX_OPTIONS)
#define FIRST_CODE 256  // getopt_long returns this plus the index of a long option
#define POSITIONAL 1    // and this for a word that is no option

typedef struct {
  const sy_option *named[MAX_KNOWN], *positional[MAX_KNOWN];
  struct option long_options[MAX_KNOWN + 1];
  size_t named_count, positional_count, positionals_seen;
} known_options;

static void learn(known_options *known, const sy_option *option) {
  if (known->named_count + known->positional_count == MAX_KNOWN) return;
  if (option->positional) {
    known->positional[known->positional_count++] = option;
    return;
  }
  const size_t i = known->named_count++;
  known->named[i] = option;
  known->long_options[i] = (struct option){
      option->name, option->kind == SY_OPTION_FLAG ? no_argument : required_argument, NULL,
      FIRST_CODE + (int)i};
}

static size_t name_length(const char *word) { return strcspn(word, "="); }

static bool spelled_out(const char *word, const sy_option *option) {
  const size_t length = strlen(option->name);
  return name_length(word) == length + 2 && strncmp(word + 2, option->name, length) == 0;
}

static sy_status unknown_option(const known_options *known, const char *word, sy_error *error) {
  const char *name = word + strspn(word, "-");
  SY_AUTO(sy_text) hint = {0};
  for (size_t i = 0; i < known->named_count; i++) {
    if (strncmp(known->named[i]->name, name, name_length(name)) != 0) continue;
    sy_text_printf(&hint, "%s --%s", hint.length ? " or" : ". Did you mean", known->named[i]->name);
  }
  return sy_fail(error, SY_ERROR_INPUT, "unknown option %.*s%s%s", (int)name_length(word), word,
                 sy_text_string(&hint), hint.length ? "?" : "");
}

static sy_status add_positional(known_options *known, const char *word, sy_arguments *arguments,
                                sy_error *error) {
  size_t i = known->positionals_seen++;
  if (i >= known->positional_count) {
    i = known->positional_count - 1;
    if (known->positional_count == 0 || !known->positional[i]->repeats) {
      return sy_fail(error, SY_ERROR_INPUT, "unexpected argument '%s'", word);
    }
  }
  return SY_PUSH(arguments, ((sy_argument){known->positional[i], word}), error);
}

// `code` is what getopt_long made of `word`.
static sy_status add_named(const known_options *known, int code, const char *word,
                           sy_arguments *arguments, sy_error *error) {
  const int index = (code >= FIRST_CODE ? code : optopt) - FIRST_CODE;
  if (index < 0 || !spelled_out(word, known->named[index])) {
    return unknown_option(known, word, error);
  }
  const sy_option *option = known->named[index];
  if (code == '?') return sy_fail(error, SY_ERROR_INPUT, "--%s takes no value", option->name);
  // `--out --json` has lost its value, and does not name a folder.
  if (code == ':' || (optarg && !strchr(word, '=') && sy_starts_with(optarg, "--"))) {
    return sy_fail(error, SY_ERROR_INPUT, "--%s needs a value: %s", option->name, option->form);
  }
  return SY_PUSH(arguments, ((sy_argument){option, optarg ? optarg : ""}), error);
}

sy_status sy_arguments_split(int count, char *const *words, const sy_option_table *const *tables,
                             sy_arguments *arguments, sy_error *error) {
  known_options known = {0};
  for (; *tables; tables++) {
    for (size_t i = 0; i < (*tables)->count; i++) learn(&known, &(*tables)->options[i]);
  }
  optind = 0;  // starts afresh
  for (;;) {
    const int at = optind > 0 ? optind : 1;
    optarg = NULL;
    const int code = getopt_long(count, words, "-:", known.long_options, NULL);
    if (code == -1) break;
    SY_TRY(code == POSITIONAL ? add_positional(&known, optarg, arguments, error)
                              : add_named(&known, code, words[at], arguments, error));
  }
  for (int i = optind; i < count; i++) SY_TRY(add_positional(&known, words[i], arguments, error));
  if (known.positionals_seen >= known.positional_count) return SY_OK;
  const sy_option *missing = known.positional[known.positionals_seen];
  return sy_fail(error, SY_ERROR_INPUT, "%s is missing: %s", missing->form, missing->help);
}

sy_status sy_arguments_read(const sy_arguments *arguments, const sy_option_table *table,
                            sy_option_value *values, sy_error *error) {
  sy_options_reset(table->options, table->count, values);
  for (size_t i = 0; i < arguments->count; i++) {
    const sy_argument *argument = &arguments->items[i];
    const size_t row = sy_options_find(table->options, table->count, argument->option->name);
    if (row == table->count) continue;
    const sy_option *option = &table->options[row];
    const sy_status status = sy_option_parse(option, argument->text, &values[row], error);
    if (status != SY_OK) return sy_option_blame(option, status, error);
  }
  return SY_OK;
}

bool sy_argument_is_of(const sy_argument *argument, const sy_option_table *table) {
  return sy_options_find(table->options, table->count, argument->option->name) < table->count;
}

void sy_arguments_collect(const sy_arguments *arguments, const char *name, sy_strings *texts) {
  for (size_t i = 0; i < arguments->count; i++) {
    const sy_argument *argument = &arguments->items[i];
    if (strcmp(argument->option->name, name) == 0) sy_strings_add(texts, "%s", argument->text);
  }
}
