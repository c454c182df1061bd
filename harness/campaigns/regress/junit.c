// A regression's summary as JUnit XML, which CI systems display.
#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "harness/campaigns/regress/summary.h"

// Fit for an attribute and for text. XML cannot hold most control characters at all.
static void write_escaped(const char *text, size_t length, FILE *stream) {
  for (size_t i = 0; i < length; i++) {
    const unsigned char c = (unsigned char)text[i];
    if (strchr("<>&\"", c)) {
      fprintf(stream, "&#%d;", c);
    } else {
      fputc(c < ' ' && c != '\n' && c != '\t' ? '?' : c, stream);
    }
  }
}

static void write_attribute(const char *name, const char *value, size_t length, FILE *stream) {
  fprintf(stream, " %s=\"", name);
  write_escaped(value, length, stream);
  fputc('"', stream);
}

static void write_problem(const json_t *result, const char *status, FILE *stream) {
  const char *element = strcmp(status, "skipped") == 0 ? "skipped" : "failure";
  const char *kind = strcmp(status, "moved") == 0
                         ? "baseline"
                         : sy_json_string_at(json_object_get(result, "failure"), "kind");
  sy_text text = {0};
  sy_regress_explain(result, &text);
  const char *words = sy_text_string(&text);
  fprintf(stream, ">\n      <%s", element);
  write_attribute("type", kind, strlen(kind), stream);
  write_attribute("message", words, strcspn(words, "\n"), stream);
  fputc('>', stream);
  write_escaped(words, text.length, stream);
  fprintf(stream, "</%s>\n    </testcase>\n", element);
  sy_text_free(&text);
}

static void write_case(const json_t *result, FILE *stream) {
  const char *name = sy_json_string_at(result, "name");
  const char *status = sy_json_string_at(result, "status");
  const char *last = strrchr(name, '/');
  fprintf(stream, "    <testcase");
  write_attribute("classname", name, last ? (size_t)(last - name) : strlen(name), stream);
  write_attribute("name", name, strlen(name), stream);
  fprintf(stream, " time=\"%.3f\"", sy_json_number_at(result, "seconds"));
  if (strcmp(status, "pass") == 0) {
    fprintf(stream, "/>\n");
  } else {
    write_problem(result, status, stream);
  }
}

sy_status sy_regress_write_junit(const json_t *summary, const char *path, sy_error *error) {
  const json_t *cases = json_object_get(summary, "cases");
  sy_output output;
  SY_TRY(sy_output_open(&output, path, error));
  fprintf(output.stream,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
          "  <testsuite name=\"systole regress\" tests=\"%zu\" failures=\"%" PRId64
          "\" errors=\"0\" skipped=\"%" PRId64 "\">\n",
          json_array_size(cases),
          sy_json_integer_at(summary, "failed") + sy_json_integer_at(summary, "moved"),
          sy_json_integer_at(summary, "skipped"));
  for (size_t i = 0; i < json_array_size(cases); i++)
    write_case(json_array_get(cases, i), output.stream);
  fprintf(output.stream, "  </testsuite>\n</testsuites>\n");
  return sy_output_commit(&output, error);
}
