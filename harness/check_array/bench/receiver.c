#include "harness/check_array/bench/receiver.h"

#include <inttypes.h>
#include <limits.h>

sy_status sy_receiver_open(sy_receiver *receiver, const sy_array_bench *bench,
                           const sy_array_tile *tile, int extra, sy_arena *arena, sy_error *error) {
  const sy_adapter *adapter = bench->adapter;
  const sy_framing framing =
      sy_adapter_framing(adapter, SY_SUMS, tile ? tile->length : adapter->longest);
  const int wanted = tile ? framing.beats + extra : 0;
  const int64_t beats = wanted + 1;
  *receiver = (sy_receiver){
      .framing = framing,
      .stalls = tile && tile->stalls,
      .watching = extra > 0,
      .wanted = wanted,
      .group_beats = sy_adapter_is_rowwise(adapter) ? framing.line / framing.lanes : framing.beats,
      .owed_at = sy_arena_take(arena, beats, sizeof(int64_t)),
      .announced_at = sy_arena_take(arena, beats, sizeof(int64_t)),
      .taken = sy_arena_take(arena, framing.lanes, sizeof(int)),
      .sums = sy_arena_take(arena, beats * framing.lanes, sizeof(int64_t)),
      .cycles = sy_arena_take(arena, beats * framing.lanes, sizeof(int64_t)),
      .least_latency = INT_MAX,
      .done_at = -1,
      .was_done = sy_bench_read(bench, SY_ARRAY_SECTION, SY_KEY_DONE)};
  return sy_arena_status(arena, error);
}

void sy_receiver_expect(sy_receiver *receiver, int64_t cycle) {
  receiver->owed_at[receiver->owed++] = cycle;
}

static bool is_owed(const sy_receiver *r, int beat) { return beat < r->owed * r->group_beats; }

static const char *name_of(const sy_array_bench *bench, sy_section section, sy_key key) {
  return sy_adapter_text(bench->adapter, section, key);
}

static sy_status unexpected_sum(const sy_array_bench *bench, sy_error *error) {
  return sy_fail(error, SY_ERROR_HARDWARE, "%s announces sums in cycle %" PRId64 ", when %s",
                 name_of(bench, SY_SUMS, SY_KEY_VALID), bench->cycle,
                 sy_adapter_is_rowwise(bench->adapter) ? "no row of activations is in flight"
                                                       : "no whole tile is in flight");
}

static void announce(sy_receiver *r, int64_t cycle) {
  if (!r->watching && r->announced % r->group_beats == 0) {
    const int latency = (int)(cycle - r->owed_at[r->announced / r->group_beats]);
    if (latency < r->least_latency) r->least_latency = latency;
    if (latency > r->most_latency) r->most_latency = latency;
  }
  r->announced_at[r->announced++] = cycle;
}

static int64_t read_lane(const sy_array_bench *bench, int lane) {
  const uint64_t raw = sy_port_read(sy_bench_port(bench, SY_SUMS, SY_KEY_DATA),
                                    sy_bench_place(bench, SY_SUMS, lane), bench->outputs);
  return sy_adapter_wrap(bench->adapter, SY_SUMS, raw);
}

// A beat of a memory may be written again, and that is no progress.
static void take(sy_receiver *r, sy_array_bench *bench, int beat, int lane) {
  const int at = beat * r->framing.lanes + lane;
  if (r->cycles[at] == 0) {
    r->taken[lane]++;
    bench->last_progress = bench->cycle;
  }
  r->sums[at] = read_lane(bench, lane);
  r->cycles[at] = bench->cycle;
}

static sy_status receive_by_lane(sy_receiver *r, sy_array_bench *bench, sy_error *error) {
  const sy_port *valid = sy_bench_port(bench, SY_SUMS, SY_KEY_VALID);
  for (int lane = 0; lane < r->framing.lanes; lane++) {
    if (!sy_port_read(valid, sy_bench_place(bench, SY_SUMS, lane), bench->outputs)) continue;
    if (!is_owed(r, r->taken[lane])) return unexpected_sum(bench, error);
    if (r->taken[lane] == r->announced) announce(r, bench->cycle);
    take(r, bench, r->taken[lane], lane);
  }
  return SY_OK;
}

