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
  // A row of the stream must fit int32, and the sum of its squares int64. This length gives both.
  LONGEST_ROW = 1 << (31 - SY_STREAM_BITS),
  STREAM_ROOM = 4,        // that a shrunk stream leaves for rows longer than calibration saw
  MOST_SHRINKING = 1024,  // beyond which too few fraction bits would be left
};

sy_status sy_quantized_open(const char *folder, bool int4, bool two_bytes,
                            const sy_option_value *operand_bits, sy_quantized *model,
                            sy_error *error) {
  SY_TRY(sy_checkpoint_open(folder, &model->checkpoint, error));
  const sy_transformer *m = &model->checkpoint.transformer;
  const bool usual =
      m->head == SY_HEAD_CLASSES || m->head == SY_HEAD_EACH_TOKEN || sy_has_encoder(m);
  const bool split = operand_bits->given ? operand_bits->number == 1 : usual && !int4;
  if (split && int4)
    return sy_fail(error, SY_ERROR_INPUT, "--operand-bits 16 is not for int4 weights");
  model->form = (sy_layer){
      .int4 = int4, .two_bytes = two_bytes, .split = split, .outliers = split ? 0 : OUTLIERS};
  return SY_OK;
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

static bool ends_layer(sy_place place) {
  return place.kind == SY_STAGE_LAYER || place.kind == SY_STAGE_MIX;
}

// Infinite if any is not a number.
static double longest_row(const sy_float_model *r) {
  const sy_operator *out = sy_operator_at(&r->stage.graph, r->stage.out);
  double longest = 0;
  for (const float *row = r->result; row < r->result + out->rows * out->cols; row += out->cols) {
    double squares = 0;
    for (int64_t j = 0; j < out->cols; j++) squares += (double)row[j] * row[j];
    longest = isnan(squares) ? INFINITY : fmax(longest, sqrt(squares));
  }
  return longest;
}

static sy_status check_stream(const sy_float_model *r, sy_error *error) {
  const double length = longest_row(r);
  if (length < (double)LONGEST_ROW) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "%s: %slayer %" PRId64 " gives a row of length %g, and the chip's limit is %d",
                 r->checkpoint->tensors.folder.text, r->place.in_encoder ? "the encoder's " : "",
                 r->place.layer, length, LONGEST_ROW);
}

// Only norms read the stream, so halving all that is added to it changes nothing, if their epsilon
// follows.
static void shrink_stream(sy_transformer *stack, double longest) {
  const double excess = longest * (double)STREAM_ROOM / (double)LONGEST_ROW;
  if (excess <= 1 || excess > (double)MOST_SHRINKING) return;
  const double factor = ldexp(1, -1 - ilogb(excess));
  stack->stream_factor = factor;
  stack->embedding_factor = stack->embedding_factor > 0 ? stack->embedding_factor * factor : factor;
  stack->norm.epsilon *= factor * factor;
}

static sy_status fit_streams(sy_quantized *model, const sy_model_input *input, int64_t max_memory,
                             sy_error *error) {
  sy_checkpoint *checkpoint = &model->checkpoint;
  SY_AUTO(sy_float_model)
  trial = {checkpoint, sy_checkpoint_walk(checkpoint, model->form, true),
           .stops_before_logits = true};
  SY_TRY(sy_float_model_start(&trial, input, 0, max_memory, "calibration", error));
  double in_encoder = 0, in_decoder = 0;
  while (trial.walk.at.in_encoder || trial.walk.at.kind != SY_STAGE_HEAD) {
    SY_TRY(sy_float_model_step(&trial, error));
    double *longest = trial.place.in_encoder ? &in_encoder : &in_decoder;
    if (ends_layer(trial.place)) *longest = fmax(*longest, longest_row(&trial));
  }
  shrink_stream(&checkpoint->encoder, in_encoder);
  shrink_stream(&checkpoint->transformer, in_decoder);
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
  if (transformer->family->long_rows && !checkpoint->seeded)
    SY_TRY(fit_streams(model, &input, calibration->max_memory, error));
  SY_AUTO(sy_float_model)
  sample = {checkpoint, sy_checkpoint_walk(checkpoint, model->form, true),
            .stops_before_logits = true};
  sample.walk.every_expert = true;
  sample.walk.every_row =
      transformer->head != SY_HEAD_CLASSES || input.pass.sequences < FEWEST_CLASS_ROWS;
  const int64_t weights = (sy_quantized_weights(model).weights << model->form.split) /
                          (only < 0 ? 1 : transformer->layers);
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
    const bool is_layer = ends_layer(sample.place);
    if (is_layer && !checkpoint->seeded) SY_TRY(check_stream(&sample, error));
    if (only >= 0 && !(is_layer && sample.place.layer == only)) continue;
    sy_coding *codings;
    SY_TRY(sy_calibrate(&(sy_quantizer){&model->arena, &sample.arena}, &sample.reference, &codings,
                        error));
    *sy_parameters_at(model, sample.place) = sample.parameters;
  }
  return SY_OK;
}
