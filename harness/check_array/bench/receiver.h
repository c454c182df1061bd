// Collects the sums of one tile, and holds the array to the rules of their port.
//
// Sums are owed in groups: a row for each row of activations if the array works row by row, and
// otherwise all at once, when the last operand and the last pulse have gone in.
#ifndef SY_HARNESS_CHECK_ARRAY_BENCH_RECEIVER_H
#define SY_HARNESS_CHECK_ARRAY_BENCH_RECEIVER_H

#include "harness/check_array/bench/bench.h"
#include "harness/check_array/bench/tiles.h"

typedef struct {
  sy_framing framing;
  bool stalls;
  int latency;                      // of sums that no port announces
  bool watching;                    // every cycle from the first group on counts as a beat
  int wanted;                       // beats
  int group_beats;                  // beats in a group
  int owed;                         // groups
  int announced;                    // beats
  int64_t *owed_at;                 // by group
  int64_t *announced_at;            // by beat: the cycle of its earliest lane
  int *taken;                       // by lane: beats
  int64_t *sums, *cycles;           // [beat][lane]: each value, and when it was taken; 0 until then
  int least_latency, most_latency;  // from a group's being owed to its first sum
  int64_t done_at;                  // the cycle in which `done` rose, or -1
  bool was_done;                    // its level a cycle ago
  bool ready, reading;              // what the bench drives in this cycle
  bool refused;                     // a beat was valid a cycle ago and not taken. `sums` has it
} sy_receiver;

// With no tile, it expects nothing. It watches for `extra` cycles more than the tile has beats, if
// that is not 0. What it holds lives in the arena.
sy_status sy_receiver_open(sy_receiver *receiver, const sy_array_bench *bench,
                           const sy_array_tile *tile, int extra, sy_arena *arena, sy_error *error);

void sy_receiver_expect(sy_receiver *receiver, int64_t cycle);  // one more group, from then on

void sy_receiver_drive(sy_receiver *receiver, sy_array_bench *bench);  // before a cycle
// After it. A broken rule is SY_ERROR_HARDWARE.
sy_status sy_receiver_sample(sy_receiver *receiver, sy_array_bench *bench, sy_error *error);

// Whether anything is still to come. If so, and `what` is not NULL, it says what.
bool sy_receiver_waits(const sy_receiver *receiver, const sy_array_bench *bench, sy_error *what);

#endif
