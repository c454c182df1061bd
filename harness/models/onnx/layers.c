// The nodes that become layers, or are folded into the layer before them. Each is read in its float
// form: nodes.c dequantizes the inputs of a quantized operator first.
#include <math.h>
#include <string.h>

#include "base/integers.h"
#include "harness/models/onnx/reader.h"

static bool is(const sy_onnx_reader *r, const char *words) {
  return sy_mentions(r->node->op_type, words);
}

void sy_onnx_settle(sy_onnx_value *x) {
  const sy_onnx_layer *layer = x->layer;
  if (layer->kind != SY_OPERATOR_RESCALE || layer->operand_count > 1) return;
  if (sy_onnx_agrees(layer->coding, *layer->operands[0]->coding) && !x->softmax_length)
    x->unrounded = false;
}

// Rounding may wait until after a maximum, and changes nothing by that.
static sy_status check_operand(sy_onnx_reader *r, sy_onnx_value x, bool may_be_unrounded) {
  if (!x.layer) return SY_REFUSE(r->error, "it has a constant where the chip needs activations");
  if (x.softmax_length || x.layer->gives_sums)
    return SY_REFUSE(r->error, "it reads a softmax or int32 sums, which may only be outputs");
  if (r->network->seeded || may_be_unrounded) return SY_OK;
  sy_onnx_settle(&x);
  if (!x.unrounded) return SY_OK;
  return SY_REFUSE(r->error,
                   "it reads '%s' in floats, and the chip has none. Quantize all of the network",
                   x.layer->name.text);
}

static sy_status add_layer(sy_onnx_reader *r, sy_operator_kind kind, const sy_onnx_value *operands,
                           size_t count, bool is_maximum, sy_onnx_value *result) {
  sy_onnx_network *network = r->network;
  sy_onnx_layer *layer = NULL;
  SY_TRY(SY_ONNX_TAKE(r->file, 1, layer, r->error));
  SY_TRY(SY_ONNX_TAKE(r->file, 1, layer->coding, r->error));
  SY_TRY(sy_onnx_take(r->file, (int64_t)count, sizeof(void *), (void *)&layer->operands, r->error));
  for (size_t i = 0; i < count; i++) {
    SY_TRY(check_operand(r, operands[i], is_maximum));
    layer->operands[layer->operand_count++] = operands[i].layer;
  }
  layer->name = r->name;
  layer->kind = kind;
  layer->low = -INFINITY;
  layer->high = INFINITY;
  layer->previous = network->last;
  *(network->last ? &network->last->next : &network->first) = layer;
  network->last = layer;
  const sy_onnx_value x = *operands;
  if (x.layer) {
    layer->count = x.layer->count;
    layer->channels = x.layer->channels;
    layer->height = x.layer->height;
    layer->width = x.layer->width;
  }
  if (is_maximum) layer->coding = x.coding;
  *result = (sy_onnx_value){.type = x.type,
                            .shape = x.shape,
                            .layer = layer,
                            .coding = layer->coding,
                            .unrounded = is_maximum ? x.unrounded : !sy_onnx_is_byte(x.type)};
  return SY_OK;
}

sy_status sy_onnx_layer_add(sy_onnx_reader *r, sy_operator_kind kind, const sy_onnx_value *operands,
                            size_t count, sy_onnx_value *result) {
  return add_layer(r, kind, operands, count, false, result);
}

static sy_status need_reals(sy_onnx_reader *r) {
  for (size_t i = 0; i < r->in_count; i++) {
    if (r->in[i].layer && sy_onnx_is_byte(r->in[i].type))
      return SY_REFUSE(r->error, "it works on integers that have no scale");
  }
  return SY_OK;
}

// Whether the first two axes of x are still the images and the channels of its layer.
static bool has_channels(const sy_onnx_value *x) {
  return x->layer && x->shape.rank >= 2 && x->shape.sides[0] == x->layer->count &&
         x->shape.sides[1] == x->layer->channels;
}

static sy_status refuse_layout(sy_onnx_reader *r, const sy_onnx_value *x, const char *wanted) {
  return SY_REFUSE(r->error, "its input of shape %s must be %s, as the layer before left it",
                   sy_onnx_shape_shown(&x->shape).text, wanted);
}

