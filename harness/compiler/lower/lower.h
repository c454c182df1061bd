// The compiler's first pass: from operators to the kernels that compute them in integers.
#ifndef SY_HARNESS_COMPILER_LOWER_LOWER_H
#define SY_HARNESS_COMPILER_LOWER_LOWER_H

#include "harness/graph/kernels.h"
#include "harness/graph/operators.h"
#include "harness/machine/machine.h"

// The plain lowering, which takes each operator over all its rows at once. It is what golden
// evaluates, and it fixes the order of the inputs, the outputs and the ops. array_cols only guides
// the order of the work, and how many groups of a convolution share a tile. A `sampled` graph
// leaves repeats out, and serves only to predict.
//
// Validates both graphs. `kernels` starts as {0}, is freed also after a failure, and borrows the
// operators and their data.
sy_status sy_lower(const sy_operator_graph *operators, int64_t array_cols, bool sampled,
                   sy_kernel_graph *kernels, sy_error *error);

typedef enum {
  SY_FORM_ALIASES = 1,        // a strip of the input and a head of the cache may have a buffer
  SY_FORM_HEADS_AS_ROWS = 2,  // in decode, the query heads of one KV head are rows of one matmul
  SY_FORM_CONTEXT_PEAKS = 4,  // are found as each head is written, and not by a pass of their own
  SY_FORM_PIPELINED = 8,      // a band's last product is spread over the next band
  SY_FORM_FILLS_ATTENTION = 16,  // and also over its attention
  SY_FORM_PROJECTS_AHEAD = 32,   // a group of heads is projected during the last one's attention
  SY_FORM_SCORES_TWICE = 64,     // for their maxima and for their powers, so that none is stored
} sy_band_form;

// The chips of a ring must gather in one order, so none may mix its bands by estimates of its own.
static inline unsigned sy_possible_forms(const sy_kernel_graph *plain) {
  return plain->ring.size > 1 ? ~(unsigned)(SY_FORM_PIPELINED | SY_FORM_FILLS_ATTENTION) : ~0U;
}

#define SY_MOST_PARTS 16

// How a layer's work is cut, so that what passes between its kernels can stay on the chip. Every
// reduction is along a row, so no value changes. A size of 0 stands for all.
typedef struct {
  int64_t rows;        // tokens that go through the whole layer together
  int64_t ffn_rows;    // of those, through all that follows attention
  int64_t query_rows;  // of those, through the scores and the softmax of one head
  int64_t norm_rows;   // of those, through a norm and its quantization
  int64_t kv_heads;  // that are projected together; 0 for the fewest that fill the array's columns
  unsigned forms;    // of sy_band_form
  int64_t hidden_parts;  // by columns, that each get a buffer or spill; up to SY_MOST_PARTS
  // Of a network on images.
  int64_t pixels;        // of a band of each result, which is whole lines
  int64_t chain;         // convolutions whose bands take turns
  int64_t window_bytes;  // that are unfolded at a time
} sy_bands;

// Lowers the operators of `plain` again. `banded` starts as {0} and is freed also after a failure.
// It has the tensors of `plain` without their data, then its own, and is only for compiling.
sy_status sy_lower_in_bands(const sy_kernel_graph *plain, const sy_machine *machine,
                            const sy_bands *bands, bool sampled, sy_kernel_graph *banded,
                            sy_error *error);

#endif
