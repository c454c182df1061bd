// The built-in transformers.
#include "harness/models/transformer/transformer.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/text.h"

typedef struct {
  const char *name;
  sy_family family;
  int64_t width, heads, kv_heads, ffn_width, layers, vocabulary, positions;
  double rope_base;
} built_in;

static const built_in built_ins[] = {
    {"tiny", SY_FAMILY_GPT2, 64, 4, 4, 256, 2, 256, 1024, 0},
    {"tiny-bert", SY_FAMILY_BERT, 64, 4, 4, 256, 2, 256, 512, 0},
    {"tiny-llama", SY_FAMILY_LLAMA, 64, 4, 2, 176, 2, 256, 2048, 1e4},
    {"bert-base", SY_FAMILY_BERT, 768, 12, 12, 3072, 12, 30522, 512, 0},
    {"gpt2", SY_FAMILY_GPT2, 768, 12, 12, 3072, 12, 50257, 1024, 0},
    {"smollm2-135m", SY_FAMILY_LLAMA, 576, 9, 3, 1536, 30, 49152, 8192, 1e5},
    {"llama2-7b", SY_FAMILY_LLAMA, 4096, 32, 32, 11008, 32, 32000, 4096, 1e4},
    {"tiny-bert-decoder", SY_FAMILY_BERT, 64, 4, 4, 256, 2, 256, 512, 0},
};

sy_layer_shape sy_family_traits(sy_family family) {
  static const sy_layer_shape traits[] = {
      [SY_FAMILY_BERT] = {.post_norm = true, .activation = SY_ACTIVATION_GELU, .epsilon = 1e-12},
      [SY_FAMILY_GPT2] = {.causal = true, .activation = SY_ACTIVATION_GELU_TANH, .epsilon = 1e-5},
      [SY_FAMILY_LLAMA] = {.rms_norm = true,
                           .gated = true,
                           .causal = true,
                           .activation = SY_ACTIVATION_SILU,
                           .epsilon = 1e-5,
                           .rope = {.base = 1e4, .stretch = 1}},
  };
  return traits[family];
}

static sy_transformer expand(const built_in *entry) {
  sy_layer_shape layer = sy_family_traits(entry->family);
  layer.causal |= sy_ends_with(entry->name, "-decoder");
  layer.width = entry->width;
  layer.heads = entry->heads;
  layer.kv_heads = entry->kv_heads;
  layer.head_width = entry->width / entry->heads;
  layer.ffn_width = entry->ffn_width;
  layer.rope.base = entry->rope_base;
  return (sy_transformer){.family = entry->family,
                          .layer = layer,
                          .layers = entry->layers,
                          .vocabulary = entry->vocabulary,
                          .positions = entry->positions};
}

static sy_status refuse(const char *name, sy_error *error) {
  sy_fail(error, SY_ERROR_INPUT, "'%s' is neither a config.json nor a built-in model:", name);
  for (size_t i = 0; i < SY_LENGTH(built_ins); i++) {
    sy_fail(error, SY_ERROR_INPUT, "%s%s %s", error->message, i > 0 ? "," : "", built_ins[i].name);
  }
  return SY_ERROR_INPUT;
}

sy_status sy_transformer_find(const char *name, sy_transformer *transformer, sy_error *error) {
  for (size_t i = 0; i < SY_LENGTH(built_ins); i++) {
    if (strcmp(name, built_ins[i].name) == 0) {
      *transformer = expand(&built_ins[i]);
      return SY_OK;
    }
  }
  if (sy_is_directory(name)) {
    sy_path path;
    SY_TRY(sy_path_join(&path, name, "config.json", error));
    return sy_transformer_read(path.text, transformer, error);
  }
  if (!sy_is_file(name) && strchr(name, '/') == NULL) return refuse(name, error);
  return sy_transformer_read(name, transformer, error);
}

sy_status sy_check_window(const sy_transformer *transformer, int64_t tokens, sy_error *error) {
  if (transformer->window == 0 || tokens <= transformer->window) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%" PRId64 " tokens are more than the model's \"%s\" of %" PRId64
                 ", and attention within a window is not supported",
                 tokens, transformer->window_key, transformer->window);
}
