// Compares what the chip left in DRAM with golden. A difference is SY_ERROR_HARDWARE.
#ifndef SY_HARNESS_CHECK_OUTPUTS_H
#define SY_HARNESS_CHECK_OUTPUTS_H

#include "base/error.h"
#include "harness/check/failure.h"
#include "harness/compiler/compiler.h"
#include "harness/graph/kernels.h"

// Copies each output and state tensor out of the image, into a new array that the caller frees.
sy_status sy_read_outputs(const sy_kernel_graph *graph, const sy_image *image, void **outputs,
                          sy_error *error);

// Both lists go by tensor, and tensors whose `actual` is NULL are skipped. Of several wrong
// tensors it reports the one whose first wrong element was computed earliest. The failure names an
// op only if no other can have caused it.
sy_status sy_check_outputs(const sy_kernel_graph *graph, void *const *expected, void *const *actual,
                           sy_failure *failure, sy_error *error);

// Looks for a write to the inputs, or to the canaries between the tensors.
sy_status sy_check_canaries(const sy_kernel_graph *graph, const sy_image *image,
                            sy_failure *failure, sy_error *error);

#endif
