#include "harness/compiler/lower/rows.h"

#include <math.h>
#include <stdio.h>

#include "base/integers.h"
#include "harness/compiler/lower/tables.h"

sy_affine_slices sy_add_affine(sy_builder *b, const char *name, const sy_affine *affine,
                               int64_t cols) {
  char full[40];
  sy_affine_slices slices = {.shift = affine->shift};
  snprintf(full, sizeof full, "%s factors", name);
  slices.factors = sy_parameter(b, full, 1, cols, SY_TYPE_S32, affine->factors);
  snprintf(full, sizeof full, "%s offsets", name);
  slices.offsets = sy_parameter(b, full, 1, cols, SY_TYPE_S32, affine->offsets);
  return slices;
}

sy_term sy_step_affine(sy_draft *d, sy_term x, const sy_affine_slices *affine, int64_t first) {
  const sy_term factor = sy_per_col(sy_cols_of(affine->factors, first, d->kernel.cols));
  const sy_term offset = sy_per_col(sy_cols_of(affine->offsets, first, d->kernel.cols));
  return sy_step_add(d, sy_step_mul(d, x, factor, sy_constant(affine->shift)), offset);
}

// With z leading zeros, the mantissa is u * 2^(31 - z) for a u from 1 to 2.
sy_divisor sy_prepare_division(sy_builder *b, sy_reduced by, int64_t fraction_bits) {
  const sy_term mantissa = sy_per_row(by.mantissa);
  sy_divisor divisor;

  sy_draft d = sy_draft_per_row(b, by.mantissa);
  const sy_term spare = sy_step_sub(&d, sy_step_clz(&d, mantissa), sy_constant(1));
  const sy_term u = sy_step_round(&d, sy_step_shl(&d, mantissa, spare), sy_constant(14));
  const sy_term x = sy_step_sub(&d, u, sy_constant(3 << 15));
  const sy_term multiplier = sy_step_table(&d, x, sy_reciprocal_table(b));
  divisor.multiplier = sy_emit_per_row(b, &d, multiplier, "reciprocals");

  d = sy_draft_per_row(b, by.mantissa);
  sy_term shift = sy_step_sub(&d, sy_constant(15 + 31 - fraction_bits), sy_step_clz(&d, mantissa));
  if (by.exponent.rows > 0) shift = sy_step_add(&d, shift, sy_per_row(by.exponent));
  divisor.shift = sy_emit_per_row(b, &d, shift, "reciprocal shifts");
  return divisor;
}

sy_term sy_step_divide(sy_draft *d, sy_term x, sy_divisor divisor) {
  return sy_step_mul(d, x, sy_per_row(divisor.multiplier), sy_per_row(divisor.shift));
}

void sy_quantize_parts(sy_builder *b, const sy_slice *parts, sy_slice peaks, int64_t high_at,
                       sy_slice out) {
  const sy_divisor divisor =
      sy_prepare_division(b, (sy_reduced){.mantissa = peaks}, high_at > 0 ? SY_LOW_BITS : 0);
  for (int64_t first = 0; first < out.cols; first += parts++->cols) {
    const sy_slice place = sy_cols_of(out, first, parts->cols);
    sy_draft d = sy_draft_over(b, *parts);
    const sy_term x = sy_step_divide(&d, sy_each(*parts), divisor);
    if (high_at > 0) {
      sy_store_split(b, &d, x, sy_cols_of(place, high_at, place.cols), place);
    } else {
      sy_emit_into(b, &d, x, place);
    }
  }
}

void sy_quantize_rows(sy_builder *b, sy_peaked rows, sy_slice out) {
  sy_quantize_parts(b, &rows.values, rows.peaks, 0, out);
}

void sy_store_split(sy_builder *b, sy_draft *d, sy_term x, sy_slice high, sy_slice low) {
  const sy_term bits = sy_constant(SY_LOW_BITS), whole = sy_step_round(d, x, bits);
  sy_draft rest = *d;
  sy_emit_into(b, d, whole, high);
  sy_emit_into(b, &rest, sy_step_sub(&rest, x, sy_step_shl(&rest, whole, bits)), low);
}

