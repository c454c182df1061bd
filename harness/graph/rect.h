// Rectangles of a tensor's elements, and which of them a kernel touches.
#ifndef SY_HARNESS_GRAPH_RECT_H
#define SY_HARNESS_GRAPH_RECT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/integers.h"
#include "harness/graph/kernels.h"

// Rows from top and columns from left, up to but without bottom and right.
typedef struct {
  int64_t top, left, bottom, right;
} sy_rect;

static inline bool sy_rects_overlap(sy_rect a, sy_rect b) {
  return sy_max(a.top, b.top) < sy_min(a.bottom, b.bottom) &&
         sy_max(a.left, b.left) < sy_min(a.right, b.right);
}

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