// With one spatial axis, an image is a single row.
static sy_status need_images(sy_onnx_reader *r, const sy_onnx_value *x) {
  const int rank = x->shape.rank;
  if (has_channels(x) && (rank == 3 || rank == 4) && x->shape.sides[rank - 1] == x->layer->width)
    return SY_OK;
  return refuse_layout(r, x, "(N, C, H, W) or (N, C, W)");
}

static sy_status check_channels(sy_onnx_reader *r, int64_t channels) {
  if (channels >= 1 && channels <= SY_ONNX_MAX_CHANNELS) return SY_OK;
  return SY_REFUSE(r->error, "a layer may have from 1 to %d channels", SY_ONNX_MAX_CHANNELS);
}

static sy_status set_channels(sy_onnx_reader *r, int64_t channels) {
  sy_onnx_shape *shape = &r->out.shape;
  SY_TRY(check_channels(r, channels));
  shape->sides[1] = r->out.layer->channels = channels;
  return sy_onnx_shape_of(r, shape->sides, (size_t)shape->rank, shape);
}

static sy_slide whole(int64_t pixels) { return (sy_slide){pixels, 1, pixels, 1, 1, 0, 0}; }

static sy_slide each_of(int64_t pixels) { return (sy_slide){pixels, pixels, 1, 1, 1, 0, 0}; }

static void cover_whole_image(sy_onnx_layer *layer) {
  layer->down = whole(layer->height);
  layer->across = whole(layer->width);
  layer->height = layer->width = 1;
}

static sy_status count_windows(sy_onnx_reader *r, const char *padding, bool rounds_up,
                               sy_slide *s) {
  if (s->taps < 1 || s->stride < 1 || s->dilation < 1 || s->before < 0 || s->after < 0)
    return SY_REFUSE(r->error,
                     "its kernel, strides and dilations must be above 0, and no pad below");
  if (sy_is_one_of(padding, "SAME_UPPER|SAME_LOWER")) {
    const int64_t total = sy_same_padding(s);
    s->before = (total + sy_is_one_of(padding, "SAME_LOWER")) / 2;
    s->after = total - s->before;
  } else if (sy_is_one_of(padding, "VALID")) {
    s->before = s->after = 0;
  } else if (padding[0] && !sy_is_one_of(padding, "NOTSET")) {
    return SY_REFUSE(r->error, "its auto_pad is unknown");
  } else if (rounds_up && sy_window_travel(s) + s->stride > 0) {
    // No window starts in the padding after the image.
    s->windows = (sy_window_travel(s) + s->stride - 1) / s->stride + 1;
    s->windows -= (s->windows - 1) * s->stride >= s->before + s->pixels;
    return SY_OK;
  }
  s->windows = sy_windows_that_fit(s);
  return s->windows > 0 ? SY_OK : SY_REFUSE(r->error, "its window is larger than its padded input");
}

// Gives the new layer its windows, and with them its height and width.
static sy_status read_windows(sy_onnx_reader *r, const sy_onnx_shape *taps, bool rounds_up) {
  sy_onnx_layer *layer = r->out.layer;
  sy_onnx_shape *shape = &r->out.shape, strides, dilations, pads;
  const int axes = shape->rank - 2;
  SY_TRY(sy_onnx_list(r, NULL, "strides", &strides));
  SY_TRY(sy_onnx_list(r, NULL, "dilations", &dilations));
  SY_TRY(sy_onnx_list(r, NULL, "pads", &pads));
  if (taps->rank != axes || (strides.rank && strides.rank != axes) ||
      (dilations.rank && dilations.rank != axes) || (pads.rank && pads.rank != 2 * axes))
    return SY_REFUSE(r->error, "its kernel, strides, dilations and pads must fit %d axes", axes);
  const Onnx__AttributeProto *auto_pad = SY_ONNX_ATTRIBUTE(r, "auto_pad", STRING);
  char padding[16] = "";
  if (auto_pad && auto_pad->s.len > 0)
    memcpy(padding, auto_pad->s.data, (size_t)sy_min((int64_t)auto_pad->s.len, sizeof padding - 1));
  layer->down = each_of(1);
  for (int i = 0; i < axes; i++) {
    sy_slide *slide = i == axes - 1 ? &layer->across : &layer->down;
    *slide = (sy_slide){.pixels = shape->sides[2 + i],
                        .taps = taps->sides[i],
                        .stride = strides.rank ? strides.sides[i] : 1,
                        .dilation = dilations.rank ? dilations.sides[i] : 1,
                        .before = pads.sides[i],
                        .after = pads.sides[axes + i]};
    SY_TRY(count_windows(r, padding, rounds_up, slide));
    shape->sides[2 + i] = slide->windows;
  }
  layer->height = layer->down.windows;
  layer->width = layer->across.windows;
  return sy_onnx_shape_of(r, shape->sides, (size_t)shape->rank, shape);
}

