// The tiles with which an array is checked: corner cases first, and then random ones.
#ifndef SY_HARNESS_CHECK_ARRAY_BENCH_TILES_H
#define SY_HARNESS_CHECK_ARRAY_BENCH_TILES_H

#include "base/arena.h"
#include "harness/check_array/adapter/adapter.h"

enum {
  SY_CORNER_TILES = 13,
  SY_MEASURED_TILE = 1,  // long, and never stalled
  SY_PROBE_TILES = 8,
};

typedef struct {
  const char *name;
  int m, k;
  int length;            // whichever of those the array does not fix
  int64_t *weights;      // [k][cols]
  int64_t *activations;  // [m][k]
  int64_t *expected;     // [m][cols], from golden, cut to the width of the sums
  int wrapped;           // sums that did not fit that width
  bool stalls;           // with gaps and back-pressure, as far as the array takes them
} sy_array_tile;

// A tile lives in the arena. The seed and the index decide everything.
sy_status sy_make_array_tile(const sy_adapter *adapter, uint64_t seed, int index,
                             sy_array_tile *tile, sy_arena *arena, sy_error *error);

// Its operands are odd, so every product shows in a sum, and none is right before it is complete.
sy_status sy_make_timing_tile(const sy_adapter *adapter, uint64_t seed, sy_array_tile *tile,
                              sy_arena *arena, sy_error *error);

// A tile that locates faults. For an output-stationary array it is random. Otherwise, in its first
// SY_PROBE_ROUNDS * rows rows of activations, row i reaches only the array's row i % rows. The rest
// are dense, but the last is zero. Two tiles in a row give each bit of each weight both values.
enum { SY_PROBE_ROUNDS = 8 };
sy_status sy_make_probe_tile(const sy_adapter *adapter, uint64_t seed, int index,
                             sy_array_tile *tile, sy_arena *arena, sy_error *error);

#endif
