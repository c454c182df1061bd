// Reads a Hugging Face config.json as `transformers` does. A setting that would change the
// arithmetic is either followed or refused, and the others are ignored.
#include <string.h>

#include "base/integers.h"
#include "base/json.h"
#include "base/text.h"
#include "harness/models/transformer/json_file.h"
#include "harness/models/transformer/rope_config.h"
#include "harness/models/transformer/transformer.h"

static sy_status read_family(const sy_config *in, sy_transformer *out) {
#define POINT_TO(name) &sy_##name##_family,
  static const sy_family *const families[] = {SY_FAMILIES(POINT_TO)};
  const json_t *type = sy_config_value(in, "model_type");
  if (type == NULL) return sy_config_missing(in, "model_type");
  sy_config_refuse(in, "model_type", "which is not supported. The architectures are");
  for (size_t i = 0; i < SY_LENGTH(families); i++) {
    const char *joint = i == 0 ? "" : i + 1 < SY_LENGTH(families) ? "," : " and";
    sy_fail(in->error, SY_ERROR_INPUT, "%s%s %s", in->error->message, joint, families[i]->type);
    if (!sy_config_is_word(type, families[i]->type)) continue;
    *out = families[i]->defaults;
    out->family = families[i];
    return SY_OK;
  }
  return SY_ERROR_INPUT;
}

// Beside an encoder, the usual name may be the encoder's.
static const char *key_of(const sy_config *in, const sy_family *family, const char *usual,
                          const char *own) {
  return own != NULL && (family->encoder || sy_config_value(in, usual) == NULL) ? own : usual;
}

static sy_status read_heads(const sy_config *in, sy_transformer *out) {
  const sy_family *family = out->family;
  sy_attention_form *form = &out->attention;
  const char *key = key_of(in, family, "num_attention_heads", family->keys.heads);
  SY_TRY(sy_config_size(in, key, SY_MAX_SUM_LENGTH, &form->heads));
  if (form->kv_heads == 0 || sy_config_is_null(in, family->keys.kv_heads)) {
    form->kv_heads = form->heads;
  }
  if (form->head_width == 0 && out->width % form->heads == 0) {
    form->head_width = out->width / form->heads;
  }
  SY_TRY(sy_config_size(in, family->keys.kv_heads, SY_MAX_SUM_LENGTH, &form->kv_heads));
  if (sy_config_value(in, family->keys.head_width) != NULL) {
    SY_TRY(sy_config_size(in, family->keys.head_width, SY_MAX_SUM_LENGTH / form->heads,
                          &form->head_width));
  }
  if (form->head_width == 0) return sy_config_refuse(in, key, "which does not divide the width");
  if (form->heads % form->kv_heads == 0) return SY_OK;
  return sy_config_refuse(in, family->keys.kv_heads,
                          "which does not divide \"num_attention_heads\"");
}

static sy_status read_sizes(const sy_config *in, sy_transformer *out) {
  const sy_family *family = out->family;
  SY_TRY(sy_config_size(in, key_of(in, family, "hidden_size", family->keys.width),
                        SY_MAX_SUM_LENGTH, &out->width));
  SY_TRY(read_heads(in, out));
  const int64_t usual = family->ffn_ratio * out->width;
  out->ffn_width = usual <= SY_MAX_SUM_LENGTH ? usual : 0;
  SY_TRY(sy_config_size(in, family->keys.ffn_width, SY_MAX_SUM_LENGTH, &out->ffn_width));
  SY_TRY(sy_config_size(in, key_of(in, family, "num_hidden_layers", family->keys.layers),
                        SY_MAX_LAYERS, &out->layers));
  SY_TRY(sy_config_size(in, "vocab_size", 1 << 24, &out->vocabulary));
  SY_TRY(sy_config_size(in, family->keys.segments, 1 << 24, &out->segments));
  return sy_config_size(in, key_of(in, family, "max_position_embeddings", family->keys.positions),
                        INT32_MAX, &out->positions);
}

