// Offers the weights or the activations of one tile at the ports, a beat at a time. Time is counted
// in slots. A slot holds a beat or a gap, and lasts until the array is ready. A skewed lane is some
// slots behind. As a memory it has no slots, and gives the beat that the array addresses.
#ifndef SY_HARNESS_CHECK_ARRAY_BENCH_SENDER_H
#define SY_HARNESS_CHECK_ARRAY_BENCH_SENDER_H

#include "harness/check_array/bench/bench.h"
#include "harness/check_array/bench/tiles.h"

// Starts as {.stream = ..., .handshake = ...}.
typedef struct {
  sy_section stream;
  sy_section handshake;       // the stream whose `valid` and `ready` it follows
  const sy_array_tile *tile;  // NULL: nothing to send
  sy_framing framing;
  SY_ARRAY(int) slots;        // the beat, or -1
  int position;               // the slot of the earliest lane
  int taken;                  // beats that the array has taken, or up to which it has read
  int64_t first_at, last_at;  // the cycles of the first and the latest of those
  int64_t asked[SY_MOST_READ_LATENCY];  // a ring of a memory's addresses, each plus 1; 0: no read
} sy_sender;

// Replaces what the sender held. With a `leader`, it has that one's gaps.
sy_status sy_sender_start(sy_sender *sender, sy_array_bench *bench, const sy_array_tile *tile,
                          const sy_sender *leader, sy_error *error);
void sy_sender_stop(sy_sender *sender);
bool sy_sender_is_done(const sy_sender *sender, const sy_array_bench *bench);

// Before a cycle. A memory without latency answers the address that the outputs hold.
void sy_sender_drive(const sy_sender *sender, sy_array_bench *bench);
// After it.
void sy_sender_advance(sy_sender *sender, sy_array_bench *bench);

#endif
