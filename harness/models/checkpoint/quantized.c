#include "harness/models/checkpoint/quantized.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/integers.h"
#include "harness/models/checkpoint/reference.h"
#include "harness/models/checkpoint/tokens.h"
#include "harness/models/transformer/quantize.h"

sy_status sy_quantized_open(const char *folder, bool int4, sy_quantized *model, sy_error *error) {
  model->int4 = int4;
  SY_TRY(sy_checkpoint_open(folder, &model->checkpoint, error));
  model->outliers = sy_min(32, model->checkpoint.transformer.layer.ffn_width / 16 * 2);
  model->constants.layers = sy_arena_take(&model->arena, model->checkpoint.transformer.layers,
                                          sizeof(sy_layer_constants));
  return sy_arena_status(&model->arena, error);
}

void sy_quantized_close(sy_quantized *model) {
  sy_checkpoint_close(&model->checkpoint);
  sy_arena_free(&model->arena);
}

// A row of the stream must fit int32, and the sum of its squares int64. A length below 2^17 gives
// both.
static sy_status check_stream(const sy_reference *r, int64_t layer, sy_error *error) {
  const int64_t width = r->checkpoint->transformer.layer.width;
  const double limit = ldexp(1, 31 - SY_STREAM_BITS);
  for (int64_t i = 0; i < sy_pass_rows(&r->values.pass); i++) {
    double squares = 0;
    for (int64_t j = 0; j < width; j++) {
      squares += (double)r->values.stream[i * width + j] * r->values.stream[i * width + j];
    }
    if (sqrt(squares) < limit) continue;
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: layer %" PRId64 " gives a row of length %g, and the chip's limit is %g",
                   r->checkpoint->tensors.folder.text, layer, sqrt(squares), limit);
  }
  return SY_OK;
}

static sy_status quantize_ends(sy_quantized *model, sy_reference *r, sy_arena *scratch,
                               sy_error *error) {
  const sy_quantizer q = {&model->arena, scratch, false, 0};
  const int64_t width = r->head.k;
  sy_coding normalized = sy_fixed_point(&q, width, SY_STREAM_BITS);
  if (sy_is_decoder(&model->checkpoint)) {
    SY_TRY(sy_reference_reach_head(r, error));
    const sy_statistics seen =
        sy_measure(&q, r->values.stream, sy_pass_rows(&r->values.pass), width, true);
    const sy_coding logits = sy_fixed_point(&q, r->head.n, SY_STREAM_BITS);
    normalized = sy_smooth(&q, &seen, &r->head, 1);
    model->constants.head = sy_quantize_linear(&q, &normalized, &r->head, &logits);
  }
  model->constants.norm = sy_quantize_norm(&q, &r->norm, &normalized);
  return sy_quantizer_failed(&q) ? sy_out_of_memory(error) : SY_OK;
}

static sy_status quantize_all(sy_quantized *model, int64_t only_layer, sy_reference *r,
                              sy_arena *scratch, sy_error *error) {
  const sy_transformer *transformer = &model->checkpoint.transformer;
  const sy_quantizer q = {&model->arena, scratch, model->int4, model->outliers};
  for (int64_t i = 0; i < transformer->layers; i++) {
    SY_TRY(sy_reference_layer(r, i, error));
    SY_TRY(check_stream(r, i, error));
    if (i < only_layer) continue;
    SY_TRY(sy_quantize_layer(&q, &transformer->layer, &r->layer, &r->values,
                             &model->constants.layers[i], NULL, error));
    if (i == only_layer) return SY_OK;
    sy_arena_free(scratch);
  }
  return quantize_ends(model, r, scratch, error);
}

static sy_status check_memory(const sy_checkpoint *checkpoint, const sy_calibration *calibration,
                              const sy_pass *pass, sy_error *error) {
  const sy_transformer *transformer = &checkpoint->transformer;
  const int64_t layer = sy_layer_weight_count(&transformer->layer);
  const int64_t all =
      transformer->layers * layer + transformer->layer.width * transformer->vocabulary;
  const int64_t bytes =
      sy_reference_bytes(checkpoint, pass) + (calibration->only_layer < 0 ? all : layer);
  return sy_check_memory(bytes, calibration->max_memory, "calibration", error);
}

sy_status sy_quantized_calibrate(sy_quantized *model, const sy_calibration *calibration,
                                 sy_error *error) {
  const sy_checkpoint *checkpoint = &model->checkpoint;
  sy_tokens tokens = {0};
  sy_pass pass = {0};
  sy_reference reference = {0};
  sy_arena scratch = {0};
  sy_status status = sy_calibration_tokens(checkpoint, calibration->text_path,
                                           &calibration->notices, &tokens, &pass, error);
  if (status == SY_OK) status = check_memory(checkpoint, calibration, &pass, error);
  if (status == SY_OK) {
    sy_notify(&calibration->notices, "calibrating on %" PRId64 " tokens", sy_pass_rows(&pass));
    status = sy_reference_start(&reference, checkpoint, &pass, tokens.items, error);
  }
  if (status == SY_OK) {
    status = quantize_all(model, calibration->only_layer, &reference, &scratch, error);
  }
  sy_arena_free(&scratch);
  sy_arena_free(&reference.arena);
  free(tokens.items);
  return status;
}

static sy_status add_embedding(const sy_checkpoint *checkpoint, sy_builder *b, int which,
                               const sy_pass *pass, const int64_t *tokens, sy_slice *embedding,
                               sy_error *error) {
  static const char *const names[] = {"token embeddings", "position embeddings",
                                      "segment embeddings"};
  const int64_t width = checkpoint->transformer.layer.width;
  *embedding = sy_input(b, names[which], pass->tokens, width, SY_TYPE_S32);
  int32_t *data = sy_allocate_data(b, *embedding);
  if (data == NULL) return SY_OK;
  float *rows = calloc((size_t)(pass->tokens * width), sizeof *rows);
  if (rows == NULL) return sy_out_of_memory(error);
  const sy_status status = sy_checkpoint_embed(checkpoint, which, pass, tokens, rows, error);
  sy_encode_stream(rows, pass->tokens * width, data);
  free(rows);
  return status;
}

sy_status sy_quantized_build(const sy_quantized *model, sy_builder *b, sy_layer_plan layer,
                             const int64_t *tokens, bool every_logit, sy_slice *result,
                             sy_error *error) {
  const sy_transformer *transformer = &model->checkpoint.transformer;
  const int count = (int)sy_min(sy_embedding_count(&model->checkpoint), SY_MAX_EMBEDDINGS);
  sy_slice embeddings[SY_MAX_EMBEDDINGS];
  for (int i = 0; i < count; i++) {
    SY_TRY(add_embedding(&model->checkpoint, b, i, &layer.pass, tokens, &embeddings[i], error));
  }
  layer.shape = &transformer->layer;
  layer.int4 = model->int4;
  layer.outliers = model->outliers;
  const sy_network_plan plan = {layer, &model->constants, transformer->layers,
                                transformer->vocabulary, every_logit};
  *result = sy_build_network(b, &plan, embeddings, count);
  return SY_OK;
}
