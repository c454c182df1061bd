// Checks somebody else's array: builds it, runs tiles through it, and explains a failure.
#ifndef SY_HARNESS_CHECK_ARRAY_CHECK_H
#define SY_HARNESS_CHECK_ARRAY_CHECK_H

#include "csim/verilator/model.h"
#include "harness/check/failure.h"
#include "harness/check_array/bench/driver.h"

// series.c runs tiles through an array, from reset to the first that fails.
typedef struct {
  int passed;  // tiles; after a failure, also the index of the failed one
  int64_t sums, wrapped, cycles;
  int64_t first_tile_end, last_tile_start;  // cycles
  int latency;                              // as given to the driver
  int least_latency, most_latency;          // on the long tile, as are the next two
  double rows_per_cycle;                    // while rows enter
  double utilization;                       // from the first weight to the last sum
  sy_failure failure;
  char explanation[160];  // what would give the failed tile's sums, or empty
} sy_series;

// Finds the latency first, if no port announces the sums. A failure of the array is
// SY_ERROR_HARDWARE.
sy_status sy_run_series(const sy_driver_setup *setup, int tiles, sy_series *series,
                        sy_error *error);

// suspect.c finds where a fault lies, from the sums of tiles made for the purpose.
typedef struct {
  int row, column;   // -1 where the evidence names none
  char reason[256];  // the evidence, as a clause; empty if there is none
} sy_array_suspect;

sy_status sy_find_array_suspect(const sy_driver_setup *setup, sy_array_suspect *suspect,
                                sy_error *error);

// hints.c tells a slip in the adapter from a fault in the array. It tries other values for each key
// that needs no new model. Appends the first change with which all tiles pass, as "[section] key =
// value" and perhaps more of those, or nothing.
sy_status sy_find_adapter_change(const sy_driver_setup *setup, int tiles, sy_text *change,
                                 sy_error *error);

typedef struct {
  const sy_adapter *adapter;
  uint64_t seed;
  int random_tiles;
  const char *data_dir;
  sy_notices notices;
  const char *waves;    // the FST file to write
  const char *netlist;  // and the Verilog, if the sources are VHDL
  bool has_window;      // without one, the waves show the failed tile, or else the first
  uint64_t waves_from, waves_to;
} sy_array_check;

typedef struct {
  sy_model model;
  sy_series series;
  sy_array_suspect suspect;
  sy_text change;    // to the adapter, with which a failed array passes
  sy_text warnings;  // Verilator's or GHDL's, on the array's own code
} sy_array_verdict;

void sy_array_verdict_free(sy_array_verdict *verdict);

// Free the verdict whatever the status. It holds one when the status is SY_OK or SY_ERROR_HARDWARE.
sy_status sy_check_array(const sy_array_check *check, sy_array_verdict *verdict, sy_error *error);

#endif
