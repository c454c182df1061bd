// A loop of the lowering. A sampled graph keeps only a few of a long loop's iterations, and each of
// their kernels records how many it stands for. So a long loop costs its distinct parts.
//
//   for (sy_loop band = sy_loop_over(b, count); sy_loop_next(b, &band);) use(band.at);
#ifndef SY_HARNESS_COMPILER_LOWER_LOOP_H
#define SY_HARNESS_COMPILER_LOWER_LOOP_H

#include "harness/compiler/lower/builder.h"

typedef struct {
  int64_t at, count;
  bool grows;  // an iteration's work with its number, as under a causal mask
  int64_t outer_times;
  size_t first_kernel;
  // The iterations from `next` up to `end` are cut into `samples` runs, and the middle iteration of
  // each run stands for it.
  int64_t next, end, samples;
  int64_t reach;          // iterations that are kept at each end
  int64_t before, after;  // iterations of the loop's other stretch
} sy_loop;

// A loop whose iterations are alike.
sy_loop sy_loop_over(const sy_builder *b, int64_t count);

// A loop whose work grows in its first iterations only, as under a window.
sy_loop sy_loop_levelling(const sy_builder *b, int64_t count, int64_t growing);

// Moves to the next iteration, or returns false after the last. Never leave the loop earlier.
bool sy_loop_next(sy_builder *b, sy_loop *loop);

#endif
