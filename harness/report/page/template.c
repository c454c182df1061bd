#include "harness/report/page/template.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "harness/report/words/notes.h"

static void escape_html(const char *text, sy_text *out) {
  static const char special[] = "&<>\"'";
  static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  while (*text) {
    const size_t plain = strcspn(text, special);
    sy_text_append(out, text, plain);
    text += plain;
    if (*text) sy_text_printf(out, "%s", entities[strchr(special, *text++) - special]);
  }
}

// gnuplot runs what stands between backticks, so every byte but a letter is written in octal. That
// includes digits, which its version 5 would add to the escape before them.
static void escape_gnuplot(const char *text, sy_text *out) {
  for (const char *c = text; *c; c++) {
    const int byte = (unsigned char)*c;
    // Version 6 expands \U+, unless a space of no width parts it.
    if (c > text && c[-1] == '\\' && sy_starts_with(c, "U+")) sy_text_printf(out, "\u200B");
    sy_text_printf(out, byte < 0x80 && isalpha(byte) ? "%c" : "\\%03o", byte);
  }
}

// Only a < can end a script element, or start a comment in it. JSON has one only inside a string.
static int escape_json(const char *bytes, size_t count, void *out) {
  for (const char *less; (less = memchr(bytes, '<', count)); bytes = less + 1) {
    sy_text_append(out, bytes, (size_t)(less - bytes));
    sy_text_printf(out, "\\u003c");
    count -= (size_t)(less - bytes) + 1;
  }
  sy_text_append(out, bytes, count);
  return 0;
}

static void write_quantity(double number, const char *unit, sy_text *out) {
  const sy_cell cell = sy_quantity(number, unit);
  for (const char *c = cell.text; *c; c++)
    sy_text_printf(out, *c == 'u' ? "µ" : *c == ' ' ? "\u00A0" : "%c", *c);
}

static void write_bytes(double bytes, sy_text *out) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
  size_t i = 0;
  for (; bytes >= 999.5 && i + 1 < SY_LENGTH(units); i++) bytes /= 1000;
  sy_text_printf(out, "%s\u00A0%s", sy_rate(bytes).text, units[i]);
}

static void write_value(const char *form, const json_t *value, sy_language language, sy_text *out) {
  const char *text = json_is_string(value) ? json_string_value(value) : "";
  const double number = json_number_value(value);
  if (strcmp(form, "json") == 0) {
    json_dump_callback(value, escape_json, out, JSON_COMPACT | JSON_ENCODE_ANY);
  } else if (strcmp(form, "count") == 0) {
    sy_text_printf(out, "%zu", json_array_size(value));
  } else if (strcmp(form, "grouped") == 0) {
    sy_text_printf(out, "%s", sy_grouped(json_integer_value(value)).text);
  } else if (strcmp(form, "percent") == 0 || strcmp(form, "tenths") == 0) {
    sy_text_printf(out, "%.1f", *form == 'p' ? 100 * number : number);
  } else if (strcmp(form, "rate") == 0) {
    sy_text_printf(out, "%s", sy_rate(number).text);
  } else if (strcmp(form, "seconds") == 0 || strcmp(form, "joules") == 0) {
    write_quantity(number, *form == 's' ? "s" : "J", out);
  } else if (strcmp(form, "bytes") == 0) {
    write_bytes(number, out);
  } else if (json_is_number(value)) {
    sy_text_printf(out, "%.12g", number);
  } else if (language == SY_HTML) {
    escape_html(text, out);
  } else {
    escape_gnuplot(text, out);
  }
}

typedef struct {
  const char *data_dir, *start, *at;  // `start` and `at` point into the template
  sy_language language;
} cursor;

// Goes past the next `end` of this level, or to the end of the template. `out` is NULL to skip.
static sy_status fill(cursor *in, const json_t *item, sy_text *out, sy_error *error) {
  for (const char *open, *close; (open = strstr(in->at, "{{")) && (close = strstr(open, "}}"));) {
    if (out) sy_text_append(out, in->at, (size_t)(open - in->at));
    char tag[64];
    snprintf(tag, sizeof tag, "%.*s", (int)(close - open - 2), open + 2);
    char *space = strchr(tag, ' '), *name = space ? space + 1 : tag;
    if (space) *space = '\0';
    const bool each = strcmp(tag, "each") == 0, unless = strcmp(tag, "unless") == 0;
    const bool opens = each || unless || strcmp(tag, "if") == 0;
    const bool ends = strcmp(tag, "end") == 0, includes = strcmp(tag, "include") == 0;
    const bool alone = (open == in->start || open[-1] == '\n') && close[2] == '\n';
    const char *body = in->at = close + 2 + (alone && (opens || ends || includes));
    if (ends) return SY_OK;
    if (includes) {
      if (out) SY_TRY(sy_template_fill(in->data_dir, name, in->language, item, out, error));
      continue;
    }
    const json_t *value = strcmp(name, ".") == 0 ? item : sy_json_at(item, name);
    if (!opens) {
      if (out) write_value(space ? tag : "", value, in->language, out);
    } else if (each && out && json_array_size(value) > 0) {
      SY_JSON_EACH(member, value) {
        in->at = body;
        SY_TRY(fill(in, member, out, error));
      }
    } else {
      SY_TRY(fill(in, each ? value : item, sy_json_holds(value) != unless ? out : NULL, error));
    }
  }
  if (out) sy_text_append(out, in->at, strlen(in->at));
  return SY_OK;
}

sy_status sy_template_fill(const char *data_dir, const char *name, sy_language language,
                           const json_t *item, sy_text *out, sy_error *error) {
  sy_path path;
  SY_AUTO(sy_text) source = {0};
  SY_TRY(sy_path_format(&path, error, "%s/" SY_TEMPLATE_FOLDER "/%s", data_dir, name));
  if (sy_read_file(path.text, SY_TEXT_FILE_LIMIT, &source, error) != SY_OK)
    return SY_ERROR_ENVIRONMENT;
  cursor in = {data_dir, sy_text_string(&source), sy_text_string(&source), language};
  SY_TRY(fill(&in, item, out, error));
  return sy_text_status(out, error);
}