// The array may write at any time in its tile, so a write before the last operand has no latency.
static sy_status receive_in_memory(sy_receiver *r, sy_array_bench *bench, sy_error *error) {
  if (sy_bench_read(bench, SY_SUMS, SY_KEY_VALID)) {
    const uint64_t address = sy_bench_read(bench, SY_SUMS, SY_KEY_ADDRESS);
    if (r->wanted == 0) return unexpected_sum(bench, error);
    if (address >= (uint64_t)r->wanted) {
      return sy_fail(error, SY_ERROR_HARDWARE,
                     "the array writes address %" PRIu64 " in cycle %" PRId64
                     ", and the sums have %d words",
                     address, bench->cycle, r->wanted);
    }
    if (r->owed > 0 && r->announced == 0) announce(r, bench->cycle);
    for (int lane = 0; lane < r->framing.lanes; lane++) take(r, bench, (int)address, lane);
  }
  if (r->done_at < 0 || r->taken[0] == r->wanted) return SY_OK;
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "%s says done in cycle %" PRId64 ", when %d of the %d words of sums are written",
                 name_of(bench, SY_ARRAY_SECTION, SY_KEY_DONE), bench->cycle, r->taken[0],
                 r->wanted);
}

// AXI-Stream's rule: a beat that is offered stays, unchanged, until it is taken.
static sy_status check_hold(sy_receiver *r, const sy_array_bench *bench, sy_error *error) {
  const bool valid = sy_bench_read(bench, SY_SUMS, SY_KEY_VALID);
  bool changed = false;
  for (int lane = 0; valid && lane < r->framing.lanes; lane++) {
    int64_t *offered = &r->sums[r->announced * r->framing.lanes + lane];
    changed |= *offered != read_lane(bench, lane);
    *offered = read_lane(bench, lane);
  }
  if (r->refused && (!valid || changed)) {
    return sy_fail(
        error, SY_ERROR_HARDWARE, "%s %s in cycle %" PRId64 ", before %s has taken the beat",
        name_of(bench, SY_SUMS, valid ? SY_KEY_DATA : SY_KEY_VALID), valid ? "changes" : "drops",
        bench->cycle, name_of(bench, SY_SUMS, SY_KEY_READY));
  }
  r->refused = valid && !r->ready;
  return SY_OK;
}

static sy_status announce_valid(sy_receiver *r, const sy_array_bench *bench, sy_error *error) {
  if (!sy_bench_read(bench, SY_SUMS, SY_KEY_VALID)) return SY_OK;
  if (!is_owed(r, r->announced)) return unexpected_sum(bench, error);
  announce(r, bench->cycle);
  const bool last = sy_bench_read(bench, SY_SUMS, SY_KEY_LAST);
  if (!sy_adapter_has(bench->adapter, SY_SUMS, SY_KEY_LAST) || last == (r->announced == r->wanted))
    return SY_OK;
  return sy_fail(error, SY_ERROR_HARDWARE, "%s is %s with beat %d of %d, in cycle %" PRId64,
                 name_of(bench, SY_SUMS, SY_KEY_LAST), last ? "true" : "false", r->announced,
                 r->wanted, bench->cycle);
}

// Without a `valid`, the beats of a group follow each other from a known cycle on.
static void announce_unmarked(sy_receiver *r, const sy_array_bench *bench) {
  const sy_adapter *adapter = bench->adapter;
  const int read_latency = sy_adapter_get(adapter, SY_SUMS, SY_KEY_READ_LATENCY);
  if (r->watching) {
    if (r->owed > 0 && r->announced < r->wanted) announce(r, bench->cycle);
  } else if (sy_adapter_reads_sums(adapter)) {
    if (r->reading) announce(r, bench->cycle + read_latency);
  } else if (sy_adapter_is_timed(adapter) || r->done_at >= 0) {
    while (is_owed(r, r->announced)) {
      const int64_t first = sy_adapter_is_timed(adapter)
                                ? r->owed_at[r->announced / r->group_beats] + r->latency
                                : r->done_at + read_latency;
      announce(r, first + r->announced % r->group_beats);
    }
  }
}

