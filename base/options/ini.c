// Feeds inih one tidied line at a time. Left alone, it would cut a long line in two, and read an
// indented key as more of the value before it.
#include "base/options/ini.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "base/text_file.h"

#define BLANKS " \t\v\f"

typedef struct {
  char *rest;  // of the file
  char *line;  // the whole of the line that inih is reading
  int number;
  sy_ini_handler handler;
  void *context;
  sy_status status;
  sy_error *error;
} reader;

static char *trim(char *text) {
  text += strspn(text, BLANKS);
  size_t length = strlen(text);
  while (length > 0 && strchr(BLANKS, text[length - 1])) length--;
  text[length] = '\0';
  return text;
}

static void cut_comment(char *line) {
  bool quoted = false;
  for (char *c = line; *c; c++) {
    if (*c == '"') quoted = !quoted;
    if (!quoted && strchr("#;", *c) && (c == line || strchr(BLANKS, c[-1]))) {
      *c = '\0';
      return;
    }
  }
}

static char *unquote(char *value) {
  const size_t length = strlen(value);
  if (length < 2 || !strchr("\"'", value[0]) || strchr(value + 1, value[0]) != value + length - 1) {
    return value;
  }
  value[length - 1] = '\0';
  return value + 1;
}

static char *next_line(char *buffer, int size, void *context) {
  reader *in = context;
  if (!in->rest || in->status != SY_OK) return NULL;
  char *line = in->rest;
  in->rest = strchr(line, '\n');
  if (in->rest) *in->rest++ = '\0';
  cut_comment(line);
  in->line = trim(line);
  in->number++;
  // Short of the buffer's size, which inih would take for a line that goes on.
  snprintf(buffer, (size_t)size, "%.*s\n", size - 3, in->line);
  return buffer;
}

static int take_entry(void *context, const char *section, const char *key, const char *cut_value) {
  reader *in = context;
  (void)cut_value;
  char lowered[64] = {0};
  for (size_t i = 0; section[i] && i + 1 < sizeof lowered; i++) {
    lowered[i] = (char)tolower((unsigned char)section[i]);
  }
  char *separator = strpbrk(in->line, "=:");
  if (!separator) return 0;
  const sy_ini_entry entry = {trim(lowered), key, unquote(trim(separator + 1)), in->number};
  in->status = in->handler(in->context, &entry, in->error);
  return in->status == SY_OK;
}

sy_status sy_ini_read(const char *path, sy_ini_handler handler, void *context, sy_error *error) {
  sy_text text;
  SY_TRY(sy_read_text(path, &text, error));
  reader in = {.rest = text.data, .handler = handler, .context = context, .error = error};
  const int first_bad_line = ini_parse_stream(next_line, &in, take_entry, &in);
  sy_text_free(&text);
  if (first_bad_line == 0) return SY_OK;
  if (first_bad_line < 0) return sy_out_of_memory(error);
  if (in.status != SY_OK && first_bad_line == in.number) {
    return sy_fail(error, in.status, "%s:%d: %s", path, in.number, error->message);
  }
  return sy_fail(error, SY_ERROR_INPUT, "%s:%d: expected `key = value`, a [section] or a # comment",
                 path, first_bad_line);
}
