// An option as a row of a table. Parsing, --help, the summary and the replay command all derive
// from such rows, so that an option is declared once.
#ifndef SY_BASE_OPTIONS_OPTION_H
#define SY_BASE_OPTIONS_OPTION_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/table.h"
#include "base/text.h"

#define SY_MAX_OPTIONS 32  // in one table

typedef enum {
  SY_OPTION_INTEGER,          // from low to high
  SY_OPTION_REAL,             // the same, with a fraction; held in millionths
  SY_OPTION_CHOICE,           // one of the words in `form`; true, yes, false and no mean on and off
  SY_OPTION_FLAG,             // takes no value
  SY_OPTION_TEXT,             // anything but the empty string
  SY_OPTION_PATH,             // text that may name a file or a folder
  SY_OPTION_INTEGER_OR_PATH,  // a path unless it reads as a number
} sy_option_kind;

#define SY_REAL_ONE INT64_C(1000000)

typedef struct {
  const char *name;  // without the dashes
  sy_option_kind kind;
  const char *form;      // the value in --help: "N", "FILE", or the choices, as "prefill|decode"
  const char *fallback;  // the default, as a user would type it; NULL for none
  const char *help;
  int64_t low, high;
  bool positional;  // typed without its name, as in `checkpoint DIR`, and required
  bool repeats;     // may be given more than once
} sy_option;

typedef struct {
  const char *text;  // borrowed; NULL when the option has neither a value nor a default
  int64_t number;    // an integer, millionths, the index of a choice, or 1 for a flag
  bool given;        // by the user, and not by default
  bool is_path;
} sy_option_value;

// The message gives the cause, and leaves it to the caller to say where the text came from.
sy_status sy_option_parse(const sy_option *option, const char *text, sy_option_value *value,
                          sy_error *error);

// Puts the option, as a user types it, before the message that `error` holds.
sy_status sy_option_blame(const sy_option *option, sy_status status, sy_error *error);

// The option's name in summaries, which has _ for -.
sy_cell sy_option_key(const sy_option *option);

// Gives each of the values its option's default.
void sy_options_reset(const sy_option *options, size_t count, sy_option_value *values);

// Returns the index of the option, or `count` if there is none of that name.
size_t sy_options_find(const sy_option *options, size_t count, const char *name);

// Appends the number of an integer, a real or a choice, as a user would type it.
void sy_option_format(const sy_option *option, int64_t number, sy_text *text);

// A number, a string, a boolean for a flag, or null for an option without a value.
json_t *sy_option_json(const sy_option *option, const sy_option_value *value);

#endif
