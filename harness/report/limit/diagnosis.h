// What the files of this folder share: the cause of one chip's cycles, as data.
#ifndef SY_HARNESS_REPORT_LIMIT_DIAGNOSIS_H
#define SY_HARNESS_REPORT_LIMIT_DIAGNOSIS_H

#include "harness/run/result.h"

#define SY_SATURATED 0.75   // of a unit's cycles or bandwidth
#define SY_NEARLY_FULL 0.9  // likewise, which makes a second limit
#define SY_NOTABLE 0.2      // of the cycles or the bytes, which makes a setting worth naming
enum { SY_WIDEST_BUS = 128 };

// Those of the array come first, and those of transfers last.
typedef enum {
  SY_BY_ARRAY,
  SY_BY_SHIFT,
  SY_BY_BANKS,
  SY_BY_DEPTH,
  SY_BY_VECTOR,
  SY_BY_BANDWIDTH,
  SY_BY_BUS,
  SY_BY_LATENCY
} sy_cause;

// The shares are of the run's cycles.
typedef struct {
  const sy_machine *machine;
  const sy_run_result *result;
  double cycles, count[SY_COUNTER_COUNT], in[SY_STATE_COUNT];
  double array, vector, dram, bus;  // in use
  bool drains_array;                // `drain` is mostly the array's depth, and not stores
  bool cuts_tiles;        // many cycles go to tiles that are shorter than K and N, for lack of SRAM
  double needless_bytes;  // the share of the bytes that move for lack of SRAM
  sy_state state;
  sy_cause cause;
} sy_diagnosis;

sy_diagnosis sy_diagnose(const sy_machine *machine, const sy_run_result *result);
bool sy_waits_for_transfers(const sy_diagnosis *d, sy_state state);
void sy_describe_remedies(const sy_diagnosis *d, sy_text *text);  // appends one sentence

#endif
