// What operators are lowered to: tensors, and a list of kernels that run in order. A kernel is a
// list of vector steps over a rectangle, and may take a matrix product as its input 0. Nothing here
// knows of models, tiles or addresses.
#ifndef SY_HARNESS_GRAPH_KERNELS_H
#define SY_HARNESS_GRAPH_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "golden/isa/links.h"
#include "golden/windows.h"
#include "harness/graph/tensor.h"

// Which element of its tensor a view gives for position (i, j) of a kernel.
typedef enum {
  SY_VIEW_NONE,     // no operand
  SY_VIEW_MATRIX,   // (row + i, col + j)
  SY_VIEW_PER_ROW,  // (row, col + i): a value for each row, stored side by side
  SY_VIEW_PER_COL,  // (row, col + j)
  SY_VIEW_SCALAR,   // (row, col)
} sy_view_kind;

typedef struct {
  sy_view_kind kind;
  size_t tensor;
  int64_t row, col;
  // Not 0: the rows of a matrix view lie side by side, at (row, col + i * fold + j). It turns the
  // heads of one token into rows. Only the compiler's own kernels have it, and never for A or W.
  int64_t fold;
} sy_view;

// Row i has length + i * step valid elements.
typedef struct {
  bool on;
  int64_t length;
  int64_t step;  // 0 or 1
} sy_mask;

// A kernel that moves its one matrix through links, in place of its one step. Golden has none.
typedef struct {
  enum {
    SY_MOVE_NONE,
    SY_MOVE_GATHER,   // sends this chip's columns of `out` round the ring, and receives the others
    SY_MOVE_SEND,     // in0, which is one row
    SY_MOVE_RECEIVE,  // `out`, which is one row
  } kind;
  sy_link_port port;    // of the last two
  int64_t piece_bytes;  // of their transfers, for which both ends have room
  size_t first_bound;   // of a gather, among the graph's
} sy_move;

// A product whose A is not one rectangle. Its sum is cut into runs of `length` terms, and run r
// starts r / across * down rows below the view's corner, and r % across * step columns to its
// right.
typedef struct {
  int64_t length;  // 0 for one run
  int64_t across, step, down;
} sy_runs;

// A kernel that copies the taps of one filter row. Its rows are the windows of some lines of an
// image, and its columns each tap's channels. in0 starts at the first line that is not padding. Of
// its two steps, the first copies, and the second gives the padding. Golden has none.
typedef struct {
  sy_slide across;
  int64_t channels;   // 0 in any other kernel
  int64_t line_step;  // rows of in0 from one line to the next
  int64_t above;      // lines of padding, after which come
  int64_t lines;      // those of in0, and then padding again
} sy_unfolding;

// A lane copies four channels at a time if it can.
static inline sy_type sy_unfolding_type(const sy_unfolding *unfolding) {
  return unfolding->channels % 4 == 0 ? SY_TYPE_S32 : SY_TYPE_S8;
}

typedef struct {
  size_t op;
  int64_t rows, cols;

  // With k > 0, input 0 is A[rows x k] * W[k x cols], and in[0] has no view.
  int64_t k;
  sy_view a, w;       // matrix views; A is s8 or u8, and W is s8
  bool w_transposed;  // W is stored as [cols x k]
  sy_mask a_zeros;    // a promise that A is 0 outside this mask, so those tiles may be skipped

  size_t inputs, steps;
  sy_view in[SY_MAX_INPUTS];
  sy_step step[SY_MAX_STEPS];  // step.table indexes the graph's tables
  sy_mask mask;

  // Takes the last step's result: none, a matrix view, or a per-row view when cols is 1. It may be
  // the very view of an input, and must not overlap one otherwise.
  sy_view out;
  sy_reduction reduction;
  sy_source reduce_from;
  sy_view mantissa, exponent;  // per-row views of s32, both needed by a reduction
  // The compiler may cut a kernel by columns. A part's reduction then resumes that of the part
  // before it, and leaves its 64 bits for the next.
  bool resumes, continues;
  // A product that nothing near it waits for. It gives way to others between its chunks, and so
  // fills the time in which the array would wait for their vector steps.
  bool filler;
  sy_move move;

  int64_t repeats;  // in a sampled graph: further kernels that it stands for

  // Only in the plain lowering, and if it has channels: in[0] is a batch of images, each row of the
  // kernel is a window, and input 0 is what that gives.
  sy_windows windows;
  int64_t window_macs;  // that the array does for each
  // Only in the compiler's own kernels.
  sy_runs runs;
  sy_unfolding unfolding;
} sy_kernel;

// That the array does for each row, if no mask lets it skip some.
static inline int64_t sy_row_macs(const sy_kernel *kernel) {
  return kernel->cols * kernel->k + kernel->window_macs;
}

// The most terms that one matmul can take.
static inline int64_t sy_run_length(const sy_kernel *kernel) {
  return kernel->runs.length > 0 ? kernel->runs.length : kernel->k;
}

// A row of the report. Any number of kernels may be charged to one op.
typedef struct {
  char *name;
  int64_t m, n, k;  // of one of its matmuls, or 0
  int64_t macs;     // that the workload itself needs, whatever the array does
} sy_op;

typedef struct {
  sy_tensor *tensors;
  sy_kernel *kernels;
  sy_op *ops;
  size_t tensor_count, kernel_count, op_count;
  size_t tables[SY_TABLES];  // input tensors of 1 x SY_TABLE_ENTRIES s16
  size_t table_count;
  sy_ring_place ring;
  SY_ARRAY(int64_t) bounds;  // for each gather, as in its operator
  // What it was lowered from, or NULL. The compiler may lower those again, in bands.
  const struct sy_operator_graph *operators;
  int64_t array_cols;  // that its weights are laid out for
  bool sampled;        // it leaves repeats out, and so cannot be evaluated or run
  bool out_of_memory;  // adding failed; sy_kernel_graph_validate reports it
} sy_kernel_graph;

// The scheduler sees this many kernels at a time, and may interleave their work.
#define SY_ISSUE_WINDOW 64

static inline size_t sy_original(const sy_kernel_graph *graph, size_t tensor) {
  return graph->tensors[tensor].alias_of ? graph->tensors[tensor].alias_of - 1 : tensor;
}

// The first tensor that an operator's lowering added, which must have added one.
static inline size_t sy_first_tensor_of(const sy_kernel_graph *graph, sy_value value) {
  size_t tensor = 0;
  while (graph->tensors[tensor].origin != value) tensor++;
  return tensor;
}

// A zeroed graph is empty. The functions that add return the new index, and cannot fail visibly:
// build the whole graph, then validate it once.
size_t sy_kernel_graph_add_tensor(sy_kernel_graph *graph, const sy_tensor *tensor);
size_t sy_kernel_graph_add_op(sy_kernel_graph *graph, const char *name);
size_t sy_kernel_graph_add_kernel(sy_kernel_graph *graph, const sy_kernel *kernel);
// Gives an empty graph all of another but its kernels and its data.
void sy_kernel_graph_begin_like(const sy_kernel_graph *other, sy_kernel_graph *graph);

// Checks every rule above, that views stay inside their tensors, and that no count overflows.
sy_status sy_kernel_graph_validate(const sy_kernel_graph *graph, sy_error *error);
void sy_kernel_graph_free(sy_kernel_graph *graph);

#endif
