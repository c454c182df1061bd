// All that the host computes: it quantizes the input, and dequantizes the output with its closing
// softmax. The file's order is NCHW, and the chip's NHWC.
#include <math.h>
#include <stdlib.h>

#include "harness/models/onnx/network.h"

// Where the chip has the file's element `index`.
static int64_t place_of(const sy_onnx_layer *layer, int64_t index) {
  const int64_t pixels = layer->height * layer->width, plane = index / pixels;
  const int64_t image = plane / layer->channels, channel = plane % layer->channels;
  return (image * pixels + index % pixels) * layer->channels + channel;
}

sy_status sy_onnx_input_load(sy_onnx_network *network, sy_error *error) {
  const sy_onnx_value *x = &network->input;
  const int64_t count = sy_onnx_count(x);
  SY_TRY(SY_ONNX_TAKE(&network->file, count, network->pixels, error));
  if (!network->input_file.path) {
    for (int64_t i = 0; i < count; i++)
      network->pixels[i] = (uint8_t)sy_random_next(&network->random);
    return SY_OK;
  }
  void *values = NULL;
  const sy_status status = sy_matrix_file_read(&network->input_file, SY_TYPE_S32, &values, error);
  for (int64_t i = 0; status == SY_OK && i < count; i++) {
    const int32_t level = sy_onnx_is_byte(x->type)
                              ? ((const int32_t *)values)[i] + sy_onnx_lift(x->type)
                              : sy_onnx_level_of(((const float *)values)[i], *x->coding);
    network->pixels[place_of(x->layer, i)] = (uint8_t)level;
  }
  free(values);
  return status;
}

static float real_of(int32_t level, const sy_onnx_coding *coding) {
  return (float)(level - coding->zero_point) * (float)coding->scale;
}

static float real_at(const sy_onnx_layer *layer, const void *result, int64_t place) {
  if (!layer->gives_sums) return real_of(((const uint8_t *)result)[place], layer->coding);
  const double scale =
      layer->operands[0]->coding->scale * layer->filters.scales[place % layer->channels];
  return (float)(((const int32_t *)result)[place] * scale);
}

static void softmax(float *x, int64_t length, int64_t stride) {
  double peak = -INFINITY, sum = 0;
  for (int64_t i = 0; i < length; i++) peak = fmax(peak, x[i * stride]);
  for (int64_t i = 0; i < length; i++) sum += exp(x[i * stride] - peak);
  for (int64_t i = 0; i < length; i++) x[i * stride] = (float)(exp(x[i * stride] - peak) / sum);
}

static void dequantize(const sy_onnx_value *y, const void *result, float *reals) {
  const int64_t count = sy_onnx_count(y), length = y->softmax_length, stride = y->softmax_stride;
  for (int64_t i = 0; i < count; i++) reals[i] = real_at(y->layer, result, place_of(y->layer, i));
  if (length == 0) return;
  for (int64_t i = 0; i < count / length; i++)
    softmax(&reals[i / stride * stride * length + i % stride], length, stride);
  for (int64_t i = 0; !y->unrounded && i < count; i++)
    reals[i] = real_of(sy_onnx_level_of(reals[i], *y->coding), y->coding);
}

sy_status sy_onnx_output_write(sy_onnx_network *network, const void *result, const char *path,
                               sy_error *error) {
  const sy_onnx_value *y = &network->output;
  const int64_t count = sy_onnx_count(y);
  const bool in_bytes = sy_onnx_is_byte(y->type), in_sums = y->type == SY_ONNX_TYPE(INT32);
  float *reals = malloc((size_t)count * sizeof *reals);
  void *integers = malloc((size_t)count * sizeof(int32_t));
  sy_status status = reals && integers ? SY_OK : sy_out_of_memory(error);
  if (reals && integers) {
    if (y->coding->scale == 0)
      *y->coding = (sy_onnx_coding){1.0 / UINT8_MAX, 0};  // a seeded softmax
    dequantize(y, result, reals);
    for (int64_t i = 0; in_sums && i < count; i++)
      ((int32_t *)integers)[i] = ((const int32_t *)result)[place_of(y->layer, i)];
    for (int64_t i = 0; in_bytes && i < count; i++)
      ((uint8_t *)integers)[i] =
          (uint8_t)(sy_onnx_level_of(reals[i], *y->coding) - sy_onnx_lift(y->type));
    const char *type = in_sums ? "<i4" : !in_bytes ? "<f4" : sy_onnx_lift(y->type) ? "|i1" : "|u1";
    status = sy_npy_write_array(path, type, y->shape.sides, y->shape.rank,
                                in_bytes || in_sums ? integers : reals, error);
  }
  free(reals);
  free(integers);
  return status;
}
