#include "harness/models/checkpoint/quantized.h"

#include <inttypes.h>
#include <math.h>

#include "base/integers.h"
#include "harness/models/checkpoint/tokens.h"
#include "harness/models/transformer/calibrate.h"

sy_status sy_quantized_open(const char *folder, bool int4, bool two_bytes, sy_quantized *model,
                            sy_error *error) {
  const sy_transformer *transformer = &model->checkpoint.transformer;
  SY_TRY(sy_checkpoint_open(folder, &model->checkpoint, error));
  model->layer = (sy_layer){.model = transformer,
                            .int4 = int4,
                            .two_bytes = two_bytes,
                            .outliers = sy_min(32, transformer->ffn_width / 16 * 2)};
  sy_stage_parameters *all = sy_arena_take(&model->arena, transformer->layers + 2, sizeof *all);
  if (all != NULL) model->parameters = all - SY_EMBEDDING_STAGE;
  return sy_arena_status(&model->arena, error);
}

void sy_quantized_close(sy_quantized *model) {
  sy_safetensors_close(&model->checkpoint.tensors);
  sy_arena_free(&model->arena);
}

// A row of the stream must fit int32, and the sum of its squares int64. A length below 2^17 gives
// both.
static sy_status check_stream(const sy_float_model *r, int64_t layer, sy_error *error) {
  const int64_t width = r->checkpoint->transformer.width;
  const double limit = ldexp(1, 31 - SY_STREAM_BITS);
  for (int64_t i = 0; i < sy_pass_rows(&r->pass); i++) {
    double squares = 0;
    for (int64_t j = 0; j < width; j++) {
      squares += (double)r->result[i * width + j] * r->result[i * width + j];
    }
    if (sqrt(squares) < limit) continue;
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: layer %" PRId64 " gives a row of length %g, and the chip's limit is %g",
                   r->checkpoint->tensors.folder.text, layer, sqrt(squares), limit);
  }
  return SY_OK;
}

sy_status sy_quantized_calibrate(sy_quantized *model, const sy_calibration *calibration,
                                 sy_error *error) {
  const sy_transformer *transformer = &model->checkpoint.transformer;
  const int64_t layer = sy_layer_weight_count(transformer);
  const int64_t all = transformer->layers * layer + transformer->width * transformer->vocabulary;
  const int64_t layers = transformer->layers, only = calibration->only_layer;
  SY_AUTO(sy_tokens) tokens = {0};
  SY_AUTO(sy_float_model) sample = {.checkpoint = &model->checkpoint, .layer = model->layer};
  SY_TRY(sy_calibration_tokens(&model->checkpoint, calibration->text_path, &calibration->notices,
                               &tokens, &sample.pass, error));
  sample.tokens = tokens.items;
  SY_TRY(sy_float_model_check_memory(&sample, only < 0 ? all : layer, calibration->max_memory,
                                     "calibration", error));
  sy_notify(&calibration->notices, "calibrating on %" PRId64 " tokens", sy_pass_rows(&sample.pass));
  for (int64_t i = SY_EMBEDDING_STAGE; i <= (only < 0 ? layers : only); i++) {
    SY_TRY(sy_float_model_run(&sample, i, false, error));
    if (i >= 0 && i < layers) SY_TRY(check_stream(&sample, i, error));
    if (i < only) continue;
    sy_coding *codings;
    SY_TRY(sy_calibrate(&(sy_quantizer){&model->arena, &sample.arena}, &sample.reference, &codings,
                        error));
    model->parameters[i] = sample.parameters;
  }
  return SY_OK;
}

static sy_status add_embedding(const sy_checkpoint *checkpoint, sy_operator_graph *g, int which,
                               const int64_t *tokens, sy_value *embedding, sy_error *error) {
  static const char *const names[] = {"token embeddings", "position embeddings",
                                      "segment embeddings"};
  const int64_t width = checkpoint->transformer.width, count = g->pass.tokens * width;
  int32_t *data = sy_operator_data(g, count, sizeof *data);
  float *rows = sy_operator_data(g, count, sizeof *rows);
  *embedding = sy_reals(g, names[which], g->pass.tokens, width, SY_ROLE_INPUT, data);
  if (data == NULL || rows == NULL) return SY_OK;
  SY_TRY(sy_checkpoint_embed(checkpoint, which, &g->pass, tokens, rows, error));
  sy_encode_stream(rows, count, data);
  return SY_OK;
}

sy_status sy_quantized_build(const sy_quantized *model, sy_operator_graph *g,
                             const sy_value *caches, const int64_t *tokens, bool every_logit,
                             sy_value *result, sy_error *error) {
  sy_layer layer = model->layer;
  const sy_transformer *m = layer.model;
  sy_value embeddings[SY_MAX_EMBEDDINGS];  // [tokens x width] each
  for (int i = 0; i < sy_min(sy_embedding_count(m), SY_MAX_EMBEDDINGS); i++) {
    SY_TRY(add_embedding(&model->checkpoint, g, i, tokens, &embeddings[i], error));
  }
  layer.positions = sy_add_positions(g, m);
  sy_value x = sy_add_stage(g, &layer, SY_EMBEDDING_STAGE, &model->parameters[SY_EMBEDDING_STAGE],
                            embeddings);
  for (int64_t i = 0; i < m->layers; i++) {
    sy_set_scope(g, "layer %d ", (int)i);
    layer.cache = caches != NULL ? caches[i] : 0;
    const sy_value next = sy_reals(g, "stream", g->pass.tokens, m->width, SY_ROLE_TEMPORARY, NULL);
    x = sy_store(g, sy_add_stage(g, &layer, i, &model->parameters[i], &x), next);
  }
  g->scope = NULL;
  if (sy_is_decoder(m) && !every_logit) x = sy_last_row(g, x);
  x = sy_add_stage(g, &layer, m->layers, &model->parameters[m->layers], &x);
  *result = sy_reals(g, sy_is_decoder(m) ? "logits" : "embedding", sy_operator_at(g, x)->rows,
                     sy_operator_at(g, x)->cols, SY_ROLE_OUTPUT, NULL);
  sy_store(g, x, *result);
  return SY_OK;
}
