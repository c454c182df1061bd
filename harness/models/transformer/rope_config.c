#include "harness/models/transformer/rope_config.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/json.h"

#define MOST_GAIN 1.999  // the chip's cosines are int16 with 14 fraction bits

// The top level of the file, and its object of rotary settings.
typedef struct {
  const sy_config *outer, *in;
  sy_transformer *model;
} settings;

static int64_t turned_width(const sy_transformer *model) {
  return sy_rotary_head_width(model) - model->rope.unturned;
}

// The context before it was lengthened.
static sy_status read_trained(const settings *s, double *tokens) {
  *tokens = (double)s->model->positions;
  SY_TRY(sy_config_real(s->in, "original_max_position_embeddings", tokens));
  return sy_config_real(s->outer, "original_max_position_embeddings", tokens);  // which wins
}

static sy_status read_gain(const settings *s, double usual) {
  double *gain = &s->model->rope.gain;
  *gain = usual;
  SY_TRY(sy_config_real(s->in, "attention_factor", gain));
  if (*gain > 0 && *gain <= MOST_GAIN) return SY_OK;
  return sy_fail(s->in->error, SY_ERROR_INPUT,
                 "%s: RoPE's \"attention_factor\" comes to %g, but must be from 0 to %g",
                 s->in->path, *gain, MOST_GAIN);
}

static sy_status read_linear(const settings *s) {
  s->model->rope.stretch = 0;
  return sy_config_real(s->in, "factor", &s->model->rope.stretch);
}

static sy_status read_llama3(const settings *s) {
  double trained, low = 0, high = 0;
  SY_TRY(read_trained(s, &trained));
  SY_TRY(sy_config_real(s->in, "low_freq_factor", &low));
  SY_TRY(sy_config_real(s->in, "high_freq_factor", &high));
  if (high <= low)
    return sy_config_refuse(s->in, "high_freq_factor", "but must exceed \"low_freq_factor\"");
  s->model->rope.fast_period = trained / high;
  s->model->rope.slow_period = trained / low;
  return read_linear(s);
}

// YaRN takes 0 for a setting that is absent.
static sy_status read_unless_zero(const sy_config *in, const char *key, double *value) {
  return sy_json_holds(sy_config_value(in, key)) ? sy_config_real(in, key, value) : SY_OK;
}

static sy_status read_yarn_gain(const settings *s) {
  double scale = 0, for_all = 0;
  SY_TRY(read_unless_zero(s->in, "mscale", &scale));
  SY_TRY(read_unless_zero(s->in, "mscale_all_dim", &for_all));
  const double growth = log(fmax(s->model->rope.stretch, 1)) / 10;
  const bool both = scale > 0 && for_all > 0;
  return read_gain(s, both ? (1 + scale * growth) / (1 + for_all * growth) : 1 + growth);
}

// The limits are the pairs that turn "beta_fast" and "beta_slow" times in the trained context.
static sy_status read_yarn(const settings *s) {
  sy_rope *rope = &s->model->rope;
  double trained, fast = 32, slow = 1;
  bool whole = !sy_config_is_null(s->in, "truncate");
  SY_TRY(read_trained(s, &trained));
  rope->stretch = sy_config_is_null(s->in, "factor") ? (double)s->model->positions / trained : 0;
  SY_TRY(sy_config_real(s->in, "factor", &rope->stretch));
  SY_TRY(read_unless_zero(s->in, "beta_fast", &fast));
  SY_TRY(read_unless_zero(s->in, "beta_slow", &slow));
  SY_TRY(sy_config_flag(s->in, "truncate", &whole));
  const double width = (double)turned_width(s->model), pairs = width / (2 * log(rope->base));
  fast = pairs * log(trained / (2 * M_PI * fast));
  slow = pairs * log(trained / (2 * M_PI * slow));
  rope->fast_pair = fmax(whole ? floor(fast) : fast, 0);
  rope->slow_pair = fmin(whole ? ceil(slow) : slow, width - 1);
  if (rope->slow_pair == rope->fast_pair) rope->slow_pair += 0.001;
  if (!(rope->slow_pair > rope->fast_pair)) {
    return sy_fail(s->in->error, SY_ERROR_INPUT,
                   "%s: YaRN's \"beta_fast\" and \"beta_slow\" leave no channels between them",
                   s->in->path);
  }
  // Qwen's files keep the old "max_position_embeddings".
  const double longest = fmin(trained * rope->stretch, INT32_MAX);
  s->model->positions = (int64_t)fmax((double)s->model->positions, longest);
  return read_yarn_gain(s);
}

