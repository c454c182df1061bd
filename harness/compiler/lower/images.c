// The constants and the steps of the operators on images, and their plain lowering.
#include "harness/compiler/lower/images.h"

#include <math.h>
#include <stdio.h>

#include "golden/primitives.h"

enum {
  MULTIPLIER_BITS = 30,
  RESCALE_BITS = 21,  // of a factor, such that two products of a byte and a zero point fit int32
};

// The shift that gives a factor a multiplier of this many bits.
static int64_t shift_for(double factor, int bits) {
  return sy_clamp(bits - 1 - ilogb(factor), 0, SY_MAX_SHIFT);
}

static int32_t multiplier_for(double factor, int64_t shift) {
  return (int32_t)llround(ldexp(factor, (int)shift));
}

static double ratio_of(const sy_lowering *l, sy_value x, const sy_operator *reader) {
  return sy_at(l, x)->image.levels.scale / reader->image.levels.scale;
}

static sy_slice declare(sy_lowering *l, const char *what, sy_tensor tensor) {
  char name[33];  // with a scope, it still fits a tensor's
  snprintf(name, sizeof name, "%.20s %s", sy_at(l, l->b.origin)->name, what);
  return sy_declare(&l->b, name, tensor);
}

static sy_slice constants(sy_lowering *l, const char *what, int64_t rows, int64_t cols,
                          sy_type type) {
  return declare(
      l, what,
      (sy_tensor){.rows = rows, .cols = cols, .type = type, .traffic = SY_TRAFFIC_WEIGHTS});
}

// A pack's int4 weights start on a byte.
static int64_t pack_pitch(const sy_operator *op, int64_t pack) {
  return sy_round_up(pack * (op->cols / op->filters.groups), op->int4 ? 2 : 1);
}

sy_pack sy_pack_of(const sy_lowering *l, sy_value value, int64_t index) {
  const sy_operator *op = sy_at(l, value);
  const sy_lowered_images *own = &l->images[value];
  const sy_range groups = sy_part_of((sy_range){0, op->filters.groups}, own->pack, index);
  const int64_t channels = sy_at(l, op->in[0])->cols / op->filters.groups;
  const int64_t filters = op->cols / op->filters.groups;
  sy_pack pack = {.channels = {groups.first * channels, groups.count * channels},
                  .filters = {groups.first * filters, groups.count * filters}};
  const int64_t k = op->down.taps * op->across.taps * pack.channels.count;
  pack.weights = sy_cols_of(sy_rows_of(own->weights, 0, k), index * pack_pitch(op, own->pack),
                            pack.filters.count);
  if (!op->filters.zero_points) return pack;
  pack.ones = sy_rows_of(own->ones, 0, k);
  if (own->pack > 1) pack.ones = sy_cols_of(pack.ones, pack.filters.first, pack.filters.count);
  return pack;
}

// A filter's column has a row for each tap and each channel of its pack, and zeros in those of the
// other groups. The input's zero point goes into the bias.
static void fill_filters(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value), *x = sy_at(l, op->in[0]);
  const sy_filters *f = &op->filters;
  const sy_lowered_images *own = &l->images[value];
  int8_t *weights = sy_allocate_data(&l->b, own->weights);
  int8_t *ones = f->zero_points ? sy_allocate_data(&l->b, own->ones) : NULL;
  int32_t *bias = own->bias.rows > 0 ? sy_allocate_data(&l->b, own->bias) : NULL;
  const int64_t taps = op->down.taps * op->across.taps, channels = x->cols / f->groups;
  for (int64_t j = 0; weights && j < op->cols; j++) {
    const int64_t group = j / (op->cols / f->groups);
    const sy_pack pack = sy_pack_of(l, value, group / own->pack);
    int64_t sum = 0;
    for (int64_t i = 0; i < channels * taps; i++) {
      const int8_t weight = f->weights[j * channels * taps + i];
      const int64_t row = i % taps * pack.channels.count + group % own->pack * channels + i / taps;
      weights[row * own->weights.cols + pack.weights.col + j - pack.filters.first] = weight;
      if (ones) ones[row * own->ones.cols + j % own->ones.cols] = 1;
      sum += weight - (f->zero_points ? f->zero_points[j] : 0);
    }
    if (bias)
      bias[j] = sy_saturate32((f->bias ? f->bias[j] : 0) - x->image.levels.zero_point * sum);
  }
}

