// The passes from a mapping to instructions.
#ifndef SY_HARNESS_COMPILER_SCHEDULE_PROGRAM_H
#define SY_HARNESS_COMPILER_SCHEDULE_PROGRAM_H

#include "harness/compiler/block/mapping.h"
#include "harness/compiler/compiler.h"

// Sends the program to the sink, and sets *cycles to an estimate of its time. `times` is as for
// sy_compile_plan.
sy_status sy_write_program(const sy_kernel_graph *graph, const sy_target *target,
                           const sy_mapping *mapping, const sy_sink *sink, int64_t *times,
                           const sy_layout *layout, int64_t *cycles, sy_error *error);

#endif
