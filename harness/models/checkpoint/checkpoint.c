#include "harness/models/checkpoint/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/integers.h"

typedef struct {
  const char *prefix;  // which a checkpoint without a head may leave out
  const char *embeddings[SY_MAX_EMBEDDINGS], *norm, *layers;
  const char *linears[SY_PROJECTION_COUNT], *norms[SY_HALF_COUNT];
} family_names;

static const family_names families[] = {
    [SY_FAMILY_BERT] = {"bert.",
                        {"embeddings.word_embeddings", "embeddings.position_embeddings",
                         "embeddings.token_type_embeddings"},
                        "embeddings.LayerNorm",
                        "encoder.layer",
                        {"attention.self.query", "attention.self.key", "attention.self.value",
                         "attention.output.dense", NULL, "intermediate.dense", "output.dense"},
                        {"attention.output.LayerNorm", "output.LayerNorm"}},
    [SY_FAMILY_GPT2] = {"transformer.",
                        {"wte", "wpe"},
                        "ln_f",
                        "h",
                        {"attn.c_attn", "attn.c_attn", "attn.c_attn", "attn.c_proj", NULL,
                         "mlp.c_fc", "mlp.c_proj"},
                        {"ln_1", "ln_2"}},
    [SY_FAMILY_LLAMA] = {"model.",
                         {"embed_tokens"},
                         "norm",
                         "layers",
                         {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj",
                          "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"},
                         {"input_layernorm", "post_attention_layernorm"}},
};

typedef struct {
  char text[160];
} name;

static const family_names *names_of(const sy_checkpoint *checkpoint) {
  return &families[checkpoint->transformer.family];
}

// `layer` is -1 for a part outside the layers.
static name name_of(const sy_checkpoint *checkpoint, int64_t layer, const char *part,
                    const char *tensor) {
  name full;
  if (layer < 0) {
    snprintf(full.text, sizeof full.text, "%s%s.%s", checkpoint->prefix, part, tensor);
  } else {
    snprintf(full.text, sizeof full.text, "%s%s.%" PRId64 ".%s.%s", checkpoint->prefix,
             names_of(checkpoint)->layers, layer, part, tensor);
  }
  return full;
}

static bool has(const sy_checkpoint *checkpoint, name full) {
  return sy_safetensors_has(&checkpoint->tensors, full.text);
}

// Each of the read_ functions only checks the tensor when it has nowhere to put it.

// Reads run `part` of `parts` equal runs of columns. With rows = 0 the tensor is a vector.
static sy_status read_columns(const sy_checkpoint *checkpoint, name full, int64_t rows,
                              int64_t cols, int64_t part, int64_t parts, float *out,
                              sy_error *error) {
  sy_stored_tensor tensor;
  SY_TRY(sy_safetensors_find(&checkpoint->tensors, full.text, rows, cols * parts, &tensor, error));
  for (int64_t i = 0; out != NULL && i < sy_max(rows, 1); i++) {
    SY_TRY(sy_safetensors_read(&tensor, (i * parts + part) * cols, cols, out + i * cols, error));
  }
  return SY_OK;
}

// Reads weights that are stored as [n x k].
static sy_status read_transposed(const sy_checkpoint *checkpoint, name full,
                                 const sy_float_linear *linear, sy_error *error) {
  enum { BLOCK = 32 };
  const int64_t k = linear->k, n = linear->n;
  sy_stored_tensor tensor;
  SY_TRY(sy_safetensors_find(&checkpoint->tensors, full.text, n, k, &tensor, error));
  if (linear->weights == NULL) return SY_OK;
  float *block = calloc((size_t)(BLOCK * k), sizeof *block);
  sy_status status = block != NULL ? SY_OK : sy_out_of_memory(error);
  for (int64_t first = 0; block != NULL && status == SY_OK && first < n; first += BLOCK) {
    const int64_t count = sy_min(BLOCK, n - first);
    status = sy_safetensors_read(&tensor, first * k, count * k, block, error);
    for (int64_t i = 0; i < k; i++) {
      for (int64_t j = 0; j < count; j++) linear->weights[i * n + first + j] = block[j * k + i];
    }
  }
  free(block);
  return status;
}

