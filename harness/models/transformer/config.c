// Reads a Hugging Face config.json. A setting that would change the arithmetic is either followed
// or refused, and the others are ignored.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "harness/models/transformer/json_file.h"
#include "harness/models/transformer/transformer.h"

typedef struct {
  const char *path;
  const json_t *object;
  sy_error *error;
} reader;

// NULL for a key that is absent or null, which both mean "the default".
static const json_t *look_up(const reader *in, const char *key) {
  const json_t *value = json_object_get(in->object, key);
  return json_is_null(value) ? NULL : value;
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

static sy_status missing(const reader *in, const char *key) {
  return sy_fail(in->error, SY_ERROR_INPUT, "%s: \"%s\" is missing", in->path, key);
}

// Each of the read_ functions keeps *value as the default. A size or a real of 0 has no default.
static sy_status read_size(const reader *in, const char *key, int64_t limit, int64_t *value) {
  const json_t *found = look_up(in, key);
  if (found == NULL) return *value != 0 ? SY_OK : missing(in, key);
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

static sy_status read_word(const reader *in, const char *key, const char **value) {
  const json_t *found = look_up(in, key);
  if (found == NULL) return SY_OK;
  if (!json_is_string(found)) return refuse(in, key, "but must be a string");
  *value = json_string_value(found);
  return SY_OK;
}

static sy_status require_flag(const reader *in, const char *key, bool supported) {
  bool value = supported;
  SY_TRY(read_flag(in, key, &value));
  return value == supported ? SY_OK : refuse(in, key, "which is not supported");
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
  const char *name = NULL;
  SY_TRY(read_word(in, key, &name));
  if (name == NULL) return SY_OK;
  for (size_t i = 0; i < SY_LENGTH(known); i++) {
    if (strcmp(name, known[i].name) == 0) {
      *activation = known[i].activation;
      return SY_OK;
    }
  }
  return refuse(in, key, "which is not supported. The activations are GELU and SiLU");
}

// What each family calls the settings that all have.
typedef struct {
  const char *type;
  const char *width, *heads, *ffn_width, *layers, *positions, *activation, *epsilon;
} family_keys;

static const family_keys families[] = {
    [SY_FAMILY_BERT] = {"bert", "hidden_size", "num_attention_heads", "intermediate_size",
                        "num_hidden_layers", "max_position_embeddings", "hidden_act",
                        "layer_norm_eps"},
    [SY_FAMILY_GPT2] = {"gpt2", "n_embd", "n_head", "n_inner", "n_layer", "n_positions",
                        "activation_function", "layer_norm_epsilon"},
    [SY_FAMILY_LLAMA] = {"llama", "hidden_size", "num_attention_heads", "intermediate_size",
                         "num_hidden_layers", "max_position_embeddings", "hidden_act",
                         "rms_norm_eps"},
};

static sy_status read_family(const reader *in, sy_family *family) {
  const char *type = NULL;
  SY_TRY(read_word(in, "model_type", &type));
  if (type == NULL) return missing(in, "model_type");
  for (size_t i = 0; i < SY_LENGTH(families); i++) {
    if (strcmp(type, families[i].type) == 0) {
      *family = (sy_family)i;
      return SY_OK;
    }
  }
  return refuse(in, "model_type",
                "which is not supported. The architectures are bert, gpt2 and llama");
}

static sy_status read_heads(const reader *in, const family_keys *keys, sy_transformer *out) {
  sy_layer_shape *layer = &out->layer;
  SY_TRY(read_size(in, keys->heads, SY_MAX_SUM_LENGTH, &layer->heads));
  layer->kv_heads = layer->heads;
  layer->head_width = layer->width % layer->heads == 0 ? layer->width / layer->heads : 0;
  if (out->family == SY_FAMILY_LLAMA) {
    SY_TRY(read_size(in, "num_key_value_heads", SY_MAX_SUM_LENGTH, &layer->kv_heads));
    if (look_up(in, "head_dim") != NULL) {
      SY_TRY(read_size(in, "head_dim", SY_MAX_SUM_LENGTH / layer->heads, &layer->head_width));
    }
  }
  if (layer->head_width == 0) return refuse(in, keys->heads, "which does not divide the width");
  if (layer->heads % layer->kv_heads != 0) {
    return refuse(in, "num_key_value_heads", "which does not divide \"num_attention_heads\"");
  }
  return SY_OK;
}

static sy_status read_common(const reader *in, sy_transformer *out) {
  const family_keys *keys = &families[out->family];
  sy_layer_shape *layer = &out->layer;
  SY_TRY(read_size(in, keys->width, SY_MAX_SUM_LENGTH, &layer->width));
  SY_TRY(read_heads(in, keys, out));
  if (out->family == SY_FAMILY_GPT2 && 4 * layer->width <= SY_MAX_SUM_LENGTH) {
    layer->ffn_width = 4 * layer->width;
  }
  SY_TRY(read_size(in, keys->ffn_width, SY_MAX_SUM_LENGTH, &layer->ffn_width));
  SY_TRY(read_size(in, keys->layers, 4096, &out->layers));
  SY_TRY(read_size(in, "vocab_size", 1 << 24, &out->vocabulary));
  SY_TRY(read_size(in, keys->positions, INT32_MAX, &out->positions));
  SY_TRY(read_activation(in, keys->activation, &layer->activation));
  SY_TRY(read_real(in, keys->epsilon, &layer->epsilon));
  // The chip adds epsilon to a sum of squares, as an immediate with 26 fraction bits.
  if (layer->epsilon * (double)layer->width > 8) {
    return refuse(in, keys->epsilon, "but times the width it may be at most 8");
  }
  SY_TRY(read_flag(in, "tie_word_embeddings", &out->tied_head));
  SY_TRY(require_flag(in, "add_cross_attention", false));
  if (json_object_size(look_up(in, "pruned_heads")) > 0) {
    return refuse(in, "pruned_heads", "which is not supported");
  }
  return SY_OK;
}

static sy_status read_bert(const reader *in, sy_transformer *out) {
  out->segments = 2;
  SY_TRY(read_size(in, "type_vocab_size", 1 << 24, &out->segments));
  const char *positions = "absolute";
  SY_TRY(read_word(in, "position_embedding_type", &positions));
  if (strcmp(positions, "absolute") != 0) {
    return refuse(in, "position_embedding_type", "which is not supported");
  }
  return require_flag(in, "is_decoder", false);
}

static sy_status read_gpt2(const reader *in) {
  SY_TRY(require_flag(in, "scale_attn_weights", true));
  return require_flag(in, "scale_attn_by_inverse_layer_idx", false);
}

static sy_status read_rope_bands(const reader *in, sy_rope *rope) {
  double trained = 0, low = 0, high = 0;
  SY_TRY(read_real(in, "original_max_position_embeddings", &trained));
  SY_TRY(read_real(in, "low_freq_factor", &low));
  SY_TRY(read_real(in, "high_freq_factor", &high));
  if (high <= low) return refuse(in, "high_freq_factor", "but must exceed \"low_freq_factor\"");
  rope->fast_period = trained / high;
  rope->slow_period = trained / low;
  return SY_OK;
}

// The keys that stand either at the top level or in the object of rotary settings.
static sy_status read_rope_base(const reader *in, sy_rope *rope) {
  double share = 1;
  SY_TRY(read_real(in, "partial_rotary_factor", &share));
  if (share != 1) return refuse(in, "partial_rotary_factor", "which is not supported");
  return read_real(in, "rope_theta", &rope->base);
}

static sy_status read_rope_object(const reader *outer, const char *key, sy_rope *rope) {
  const reader in = {outer->path, look_up(outer, key), outer->error};
  if (in.object == NULL) return SY_OK;
  if (!json_is_object(in.object)) return refuse(outer, key, "but must be an object");
  SY_TRY(read_rope_base(&in, rope));
  const char *type_key = look_up(&in, "rope_type") != NULL ? "rope_type" : "type";
  const char *type = "default";
  SY_TRY(read_word(&in, type_key, &type));
  if (strcmp(type, "default") == 0) return SY_OK;
  if (strcmp(type, "llama3") == 0) {
    SY_TRY(read_rope_bands(&in, rope));
  } else if (strcmp(type, "linear") != 0) {
    return refuse(&in, type_key, "which is not supported. RoPE may be default, linear or llama3");
  }
  rope->stretch = 0;
  return read_real(&in, "factor", &rope->stretch);
}

static sy_status read_llama(const reader *in, sy_transformer *out) {
  sy_layer_shape *layer = &out->layer;
  if (layer->head_width % 2 != 0) {
    return sy_fail(in->error, SY_ERROR_INPUT,
                   "%s: a head is %" PRId64 " wide, but RoPE needs an even width", in->path,
                   layer->head_width);
  }
  SY_TRY(read_flag(in, "attention_bias", &out->attention_bias));
  SY_TRY(read_flag(in, "mlp_bias", &out->ffn_bias));
  SY_TRY(require_flag(in, "rope_interleaved", false));
  SY_TRY(read_rope_base(in, &layer->rope));
  SY_TRY(read_rope_object(in, "rope_scaling", &layer->rope));
  return read_rope_object(in, "rope_parameters", &layer->rope);
}

// One layer needs none of these, so a file that was written for `layer` may leave them out.
static void assume_extents(sy_transformer *out) {
  static const struct {
    int64_t layers, vocabulary, positions;
  } defaults[] = {[SY_FAMILY_BERT] = {12, 30522, 512},
                  [SY_FAMILY_GPT2] = {12, 50257, 1024},
                  [SY_FAMILY_LLAMA] = {32, 32000, 2048}};  // those of `transformers`
  out->layers = defaults[out->family].layers;
  out->vocabulary = defaults[out->family].vocabulary;
  out->positions = defaults[out->family].positions;
}

static sy_status read_config(const reader *in, sy_transformer *out) {
  *out = (sy_transformer){0};
  SY_TRY(read_family(in, &out->family));
  out->layer = sy_family_traits(out->family);
  out->tied_head = out->attention_bias = out->ffn_bias = out->family != SY_FAMILY_LLAMA;
  // What `transformers` assumes when the key is absent.
  if (out->family == SY_FAMILY_LLAMA) out->layer.epsilon = 1e-6;
  assume_extents(out);
  SY_TRY(read_common(in, out));
  if (out->family == SY_FAMILY_BERT) return read_bert(in, out);
  return out->family == SY_FAMILY_GPT2 ? read_gpt2(in) : read_llama(in, out);
}

sy_status sy_transformer_read(const char *config_path, sy_transformer *transformer,
                              sy_error *error) {
  json_t *object;
  SY_TRY(sy_read_json_object(config_path, &object, error));
  const sy_status status = read_config(&(reader){config_path, object, error}, transformer);
  json_decref(object);
  return status;
}