static sy_status read_arithmetic(const sy_config *in, sy_transformer *out) {
  const sy_family *family = out->family;
  SY_TRY(sy_config_activation(in, family->keys.activation, &out->activation));
  SY_TRY(sy_config_real(in, family->keys.epsilon, &out->norm.epsilon));
  // The chip adds epsilon to a sum of squares, as an immediate with 26 fraction bits.
  if (out->norm.epsilon * (double)out->width > 8) {
    return sy_config_refuse(in, family->keys.epsilon, "but times the width it may be at most 8");
  }
  SY_TRY(sy_config_flag(in, "tie_word_embeddings", &out->tied_head));
  SY_TRY(sy_config_flag(in, family->keys.attention_bias, &out->attention_bias));
  SY_TRY(sy_config_flag(in, family->keys.ffn_bias, &out->ffn_bias));
  for (size_t i = 0; i < SY_LENGTH(family->fixed) && family->fixed[i].key != NULL; i++) {
    const char *key = family->fixed[i].key, *value = family->fixed[i].value;
    if (strcmp(value, "true") == 0 || strcmp(value, "false") == 0) {
      SY_TRY(sy_config_require(in, key, value[0] == 't'));
    } else if (sy_config_value(in, key) != NULL &&
               !sy_config_is_word(sy_config_value(in, key), value)) {
      return sy_config_unsupported(in, key);
    }
  }
  return sy_config_require(in, "is_causal", out->attention.causal);
}

// Settings that make it another model, whichever "model_type" it claims.
static sy_status refuse_variants(const sy_config *in, const sy_family *family) {
  static const char *const switches[] = {
      "add_cross_attention",
      "pruned_heads",
      "per_layer_config",
      "kv_sharing_modes",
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
    if (sy_follows(family, switches[i])) continue;
    if (sy_json_holds(sy_config_value(in, switches[i])))
      return sy_config_unsupported(in, switches[i]);
  }
  for (size_t i = 0; i < SY_LENGTH(factors); i++) {
    const json_t *factor = sy_config_value(in, factors[i]);
    if (factor != NULL && json_number_value(factor) != 1)
      return sy_config_unsupported(in, factors[i]);
  }
  const char *key;
  json_t *value;
  json_object_foreach(in->object, key, value) {  // each family names its count of experts anew
    if (sy_follows(family, key)) continue;
    if (strstr(key, "experts") != NULL && json_number_value(value) > 1)
      return sy_config_unsupported(in, key);
  }
  if (sy_follows(family, "auto_map")) return SY_OK;  // which names code that `transformers` has too
  json_object_foreach(sy_config_value(in, "auto_map"), key, value) {
    if (sy_starts_with(key, "AutoModel") || sy_starts_with(key, "AutoConfig")) {
      return sy_config_refuse(in, "auto_map",
                              "so the model is Python code of its own, which cannot run here");
    }
  }
  return SY_OK;
}

// An fp8 weight is a byte, as ours is. Other methods have sizes that the user must choose among.
static sy_status read_quantization(const sy_config *in, sy_transformer *out) {
  static const char *const keys[] = {"quantization_config", "compression_config", "quantization"};
  for (size_t i = 0; i < SY_LENGTH(keys); i++) {
    json_t *stored = sy_config_value(in, keys[i]);
    if (!sy_json_holds(stored)) continue;
    out->fp8 = sy_is_one_of(sy_json_string_at(stored, "quant_method"), "fp8|fbgemm_fp8");
    if (out->fp8) continue;
    return sy_config_refuse(in, keys[i],
                            "which is not supported. To time the model's shape, remove the key, "
                            "and for 4-bit weights add --set weight_bits=4");
  }
  return SY_OK;
}

