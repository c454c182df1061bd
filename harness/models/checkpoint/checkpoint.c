#include "harness/models/checkpoint/checkpoint.h"

#include <inttypes.h>
#include <string.h>

#include "base/integers.h"
#include "base/text.h"
#include "harness/models/transformer/seeded.h"

typedef struct {
  char text[160];
} name;

// The tensors of one stage.
typedef struct {
  const sy_checkpoint *checkpoint;
  sy_place place;
  const sy_operator_graph *graph;
  sy_error *error;
} reader;

static const sy_transformer *stack_of(const reader *in) {
  return sy_stack_at(in->checkpoint, in->place);
}

// Follows the rules of sy_stored_weights.
static name name_of(const reader *in, const char *stored, const char *ending) {
  const sy_place *place = &in->place;
  char layer[64] = "", expert[24] = "";
  if (place->kind != SY_STAGE_EMBEDDING && place->kind != SY_STAGE_HEAD) {
    snprintf(layer, sizeof layer, "%s.%" PRId64 ".", stack_of(in)->family->layers, place->layer);
  }
  const bool whole = *stored == '/';
  const int length = (int)strcspn(stored += whole, "#?");
  const char mark = stored[length];
  if (mark == '#') snprintf(expert, sizeof expert, "%" PRId64, place->expert);
  const char *rest = mark == '#' || (mark == '?' && stack_of(in)->gated) ? stored + length + 1 : "";
  name full;
  snprintf(full.text, sizeof full.text, "%s%s%.*s%s%s%s", whole ? "" : in->checkpoint->prefix,
           whole ? "" : layer, length, stored, expert, rest, ending);
  return full;
}

static bool has(const reader *in, name full) {
  return sy_safetensors_has(&in->checkpoint->tensors, full.text);
}

// NULL if the family names none.
static const sy_stored_weights *where_is(const reader *in, const char *operator_name) {
  for (const sy_family *family = stack_of(in)->family; family != NULL; family = family->like) {
    for (size_t i = 0; i < SY_LENGTH(family->weights) && family->weights[i].name != NULL; i++) {
      const sy_stored_weights *where = &family->weights[i];
      if (strchr(where->stored, '#') != NULL && in->place.kind != SY_STAGE_EXPERT) continue;
      if (strcmp(where->name, operator_name) == 0) return where;
    }
  }
  return NULL;
}

// Some of the columns of a stored tensor.
typedef struct {
  int64_t first, count, all;
} share;

static share share_of(const reader *in, const sy_operator *op, const sy_stored_weights *where) {
  share own = {.count = op->cols};
  for (sy_value v = 0; (v = sy_next_of_kind(in->graph, SY_OPERATOR_LINEAR, v));) {
    const sy_operator *other = sy_operator_at(in->graph, v);
    const sy_stored_weights *there = where_is(in, other->name);
    if (other == op) own.first = own.all;
    if (there != NULL && strcmp(there->stored, where->stored) == 0) own.all += other->cols;
  }
  return own;
}

// Each of the read_ functions only checks the tensor when it has nowhere to put it.

// With rows = 0 the tensor is a vector.
static sy_status read_columns(const reader *in, name full, int64_t rows, share cols, float *out) {
  sy_stored_tensor tensor;
  SY_TRY(
      sy_safetensors_find(&in->checkpoint->tensors, full.text, rows, cols.all, &tensor, in->error));
  for (int64_t i = 0; out != NULL && i < sy_max(rows, 1); i++) {
    SY_TRY(sy_safetensors_read(&tensor, i * cols.all + cols.first, cols.count, out + i * cols.count,
                               in->error));
  }
  return SY_OK;
}

// Reads weights that are stored as [n x k].
static sy_status read_transposed(const reader *in, name full, int64_t k, share cols, float *out) {
  enum { BLOCK = 32 };
  sy_stored_tensor tensor;
  SY_TRY(sy_safetensors_find(&in->checkpoint->tensors, full.text, cols.all, k, &tensor, in->error));
  if (out == NULL) return SY_OK;
  SY_AUTO(sy_arena) arena = {0};
  float *block = sy_arena_take(&arena, BLOCK * k, sizeof *block);
  SY_TRY(sy_arena_status(&arena, in->error));
  for (int64_t first = 0; first < cols.count; first += BLOCK) {
    const int64_t count = sy_min(BLOCK, cols.count - first);
    SY_TRY(sy_safetensors_read(&tensor, (cols.first + first) * k, count * k, block, in->error));
    for (int64_t i = 0; i < k; i++) {
      for (int64_t j = 0; j < count; j++) out[i * cols.count + first + j] = block[j * k + i];
    }
  }
  return SY_OK;
}