// GPT-2 stores its weights as [k x n], with Q, K and V side by side.
static sy_status read_linear(const sy_checkpoint *checkpoint, int64_t layer, int projection,
                             const sy_float_linear *linear, sy_error *error) {
  const sy_transformer *transformer = &checkpoint->transformer;
  const char *part = names_of(checkpoint)->linears[projection];
  if (part == NULL) return SY_OK;
  const name weights = name_of(checkpoint, layer, part, "weight");
  const bool gpt2 = transformer->family == SY_FAMILY_GPT2;
  const int64_t parts = gpt2 && projection <= SY_PROJECTION_VALUE ? 3 : 1;
  SY_TRY(gpt2 ? read_columns(checkpoint, weights, linear->k, linear->n, projection % parts, parts,
                             linear->weights, error)
              : read_transposed(checkpoint, weights, linear, error));
  if (!(projection <= SY_PROJECTION_OUTPUT ? transformer->attention_bias : transformer->ffn_bias)) {
    return SY_OK;
  }
  return read_columns(checkpoint, name_of(checkpoint, layer, part, "bias"), 0, linear->n,
                      projection % parts, parts, linear->bias, error);
}

static sy_status read_norm(const sy_checkpoint *checkpoint, int64_t layer, const char *part,
                           const sy_float_norm *norm, sy_error *error) {
  const sy_layer_shape *shape = &checkpoint->transformer.layer;
  const bool greek = has(checkpoint, name_of(checkpoint, layer, part, "gamma"));  // early BERTs
  SY_TRY(read_columns(checkpoint, name_of(checkpoint, layer, part, greek ? "gamma" : "weight"), 0,
                      shape->width, 0, 1, norm->gamma, error));
  if (shape->rms_norm) return SY_OK;
  return read_columns(checkpoint, name_of(checkpoint, layer, part, greek ? "beta" : "bias"), 0,
                      shape->width, 0, 1, norm->beta, error);
}

sy_status sy_checkpoint_layer(const sy_checkpoint *checkpoint, int64_t index,
                              const sy_float_layer *layer, sy_error *error) {
  for (int p = 0; p < SY_PROJECTION_COUNT; p++) {
    SY_TRY(read_linear(checkpoint, index, p, &layer->linear[p], error));
  }
  for (int h = 0; h < SY_HALF_COUNT; h++) {
    SY_TRY(read_norm(checkpoint, index, names_of(checkpoint)->norms[h], &layer->norm[h], error));
  }
  return SY_OK;
}

sy_status sy_checkpoint_norm(const sy_checkpoint *checkpoint, const sy_float_norm *norm,
                             sy_error *error) {
  return read_norm(checkpoint, -1, names_of(checkpoint)->norm, norm, error);
}

static const name head_name = {"lm_head.weight"};

// Of a tied head and embeddings, either stands in for the other. Where both are stored, each is
// used, as in `transformers`.
static bool stands_in(const sy_checkpoint *checkpoint, name stored, name wanted) {
  return checkpoint->transformer.tied_head && has(checkpoint, stored) && !has(checkpoint, wanted);
}

static name embedding_name(const sy_checkpoint *checkpoint, int which) {
  return name_of(checkpoint, -1, names_of(checkpoint)->embeddings[which], "weight");
}

sy_status sy_checkpoint_head(const sy_checkpoint *checkpoint, const sy_float_linear *head,
                             sy_error *error) {
  const name embeddings = embedding_name(checkpoint, 0);
  const name full = stands_in(checkpoint, embeddings, head_name) ? embeddings : head_name;
  return read_transposed(checkpoint, full, head, error);
}

int sy_embedding_count(const sy_checkpoint *checkpoint) {
  int count = 1;
  while (count < SY_MAX_EMBEDDINGS && names_of(checkpoint)->embeddings[count] != NULL) count++;
  return count;
}