// The head is that of the first of the "architectures". A base model, which has none, gets the
// family's usual one, and so does any model of a family without tasks.
static sy_status read_task(const sy_config *in, sy_transformer *out) {
  const sy_family *family = out->family;
  json_t *names = sy_config_value(in, "architectures");
  const char *name = json_string_value(json_is_array(names) ? json_array_get(names, 0) : names);
  if (name == NULL) return SY_OK;
  const bool writes = sy_ends_with(name, "ForCausalLM") || sy_ends_with(name, "LMHeadModel");
  const bool plain = sy_ends_with(name, "Model") && strstr(name, "For") == NULL &&
                     !sy_ends_with(name, "EncoderModel");
  if (plain || family->tasks[0].ending == NULL) {
    const bool fits = out->head == SY_HEAD_NEXT_TOKEN ? writes : plain && !writes;
    if (!fits) out->other_task = sy_printable(name);
    return SY_OK;
  }
  sy_config_refuse(in, "architectures",
                   "whose head is not supported. It may be the base model, or end in");
  for (size_t i = 0; i < SY_LENGTH(family->tasks) && family->tasks[i].ending != NULL; i++) {
    sy_fail(in->error, SY_ERROR_INPUT, "%s%s %s", in->error->message, i > 0 ? " or" : "",
            family->tasks[i].ending);
    if (!sy_ends_with(name, family->tasks[i].ending)) continue;
    out->head = family->tasks[i].head;
    const int64_t labels = (int64_t)json_object_size(sy_config_value(in, "id2label"));
    out->classes = labels > 0 ? labels : 2;
    return sy_config_size(in, "num_labels", 1 << 24, &out->classes);
  }
  return SY_ERROR_INPUT;
}

// Keeps the smaller window. Files switch one off with 0, -1 or Infinity.
static sy_status read_window(const sy_config *in, const char *key, sy_transformer *out) {
  const json_t *found = sy_config_value(in, key);
  if (found == NULL || json_is_false(found) || sy_config_is_word(found, "Infinity")) return SY_OK;
  if (!json_is_number(found)) return sy_config_refuse(in, key, "but must be a number");
  const double tokens = json_number_value(found);
  if (tokens < 1 || tokens > (out->longest > 0 ? (double)out->longest : INT32_MAX)) return SY_OK;
  out->longest = (int64_t)tokens;
  out->longest_key = key;
  return SY_OK;
}

// Without "layer_types", a window applies to every layer.
static sy_status read_longest_context(const sy_config *in, sy_transformer *out) {
  const json_t *types = sy_config_value(in, "layer_types");
  bool sliding = types == NULL, chunked = types == NULL;
  SY_JSON_EACH(type, types) {
    if (sy_config_is_word(type, "sliding_attention")) {
      sliding = true;
    } else if (sy_config_is_word(type, "chunked_attention")) {
      chunked = true;
    } else if (!sy_config_is_word(type, "full_attention") &&
               !sy_config_is_word(type, "attention")) {
      return sy_config_unsupported(in, "layer_types");
    }
  }
  if (sliding) SY_TRY(sy_config_flag(in, "use_sliding_window", &sliding));
  if (sliding) SY_TRY(read_window(in, "sliding_window", out));
  return chunked ? read_window(in, "attention_chunk_size", out) : SY_OK;
}

sy_status sy_transformer_read(const char *config_path, sy_transformer *transformer,
                              sy_error *error) {
  json_auto_t *object = NULL;
  SY_TRY(sy_read_json_object(config_path, &object, error));
  const sy_config in = {config_path, object, error};
  SY_TRY(read_family(&in, transformer));
  SY_TRY(refuse_variants(&in, transformer->family));
  SY_TRY(read_quantization(&in, transformer));
  SY_TRY(read_sizes(&in, transformer));
  SY_TRY(read_arithmetic(&in, transformer));
  SY_TRY(read_task(&in, transformer));
  const sy_family *family = transformer->family;
  if (family->configure) SY_TRY(family->configure(&in, transformer));
  if (!family->slides) SY_TRY(read_longest_context(&in, transformer));
  return transformer->rope.base > 0 ? sy_config_rope(&in, transformer) : SY_OK;
}
