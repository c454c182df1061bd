// The built-in transformers.
#include "harness/models/transformer/transformer.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/integers.h"

typedef struct {
  const char *name;
  const sy_family *family;
  int64_t width, heads, kv_heads, ffn_width, layers, vocabulary, positions;
  double epsilon, rope_base;
} built_in;

static const built_in built_ins[] = {
    {"tiny", &sy_gpt2_family, 64, 4, 4, 256, 2, 256, 1024, 1e-5, 0},
    {"tiny-bert", &sy_bert_family, 64, 4, 4, 256, 2, 256, 512, 1e-12, 0},
    {"tiny-llama", &sy_llama_family, 64, 4, 2, 176, 2, 256, 2048, 1e-5, 1e4},
    {"tiny-mixtral", &sy_mixtral_family, 64, 4, 2, 176, 2, 256, 2048, 1e-5, 1e4},
    {"bert-base", &sy_bert_family, 768, 12, 12, 3072, 12, 30522, 512, 1e-12, 0},
    {"gpt2", &sy_gpt2_family, 768, 12, 12, 3072, 12, 50257, 1024, 1e-5, 0},
    {"smollm2-135m", &sy_llama_family, 576, 9, 3, 1536, 30, 49152, 8192, 1e-5, 1e5},
    {"llama2-7b", &sy_llama_family, 4096, 32, 32, 11008, 32, 32000, 4096, 1e-5, 1e4},
    {"llama2-70b", &sy_llama_family, 8192, 64, 8, 28672, 80, 32000, 4096, 1e-5, 1e4},
    {"llama3-8b", &sy_llama_family, 4096, 32, 8, 14336, 32, 128256, 8192, 1e-5, 5e5},
    {"mixtral-8x7b", &sy_mixtral_family, 4096, 32, 8, 14336, 32, 32000, 32768, 1e-5, 1e6},
};

static sy_transformer expand(const built_in *entry) {
  sy_transformer model = entry->family->defaults;
  model.family = entry->family;
  model.layers = entry->layers;
  model.width = entry->width;
  model.ffn_width = entry->ffn_width;
  model.vocabulary = entry->vocabulary;
  model.positions = entry->positions;
  model.attention.heads = entry->heads;
  model.attention.kv_heads = entry->kv_heads;
  model.attention.head_width = entry->width / entry->heads;
  model.norm.epsilon = entry->epsilon;
  model.rope.base = entry->rope_base;
  model.experts.width = entry->ffn_width;
  return model;
}

static sy_status refuse(const char *name, sy_error *error) {
  sy_fail(error, SY_ERROR_INPUT, "'%s' is neither a config.json nor a built-in model:", name);
  for (size_t i = 0; i < SY_LENGTH(built_ins); i++) {
    sy_fail(error, SY_ERROR_INPUT, "%s%s %s", error->message, i > 0 ? "," : "", built_ins[i].name);
  }
  if (strchr(name, '/') == NULL) return SY_ERROR_INPUT;
  return sy_fail(error, SY_ERROR_INPUT, "%s. For a model on Hugging Face, download its config.json",
                 error->message);
}

// Such as "llama-3", or "meta-llama/Llama-3.1-8B".
static bool is_meant_as_name(const char *name) {
  const bool path = name[0] == '/' || name[0] == '.' || sy_ends_with(name, ".json");
  return strchr(name, '/') == NULL ? !sy_is_file(name) : !path && access(name, F_OK) != 0;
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
  if (is_meant_as_name(name)) return refuse(name, error);
  return sy_transformer_read(name, transformer, error);
}

sy_status sy_check_values(const sy_transformer *transformer, sy_error *error) {
  const sy_family *family = transformer->family;
  if (family->timing_only == NULL && !transformer->fp8) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s is for timing only, with `run model` or `run layer`: %s",
                 family->timing_only ? family->type : "a \"quantization_config\" of fp8",
                 family->timing_only ? family->timing_only : "weights must be F32, F16 or BF16");
}

sy_status sy_check_growth(const sy_transformer *transformer, int64_t from, int64_t to,
                          sy_error *error) {
  const int64_t limit = transformer->longrope.tokens;
  if (from > limit || to <= limit) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "longrope changes its frequencies after %" PRId64
                 " tokens (\"original_max_position_embeddings\"), which would outdate the KV "
                 "cache. Stop by then, or start from a longer prompt",
                 limit);
}

sy_status sy_check_window(const sy_transformer *transformer, int64_t tokens, sy_error *error) {
  if (transformer->longest == 0 || tokens <= transformer->longest) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%" PRId64 " tokens are more than the model's \"%s\" of %" PRId64
                 ", and attention within a window is not supported for %s",
                 tokens, transformer->longest_key, transformer->longest, transformer->family->type);
}

sy_transformer sy_encoder_of(const sy_transformer *model) {
  if (!sy_has_encoder(model)) return (sy_transformer){0};
  sy_transformer encoder = *model;
  encoder.family = model->family->encoder;
  encoder.layers = model->encoder.layers;
  encoder.ffn_width = model->encoder.ffn_width;
  encoder.positions = model->encoder.positions;
  encoder.attention = model->encoder.attention;
  encoder.head = SY_HEAD_SOURCE;
  return encoder;
}
