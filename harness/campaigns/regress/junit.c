// A regression's summary as JUnit XML, which CI systems show.
#include "base/locate.h"
#include "harness/campaigns/regress/totals.h"
#include "harness/report/page/template.h"

// XML cannot hold most control characters, even escaped.
static json_t *xml_text(const char *text, size_t length) {
  sy_text clean = {0};
  for (const char *c = text; c < text + length; c++) {
    sy_text_append(&clean, (unsigned char)*c < ' ' && *c != '\n' && *c != '\t' ? "?" : c, 1);
  }
  return sy_take_text(&clean);
}

static json_t *test_case(const json_t *result) {
  const char *name = sy_json_string_at(result, "name"), *last = strrchr(name, '/');
  const char *element = sy_has_status(result, "skipped") ? "skipped" : "failure";
  const char *kind = sy_json_string_at(json_object_get(result, "failure"), "kind");
  SY_AUTO(sy_text) text = {0};
  sy_regress_explain(result, &text);
  const char *words = sy_text_string(&text);
  return json_pack(
      "{so so so ss so so so}", "class",
      xml_text(name, last ? (size_t)(last - name) : strlen(name)), "name",
      xml_text(name, strlen(name)), "seconds",
      json_sprintf("%.3f", sy_json_number_at(result, "seconds")), "element",
      sy_has_status(result, "pass") ? "" : element, "type",
      sy_has_status(result, "moved") ? json_string("baseline") : xml_text(kind, strlen(kind)),
      "message", xml_text(words, strcspn(words, "\n")), "text", xml_text(words, text.length));
}

sy_status sy_regress_write_junit(const json_t *summary, const char *path, sy_error *error) {
  sy_path data_dir;
  SY_TRY(sy_locate_data(&data_dir, error));
  json_t *cases = json_array();
  SY_JSON_EACH(result, json_object_get(summary, "cases")) {
    json_array_append_new(cases, test_case(result));
  }
  const json_int_t failures =
      sy_json_integer_at(summary, "failed") + sy_json_integer_at(summary, "moved");
  json_auto_t *suite = json_pack("{so sI sO}", "cases", cases, "failures", failures, "skipped",
                                 json_object_get(summary, "skipped"));
  SY_AUTO(sy_text) xml = {0};
  SY_TRY(sy_template_fill(data_dir.text, "junit.xml", SY_HTML, suite, &xml, error));
  return sy_write_text(NULL, path, &xml, error);
}