static sy_status start_gains(sy_onnx_reader *r, sy_onnx_layer *layer, double gain) {
  if (r->network->seeded) return SY_OK;
  SY_TRY(SY_ONNX_TAKE(r->file, layer->channels, layer->gains, r->error));
  SY_TRY(SY_ONNX_TAKE(r->file, layer->channels, layer->biases, r->error));
  for (int64_t i = 0; i < layer->channels; i++) layer->gains[i] = gain;
  return SY_OK;
}

// The new layer gives alpha * (in[0] convolved with in[1]) + beta * in[2].
static sy_status read_filters(sy_onnx_reader *r, int64_t groups, double alpha, double beta) {
  sy_onnx_layer *layer = r->out.layer;
  const sy_onnx_value *w = &r->in[1], *bias = &r->in[2];
  const int64_t filters = w->shape.sides[layer->filters_last];
  SY_TRY(need_reals(r));
  SY_TRY(set_channels(r, filters));
  layer->weights = *w;
  layer->filters = (sy_filters){.count = filters, .groups = groups};
  const int64_t biases = sy_onnx_count(bias);
  if (bias->layer ||
      (biases != 1 && (biases != filters || bias->shape.sides[bias->shape.rank - 1] != filters)))
    return SY_REFUSE(r->error, "its bias must be a constant, with a value for each filter");
  if (r->network->seeded) return SY_OK;
  if (!sy_onnx_is_byte(w->stored_type) || w->type != SY_ONNX_TYPE(FLOAT))
    return SY_REFUSE(r->error, "its weights are not quantized to 8 bits, as its input is");
  const int64_t run = layer->filters_last ? 1 : sy_onnx_count(w) / filters;
  if (w->turns > 1 && (w->turns != filters || w->run != run))
    return SY_REFUSE(r->error, "its weights may have one scale, or one for each filter");
  SY_TRY(start_gains(r, layer, alpha));
  if (!bias->array) return SY_OK;
  SY_TRY(sy_onnx_load(r, bias));
  // A quantized operator's bias is in the units of its sums.
  const bool in_sums = bias->type == SY_ONNX_TYPE(INT32);
  for (int64_t i = 0; i < filters; i++) {
    const double unit =
        in_sums ? alpha * r->in[0].coding->scale * sy_onnx_scale_at(w, i * run) : beta;
    layer->biases[i] = unit * sy_onnx_at(bias, i);
  }
  return SY_OK;
}

static sy_status add_convolution(sy_onnx_reader *r) {
  if (!r->in[1].array) return SY_REFUSE(r->error, "its weights must be a constant");
  return sy_onnx_layer_add(r, SY_OPERATOR_CONVOLUTION, r->in, 1, &r->out);
}

static sy_status refuse_weights(sy_onnx_reader *r) {
  return SY_REFUSE(r->error, "its weights of shape %s do not fit its input of shape %s",
                   sy_onnx_shape_shown(&r->in[1].shape).text,
                   sy_onnx_shape_shown(&r->in[0].shape).text);
}

sy_status sy_onnx_read_conv(sy_onnx_reader *r) {
  const sy_onnx_shape *x = &r->in[0].shape, *w = &r->in[1].shape;
  const int64_t groups = sy_onnx_integer(r, "group", 1);
  SY_TRY(add_convolution(r));
  SY_TRY(need_images(r, &r->in[0]));
  const sy_onnx_shape taps = {w->rank - 2, {w->sides[2], w->rank > 3 ? w->sides[3] : 0}};
  sy_onnx_shape stated;
  SY_TRY(sy_onnx_list(r, NULL, "kernel_shape", &stated));
  if (w->rank != x->rank || groups < 1 || groups > x->sides[1] ||
      w->sides[1] * groups != x->sides[1] || w->sides[0] % groups != 0 ||
      (stated.rank && memcmp(stated.sides, taps.sides, sizeof taps.sides) != 0))
    return refuse_weights(r);
  SY_TRY(read_windows(r, &taps, false));
  return read_filters(r, groups, 1, 1);
}

