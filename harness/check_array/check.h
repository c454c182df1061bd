// Checks somebody else's array: builds it, runs tiles through it, and explains a failure.
#ifndef SY_HARNESS_CHECK_ARRAY_CHECK_H
#define SY_HARNESS_CHECK_ARRAY_CHECK_H

#include "csim/verilator/model.h"
#include "harness/check_array/series.h"
#include "harness/check_array/suspect.h"

typedef struct {
  const sy_adapter *adapter;
  uint64_t seed;
  int random_tiles;
  const char *data_dir;
  sy_notices notices;
  const char *waves;  // the FST file to write
  bool has_window;    // without one, the waves show the failed tile, or else the first
  uint64_t waves_from, waves_to;
} sy_array_check;

typedef struct {
  sy_model model;
  sy_series series;
  sy_array_suspect suspect;
  sy_text change;  // to the adapter, with which a failed array passes. The caller frees it
} sy_array_verdict;

// There is a verdict when the status is SY_OK or SY_ERROR_HARDWARE.
sy_status sy_check_array(const sy_array_check *check, sy_array_verdict *verdict, sy_error *error);

#endif
