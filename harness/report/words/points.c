// Words and tables from a sweep's summaries.
#include "harness/report/words/points.h"

#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "base/table.h"
#include "harness/machine/settings.h"
#include "harness/report/csv.h"
#include "harness/report/summary.h"
#include "harness/report/words/notes.h"

enum { MOST_LISTED_VALUES = 8, MOST_AXES_SHOWN = 16 };

static json_t *point_of(const json_t *summary) { return json_object_get(summary, "point"); }

// A path keeps its last folder, which is all that tells one model's config.json from another's.
static sy_cell value_cell(const json_t *value) {
  const char *text = json_is_string(value) ? json_string_value(value) : "";
  const char *start = text + strlen(text);
  for (int slashes = 0; start > text && (slashes += start[-1] == '/') < 2;) start--;
  return sy_printable(start);
}

void sy_label_point(const json_t *summary, const char *except, sy_text *text) {
  const char *name = NULL, *separator = "";
  json_t *value = NULL;
  json_object_foreach(point_of(summary), name, value) {
    if (except && strcmp(name, except) == 0) continue;
    const sy_cell cell = value_cell(value);
    const bool speaks_for_itself = sy_is_one_of(name, "array|machine|file|model|phase");
    sy_text_printf(text, "%s%s%s%s", separator, speaks_for_itself ? "" : name,
                   speaks_for_itself ? "" : " ", cell.text);
    const double scale = sy_json_number_at(summary, "real_chip.scale");
    if (scale > 0 && strcmp(name, "machine") == 0) sy_text_printf(text, " (1/%g)", scale);
    separator = ", ";
  }
}

static sy_strings values_of_setting(const json_t *summaries, const char *setting) {
  sy_strings values = {0};
  SY_JSON_EACH(summary, summaries) {
    if (values.count > MOST_LISTED_VALUES) break;
    SY_AUTO(sy_text) value = {0};
    sy_csv_append_value(&value, json_object_get(json_object_get(summary, "machine"), setting));
    if (value.length > 0 && !sy_strings_contain(&values, value.data))
      sy_strings_add(&values, "%s", value.data);
  }
  return values;
}

static bool any_linked(const json_t *summaries) {
  SY_JSON_EACH(summary, summaries) {
    if (sy_chips_in(summary) > 1) return true;
  }
  return false;
}

void sy_describe_derived_settings(const json_t *summaries, sy_text *text) {
  const json_t *axes = point_of(json_array_get(summaries, 0));
  const char *lead = json_object_get(axes, "machine") ? "Along with the machine, these changed:"
                                                      : "Along with the array, these changed:";
  const size_t before = text->length;
  for (int i = 0; i < SY_SETTING_COUNT; i++) {
    const char *setting = sy_setting_options[i].name;
    const bool is_side = i == SY_SETTING_ROWS || i == SY_SETTING_COLS;
    const bool of_links = i == SY_SETTING_LINK_BYTES_PER_CYCLE || i == SY_SETTING_LINK_LATENCY;
    if (of_links && !any_linked(summaries)) continue;
    if (json_object_get(axes, setting) || (is_side && json_object_get(axes, "array"))) continue;
    SY_AUTO(sy_strings) values = values_of_setting(summaries, setting);
    for (size_t v = 0; values.count > 1 && v < values.count; v++) {
      if (v == 0) sy_text_printf(text, "%s %s (", text->length > before ? "," : lead, setting);
      sy_text_printf(text, "%s%s", v == MOST_LISTED_VALUES ? "..." : values.items[v],
                     v + 1 < values.count ? ", " : ")");
    }
  }
  if (text->length > before) sy_text_printf(text, ".");
}

// A failed point may have no estimates, nor may one that an earlier release stored.
static bool areas_differ(const json_t *summaries) {
  double first = 0;
  SY_JSON_EACH(summary, summaries) {
    const double area = sy_json_number_at(summary, "estimates.area_mm2");
    if (first == 0) first = area;
    if (area != 0 && area != first) return true;
  }
  return false;
}

