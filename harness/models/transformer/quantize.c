#include "harness/models/transformer/quantize.h"

#include <math.h>

#include "base/integers.h"
#include "golden/primitives.h"

typedef struct {
  const sy_quantizer *q;
  const sy_layer_shape *shape;
  sy_float_layer *layer;
  sy_float_values *sample;
  sy_layer_constants *out;
  int64_t rows;
  sy_coding stream;
} calibration;

static void quantize(const calibration *c, sy_projection projection, const sy_coding *from,
                     const sy_coding *to) {
  c->out->linear[projection] = sy_quantize_linear(c->q, from, &c->layer->linear[projection], to);
}

// The coding of what the projections `first` to `last` read.
static sy_coding smooth_for(const calibration *c, const float *values, bool centred,
                            sy_projection first, sy_projection last) {
  const sy_float_linear *readers = &c->layer->linear[first];
  const sy_statistics seen = sy_measure(c->q, values, c->rows, readers->k, centred);
  return sy_smooth(c->q, &seen, readers, (size_t)(last - first) + 1);
}

static sy_coding enter(const calibration *c, sy_half half, sy_projection first,
                       sy_projection last) {
  const sy_coding input = smooth_for(c, c->sample->input[half], true, first, last);
  const bool post_norm = c->shape->post_norm;
  c->out->norm[half] =
      sy_quantize_norm(c->q, &c->layer->norm[half], post_norm ? &c->stream : &input);
  if (post_norm) c->out->smooth[half] = sy_recode(c->q, &c->stream, NULL, &input);
  return input;
}

// The channel of the keys and values that a channel of the queries or of the context meets.
static int64_t kv_channel(const sy_layer_shape *shape, int64_t channel) {
  const int64_t width = shape->head_width;
  return sy_kv_head_of(shape, channel / width) * width + channel % width;
}

// The first of the channels that must share a gain, because RoPE mixes them.
static int64_t first_of_pair(const sy_layer_shape *shape, int64_t channel) {
  const int64_t half = shape->head_width / 2;
  return shape->rope.base > 0 && channel % shape->head_width >= half ? channel - half : channel;
}

// A score is unchanged when a channel of the keys grows as that of the queries shrinks, so both are
// given the same spread. It also survives moving every key alike, so the keys are centred.
static void balance(const calibration *c, sy_coding *queries, sy_coding *keys) {
  const sy_layer_shape *shape = c->shape;
  const sy_statistics q = sy_measure(c->q, c->sample->queries, c->rows, queries->channels, false);
  const sy_statistics k = sy_measure(c->q, c->sample->keys, c->rows, keys->channels, true);
  double *q_power = sy_arena_take(c->q->scratch, keys->channels, sizeof(double));
  double *k_power = sy_arena_take(c->q->scratch, keys->channels, sizeof(double));
  if (sy_quantizer_failed(c->q)) return;
  for (int64_t j = 0; j < queries->channels; j++) {
    const int64_t met = kv_channel(shape, j), pair = first_of_pair(shape, met);
    q_power[pair] += q.spread[j] * q.spread[j];
    k_power[pair] += k.spread[met] * k.spread[met];
  }
  for (int64_t j = 0; j < keys->channels; j++) {
    const int64_t pair = first_of_pair(shape, j);
    keys->centre[j] = k.centre[j];
    keys->gain[j] = sqrt(sqrt(q_power[pair] / k_power[pair]));
    // RoPE can turn the centre into any direction, so it needs room too.
    if (shape->rope.base > 0) k.peak[j] += fabs(k.centre[j]);
  }
  sy_fill_range(keys, k.peak);
  for (int64_t j = 0; j < queries->channels; j++) {
    queries->gain[j] = 1 / keys->gain[kv_channel(shape, j)];
  }
  sy_fill_range(queries, q.peak);
}

// Lowers the queries' gains until two shifts are all that turns a sum into a score.
static void choose_score_shifts(const calibration *c, sy_coding *queries, const sy_coding *keys) {
  const double width = (double)c->shape->head_width;
  const double excess =
      queries->gain[0] * keys->gain[0] * 127 * 127 * sqrt(width) / ldexp(M_LOG2E, SY_SCORE_BITS);
  c->out->key_shift = ilogb(127 * 127 * width) + 1;
  c->out->query_shift = sy_clamp(ilogb(excess) - c->out->key_shift, 0, SY_MAX_SHIFT);
  const double correction = ldexp(1, (int)(c->out->key_shift + c->out->query_shift)) / excess;
  for (int64_t j = 0; j < queries->channels; j++) queries->gain[j] *= correction;
}

