// Figures and tables as HTML.
#include "harness/report/page/views.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/json.h"
#include "harness/report/page/figures.h"
#include "harness/report/points.h"
#include "harness/report/summary.h"
#include "harness/report/table.h"

enum { MOST_ROWS = 1000, MOST_DETAILED_POINTS = 200, MOST_OPS_OF_A_POINT = 64, MOST_FAILURES = 20 };

void sy_html_text(sy_text *html, const char *text) {
  static const char special[] = "&<>\"'";
  static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  while (*text) {
    const size_t plain = strcspn(text, special);
    sy_text_append(html, text, plain);
    text += plain;
    if (*text) sy_text_printf(html, "%s", entities[strchr(special, *text++) - special]);
  }
}

void sy_html_element(sy_text *html, const char *tag, const char *text) {
  sy_text_printf(html, "<%s>", tag);
  sy_html_text(html, text);
  sy_text_printf(html, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

// Appends "KEY VALUE", or nothing for a value that is neither text nor a number.
static void describe_member(const char *separator, const char *key, const json_t *value,
                            sy_text *text) {
  if (json_is_string(value)) {
    sy_text_printf(text, "%s%s %s", separator, key, sy_base_name(json_string_value(value)));
  } else if (json_is_number(value)) {
    sy_text_printf(text, "%s%s %.12g", separator, key, json_number_value(value));
  }
}

void sy_name_workload(const json_t *summary, sy_text *text) {
  static const char *const plain_at_one[] = {"batch", "bucket", "experts", "top_k"};
  json_t *workload = json_object_get(summary, "workload"), *value = NULL;
  sy_text_printf(text, "%s", sy_json_string_at(workload, "name"));
  const size_t before = text->length;
  const char *key = NULL;
  json_object_foreach(workload, key, value) {
    bool shown = strcmp(key, "name") != 0 && strcmp(key, "probability_bits") != 0 &&
                 !json_object_get(json_object_get(summary, "point"), key);
    for (size_t i = 0; i < SY_LENGTH(plain_at_one); i++) {
      shown &= strcmp(key, plain_at_one[i]) != 0 || json_integer_value(value) != 1;
    }
    if (shown) describe_member(text->length > before ? ", " : ": ", key, value, text);
  }
}

static void add_label(sy_text *html, const char *tag, const json_t *summary) {
  sy_text label = {0};
  sy_label_point(summary, NULL, &label);
  if (label.length > 0) sy_html_element(html, tag, label.data);
  sy_text_free(&label);
}

void sy_html_verdict(sy_text *html, const json_t *summaries) {
  size_t failed = 0, predicted = 0;
  for (size_t i = 0; i < json_array_size(summaries); i++) {
    failed += sy_summary_failed(json_array_get(summaries, i));
    predicted += sy_summary_predicted(json_array_get(summaries, i));
  }
  if (failed > 0) {
    sy_text_printf(html,
                   "<p class=\"verdict fail\"><b>Fail</b> %zu of %zu runs failed, and the charts "
                   "leave them out.</p>\n",
                   failed, json_array_size(summaries));
  }
  if (predicted > 0) {
    sy_text_printf(html,
                   "<p class=\"verdict predicted\"><b>Predicted</b> These figures come from the "
                   "predictor: no RTL ran, and no values were checked.</p>\n");
  } else if (failed == 0) {
    sy_text_printf(html,
                   "<p class=\"verdict pass\"><b>Pass</b> Measured on the RTL. Every output "
                   "element equals the golden reference.</p>\n");
  }
  for (size_t i = 0, shown = 0; i < json_array_size(summaries) && shown < MOST_FAILURES; i++) {
    const json_t *summary = json_array_get(summaries, i);
    if (!sy_summary_failed(summary)) continue;
    shown++;
    sy_text_printf(html, "<div class=\"failure\">");
    add_label(html, "b", summary);
    sy_html_element(html, "pre", sy_json_string_at(json_object_get(summary, "failure"), "message"));
    if (json_object_get(summary, "replay"))
      sy_html_element(html, "pre", sy_json_string_at(summary, "replay"));
    sy_text_printf(html, "</div>\n");
  }
}

static void add_lines(sy_text *html, const char *tag, const json_t *lines) {
  for (size_t i = 0; i < json_array_size(lines); i++) {
    const char *line = json_string_value(json_array_get(lines, i));
    if (line) sy_html_element(html, tag, line);
  }
}

void sy_html_key_figures(sy_text *html, const json_t *summary) {
  const json_t *machine = json_object_get(summary, "machine");
  sy_html_element(html, "p class=\"lead\"", sy_json_string_at(summary, "explanation"));
  sy_text_printf(html, "<div class=\"tiles\">\n<div><b>%" PRId64 "×%" PRId64 "</b>array</div>\n",
                 sy_json_integer_at(machine, "rows"), sy_json_integer_at(machine, "cols"));
  sy_text_printf(html, "<div><b>%s</b>cycles, or %.6g µs</div>\n",
                 sy_grouped(sy_json_integer_at(summary, "cycles")).text,
                 1e6 * sy_json_number_at(summary, "seconds"));
  sy_text_printf(html, "<div><b>%.1f%%</b>utilization</div>\n",
                 100 * sy_json_number_at(summary, "utilization"));
  sy_text_printf(html, "<div><b>%.1f%%</b>DRAM in use</div>\n",
                 100 * sy_json_number_at(summary, "dram_utilization"));
  sy_text_printf(html, "<div><b>%.1f</b>MACs per DRAM byte</div>\n</div>\n",
                 sy_json_number_at(summary, "macs_per_dram_byte"));
  add_lines(html, "p class=\"note\"", json_object_get(summary, "notes"));
  add_lines(html, "p class=\"warning\"", json_object_get(summary, "warnings"));
}

// The cells that a run and an op have in common, and the end of the row.
static void add_figures(sy_text *html, const json_t *figures) {
  sy_text_printf(html, "<td>%s<td>%s<td>%.1f%%<td><div class=\"states\">",
                 sy_grouped(sy_json_integer_at(figures, "cycles")).text,
                 sy_grouped(sy_json_integer_at(figures, "macs")).text,
                 100 * sy_json_number_at(figures, "utilization"));
  sy_part parts[SY_STATE_COUNT + 1];
  sy_state_parts(parts);
  for (int i = 0; i < SY_STATE_COUNT; i++) {
    const double share =
        100 * sy_json_number_at(json_object_get(figures, "cycles_by_state"), parts[i].name) /
        fmax(1, sy_json_number_at(figures, "cycles"));
    if (share < 0.05) continue;
    sy_text_printf(html, "<i style=\"width:%.1f%%;background:%s\" title=\"%s %.1f%%\"></i>", share,
                   parts[i].color, parts[i].name, share);
  }
  sy_text_printf(html, "</div></tr>\n");
}

static void add_ops(sy_text *html, const json_t *summary, size_t most) {
  const json_t *ops = json_object_get(summary, "ops");
  sy_text_printf(html,
                 "<table>\n<tr><th>op<th>M×N×K<th>cycles<th>MACs<th>utilization<th>states</tr>\n");
  for (size_t i = 0; i < json_array_size(ops) && i < most; i++) {
    const json_t *op = json_array_get(ops, i);
    sy_text_printf(html, "<tr>");
    sy_html_element(html, "td", sy_json_string_at(op, "name"));
    sy_text_printf(html, "<td>");
    if (json_object_get(op, "k")) {
      sy_text_printf(html, "%" PRId64 "×%" PRId64 "×%" PRId64, sy_json_integer_at(op, "m"),
                     sy_json_integer_at(op, "n"), sy_json_integer_at(op, "k"));
    }
    add_figures(html, op);
  }
  sy_text_printf(html, "</table>\n");
  if (json_array_size(ops) > most)
    sy_text_printf(html, "<p class=\"note\">summary.json has the other %zu ops.</p>\n",
                   json_array_size(ops) - most);
}

void sy_html_ops(sy_text *html, const json_t *summary) {
  sy_text_printf(html, "<div class=\"card\">\n");
  add_ops(html, summary, MOST_ROWS);
  sy_text_printf(html, "</div>\n");
}

void sy_html_origin(sy_text *html, const json_t *summary) {
  static const char *const producers[] = {"backend", "grid", "verilator", "rtl_hash", "version"};
  sy_text words = {0};
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(json_object_get(summary, "machine"), key, value) {
    describe_member(words.length ? ", " : "", key, value, &words);
  }
  for (size_t i = 0; i < SY_LENGTH(producers); i++) {
    describe_member(", ", producers[i], json_object_get(summary, producers[i]), &words);
  }
  sy_html_element(html, "p class=\"note\"", sy_text_string(&words));
  sy_html_element(html, "pre", sy_json_string_at(summary, "replay"));
  sy_text_free(&words);
}

static void add_point(sy_text *html, const json_t *summary, bool detailed) {
  sy_text_printf(html, "<tr><td>");
  add_label(html, "span", summary);
  if (sy_summary_failed(summary)) {
    sy_text_printf(html, "<td class=\"failed\">failed<td colspan=\"4\"></tr>\n");
    return;
  }
  sy_html_element(html, "td", sy_json_string_at(summary, "limited_by"));
  add_figures(html, summary);
  if (!detailed) return;
  sy_text_printf(html, "<tr class=\"more\"><td colspan=\"6\"><details>");
  sy_html_element(html, "summary", sy_json_string_at(summary, "explanation"));
  add_lines(html, "p class=\"note\"", json_object_get(summary, "notes"));
  add_lines(html, "p class=\"warning\"", json_object_get(summary, "warnings"));
  add_ops(html, summary, MOST_OPS_OF_A_POINT);
  sy_html_origin(html, summary);
  sy_text_printf(html, "</details></tr>\n");
}

void sy_html_points(sy_text *html, const json_t *summaries) {
  const size_t count = json_array_size(summaries);
  sy_text_printf(html,
                 "<div class=\"card\">\n<table>\n<tr><th>run<th>limited "
                 "by<th>cycles<th>MACs<th>utilization<th>states</tr>\n");
  for (size_t i = 0; i < count && i < MOST_ROWS; i++)
    add_point(html, json_array_get(summaries, i), count <= MOST_DETAILED_POINTS);
  sy_text_printf(html, "</table>\n</div>\n");
  if (count > MOST_ROWS)
    sy_text_printf(html, "<p class=\"note\">sweep.csv has the other %zu points.</p>\n",
                   count - MOST_ROWS);
}
