// The usual ways in which an array and its adapter disagree, each as the sums that it would give.
#ifndef SY_HARNESS_CHECK_ARRAY_BENCH_MISREADINGS_H
#define SY_HARNESS_CHECK_ARRAY_BENCH_MISREADINGS_H

#include "harness/check_array/bench/tiles.h"

enum { SY_MISREADINGS = 17 };

// The sums of one kind, in the arena, or NULL if it does not apply to the tile. `previous` is the
// tile before, or NULL.
sy_status sy_misread(const sy_adapter *adapter, const sy_array_tile *tile,
                     const sy_array_tile *previous, int kind, const int64_t **sums, sy_arena *arena,
                     sy_error *error);

// Whether a sound array also has those sums at some time: before it starts, or just before it ends.
bool sy_misreading_is_passing(int kind);

// Writes a clause that says what would give exactly `sums`, or "" if nothing here does.
sy_status sy_explain_sums(const sy_adapter *adapter, const sy_array_tile *tile,
                          const sy_array_tile *previous, const int64_t *sums, char *clause,
                          size_t size, sy_error *error);

#endif
