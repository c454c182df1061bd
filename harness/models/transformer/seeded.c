#include "harness/models/transformer/seeded.h"

#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "base/random.h"
#include "harness/models/transformer/calibrate.h"

enum { OUTLIERS = 3 };  // channels of the input, and as many of each norm's gamma

static const sy_pass calibration_pass = {1, 64, 0};

typedef struct {
  const sy_transformer *model;
  sy_random random;
  int64_t outliers[OUTLIERS];
  sy_arena scratch;
  sy_stage sample_stage, stage;  // for calibration, and for the pass. They share their parameters
  sy_reference sample, reference;
} seeding;

// The sum of four random bytes: close to normal, with a mean of 0 and a deviation of 1.
static float bell(uint64_t bits) {
  const uint64_t pairs = (bits & 0x00ff00ff) + (bits >> 8 & 0x00ff00ff);
  return (float)((int)((pairs + (pairs >> 16)) & 0xffff) - 510) * (1 / 147.8f);
}

void sy_seed_reals(sy_random *random, float *values, int64_t count, float mean, float deviation) {
  uint64_t bits = 0;
  for (int64_t i = 0; i < count; i++) {
    bits = i % 2 == 0 ? sy_random_next(random) : bits >> 32;
    values[i] = mean + deviation * bell(bits);
  }
}

// An outlier channel holds as much power as half of all ordinary ones.
static float outlier_size(const sy_transformer *model) {
  return (float)sqrt((double)model->width / 2);
}

// Each projection keeps the size of its input, on average. Its columns differ in size by up to 3.
static void seed_linear(sy_random *random, const sy_real_weights *linear, bool has_bias) {
  float *sizes = linear->bias;
  for (int64_t j = 0; j < linear->n; j++) {
    sizes[j] = (float)((double)sy_random_range(random, 50, 150) / 100 / sqrt((double)linear->k));
  }
  for (float *row = linear->weights; row < linear->weights + linear->k * linear->n;
       row += linear->n) {
    sy_seed_reals(random, row, linear->n, 0, 1);
    for (int64_t j = 0; j < linear->n; j++) row[j] *= sizes[j];
  }
  sy_seed_reals(random, linear->bias, linear->n, 0, has_bias ? 0.1f : 0);
}

void sy_seed_weights(const sy_transformer *model, const sy_operator_graph *graph,
                     sy_random *random) {
  const bool has_bias = !model->norm.rms;
  for (sy_value v = 0; (v = sy_next_of_kind(graph, SY_OPERATOR_LINEAR, v));) {
    seed_linear(random, &sy_operator_at(graph, v)->parameters->real, has_bias);
  }
  for (sy_value v = 0; (v = sy_next_of_kind(graph, SY_OPERATOR_NORM, v));) {
    const sy_real_weights *norm = &sy_operator_at(graph, v)->parameters->real;
    sy_seed_reals(random, norm->weights, norm->n, 1, 0.2f);
    sy_seed_reals(random, norm->bias, norm->n, 0, has_bias ? 0.1f : 0);
    for (int i = 0; i < OUTLIERS && sy_operator_at(graph, v)->norm.head_width == 0; i++) {
      norm->weights[sy_random_range(random, 0, norm->n - 1)] = outlier_size(model);
    }
  }
  for (sy_value v = 0; (v = sy_next_of_kind(graph, SY_OPERATOR_ATTENTION, v));) {
    const sy_real_weights *by_distance = &sy_operator_at(graph, v)->parameters->real;
    sy_seed_reals(random, by_distance->weights, by_distance->k * by_distance->n, 0, 1);
  }
}

