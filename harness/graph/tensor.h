// A matrix with a name and a place in memory. Operators and kernels both work on tensors.
#ifndef SY_HARNESS_GRAPH_TENSOR_H
#define SY_HARNESS_GRAPH_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "golden/isa/instruction.h"

// The result of an operator: its place in the graph, counted from 1. 0 stands for none.
typedef size_t sy_value;

// Which chip of a ring a graph is for. A size of 0 stands for one chip alone.
typedef struct {
  int64_t size, place;
} sy_ring_place;

typedef enum {
  SY_ROLE_INPUT,      // in DRAM at the start, never written
  SY_ROLE_TEMPORARY,  // written before it is read; need never reach DRAM
  SY_ROLE_OUTPUT,     // every element is written, ends in DRAM and is checked
  SY_ROLE_STATE,      // in DRAM at the start, written in part, ends in DRAM and is checked
} sy_role;

typedef struct {
  char name[64];
  int64_t rows, cols;
  sy_type type;
  sy_role role;
  sy_traffic traffic;
  bool int4;  // an s8 input in -8..7, used only as an untransposed W: packed two to a byte
  // Inputs and state: dense and row-major, one whole element each even when int4. NULL in a graph
  // that is only compiled.
  void *data;
  bool borrowed;     // the graph does not free data
  sy_value origin;   // the operator whose lowering added it, if any
  bool of_outliers;  // it serves that operator's outlier channels, and has a namesake for the rest
  // Not 0: this is another name for the tensor before that index, with a live range of its own. So
  // a part that is used for a while can have a buffer in SRAM, although the whole cannot.
  size_t alias_of;
  // Its short rows lie end to end in memory, so that one access reads several pixels of an image.
  bool packed;
  // Only in the compiler's own graphs: its rows are the columns of the workload's tensor.
  bool transposed;
} sy_tensor;

// Whether a side of a tensor or of a kernel may be this long.
static inline bool sy_is_extent(int64_t extent) { return extent >= 1 && extent <= INT32_MAX; }

static inline sy_tensor sy_transpose(sy_tensor tensor) {
  const int64_t rows = tensor.rows;
  tensor.rows = tensor.cols;
  tensor.cols = rows;
  tensor.transposed = !tensor.transposed;
  return tensor;
}

static inline int64_t sy_tensor_bytes(const sy_tensor *tensor) {
  return tensor->rows * tensor->cols * sy_type_bytes(tensor->type);
}

#endif
