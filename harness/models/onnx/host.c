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

static float dequantized(const sy_onnx_layer *layer, int32_t level, int64_t channel) {
  if (!layer->gives_sums) return real_of(level, layer->coding);
  return (float)(level * layer->operands[0]->coding->scale * layer->filters.scales[channel]);
}

// Each element goes to a slot of 4 bytes, as a float or as an int32.
typedef union {
  float real;
  int32_t integer;
} slot;

static void softmax(slot *x, int64_t length, int64_t stride) {
  double peak = -INFINITY, sum = 0;
  for (int64_t i = 0; i < length; i++) peak = fmax(peak, x[i * stride].real);
  for (int64_t i = 0; i < length; i++) sum += exp(x[i * stride].real - peak);
  for (int64_t i = 0; i < length; i++)
    x[i * stride].real = (float)(exp(x[i * stride].real - peak) / sum);
}

static void close_with_softmax(const sy_onnx_value *y, slot *slots) {
  const int64_t count = sy_onnx_count(y), length = y->softmax_length, stride = y->softmax_stride;
  const sy_onnx_coding seeded = {1.0 / UINT8_MAX, 0},
                       coding = y->coding->scale != 0 ? *y->coding : seeded;
  for (int64_t i = 0; i < count / length; i++)
    softmax(&slots[i / stride * stride * length + i % stride], length, stride);
  for (int64_t i = 0; !y->unrounded && i < count; i++) {
    const int32_t level = sy_onnx_level_of(slots[i].real, coding);
    slots[i] =
        sy_onnx_is_byte(y->type) ? (slot){.integer = level} : (slot){real_of(level, &coding)};
  }
}

sy_status sy_onnx_output_write(const sy_onnx_network *network, const void *result, const char *path,
                               sy_error *error) {
  const sy_onnx_value *y = &network->output;
  const int64_t count = sy_onnx_count(y);
  const bool in_floats = y->type == SY_ONNX_TYPE(FLOAT), in_bytes = sy_onnx_is_byte(y->type);
  slot *slots = calloc((size_t)count, sizeof *slots);
  if (!slots) return sy_out_of_memory(error);
  for (int64_t i = 0; i < count; i++) {
    const int64_t place = place_of(y->layer, i);
    const int32_t level =
        y->layer->gives_sums ? ((const int32_t *)result)[place] : ((const uint8_t *)result)[place];
    slots[i].integer = level;
    if (in_floats || y->softmax_length)
      slots[i].real = dequantized(y->layer, level, place % y->layer->channels);
  }
  if (y->softmax_length) close_with_softmax(y, slots);
  for (int64_t i = 0; in_bytes && i < count; i++)
    ((uint8_t *)slots)[i] = (uint8_t)(slots[i].integer - sy_onnx_lift(y->type));
  const char *type = in_floats ? "<f4" : !in_bytes ? "<i4" : sy_onnx_lift(y->type) ? "|i1" : "|u1";
  const sy_status status =
      sy_npy_write_array(path, type, y->shape.sides, y->shape.rank, slots, error);
  free(slots);
  return status;
}