// Of a tied head and embeddings, either stands in for the other. Where both are stored, each is
// used, as in `transformers`.
static name tied_name(const reader *in, bool of_head) {
  const name tokens = name_of(in, stack_of(in)->family->embeddings[0].stored, "");
  const sy_stored_weights *where = where_is(in, "head");
  if (where == NULL) return tokens;
  const name head = name_of(in, where->stored, ".weight");
  const name wanted = of_head ? head : tokens, other = of_head ? tokens : head;
  return stack_of(in)->tied_head && has(in, other) && !has(in, wanted) ? other : wanted;
}

static void scale(float *values, int64_t count, double factor) {
  for (int64_t i = 0; values != NULL && factor > 0 && i < count; i++) values[i] *= (float)factor;
}

static sy_status read_linear(const reader *in, const sy_operator *op,
                             const sy_stored_weights *where) {
  const sy_transformer *model = stack_of(in);
  const sy_real_weights *linear = &op->parameters->real;
  const bool is_head = strcmp(op->name, "head") == 0;
  const name weights = is_head ? tied_name(in, true) : name_of(in, where->stored, ".weight");
  const share cols = share_of(in, op, where);
  SY_TRY((model->family->weights_by_input && !is_head ? read_columns : read_transposed)(
      in, weights, linear->k, cols, linear->weights));
  const bool adds_to_stream = sy_is_one_of(op->name, "output|cross_output|down");
  const double factor = is_head ? model->head_factor : adds_to_stream ? model->stream_factor : 0;
  scale(linear->weights, linear->k * linear->n, factor);
  const bool has_bias[] = {true, false, model->attention_bias, model->ffn_bias};
  if (!has_bias[where->bias]) return SY_OK;
  const name bias = name_of(in, where->stored, ".bias");
  SY_TRY(read_columns(
      in, where->bias_stored && !has(in, bias) ? name_of(in, where->bias_stored, ".bias") : bias, 0,
      cols, linear->bias));
  scale(linear->bias, linear->n, factor);
  return SY_OK;
}

// The heads of a norm by heads share one gamma.
static sy_status read_norm(const reader *in, const sy_operator *op, const char *stored) {
  const sy_real_weights *norm = &op->parameters->real;
  const int64_t width = op->norm.head_width > 0 ? op->norm.head_width : norm->n;
  const share all = {0, width, width};
  const bool greek = has(in, name_of(in, stored, ".gamma"));  // early BERTs
  SY_TRY(
      read_columns(in, name_of(in, stored, greek ? ".gamma" : ".weight"), 0, all, norm->weights));
  for (int64_t j = 0; norm->weights != NULL && j < norm->n; j++) {
    if (j >= width) norm->weights[j] = norm->weights[j - width];
    if (j < width && stack_of(in)->family->gamma_less_one) norm->weights[j] += 1;
  }
  if (op->norm.rms) return SY_OK;
  return read_columns(in, name_of(in, stored, greek ? ".beta" : ".bias"), 0, all, norm->bias);
}

static sy_status read_operator(const reader *in, const sy_operator *op) {
  const sy_stored_weights *where = where_is(in, op->name);
  const sy_real_weights *real = &op->parameters->real;
  if (where == NULL) {
    return sy_fail(in->error, SY_ERROR_INPUT,
                   "the family %s names no stored tensor for its operator %s",
                   stack_of(in)->family->type, op->name);
  }
  if (op->kind == SY_OPERATOR_LINEAR) return read_linear(in, op, where);
  if (op->kind == SY_OPERATOR_NORM) return read_norm(in, op, where->stored);
  return read_columns(in, name_of(in, where->stored, ".weight"), real->k,
                      (share){0, real->n, real->n}, real->weights);
}

sy_status sy_checkpoint_read(const sy_checkpoint *checkpoint, sy_place place,
                             const sy_operator_graph *graph, sy_error *error) {
  const reader in = {checkpoint, place, graph, error};
  if (checkpoint->seeded) {
    sy_random random = {checkpoint->seed};
    random.state =
        sy_random_next(&random) + (uint64_t)sy_stage_number(&checkpoint->transformer, place);
    sy_seed_weights(stack_of(&in), graph, &random);
    return SY_OK;
  }
  for (sy_value value = 1; value <= graph->operators.count; value++) {
    const sy_operator *op = sy_operator_at(graph, value);
    if (sy_has_weights(op)) SY_TRY(read_operator(&in, op));
  }
  return SY_OK;
}

