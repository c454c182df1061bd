// The kernels of one band of a convolution or a pool. The vector unit first unfolds the lines that
// the band reads: each window gets a row, with the taps of some filter rows side by side. The other
// filter rows need no copy, since they are the same columns of a later window's row.
#include "harness/compiler/lower/images.h"
#include "harness/compiler/target.h"

enum { HIDDEN_SHARE = 8 };  // copies that hide behind the array still cost this share of their time

// Some lines of the result and some channels of the operand, which are unfolded together.
typedef struct {
  sy_lowering *l;
  sy_value value;
  const sy_operator *op, *x;
  sy_range lines, channels;
  sy_range windows;  // of each line: all, unless there is one line
  int64_t copied;    // filter rows
  sy_slice unfolded;
} slab;

// By which the taps of a filter row lie below those of the row `copied` above it.
static int64_t lines_apart(const slab *s) {
  return s->copied * s->op->down.dilation / s->op->down.stride;
}

// That hold the taps of a copied filter row, and of those that share its columns.
static int64_t lines_unfolded(const slab *s, int64_t filter_row) {
  return s->lines.count + (s->op->down.taps - 1 - filter_row) / s->copied * lines_apart(s);
}

static double unfolded_bytes(const slab *s, int64_t channels) {
  return (double)lines_unfolded(s, 0) * (double)s->windows.count *
         (double)(s->copied * s->op->across.taps * channels);
}

// Fewer copies may leave the array's tiles partly empty. Rows can be shared only within an image,
// and by filter rows that are a whole number of strides apart.
static int64_t choose_copied(slab s) {
  const sy_slide *down = &s.op->down;
  if (s.lines.count > down->windows) return down->taps;
  const sy_geometry *geometry = &s.l->machine->geometry;
  const int64_t row = s.op->across.taps * s.channels.count;
  const int64_t bytes =
      sy_type_bytes(sy_unfolding_type(&(sy_unfolding){.channels = s.channels.count}));
  const bool is_dense = s.op->filters.groups == 1;
  int64_t best = down->taps;
  double least = 0;
  for (s.copied = down->taps; s.copied > 0; s.copied--) {
    if (s.copied < down->taps && s.copied * down->dilation % down->stride != 0) continue;
    const double copies = unfolded_bytes(&s, s.channels.count) / (double)row *
                          (double)sy_ceil_div(row, geometry->lanes * bytes);
    const double array = (double)(s.lines.count * s.windows.count) *
                         (double)sy_tile_count(down->taps * row, s.copied * row, geometry->rows) *
                         (double)sy_ceil_div(s.op->cols, geometry->cols);
    const double cost =
        is_dense ? sy_slower_stage(array, copies) + copies / (double)HIDDEN_SHARE : copies;
    if (s.copied < down->taps && cost >= least) continue;
    least = cost;
    best = s.copied;
  }
  return best;
}

static void emit_unfolding(const slab *s, sy_slice from, sy_unfolding unfolding, sy_slice to) {
  sy_builder *b = &s->l->b;
  const int32_t padding = sy_padding_of(s->l, s->value);
  sy_draft d = sy_draft_over(b, to);
  if (unfolding.lines == 0) {
    sy_store_term(&d, sy_constant(padding), to);
  } else {
    const bool wide = sy_unfolding_type(&unfolding) == SY_TYPE_S32;
    const int32_t fill = wide ? (int32_t)((uint8_t)padding * 0x01010101U) : (int8_t)padding;
    sy_store_term(&d, sy_each(sy_cols_of(from, s->channels.first, s->channels.count)), to);
    sy_store_term(&d, sy_constant(fill), to);
    d.kernel.unfolding = unfolding;
  }
  sy_emit(b, &d);
}

// Fills `to`, whose first line is that of window `first` of an image, with one filter row's taps.
// It takes a kernel for each tensor that the image's lines lie in.
static void unfold_filter_row(const slab *s, int64_t image, int64_t first, int64_t filter_row,
                              sy_slice to) {
  const sy_slide *down = &s->op->down;
  const int64_t width = s->windows.count, count = to.rows / width;
  const int64_t top = sy_pixel_at(down, first, filter_row);
  const int64_t above = sy_min(sy_ceil_div(sy_max(-top, 0), down->stride), count);
  const int64_t end =
      sy_clamp(sy_ceil_div(sy_max(down->pixels - top, 0), down->stride), above, count);
  sy_unfolding u = {.across = s->op->across,
                    .channels = s->channels.count,
                    .line_step = down->stride * s->x->image.width,
                    .above = above};
  u.across.windows = width;
  u.across.before -= s->windows.first * u.across.stride;
  for (int64_t done = 0; done < count; u.above = 0) {
    const int64_t line = done + u.above, y = top + line * down->stride;
    sy_slice from = {0};
    if (line < end) {
      from = sy_lines_of(s->l, s->op->in[0],
                         (sy_range){image * down->pixels + y, (end - line - 1) * down->stride + 1});
    }
    u.lines = sy_ceil_div(from.rows, u.line_step);
    const int64_t stop = line + u.lines < end ? line + u.lines : count;
    emit_unfolding(s, from, u, sy_rows_of(to, done * width, (stop - done) * width));
    done = stop;
  }
}

