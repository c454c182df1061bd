// grid.json: the registers of the PEs in the first cycles in which they change, for the report's
// wavefront. docs/reports.md defines it.
#ifndef SY_HARNESS_REPORT_TRACE_GRID_LOG_H
#define SY_HARNESS_REPORT_TRACE_GRID_LOG_H

#include "base/error.h"
#include "csim/device/frames.h"

#define SY_GRID_LOG_FILE "grid.json"

// The bits of a PE's `flags`.
enum { SY_PE_VALID = 1, SY_PE_LIVE = 2, SY_PE_SWAP = 4, SY_PE_LOAD = 8 };

// Writes nothing if there are no frames.
sy_status sy_grid_log_write(const char *folder, const sy_frames *frames, sy_error *error);

#endif
