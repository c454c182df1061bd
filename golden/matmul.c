// The reference matrix product: C(i, j) = the sum over k of A(i, k) * W(k, j).
#include "golden/matmul.h"

#include <string.h>

#include "golden/primitives.h"
#include "golden/vectorize.h"

// The columns are taken a strip at a time, so that their weights stay in the host's cache while
// every row of A passes. A sum is taken a run of terms at a time: a run is exact in int32, which is
// quick, and the runs are added in int64, which shows whether the whole sum wraps.
enum { STRIP = 1024, RUN = 2048 };

// An 8-bit activation times an 8-bit weight always fits int16.
static inline int16_t term(int16_t a, int8_t w) { return (int16_t)(a * w); }

// sums[cols] += a[terms] * w[terms x cols]
static inline void add_run(const int16_t *a, const int8_t *w, int64_t pitch, int64_t terms,
                           int64_t cols, int64_t *sums) {
  int32_t run[STRIP];
  for (int64_t j = 0; j < cols; j++) run[j] = 0;
  int64_t k = 0;
  for (; k + 4 <= terms; k += 4) {  // four terms for each pass over the run
    const int8_t *rows = w + k * pitch;
    for (int64_t j = 0; j < cols; j++) {
      run[j] += term(a[k], rows[j]) + term(a[k + 1], rows[pitch + j]) +
                term(a[k + 2], rows[2 * pitch + j]) + term(a[k + 3], rows[3 * pitch + j]);
    }
  }
  for (; k < terms; k++) {
    for (int64_t j = 0; j < cols; j++) run[j] += term(a[k], w[k * pitch + j]);
  }
  for (int64_t j = 0; j < cols; j++) sums[j] += run[j];
}

// sums[cols] += w[cols x terms] * a[terms]
static inline void add_transposed_run(const int16_t *a, const int8_t *w, int64_t pitch,
                                      int64_t terms, int64_t cols, int64_t *sums) {
  for (int64_t j = 0; j < cols; j++) {
    int32_t run = 0;
    for (int64_t k = 0; k < terms; k++) run += a[k] * (int16_t)w[j * pitch + k];
    sums[j] += run;
  }
}

// Computes `cols` elements of row i, from column `first`.
SY_VECTORIZED static uint64_t multiply_row(const sy_product *p, int64_t i, int64_t first,
                                           int64_t cols, int32_t *c) {
  int64_t sums[STRIP];
  for (int64_t j = 0; j < cols; j++) sums[j] = 0;
  for (int64_t k = 0; k < p->k; k += RUN) {
    const int64_t terms = sy_min(RUN, p->k - k);
    const uint8_t *bytes = p->a + i * p->a_pitch + k;
    int16_t a[RUN];
    for (int64_t t = 0; t < terms; t++)
      a[t] = (int16_t)(p->a_unsigned ? bytes[t] : (int8_t)bytes[t]);
    if (p->w_transposed) {
      add_transposed_run(a, p->w + first * p->w_pitch + k, p->w_pitch, terms, cols, sums);
    } else {
      add_run(a, p->w + k * p->w_pitch + first, p->w_pitch, terms, cols, sums);
    }
  }
  uint64_t wrapped = 0;
  for (int64_t j = 0; j < cols; j++) {
    c[j] = sy_wrap32(sums[j]);
    wrapped += c[j] != sums[j];
  }
  return wrapped;
}

// With many rows it pays to copy a panel of W so that each column's terms lie side by side, since a
// host is quickest at such sums. That is only for sums that cannot wrap.
enum { MANY_ROWS = 16, SAFE_TERMS = 65536, PANEL_TERMS = 1024, PANEL_COLS = 32, AT_ONCE = 4 };

typedef int16_t line[PANEL_TERMS + 16];  // a pitch of no power of two suits the host's cache

// sums[i][j] += a[i] * w[j]
static inline void multiply_lines(line *a, line *w, int64_t terms, int32_t sums[AT_ONCE][2]) {
  for (int64_t t = 0; t < terms; t++) {
    for (int i = 0; i < AT_ONCE; i++) {
      for (int j = 0; j < 2; j++) sums[i][j] += a[i][t] * w[j][t];
    }
  }
}

// Fetching whole rows first is quicker. Columns go in pairs, so an odd one gets zeros beside it.
static inline void copy_panel(const sy_product *p, int64_t k, int64_t terms, int64_t first,
                              int64_t cols, line *w) {
  int8_t rows[PANEL_TERMS][PANEL_COLS];
  for (int64_t t = 0; t < terms && !p->w_transposed; t++) {
    memcpy(rows[t], p->w + (k + t) * p->w_pitch + first, (size_t)cols);
  }
  for (int64_t j = 0; j < cols; j++) {
    for (int64_t t = 0; t < terms; t++)
      w[j][t] = (int16_t)(p->w_transposed ? p->w[(first + j) * p->w_pitch + k + t] : rows[t][j]);
  }
  if (cols % 2 == 1) memset(w[cols], 0, sizeof w[0]);
}

// Adds the terms from `k` to the columns from `first`.
SY_VECTORIZED static void add_panel(const sy_product *p, int64_t k, int64_t first, int32_t *c) {
  const int64_t terms = sy_min(PANEL_TERMS, p->k - k), cols = sy_min(PANEL_COLS, p->n - first);
  line w[PANEL_COLS], a[AT_ONCE];
  copy_panel(p, k, terms, first, cols, w);
  for (int64_t row = 0; row < p->m; row += AT_ONCE) {
    for (int64_t i = 0; i < AT_ONCE; i++) {
      const uint8_t *bytes = p->a + sy_min(row + i, p->m - 1) * p->a_pitch + k;
      for (int64_t t = 0; t < terms; t++)
        a[i][t] = (int16_t)(p->a_unsigned ? bytes[t] : (int8_t)bytes[t]);
    }
    for (int64_t col = 0; col < cols; col += 2) {
      int32_t sums[AT_ONCE][2] = {{0}};
      multiply_lines(a, w + col, terms, sums);
      for (int64_t i = 0; i < sy_min(AT_ONCE, p->m - row); i++) {
        for (int64_t j = 0; j < sy_min(2, cols - col); j++)
          c[(row + i) * p->n + first + col + j] += sums[i][j];
      }
    }
  }
}

uint64_t sy_multiply_matrices(const sy_product *product, int32_t *c) {
  if (product->m >= MANY_ROWS && product->k <= SAFE_TERMS) {
    memset(c, 0, (size_t)(product->m * product->n) * sizeof *c);
    for (int64_t k = 0; k < product->k; k += PANEL_TERMS) {
      for (int64_t first = 0; first < product->n; first += PANEL_COLS)
        add_panel(product, k, first, c);
    }
    return 0;
  }
  uint64_t wrapped = 0;
  for (int64_t first = 0; first < product->n; first += STRIP) {
    const int64_t cols = sy_min(STRIP, product->n - first);
    for (int64_t i = 0; i < product->m; i++) {
      wrapped += multiply_row(product, i, first, cols, c + i * product->n + first);
    }
  }
  return wrapped;
}

void sy_wide_matmul(const int64_t *a, const int64_t *w, int m, int n, int k, int64_t *c) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) {
      int64_t sum = 0;
      for (int x = 0; x < k; x++) sum += a[i * k + x] * w[x * n + j];
      c[i * n + j] = sum;
    }
  }
}
