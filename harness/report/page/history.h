// cycles.csv, of any length, summed into a few hundred spans of time.
#ifndef SY_HARNESS_REPORT_PAGE_HISTORY_H
#define SY_HARNESS_REPORT_PAGE_HISTORY_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "golden/isa/table.h"

#define SY_MAX_SPANS 240
#define SY_MAX_BANKS 64

typedef struct {
  double cycles, macs, dram_bytes;
  double states[SY_STATE_COUNT],
      banks[SY_MAX_BANKS];  // cycles in each state, and of each bank at work
} sy_span;

typedef struct {
  int64_t span_cycles;  // the last span may have fewer
  size_t count, banks;
  sy_span spans[SY_MAX_SPANS];
} sy_history;

// `cycles` is the run's length. The history must start as {0}.
sy_status sy_history_read(const char *path, int64_t cycles, sy_history *history, sy_error *error);

#endif