void sy_seed_integer_cache(const sy_attention_form *form, int64_t sequences, sy_random *random,
                           const sy_kv_cache *cache) {
  if (form->latent_width > 0) {
    for (int64_t i = 0; i < sequences * cache->tokens * sy_cached_token_bytes(form); i++) {
      cache->keys[i] = (int8_t)(16 * bell(sy_random_next(random)));
    }
    return;
  }
  const int64_t heads = sequences * cache->tokens * form->kv_heads;
  for (int64_t i = 0; i < heads * form->head_width; i++) {
    const uint64_t bits = sy_random_next(random);
    cache->keys[i] = (int8_t)(32 * bell(bits));
    cache->values[i] = (int8_t)(32 * bell(bits >> 32));
  }
  // Calibration gives the highest peak of its sample 24 bits.
  for (int64_t i = 0; i < heads; i++) {
    cache->key_peaks[i] = (int32_t)sy_random_range(random, 1 << 22, 1 << 24);
  }
}

// The values are rounded to the stream's format, so that both arithmetics start from the same.
static void seed_stream(seeding *s, const sy_pass *pass, float *stream) {
  const int64_t width = s->model->width;
  // A post-norm layer reads the previous layer's norm, whose rows have a power of 1.
  const float size = s->model->family->post_norm ? (float)sqrt(2.0 / (2 + OUTLIERS)) : 1;
  for (int64_t i = 0; i < sy_pass_rows(pass); i++) {
    float *row = stream + i * width;
    sy_seed_reals(&s->random, row, width, 0, size);
    for (int o = 0; o < OUTLIERS; o++) {
      const float outlier = size * outlier_size(s->model);
      sy_seed_reals(&s->random, &row[s->outliers[o]], 1, (o % 2 ? -0.6f : 0.6f) * outlier,
                    0.8f * outlier);
    }
    for (int64_t j = 0; j < width; j++) {
      row[j] = ldexpf(roundf(ldexpf(row[j], SY_STREAM_BITS)), -SY_STREAM_BITS);
    }
  }
}