static sy_status read_stretches(const settings *s, const char *key, float *stretches) {
  const json_t *list = sy_config_value(s->in, key);
  const size_t pairs = (size_t)turned_width(s->model) / 2;
  if (list == NULL) return sy_config_missing(s->in, key);
  bool valid = json_array_size(list) == pairs && pairs <= SY_MAX_LONGROPE_PAIRS;
  for (size_t i = 0; valid && i < pairs; i++) {
    const double stretch = json_number_value(json_array_get(list, i));
    valid = stretch >= 1e-9 && stretch <= 1e9;
    if (valid) stretches[i] = (float)stretch;
  }
  char why[128];
  snprintf(why, sizeof why,
           "but must list a number above 0 for each of a head's %zu pairs, which may be up to %d",
           pairs, SY_MAX_LONGROPE_PAIRS);
  return valid ? SY_OK : sy_config_refuse(s->in, key, why);
}

static sy_status read_longrope(const settings *s) {
  double trained;
  SY_TRY(read_trained(s, &trained));
  SY_TRY(read_stretches(s, "short_factor", s->model->longrope.stretches[0]));
  SY_TRY(read_stretches(s, "long_factor", s->model->longrope.stretches[1]));
  s->model->longrope.tokens = (int64_t)fmin(fmax(trained, 1), INT32_MAX);
  double factor = (double)s->model->positions / trained;
  SY_TRY(sy_config_real(s->in, "factor", &factor));
  return read_gain(s, factor > 1 ? sqrt(1 + log(factor) / log(trained)) : 1);
}

// The keys that stand either at the top level or in the object of rotary settings.
static sy_status read_base(const sy_config *in, sy_transformer *out) {
  const char *key = "partial_rotary_factor";
  const int64_t width = sy_rotary_head_width(out);
  double share = 1;
  SY_TRY(sy_config_real(in, key, &share));
  if (share != 1 && (share > 1 || !sy_follows(out->family, key)))
    return sy_config_unsupported(in, key);
  const int64_t turned = (int64_t)((double)width * share);
  if (sy_config_value(in, key) != NULL) out->rope.unturned = width - turned;
  return sy_config_real(in, "rope_theta", &out->rope.base);
}

static sy_status read_scaling(const settings *s) {
  const char *key = sy_config_value(s->in, "rope_type") != NULL ? "rope_type" : "type";
  const json_t *type = sy_config_value(s->in, key);
  if (type == NULL || sy_config_is_word(type, "default")) return SY_OK;
  const char *name = json_is_string(type) ? json_string_value(type) : "";
  const char *old_names = s->model->family->longrope_names;
  if (sy_config_is_word(type, "longrope") || (old_names && sy_is_one_of(name, old_names)))
    return read_longrope(s);
  if (sy_config_is_word(type, "linear")) return read_linear(s);
  if (sy_config_is_word(type, "llama3")) return read_llama3(s);
  if (sy_config_is_word(type, "yarn")) return read_yarn(s);
  return sy_config_refuse(
      s->in, key, "which is not supported. RoPE may be default, linear, llama3, yarn or longrope");
}

// A "rope_scaling" that is not empty replaces the whole of "rope_parameters".
sy_status sy_config_rope(const sy_config *outer, sy_transformer *out) {
  const char *key =
      sy_json_holds(sy_config_value(outer, "rope_scaling")) ? "rope_scaling" : "rope_parameters";
  const sy_config in = {outer->path, sy_config_value(outer, key), outer->error};
  if (in.object != NULL && !json_is_object(in.object))
    return sy_config_refuse(outer, key, "but must be an object");
  if (sy_config_value(&in, "full_attention") != NULL ||
      sy_config_value(&in, "sliding_attention") != NULL) {
    return sy_config_refuse(outer, key, "but settings for each type of layer are not supported");
  }
  SY_TRY(read_base(outer, out));
  SY_TRY(read_base(&in, out));
  if (turned_width(out) % 2 != 0 || turned_width(out) == 0) {
    return sy_fail(outer->error, SY_ERROR_INPUT,
                   "%s: %sa head is %" PRId64 " wide, but RoPE needs an even width", outer->path,
                   turned_width(out) < out->attention.head_width ? "the rotary part of " : "",
                   turned_width(out));
  }
  return read_scaling(&(settings){outer, &in, out});
}
