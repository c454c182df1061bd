#include "harness/models/transformer/seeded.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "base/random.h"
#include "harness/models/transformer/quantize.h"

enum { OUTLIERS = 3 };  // channels of the input, and as many of each norm's gamma

static const sy_pass calibration_pass = {1, 64, 0};

typedef struct {
  const sy_layer_shape *shape;
  sy_random random;
  int64_t outliers[OUTLIERS];
  sy_float_layer layer;
  sy_float_values sample, values;
} seeding;

// The sum of four random bytes: close to normal, with a mean of 0 and a deviation of 1.
static float bell(uint64_t bits) {
  const uint64_t pairs = (bits & 0x00ff00ff) + (bits >> 8 & 0x00ff00ff);
  return (float)((int)((pairs + (pairs >> 16)) & 0xffff) - 510) * (1 / 147.8f);
}

static void fill(sy_random *random, float *values, int64_t count, float mean, float deviation) {
  uint64_t bits = 0;
  for (int64_t i = 0; i < count; i++) {
    bits = i % 2 == 0 ? sy_random_next(random) : bits >> 32;
    values[i] = mean + deviation * bell(bits);
  }
}

// An outlier channel holds as much power as half of all ordinary ones.
static float outlier_size(const sy_layer_shape *shape) {
  return (float)sqrt((double)shape->width / 2);
}

// Each projection keeps the size of its input, on average. Its columns differ in size by up to 3.
static void seed_linear(sy_random *random, const sy_float_linear *linear, bool has_bias) {
  float *sizes = linear->bias;
  for (int64_t j = 0; j < linear->n; j++) {
    sizes[j] = (float)((double)sy_random_range(random, 50, 150) / 100 / sqrt((double)linear->k));
  }
  for (float *row = linear->weights; row < linear->weights + linear->k * linear->n;
       row += linear->n) {
    fill(random, row, linear->n, 0, 1);
    for (int64_t j = 0; j < linear->n; j++) row[j] *= sizes[j];
  }
  fill(random, linear->bias, linear->n, 0, has_bias ? 0.1f : 0);
}

static void seed_weights(seeding *s) {
  const int64_t width = s->shape->width;
  const bool has_bias = !s->shape->rms_norm;
  for (int i = 0; i < OUTLIERS; i++) s->outliers[i] = sy_random_range(&s->random, 0, width - 1);
  for (int p = 0; p < SY_PROJECTION_COUNT; p++)
    seed_linear(&s->random, &s->layer.linear[p], has_bias);
  for (int half = 0; half < SY_HALF_COUNT; half++) {
    const sy_float_norm *norm = &s->layer.norm[half];
    fill(&s->random, norm->gamma, width, 1, 0.2f);
    fill(&s->random, norm->beta, width, 0, has_bias ? 0.1f : 0);
    for (int i = 0; i < OUTLIERS; i++) {
      norm->gamma[sy_random_range(&s->random, 0, width - 1)] = outlier_size(s->shape);
    }
  }
}

// The values are rounded to the stream's format, so that both arithmetics start from the same.
static void seed_stream(seeding *s, sy_float_values *values) {
  const int64_t width = s->shape->width;
  // A post-norm layer reads the previous layer's norm, whose rows have a power of 1.
  const float size = s->shape->post_norm ? (float)sqrt(2.0 / (2 + OUTLIERS)) : 1;
  for (int64_t i = 0; i < sy_pass_rows(&values->pass); i++) {
    float *row = values->stream + i * width;
    fill(&s->random, row, width, 0, size);
    for (int o = 0; o < OUTLIERS; o++) {
      const float outlier = size * outlier_size(s->shape);
      fill(&s->random, &row[s->outliers[o]], 1, (o % 2 ? -0.6f : 0.6f) * outlier, 0.8f * outlier);
    }
    for (int64_t j = 0; j < width; j++) {
      row[j] = ldexpf(roundf(ldexpf(row[j], SY_STREAM_BITS)), -SY_STREAM_BITS);
    }
  }
}

// Each channel of a past token mixes two tokens of the calibration sample, so it has their mean
// and their deviation.
static void seed_past_token(seeding *s, const float *sample, const double *mean, float *out) {
  const int64_t width = sy_kv_width(s->shape), tokens = calibration_pass.tokens;
  for (int64_t j = 0; j < width; j++) {
    const uint64_t bits = sy_random_next(&s->random);
    const float first = sample[(int64_t)(bits & 0xffff) % tokens * width + j];
    const float second = sample[(int64_t)(bits >> 48) % tokens * width + j];
    out[j] = (float)(mean[j] + (first - second) * M_SQRT1_2);
  }
}