static sy_coding quantize_scores(const calibration *c, const sy_coding *input) {
  sy_coding queries = sy_fixed_point(c->q, sy_query_width(c->shape), 0);
  sy_coding keys = sy_fixed_point(c->q, sy_kv_width(c->shape), 0);
  sy_coding unturned = sy_fixed_point(c->q, keys.channels, 0);
  c->out->key_offsets = sy_arena_take(c->q->kept, keys.channels, sizeof(int32_t));
  balance(c, &queries, &keys);
  if (sy_quantizer_failed(c->q)) return keys;
  choose_score_shifts(c, &queries, &keys);
  unturned.gain = keys.gain;
  for (int64_t j = 0; j < keys.channels; j++) {
    c->out->key_offsets[j] = sy_round_to_int32(-keys.centre[j] * keys.gain[j]);
  }
  quantize(c, SY_PROJECTION_QUERY, input, &queries);
  quantize(c, SY_PROJECTION_KEY, input, c->shape->rope.base > 0 ? &unturned : &keys);
  return keys;
}

static sy_coding quantize_values(const calibration *c, const sy_coding *input) {
  sy_coding values = sy_fixed_point(c->q, sy_kv_width(c->shape), SY_VALUE_BITS);
  const sy_coding average = sy_fixed_point(c->q, sy_query_width(c->shape), SY_CONTEXT_BITS);
  const sy_statistics seen = sy_measure(c->q, c->sample->values, c->rows, values.channels, true);
  if (sy_quantizer_failed(c->q)) return values;
  // Later values are clamped to V's range, which costs far more than a wide range does. The smaller
  // the sample, the further they reach beyond it.
  const double margin = 1 + 8 / sqrt((double)c->rows);
  values.centre = seen.centre;
  for (int64_t j = 0; j < values.channels; j++) {
    values.gain[j] *= 127 / fmax(seen.peak[j] * margin, ldexp(1, -SY_STREAM_BITS));
  }
  quantize(c, SY_PROJECTION_VALUE, input, &values);
  for (int64_t j = 0; j < average.channels; j++) {
    const int64_t met = kv_channel(c->shape, j);
    average.centre[j] = values.centre[met];
    average.gain[j] *= 127 * ldexp(values.gain[met], -SY_VALUE_BITS);
  }
  const sy_coding context =
      smooth_for(c, c->sample->context, true, SY_PROJECTION_OUTPUT, SY_PROJECTION_OUTPUT);
  c->out->context = sy_recode(c->q, &average, NULL, &context);
  quantize(c, SY_PROJECTION_OUTPUT, &context, &c->stream);
  return values;
}

// In a gated layer `up` carries the smoothing, so that the product needs only a shift.
static sy_coding code_up(const calibration *c, const sy_coding *hidden) {
  const sy_coding up = sy_fixed_point(c->q, hidden->channels, 0);
  const sy_statistics seen = sy_measure(c->q, c->sample->up, c->rows, up.channels, false);
  if (sy_quantizer_failed(c->q)) return up;
  double highest = 1;
  for (int64_t j = 0; j < up.channels; j++) highest = fmax(highest, seen.peak[j] * hidden->gain[j]);
  const int bits = (int)sy_max(24 - (int64_t)ilogb(highest), -SY_STREAM_BITS);
  for (int64_t j = 0; j < up.channels; j++) up.gain[j] = ldexp(hidden->gain[j], bits);
  c->out->hidden.shift = SY_STREAM_BITS + bits;
  return up;
}

// Swaps `count` pairs of elements, each `stride` after the last.
static void swap_all(float *a, float *b, int64_t count, int64_t stride) {
  for (int64_t i = 0; i < count * stride; i += stride) {
    const float kept = a[i];
    a[i] = b[i];
    b[i] = kept;
  }
}