// A flattened image is in the order of a filter's weights, so the window is the whole image.
sy_status sy_onnx_read_gemm(sy_onnx_reader *r) {
  const sy_onnx_shape *x = &r->in[0].shape, *w = &r->in[1].shape;
  if (sy_onnx_integer(r, "transA", 0)) return SY_REFUSE(r->error, "it transposes its input");
  SY_TRY(add_convolution(r));
  sy_onnx_layer *layer = r->out.layer;
  layer->filters_last = !sy_onnx_integer(r, "transB", 0);
  if (x->rank != 2 || x->sides[0] != layer->count) return refuse_layout(r, &r->in[0], "(N, K)");
  if (w->rank != 2 || w->sides[!layer->filters_last] != x->sides[1]) return refuse_weights(r);
  cover_whole_image(layer);
  const double alpha = sy_onnx_real(r, "alpha", 1), beta = sy_onnx_real(r, "beta", 1);
  return read_filters(r, 1, alpha, beta);
}

static sy_status add_pool(sy_onnx_reader *r) {
  const bool is_maximum = is(r, "Max");
  if (sy_onnx_integer(r, "channels_last", 0)) return SY_REFUSE(r->error, "its channels are last");
  SY_TRY(add_layer(r, SY_OPERATOR_POOL, r->in, 1, is_maximum, &r->out));
  SY_TRY(need_images(r, &r->in[0]));
  r->out.layer->pooling = is_maximum                                   ? SY_POOL_MAX
                          : sy_onnx_integer(r, "count_include_pad", 0) ? SY_POOL_PADDED_AVERAGE
                                                                       : SY_POOL_AVERAGE;
  return is_maximum ? SY_OK : need_reals(r);
}

sy_status sy_onnx_read_pool(sy_onnx_reader *r) {
  sy_onnx_shape taps;
  sy_onnx_integer(r, "storage_order", 0);  // of the indices, which nothing may read
  SY_TRY(add_pool(r));
  SY_TRY(sy_onnx_list(r, NULL, "kernel_shape", &taps));
  return read_windows(r, &taps, sy_onnx_integer(r, "ceil_mode", 0));
}

sy_status sy_onnx_read_global_pool(sy_onnx_reader *r) {
  SY_TRY(add_pool(r));
  cover_whole_image(r->out.layer);
  r->out.shape.sides[2] = r->out.shape.sides[r->out.shape.rank - 1] = 1;
  return SY_OK;
}

sy_status sy_onnx_read_mean(sy_onnx_reader *r) {
  const int rank = r->in[0].shape.rank;
  sy_onnx_shape axes;
  unsigned mask = 0;
  SY_TRY(sy_onnx_list(r, &r->in[1], "axes", &axes));
  SY_TRY(sy_onnx_axes(r, &axes, rank, &mask));
  if (mask + 4 != 1U << rank) return SY_REFUSE(r->error, "it may only average each whole image");
  sy_onnx_integer(r, "noop_with_empty_axes", 0);
  SY_TRY(sy_onnx_read_global_pool(r));
  if (!sy_onnx_integer(r, "keepdims", 1)) r->out.shape.rank = 2;
  return SY_OK;
}

static bool takes_more_steps(const sy_onnx_value *x) {
  return x->layer && x->layer->operand_count > 0 && x->unrounded && !x->shared &&
         !x->softmax_length;
}

static sy_status read_bound(sy_onnx_reader *r, const sy_onnx_value *given, double seeded,
                            double *bound) {
  if (!sy_onnx_given(given)) return SY_OK;
  if (!given->array || sy_onnx_count(given) != 1)
    return SY_REFUSE(r->error, "each bound must be one constant");
  if (!r->network->seeded) SY_TRY(sy_onnx_load(r, given));
  *bound = r->network->seeded ? seeded : sy_onnx_at(given, 0);
  return SY_OK;
}