static bool is_one_pixel(const sy_slide *slide) {
  return slide->taps == 1 && slide->stride == 1 && slide->before == 0 &&
         slide->windows == slide->pixels;
}

static bool needs_unfolding(const sy_operator *op) {
  return !is_one_pixel(&op->down) || !is_one_pixel(&op->across);
}

static sy_slice unfold(const slab *s) {
  sy_builder *b = &s->l->b;
  if (!needs_unfolding(s->op))
    return sy_cols_of(sy_lines_of(s->l, s->op->in[0], s->lines), s->channels.first,
                      s->channels.count);
  const int64_t width = s->windows.count, height = s->op->image.height;
  const int64_t row = s->op->across.taps * s->channels.count;
  const int64_t images = sy_ceil_div(s->lines.count, height);
  const sy_slice unfolded =
      sy_temporary(b, "windows", lines_unfolded(s, 0) * width, s->copied * row, s->x->tensor.type);
  for (sy_loop image = sy_loop_over(b, images); sy_loop_next(b, &image);) {
    for (sy_loop i = sy_loop_over(b, s->copied); sy_loop_next(b, &i);) {
      const int64_t rows = lines_unfolded(s, i.at) / images * width;
      unfold_filter_row(s, s->lines.first / height + image.at, s->lines.first % height, i.at,
                        sy_cols_of(sy_rows_of(unfolded, image.at * rows, rows), i.at * row, row));
    }
  }
  return unfolded;
}

// Where a tap of each window lies, for these channels of the operand.
static sy_slice tap_of(const slab *s, int64_t tap, sy_range channels) {
  const int64_t side_by_side = s->copied * s->op->across.taps, width = s->windows.count;
  return sy_cols_of(
      sy_rows_of(s->unfolded, tap / side_by_side * lines_apart(s) * width, s->lines.count * width),
      tap % side_by_side * s->channels.count + channels.first - s->channels.first, channels.count);
}

static sy_draft draft_product(const slab *s, sy_range channels, sy_slice w) {
  const int64_t side_by_side = s->copied * s->op->across.taps;
  sy_draft d = sy_draft_matmul(&s->l->b, tap_of(s, 0, channels), w, false);
  sy_runs runs = {channels.count, side_by_side, s->channels.count,
                  lines_apart(s) * s->windows.count};
  if (channels.count == s->channels.count)
    runs = (sy_runs){runs.length * side_by_side, 1, 0, runs.down};
  d.kernel.k = w.rows;
  if (runs.length < w.rows) d.kernel.runs = runs;
  return d;
}

static sy_slice result_of(const slab *s, sy_range channels) {
  const sy_slice lines = sy_lines_of(s->l, s->value, s->lines);
  return sy_cols_of(sy_rows_of(lines, s->windows.first, s->lines.count * s->windows.count),
                    channels.first, channels.count);
}

// What the weights' zero points take from a sum is each of them times the sum of its window.
static void convolve(const slab *s, sy_pack pack) {
  sy_builder *b = &s->l->b;
  const sy_slice out = result_of(s, pack.filters);
  sy_draft d = draft_product(s, pack.channels, pack.weights);
  sy_term x = sy_array_sum();
  if (pack.ones.rows > 0) {
    sy_draft adding = draft_product(s, pack.channels, pack.ones);
    sy_term sums;
    if (pack.ones.cols == 1) {
      sums = sy_per_row(sy_emit_per_row(b, &adding, x, "window sums"));
    } else {
      sums = sy_each(sy_emit_new(b, &adding, x, "window sums"));
    }
    const sy_slice zero_points = sy_cols_of(s->l->images[s->value].zero_points, out.col, out.cols);
    x = sy_step_sub(&d, x, sy_step_mul(&d, sums, sy_per_col(zero_points), sy_constant(0)));
  }
  sy_end_windows(s->l, s->value, &d, x, 0, out);
}