sy_reduced sy_reduce_for_norm(sy_builder *b, sy_draft *d, sy_term value, sy_norm_form form) {
  return sy_reduce(b, d, form.rms ? SY_REDUCTION_SUMSQ : SY_REDUCTION_SUM, value, "totals");
}

static sy_slice mean_of(sy_builder *b, sy_reduced total, int64_t width) {
  const int bits = 30 + ilogb((double)width);
  const sy_term share = sy_constant(llround(ldexp(1, bits) / (double)width));
  sy_draft d = sy_draft_per_row(b, total.mantissa);
  const sy_term shift = sy_step_sub(&d, sy_constant(bits), sy_per_row(total.exponent));
  const sy_term mean = sy_step_mul(&d, sy_per_row(total.mantissa), share, shift);
  return sy_emit_per_row(b, &d, mean, "means");
}

// Divides by sqrt(squares + epsilon_sum), and leaves SY_UNIT_BITS. That sum is first written as
// quarter * 2^(exponent + 2), so that adding cannot saturate, and then as u * 4^shift for a u from
// 1/4 to 1. One Newton step refines the table, because beside an outlier the ordinary elements
// are so small that its 15 bits would show.
static sy_divisor prepare_root(sy_builder *b, sy_reduced squares, double epsilon_sum) {
  const sy_term exponent = sy_per_row(squares.exponent);
  const double epsilon = ldexp(epsilon_sum, 2 * SY_STREAM_BITS - 2);
  sy_divisor divisor;

  sy_draft d = sy_draft_per_row(b, squares.mantissa);
  const sy_term floor = sy_step_shr(&d, sy_constant(llround(fmax(epsilon, 1))), exponent);
  const sy_term sum =
      sy_step_add(&d, sy_step_round(&d, sy_per_row(squares.mantissa), sy_constant(2)), floor);
  const sy_term quarter = sy_per_row(sy_emit_per_row(b, &d, sum, "squares"));

  d = sy_draft_per_row(b, squares.mantissa);
  const sy_term top = sy_step_sub(&d, exponent, sy_step_clz(&d, quarter));
  const sy_term half = sy_step_round(&d, sy_step_add(&d, top, sy_constant(34)), sy_constant(1));
  divisor.shift = sy_emit_per_row(b, &d, half, "root shifts");

  d = sy_draft_per_row(b, squares.mantissa);
  const sy_term twice = sy_step_shl(&d, sy_per_row(divisor.shift), sy_constant(1));
  const sy_term spare = sy_step_add(&d, sy_step_sub(&d, exponent, twice), sy_constant(33));
  const sy_term u = sy_step_shl(&d, quarter, spare);  // 31 fraction bits
  const sy_term x = sy_step_sub(&d, sy_step_shr(&d, u, sy_constant(15)), sy_constant(1 << 15));
  const sy_term guess = sy_step_table(&d, x, sy_rsqrt_table(b));  // 20 fraction bits
  const sy_term root = sy_step_mul(&d, u, guess, sy_constant(31 + 20 - SY_UNIT_BITS));
  const sy_term one = sy_step_mul(&d, root, guess, sy_constant(20));
  const sy_term two = sy_step_sub(&d, sy_constant(INT64_C(3) << SY_UNIT_BITS), one);
  const sy_term refined = sy_step_mul(&d, two, guess, sy_constant(20 + 1));
  divisor.multiplier = sy_emit_per_row(b, &d, refined, "reciprocal roots");
  return divisor;
}

sy_term sy_normalize(sy_builder *b, sy_draft *d, sy_slice rows, sy_reduced total,
                     sy_norm_form form) {
  sy_term x = sy_each(rows);
  sy_reduced squares = total;
  *d = sy_draft_over(b, rows);
  if (!form.rms) {
    x = sy_step_sub(d, x, sy_per_row(mean_of(b, total, rows.cols)));
    sy_draft squaring = *d;
    squares = sy_reduce(b, &squaring, SY_REDUCTION_SUMSQ, x, "totals");
    sy_emit(b, &squaring);
  }
  return sy_step_divide(d, x, prepare_root(b, squares, form.epsilon * (double)rows.cols));
}

