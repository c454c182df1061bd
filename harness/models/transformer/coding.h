// How real values are written as int32, and the constants that turn one coding into another.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_CODING_H
#define SY_HARNESS_MODELS_TRANSFORMER_CODING_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "harness/graph/parameters.h"

// Channel j holds (value - centre[j]) * gain[j].
typedef struct {
  int64_t channels;
  double *centre, *gain;
} sy_coding;

// The functions that take arenas do nothing once either has failed, so check only at the end.
typedef struct {
  sy_arena *kept;     // receives the constants
  sy_arena *scratch;  // receives codings and statistics
} sy_quantizer;

bool sy_quantizer_failed(const sy_quantizer *q);

int32_t sy_round_to_int32(double value);  // saturates, and gives 0 for a NaN

// To and from the format of the residual stream.
void sy_encode_stream(const float *values, int64_t count, int32_t *integers);
void sy_decode_stream(const int32_t *integers, int64_t count, float *values);

// The power of a layer's own contribution over that of the error in `actual`, in decibels.
double sy_signal_to_noise(const float *expected, const float *bypassed, const int32_t *actual,
                          int64_t count);

sy_coding sy_fixed_point(const sy_quantizer *q, int64_t channels, int fraction_bits);

// What calibration saw in each channel.
typedef struct {
  int64_t channels;
  double *centre;  // the mean, or 0
  double *peak;    // the largest distance from the centre
  double *spread;  // the usual distance from it, on a common but arbitrary scale; never 0
} sy_statistics;

sy_statistics sy_measure(const sy_quantizer *q, const float *values, int64_t rows, int64_t channels,
                         bool centred);

// Scales all gains alike, so that the highest peak takes 24 bits. That leaves room both for rows
// far larger than calibration saw and for far smaller ones.
void sy_fill_range(sy_coding *coding, const double *peak);

// The coding for rows that these projections read. It moves half of each channel's size into the
// weights, so that an outlier channel does not take the whole int8 range from the others.
sy_coding sy_smooth(const sy_quantizer *q, const sy_statistics *seen,
                    const sy_real_weights *readers, size_t reader_count);

// Takes values from one coding to the other. Where `norm` is not NULL, it applies gamma and beta
// on the way.
sy_affine sy_recode(const sy_quantizer *q, const sy_coding *from, const sy_real_weights *norm,
                    const sy_coding *to);

// The constants of a norm over runs of `width` channels, for a result in the coding `to`.
sy_affine sy_quantize_norm(const sy_quantizer *q, const sy_real_weights *norm, int64_t width,
                           const sy_coding *to);

// `bits` are 4, 8, or 16 for split weights.
sy_integer_weights sy_quantize_linear(const sy_quantizer *q, const sy_coding *from,
                                      const sy_real_weights *linear, int bits, const sy_coding *to);

#endif
