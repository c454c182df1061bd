#include "harness/campaigns/regress/baseline.h"

#include <inttypes.h>

#include "base/files.h"
#include "base/text_file.h"
#include "harness/campaigns/regress/totals.h"

#define HEAD "systole-baseline"
#define VERSION "1"

static sy_status read_head(const sy_strings *words, sy_error *error) {
  if (words->count != 2 || strcmp(words->items[0], HEAD) != 0) {
    return sy_fail(error, SY_ERROR_INPUT, "a baseline starts with '" HEAD " " VERSION "'");
  }
  if (strcmp(words->items[1], VERSION) == 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "the baseline is in format %.20s, and this build reads " VERSION, words->items[1]);
}

static sy_status read_case(const sy_strings *words, json_t *baseline, sy_error *error) {
  if (words->count != 4) {
    return sy_fail(error, SY_ERROR_INPUT, "expected a case, its cycles and two hashes");
  }
  const char *name = words->items[0];

  int64_t cycles = 0;
  SY_TRY(sy_parse_bounded(words->items[1], 0, INT64_MAX, "the cycles", &cycles, error));
  for (size_t i = 2; i < words->count; i++) {
    const char *hash = words->items[i];
    if (strlen(hash) == 16 && strspn(hash, "0123456789abcdef") == 16) continue;
    return sy_fail(error, SY_ERROR_INPUT, "'%.40s' is no hash of 16 hexadecimal digits", hash);
  }
  if (json_object_get(baseline, name)) {
    return sy_fail(error, SY_ERROR_INPUT, "%.80s is listed twice", name);
  }
  json_t *entry = json_pack("{sIssss}", "cycles", (json_int_t)cycles, "hash", words->items[2],
                            "activity", words->items[3]);
  return json_object_set_new(baseline, name, entry) == 0 ? SY_OK : sy_out_of_memory(error);
}

// Cuts up the text. *baseline stays NULL until the first line has been read.
static sy_status read_lines(char *text, size_t *line, json_t **baseline, sy_error *error) {
  for (char *next = NULL; text; text = next, ++*line) {
    next = strchr(text, '\n');
    if (next) *next++ = '\0';
    text[strcspn(text, "#")] = '\0';
    SY_AUTO(sy_strings) words = {0};
    sy_strings_add_words(&words, text);
    SY_TRY(sy_strings_status(&words, error));
    if (words.count == 0) continue;
    SY_TRY(*baseline ? read_case(&words, *baseline, error) : read_head(&words, error));
    if (!*baseline) *baseline = json_object();
  }
  *line = 1;
  return *baseline ? SY_OK : read_head(&(sy_strings){0}, error);
}

sy_status sy_baseline_read(const char *path, json_t **baseline, sy_error *error) {
  SY_AUTO(sy_text) text = {0};
  *baseline = NULL;
  SY_TRY(sy_read_text(path, &text, error));
  size_t line = 1;
  const sy_status status = read_lines(text.data, &line, baseline, error);
  if (status == SY_OK) return SY_OK;
  json_decref(*baseline);
  *baseline = NULL;
  return sy_fail(error, status, "%s:%zu: %s", path, line, error->message);
}

sy_status sy_baseline_write(const char *path, const json_t *cases, sy_error *error) {
  sy_output output;
  SY_TRY(sy_output_open(&output, path, error));
  fprintf(output.stream,
          HEAD " " VERSION
               "\n# Written by `systole regress --update-baseline`.\n%-28s %9s  %-16s  %s\n",
          "# case", "cycles", "outputs", "activity");
  SY_JSON_EACH(result, cases) {
    if (!sy_has_status(result, "pass")) continue;
    fprintf(output.stream, "%-28s %9" PRId64 "  %s  %s\n", sy_json_string_at(result, "name"),
            sy_json_integer_at(result, "cycles"), sy_json_string_at(result, "hash"),
            sy_json_string_at(result, "activity"));
  }
  return sy_output_commit(&output, error);
}