// Rounds one head of a past token's keys to int8, and returns its peak.
static int32_t encode_keys(const float *keys, const sy_coding *coding, int64_t first, int64_t count,
                           int8_t *out) {
  double peak = 1;
  for (int64_t j = first; j < first + count; j++) {
    peak = fmax(peak, fabs(keys[j] - coding->centre[j]) * coding->gain[j]);
  }
  for (int64_t j = first; j < first + count; j++) {
    out[j] = (int8_t)lround((keys[j] - coding->centre[j]) * coding->gain[j] * 127 / peak);
  }
  return sy_round_to_int32(peak);
}

static void seed_cache(seeding *s, const sy_kv_coding *kv, int64_t sequence, sy_seeded_layer *out) {
  const sy_layer_shape *shape = s->shape;
  const int64_t width = sy_kv_width(shape), context = sy_pass_context(&s->values.pass);
  for (int64_t token = 0; token < s->values.pass.past; token++) {
    const int64_t at = (sequence * context + token) * width;
    seed_past_token(s, s->sample.keys, kv->keys.centre, s->values.keys + at);
    seed_past_token(s, s->sample.values, kv->values.centre, s->values.values + at);
    for (int64_t head = 0; head < shape->kv_heads; head++) {
      out->key_peaks[(sequence * shape->kv_heads + head) * context + token] =
          encode_keys(s->values.keys + at, &kv->keys, head * shape->head_width, shape->head_width,
                      out->keys + at);
    }
    for (int64_t j = 0; j < width; j++) {
      const double coded = (s->values.values[at + j] - kv->values.centre[j]) * kv->values.gain[j];
      out->values[at + j] = (int8_t)sy_clamp(lround(ldexp(coded, -SY_VALUE_BITS)), -128, 127);
    }
  }
}

static void allocate(seeding *s, const sy_pass *pass, sy_arena *scratch, sy_seeded_layer *out) {
  const int64_t elements = sy_pass_rows(pass) * s->shape->width;
  const int64_t cached = pass->sequences * sy_pass_context(pass);
  s->layer = sy_float_layer_allocate(scratch, s->shape);
  s->sample = sy_float_values_allocate(scratch, s->shape, &calibration_pass);
  s->values = sy_float_values_allocate(scratch, s->shape, pass);
  out->input = sy_arena_take(&out->arena, elements, sizeof(int32_t));
  out->keys = sy_arena_take(&out->arena, cached * sy_kv_width(s->shape), 1);
  out->values = sy_arena_take(&out->arena, cached * sy_kv_width(s->shape), 1);
  out->key_peaks = sy_arena_take(&out->arena, cached * s->shape->kv_heads, sizeof(int32_t));
  out->output = sy_arena_take(&out->arena, elements, sizeof(float));
  out->bypassed = sy_arena_take(&out->arena, elements, sizeof(float));
}

int64_t sy_seeded_layer_bytes(const sy_layer_shape *shape, const sy_pass *pass) {
  seeding s = {.shape = shape};
  sy_seeded_layer counted = {.arena.counting = true};
  allocate(&s, pass, &counted.arena, &counted);
  return counted.arena.bytes + sy_layer_weight_count(shape);
}

static sy_status seed_all(seeding *s, const sy_quantizer *q, sy_seeded_layer *out,
                          sy_error *error) {
  if (sy_quantizer_failed(q)) return sy_out_of_memory(error);
  seed_weights(s);
  seed_stream(s, &s->sample);
  sy_float_layer_run(s->shape, &s->layer, &s->sample);
  sy_kv_coding kv;
  SY_TRY(sy_quantize_layer(q, s->shape, &s->layer, &s->sample, &out->constants, &kv, error));

  const int64_t rows = sy_pass_rows(&s->values.pass), elements = rows * s->shape->width;
  seed_stream(s, &s->values);
  for (int64_t i = 0; i < s->values.pass.sequences; i++) seed_cache(s, &kv, i, out);
  sy_encode_stream(s->values.stream, elements, out->input);
  memcpy(out->bypassed, s->values.stream, (size_t)elements * sizeof(float));
  sy_float_layer_bypass(s->shape, &s->layer, rows, out->bypassed);
  sy_float_layer_run(s->shape, &s->layer, &s->values);
  memcpy(out->output, s->values.stream, (size_t)elements * sizeof(float));
  return SY_OK;
}

sy_status sy_seed_layer(const sy_layer_shape *shape, const sy_pass *pass, bool int4, uint64_t seed,
                        sy_seeded_layer *seeded, sy_error *error) {
  sy_arena scratch = {0};
  seeding s = {.shape = shape, .random = {seed}};
  allocate(&s, pass, &scratch, seeded);
  const sy_status status =
      seed_all(&s, &(sy_quantizer){&seeded->arena, &scratch, int4, 0}, seeded, error);
  sy_arena_free(&scratch);
  return status;
}
