// Small helpers for counts.
#ifndef SY_BASE_INTEGERS_H
#define SY_BASE_INTEGERS_H

#include <stdint.h>

#define SY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t sy_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t sy_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t sy_clamp(int64_t x, int64_t low, int64_t high) {
  return sy_min(sy_max(x, low), high);
}

// For a >= 0 and b > 0.
static inline int64_t sy_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t sy_round_up(int64_t a, int64_t b) { return sy_ceil_div(a, b) * b; }

// 0 of nothing is 0.
static inline double sy_ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

#endif