static void declare_filters(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value), *x = sy_at(l, op->in[0]);
  const sy_filters *f = &op->filters;
  sy_lowered_images *own = &l->images[value];
  own->pack =
      sy_clamp(l->b.graph->array_cols / (sy_max(x->cols, op->cols) / f->groups), 1, f->groups);
  const int64_t k = op->down.taps * op->across.taps * own->pack * (x->cols / f->groups);
  const int64_t full = (f->groups - 1) / own->pack;  // packs before the last
  const int64_t cols =
      full * pack_pitch(op, own->pack) + (f->groups - full * own->pack) * (op->cols / f->groups);
  own->weights = constants(l, "weights", k, cols, SY_TYPE_S8);
  if (f->zero_points) {
    own->ones = constants(l, "ones", k, own->pack > 1 ? op->cols : 1, SY_TYPE_S8);
    own->zero_points = declare(l, "zero points",
                               (sy_tensor){.rows = 1,
                                           .cols = op->cols,
                                           .traffic = SY_TRAFFIC_WEIGHTS,
                                           .data = (void *)f->zero_points});
  }
  own->bias = constants(l, "bias", 1, op->cols, SY_TYPE_S32);
  if (!l->b.graph->out_of_memory) l->b.graph->tensors[own->weights.tensor].int4 = op->int4;
  fill_filters(l, value);
  if (op->image.levels.type == SY_TYPE_S32) return;
  own->multipliers = constants(l, "multipliers", 1, op->cols, SY_TYPE_S32);
  if (!l->graph->with_data) return;
  const double ratio = ratio_of(l, op->in[0], op);
  own->shift = SY_MAX_SHIFT;
  for (int64_t j = 0; j < op->cols; j++)
    own->shift = sy_min(own->shift, shift_for(ratio * f->scales[j], MULTIPLIER_BITS));
  int32_t *multipliers = sy_allocate_data(&l->b, own->multipliers);
  for (int64_t j = 0; multipliers && j < op->cols; j++)
    multipliers[j] = multiplier_for(ratio * f->scales[j], own->shift);
}

// The taps of one side of a window that an average counts.
static int64_t counted_taps(const sy_operator *op, const sy_slide *slide, int64_t window) {
  const bool padded = op->pooling == SY_POOL_PADDED_AVERAGE;
  int64_t count = 0;
  for (int64_t tap = 0; tap < slide->taps; tap++) {
    const int64_t pixel = sy_pixel_at(slide, window, tap);
    count += padded ? pixel < slide->pixels + slide->after : pixel >= 0 && pixel < slide->pixels;
  }
  return count;
}

static bool counts_all_taps(const sy_operator *op, const sy_slide *slide) {
  return counted_taps(op, slide, 0) + counted_taps(op, slide, slide->windows - 1) ==
         2 * slide->taps;
}

static void declare_divisors(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  if (counts_all_taps(op, &op->down) && counts_all_taps(op, &op->across)) return;
  sy_lowered_images *own = &l->images[value];
  const double ratio = ratio_of(l, op->in[0], op);
  own->shift = shift_for(ratio, MULTIPLIER_BITS);
  own->multipliers = constants(l, "multipliers", 1, op->rows, SY_TYPE_S32);
  int32_t *multipliers = sy_allocate_data(&l->b, own->multipliers);
  for (int64_t i = 0; multipliers && i < op->rows; i++) {
    const int64_t count = counted_taps(op, &op->down, i / op->image.width % op->image.height) *
                          counted_taps(op, &op->across, i % op->image.width);
    multipliers[i] = multiplier_for(ratio / (double)sy_max(count, 1), own->shift);
  }
}