// Also Relu. Among seeded values, a Clip is a ReLU6.
sy_status sy_onnx_read_clip(sy_onnx_reader *r) {
  const sy_onnx_value *x = &r->in[0];
  double low = is(r, "Relu") ? 0 : sy_onnx_real(r, "min", -INFINITY);
  double high = sy_onnx_real(r, "max", INFINITY);
  SY_TRY(read_bound(r, &r->in[1], 0, &low));
  SY_TRY(read_bound(r, &r->in[2], 6, &high));
  r->out = *x;
  if (!takes_more_steps(x)) SY_TRY(sy_onnx_layer_add(r, SY_OPERATOR_RESCALE, x, 1, &r->out));
  if (sy_onnx_is_byte(x->type) && !r->network->seeded) {  // the bounds are levels
    if (x->coding->scale == 0) *x->coding = (sy_onnx_coding){1, sy_onnx_lift(x->type)};
    *r->out.coding = *x->coding;
    low = (low + sy_onnx_lift(x->type) - x->coding->zero_point) * x->coding->scale;
    high = (high + sy_onnx_lift(x->type) - x->coding->zero_point) * x->coding->scale;
  }
  sy_onnx_layer *layer = r->out.layer;
  layer->low = fmin(fmax(layer->low, low), high);
  layer->high = fmin(fmax(layer->high, low), high);
  return SY_OK;
}

// Makes `out` a convolution's result that equals x, and whose gains and biases may be changed.
static sy_status open_channels(sy_onnx_reader *r, const sy_onnx_value *x) {
  SY_TRY(need_reals(r));
  r->out = *x;
  if (takes_more_steps(x) && x->layer->kind == SY_OPERATOR_CONVOLUTION &&
      x->layer->low == -INFINITY && x->layer->high == INFINITY)
    return SY_OK;
  SY_TRY(sy_onnx_layer_add(r, SY_OPERATOR_CONVOLUTION, x, 1, &r->out));
  sy_onnx_layer *layer = r->out.layer;
  SY_TRY(check_channels(r, layer->channels));
  layer->down = each_of(layer->height);
  layer->across = each_of(layer->width);
  layer->filters = (sy_filters){.count = layer->channels, .groups = layer->channels};
  return start_gains(r, layer, 1);
}

static void scale_channel(sy_onnx_layer *layer, int64_t channel, double gain, double offset) {
  layer->gains[channel] *= gain;
  layer->biases[channel] = layer->biases[channel] * gain + offset;
}

static sy_status read_with_constant(sy_onnx_reader *r, const sy_onnx_value *x,
                                    const sy_onnx_value *constant) {
  SY_TRY(open_channels(r, x));
  const int64_t count = sy_onnx_count(constant), missing = x->shape.rank - constant->shape.rank;
  const bool by_channel = has_channels(x) && (missing == 0 || missing == 1) &&
                          count == x->layer->channels &&
                          constant->shape.sides[1 - missing] == count;
  if (missing < 0 || (count != 1 && !by_channel)) {
    if (!constant->array->stored && !constant->array->elements)
      return SY_REFUSE(r->error, "it reads a second input, and a network may have only one");
    return SY_REFUSE(r->error, "its constant must be one value, or one for each channel");
  }
  if (r->network->seeded) return SY_OK;
  SY_TRY(sy_onnx_load(r, constant));
  const bool multiplies = is(r, "Mul"), divides = is(r, "Div"), subtracts = is(r, "Sub");
  for (int64_t i = 0; i < x->layer->channels; i++) {
    const double c = sy_onnx_at(constant, i);
    if (multiplies || divides) {
      scale_channel(r->out.layer, i, divides ? 1 / c : c, 0);
    } else {
      scale_channel(r->out.layer, i, 1, subtracts ? -c : c);
    }
  }
  return SY_OK;
}

static sy_status read_sum(sy_onnx_reader *r, const sy_onnx_value pair[2]) {
  SY_TRY(need_reals(r));
  SY_TRY(sy_onnx_layer_add(r, SY_OPERATOR_RESCALE, pair, 2, &r->out));
  const sy_onnx_layer *a = pair[0].layer, *b = pair[1].layer;
  if (a->channels == b->channels && a->height == b->height && a->width == b->width) return SY_OK;
  return SY_REFUSE(r->error, "its operands have one shape only because one was reshaped");
}

