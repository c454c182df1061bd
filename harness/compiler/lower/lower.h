// The compiler's first pass: from operators to the kernels that compute them in integers.
#ifndef SY_HARNESS_COMPILER_LOWER_LOWER_H
#define SY_HARNESS_COMPILER_LOWER_LOWER_H

#include "harness/graph/kernels.h"
#include "harness/graph/operators.h"

// Validates both graphs. `kernels` starts as {0}, is freed also after a failure, and borrows the
// data of the operators. array_cols only guides the order of the work, and changes no value.
sy_status sy_lower(const sy_operator_graph *operators, int64_t array_cols, sy_kernel_graph *kernels,
                   sy_error *error);

#endif
