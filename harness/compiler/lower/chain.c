// Orders the bands of a chain of operators on images. Each band of a result is a tensor of its own,
// which is dead soon after it is made. So it can stay in SRAM although the whole result could not.
#include "harness/compiler/lower/images.h"

enum { MOST_BANDS = 256 };  // of a result, so that the graph does not grow with a large batch

static sy_range all_lines(const sy_operator *op) {
  return (sy_range){0, op->image.count * op->image.height};
}

sy_cut sy_cut_lines(int64_t lines, int64_t height, int64_t most) {
  const int64_t image = sy_min(lines, height);
  if (most < image) return (sy_cut){image, sy_even_part(image, most, 1)};
  const int64_t together = sy_even_part(lines / image, most / image, 1) * image;
  return (sy_cut){together, together};
}

sy_slice sy_lines_of(const sy_lowering *l, sy_value value, sy_range lines) {
  const sy_operator *op = sy_at(l, value);
  const sy_lowered_images *own = &l->images[value];
  const sy_cut cut = own->cut;
  const int64_t index = own->whole ? 0
                                   : sy_band_count(cut, lines.first - lines.first % cut.together) +
                                         lines.first % cut.together / cut.apart;
  const sy_range band = own->whole ? all_lines(op) : sy_band_at(cut, all_lines(op), index);
  const int64_t first = lines.first - band.first;
  return (sy_slice){.tensor = own->tensor + (size_t)index,
                    .row = first * op->image.width,
                    .rows = sy_min(lines.count, band.count - first) * op->image.width,
                    .cols = op->cols};
}

int64_t sy_band_lines(const sy_lowering *l, const sy_operator *op) {
  return l->bands.pixels > 0 ? sy_max(l->bands.pixels / op->image.width, 1) : all_lines(op).count;
}

// Results of one height and width are cut alike, so that a band without windows reads one band. An
// operator between an input and an output has nothing to take turns with.
static void open_result(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  sy_lowered_images *own = &l->images[value];
  const sy_range lines = all_lines(op);
  sy_declare_images(l, value);
  const bool is_alone = sy_has_windows(op) && own->whole && op->readers == 0 &&
                        sy_at(l, op->in[0])->kind == SY_OPERATOR_TENSOR;
  const int64_t most =
      sy_max(sy_band_lines(l, op), sy_ceil_div(lines.count, is_alone ? 1 : MOST_BANDS));
  own->cut = sy_cut_lines(lines.count, op->image.height, most);
  if (own->whole) return;
  own->tensor = l->b.graph->tensor_count;
  for (int64_t i = 0; i < sy_band_count(own->cut, lines.count); i++) {
    sy_temporary(&l->b, op->name, sy_band_at(own->cut, lines, i).count * op->image.width, op->cols,
                 op->tensor.type);
  }
}

// The lines of its operands that those of a result, up to `end`, read.
static int64_t lines_needed(const sy_operator *op, int64_t end) {
  if (!sy_has_windows(op)) return end;
  const sy_slide *down = &op->down;
  const int64_t last = sy_pixel_at(down, (end - 1) % down->windows, down->taps - 1);
  return (end - 1) / down->windows * down->pixels + sy_clamp(last + 1, 0, down->pixels);
}

// A convolution reads only what earlier rounds made, so that the array need not wait for the band
// before it to be drained and unfolded. Returns whether the operator has bands left.
static bool lower_next_band(sy_lowering *l, sy_value value) {
  const sy_operator *op = sy_at(l, value);
  sy_lowered_images *own = &l->images[value];
  if (own->lines == all_lines(op).count) return false;
  const sy_range band = sy_band_at(own->cut, all_lines(op), own->bands);
  for (size_t i = 0; i < SY_MAX_OPERANDS && op->in[i]; i++) {
    const sy_lowered_images *x = &l->images[op->in[i]];
    const int64_t ready = op->kind == SY_OPERATOR_CONVOLUTION ? x->settled : x->lines;
    if (ready < lines_needed(op, band.first + band.count)) return true;
  }
  l->b.op = own->op;
  l->b.scope = op->scope;
  (sy_has_windows(op) ? sy_lower_windows : sy_lower_rescales)(l, value, band);
  own->bands++;
  own->lines += band.count;
  return true;
}

// In each round, every operator of the chain gets one more band if its operands allow that.
sy_value sy_lower_chain(sy_lowering *l, sy_value first) {
  sy_value end = first;
  for (int64_t count = 0; end <= l->graph->operators.count && sy_at(l, end)->image.count > 0;
       end++) {
    count += sy_at(l, end)->kind == SY_OPERATOR_CONVOLUTION;
    if (l->bands.chain > 0 && count > l->bands.chain) break;
    open_result(l, end);
  }
  for (bool goes_on = true; goes_on && !l->b.graph->out_of_memory;) {
    goes_on = false;
    for (sy_value value = first; value < end; value++) goes_on |= lower_next_band(l, value);
    for (sy_value value = first; value < end; value++)
      l->images[value].settled = l->images[value].lines;
  }
  return end;
}