// Add, Sum, Sub, Mul and Div.
sy_status sy_onnx_read_arithmetic(sy_onnx_reader *r) {
  r->out = r->in[0];
  for (size_t i = 1; i < r->in_count; i++) {
    const sy_onnx_value pair[2] = {r->out, r->in[i]};
    if (i > 1 && !r->network->seeded)
      return SY_REFUSE(r->error, "it adds more than two, and has no scale for the sums between");
    if (pair[1].array) {
      SY_TRY(read_with_constant(r, &pair[0], &pair[1]));
    } else if (pair[0].array && !is(r, "Sub|Div")) {
      SY_TRY(read_with_constant(r, &pair[1], &pair[0]));
    } else if (is(r, "Add|Sum") && sy_onnx_same_shape(&pair[0].shape, &pair[1].shape)) {
      SY_TRY(read_sum(r, pair));
    } else {
      return SY_REFUSE(r->error, "its second operand must be a constant%s",
                       is(r, "Add|Sum") ? ", or have the shape of the first" : "");
    }
  }
  return SY_OK;
}

sy_status sy_onnx_read_norm(sy_onnx_reader *r) {
  enum { X, SCALE, BIAS, MEAN, VARIANCE };
  const double epsilon = sy_onnx_real(r, "epsilon", 1e-5);
  sy_onnx_real(r, "momentum", 0);
  if (sy_onnx_integer(r, "training_mode", 0) || !sy_onnx_integer(r, "spatial", 1))
    return SY_REFUSE(r->error, "it is in training mode, or not spatial");
  SY_TRY(open_channels(r, &r->in[X]));
  if (!has_channels(&r->in[X])) return refuse_layout(r, &r->in[X], "(N, C, ...)");
  sy_onnx_layer *layer = r->out.layer;
  for (int i = SCALE; i <= VARIANCE; i++) {
    if (!r->in[i].array || sy_onnx_count(&r->in[i]) != layer->channels)
      return SY_REFUSE(r->error, "its statistics must be constants, with a value for each channel");
    if (!r->network->seeded) SY_TRY(sy_onnx_load(r, &r->in[i]));
  }
  for (int64_t i = 0; !r->network->seeded && i < layer->channels; i++) {
    const double gain =
        sy_onnx_at(&r->in[SCALE], i) / sqrt(sy_onnx_at(&r->in[VARIANCE], i) + epsilon);
    scale_channel(layer, i, gain, sy_onnx_at(&r->in[BIAS], i) - gain * sy_onnx_at(&r->in[MEAN], i));
  }
  return SY_OK;
}

sy_status sy_onnx_read_concat(sy_onnx_reader *r) {
  if (r->in[0].array) return sy_onnx_read_joined_lists(r);
  int axis = 0;
  int64_t channels = 0;
  SY_TRY(sy_onnx_axis(r, sy_onnx_integer(r, "axis", 1), r->in[0].shape.rank, &axis));
  if (axis != 1) return SY_REFUSE(r->error, "it may only join channels, which are axis 1");
  SY_TRY(need_reals(r));
  SY_TRY(sy_onnx_layer_add(r, SY_OPERATOR_CONCATENATION, r->in, r->in_count, &r->out));
  for (size_t i = 0; i < r->in_count; i++) {
    if (!has_channels(&r->in[i])) return refuse_layout(r, &r->in[i], "(N, C, ...)");
    r->out.shape.sides[1] = r->in[i].layer->channels;
    if (!sy_onnx_same_shape(&r->out.shape, &r->in[i].shape))
      return SY_REFUSE(r->error, "its inputs differ in more than their channels");
    channels += r->in[i].layer->channels;
  }
  return set_channels(r, channels);
}

// Before operator set 13, it spans all axes from `axis` on.
sy_status sy_onnx_read_softmax(sy_onnx_reader *r) {
  const sy_onnx_shape *shape = &r->in[0].shape;
  const bool one_axis = sy_onnx_integer(r, "opset", r->opset) >= 13;
  int axis = 0;
  SY_TRY(check_operand(r, r->in[0], true));
  SY_TRY(need_reals(r));
  SY_TRY(sy_onnx_axis(r, sy_onnx_integer(r, "axis", one_axis ? -1 : 1), shape->rank, &axis));
  const int end = one_axis ? axis + 1 : shape->rank;
  r->out = r->in[0];
  if (!r->network->seeded) sy_onnx_settle(&r->out);
  r->out.softmax_of_unrounded = r->out.unrounded;
  r->out.unrounded = true;
  r->out.softmax_length = sy_onnx_product(shape, axis, end);
  r->out.softmax_stride = sy_onnx_product(shape, end, shape->rank);
  return SY_ONNX_TAKE(r->file, 1, r->out.coding, r->error);
}