// A column that the table has only if some point has its figure.
typedef struct {
  const char *title, *path;
  enum { AREA, TIME, RATE, FRACTION, ENERGY, PERCENT } form;
  enum { ANY_POINT, LINKED, OVERLAPPED } shown_by;  // what such a point must be
} figure_column;

static const figure_column figure_columns[] = {
    {"chips", "system.chips", RATE, LINKED},
    {"est. mm2", "estimates.area_mm2", AREA, ANY_POINT},
    {"est. time", "estimates.seconds", TIME, ANY_POINT},
    {"of chip", "real_chip.scale", FRACTION, ANY_POINT},
    {"time", "seconds", TIME, ANY_POINT},
    {"tokens/s", "tokens_per_second", RATE, ANY_POINT},
    {"images/s", "images_per_second", RATE, ANY_POINT},
    {"steady", "steady_tokens_per_second", RATE, OVERLAPPED},
    {"decode tokens/s", "decode.tokens_per_second", RATE, ANY_POINT},
    {"whole chip", "real_chip.seconds", TIME, ANY_POINT},
    {"its tokens/s", "real_chip.tokens_per_second", RATE, ANY_POINT},
    {"its tokens/s", "real_chip.decode_tokens_per_second", RATE, ANY_POINT},
    {"est. energy", "energy_joules", ENERGY, ANY_POINT},
    {"per token", "energy_joules_per_token", ENERGY, ANY_POINT},
    {"per token", "decode.energy_joules_per_token", ENERGY, ANY_POINT},
    {"link in use", "link_utilization", PERCENT, LINKED},
};

static double figure_of(const json_t *summary, const figure_column *column) {
  return sy_summary_failed(summary) ? 0 : sy_json_number_at(summary, column->path);
}

static bool calls_for(const json_t *summary, const figure_column *column) {
  if (figure_of(summary, column) <= 0) return false;
  if (column->shown_by == LINKED) return sy_chips_in(summary) > 1;
  return column->shown_by == ANY_POINT ||
         sy_json_integer_at(summary, "period_cycles") < sy_json_integer_at(summary, "cycles");
}

static void append_figure(const figure_column *column, double figure, sy_text *row) {
  switch (column->form) {
    case AREA:
      sy_text_printf(row, "%.1f", figure);
      break;
    case FRACTION:
      sy_text_printf(row, "1/%g", figure);
      break;
    case RATE:
      sy_text_printf(row, "%s", sy_rate(figure).text);
      break;
    case PERCENT:
      sy_text_printf(row, "%.1f%%", 100 * figure);
      break;
    case TIME:
    case ENERGY:
      sy_text_printf(row, "%s", sy_quantity(figure, column->form == TIME ? "s" : "J").text);
      break;
  }
}

// `summary` is NULL for the heading. `figures` ends with NULL.
static void add_row(sy_table *table, json_t *axes, const figure_column *const *figures,
                    const json_t *summary) {
  SY_AUTO(sy_text) row = {0};
  const char *name = NULL;
  json_t *value = NULL;
  size_t shown = 0;
  json_object_foreach(axes, name, value) {
    if (shown++ == MOST_AXES_SHOWN) break;
    sy_text_printf(&row, "%s\t",
                   summary ? value_cell(json_object_get(point_of(summary), name)).text : name);
  }
  for (; *figures; figures++) {
    const double figure = summary ? figure_of(summary, *figures) : 0;
    if (figure > 0) append_figure(*figures, figure, &row);
    sy_text_printf(&row, "%s\t", summary ? "" : (*figures)->title);
  }
  if (!summary) {
    sy_text_printf(&row, "cycles\tutilization\tDRAM in use\tMACs/byte\tlimited by\tstatus");
  } else if (sy_summary_failed(summary)) {
    sy_text_printf(&row, "\t\t\t\t\tFAIL");
  } else {
    sy_text_printf(&row, "%s\t%.1f%%\t%.1f%%\t%.1f\t%s\t%s",
                   sy_grouped(sy_json_integer_at(summary, "cycles")).text,
                   100 * sy_json_number_at(summary, "utilization"),
                   100 * sy_json_number_at(summary, "dram_utilization"),
                   sy_json_number_at(summary, "macs_per_dram_byte"),
                   sy_json_string_at(summary, "limited_by"), sy_json_string_at(summary, "status"));
  }
  sy_table_row(table, "%s", sy_text_string(&row));
}

