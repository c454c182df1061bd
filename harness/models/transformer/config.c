// Reads a Hugging Face config.json as `transformers` does. A setting that would change the
// arithmetic is either followed or refused, and the others are ignored.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "base/text.h"
#include "harness/models/transformer/json_file.h"
#include "harness/models/transformer/transformer.h"

typedef struct {
  const char *path;
  json_t *object;
  sy_error *error;
} reader;

// NULL for a key that is absent or null, which both mean "the default", and for no key at all.
static json_t *look_up(const reader *in, const char *key) {
  json_t *value = key != NULL ? json_object_get(in->object, key) : NULL;
  return json_is_null(value) ? NULL : value;
}

static bool is_word(const json_t *value, const char *word) {
  return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

static sy_status refuse(const reader *in, const char *key, const char *why) {
  char text[128] = "too long to show";
  const size_t length = json_dumpb(look_up(in, key), NULL, 0, JSON_ENCODE_ANY);
  if (length < sizeof text) {
    json_dumpb(look_up(in, key), text, length, JSON_ENCODE_ANY);
    text[length] = '\0';
  }
  return sy_fail(in->error, SY_ERROR_INPUT, "%s: \"%s\" is %s, %s", in->path, key, text, why);
}

static sy_status unsupported(const reader *in, const char *key) {
  return refuse(in, key, "which is not supported");
}

static sy_status missing(const reader *in, const char *key) {
  return sy_fail(in->error, SY_ERROR_INPUT, "%s: \"%s\" is missing", in->path, key);
}

// Each of the read_ functions keeps *value as the default. A size or a real of 0 has no default.
static sy_status read_size(const reader *in, const char *key, int64_t limit, int64_t *value) {
  const json_t *found = look_up(in, key);
  if (found == NULL) return *value != 0 || key == NULL ? SY_OK : missing(in, key);
  const double number = json_number_value(found);
  if (number < 1 || number > (double)limit || number != floor(number)) {
    refuse(in, key, "but must be a whole number");
    return sy_fail(in->error, SY_ERROR_INPUT, "%s from 1 to %" PRId64, in->error->message, limit);
  }
  *value = (int64_t)number;
  return SY_OK;
}

static sy_status read_real(const reader *in, const char *key, double *value) {
  const json_t *found = look_up(in, key);
  if (found == NULL) return *value != 0 ? SY_OK : missing(in, key);
  *value = json_number_value(found);
  return *value > 0 ? SY_OK : refuse(in, key, "but must be a number above 0");
}

static sy_status read_flag(const reader *in, const char *key, bool *value) {
  const json_t *found = look_up(in, key);
  if (found == NULL) return SY_OK;
  *value = json_is_true(found);
  return json_is_boolean(found) ? SY_OK : refuse(in, key, "but must be true or false");
}

static sy_status require_flag(const reader *in, const char *key, bool supported) {
  bool value = supported;
  SY_TRY(read_flag(in, key, &value));
  return value == supported ? SY_OK : unsupported(in, key);
}

static sy_status read_activation(const reader *in, const char *key, sy_activation *activation) {
  static const struct {
    const char *name;
    sy_activation activation;
  } known[] = {
      {"gelu", SY_ACTIVATION_GELU},           {"gelu_new", SY_ACTIVATION_GELU_TANH},
      {"gelu_fast", SY_ACTIVATION_GELU_TANH}, {"gelu_pytorch_tanh", SY_ACTIVATION_GELU_TANH},
      {"silu", SY_ACTIVATION_SILU},           {"swish", SY_ACTIVATION_SILU},
  };
  const json_t *name = look_up(in, key);
  if (name == NULL) return SY_OK;
  for (size_t i = 0; i < SY_LENGTH(known); i++) {
    if (is_word(name, known[i].name)) {
      *activation = known[i].activation;
      return SY_OK;
    }
  }
  return refuse(in, key, "which is not supported. The activations are GELU and SiLU");
}

static sy_status read_family(const reader *in, sy_transformer *out) {
#define POINT_TO(name) &sy_##name##_family,
  static const sy_family *const families[] = {SY_FAMILIES(POINT_TO)};
  const json_t *type = look_up(in, "model_type");
  if (type == NULL) return missing(in, "model_type");
  refuse(in, "model_type", "which is not supported. The architectures are");
  for (size_t i = 0; i < SY_LENGTH(families); i++) {
    const char *joint = i == 0 ? "" : i + 1 < SY_LENGTH(families) ? "," : " and";
    sy_fail(in->error, SY_ERROR_INPUT, "%s%s %s", in->error->message, joint, families[i]->type);
    if (!is_word(type, families[i]->type)) continue;
    *out = families[i]->defaults;
    out->family = families[i];
    return SY_OK;
  }
  return SY_ERROR_INPUT;
}

static const char *key_of(const reader *in, const char *usual, const char *own) {
  return own != NULL && look_up(in, usual) == NULL ? own : usual;
}

static sy_status read_heads(const reader *in, sy_transformer *out) {
  const sy_family *family = out->family;
  sy_attention_form *form = &out->attention;
  const char *key = key_of(in, "num_attention_heads", family->keys.heads);
  SY_TRY(read_size(in, key, SY_MAX_SUM_LENGTH, &form->heads));
  form->kv_heads = form->heads;
  form->head_width = out->width % form->heads == 0 ? out->width / form->heads : 0;
  SY_TRY(read_size(in, family->keys.kv_heads, SY_MAX_SUM_LENGTH, &form->kv_heads));
  if (look_up(in, family->keys.head_width) != NULL) {
    SY_TRY(
        read_size(in, family->keys.head_width, SY_MAX_SUM_LENGTH / form->heads, &form->head_width));
  }
  if (form->head_width == 0) return refuse(in, key, "which does not divide the width");
  if (form->heads % form->kv_heads == 0) return SY_OK;
  return refuse(in, family->keys.kv_heads, "which does not divide \"num_attention_heads\"");
}

static sy_status read_sizes(const reader *in, sy_transformer *out) {
  const sy_family *family = out->family;
  SY_TRY(
      read_size(in, key_of(in, "hidden_size", family->keys.width), SY_MAX_SUM_LENGTH, &out->width));
  SY_TRY(read_heads(in, out));
  const int64_t usual = family->ffn_ratio * out->width;
  out->ffn_width = usual <= SY_MAX_SUM_LENGTH ? usual : 0;
  SY_TRY(read_size(in, family->keys.ffn_width, SY_MAX_SUM_LENGTH, &out->ffn_width));
  SY_TRY(read_size(in, key_of(in, "num_hidden_layers", family->keys.layers), 4096, &out->layers));
  SY_TRY(read_size(in, "vocab_size", 1 << 24, &out->vocabulary));
  SY_TRY(read_size(in, family->keys.segments, 1 << 24, &out->segments));
  return read_size(in, key_of(in, "max_position_embeddings", family->keys.positions), INT32_MAX,
                   &out->positions);
}

static sy_status read_arithmetic(const reader *in, sy_transformer *out) {
  const sy_family *family = out->family;
  SY_TRY(read_activation(in, family->keys.activation, &out->activation));
  SY_TRY(read_real(in, family->keys.epsilon, &out->norm.epsilon));
  // The chip adds epsilon to a sum of squares, as an immediate with 26 fraction bits.
  if (out->norm.epsilon * (double)out->width > 8) {
    return refuse(in, family->keys.epsilon, "but times the width it may be at most 8");
  }
  SY_TRY(read_flag(in, "tie_word_embeddings", &out->tied_head));
  SY_TRY(read_flag(in, family->keys.attention_bias, &out->attention_bias));
  SY_TRY(read_flag(in, family->keys.ffn_bias, &out->ffn_bias));
  for (size_t i = 0; i < SY_LENGTH(family->fixed) && family->fixed[i].key != NULL; i++) {
    const char *key = family->fixed[i].key, *value = family->fixed[i].value;
    if (strcmp(value, "true") == 0 || strcmp(value, "false") == 0) {
      SY_TRY(require_flag(in, key, value[0] == 't'));
    } else if (look_up(in, key) != NULL && !is_word(look_up(in, key), value)) {
      return unsupported(in, key);
    }
  }
  return require_flag(in, "is_causal", out->attention.causal);
}

// Settings that make it another model, whichever "model_type" it claims.
static sy_status refuse_variants(const reader *in) {
  static const char *const switches[] = {
      "add_cross_attention",
      "pruned_heads",
      "per_layer_config",
      "kv_sharing_modes",
      "quantization_config",
      "compression_config",
      "quantization",
      "transformers_weights",
      "alibi",
      "clip_qkv",
      "use_qk_norm",
      "qk_layernorm",
      "no_rope_layers",
      "rope_interleaved",
      "attn_logit_softcapping",
      "final_logit_softcapping",
      "attention_multiplier",
  };
  static const char *const factors[] = {"embedding_multiplier", "residual_multiplier",
                                        "logits_scaling", "logit_scale", "scale_emb"};
  for (size_t i = 0; i < SY_LENGTH(switches); i++) {
    if (sy_json_holds(look_up(in, switches[i]))) return unsupported(in, switches[i]);
  }
  for (size_t i = 0; i < SY_LENGTH(factors); i++) {
    const json_t *factor = look_up(in, factors[i]);
    if (factor != NULL && json_number_value(factor) != 1) return unsupported(in, factors[i]);
  }
  const char *key;
  json_t *value;
  json_object_foreach(in->object, key, value) {  // each family names its count of experts anew
    if (strstr(key, "experts") != NULL && json_number_value(value) > 1) return unsupported(in, key);
  }
  json_object_foreach(look_up(in, "auto_map"), key, value) {
    if (sy_starts_with(key, "AutoModel") || sy_starts_with(key, "AutoConfig")) {
      return refuse(in, "auto_map",
                    "so the model is Python code of its own, which cannot run here");
    }
  }
  return SY_OK;
}

// Keeps the smaller window. Files switch one off with 0, -1 or Infinity.
static sy_status read_window(const reader *in, const char *key, sy_transformer *out) {
  const json_t *found = look_up(in, key);
  if (found == NULL || json_is_false(found) || is_word(found, "Infinity")) return SY_OK;
  if (!json_is_number(found)) return refuse(in, key, "but must be a number");
  const double tokens = json_number_value(found);
  if (tokens < 1 || tokens > (out->window > 0 ? (double)out->window : INT32_MAX)) return SY_OK;
  out->window = (int64_t)tokens;
  out->window_key = key;
  return SY_OK;
}

// Without "layer_types", a window applies to every layer.
static sy_status read_windows(const reader *in, sy_transformer *out) {
  const json_t *types = look_up(in, "layer_types");
  bool sliding = types == NULL, chunked = types == NULL;
  SY_JSON_EACH(type, types) {
    if (is_word(type, "sliding_attention")) {
      sliding = true;
    } else if (is_word(type, "chunked_attention")) {
      chunked = true;
    } else if (!is_word(type, "full_attention") && !is_word(type, "attention")) {
      return unsupported(in, "layer_types");
    }
  }
  if (sliding) SY_TRY(read_flag(in, "use_sliding_window", &sliding));
  if (sliding) SY_TRY(read_window(in, "sliding_window", out));
  return chunked ? read_window(in, "attention_chunk_size", out) : SY_OK;
}

static sy_status read_llama3_scaling(const reader *outer, const reader *in, sy_transformer *out) {
  double trained = (double)out->positions, low = 0, high = 0;
  SY_TRY(read_real(in, "original_max_position_embeddings", &trained));
  SY_TRY(read_real(outer, "original_max_position_embeddings", &trained));  // which wins
  SY_TRY(read_real(in, "low_freq_factor", &low));
  SY_TRY(read_real(in, "high_freq_factor", &high));
  if (high <= low) return refuse(in, "high_freq_factor", "but must exceed \"low_freq_factor\"");
  out->rope.fast_period = trained / high;
  out->rope.slow_period = trained / low;
  return SY_OK;
}

// The keys that stand either at the top level or in the object of rotary settings.
static sy_status read_rope_base(const reader *in, sy_rope *rope) {
  double share = 1;
  SY_TRY(read_real(in, "partial_rotary_factor", &share));
  if (share != 1) return unsupported(in, "partial_rotary_factor");
  return read_real(in, "rope_theta", &rope->base);
}

// A "rope_scaling" that is not empty replaces the whole of "rope_parameters".
static sy_status read_rope(const reader *outer, sy_transformer *out) {
  sy_rope *rope = &out->rope;
  if (out->attention.head_width % 2 != 0) {
    return sy_fail(outer->error, SY_ERROR_INPUT,
                   "%s: a head is %" PRId64 " wide, but RoPE needs an even width", outer->path,
                   out->attention.head_width);
  }
  SY_TRY(read_rope_base(outer, rope));
  const char *key =
      sy_json_holds(look_up(outer, "rope_scaling")) ? "rope_scaling" : "rope_parameters";
  const reader in = {outer->path, look_up(outer, key), outer->error};
  if (in.object == NULL) return SY_OK;
  if (!json_is_object(in.object)) return refuse(outer, key, "but must be an object");
  if (look_up(&in, "full_attention") != NULL || look_up(&in, "sliding_attention") != NULL) {
    return refuse(outer, key, "but settings for each type of layer are not supported");
  }
  SY_TRY(read_rope_base(&in, rope));
  const char *type_key = look_up(&in, "rope_type") != NULL ? "rope_type" : "type";
  const json_t *type = look_up(&in, type_key);
  if (type == NULL || is_word(type, "default")) return SY_OK;
  if (is_word(type, "llama3")) {
    SY_TRY(read_llama3_scaling(outer, &in, out));
  } else if (!is_word(type, "linear")) {
    return refuse(&in, type_key, "which is not supported. RoPE may be default, linear or llama3");
  }
  rope->stretch = 0;
  return read_real(&in, "factor", &rope->stretch);
}

sy_status sy_transformer_read(const char *config_path, sy_transformer *transformer,
                              sy_error *error) {
  json_auto_t *object = NULL;
  SY_TRY(sy_read_json_object(config_path, &object, error));
  const reader in = {config_path, object, error};
  SY_TRY(read_family(&in, transformer));
  SY_TRY(refuse_variants(&in));
  SY_TRY(read_sizes(&in, transformer));
  SY_TRY(read_arithmetic(&in, transformer));
  SY_TRY(read_windows(&in, transformer));
  return transformer->rope.base > 0 ? read_rope(&in, transformer) : SY_OK;
}