static void swap_hidden(const calibration *c, int64_t i, int64_t j) {
  const int64_t channels = c->shape->ffn_width, width = c->shape->width;
  for (int p = c->shape->gated ? SY_PROJECTION_GATE : SY_PROJECTION_UP; p <= SY_PROJECTION_UP;
       p++) {
    const sy_float_linear *linear = &c->layer->linear[p];
    swap_all(linear->weights + i, linear->weights + j, width, channels);
    swap_all(linear->bias + i, linear->bias + j, 1, 1);
  }
  float *down = c->layer->linear[SY_PROJECTION_DOWN].weights;
  swap_all(down + i * width, down + j * width, width, 1);
  swap_all(c->sample->up + i, c->sample->up + j, c->rows, channels);
  swap_all(c->sample->hidden + i, c->sample->hidden + j, c->rows, channels);
}

// Moves the hidden channels whose peaks stay highest after smoothing to the front.
static void gather_outliers(const calibration *c) {
  const sy_statistics seen =
      sy_measure(c->q, c->sample->hidden, c->rows, c->shape->ffn_width, !c->shape->gated);
  const sy_coding coding = sy_smooth(c->q, &seen, &c->layer->linear[SY_PROJECTION_DOWN], 1);
  if (sy_quantizer_failed(c->q)) return;
  double *height = seen.peak;
  for (int64_t j = 0; j < seen.channels; j++) height[j] *= coding.gain[j];
  for (int64_t i = 0; i < c->q->outliers; i++) {
    int64_t highest = i;
    for (int64_t j = i; j < seen.channels; j++) highest = height[j] > height[highest] ? j : highest;
    swap_hidden(c, i, highest);
    height[highest] = height[i];
  }
}

// The bias goes with the ordinary channels.
static void quantize_down(const calibration *c, const sy_coding *hidden) {
  const sy_float_linear *down = &c->layer->linear[SY_PROJECTION_DOWN];
  const int64_t count = c->q->outliers;
  const sy_float_linear first = {count, down->n, down->weights,
                                 sy_arena_take(c->q->scratch, down->n, sizeof(float))};
  if (sy_quantizer_failed(c->q)) return;
  if (count > 0) c->out->outlier_down = sy_quantize_linear(c->q, hidden, &first, &c->stream);
  const sy_float_linear rest = {down->k - count, down->n, down->weights + count * down->n,
                                down->bias};
  const sy_coding ordinary = {rest.k, hidden->centre + count, hidden->gain + count};
  c->out->linear[SY_PROJECTION_DOWN] = sy_quantize_linear(c->q, &ordinary, &rest, &c->stream);
}

static void quantize_ffn(const calibration *c) {
  if (c->q->outliers > 0) gather_outliers(c);
  const bool gated = c->shape->gated;
  const sy_projection first = gated ? SY_PROJECTION_GATE : SY_PROJECTION_UP;
  const sy_coding input = enter(c, SY_HALF_FFN, first, SY_PROJECTION_UP);
  const sy_coding activation = sy_fixed_point(c->q, c->shape->ffn_width, SY_STREAM_BITS);
  const sy_coding hidden =
      smooth_for(c, c->sample->hidden, !gated, SY_PROJECTION_DOWN, SY_PROJECTION_DOWN);
  quantize(c, first, &input, &activation);
  if (gated) {
    const sy_coding up = code_up(c, &hidden);
    quantize(c, SY_PROJECTION_UP, &input, &up);
  } else {
    c->out->hidden = sy_recode(c->q, &activation, NULL, &hidden);
  }
  quantize_down(c, &hidden);
}

sy_status sy_quantize_layer(const sy_quantizer *q, const sy_layer_shape *shape,
                            sy_float_layer *layer, sy_float_values *sample,
                            sy_layer_constants *constants, sy_kv_coding *kv, sy_error *error) {
  *constants = (sy_layer_constants){0};
  const calibration c = {q,
                         shape,
                         layer,
                         sample,
                         constants,
                         sy_pass_rows(&sample->pass),
                         sy_fixed_point(q, shape->width, SY_STREAM_BITS)};
  const sy_coding input = enter(&c, SY_HALF_ATTENTION, SY_PROJECTION_QUERY, SY_PROJECTION_VALUE);
  const sy_coding keys = quantize_scores(&c, &input);
  const sy_coding values = quantize_values(&c, &input);
  quantize_ffn(&c);
  if (kv != NULL) *kv = (sy_kv_coding){keys, values};
  return sy_quantizer_failed(q) ? sy_out_of_memory(error) : SY_OK;
}
