#include "harness/compiler/lower/layer.h"

static const char *const norm_ops[SY_HALF_COUNT] = {"attention_norm", "ffn_norm"};

sy_linear_slices sy_add_projection(sy_builder *b, const sy_layer_plan *plan,
                                   sy_projection projection) {
  return sy_add_linear(b, sy_projection_of(plan->shape, (int)projection),
                       &plan->constants->linear[projection], plan->int4);
}

static sy_term project(sy_builder *b, sy_draft *d, sy_peaked rows, const sy_linear_slices *linear) {
  return sy_project(b, d, rows, linear, 0, linear->weights.cols);
}

// The int8 rows that the first projections of a half read.
static sy_peaked enter(sy_builder *b, const sy_layer_plan *plan, sy_half half, sy_summed stream) {
  sy_draft d;
  sy_term smoothed;
  if (plan->shape->post_norm) {
    sy_charge(b, "quantize");
    const sy_affine_slices smooth =
        sy_add_affine(b, "smoothing", &plan->constants->smooth[half], plan->shape->width);
    d = sy_draft_over(b, stream.values);
    smoothed = sy_step_affine(&d, sy_each(stream.values), &smooth, 0);
  } else {
    sy_charge(b, norm_ops[half]);
    if (stream.total.mantissa.rows == 0) stream = sy_sum_rows(b, stream.values, plan->shape);
    smoothed = sy_normalize(b, &d, stream, plan->shape, &plan->constants->norm[half]);
  }
  const sy_peaked rows = sy_emit_peaked(b, &d, smoothed, "smoothed");
  sy_charge(b, "quantize");
  return sy_quantize(b, rows);
}

// The last projection of a half, and its residual sum. The new stream goes to `out` if there is
// one.
static sy_summed leave(sy_builder *b, const sy_layer_plan *plan, sy_half half, sy_peaked rows,
                       const sy_linear_slices *last, sy_slice residual, sy_slice out) {
  sy_draft d;
  sy_term stream = sy_step_add(&d, project(b, &d, rows, last), sy_each(residual));
  if (plan->shape->post_norm) {
    const sy_summed sum = sy_emit_summed(b, &d, stream, plan->shape);
    sy_charge(b, norm_ops[half]);
    stream = sy_normalize(b, &d, sum, plan->shape, &plan->constants->norm[half]);
    if (out.rows == 0) out = sy_temporary(b, "stream", residual.rows, residual.cols, SY_TYPE_S32);
  } else if (out.rows == 0) {
    return sy_emit_summed(b, &d, stream, plan->shape);
  }
  sy_store(&d, stream, out);
  sy_emit(b, &d);
  return (sy_summed){.values = out};
}

typedef struct {
  sy_peaked rows;
  sy_linear_slices gate, up;
  sy_affine_slices smooth;
} ffn;

// `count` channels of the int8 rows that `down` reads.
static sy_peaked build_hidden(sy_builder *b, const sy_layer_plan *plan, const ffn *f, int64_t first,
                              int64_t count) {
  const sy_layer_shape *shape = plan->shape;
  sy_draft d;
  sy_term x = sy_project(b, &d, f->rows, shape->gated ? &f->gate : &f->up, first, count);
  x = sy_step_activate(b, &d, x, shape->activation);
  if (shape->gated) {
    const sy_slice gate = sy_temporary(b, "gate", d.node.rows, d.node.cols, SY_TYPE_S32);
    sy_store(&d, x, gate);
    sy_emit(b, &d);
    const sy_term up = sy_project(b, &d, f->rows, &f->up, first, count);
    x = sy_step_mul(&d, up, sy_each(gate), sy_constant(plan->constants->hidden.shift));
  } else {
    x = sy_step_affine(&d, x, &f->smooth, first);
  }
  const sy_peaked hidden = sy_emit_peaked(b, &d, x, "hidden");
  sy_charge(b, "quantize");
  return sy_quantize(b, hidden);
}

// Sends the outlier channels through the network, and returns the stream with their share added.
static sy_slice add_outliers(sy_builder *b, const sy_layer_plan *plan, const ffn *f,
                             sy_slice stream) {
  const sy_peaked rows = build_hidden(b, plan, f, 0, plan->outliers);
  const sy_projection_shape size = {"down", plan->outliers, stream.cols};
  const sy_linear_slices down = sy_add_linear(b, size, &plan->constants->outlier_down, plan->int4);
  const sy_slice out = sy_temporary(b, "stream", stream.rows, stream.cols, SY_TYPE_S32);
  sy_draft d;
  sy_store(&d, sy_step_add(&d, project(b, &d, rows, &down), sy_each(stream)), out);
  sy_emit(b, &d);
  return out;
}

static void build_ffn(sy_builder *b, const sy_layer_plan *plan, sy_summed in, sy_slice out) {
  const sy_layer_shape *shape = plan->shape;
  ffn f = {.rows = enter(b, plan, SY_HALF_FFN, in)};
  if (shape->gated) f.gate = sy_add_projection(b, plan, SY_PROJECTION_GATE);
  f.up = sy_add_projection(b, plan, SY_PROJECTION_UP);
  if (!shape->gated)
    f.smooth = sy_add_affine(b, "hidden", &plan->constants->hidden, shape->ffn_width);
  const sy_slice stream = plan->outliers > 0 ? add_outliers(b, plan, &f, in.values) : in.values;
  const sy_projection_shape size = {"down", shape->ffn_width - plan->outliers, shape->width};
  const sy_peaked rows = build_hidden(b, plan, &f, plan->outliers, size.k);
  const sy_linear_slices down =
      sy_add_linear(b, size, &plan->constants->linear[SY_PROJECTION_DOWN], plan->int4);
  leave(b, plan, SY_HALF_FFN, rows, &down, stream, out);
  sy_charge(b, size.name);  // whose shape is that of both parts
  sy_count_matmul(b, stream.rows, shape->width, shape->ffn_width, 0);
}

void sy_build_layer(sy_builder *b, const sy_layer_plan *plan, sy_slice in, sy_slice out) {
  sy_peaked rows = enter(b, plan, SY_HALF_ATTENTION, (sy_summed){.values = in});
  rows = sy_build_attention(b, plan, rows);
  const sy_linear_slices output = sy_add_projection(b, plan, SY_PROJECTION_OUTPUT);
  build_ffn(b, plan, leave(b, plan, SY_HALF_ATTENTION, rows, &output, in, (sy_slice){0}), out);
}
