#include "golden/float/operations.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "golden/vectorize.h"

// Element (i, j) is data[i * row_stride + j * col_stride].
typedef struct {
  const float *data;
  int64_t row_stride, col_stride;
} view;

// A panel of w stays in the first-level cache, and a block of sums in registers.
enum { PANEL_K = 128, PANEL_N = 64, BLOCK_M = 4 };

typedef struct {
  float w[PANEL_K][PANEL_N];
  int64_t k, n;
} panel;

static void fill_panel(panel *p, view w) {
  if (p->n < PANEL_N) memset(p->w, 0, sizeof p->w);
  for (int64_t k = 0; k < p->k; k++) {
    for (int64_t j = 0; j < p->n; j++) p->w[k][j] = w.data[k * w.row_stride + j * w.col_stride];
  }
}

static void multiply_block(view a, int64_t m, const panel *p, float *c, int64_t c_pitch) {
  float sums[BLOCK_M][PANEL_N] = {{0}};
  for (int64_t k = 0; k < p->k; k++) {
    for (int64_t i = 0; i < BLOCK_M; i++) {
      const float x = a.data[sy_min(i, m - 1) * a.row_stride + k * a.col_stride];
      for (int64_t j = 0; j < PANEL_N; j++) sums[i][j] += x * p->w[k][j];
    }
  }
  for (int64_t i = 0; i < m; i++) {
    for (int64_t j = 0; j < p->n; j++) c[i * c_pitch + j] += sums[i][j];
  }
}

static view from(view matrix, int64_t row, int64_t col) {
  matrix.data += row * matrix.row_stride + col * matrix.col_stride;
  return matrix;
}

// c[m x n] += a[m x k] * w[k x n]
SY_VECTORIZED static void multiply(view a, view w, int64_t m, int64_t n, int64_t k, float *c,
                                   int64_t c_pitch) {
  panel p;
  for (int64_t k0 = 0; k0 < k; k0 += PANEL_K) {
    for (int64_t n0 = 0; n0 < n; n0 += PANEL_N) {
      p.k = sy_min(PANEL_K, k - k0);
      p.n = sy_min(PANEL_N, n - n0);
      fill_panel(&p, from(w, k0, n0));
      for (int64_t i = 0; i < m; i += BLOCK_M) {
        multiply_block(from(a, i, k0), sy_min(BLOCK_M, m - i), &p, c + i * c_pitch + n0, c_pitch);
      }
    }
  }
}

void sy_float_linear(const float *in, const float *weights, const float *bias, int64_t rows,
                     int64_t n, int64_t k, float *out) {
  for (int64_t i = 0; i < rows; i++) memcpy(out + i * n, bias, (size_t)n * sizeof *out);
  multiply((view){in, k, 1}, (view){weights, n, 1}, rows, n, k, out, n);
}

void sy_float_norm(sy_norm_form form, const float *in, const float *gamma, const float *beta,
                   int64_t width, float *out) {
  double mean = 0, variance = 0;
  for (int64_t j = 0; j < width && !form.rms; j++) mean += in[j];
  mean /= (double)width;
  for (int64_t j = 0; j < width; j++) variance += (in[j] - mean) * (in[j] - mean);
  const double scale = 1 / sqrt(variance / (double)width + form.epsilon);
  for (int64_t j = 0; j < width; j++) out[j] = (float)((in[j] - mean) * scale * gamma[j] + beta[j]);
}

double sy_float_activate(sy_activation activation, double x) {
  if (activation == SY_ACTIVATION_GELU) return x * erfc(-x / sqrt(2)) / 2;
  if (activation == SY_ACTIVATION_SILU) return x / (1 + exp(-x));
  return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
}

// In radians per token.
static double frequency_of(const sy_rope *rope, int64_t pair, int64_t head_width) {
  const double frequency = pow(rope->base, -2 * (double)pair / (double)head_width);
  double kept = 0;
  if (rope->fast_period > 0) {
    const double slow = 1 / rope->slow_period, fast = 1 / rope->fast_period;
    kept = fmin(fmax((frequency / (2 * M_PI) - slow) / (fast - slow), 0), 1);
  }
  return frequency * (kept + (1 - kept) / rope->stretch);
}

void sy_float_rotate(const sy_rope *rope, int64_t position, int64_t heads, int64_t head_width,
                     float *row) {
  const int64_t half = head_width / 2;
  for (int64_t pair = 0; pair < half; pair++) {
    const double angle = (double)position * frequency_of(rope, pair, head_width);
    const double cosine = cos(angle), sine = sin(angle);
    for (int64_t head = 0; head < heads; head++) {
      float *first = row + head * head_width + pair;
      const double x = first[0], y = first[half];
      first[0] = (float)(x * cosine - y * sine);
      first[half] = (float)(y * cosine + x * sine);
    }
  }
}

static void softmax(float *row, int64_t length) {
  double highest = row[0], sum = 0;
  for (int64_t j = 1; j < length; j++) highest = row[j] > highest ? row[j] : highest;
  for (int64_t j = 0; j < length; j++) {
    row[j] = (float)exp(row[j] - highest);
    sum += row[j];
  }
  for (int64_t j = 0; j < length; j++) row[j] = (float)(row[j] / sum);
}

void sy_float_attend(const sy_attention_form *form, const sy_pass *pass, const float *queries,
                     const float *keys, const float *values, float *scores, float *out) {
  const int64_t width = form->head_width, context = pass->past + pass->tokens;
  const int64_t pitch = form->heads * width, kv_pitch = form->kv_heads * width;
  const float scale = (float)(1 / sqrt((double)width));
  memset(out, 0, (size_t)(pass->tokens * pitch) * sizeof *out);
  for (int64_t head = 0; head < form->heads; head++) {
    const int64_t kv_at = head * form->kv_heads / form->heads * width;
    for (int64_t first = 0; first < pass->tokens; first += SY_FLOAT_SCORE_ROWS) {
      const int64_t count = sy_min(SY_FLOAT_SCORE_ROWS, pass->tokens - first);
      const int64_t seen = form->causal ? pass->past + first + count : context;
      const int64_t at = first * pitch + head * width;

      // scores[count x seen] = softmax(Q * K^T / sqrt(width))
      memset(scores, 0, (size_t)(count * seen) * sizeof *scores);
      multiply((view){queries + at, pitch, 1}, (view){keys + kv_at, 1, kv_pitch}, count, seen,
               width, scores, seen);
      for (int64_t i = 0; i < count; i++) {
        float *row = scores + i * seen;
        const int64_t length = form->causal ? pass->past + first + i + 1 : context;
        for (int64_t j = 0; j < seen; j++) row[j] = j < length ? row[j] * scale : 0;
        softmax(row, length);
      }

      // out[count x width] = scores * V
      multiply((view){scores, seen, 1}, (view){values + kv_at, kv_pitch, 1}, count, width, seen,
               out + at, pitch);
    }
  }
}
