// cycles.csv: the probe's samples, streamed to a file. docs/outputs.md defines its columns.
#ifndef SY_HARNESS_REPORT_TRACE_CYCLE_LOG_H
#define SY_HARNESS_REPORT_TRACE_CYCLE_LOG_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "harness/graph/kernels.h"

typedef struct sy_cycle_log sy_cycle_log;

// A row covers `every` cycles. Free the log also after a failure.
sy_status sy_cycle_log_open(const char *folder, int64_t banks, int64_t every, sy_cycle_log **log,
                            sy_error *error);

// Call it before each graph's cycles. A summed row ends there.
sy_status sy_cycle_log_name_ops(sy_cycle_log *log, const sy_kernel_graph *graph, sy_error *error);
sy_status sy_cycle_log_add(sy_cycle_log *log, const sy_probe *cycles, size_t count,
                           sy_error *error);

sy_status sy_cycle_log_commit(sy_cycle_log *log, sy_error *error);  // only then the file appears
void sy_cycle_log_free(sy_cycle_log *log);                          // takes NULL too

#endif