sy_status sy_receiver_sample(sy_receiver *r, sy_array_bench *bench, sy_error *error) {
  const sy_adapter *adapter = bench->adapter;
  // A `done` may stay high from the tile before, so it is its rise that counts.
  const bool done = sy_bench_read(bench, SY_ARRAY_SECTION, SY_KEY_DONE);
  if (done && !r->was_done && r->done_at < 0 && r->owed > 0)
    r->done_at = bench->last_progress = bench->cycle;
  r->was_done = done;
  if (sy_adapter_is_memory(adapter, SY_SUMS)) return receive_in_memory(r, bench, error);
  const sy_port *valid = sy_bench_port(bench, SY_SUMS, SY_KEY_VALID);
  if (valid->lanes > 1) return r->ready ? receive_by_lane(r, bench, error) : SY_OK;
  if (sy_adapter_get(adapter, SY_SUMS, SY_KEY_HOLD)) SY_TRY(check_hold(r, bench, error));
  if (!r->ready) return SY_OK;
  if (valid->shape == SY_PORT_ABSENT) {
    announce_unmarked(r, bench);
  } else {
    SY_TRY(announce_valid(r, bench, error));
  }
  for (int lane = 0; lane < r->framing.lanes; lane++) {
    const int beat = r->taken[lane], delay = sy_adapter_delay(adapter, SY_SUMS, lane);
    if (beat < r->announced && r->announced_at[beat] + delay == bench->cycle)
      take(r, bench, beat, lane);
  }
  return SY_OK;
}

void sy_receiver_drive(sy_receiver *r, sy_array_bench *bench) {
  const sy_adapter *adapter = bench->adapter;
  r->ready = !sy_adapter_has(adapter, SY_SUMS, SY_KEY_READY) || !r->stalls ||
             sy_random_next(&bench->random) % 3 != 0;
  // AXI-Stream lets a receiver wait for `valid`, so an array that waits for `ready` hangs here.
  if (r->stalls && sy_adapter_get(adapter, SY_SUMS, SY_KEY_HOLD) && r->announced == 0 &&
      sy_adapter_has(adapter, SY_SUMS, SY_KEY_READY)) {
    r->ready &= r->refused;
  }
  sy_bench_fill(bench, SY_SUMS, SY_KEY_READY, r->ready);
  if (!sy_adapter_reads_sums(adapter)) return;
  const int64_t lead = sy_adapter_get(adapter, SY_SUMS, SY_KEY_READ_LATENCY);
  const bool due = sy_adapter_has(adapter, SY_ARRAY_SECTION, SY_KEY_DONE)
                       ? r->done_at >= 0
                       : bench->cycle + lead >= r->owed_at[0] + r->latency;
  r->reading = due && is_owed(r, r->announced);
  sy_bench_fill(bench, SY_SUMS, SY_KEY_READ, r->reading);
  sy_bench_address(bench, SY_SUMS, &r->framing, r->reading ? r->announced : -1);
}

bool sy_receiver_waits(const sy_receiver *r, const sy_array_bench *bench, sy_error *what) {
  const sy_adapter *adapter = bench->adapter;
  if (sy_adapter_has(adapter, SY_ARRAY_SECTION, SY_KEY_DONE) && r->done_at < 0) {
    if (what)
      sy_fail(what, SY_ERROR_HARDWARE, "%s has not risen",
              name_of(bench, SY_ARRAY_SECTION, SY_KEY_DONE));
    return true;
  }
  for (int lane = 0; lane < r->framing.lanes; lane++) {
    if (r->taken[lane] >= r->wanted) continue;
    const bool is_column = !r->framing.by_column && r->framing.lanes == r->framing.width;
    if (what) {
      sy_fail(what, SY_ERROR_HARDWARE, "%s %d has given %d of %d sums",
              is_column ? "column" : "lane", lane, r->taken[lane], r->wanted);
    }
    return true;
  }
  return false;
}
