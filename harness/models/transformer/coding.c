#include "harness/models/transformer/coding.h"

#include <math.h>

#include "base/integers.h"
#include "golden/primitives.h"
#include "golden/vectorize.h"

#define TINY 1e-20  // stands in for 0 as a divisor

static double *doubles(const sy_quantizer *q, int64_t count) {
  return sy_arena_take(q->scratch, count, sizeof(double));
}

static int32_t *kept_integers(const sy_quantizer *q, int64_t count) {
  return sy_arena_take(q->kept, count, sizeof(int32_t));
}

static double larger(double a, double b) { return a > b ? a : b; }

bool sy_quantizer_failed(const sy_quantizer *q) { return q->kept->failed || q->scratch->failed; }

int32_t sy_round_to_int32(double value) {
  return isnan(value) ? 0 : (int32_t)lround(fmin(fmax(value, INT32_MIN), INT32_MAX));
}

void sy_encode_stream(const float *values, int64_t count, int32_t *integers) {
  for (int64_t i = 0; i < count; i++)
    integers[i] = sy_round_to_int32(ldexp(values[i], SY_STREAM_BITS));
}

void sy_decode_stream(const int32_t *integers, int64_t count, float *values) {
  for (int64_t i = 0; i < count; i++) values[i] = (float)integers[i] / (1 << SY_STREAM_BITS);
}

double sy_signal_to_noise(const float *expected, const float *bypassed, const int32_t *actual,
                          int64_t count) {
  double signal = 1e-30, noise = 1e-30;
  for (int64_t i = 0; i < count; i++) {
    const double contribution = (double)expected[i] - bypassed[i];
    const double error = ldexp(actual[i], -SY_STREAM_BITS) - expected[i];
    signal += contribution * contribution;
    noise += error * error;
  }
  return 10 * log10(signal / noise);
}

sy_coding sy_fixed_point(const sy_quantizer *q, int64_t channels, int fraction_bits) {
  const sy_coding coding = {channels, doubles(q, channels), doubles(q, channels)};
  if (sy_quantizer_failed(q)) return coding;
  for (int64_t j = 0; j < channels; j++) coding.gain[j] = ldexp(1, fraction_bits);
  return coding;
}

// Turns sums of squares into their roots. A channel that was silent gets a small share of the mean.
static void take_roots(double *squares, int64_t count) {
  double mean = TINY;
  for (int64_t j = 0; j < count; j++) mean += sqrt(squares[j]) / (double)count;
  for (int64_t j = 0; j < count; j++) squares[j] = larger(sqrt(squares[j]), mean / 64);
}

// Each row is quantized with its own scale, so each counts alike in the spread, however large.
sy_statistics sy_measure(const sy_quantizer *q, const float *values, int64_t rows, int64_t channels,
                         bool centred) {
  const sy_statistics seen = {channels, doubles(q, channels), doubles(q, channels),
                              doubles(q, channels)};
  if (sy_quantizer_failed(q)) return seen;
  for (int64_t i = 0; i < rows && centred; i++) {
    for (int64_t j = 0; j < channels; j++)
      seen.centre[j] += values[i * channels + j] / (double)rows;
  }
  for (const float *row = values; row < values + rows * channels; row += channels) {
    double squares = TINY;
    for (int64_t j = 0; j < channels; j++) {
      squares += (row[j] - seen.centre[j]) * (row[j] - seen.centre[j]);
    }
    for (int64_t j = 0; j < channels; j++) {
      const double distance = fabs(row[j] - seen.centre[j]);
      seen.peak[j] = larger(seen.peak[j], distance);
      seen.spread[j] += distance * distance / squares;
    }
  }
  take_roots(seen.spread, channels);
  return seen;
}

void sy_fill_range(sy_coding *coding, const double *peak) {
  // The floor keeps the gains finite for values that never leave their centre.
  double highest = 0;
  for (int64_t j = 0; j < coding->channels; j++) {
    const double reach =
        larger(peak[j], ldexp(larger(fabs(coding->centre[j]), 1), -SY_STREAM_BITS));
    highest = larger(highest, reach * coding->gain[j]);
  }
  for (int64_t j = 0; j < coding->channels; j++) coding->gain[j] *= ldexp(1, 24) / highest;
}

static double sum_of_squares(const float *values, int64_t count) {
  double sum = 0;
  for (int64_t j = 0; j < count; j++) sum += (double)values[j] * values[j];
  return sum;
}

sy_coding sy_smooth(const sy_quantizer *q, const sy_statistics *seen,
                    const sy_real_weights *readers, size_t reader_count) {
  sy_coding coding = {seen->channels, seen->centre, doubles(q, seen->channels)};
  double *weight_spread = doubles(q, seen->channels);
  if (sy_quantizer_failed(q)) return coding;
  for (const sy_real_weights *reader = readers; reader < readers + reader_count; reader++) {
    for (int64_t k = 0; k < reader->k; k++) {
      weight_spread[k] += sum_of_squares(reader->weights + k * reader->n, reader->n);
    }
  }
  take_roots(weight_spread, seen->channels);
  for (int64_t k = 0; k < seen->channels; k++) {
    coding.gain[k] = sqrt(weight_spread[k] / seen->spread[k]);
  }
  sy_fill_range(&coding, seen->peak);
  return coding;
}

