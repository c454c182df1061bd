// Runs a series of tiles through an array, from reset to the first that fails.
#ifndef SY_HARNESS_CHECK_ARRAY_SERIES_H
#define SY_HARNESS_CHECK_ARRAY_SERIES_H

#include "harness/check/failure.h"
#include "harness/check_array/driver.h"

typedef struct {
  int passed;  // tiles; after a failure, also the index of the failed one
  int64_t sums, wrapped, cycles;
  int64_t first_tile_end, last_tile_start;  // cycles
  int latency;                              // as given to the driver, or -1 if none fits
  struct {
    int m, least_latency, most_latency;
    int64_t cycles, streaming_cycles;  // from the first weight to the last sum; while rows enter
  } measured;                          // on the long tile
  sy_failure failure;
} sy_series;

// Finds the latency first, if the sums have no `valid`. A failure of the array is
// SY_ERROR_HARDWARE.
sy_status sy_run_series(const sy_driver_setup *setup, int tiles, sy_series *series,
                        sy_error *error);

#endif