// Each channel of a past token mixes two tokens of the calibration sample, so it has their mean
// and their deviation.
static void seed_past_token(seeding *s, const float *sample, const sy_coding *coding, float *out) {
  const int64_t width = coding->channels, tokens = calibration_pass.tokens;
  for (int64_t j = 0; j < width; j++) {
    const uint64_t bits = sy_random_next(&s->random);
    const float first = sample[(int64_t)(bits & 0xffff) % tokens * width + j];
    const float second = sample[(int64_t)(bits >> 48) % tokens * width + j];
    out[j] = (float)(coding->centre[j] + (first - second) * M_SQRT1_2);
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

static void seed_cache(seeding *s, const sy_coding *codings, const sy_kv_cache *out) {
  const sy_operator_graph *graph = &s->sample_stage.graph;
  const sy_value *in = sy_operator_at(graph, sy_next_of_kind(graph, SY_OPERATOR_ATTENTION, 0))->in;
  const sy_coding *key_coding = &codings[in[1]], *value_coding = &codings[in[2]];
  const sy_attention_form *form = &s->model->attention;
  const sy_pass *pass = &s->stage.graph.pass;
  const int64_t width = key_coding->channels;
  for (int64_t i = 0; i < pass->sequences * pass->past; i++) {
    const int64_t sequence = i / pass->past, token = i % pass->past;
    const int64_t at = (sequence * out->tokens + token) * width;
    float *keys = s->reference.values[s->stage.cache] + at;
    float *values = keys + pass->sequences * out->tokens * width;
    seed_past_token(s, s->sample.values[in[1]], key_coding, keys);
    seed_past_token(s, s->sample.values[in[2]], value_coding, values);
    for (int64_t head = 0; head < form->kv_heads; head++) {
      out->key_peaks[(sequence * form->kv_heads + head) * out->tokens + token] =
          encode_keys(keys, key_coding, head * form->head_width, form->head_width, out->keys + at);
    }
    for (int64_t j = 0; j < width; j++) {
      const double coded = (values[j] - value_coding->centre[j]) * value_coding->gain[j];
      out->values[at + j] = (int8_t)sy_clamp(lround(ldexp(coded, -SY_VALUE_BITS)), -128, 127);
    }
  }
}

static sy_status allocate(seeding *s, const sy_layer *layer, const sy_pass *pass,
                          sy_seeded_layer *out, sy_error *error) {
  const sy_attention_form *form = &layer->model->attention;
  const int64_t elements = sy_pass_rows(pass) * layer->model->width;
  const int64_t heads = pass->sequences * sy_pass_context(pass) * form->kv_heads;
  SY_TRY(sy_stage_build(&s->sample_stage, *layer, SY_STAGE_LAYER, &out->parameters,
                        calibration_pass, error));
  SY_TRY(sy_stage_build(&s->stage, *layer, SY_STAGE_LAYER, &out->parameters, *pass, error));
  sy_reference_allocate_weights(&s->stage.graph, &s->scratch);
  s->sample = sy_reference_allocate(&s->sample_stage.graph, s->sample_stage.out, &s->scratch);
  s->reference = sy_reference_allocate(&s->stage.graph, s->stage.out, &s->scratch);
  out->input = sy_arena_take(&out->arena, elements, sizeof(int32_t));
  out->cache.tokens = sy_pass_context(pass);
  out->cache.keys = sy_arena_take(&out->arena, heads * form->head_width, 1);
  out->cache.values = sy_arena_take(&out->arena, heads * form->head_width, 1);
  out->cache.key_peaks = sy_arena_take(&out->arena, heads, sizeof(int32_t));
  out->output = sy_arena_take(&out->arena, elements, sizeof(float));
  out->bypassed = sy_arena_take(&out->arena, elements, sizeof(float));
  SY_TRY(sy_arena_status(&s->scratch, error));
  return sy_arena_status(&out->arena, error);
}

static void seeding_free(seeding *s) {
  sy_operator_graph_free(&s->sample_stage.graph);
  sy_operator_graph_free(&s->stage.graph);
  sy_arena_free(&s->scratch);
}

sy_status sy_check_seeded_memory(const sy_layer *layer, const sy_pass *pass, int64_t limit,
                                 sy_error *error) {
  SY_AUTO(seeding) s = {.scratch.counting = true};
  sy_seeded_layer counted = {.arena.counting = true};
  SY_TRY(allocate(&s, layer, pass, &counted, error));
  const int64_t bytes =
      s.scratch.bytes + counted.arena.bytes + sy_stage_weights(*layer, SY_STAGE_LAYER).weights;
  return sy_check_memory(bytes, limit, "the float reference", error);
}

sy_status sy_seed_layer(const sy_layer *layer, const sy_pass *pass, uint64_t seed,
                        sy_seeded_layer *out, sy_error *error) {
  SY_AUTO(seeding) s = {.model = layer->model, .random = {seed}};
  SY_TRY(allocate(&s, layer, pass, out, error));
  for (int i = 0; i < OUTLIERS; i++)
    s.outliers[i] = sy_random_range(&s.random, 0, s.model->width - 1);
  sy_seed_weights(s.model, &s.stage.graph, &s.random);
  seed_stream(&s, &calibration_pass, s.sample.values[s.sample_stage.in[0]]);
  sy_reference_run(&s.sample, s.sample_stage.out, false);
  sy_coding *codings;
  SY_TRY(sy_calibrate(&(sy_quantizer){&out->arena, &s.scratch}, &s.sample, &codings, error));

  const int64_t elements = sy_pass_rows(pass) * s.model->width;
  const size_t bytes = (size_t)elements * sizeof(float);
  float *stream = s.reference.values[s.stage.in[0]];
  seed_stream(&s, pass, stream);
  seed_cache(&s, codings, &out->cache);
  sy_encode_stream(stream, elements, out->input);
  memcpy(out->output, sy_reference_run(&s.reference, s.stage.out, false), bytes);
  memcpy(out->bypassed, sy_reference_run(&s.reference, s.stage.out, true), bytes);
  return SY_OK;
}
