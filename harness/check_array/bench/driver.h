// Feeds tiles to an array cycle by cycle, with the timing of its adapter, and collects the sums.
#ifndef SY_HARNESS_CHECK_ARRAY_BENCH_DRIVER_H
#define SY_HARNESS_CHECK_ARRAY_BENCH_DRIVER_H

#include "csim/verilator/bench/pins.h"
#include "harness/check_array/bench/sender.h"

typedef struct {
  const sy_adapter *adapter;
  const sy_ports *ports;
  const sy_pin_functions *functions;
  uint64_t seed;
  int latency;                    // of an array whose sums have no `valid`
  const char *waves;              // an FST file, or NULL
  uint64_t waves_from, waves_to;  // the first and the last cycle in it
} sy_driver_setup;

typedef struct {
  sy_driver_setup setup;
  void *model;
  sy_array_bench bench;
  sy_sender weights, activations;  // between tiles, they hold what of the next one has begun
  sy_arena arena;                  // lasts until it is closed
} sy_driver;

typedef struct {
  int64_t *sums, *cycles;  // [m][cols]: each value, and when it was taken
  int64_t start;           // the cycle in which the tile began
  int64_t entry_cycles;    // from the first beat of activations to the last; 0 if another tile
                           // followed at once
  bool overlapped;         // its activations began under the tile before
  int least_latency, most_latency;  // from the operands of a row, or of the tile, to its first sum
} sy_tile_result;

// Makes the model and resets it. Close the driver whatever the status.
sy_status sy_driver_open(sy_driver *driver, const sy_driver_setup *setup, sy_error *error);
void sy_driver_close(sy_driver *driver);

// Sends the operands, and returns with the last sum. `next` is the tile
// that will follow, or NULL. With no tile, it lets the time-out pass, in which no sum may be valid.
// A hang or a sum too many is SY_ERROR_HARDWARE. The result lives in the arena.
sy_status sy_driver_run(sy_driver *driver, const sy_array_tile *tile, const sy_array_tile *next,
                        sy_tile_result *result, sy_arena *arena, sy_error *error);

// For sums that no port announces: runs a tile, watches every cycle, and finds the latency at which
// most sums are right, or all are misread in one way. If fewer than a quarter are right
// it does not fit, and is the latency at which something comes.
sy_status sy_find_latency(sy_driver_setup setup, int *latency, bool *fits, sy_error *error);

#endif
