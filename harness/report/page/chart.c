// Writes gnuplot's scripts and data, and runs it.
#include "harness/report/page/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/process.h"
#include "base/text_file.h"

#define CHARACTER_PIXELS 7.2  // a generous mean
#define MOST_CHARACTERS 44
#define SMALLEST 1e-9  // keeps a range from being empty

static const char style[] =
    "reset\n"
    "set datafile separator tab\n"
    "set border 3 lc rgb '#8a93a0'\n"
    "set tics nomirror out scale 0.5 textcolor rgb '#3d4654'\n"
    "set grid lt 1 lc rgb '#eceff3' lw 1 back\n"
    "set key Left reverse samplen 1.5 spacing 1.1\n";

static size_t count_characters(const char *text) {
  size_t count = 0;
  for (; *text; text++) count += (*text & 0xC0) != 0x80;
  return count < MOST_CHARACTERS ? count : MOST_CHARACTERS;
}

// gnuplot reads quotes even in data, and backslashes once or twice, so those become a look-alike.
// Its SVG driver lets an & through that looks like an entity, which a zero-width space prevents.
void sy_chart_end_line(sy_chart *chart, const char *text) {
  sy_text valid = {0};
  sy_text_append_utf8(&valid, *text ? text : " ");
  sy_text_printf(&chart->data, "\t\"");
  size_t characters = 0;
  for (const char *c = sy_text_string(&valid); *c; c++) {
    if ((*c & 0xC0) != 0x80 && ++characters > MOST_CHARACTERS) {
      sy_text_printf(&chart->data, "…");
      break;
    }
    if (*c == '"' || *c == '\\') {
      sy_text_printf(&chart->data, "%s", *c == '"' ? "\\042" : "∖");
    } else {
      sy_text_append(&chart->data, (unsigned char)*c < ' ' ? " " : c, 1);
    }
    if (*c == '&' && c[1] != ' ') sy_text_printf(&chart->data, "\xE2\x80\x8B");
  }
  sy_text_printf(&chart->data, "\"\n");
  sy_text_free(&valid);
}

int sy_chart_end_block(sy_chart *chart) {
  sy_text_printf(&chart->data, "\n\n");
  return chart->blocks++;
}

void sy_chart_clause(sy_chart *chart, int block) {
  sy_chart_command(chart, chart->clauses++ == 0 ? "plot " : ", \\\n  ");
  if (block >= 0) sy_chart_command(chart, "'chart.dat' index %d ", block);
}

void sy_chart_end_plot(sy_chart *chart) {
  sy_chart_command(chart, "\n");
  chart->clauses = 0;
}

// Series

const char *sy_series_color(size_t index) {
  static const char *const colors[] = {"#1f6fb2", "#e4572e", "#2a9d6f", "#8e4fb0",
                                       "#d99a00", "#17a2b8", "#c2457e", "#6b7280"};
  return colors[index % SY_LENGTH(colors)];
}

sy_bounds sy_series_bounds(const sy_series *series) {
  sy_bounds bounds = {INFINITY, -INFINITY, INFINITY, -INFINITY, 0};
  const char *label = NULL;
  json_t *items = NULL;
  size_t index = 0;
  json_object_foreach((json_t *)series->groups, label, items) {
    if (index++ == SY_MAX_SERIES) break;
    for (size_t i = 0; i < json_array_size(items); i++) {
      double x = 0, y = 0;
      if (!series->measure(json_array_get(items, i), series->context, &x, &y)) continue;
      bounds = (sy_bounds){fmin(bounds.least_x, x), fmax(bounds.most_x, x), fmin(bounds.least_y, y),
                           fmax(bounds.most_y, y), bounds.points + 1};
    }
  }
  return bounds;
}

int sy_series_height(const json_t *groups, int least) {
  return (int)sy_max(least, 100 + 28 * sy_min((int64_t)json_object_size(groups), SY_MAX_SERIES));
}

double sy_chart_place_key(sy_chart *chart, const sy_series *series) {
  const char *label = NULL;
  json_t *items = NULL;
  double longest = 0;
  json_object_foreach((json_t *)series->groups, label, items) {
    longest = fmax(longest, (double)count_characters(label));
  }
  const double right = 1 - (longest > 0 ? 64 + CHARACTER_PIXELS * longest : 24) / SY_CHART_WIDTH;
  sy_chart_command(chart, "set key at screen %g, screen 0.87 left top\n", right + 0.01);
  return right;
}

typedef struct {
  double x, y;
} point;