// Only the gate is tabulated. It is exactly 0 or 1 beyond the table, so that outliers pass.
sy_term sy_step_activate(sy_builder *b, sy_draft *d, sy_term x, sy_activation activation) {
  if (activation == SY_ACTIVATION_RELU) return sy_step_max(d, x, sy_constant(0));
  const sy_term coarse = sy_step_round(d, x, sy_constant(SY_STREAM_BITS - SY_GATE_INPUT_BITS));
  const sy_term gate = sy_step_table(d, coarse, sy_gate_table(b, activation));
  return sy_step_mul(d, x, gate, sy_constant(SY_GATE_OUTPUT_BITS));
}

sy_term sy_step_cap(sy_builder *b, sy_draft *d, sy_term x, double cap) {
  x = sy_step_add(d, sy_step_times(d, x, (double)SY_TANH_ONE / cap), sy_constant(SY_TANH_ZERO));
  x = sy_step_table(d, sy_step_max(d, x, sy_constant(SY_TANH_LEAST)), sy_exp2_table(b));
  return sy_step_times(d, x, ldexp(cap, -SY_GATE_OUTPUT_BITS));
}

sy_slice sy_numbers(sy_builder *b, const char *name, int64_t count) {
  const sy_slice numbers = sy_parameter(b, name, 1, count, SY_TYPE_S32, NULL);
  int32_t *data = sy_allocate_data(b, numbers);
  for (int32_t i = 0; data != NULL && i < count; i++) data[i] = i;
  return numbers;
}

sy_term sy_step_sink(sy_draft *d, sy_term x, sy_term sign) {
  const sy_term top_bits = sy_constant(-(1 << 30));
  return sy_step_add(d, x, sy_step_of(d, SY_FUNCTION_AND, sign, top_bits, sy_constant(0)));
}

// The divisor is the sum of the weights as they were rounded, so that they always average to 1.
sy_softmax_weights sy_softmax(sy_builder *b, sy_draft d, sy_term scores, sy_slice highest,
                              bool two_bytes) {
  const int64_t rows = d.kernel.rows, cols = d.kernel.cols;
  const int64_t low_bits = two_bytes ? 8 : 0;
  sy_softmax_weights weights = {.high = sy_temporary(b, "probabilities", rows, cols, SY_TYPE_U8)};
  const sy_term below = sy_step_sub(&d, scores, sy_per_row(highest));
  const sy_term power = sy_step_table(&d, below, sy_exp2_table(b));
  const sy_term weight = sy_step_round(&d, power, sy_constant(14 - low_bits));
  if (two_bytes) {
    sy_draft low = d;
    weights.low = sy_temporary(b, "low bytes", rows, cols, SY_TYPE_U8);
    sy_emit_into(b, &low,
                 sy_step_of(&low, SY_FUNCTION_AND, weight, sy_constant(255), sy_constant(0)),
                 weights.low);
  }
  sy_store_term(&d, two_bytes ? sy_step_shr(&d, weight, sy_constant(8)) : weight, weights.high);
  const sy_reduced sum = sy_reduce(b, &d, SY_REDUCTION_SUM, weight, "totals");
  sy_emit(b, &d);
  weights.by_sum = sy_prepare_division(b, sum, SY_CONTEXT_BITS + low_bits);
  return weights;
}

// Each byte of the weights meets each byte of V.
sy_term sy_average(sy_builder *b, sy_draft *d, const sy_softmax_weights *weights, sy_mask mask,
                   sy_slice values, sy_slice low_values) {
  const struct {
    sy_slice weights, values;
    int64_t shift;
  } finer[] = {{weights->low, values, 8},
               {weights->high, low_values, SY_LOW_BITS},
               {weights->low, low_values, 8 + SY_LOW_BITS}};
  *d = sy_draft_matmul(b, weights->high, values, false);
  d->kernel.a_zeros = mask;
  sy_term sum = sy_array_sum();
  for (size_t i = 0; i < SY_LENGTH(finer); i++) {
    if (finer[i].weights.rows == 0 || finer[i].values.rows == 0) continue;
    const sy_slice high = sy_emit_new(b, d, sum, "high sums");
    *d = sy_draft_matmul(b, finer[i].weights, finer[i].values, false);
    d->kernel.a_zeros = mask;
    sum = sy_step_add(d, sy_step_round(d, sy_array_sum(), sy_constant(finer[i].shift)),
                      sy_each(high));
  }
  return sy_step_divide(d, sum, weights->by_sum);
}
