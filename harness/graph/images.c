// Adds the operators on images, and checks their rules.
#include "harness/graph/images.h"

#include "golden/primitives.h"
#include "harness/graph/operators.h"

// Of an operand's scale over its result's. Beyond it, one level of the operand is far more than the
// result's whole range.
#define MOST_RATIO 0x1p20

enum { MOST_POOLED = 1 << 20 };  // their sum fits int32 with room to spare

sy_levels sy_levels_of(sy_type type, double scale, int32_t zero_point) {
  return (sy_levels){type, scale, zero_point, (int32_t)sy_type_lowest(type),
                     (int32_t)sy_type_highest(type)};
}

// 0 unless all three are extents, and so is their product.
static int64_t volume(int64_t a, int64_t b, int64_t c) {
  const bool fits = sy_is_extent(a) && sy_is_extent(b) && sy_is_extent(c) && sy_is_extent(a * b);
  return fits && sy_is_extent(a * b * c) ? a * b * c : 0;
}

static sy_value add(sy_operator_graph *g, sy_operator_kind kind, const char *name, sy_operator op) {
  op.kind = kind;
  op.name = name;
  op.model_part = g->model_part;
  op.scope = g->scope ? g->scope : "";
  op.rows = op.tensor.rows = volume(op.image.count, op.image.height, op.image.width);
  op.tensor.cols = op.cols;
  op.tensor.type = op.image.levels.type;
  op.tensor.role = kind == SY_OPERATOR_TENSOR ? SY_ROLE_INPUT : SY_ROLE_TEMPORARY;
  op.tensor.traffic = SY_TRAFFIC_ACTIVATIONS;
  return sy_append(g, op);
}

sy_value sy_images(sy_operator_graph *g, const char *name, sy_image_form form, int64_t channels,
                   void *data) {
  return add(
      g, SY_OPERATOR_TENSOR, name,
      (sy_operator){.cols = channels, .image = form, .tensor = {.data = data, .packed = true}});
}

void sy_mark_output(sy_operator_graph *g, sy_value x) {
  if (x) g->operators.items[x - 1].tensor.role = SY_ROLE_OUTPUT;
}

// An operator with the shape of x.
static sy_operator like(const sy_operator_graph *g, sy_value x, sy_levels result) {
  sy_operator op = {.in = {x}, .cols = sy_operator_at(g, x)->cols};
  op.image = sy_operator_at(g, x)->image;
  op.image.levels = result;
  return op;
}

static bool is_slide(const sy_slide *s) {
  return sy_is_extent(s->pixels) && sy_is_extent(s->taps) && sy_is_extent(s->stride) &&
         sy_is_extent(s->dilation) && s->before >= 0 && s->before <= INT32_MAX && s->after >= 0 &&
         s->after <= INT32_MAX && sy_is_extent(sy_window_span(s));
}

static sy_slide over(sy_slide s, int64_t pixels) {
  s.pixels = pixels;
  if (s.windows == 0 && is_slide(&s)) s.windows = sy_windows_that_fit(&s);
  return s;
}

static sy_operator sliding(const sy_operator_graph *g, sy_value x, sy_slide down, sy_slide across,
                           sy_levels result) {
  sy_operator op = like(g, x, result);
  op.down = over(down, op.image.height);
  op.across = over(across, op.image.width);
  op.image.height = op.down.windows;
  op.image.width = op.across.windows;
  return op;
}

sy_value sy_convolve(sy_operator_graph *g, const char *name, sy_value x, sy_slide down,
                     sy_slide across, sy_filters filters, sy_levels result) {
  sy_operator op = sliding(g, x, down, across, result);
  op.cols = filters.count;
  op.filters = filters;
  op.int4 = g->int4;
  return add(g, SY_OPERATOR_CONVOLUTION, name, op);
}

sy_value sy_pool_images(sy_operator_graph *g, const char *name, sy_value x, sy_slide down,
                        sy_slide across, sy_pooling pooling, sy_levels result) {
  sy_operator op = sliding(g, x, down, across, result);
  op.pooling = pooling;
  return add(g, SY_OPERATOR_POOL, name, op);
}

sy_value sy_rescale(sy_operator_graph *g, const char *name, sy_value x, sy_value y,
                    sy_levels result) {
  sy_operator op = like(g, x, result);
  op.in[1] = y;
  return add(g, SY_OPERATOR_RESCALE, name, op);
}

