// What the lowerings of the operators on images share. images.c has their constants and their
// arithmetic, chain.c the order of their bands, and windows.c the kernels of a window's band.
#ifndef SY_HARNESS_COMPILER_LOWER_IMAGES_H
#define SY_HARNESS_COMPILER_LOWER_IMAGES_H

#include "harness/compiler/lower/lowering.h"

// A line is a row of one image's pixels. Lines are counted on through the batch.

// Cuts lines into bands, each of which is whole images or an even part of one.
typedef struct {
  int64_t together, apart;  // lines
} sy_cut;

// That the plan wants in a band of this operator's result.
int64_t sy_band_lines(const sy_lowering *l, const sy_operator *op);

// `lines` are whole images of this height, or a part of one.
sy_cut sy_cut_lines(int64_t lines, int64_t height, int64_t most);

static inline int64_t sy_band_count(sy_cut cut, int64_t lines) {
  return sy_ceil_div(lines, cut.together) * sy_ceil_div(cut.together, cut.apart);
}

static inline sy_range sy_band_at(sy_cut cut, sy_range lines, int64_t index) {
  const int64_t parts = sy_ceil_div(cut.together, cut.apart);
  return sy_part_of(sy_part_of(lines, cut.together, index / parts), cut.apart, index % parts);
}

// What an operator on images has become so far.
typedef struct sy_lowered_images {
  size_t op;
  // Its bands have a tensor each, from `tensor` on, unless they are all in that one.
  size_t tensor;
  bool whole;
  sy_cut cut;
  int64_t bands, lines;  // that have their kernels
  int64_t settled;       // lines that had them before this round
  // Of a convolution. `pack` groups share a product, with their weights along its diagonal.
  int64_t pack;
  sy_slice weights, ones, zero_points, bias;
  sy_slice multipliers;  // by filter, or by window of an average whose divisors differ
  int64_t shift;
} sy_lowered_images;

// As many of these lines of a result as lie in one tensor, from the first.
sy_slice sy_lines_of(const sy_lowering *l, sy_value value, sy_range lines);

// Declares an operator's constants, and its result if that is an input or an output.
void sy_declare_images(sy_lowering *l, sy_value value);

// The weights of one product of a convolution, and what they read.
typedef struct {
  sy_range channels, filters;
  sy_slice weights;
  sy_slice ones;  // add up each group's window, for weights with zero points. One column serves all
} sy_pack;

sy_pack sy_pack_of(const sy_lowering *l, sy_value value, int64_t index);

int32_t sy_padding_of(const sy_lowering *l, sy_value value);

// Turns what a window gives into the result, and emits the kernel. `out` is the result's rows from
// `pixel` on, and its columns from out.col on.
void sy_end_windows(sy_lowering *l, sy_value value, sy_draft *d, sy_term x, int64_t pixel,
                    sy_slice out);

// Each emits the kernels for one band: of a rescale or a concatenation, and of the other two.
void sy_lower_rescales(sy_lowering *l, sy_value value, sy_range lines);
void sy_lower_windows(sy_lowering *l, sy_value value, sy_range lines);

#endif