// A kernel takes as many taps as it has inputs for, beside what it has so far and the divisors.
static void pool(const slab *s) {
  enum { TAPS = SY_MAX_INPUTS - 2 };
  sy_builder *b = &s->l->b;
  const bool is_max = s->op->pooling == SY_POOL_MAX;
  const int64_t taps = s->op->down.taps * s->op->across.taps;
  const int64_t count = sy_max(sy_ceil_div(taps - 1, TAPS), 1);
  const sy_slice out = result_of(s, s->channels);
  const sy_slice partial =
      sy_temporary(b, "pooled", out.rows, out.cols, is_max ? s->x->tensor.type : SY_TYPE_S32);
  for (sy_loop part = sy_loop_over(b, count); sy_loop_next(b, &part);) {
    const sy_range own = sy_part_of((sy_range){1, taps - 1}, TAPS, part.at);
    sy_draft d = sy_draft_over(b, out);
    sy_term x = sy_each(part.at > 0 ? partial : tap_of(s, 0, s->channels));
    for (int64_t tap = own.first; tap < own.first + own.count; tap++) {
      x = (is_max ? sy_step_max : sy_step_add)(&d, x, sy_each(tap_of(s, tap, s->channels)));
    }
    if (part.at + 1 == count) {
      sy_end_windows(s->l, s->value, &d, x, s->lines.first * s->op->image.width + s->windows.first,
                     out);
    } else {
      sy_emit_into(b, &d, x, partial);
    }
  }
}

// `unit` channels must be unfolded together: a pack's, or in a pool enough for the lanes.
static void lower_slabs(slab s, int64_t unit, double room) {
  sy_builder *b = &s.l->b;
  const int64_t units = sy_ceil_div(s.x->cols, unit);
  s.copied = choose_copied(s);
  const int64_t fit = sy_clamp(sy_whole_cycles(room / unfolded_bytes(&s, unit) - 0.5), 1, units);
  const int64_t count = sy_ceil_div(units, fit), each = sy_ceil_div(units, count);
  for (sy_loop i = sy_loop_over(b, count); sy_loop_next(b, &i);) {
    s.channels = sy_part_of((sy_range){0, s.x->cols}, each * unit, i.at);
    s.unfolded = unfold(&s);
    if (s.op->kind == SY_OPERATOR_POOL) {
      pool(&s);
      continue;
    }
    sy_loop pack = sy_loop_over(b, sy_ceil_div(s.channels.count, unit));
    while (sy_loop_next(b, &pack)) convolve(&s, sy_pack_of(s.l, s.value, i.at * each + pack.at));
  }
}

static bool fits(slab s, int64_t unit, double room) {
  s.copied = choose_copied(s);
  return unfolded_bytes(&s, unit) <= room;
}

static int64_t fewer(int64_t count) { return count - sy_ceil_div(count, 8); }

// Cuts a band until `unit` channels of a part fit their room: by lines, and then along a line. Each
// part reads the weights again, so a convolution's stay long enough to hide that, even if their
// windows then spill. Leaves the first part in `s`.
static sy_cut cut_to_fit(slab *s, int64_t unit, double room) {
  const sy_target target = sy_target_of(s->l->machine);
  const int64_t least = s->op->kind == SY_OPERATOR_POOL ? 1 : sy_max(sy_balance(&target), 1);
  const int64_t height = s->op->image.height, width = s->op->image.width;
  const int64_t lines = s->lines.count;
  sy_cut cut = sy_cut_lines(lines, height, sy_band_lines(s->l, s->op));
  for (s->lines.count = cut.apart; cut.apart > 1 && !fits(*s, unit, room);) {
    const sy_cut next = sy_cut_lines(lines, height, fewer(cut.apart));
    if (next.apart * width < least) return cut;
    cut = next;
    s->lines.count = cut.apart;
  }
  while (s->windows.count > 1 && !fits(*s, unit, room)) {
    const int64_t next = sy_even_part(width, fewer(s->windows.count), 1);
    if (next < least) break;
    s->windows.count = next;
  }
  return cut;
}

// Groups are taken a few at a time before the band is cut.
void sy_lower_windows(sy_lowering *l, sy_value value, sy_range lines) {
  const sy_operator *op = sy_at(l, value), *x = sy_at(l, op->in[0]);
  const int64_t unit = op->kind == SY_OPERATOR_POOL ? sy_min(l->machine->geometry.lanes, x->cols)
                                                    : sy_pack_of(l, value, 0).channels.count;
  const bool is_limited = l->bands.window_bytes > 0 && needs_unfolding(op);
  const double room = is_limited ? (double)l->bands.window_bytes : 0x1p62;
  const sy_range line = {0, op->image.width};
  slab s = {l, value, op, x, lines, .channels = {0, x->cols}, .windows = line};
  const sy_cut cut =
      needs_unfolding(op) ? cut_to_fit(&s, unit, room) : (sy_cut){lines.count, lines.count};
  const int64_t most = s.windows.count, across = sy_ceil_div(line.count, most);
  sy_loop down = sy_loop_over(&l->b, sy_band_count(cut, lines.count));
  while (sy_loop_next(&l->b, &down)) {
    s.lines = sy_band_at(cut, lines, down.at);
    for (sy_loop i = sy_loop_over(&l->b, across); sy_loop_next(&l->b, &i);) {
      s.windows = sy_part_of(line, most, i.at);
      lower_slabs(s, unit, room);
    }
  }
}