static sy_status find_embedding(const sy_checkpoint *checkpoint, int which,
                                sy_stored_tensor *tensor, sy_error *error) {
  const sy_transformer *transformer = &checkpoint->transformer;
  const int64_t rows[] = {transformer->vocabulary, transformer->positions, transformer->segments};
  name full = embedding_name(checkpoint, which);
  if (which == 0 && stands_in(checkpoint, head_name, full)) full = head_name;
  return sy_safetensors_find(&checkpoint->tensors, full.text, rows[which], transformer->layer.width,
                             tensor, error);
}

sy_status sy_checkpoint_embed(const sy_checkpoint *checkpoint, int which, const sy_pass *pass,
                              const int64_t *tokens, float *rows, sy_error *error) {
  const int64_t width = checkpoint->transformer.layer.width;
  sy_stored_tensor tensor;
  SY_TRY(find_embedding(checkpoint, which, &tensor, error));
  float *row = calloc((size_t)width, sizeof *row);
  if (row == NULL) return sy_out_of_memory(error);
  sy_status status = SY_OK;
  for (int64_t i = 0; status == SY_OK && i < sy_pass_rows(pass); i++) {
    const int64_t entries[] = {tokens[i], pass->past + i % pass->tokens, 0};
    status = sy_safetensors_read(&tensor, entries[which] * width, width, row, error);
    for (int64_t j = 0; j < width; j++) rows[i * width + j] += row[j];
  }
  free(row);
  return status;
}

static sy_status check_tensors(const sy_checkpoint *checkpoint, sy_error *error) {
  const sy_transformer *transformer = &checkpoint->transformer;
  sy_arena nothing = {.counting = true};
  const sy_float_layer layer = sy_float_layer_allocate(&nothing, &transformer->layer);
  const sy_float_linear head = {transformer->layer.width, transformer->vocabulary, NULL, NULL};
  sy_stored_tensor tensor;
  for (int i = 0; i < sy_embedding_count(checkpoint); i++) {
    SY_TRY(find_embedding(checkpoint, i, &tensor, error));
  }
  for (int64_t i = 0; i < transformer->layers; i++) {
    SY_TRY(sy_checkpoint_layer(checkpoint, i, &layer, error));
  }
  SY_TRY(sy_checkpoint_norm(checkpoint, &layer.norm[0], error));
  return sy_is_decoder(checkpoint) ? sy_checkpoint_head(checkpoint, &head, error) : SY_OK;
}

static bool has_layer(const sy_checkpoint *checkpoint, int64_t layer) {
  return has(checkpoint, name_of(checkpoint, layer, names_of(checkpoint)->linears[0], "weight"));
}

bool sy_checkpoint_has_unused_layers(const sy_checkpoint *checkpoint) {
  return has_layer(checkpoint, checkpoint->transformer.layers);
}

// Whether any of the tensors that every checkpoint has is found with the present prefix.
static bool prefix_fits(const sy_checkpoint *checkpoint) {
  return has(checkpoint, embedding_name(checkpoint, 0)) || has_layer(checkpoint, 0);
}

sy_status sy_checkpoint_open(const char *folder, sy_checkpoint *checkpoint, sy_error *error) {
  if (!sy_is_directory(folder)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s is not a folder. `make generate` can download a model by its name", folder);
  }
  sy_path config;
  SY_TRY(sy_path_join(&config, folder, "config.json", error));
  SY_TRY(sy_transformer_read(config.text, &checkpoint->transformer, error));
  SY_TRY(sy_path_join(&config, folder, "adapter_config.json", error));
  if (sy_is_file(config.text)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: adapters are not supported. Merge it into the weights", config.text);
  }
  SY_TRY(sy_safetensors_open(folder, &checkpoint->tensors, error));
  checkpoint->prefix = names_of(checkpoint)->prefix;
  if (!prefix_fits(checkpoint)) checkpoint->prefix = "";
  return check_tensors(checkpoint, error);
}

void sy_checkpoint_close(sy_checkpoint *checkpoint) { sy_safetensors_close(&checkpoint->tensors); }
