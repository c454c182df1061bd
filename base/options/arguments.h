// A command line split into options, whose values are still text. A sweep can therefore expand
// comma lists before anything reads them.
#ifndef SY_BASE_OPTIONS_ARGUMENTS_H
#define SY_BASE_OPTIONS_ARGUMENTS_H

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/options/option.h"
#include "base/text.h"

typedef struct {
  const char *title;  // its heading in --help
  const sy_option *options;
  size_t count;
} sy_option_table;

typedef struct {
  const sy_option *option;  // a row of one of the tables
  const char *text;         // borrowed; "" for a flag
} sy_argument;

typedef SY_ARRAY(sy_argument) sy_arguments;  // in the order typed
static inline void sy_arguments_free(sy_arguments *arguments) { free(arguments->items); }

// Splits words[1] to words[count - 1] by the tables, a list that ends with NULL. Unknown and
// abbreviated options are refused. The caller frees the arguments, also after a failure.
sy_status sy_arguments_split(int count, char *const *words, const sy_option_table *const *tables,
                             sy_arguments *arguments, sy_error *error);

// Fills a value for each of the table's options, from the last argument that gives it or else from
// its default. Arguments are matched by name, and those of other tables are left alone. For an
// option that repeats, go through the arguments or use sy_arguments_collect.
sy_status sy_arguments_read(const sy_arguments *arguments, const sy_option_table *table,
                            sy_option_value *values, sy_error *error);

bool sy_argument_is_of(const sy_argument *argument, const sy_option_table *table);  // by its name

// Adds the text of every argument of that name.
void sy_arguments_collect(const sy_arguments *arguments, const char *name, sy_strings *texts);

#endif