// Where there are more parts than an operator has operands, its result is the first of the next.
sy_value sy_concatenate(sy_operator_graph *g, const char *name, const sy_value *parts, size_t count,
                        sy_levels result) {
  sy_value whole = parts[0];
  size_t next = 1;
  do {
    sy_operator op = like(g, whole, result);
    for (size_t i = 1; i < SY_MAX_OPERANDS && next < count; i++) {
      op.in[i] = parts[next++];
      op.cols += sy_operator_at(g, op.in[i])->cols;
    }
    whole = add(g, SY_OPERATOR_CONCATENATION, name, op);
  } while (next < count);
  return whole;
}

static bool is_scale(double scale) { return scale >= 0x1p-200 && scale <= 0x1p200; }

static bool are_levels(const sy_levels *levels) {
  if (levels->type != SY_TYPE_S8 && levels->type != SY_TYPE_U8) return false;
  const int64_t lowest = sy_type_lowest(levels->type), highest = sy_type_highest(levels->type);
  return is_scale(levels->scale) && levels->zero_point >= lowest && levels->zero_point <= highest &&
         levels->low >= lowest && levels->low <= levels->high && levels->high <= highest;
}

static const char *convolution_fault(const sy_operator_graph *g, const sy_operator *op) {
  const sy_operator *x = sy_operator_at(g, op->in[0]);
  const sy_filters *filters = &op->filters;
  if (filters->groups < 1 || x->cols % filters->groups != 0 || op->cols % filters->groups != 0)
    return "its groups must divide both its channels and its filters";
  if (!g->with_data) return NULL;
  if (!filters->weights) return "it has no weights";
  for (int64_t i = 0; op->image.levels.type != SY_TYPE_S32 && i < op->cols; i++) {
    if (!filters->scales || !is_scale(filters->scales[i]))
      return "each filter needs a finite scale above 0";
    if (filters->scales[i] * x->image.levels.scale >= MOST_RATIO * op->image.levels.scale)
      return "a sum's scale is over 2^20 times the result's";
  }
  return NULL;
}

static const char *operand_fault(const sy_operator *op, const sy_operator *x) {
  const sy_image_form *form = &op->image;
  if (x->image.count == 0 || !are_levels(&x->image.levels)) return "it reads only 8-bit images";
  if (op->kind != SY_OPERATOR_CONVOLUTION &&
      x->image.levels.scale >= MOST_RATIO * form->levels.scale)
    return "an operand's scale is over 2^20 times the result's";
  if (sy_has_windows(op)) {
    if (!is_slide(&op->down) || !is_slide(&op->across))
      return "taps, strides and dilations must be from 1, and padding from 0, to 2^31 - 1";
    if (!volume(op->down.taps, op->across.taps, x->cols)) return "a window has 2^31 values or more";
    if (op->kind == SY_OPERATOR_POOL && op->down.taps * op->across.taps > MOST_POOLED)
      return "a pool's window has more than 2^20 taps";
    return form->height < 1 || form->width < 1 ? "its window is larger than its padded input"
                                               : NULL;
  }
  const bool alike = x->image.count == form->count && x->image.height == form->height &&
                     x->image.width == form->width &&
                     (op->kind == SY_OPERATOR_CONCATENATION || x->cols == op->cols);
  return alike ? NULL : "its operands differ in shape";
}

const char *sy_image_fault(const sy_operator_graph *g, const sy_operator *op) {
  const bool is_input = op->kind == SY_OPERATOR_TENSOR;
  const bool convolves = op->kind == SY_OPERATOR_CONVOLUTION;
  if (!are_levels(&op->image.levels) && !(convolves && op->image.levels.type == SY_TYPE_S32))
    return "it needs s8 or u8, a finite scale above 0, and a zero point and a range in that type";
  if (is_input && op->tensor.role != SY_ROLE_INPUT) return "an input cannot be an output";
  for (size_t i = 0; !is_input && i < SY_MAX_OPERANDS && (i == 0 || op->in[i]); i++) {
    const char *fault = operand_fault(op, sy_operator_at(g, op->in[i]));
    if (fault) return fault;
  }
  if (op->rows == 0 || !sy_is_extent(op->cols))
    return "its pixels and its channels must each number from 1 to 2^31 - 1";
  return convolves ? convolution_fault(g, op) : NULL;
}