static int compare_points(const void *a, const void *b) {
  const point *left = a, *right = b;
  return (left->x > right->x) - (left->x < right->x);
}

// Returns false, and writes nothing, for a group without points.
static bool write_group(sy_chart *chart, const sy_series *series, const char *label,
                        const json_t *items) {
  point *points = calloc(json_array_size(items) + 1, sizeof *points);
  size_t count = 0;
  chart->data.failed |= !points;
  for (size_t i = 0; points && i < json_array_size(items); i++) {
    count += series->measure(json_array_get(items, i), series->context, &points[count].x,
                             &points[count].y);
  }
  if (count > 0) {
    qsort(points, count, sizeof *points, compare_points);
    sy_text_printf(&chart->data, "x\ty");
    sy_chart_end_line(chart, label);
  }
  for (size_t i = 0; i < count; i++)
    sy_text_printf(&chart->data, "%.9g\t%.9g\n", points[i].x, points[i].y);
  free(points);
  return count > 0;
}

void sy_chart_series(sy_chart *chart, const sy_series *series) {
  static const int shapes[] = {7, 5, 9, 13, 11};
  const char *label = NULL;
  json_t *items = NULL;
  size_t index = 0;
  json_object_foreach((json_t *)series->groups, label, items) {
    if (index == SY_MAX_SERIES) break;
    if (write_group(chart, series, label, items)) {
      sy_chart_clause(chart, sy_chart_end_block(chart));
      sy_chart_command(chart, "using 1:2 with %s pt %d ps %g * markers lc rgb '%s' %s",
                       series->joined ? "linespoints lw 2" : "points",
                       shapes[index % SY_LENGTH(shapes)],
                       json_array_size(items) > 16 && series->joined ? 0.5
                       : series->joined                              ? 1.0
                                                                     : 1.4,
                       sy_series_color(index), *label ? "title columnhead(3)" : "notitle");
    }
    index++;
  }
}

// Bars

static double sum_of(const sy_bar *bar, size_t parts) {
  double sum = 0;
  for (size_t i = 0; i < parts; i++) sum += bar->values[i];
  return sum;
}

void sy_chart_legend(sy_chart *chart, const sy_part *parts, const bool *used, size_t count) {
  const double y = 1 - 52.0 / chart->height, half = 6.0 / chart->height;
  double x = 0.015;
  for (size_t i = 0; i < count; i++) {
    if (!used[i]) continue;
    sy_chart_command(chart,
                     "set object rectangle from screen %g, screen %g to screen %g, screen %g "
                     "noclip fc rgb '%s' fs solid noborder\n",
                     x, y - half, x + 12.0 / SY_CHART_WIDTH, y + half, parts[i].color);
    sy_chart_command(chart, "set label '%s' at screen %g, screen %g\n", parts[i].name,
                     x + 17.0 / SY_CHART_WIDTH, y);
    x += (32 + CHARACTER_PIXELS * (double)strlen(parts[i].name)) / SY_CHART_WIDTH;
  }
}

static void add_part(sy_chart *chart, const sy_bars *bars, size_t part) {
  for (size_t i = 0; i < bars->count; i++) {
    const sy_bar *bar = &bars->bars[i];
    if (bar->values[part] <= 0) continue;
    sy_text_printf(&chart->data, "%zu\t%.9g\t%.9g\n", i, sum_of(bar, part), sum_of(bar, part + 1));
  }
  sy_chart_clause(chart, sy_chart_end_block(chart));
  sy_chart_command(chart, "using 2:1:2:3:($1-0.36):($1+0.36) with boxxyerror fc rgb '%s' notitle",
                   bars->parts[part].color);
}

static void add_texts(sy_chart *chart, const sy_bars *bars, bool notes) {
  for (size_t i = 0; i < bars->count; i++) {
    const sy_bar *bar = &bars->bars[i];
    sy_text_printf(&chart->data, "%zu\t%.9g", i, notes ? sum_of(bar, bars->part_count) : 0);
    sy_chart_end_line(chart, notes ? bar->note : bar->label);
  }
  sy_chart_clause(chart, sy_chart_end_block(chart));
  sy_chart_command(chart, "using 2:1:(stringcolumn(3)) with labels %s notitle",
                   notes ? "left offset 0.6,0 textcolor rgb '#5b6472'" : "right offset -0.8,0");
}

