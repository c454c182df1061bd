// Lowers a quantize: int32 rows and their peaks, and from those the int8 rows that linears read.
#include "harness/compiler/lower/lowering.h"

static bool is_hidden(const sy_lowering *l, const sy_operator *quantize) {
  return sy_at(l, quantize->in[0])->kind == SY_OPERATOR_ACTIVATION;
}

// The hidden rows are the widest of a layer. In parts, some can stay on the chip although all do
// not fit, and a gate never exists whole.
static int64_t part_width(const sy_lowering *l, const sy_operator *quantize, int64_t cols) {
  if (!is_hidden(l, quantize) || l->bands.hidden_parts <= 1) return cols;
  return sy_round_up(sy_ceil_div(cols, l->bands.hidden_parts), 2 * l->array_cols);
}

static void lower_strip(sy_lowering *l, sy_value value, sy_range cols, sy_peaked out) {
  const sy_operator *op = sy_at(l, value);
  const bool rescales = sy_quantize_rescales(l->graph, op);
  const bool ready = !rescales && sy_is_stored(l, op->in[0]);
  const int64_t width = part_width(l, op, cols.count), count = sy_ceil_div(cols.count, width);
  sy_slice parts[SY_MOST_PARTS];
  sy_reduced peaks = {.mantissa = out.peaks};
  for (int64_t i = 0; i < count; i++) {
    const sy_range own = sy_part_of(cols, width, i);
    sy_draft d;
    sy_term x = sy_open(l, op, op->in[0], own, &d);
    if (rescales) x = sy_step_affine(&d, x, &l->lowered[value].affine, own.first);
    parts[i] = ready ? sy_cols_of(sy_lower_stored(l, op->in[0]), own.first, own.count)
                     : sy_store_new(&l->b, &d, x, is_hidden(l, op) ? "hidden" : "smoothed");
    if (i == 0) peaks.exponent = sy_temporary(&l->b, "exponents", 1, d.kernel.rows, SY_TYPE_S32);
    sy_reduce_to(&d, SY_REDUCTION_ABSMAX, x, peaks);
    d.kernel.resumes = i > 0;
    d.kernel.continues = i + 1 < count;
    sy_emit(&l->b, &d);
  }
  sy_charge(&l->b, op->name);
  if (op->bounds) sy_emit_ring_maximum(&l->b, out.peaks);
  sy_quantize_parts(&l->b, parts, out.peaks, op->split ? op->cols : 0,
                    sy_cols_of(out.values, 0, cols.count));
}

// Each chip makes int8 of its own columns, by the peaks of whole rows, and they gather those. That
// moves a quarter of what the int32 rows would.
static sy_peaked gather_int8(sy_lowering *l, sy_value value, sy_range cols, sy_slice values) {
  const sy_operator *op = sy_at(l, value);
  const int64_t *bound = op->bounds + l->graph->ring.place;
  const int64_t first = sy_max(cols.first, bound[0]);
  const int64_t count = sy_min(cols.first + cols.count, bound[1]) - first;
  const sy_slice peaks = sy_temporary(&l->b, "peaks", 1, values.rows, SY_TYPE_S32);
  if (count > 0) {
    lower_strip(l, value, (sy_range){first - bound[0], count},
                (sy_peaked){sy_cols_of(values, first - cols.first, count), peaks});
  } else {
    sy_charge(&l->b, op->name);
    sy_draft d = sy_draft_over(&l->b, peaks);
    sy_emit_into(&l->b, &d, sy_constant(0), peaks);
    sy_emit_ring_maximum(&l->b, peaks);
  }
  for (int64_t byte = 0; byte < values.cols; byte += cols.count) {
    sy_emit_gather(&l->b, sy_cols_of(values, byte, cols.count), op->bounds, cols.first);
  }
  return (sy_peaked){values, peaks};
}

// Rows that come from no product can go through in strips at no cost, so that their int32 form
// needs little SRAM.
sy_peaked sy_lower_int8(sy_lowering *l, sy_value value, sy_range cols) {
  const sy_operator *op = sy_at(l, value), *source = sy_at(l, op->in[0]);
  const sy_range band = l->rows;
  const int64_t rows = band.count > 0 ? band.count : op->rows;
  const bool is_norm = source->kind == SY_OPERATOR_NORM;
  const bool in_strips =
      band.count > 0 && l->bands.norm_rows > 0 &&
      (sy_is_stored(l, op->in[0]) ? sy_quantize_rescales(l->graph, op) : is_norm);
  const int64_t most = in_strips ? l->bands.norm_rows : rows;
  if (is_norm && !sy_is_stored(l, op->in[0])) sy_lower_stored(l, source->in[0]);
  sy_peaked out;
  out.values = sy_temporary(&l->b, "int8 rows", rows, cols.count << op->split, SY_TYPE_S8);
  if (op->bounds) return gather_int8(l, value, cols, out.values);
  if (source->kind == SY_OPERATOR_ATTENTION && l->lowered[op->in[0]].peaks.rows > 0 &&
      !sy_quantize_rescales(l->graph, op)) {
    out.peaks = sy_stored_peaks(l, op->in[0]);
    sy_charge(&l->b, op->name);
    const sy_slice context = sy_lower_stored(l, op->in[0]);
    sy_quantize_parts(&l->b, &context, out.peaks, op->split ? op->cols : 0,
                      sy_cols_of(out.values, 0, op->cols));
    return out;
  }
  out.peaks = sy_temporary(&l->b, "peaks", 1, rows, SY_TYPE_S32);
  for (int64_t first = 0; first < rows; first += most) {
    const int64_t count = sy_min(most, rows - first);
    if (in_strips) l->rows = (sy_range){band.first + first, count};
    lower_strip(
        l, value, cols,
        (sy_peaked){sy_rows_of(out.values, first, count), sy_cols_of(out.peaks, first, count)});
  }
  l->rows = band;
  return out;
}

// With outliers, the linear that reads it asks for one part after the other.
void sy_lower_quantize(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  sy_lowered *lowered = &l->lowered[value];
  if (sy_quantize_rescales(l->graph, op)) {
    lowered->affine = sy_add_affine(&l->b, is_hidden(l, op) ? "hidden" : "smoothing",
                                    &op->parameters->affine, sy_at(l, op->in[0])->cols);
  }
  if (op->outliers > 0) return;
  const sy_peaked rows = sy_lower_int8(l, value, (sy_range){0, op->cols});
  lowered->stored = rows.values;
  lowered->peaks = rows.peaks;
  lowered->first_row = l->rows.first;
}
