// Computes a graph with golden's tensor operations, one whole kernel at a time.
#ifndef SY_HARNESS_GRAPH_EVALUATE_H
#define SY_HARNESS_GRAPH_EVALUATE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "harness/graph/kernels.h"

typedef struct {
  void **data;  // by tensor, dense and row-major; NULL for inputs and for freed temporaries
  size_t count;
  uint64_t wrapped_sums;  // matmul results that did not fit int32
  uint64_t saturations;   // as the chip's counter defines them
} sy_values;

// Leaves the graph unchanged. A temporary is freed after its last use, unless keep_temporaries.
sy_status sy_evaluate(const sy_kernel_graph *graph, bool keep_temporaries, sy_values *values,
                      sy_error *error);
void sy_values_free(sy_values *values);

#endif