void sy_chart_bars(sy_chart *chart, const sy_bars *bars) {
  double longest = SMALLEST, label = 0, note = 0;
  bool used[SY_MAX_PARTS] = {0};
  for (size_t i = 0; i < bars->count; i++) {
    for (size_t part = 0; part < bars->part_count; part++)
      used[part] |= bars->bars[i].values[part] > 0;
    longest = fmax(longest, sum_of(&bars->bars[i], bars->part_count));
    label = fmax(label, (double)count_characters(bars->bars[i].label));
    note = fmax(note, (double)count_characters(bars->bars[i].note));
  }
  const double height = chart->height = 140 + 24 * (int)bars->count;
  sy_chart_command(chart, "set margins screen %g, screen %g, screen %g, screen %g\n",
                   (24 + CHARACTER_PIXELS * label) / SY_CHART_WIDTH,
                   1 - (24 + CHARACTER_PIXELS * note) / SY_CHART_WIDTH, 56 / height,
                   1 - 72 / height);
  sy_chart_legend(chart, bars->parts, used, bars->part_count);
  sy_chart_command(chart,
                   "set xrange [0:%.9g]\nset yrange [%g:-0.6]\nunset ytics\nset xlabel '%s'\n",
                   longest * 1.0001, (double)bars->count - 0.4, bars->unit);
  if (longest >= 1e4) sy_chart_command(chart, "set format x '%%.1s%%c'\n");
  sy_chart_command(chart, "set style fill solid noborder\n");
  for (size_t part = 0; part < bars->part_count; part++) {
    if (used[part]) add_part(chart, bars, part);
  }
  add_texts(chart, bars, false);
  add_texts(chart, bars, true);
  sy_chart_end_plot(chart);
}

// Drawing

static sy_status write_in(const char *folder, const char *name, const sy_text *text,
                          sy_error *error) {
  sy_path path;
  SY_TRY(sy_text_status(text, error));
  SY_TRY(sy_path_join(&path, folder, name, error));
  return sy_write_file(path.text, sy_text_string(text), text->length, error);
}

static sy_status write_script(const sy_chart *chart, const char *remark, const char *folder,
                              sy_error *error) {
  // The drivers measure fonts and markers in different units.
  static const struct {
    const char *suffix, *terminal, *font;
    double markers, points;
  } formats[] = {{"svg", "svg dynamic", "sans-serif", 0.8, 1},
                 {"png", "pngcairo", "sans", 1.2, 0.72}};
  sy_text script = {.failed = chart->script.failed};
  sy_text_printf(&script, "set encoding utf8\n");
  for (size_t i = 0; i < SY_LENGTH(formats); i++) {
    sy_text_printf(&script,
                   "set terminal %s size %d,%d noenhanced font '%s,%g' background 'white'\n",
                   formats[i].terminal, SY_CHART_WIDTH, chart->height, formats[i].font,
                   12 * formats[i].points);
    sy_text_printf(&script, "set output 'chart.%s'\nmarkers = %g\n%s", formats[i].suffix,
                   formats[i].markers, style);
    sy_text_printf(&script, "set label 1 '%s%s' at screen 0.015, screen %g font ',%g'\n",
                   chart->title, remark, 1 - 20.0 / chart->height, 16 * formats[i].points);
    sy_text_printf(&script, "%sunset output\n", sy_text_string(&chart->script));
  }
  const sy_status status = write_in(folder, "chart.gp", &script, error);
  sy_text_free(&script);
  return status;
}

sy_status sy_chart_draw(const sy_chart *chart, const char *remark, const char *folder,
                        sy_error *error) {
  SY_TRY(write_script(chart, remark, folder, error));
  SY_TRY(write_in(folder, "chart.dat", &chart->data, error));
  sy_path log;
  SY_TRY(sy_path_join(&log, folder, "chart.log", error));
  const char *const arguments[] = {"gnuplot", "--default-settings", "chart.gp", NULL};
  const sy_command command = {.arguments = arguments, .directory = folder, .output_path = log.text};
  int exit_code = 0;
  SY_TRY(sy_process_run(&command, &exit_code, error));
  if (exit_code == 0) return SY_OK;
  sy_text words = {0};
  sy_read_file(log.text, SY_TEXT_FILE_LIMIT, &words, error);
  sy_fail(error, SY_ERROR_ENVIRONMENT, "gnuplot could not draw \"%s\":\n%s", chart->title,
          sy_text_string(&words));
  sy_text_free(&words);
  return SY_ERROR_ENVIRONMENT;
}

void sy_chart_free(sy_chart *chart) {
  sy_text_free(&chart->script);
  sy_text_free(&chart->data);
  sy_text_free(&chart->caption);
  *chart = (sy_chart){0};
}
