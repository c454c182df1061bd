// Charts, drawn by gnuplot. It runs commands that stand between backticks in a script, so a script
// holds only our own words and numbers, and every other text goes into the chart's data.
#ifndef SY_HARNESS_REPORT_PAGE_CHART_H
#define SY_HARNESS_REPORT_PAGE_CHART_H

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"

#define SY_CHART_WIDTH 960   // pixels
#define SY_CHART_HEIGHT 400  // of most charts
#define SY_MAX_SERIES 16
#define SY_MAX_BARS 48
#define SY_MAX_PARTS 9

// Starts as {0}. A chart without a title has nothing to show.
typedef struct {
  const char *title;
  int height;  // pixels
  sy_text script, data;
  sy_text caption;  // plain text, for the page
  int blocks;       // of data so far
  int clauses;      // of the plot command that is being written
} sy_chart;

#define sy_chart_command(chart, ...) sy_text_printf(&(chart)->script, __VA_ARGS__)

// Ends a line of data with a text as its last column.
void sy_chart_end_line(sy_chart *chart, const char *text);
int sy_chart_end_block(sy_chart *chart);  // returns its index

// Starts the plot command or continues it, up to where `using` follows. A block below 0 stands for
// a function, which the caller writes.
void sy_chart_clause(sy_chart *chart, int block);
void sy_chart_end_plot(sy_chart *chart);

// Gives false for an item that has no place in the chart.
typedef bool (*sy_locator)(const json_t *item, const void *context, double *x, double *y);

typedef struct {
  const json_t *groups;  // an object: an array of items for each label
  sy_locator measure;
  const void *context;
  bool joined;  // by lines, in the order of x
} sy_series;

typedef struct {
  double least_x, most_x, least_y, most_y;
  size_t points;
} sy_bounds;

sy_bounds sy_series_bounds(const sy_series *series);
const char *sy_series_color(size_t index);

// Pixels: `least`, or more if the key needs them.
int sy_series_height(const json_t *groups, int least);
// Puts the key on the right, and returns the share of the width at which the plots must end.
double sy_chart_place_key(sy_chart *chart, const sy_series *series);

// Adds a clause for each of the first SY_MAX_SERIES groups.
void sy_chart_series(sy_chart *chart, const sy_series *series);

typedef struct {
  const char *name, *color;
} sy_part;

// Names the parts that are used, in a line under the title. Set the height first.
void sy_chart_legend(sy_chart *chart, const sy_part *parts, const bool *used, size_t count);

typedef struct {
  char label[128], note[48];  // before and after the bar
  double values[SY_MAX_PARTS];
} sy_bar;

typedef struct {
  const sy_part *parts;
  size_t part_count, count;
  const char *unit;
  sy_bar bars[SY_MAX_BARS];
} sy_bars;

// Writes the whole script of stacked horizontal bars.
void sy_chart_bars(sy_chart *chart, const sy_bars *bars);

// Writes chart.svg and chart.png in a folder that holds nothing else of value. `remark` follows the
// title.
sy_status sy_chart_draw(const sy_chart *chart, const char *remark, const char *folder,
                        sy_error *error);
void sy_chart_free(sy_chart *chart);

#endif
