#include "harness/report/draw/canvas.h"

#include <math.h>
#include <stdio.h>

#include "base/integers.h"
#include "base/json.h"
#include "base/table.h"

#define GRID "#e4e7ec"
enum { MOST_TICKS = 64 };

static double tenths(double pixels) { return round(10 * pixels) / 10; }

json_t *sy_add_shape(sy_canvas *canvas, const char *color, double stroke) {
  json_t *shape = json_pack("{sssfs[]}", "color", color, "stroke", stroke, "paths");
  return json_array_append_new(canvas->shapes, shape) == 0 ? shape : NULL;
}

void sy_move_to(json_t *shape, double x, double y) {
  json_array_append_new(json_object_get(shape, "paths"), json_array());
  sy_line_to(shape, x, y);
}

void sy_line_to(json_t *shape, double x, double y) {
  const json_t *paths = json_object_get(shape, "paths");
  json_array_append_new(json_array_get(paths, json_array_size(paths) - 1),
                        json_pack("[ff]", tenths(x), tenths(y)));
}

void sy_add_box(json_t *shape, double x0, double y0, double x1, double y1) {
  if (round(x0) == round(x1) || round(y0) == round(y1)) return;
  sy_move_to(shape, round(x0), round(y0));
  sy_line_to(shape, round(x1), round(y0));
  sy_line_to(shape, round(x1), round(y1));
  sy_line_to(shape, round(x0), round(y1));
}

// Of the character that starts with this byte of UTF-8. Those of three bytes or more may be square.
static double width_of(char byte) {
  const int bits = (unsigned char)byte;
  return (bits & 0xC0) == 0x80 ? 0 : bits >= 0xE0 ? 12 : 7;
}

double sy_text_width(const char *text) {
  double width = 0;
  while (*text) width += width_of(*text++);
  return width;
}

json_t *sy_add_text(sy_canvas *canvas, const char *text, double x, double y, sy_anchor anchor,
                    double room) {
  static const char *const anchors[] = {"left", "center", "right"};
  sy_text shown = {0};
  double left = sy_text_width(text) > room ? room - sy_text_width("…") : INFINITY;
  for (const char *c = text; *c && (left -= width_of(*c)) >= 0; c++) {
    // XML has no such characters.
    const bool unassigned = sy_starts_with(c, "\uFFFE") || sy_starts_with(c, "\uFFFF");
    sy_text_append(&shown, unassigned || (unsigned char)*c < ' ' ? " " : c, 1);
    if (unassigned) c += 2;
  }
  if (left < 0) sy_text_printf(&shown, "…");
  json_t *item =
      json_pack("{sosfsfsssssb}", "text", sy_take_text(&shown), "x", tenths(x), "y", tenths(y),
                "color", SY_INK, "anchor", anchors[anchor], anchors[anchor], true);
  return json_array_append_new(canvas->texts, item) == 0 ? item : NULL;
}

double sy_pixel_of(const sy_scale *scale, double value) {
  const double share = scale->log ? log(value / scale->low) / log(scale->high / scale->low)
                                  : (value - scale->low) / (scale->high - scale->low);
  return scale->from + fmin(1, fmax(0, share)) * (scale->to - scale->from);
}

// Rising, about `spacing` pixels apart, and perhaps beyond the scale's ends.
static size_t choose_ticks(const sy_scale *scale, double spacing, double ticks[MOST_TICKS]) {
  static const double steps[] = {1, 2, 5};
  const double pixels = fabs(scale->to - scale->from);
  size_t count = 0;
  if (scale->ticks) {
    for (; count < json_array_size(scale->ticks) && count < MOST_TICKS; count++) {
      const double tick = json_number_value(json_array_get(scale->ticks, count));
      size_t at = count;
      for (; at > 0 && ticks[at - 1] > tick; at--) ticks[at] = ticks[at - 1];
      ticks[at] = tick;
    }
  } else if (scale->log) {
    const size_t each = pixels / log10(scale->high / scale->low) > 1.6 * spacing ? 3 : 1;
    for (size_t decade = 0; count < MOST_TICKS; decade = ++count / each)
      ticks[count] = steps[count % each] * pow(10, floor(log10(scale->low)) + (double)decade);
  } else {
    const double least = (scale->high - scale->low) * spacing / pixels;
    const double power = pow(10, floor(log10(least)));
    const double step = power * (least > 5 * power ? 10 : least > 2 * power ? 5 : 2);
    for (; count < MOST_TICKS; count++)
      ticks[count] = step * (floor(scale->low / step) + (double)count);
  }
  return count;
}

static sy_cell name_tick(const sy_scale *scale, double value) {
  static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
  size_t i = 0;
  for (; scale->high >= 1e4 && value >= 1000 && i + 1 < SY_LENGTH(prefixes); i++) value /= 1000;
  sy_cell cell;
  snprintf(cell.text, sizeof cell.text, "%g%s", value, prefixes[i]);
  return cell;
}

// The grid's lines go from `start`, where the numbers stand, to `end`.
static void draw_ticks(sy_canvas *canvas, const sy_scale *scale, bool upright, double start,
                       double end) {
  double ticks[MOST_TICKS], last = INFINITY, last_half = 0;
  json_t *grid = sy_add_shape(canvas, GRID, 0);
  for (size_t i = 0, count = choose_ticks(scale, upright ? 38 : 56, ticks); i < count; i++) {
    if (!(ticks[i] >= scale->low && ticks[i] <= scale->high * (1 + 1e-9))) continue;
    const sy_cell name = name_tick(scale, ticks[i]);
    const double at = sy_pixel_of(scale, ticks[i]);
    const double half = upright ? 7 : sy_text_width(name.text) / 2 + 3;
    if (fabs(at - last) < half + last_half) continue;
    last = at;
    last_half = half;
    if (upright) {
      sy_add_box(grid, start, at, end, at + 1);
      sy_add_text(canvas, name.text, start - 6, at, SY_FROM_RIGHT, INFINITY);
    } else {
      sy_add_box(grid, at, start, at + 1, end);
      sy_add_text(canvas, name.text, at, start + 12, SY_CENTRED, INFINITY);
    }
  }
}

static void add_label(sy_canvas *canvas, const char *label, double x, double y, sy_anchor anchor) {
  json_t *text = sy_add_text(canvas, label, x, y, anchor, canvas->width - 16);
  json_object_update_new(text, json_pack("{sssb}", "color", SY_SOFT_INK, "term", true));
}

void sy_draw_x_axis(sy_canvas *canvas, const sy_scale *x, double top, double bottom) {
  draw_ticks(canvas, x, false, bottom, top);
  sy_add_box(sy_add_shape(canvas, "#8a93a0", 0), x->from, bottom, x->to, bottom + 1);
  add_label(canvas, x->label, (x->from + x->to) / 2, bottom + 31, SY_CENTRED);
}

// The label stands above the axis, where it reads without turning one's head.
void sy_draw_y_axis(sy_canvas *canvas, const sy_scale *y, double left, double right) {
  draw_ticks(canvas, y, true, left, right);
  add_label(canvas, y->label, left - 36, y->to - 18, SY_FROM_LEFT);
}