void sy_declare_images(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  sy_lowered_images *own = &l->images[value];
  l->b.scope = op->scope;
  l->b.origin = value;
  own->whole = op->tensor.role != SY_ROLE_TEMPORARY || !l->machine;
  if (own->whole) {
    l->lowered[value].stored = declare(l, "images", op->tensor);
    own->tensor = l->lowered[value].stored.tensor;
  }
  if (op->kind == SY_OPERATOR_TENSOR) {
    own->lines = own->settled = op->image.count * op->image.height;
    return;
  }
  sy_charge(&l->b, op->name);
  own->op = l->b.op;
  if (op->kind == SY_OPERATOR_CONVOLUTION) declare_filters(l, value);
  if (op->kind == SY_OPERATOR_POOL && op->pooling != SY_POOL_MAX) declare_divisors(l, value);
}

// The store clamps to the type.
static void end_kernel(sy_lowering *l, const sy_levels *levels, sy_draft *d, sy_term x,
                       sy_slice out) {
  if (levels->type != SY_TYPE_S32 && levels->low > sy_type_lowest(levels->type))
    x = sy_step_max(d, x, sy_constant(levels->low));
  if (levels->type != SY_TYPE_S32 && levels->high < sy_type_highest(levels->type))
    x = sy_step_min(d, x, sy_constant(levels->high));
  sy_emit_into(&l->b, d, x, out);
}

static sy_term step_offset(sy_draft *d, sy_term x, int64_t offset) {
  return offset != 0 ? sy_step_add(d, x, sy_constant(offset)) : x;
}

// The sum of one or two terms, each in the levels of its operand, in those of their reader. It has
// `shift` bits of fraction. Each product is rounded to those, and not its multiplier, whose error a
// level would multiply.
static sy_term step_rescale(const sy_lowering *l, const sy_operator *reader, sy_draft *d,
                            const sy_value *operands, const sy_term *terms, size_t count) {
  const int64_t zero_point = reader->image.levels.zero_point;
  const double first = ratio_of(l, operands[0], reader);
  if (count == 1 && first == 1)
    return step_offset(d, terms[0], zero_point - sy_at(l, operands[0])->image.levels.zero_point);
  const double larger = fmax(first, ratio_of(l, operands[count - 1], reader));
  const int64_t shift = sy_min(shift_for(larger, RESCALE_BITS), RESCALE_BITS);
  int64_t offset = zero_point * (INT64_C(1) << shift);
  sy_term sum = {0};
  for (size_t i = 0; i < count; i++) {
    const double ratio = ratio_of(l, operands[i], reader);
    const int64_t bits = shift_for(ratio, MULTIPLIER_BITS);
    const int32_t multiplier = multiplier_for(ratio, bits), dropped = (int32_t)(bits - shift);
    const sy_term product = sy_step_mul(d, terms[i], sy_constant(multiplier), sy_constant(dropped));
    sum = i > 0 ? sy_step_add(d, sum, product) : product;
    offset -=
        sy_rounded_product(sy_at(l, operands[i])->image.levels.zero_point, multiplier, dropped);
  }
  return sy_step_round(d, step_offset(d, sum, offset), sy_constant(shift));
}

void sy_lower_rescales(sy_lowering *l, sy_value value, sy_range lines) {
  const sy_operator *op = sy_at(l, value);
  const size_t count = op->kind == SY_OPERATOR_RESCALE && op->in[1] ? 2 : 1;
  sy_slice out = sy_lines_of(l, value, lines);
  for (size_t i = 0; i < SY_MAX_OPERANDS && op->in[i]; i += count, out.col += out.cols) {
    const sy_term terms[] = {sy_each(sy_lines_of(l, op->in[i], lines)),
                             sy_each(sy_lines_of(l, op->in[i + count - 1], lines))};
    out.cols = sy_at(l, op->in[i])->cols;
    sy_draft d = sy_draft_over(&l->b, out);
    end_kernel(l, &op->image.levels, &d, step_rescale(l, op, &d, op->in + i, terms, count), out);
  }
}

static bool takes_maximum(const sy_operator *op) {
  return op->kind == SY_OPERATOR_POOL && op->pooling == SY_POOL_MAX;
}

