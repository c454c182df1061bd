// Rectangles of a tensor's elements, and which of them a kernel accesses.
#ifndef SY_HARNESS_GRAPH_RECT_H
#define SY_HARNESS_GRAPH_RECT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/integers.h"
#include "harness/graph/kernels.h"

// A run of rows, columns or heads.
typedef struct {
  int64_t first, count;
} sy_range;

// Rows from top and columns from left, up to but without bottom and right.
typedef struct {
  int64_t top, left, bottom, right;
} sy_rect;

static inline int64_t sy_height(sy_rect rect) { return rect.bottom - rect.top; }
static inline int64_t sy_width(sy_rect rect) { return rect.right - rect.left; }
static inline int64_t sy_rect_size(sy_rect rect) { return sy_height(rect) * sy_width(rect); }

static inline bool sy_rect_is_empty(sy_rect rect) {
  return sy_height(rect) <= 0 || sy_width(rect) <= 0;
}

static inline sy_rect sy_intersection(sy_rect a, sy_rect b) {
  return (sy_rect){sy_max(a.top, b.top), sy_max(a.left, b.left), sy_min(a.bottom, b.bottom),
                   sy_min(a.right, b.right)};
}

static inline bool sy_rects_overlap(sy_rect a, sy_rect b) {
  return !sy_rect_is_empty(sy_intersection(a, b));
}

// The smallest rectangle around both. An `a` without rows counts as nothing.
static inline sy_rect sy_rect_around(sy_rect a, sy_rect b) {
  if (a.top == a.bottom) return b;
  return (sy_rect){sy_min(a.top, b.top), sy_min(a.left, b.left), sy_max(a.bottom, b.bottom),
                   sy_max(a.right, b.right)};
}

bool sy_union_is_rect(sy_rect a, sy_rect b);

// What is left of `rect` above, left of, right of and below a hole that overlaps it. Any of the
// four may be empty.
void sy_rect_subtract(sy_rect rect, sy_rect hole, sy_rect sides[4]);

// A union of rectangles. Starts as {0}; free its items.
typedef SY_ARRAY(sy_rect) sy_rect_set;

sy_status sy_rect_set_add(sy_rect_set *set, sy_rect rect, sy_error *error);
bool sy_rect_set_covers(const sy_rect_set *set, sy_rect rect);

// One operand of a kernel, with the elements that it spans, masked or not.
typedef struct {
  const char *name;  // "a", "w", "images", "in0" to "in7", "out", "mantissa" or "exponent"
  const sy_view *view;
  sy_rect rect;
  bool writes;
} sy_use;

#define SY_MAX_USES (SY_MAX_INPUTS + 5)

// Lists the operands that have a view, reads first, and returns how many there are.
size_t sy_kernel_uses(const sy_kernel *kernel, sy_use uses[SY_MAX_USES]);

#endif
