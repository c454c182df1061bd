// The vocabulary that lowerings are written in: slices, terms, and kernels built step by step.
//
//   sy_draft d = sy_draft_over(b, x);
//   const sy_term centred = sy_step_sub(&d, sy_each(x), sy_per_row(mean));
//   sy_emit_into(b, &d, sy_step_mul(&d, centred, sy_per_col(gain), sy_constant(14)), y);
//
// C leaves the order of a call's arguments open, so at most one of them may add a step.
#ifndef SY_HARNESS_COMPILER_LOWER_BUILDER_H
#define SY_HARNESS_COMPILER_LOWER_BUILDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "harness/graph/kernels.h"

typedef struct {
  sy_kernel_graph *graph;
  bool with_data;     // false for a graph that is only compiled
  size_t op;          // what new kernels are charged to
  const char *scope;  // starts the names of new tensors; may be NULL
  // The operator that inputs and outputs are added for. Each is added once, and after that found:
  // `declared` has, by value, one more than the index of its first.
  sy_value origin;
  size_t *declared;
  bool is_plain;     // this is the lowering that golden evaluates, and that counts the MACs
  bool of_outliers;  // for the tensors that are declared
  bool sampled;      // see loop.h
  int64_t repeats;   // of new kernels
} sy_builder;

// Charges the next kernels to the op of this name, which is added if it is new.
void sy_charge(sy_builder *b, const char *name);

// Gives the current op a matmul's shape, and adds the multiply-accumulates that the model needs.
void sy_count_matmul(sy_builder *b, int64_t m, int64_t n, int64_t k, int64_t macs);

// A rectangle of a tensor.
typedef struct {
  size_t tensor;
  int64_t row, col;
  int64_t rows, cols;  // 0 in a zeroed slice, which stands for none
  int64_t fold;        // as in a view
} sy_slice;

// Takes all but the name from `tensor`, and borrows its data.
sy_slice sy_add_slice(sy_builder *b, const char *name, sy_tensor tensor);
sy_slice sy_temporary(sy_builder *b, const char *name, int64_t rows, int64_t cols, sy_type type);
// The same, unless the current operator has declared it before.
sy_slice sy_declare(sy_builder *b, const char *name, sy_tensor tensor);
// The same slice, under a new alias of its tensor.
sy_slice sy_alias(sy_builder *b, sy_slice slice);
// Weights or their scales. The data must outlive the graph.
sy_slice sy_parameter(sy_builder *b, const char *name, int64_t rows, int64_t cols, sy_type type,
                      void *data);

// Gives a new input zeroed data that the graph owns. NULL when there is to be none, or no memory.
void *sy_allocate_data(sy_builder *b, sy_slice slice);

static inline sy_slice sy_rows_of(sy_slice slice, int64_t first, int64_t count) {
  if (slice.fold > 0) slice.col += first * slice.fold;
  if (slice.fold == 0) slice.row += first;
  slice.rows = count;
  return slice;
}

static inline sy_slice sy_cols_of(sy_slice slice, int64_t first, int64_t count) {
  slice.col += first;
  slice.cols = count;
  return slice;
}

// One row, as rows of `cols`.
static inline sy_slice sy_folded(sy_slice row, int64_t cols) {
  return (sy_slice){row.tensor, row.row, row.col, row.cols / cols, cols, cols};
}

// An argument of a step.
typedef struct {
  enum { SY_TERM_CONSTANT, SY_TERM_VIEW, SY_TERM_SUM, SY_TERM_STEP } kind;
  sy_view view;
  int64_t value;  // the constant, or the index of the step
} sy_term;

sy_term sy_constant(int64_t value);
sy_term sy_each(sy_slice slice);      // its element (i, j)
sy_term sy_per_row(sy_slice vector);  // element i of its first row
sy_term sy_per_col(sy_slice vector);  // element j of its first row

// A kernel whose steps have no lane registers yet.
typedef struct {
  sy_kernel kernel;
  sy_term arguments[SY_MAX_STEPS][3];
  sy_term reduced;
  bool overflowed;
} sy_draft;

// Starts a kernel with the extent of `like`.
sy_draft sy_draft_over(const sy_builder *b, sy_slice like);

// Starts a kernel that computes one value for each row, side by side as in the vector `like`.
sy_draft sy_draft_per_row(const sy_builder *b, sy_slice like);

// Starts a kernel on A * W, or on A * W^T. sy_array_sum() is then its element (i, j).
sy_draft sy_draft_matmul(const sy_builder *b, sy_slice a, sy_slice w, bool w_transposed);
sy_term sy_array_sum(void);

// Adds a step, and returns its result. At most one of x and y may be a constant.
sy_term sy_step_of(sy_draft *d, sy_function function, sy_term x, sy_term y, sy_term shift);
sy_term sy_step_add(sy_draft *d, sy_term x, sy_term y);
sy_term sy_step_sub(sy_draft *d, sy_term x, sy_term y);
sy_term sy_step_min(sy_draft *d, sy_term x, sy_term y);
sy_term sy_step_max(sy_draft *d, sy_term x, sy_term y);
sy_term sy_step_mul(sy_draft *d, sy_term x, sy_term y, sy_term shift);
sy_term sy_step_times(sy_draft *d, sy_term x, double factor);  // from 2^-32 to 2^29
sy_term sy_step_round(sy_draft *d, sy_term x, sy_term shift);  // x / 2^shift, rounded
sy_term sy_step_shl(sy_draft *d, sy_term x, sy_term shift);
sy_term sy_step_shr(sy_draft *d, sy_term x, sy_term shift);
sy_term sy_step_clz(sy_draft *d, sy_term x);
sy_term sy_step_table(sy_draft *d, sy_term x, size_t table);

// Call it after the last step.
void sy_store_term(sy_draft *d, sy_term value, sy_slice out);
// The same into a new int32 temporary.
sy_slice sy_store_new(sy_builder *b, sy_draft *d, sy_term value, const char *name);

// Ends and emits a kernel from sy_draft_per_row, and returns the new vector that it writes.
sy_slice sy_emit_per_row(sy_builder *b, sy_draft *d, sy_term value, const char *name);

// A reduction of each row, with the rows side by side: mantissa * 2^exponent.
typedef struct {
  sy_slice mantissa, exponent;
} sy_reduced;

void sy_reduce_to(sy_draft *d, sy_reduction reduction, sy_term value, sy_reduced place);

// The same into new vectors.
sy_reduced sy_reduce(sy_builder *b, sy_draft *d, sy_reduction reduction, sy_term value,
                     const char *name);

// The same with a mantissa that has its place already, for a reduction that cannot leave int32.
void sy_reduce_into(sy_builder *b, sy_draft *d, sy_reduction reduction, sy_term value,
                    sy_slice mantissa);

// Adds the kernel. One that needs too many inputs, steps or registers fails
// sy_kernel_graph_validate.
void sy_emit(sy_builder *b, sy_draft *d);

// sy_store_term and sy_store_new, each followed by sy_emit.
void sy_emit_into(sy_builder *b, sy_draft *d, sy_term value, sy_slice out);
sy_slice sy_emit_new(sy_builder *b, sy_draft *d, sy_term value, const char *name);

// Emits a kernel that copies a slice, clamped to the type of `to`.
void sy_copy(sy_builder *b, sy_slice from, sy_slice to);

#endif
