// Rectangles of a tensor's elements.
#include "harness/graph/rect.h"

#include "golden/isa/format.h"

bool sy_union_is_rect(sy_rect a, sy_rect b) {
  const sy_rect both = sy_intersection(a, b);
  return sy_height(both) >= 0 && sy_width(both) >= 0 &&
         sy_rect_size(sy_rect_around(a, b)) ==
             sy_rect_size(a) + sy_rect_size(b) - sy_rect_size(both);
}

void sy_rect_subtract(sy_rect rect, sy_rect hole, sy_rect sides[4]) {
  hole = sy_intersection(rect, hole);
  sides[0] = (sy_rect){rect.top, rect.left, hole.top, rect.right};
  sides[1] = (sy_rect){hole.top, rect.left, hole.bottom, hole.left};
  sides[2] = (sy_rect){hole.top, hole.right, hole.bottom, rect.right};
  sides[3] = (sy_rect){hole.bottom, rect.left, rect.bottom, rect.right};
}

// Neighbours are joined, so a tensor that is written head by head stays a few rectangles.
sy_status sy_rect_set_add(sy_rect_set *set, sy_rect rect, sy_error *error) {
  if (sy_rect_set_covers(set, rect)) return SY_OK;
  for (size_t i = set->count; i-- > 0;) {
    if (!sy_union_is_rect(set->items[i], rect)) continue;
    rect = sy_rect_around(set->items[i], rect);
    set->items[i] = set->items[--set->count];
    i = set->count;
  }
  return SY_PUSH(set, rect, error);
}

// Takes out the first rectangle that overlaps, and asks the later ones for the four sides left.
static bool covered_from(const sy_rect_set *set, size_t first, sy_rect rect) {
  if (sy_rect_is_empty(rect)) return true;
  for (size_t i = first; i < set->count; i++) {
    if (!sy_rects_overlap(rect, set->items[i])) continue;
    sy_rect sides[4];
    sy_rect_subtract(rect, set->items[i], sides);
    for (size_t s = 0; s < SY_LENGTH(sides); s++) {
      if (!covered_from(set, i + 1, sides[s])) return false;
    }
    return true;
  }
  return false;
}

bool sy_rect_set_covers(const sy_rect_set *set, sy_rect rect) { return covered_from(set, 0, rect); }

// Returns 1 if there is a view, and 0 if not.
static size_t describe(sy_use *use, const char *name, const sy_view *view, int64_t rows,
                       int64_t cols, bool writes) {
  if (view->kind == SY_VIEW_NONE) return 0;
  const int64_t height = view->kind == SY_VIEW_MATRIX ? rows : 1;
  const int64_t width = view->kind == SY_VIEW_SCALAR    ? 1
                        : view->kind == SY_VIEW_PER_ROW ? rows
                                                        : cols;
  // Clamping keeps a wild corner from overflowing, and leaves it outside every tensor.
  const int64_t top = sy_clamp(view->row, -1, INT64_MAX / 2);
  const int64_t left = sy_clamp(view->col, -1, INT64_MAX / 2);
  *use = (sy_use){name, view, {top, left, top + height, left + width}, writes};
  return 1;
}

size_t sy_kernel_uses(const sy_kernel *kernel, sy_use uses[SY_MAX_USES]) {
  const int64_t rows = kernel->rows;
  const int64_t cols = kernel->cols;
  sy_use *next = uses;
  if (kernel->k > 0) {
    next += describe(next, "a", &kernel->a, rows, kernel->k, false);
    next += kernel->w_transposed ? describe(next, "w", &kernel->w, cols, kernel->k, false)
                                 : describe(next, "w", &kernel->w, kernel->k, cols, false);
  }
  const sy_windows *w = &kernel->windows;
  if (w->channels > 0) {
    const int64_t images = rows / (w->down.windows * w->across.windows);
    next += describe(next, "images", &kernel->in[0], images * w->down.pixels * w->across.pixels,
                     w->channels, false);
  }
  for (size_t i = w->channels > 0; i < kernel->inputs; i++) {
    next += describe(next, sy_source_names[SY_SOURCE_IN0 + i], &kernel->in[i], rows, cols, false);
  }
  next += describe(next, "out", &kernel->out, rows, cols, true);
  if (kernel->reduction != SY_REDUCTION_NONE) {
    next += describe(next, "mantissa", &kernel->mantissa, rows, cols, true);
    next += describe(next, "exponent", &kernel->exponent, rows, cols, true);
  }
  return (size_t)(next - uses);
}
