#include "harness/models/checkpoint/quantized.h"

#include <inttypes.h>
#include <math.h>

#include "base/integers.h"
#include "harness/models/checkpoint/float_model.h"
#include "harness/models/checkpoint/inputs.h"
#include "harness/models/transformer/calibrate.h"

enum {
  OUTLIERS = 32,
  FEWEST_CLASS_ROWS = 8,  // with fewer sequences, a head for classes is calibrated on all rows
};

sy_status sy_quantized_open(const char *folder, bool int4, bool two_bytes, sy_quantized *model,
                            sy_error *error) {
  model->form = (sy_layer){.int4 = int4, .two_bytes = two_bytes, .outliers = OUTLIERS};
  return sy_checkpoint_open(folder, &model->checkpoint, error);
}

void sy_quantized_close(sy_quantized *model) {
  sy_safetensors_close(&model->checkpoint.tensors);
  sy_arena_free(&model->arena);
}

sy_stage_parameters *sy_parameters_at(sy_quantized *model, sy_place place) {
  if (model->parameters == NULL) return &model->blank;
  return &model->parameters[sy_stage_number(&model->checkpoint.transformer, place)];
}

sy_weight_count sy_quantized_weights(const sy_quantized *model) {
  sy_weight_count all = {0}, stage = {0};
  sy_walk walk = sy_checkpoint_walk(&model->checkpoint, model->form, false);
  for (sy_walk_visit_all(&walk); !walk.done; sy_walk_advance(&walk, walk.at, NULL)) {
    if (walk.at.expert == 0) stage = sy_stage_weights(sy_walk_layer(&walk, walk.at), walk.at.kind);
    all.weights += stage.weights;
    all.bytes += stage.bytes;
  }
  return all;
}

// A row of the stream must fit int32, and the sum of its squares int64. A length below 2^17 gives
// both.
static sy_status check_stream(const sy_float_model *r, sy_error *error) {
  const sy_operator *out = sy_operator_at(&r->stage.graph, r->stage.out);
  const double limit = ldexp(1, 31 - SY_STREAM_BITS);
  for (const float *row = r->result; row < r->result + out->rows * out->cols; row += out->cols) {
    double squares = 0;
    for (int64_t j = 0; j < out->cols; j++) squares += (double)row[j] * row[j];
    if (sqrt(squares) < limit) continue;
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s: %slayer %" PRId64 " gives a row of length %g, and the chip's limit is %g",
                   r->checkpoint->tensors.folder.text, r->place.in_encoder ? "the encoder's " : "",
                   r->place.layer, sqrt(squares), limit);
  }
  return SY_OK;
}

sy_status sy_quantized_calibrate(sy_quantized *model, const sy_calibration *calibration,
                                 sy_error *error) {
  const sy_checkpoint *checkpoint = &model->checkpoint;
  const sy_transformer *transformer = &checkpoint->transformer;
  const int64_t only = calibration->only_layer;
  SY_AUTO(sy_prompt) prompt = {0};
  sy_model_input input;
  SY_TRY(sy_calibration_sample(checkpoint, calibration->path, &calibration->notices, &prompt,
                               &input, error));
  SY_AUTO(sy_float_model)
  sample = {checkpoint, sy_checkpoint_walk(checkpoint, model->form, true),
            .stops_before_logits = true};
  sample.walk.every_expert = true;
  sample.walk.every_row =
      transformer->head != SY_HEAD_CLASSES || input.pass.sequences < FEWEST_CLASS_ROWS;
  const int64_t weights =
      sy_quantized_weights(model).weights / (only < 0 ? 1 : transformer->layers);
  SY_TRY(sy_float_model_start(&sample, &input, weights, calibration->max_memory, "calibration",
                              error));
  const sy_place head = {SY_STAGE_HEAD, .layer = transformer->layers};
  model->parameters = sy_arena_take(&model->arena, sy_stage_number(transformer, head) + 1,
                                    sizeof *model->parameters);
  SY_TRY(sy_arena_status(&model->arena, error));
  if (!checkpoint->seeded) {
    sy_notify(&calibration->notices, "calibrating on %" PRId64 " tokens",
              sy_pass_rows(&input.pass));
  }
  while (!sample.walk.done && (only < 0 || sample.walk.at.layer <= only)) {
    SY_TRY(sy_float_model_step(&sample, error));
    const bool is_layer = sample.place.kind == SY_STAGE_LAYER || sample.place.kind == SY_STAGE_MIX;
    if (is_layer && !checkpoint->seeded) SY_TRY(check_stream(&sample, error));
    if (only >= 0 && !(is_layer && sample.place.layer == only)) continue;
    sy_coding *codings;
    SY_TRY(sy_calibrate(&(sy_quantizer){&model->arena, &sample.arena}, &sample.reference, &codings,
                        error));
    *sy_parameters_at(model, sample.place) = sample.parameters;
  }
  return SY_OK;
}