sy_status sy_checkpoint_table(const sy_checkpoint *checkpoint, sy_place place, int which,
                              bool others, sy_stored_tensor *table, sy_error *error) {
  const reader in = {checkpoint, place, NULL, error};
  const sy_transformer *model = stack_of(&in);
  const sy_embedding *embedding = &model->family->embeddings[which];
  const name full = embedding->kind == SY_EMBED_TOKEN
                        ? tied_name(&in, false)
                        : name_of(&in, others ? embedding->others : embedding->stored, "");
  return sy_safetensors_find(&checkpoint->tensors, full.text,
                             others ? 0 : sy_embedding_rows(model, which), model->width, table,
                             error);
}

static sy_status check_stage(const sy_checkpoint *checkpoint, const sy_walk *walk,
                             sy_error *error) {
  const sy_layer layer = sy_walk_layer(walk, walk->at);
  const sy_family *family = layer.model->family;
  for (int i = 0; walk->at.kind == SY_STAGE_EMBEDDING && i < family->embedding_count; i++) {
    sy_stored_tensor table;
    const sy_embedding *embedding = &family->embeddings[i];
    if (embedding->stored)
      SY_TRY(sy_checkpoint_table(checkpoint, walk->at, i, false, &table, error));
    if (embedding->others)
      SY_TRY(sy_checkpoint_table(checkpoint, walk->at, i, true, &table, error));
  }
  SY_AUTO(sy_stage) stage = {0};
  sy_stage_parameters parameters;
  SY_TRY(sy_stage_build(&stage, layer, walk->at.kind, &parameters, (sy_pass){1, 1, 0}, error));
  sy_reference_allocate_weights(&stage.graph, &(sy_arena){.counting = true});
  return sy_checkpoint_read(checkpoint, walk->at, &stage.graph, error);
}

static bool has_layer(const sy_checkpoint *checkpoint, bool in_encoder, int64_t layer) {
  const reader in = {.checkpoint = checkpoint, .place = {SY_STAGE_LAYER, in_encoder, layer, 0}};
  return has(&in, name_of(&in, where_is(&in, "query")->stored, ".weight")) ||
         has(&in, name_of(&in, where_is(&in, "output")->stored, ".weight"));
}

bool sy_checkpoint_has_unused_layers(const sy_checkpoint *checkpoint) {
  return has_layer(checkpoint, false, checkpoint->transformer.layers) ||
         (sy_has_encoder(&checkpoint->transformer) &&
          has_layer(checkpoint, true, checkpoint->encoder.layers));
}

sy_walk sy_checkpoint_walk(const sy_checkpoint *checkpoint, sy_layer form, bool with_values) {
  return (sy_walk){&checkpoint->transformer, &checkpoint->encoder, form, with_values,
                   .seed = checkpoint->seed};
}

void sy_checkpoint_seed(const sy_transformer *model, uint64_t seed, sy_checkpoint *checkpoint) {
  *checkpoint = (sy_checkpoint){*model, sy_encoder_of(model), .seeded = true, .seed = seed};
}

sy_status sy_checkpoint_open(const char *folder, sy_checkpoint *checkpoint, sy_error *error) {
  if (!sy_is_directory(folder)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s is not a folder. `make generate` can download a model by its name", folder);
  }
  sy_path config;
  SY_TRY(sy_path_join(&config, folder, "config.json", error));
  SY_TRY(sy_transformer_read(config.text, &checkpoint->transformer, error));
  SY_TRY(sy_check_values(&checkpoint->transformer, error));
  checkpoint->encoder = sy_encoder_of(&checkpoint->transformer);
  SY_TRY(sy_path_join(&config, folder, "adapter_config.json", error));
  if (sy_is_file(config.text)) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: adapters are not supported. Merge it into the weights", config.text);
  }
  SY_TRY(sy_safetensors_open(folder, &checkpoint->tensors, error));
  const sy_family *family = checkpoint->transformer.family;
  const reader in = {.checkpoint = checkpoint};
  const char *embedding = family->embeddings[sy_reads_reals(&checkpoint->transformer)].stored;
  checkpoint->prefix = family->prefix;
  // Without the prefix, if it finds none of the tensors that every checkpoint has.
  if (!has(&in, name_of(&in, embedding, "")) && !has_layer(checkpoint, false, 0)) {
    checkpoint->prefix = "";
  }
  sy_walk walk = sy_checkpoint_walk(checkpoint, (sy_layer){0}, false);
  for (sy_walk_visit_all(&walk); !walk.done; sy_walk_advance(&walk, walk.at, NULL)) {
    SY_TRY(check_stage(checkpoint, &walk, error));
  }
  return SY_OK;
}