// Writes real factors as integers with one common shift, which it returns.
static int64_t fix_factors(const double *factors, int64_t count, int64_t least_shift,
                           int32_t *integers) {
  double highest = TINY;
  for (int64_t j = 0; j < count; j++) highest = larger(highest, fabs(factors[j]));
  const int64_t shift =
      sy_clamp(29 - (int64_t)ilogb(highest), least_shift, least_shift + SY_MAX_SHIFT);
  for (int64_t j = 0; j < count; j++)
    integers[j] = sy_round_to_int32(ldexp(factors[j], (int)shift));
  return shift;
}

sy_affine sy_recode(const sy_quantizer *q, const sy_coding *from, const sy_real_weights *norm,
                    const sy_coding *to) {
  sy_affine affine = {kept_integers(q, to->channels), kept_integers(q, to->channels), 0};
  double *factors = doubles(q, to->channels);
  if (sy_quantizer_failed(q)) return affine;
  for (int64_t j = 0; j < to->channels; j++) {
    const double gamma = norm != NULL ? norm->weights[j] : 1,
                 beta = norm != NULL ? norm->bias[j] : 0;
    factors[j] = gamma * to->gain[j] / from->gain[j];
    affine.offsets[j] =
        sy_round_to_int32((from->centre[j] * gamma + beta - to->centre[j]) * to->gain[j]);
  }
  affine.shift = fix_factors(factors, to->channels, 0, affine.factors);
  return affine;
}

// The chip brings a row to a length of 1, where the definition asks for sqrt(width).
sy_affine sy_quantize_norm(const sy_quantizer *q, const sy_real_weights *norm, int64_t width,
                           const sy_coding *to) {
  const sy_coding unit = sy_fixed_point(q, to->channels, SY_UNIT_BITS);
  for (int64_t j = 0; j < to->channels && !sy_quantizer_failed(q); j++) {
    unit.gain[j] /= sqrt((double)width);
  }
  return sy_recode(q, &unit, norm, to);
}

// Rounds `rows` rows of weights, and gives each column's step. The largest weight of a column
// becomes `top`. With int4 that is 8, so that a positive one is clipped and the steps are finer.
SY_VECTORIZED static void round_group(const float *weights, const double *gain, int64_t rows,
                                      int64_t n, int top, int8_t *restrict out,
                                      double *restrict steps) {
  for (int64_t k = 0; k < rows; k++) {
    const double undo = 1 / gain[k];
    for (int64_t j = 0; j < n; j++) steps[j] = larger(steps[j], fabs(weights[k * n + j] * undo));
  }
  for (int64_t j = 0; j < n; j++) steps[j] = larger(steps[j], TINY * TINY) / top;
  const int highest = top == 8 ? 7 : top;
  for (int64_t k = 0; k < rows; k++) {
    const double undo = 1 / gain[k];
    for (int64_t j = 0; j < n; j++) {
      const int level = (int)(weights[k * n + j] * undo / steps[j] + 256.5) - 256;
      out[k * n + j] = (int8_t)(level < highest ? level : highest);
    }
  }
}

// What rounding left of each weight, in 256ths of a step.
SY_VECTORIZED static void round_rest(const sy_real_weights *linear, const double *gain,
                                     const double *steps, const int8_t *high,
                                     int8_t *restrict low) {
  const int64_t n = linear->n;
  for (int64_t k = 0; k < linear->k; k++) {
    const double undo = 1 / gain[k];
    for (int64_t j = 0; j < n; j++) {
      const double rest = linear->weights[k * n + j] * undo / steps[j] - high[k * n + j];
      const int level = (int)(rest * (1 << SY_LOW_BITS) + 256.5) - 256;
      low[k * n + j] = (int8_t)(level < INT8_MAX ? level : INT8_MAX);
    }
  }
}

// The centre of the input goes through the exact weights, and into the bias.
SY_VECTORIZED static void add_centre(const sy_real_weights *linear, const double *centre,
                                     double *restrict bias) {
  for (int64_t k = 0; k < linear->k; k++) {
    for (int64_t j = 0; j < linear->n; j++)
      bias[j] += centre[k] * linear->weights[k * linear->n + j];
  }
}

sy_integer_weights sy_quantize_linear(const sy_quantizer *q, const sy_coding *from,
                                      const sy_real_weights *linear, int bits,
                                      const sy_coding *to) {
  const bool int4 = bits == 4, split = bits == 16;
  const int64_t k = linear->k, n = linear->n, group_rows = sy_group_rows(k, int4);
  const int64_t groups = sy_ceil_div(k, group_rows);
  const int top = int4 ? 8 : 127;
  sy_integer_weights out = {sy_arena_take(q->kept, k * n, split ? 2 : 1),
                            kept_integers(q, groups * n), kept_integers(q, n), 0, 0};
  double *scales = doubles(q, groups * n), *bias = doubles(q, n);
  if (sy_quantizer_failed(q)) return out;
  for (int64_t group = 0; group < groups; group++) {
    const int64_t first = group * group_rows;
    round_group(linear->weights + first * n, from->gain + first, sy_min(group_rows, k - first), n,
                top, out.weights + first * n, scales + group * n);
    if (split) round_rest(linear, from->gain, scales, out.weights, out.weights + k * n);
    for (int64_t j = 0; j < n; j++) scales[group * n + j] *= to->gain[j] / 127;
  }
  add_centre(linear, from->centre, bias);
  for (int64_t j = 0; j < n; j++) {
    out.bias[j] = sy_round_to_int32((bias[j] + linear->bias[j] - to->centre[j]) * to->gain[j]);
  }
  // The largest possible sum, times a scale of at most 2^30, then just fits int32.
  out.column_shift = ilogb(127.0 * top * (double)k);
  out.row_shift = fix_factors(scales, groups * n, out.column_shift, out.scales) - out.column_shift;
  return out;
}
