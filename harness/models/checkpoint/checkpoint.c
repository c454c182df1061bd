#include "harness/models/checkpoint/checkpoint.h"

#include <inttypes.h>
#include <string.h>

#include "base/integers.h"

typedef struct {
  char text[160];
} name;

// `layer` is -1 for a part outside the layers.
static name name_of(const sy_checkpoint *checkpoint, int64_t layer, const char *part,
                    const char *tensor) {
  name full;
  if (layer < 0) {
    snprintf(full.text, sizeof full.text, "%s%s.%s", checkpoint->prefix, part, tensor);
  } else {
    snprintf(full.text, sizeof full.text, "%s%s.%" PRId64 ".%s.%s", checkpoint->prefix,
             checkpoint->transformer.family->layers, layer, part, tensor);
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
                                 const sy_real_weights *linear, sy_error *error) {
  enum { BLOCK = 32 };
  const int64_t k = linear->k, n = linear->n;
  sy_stored_tensor tensor;
  SY_TRY(sy_safetensors_find(&checkpoint->tensors, full.text, n, k, &tensor, error));
  if (linear->weights == NULL) return SY_OK;
  SY_AUTO(sy_arena) arena = {0};
  float *block = sy_arena_take(&arena, BLOCK * k, sizeof *block);
  SY_TRY(sy_arena_status(&arena, error));
  for (int64_t first = 0; first < n; first += BLOCK) {
    const int64_t count = sy_min(BLOCK, n - first);
    SY_TRY(sy_safetensors_read(&tensor, first * k, count * k, block, error));
    for (int64_t i = 0; i < k; i++) {
      for (int64_t j = 0; j < count; j++) linear->weights[i * n + first + j] = block[j * k + i];
    }
  }
  return SY_OK;
}

static sy_status read_linear(const sy_checkpoint *checkpoint, int64_t layer,
                             const sy_stored_weights *where, const sy_real_weights *linear,
                             sy_error *error) {
  const sy_transformer *transformer = &checkpoint->transformer;
  const name weights = name_of(checkpoint, layer, where->stored, "weight");
  const int64_t parts = sy_max(where->parts, 1);
  SY_TRY(transformer->family->weights_by_input
             ? read_columns(checkpoint, weights, linear->k, linear->n, where->part, parts,
                            linear->weights, error)
             : read_transposed(checkpoint, weights, linear, error));
  const bool has_bias[] = {true, false, transformer->attention_bias, transformer->ffn_bias};
  if (!has_bias[where->bias]) return SY_OK;
  return read_columns(checkpoint, name_of(checkpoint, layer, where->stored, "bias"), 0, linear->n,
                      where->part, parts, linear->bias, error);
}

static sy_status read_norm(const sy_checkpoint *checkpoint, int64_t layer, const char *part,
                           const sy_operator *op, sy_error *error) {
  const sy_real_weights *norm = &op->parameters->real;
  const bool greek = has(checkpoint, name_of(checkpoint, layer, part, "gamma"));  // early BERTs
  SY_TRY(read_columns(checkpoint, name_of(checkpoint, layer, part, greek ? "gamma" : "weight"), 0,
                      norm->n, 0, 1, norm->weights, error));
  if (op->norm.rms) return SY_OK;
  return read_columns(checkpoint, name_of(checkpoint, layer, part, greek ? "beta" : "bias"), 0,
                      norm->n, 0, 1, norm->bias, error);
}

static const name head_name = {"lm_head.weight"};

// Of a tied head and embeddings, either stands in for the other. Where both are stored, each is
// used, as in `transformers`.
static bool stands_in(const sy_checkpoint *checkpoint, name stored, name wanted) {
  return checkpoint->transformer.tied_head && has(checkpoint, stored) && !has(checkpoint, wanted);
}

static name embedding_name(const sy_checkpoint *checkpoint, int which) {
  return name_of(checkpoint, -1, checkpoint->transformer.family->embeddings[which], "weight");
}

static sy_status read_operator(const sy_checkpoint *checkpoint, int64_t layer,
                               const sy_operator *op, sy_error *error) {
  const sy_family *family = checkpoint->transformer.family;
  if (strcmp(op->name, "head") == 0) {
    const name embeddings = embedding_name(checkpoint, 0);
    const name full = stands_in(checkpoint, embeddings, head_name) ? embeddings : head_name;
    return read_transposed(checkpoint, full, &op->parameters->real, error);
  }
  for (size_t i = 0; i < SY_LENGTH(family->weights) && family->weights[i].name != NULL; i++) {
    const sy_stored_weights *where = &family->weights[i];
    if (strcmp(where->name, op->name) != 0) continue;
    return op->kind == SY_OPERATOR_NORM
               ? read_norm(checkpoint, layer, where->stored, op, error)
               : read_linear(checkpoint, layer, where, &op->parameters->real, error);
  }
  return sy_fail(error, SY_ERROR_INPUT, "the family %s names no stored tensor for its operator %s",
                 family->type, op->name);
}

sy_status sy_checkpoint_read(const sy_checkpoint *checkpoint, int64_t stage,
                             const sy_operator_graph *graph, sy_error *error) {
  for (sy_value value = 1; value <= graph->operators.count; value++) {
    const sy_operator *op = sy_operator_at(graph, value);
    if (op->kind != SY_OPERATOR_LINEAR && op->kind != SY_OPERATOR_NORM) continue;
    SY_TRY(
        read_operator(checkpoint, stage < checkpoint->transformer.layers ? stage : -1, op, error));
  }
  return SY_OK;
}

static sy_status find_embedding(const sy_checkpoint *checkpoint, int which,
                                sy_stored_tensor *tensor, sy_error *error) {
  const sy_transformer *transformer = &checkpoint->transformer;
  const int64_t rows[] = {transformer->vocabulary, transformer->positions, transformer->segments};
  name full = embedding_name(checkpoint, which);
  if (which == 0 && stands_in(checkpoint, head_name, full)) full = head_name;
  return sy_safetensors_find(&checkpoint->tensors, full.text, rows[which], transformer->width,
                             tensor, error);
}

sy_status sy_checkpoint_embed(const sy_checkpoint *checkpoint, int which, const sy_pass *pass,
                              const int64_t *tokens, float *rows, sy_error *error) {
  const int64_t width = checkpoint->transformer.width;
  sy_stored_tensor tensor;
  SY_TRY(find_embedding(checkpoint, which, &tensor, error));
  for (int64_t i = 0; i < sy_pass_rows(pass); i++) {
    const int64_t entries[] = {tokens[i], pass->past + i % pass->tokens, 0};
    SY_TRY(sy_safetensors_read(&tensor, entries[which] * width, width, rows + i * width, error));
  }
  return SY_OK;
}

static sy_status check_stage(const sy_checkpoint *checkpoint, int64_t index, sy_error *error) {
  const sy_layer layer = {.model = &checkpoint->transformer};
  SY_AUTO(sy_stage) stage = {0};
  sy_stage_parameters parameters;
  SY_TRY(sy_stage_build(&stage, layer, index, &parameters, (sy_pass){1, 1, 0}, error));
  sy_reference_allocate_weights(&stage.graph, &(sy_arena){.counting = true});
  return sy_checkpoint_read(checkpoint, index, &stage.graph, error);
}

static sy_status check_tensors(const sy_checkpoint *checkpoint, sy_error *error) {
  sy_stored_tensor tensor;
  for (int i = 0; i < sy_min(sy_embedding_count(&checkpoint->transformer), SY_MAX_EMBEDDINGS);
       i++) {
    SY_TRY(find_embedding(checkpoint, i, &tensor, error));
  }
  for (int64_t i = SY_EMBEDDING_STAGE; i <= checkpoint->transformer.layers; i++) {
    SY_TRY(check_stage(checkpoint, i, error));
  }
  return SY_OK;
}

static bool has_layer(const sy_checkpoint *checkpoint, int64_t layer) {
  const sy_family *family = checkpoint->transformer.family;
  bool found = false;
  for (size_t i = 0; i < SY_LENGTH(family->weights) && family->weights[i].name != NULL; i++) {
    found |= has(checkpoint, name_of(checkpoint, layer, family->weights[i].stored, "weight"));
  }
  return found;
}

bool sy_checkpoint_has_unused_layers(const sy_checkpoint *checkpoint) {
  return has_layer(checkpoint, checkpoint->transformer.layers);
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
  checkpoint->prefix = checkpoint->transformer.family->prefix;
  // Without the prefix, if it finds none of the tensors that every checkpoint has.
  if (!has(checkpoint, embedding_name(checkpoint, 0)) && !has_layer(checkpoint, 0))
    checkpoint->prefix = "";
  return check_tensors(checkpoint, error);
}