static void describe_table(const json_t *summaries, sy_text *text) {
  json_t *axes = point_of(json_array_get(summaries, 0));
  const bool with_estimates = areas_differ(summaries);
  const figure_column *figures[SY_LENGTH(figure_columns) + 1] = {0};
  size_t count = 0;
  for (size_t i = 0; i < SY_LENGTH(figure_columns); i++) {
    const figure_column *column = &figure_columns[i];
    bool known = false;
    SY_JSON_EACH(summary, summaries) known |= calls_for(summary, column);
    const bool of_cells = sy_starts_with(column->path, "estimates.");
    if (known && (with_estimates || !of_cells)) figures[count++] = column;
  }
  char alignment[MOST_AXES_SHOWN + SY_LENGTH(figure_columns) + sizeof "rrrrll"];
  const size_t shown = (size_t)sy_min((int64_t)json_object_size(axes), MOST_AXES_SHOWN) + count;
  memset(alignment, 'r', shown);
  memcpy(alignment + shown, "rrrrll", sizeof "rrrrll");
  sy_table table = {.alignment = alignment};
  add_row(&table, axes, figures, NULL);
  SY_JSON_EACH(summary, summaries) add_row(&table, axes, figures, summary);
  sy_table_render(&table, text);
  sy_text_printf(text, "\n");
  if (with_estimates) {
    sy_text_printf(
        text,
        "Est. mm2 and est. time are estimates for 0.18 um standard cells, RAM included, and at "
        "their clock in place of clock_mhz.\n");
  }
  const size_t before = text->length;
  sy_describe_scales(summaries, text);
  if (text->length > before) sy_text_printf(text, "\n");
}

static void describe_troubles(const json_t *summaries, sy_text *text) {
  json_auto_t *seen = json_object();
  SY_JSON_EACH(summary, summaries) {
    SY_JSON_EACH(item, json_object_get(summary, "warnings")) {
      const char *warning = json_string_value(item);
      if (!warning || json_object_get(seen, warning)) continue;
      json_object_set_new(seen, warning, json_true());
      sy_text_printf(text, "Warning: %s\n", warning);
    }
    if (!sy_summary_failed(summary)) continue;
    sy_text_printf(text, "Failed at ");
    sy_label_point(summary, NULL, text);
    sy_text_printf(text, ": %s\n", sy_json_string_at(summary, "failure.message"));
    const char *replay = sy_json_string_at(summary, "replay");
    if (*replay) sy_text_printf(text, "  Replay: %s\n", replay);
  }
}

static void describe_verdict(const json_t *summaries, sy_text *text) {
  const size_t count = json_array_size(summaries);
  size_t failed = 0, predicted = 0;
  SY_JSON_EACH(summary, summaries) {
    failed += sy_summary_failed(summary);
    predicted += sy_summary_predicted(summary);
  }
  if (failed > 0) sy_text_printf(text, "FAIL: %zu of %zu points failed.\n", failed, count);
  if (predicted > 0) {
    sy_text_printf(text,
                   "PREDICTED: at %zu of %zu points no RTL ran, and no values were checked.\n",
                   predicted, count);
  }
  if (failed == 0 && predicted < count) {
    sy_text_printf(text,
                   "PASS: at %zu of %zu points every output element equals the golden reference.\n",
                   count - predicted, count);
  }
}

void sy_describe_points(const json_t *summaries, sy_text *text) {
  if (json_array_size(summaries) == 0) {
    sy_text_printf(text, "This shard has no points.\n");
    return;
  }
  describe_table(summaries, text);
  const size_t before = text->length;
  sy_describe_derived_settings(summaries, text);
  if (text->length > before) sy_text_printf(text, "\n");
  describe_troubles(summaries, text);
  describe_verdict(summaries, text);
}