int32_t sy_padding_of(const sy_lowering *l, sy_value value) {
  const sy_levels *levels = &sy_at(l, sy_at(l, value)->in[0])->image.levels;
  return takes_maximum(sy_at(l, value)) ? (int32_t)sy_type_lowest(levels->type)
                                        : levels->zero_point;
}

void sy_end_windows(sy_lowering *l, sy_value value, sy_draft *d, sy_term x, int64_t pixel,
                    sy_slice out) {
  const sy_operator *op = sy_at(l, value);
  const sy_lowered_images *own = &l->images[value];
  const sy_levels *levels = &op->image.levels;
  const sy_term shift = sy_constant(own->shift);
  if (op->kind == SY_OPERATOR_CONVOLUTION) {
    x = sy_step_add(d, x, sy_per_col(sy_cols_of(own->bias, out.col, out.cols)));
    if (levels->type != SY_TYPE_S32) {
      x = sy_step_mul(d, x, sy_per_col(sy_cols_of(own->multipliers, out.col, out.cols)), shift);
      x = step_offset(d, x, levels->zero_point);
    }
  } else if (takes_maximum(op)) {
    x = step_rescale(l, op, d, op->in, &x, 1);
  } else {
    const int64_t taps = op->down.taps * op->across.taps;
    const double factor = ratio_of(l, op->in[0], op) / (double)taps;
    const int64_t bits = shift_for(factor, MULTIPLIER_BITS);
    x = step_offset(d, x, -taps * sy_padding_of(l, value));
    x = own->multipliers.rows > 0
            ? sy_step_mul(d, x, sy_per_row(sy_cols_of(own->multipliers, pixel, out.rows)), shift)
            : sy_step_mul(d, x, sy_constant(multiplier_for(factor, bits)), sy_constant(bits));
    x = step_offset(d, x, levels->zero_point);
  }
  end_kernel(l, levels, d, x, out);
}

// Those of the array, with the zeros beside a diagonal. The kernels' check refuses an overflow.
static int64_t macs_of_a_window(const sy_lowering *l, sy_value value) {
  const int64_t full = (sy_at(l, value)->filters.groups - 1) / l->images[value].pack;
  const sy_pack first = sy_pack_of(l, value, 0), last = sy_pack_of(l, value, full);
  return full * first.weights.rows * (first.weights.cols + first.ones.cols) +
         last.weights.rows * (last.weights.cols + last.ones.cols);
}

// Golden finds the windows itself, and reads the weights as the operator has them.
void sy_lower_whole_images(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value), *x = sy_at(l, op->in[0]);
  sy_declare_images(l, value);
  if (op->kind == SY_OPERATOR_TENSOR) return;
  if (!sy_has_windows(op)) {
    sy_lower_rescales(l, value, (sy_range){0, op->image.count * op->image.height});
    return;
  }
  sy_draft d = sy_draft_over(&l->b, l->lowered[value].stored);
  d.kernel.in[d.kernel.inputs++] = sy_each(l->lowered[op->in[0]].stored).view;
  d.kernel.windows = (sy_windows){.function = takes_maximum(op) ? SY_WINDOWS_MAX : SY_WINDOWS_SUM,
                                  .down = op->down,
                                  .across = op->across,
                                  .channels = x->cols,
                                  .padding = sy_padding_of(l, value),
                                  .filters = op->filters.count,
                                  .groups = op->filters.groups,
                                  .weights = op->filters.weights,
                                  .zero_points = op->filters.zero_points};
  if (op->kind == SY_OPERATOR_CONVOLUTION) {
    const int64_t k = op->down.taps * op->across.taps * (x->cols / op->filters.groups);
    int64_t macs = 0;
    if (__builtin_mul_overflow(op->rows, op->cols * k, &macs)) macs = 0;
    sy_count_matmul(&l->b, op->rows, op->cols / op->filters.groups, k, macs);
    d.kernel.windows.function = SY_WINDOWS_CONVOLVE;
    d.kernel.window_macs = macs_of_a_window(l, value);
  }
  sy_end_windows(l, value, &d, sy_array_sum(), 0, l->lowered[value].stored);
}
