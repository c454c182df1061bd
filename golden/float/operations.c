#include "golden/float/operations.h"

#include <float.h>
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
  if (activation == SY_ACTIVATION_RELU) return fmax(x, 0);
  return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
}

double sy_float_cap(double cap, double x) { return cap * tanh(x / cap); }

// In radians per token.
static double frequency_of(const sy_rope *rope, int64_t pair, int64_t turned) {
  const double frequency = pow(rope->base, -2 * (double)pair / (double)turned);
  if (rope->stretches != NULL) return frequency / rope->stretches[pair];
  double kept = 0;
  if (rope->fast_period > 0) {
    const double slow = 1 / rope->slow_period, fast = 1 / rope->fast_period;
    kept = fmin(fmax((frequency / (2 * M_PI) - slow) / (fast - slow), 0), 1);
  } else if (rope->slow_pair > 0) {
    const double span = rope->slow_pair - rope->fast_pair;
    kept = fmin(fmax((rope->slow_pair - (double)pair) / span, 0), 1);
  }
  return frequency * (kept + (1 - kept) / rope->stretch);
}

void sy_float_rotate(const sy_rope *rope, int64_t position, int64_t heads, int64_t head_width,
                     float *row) {
  const int64_t half = (head_width - rope->unturned) / 2;
  const double gain = rope->gain > 0 ? rope->gain : 1;
  for (int64_t pair = 0; pair < half; pair++) {
    const double angle = (double)position * frequency_of(rope, pair, 2 * half);
    const double cosine = gain * cos(angle), sine = gain * sin(angle);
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

// `ahead` is the key's position less the query's.
static int64_t bucket_of(const sy_attention_form *form, int64_t ahead) {
  const int64_t buckets = form->causal ? form->buckets : form->buckets / 2, exact = buckets / 2;
  const int64_t side = ahead > 0 ? buckets : 0, distance = ahead > 0 ? ahead : -ahead;
  if (distance < exact) return side + distance;
  const double share =
      log((double)distance / (double)exact) / log((double)form->farthest / (double)exact);
  return side + sy_min(exact + (int64_t)(share * (double)(buckets - exact) + 1e-9), buckets - 1);
}

// Turns the `seen` products of the query at `position` into its weights.
static void weigh_keys(const sy_attention_form *form, const float *by_distance, int64_t position,
                       int64_t seen, float *row) {
  const double divisor = form->divisor > 0 ? form->divisor : sqrt((double)form->head_width);
  const float scale = (float)(1 / divisor);
  const int64_t end = form->causal ? position + 1 : seen, first = end - sy_in_window(form, end);
  for (int64_t j = 0; j < seen; j++) row[j] = j >= first && j < end ? row[j] * scale : 0;
  for (int64_t j = first; j < end && form->cap > 0; j++) {
    row[j] = (float)sy_float_cap(form->cap, row[j]);
  }
  for (int64_t j = first; j < end && form->buckets > 0; j++) {
    row[j] += by_distance[bucket_of(form, j - position) * form->heads];
  }
  softmax(row + first, end - first);
}

void sy_float_attend(const sy_attention_form *form, const sy_pass *pass, const float *queries,
                     const sy_float_context *context, float *scores, float *out) {
  const int64_t width = form->head_width, value_width = sy_value_width(form);
  const int64_t pitch = form->heads * width, out_pitch = form->heads * value_width;
  memset(out, 0, (size_t)(pass->tokens * out_pitch) * sizeof *out);
  for (int64_t head = 0; head < form->heads; head++) {
    const int64_t kv_head = head * form->kv_heads / form->heads;
    const view keys = {context->keys + kv_head * width, 1, form->kv_heads * width};
    const view values = {context->values + kv_head * value_width, form->kv_heads * value_width, 1};
    const float *by_distance = form->buckets > 0 ? context->by_distance + head : NULL;
    for (int64_t first = 0; first < pass->tokens; first += SY_FLOAT_SCORE_ROWS) {
      const int64_t count = sy_min(SY_FLOAT_SCORE_ROWS, pass->tokens - first);
      const int64_t seen = form->causal ? pass->past + first + count : context->tokens;
      const int64_t at = first * pitch + head * width;

      // scores[count x seen] = softmax(Q * K^T / sqrt(width))
      memset(scores, 0, (size_t)(count * seen) * sizeof *scores);
      multiply((view){queries + at, pitch, 1}, keys, count, seen, width, scores, seen);
      for (int64_t i = 0; i < count; i++) {
        weigh_keys(form, by_distance, pass->past + first + i, seen, scores + i * seen);
      }

      // out[count x value width] = scores * V
      multiply((view){scores, seen, 1}, values, count, value_width, seen,
               out + first * out_pitch + head * value_width, out_pitch);
    }
  }
}

void sy_float_route(sy_routing_form form, const float *scores, int64_t experts, float *gates) {
  memcpy(gates, scores, (size_t)experts * sizeof *gates);
  softmax(gates, experts);
  float kept = 0;
  for (int64_t e = 0; e < experts; e++) {
    int64_t better = 0;  // of equal scores, the first wins
    for (int64_t j = 0; j < experts; j++) {
      better += scores[j] > scores[e] || (scores[j] == scores[e] && j < e);
    }
    gates[e] = better < form.chosen ? fmaxf(gates[e], FLT_MIN) : 0;
    kept += gates[e];
  }
  for (int64_t e = 0; e < experts && form.renormalized; e++) gates[e] /= kept;
}
