#include "harness/check_array/bench/sender.h"

#include "base/integers.h"

void sy_sender_stop(sy_sender *sender) {
  sender->tile = NULL;
  sender->position = sender->taken = 0;
  sender->slots.count = 0;
}

sy_status sy_sender_start(sy_sender *sender, sy_array_bench *bench, const sy_array_tile *tile,
                          const sy_sender *leader, sy_error *error) {
  const sy_adapter *adapter = bench->adapter;
  sy_sender_stop(sender);
  sender->tile = tile;
  sender->framing = sy_adapter_framing(adapter, sender->stream, tile->length);
  if (sy_adapter_is_memory(adapter, sender->stream)) return SY_OK;
  const bool gaps =
      tile->stalls && sy_adapter_get(adapter, sender->stream, SY_KEY_GAPS) &&
      sy_adapter_has(adapter, sender->stream, SY_KEY_VALID) &&
      (!sy_adapter_is_in_step(adapter) || sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_GAPS));
  const bool prompt = sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_START_WHEN) == SY_START_WITH;
  for (int beat = 0; beat < sender->framing.beats;) {
    const bool gap =
        leader ? leader->slots.items[sender->slots.count] < 0
               : gaps && !(prompt && beat == 0) && sy_random_next(&bench->random) % 3 == 0;
    const int slot = gap ? -1 : beat++;
    SY_TRY(SY_PUSH(&sender->slots, slot, error));
  }
  return SY_OK;
}

bool sy_sender_is_done(const sy_sender *sender, const sy_array_bench *bench) {
  const int count = (int)sender->slots.count;
  return count == 0 ||
         sender->position >= count + sy_adapter_spread(bench->adapter, sender->stream);
}

static int beat_at(const sy_sender *sender, int delay) {
  const int slot = sender->position - delay;
  return slot >= 0 && slot < (int)sender->slots.count ? sender->slots.items[slot] : -1;
}

// A beat of -1 is idle.
static void drive_lane(const sy_sender *sender, sy_array_bench *bench, int beat, int lane,
                       bool noise) {
  uint64_t value = 0;
  if (beat >= 0) {
    const sy_array_tile *tile = sender->tile;
    const int64_t *matrix = sender->stream == SY_WEIGHTS ? tile->weights : tile->activations;
    value = (uint64_t)matrix[sy_framing_index(&sender->framing, beat, lane)];
  } else if (noise &&
             sy_adapter_get(bench->adapter, sender->stream, SY_KEY_IDLE) == SY_IDLE_RANDOM) {
    value = sy_random_next(&bench->random);
  }
  sy_port_write(sy_bench_port(bench, sender->stream, SY_KEY_DATA),
                sy_bench_place(bench, sender->stream, lane), value, bench->inputs);
}

// The address in the outputs, or -1 if the read is not enabled.
static int64_t address_read(const sy_sender *sender, const sy_array_bench *bench) {
  const bool enabled = !sy_adapter_has(bench->adapter, sender->stream, SY_KEY_VALID) ||
                       sy_bench_read(bench, sender->stream, SY_KEY_VALID);
  return enabled ? (int64_t)sy_bench_read(bench, sender->stream, SY_KEY_ADDRESS) : -1;
}

// Like an SRAM, it keeps its last word until the next read.
static void drive_memory(const sy_sender *sender, sy_array_bench *bench) {
  const int latency = sy_adapter_get(bench->adapter, sender->stream, SY_KEY_READ_LATENCY);
  const int64_t address =
      latency == 0 ? address_read(sender, bench) : sender->asked[bench->cycle % latency] - 1;
  const int lanes = sy_bench_port(bench, sender->stream, SY_KEY_DATA)->lanes;
  for (int lane = 0; address >= 0 && lane < lanes; lane++) {
    const int64_t beat = address - sy_adapter_delay(bench->adapter, sender->stream, lane);
    const bool held = sender->tile && beat >= 0 && beat < sender->framing.beats;
    drive_lane(sender, bench, held ? (int)beat : -1, lane, true);
  }
}

// Drives `valid`, or `last`, which is true only with the final beat.
static void drive_marks(const sy_sender *sender, sy_array_bench *bench, sy_key key) {
  const sy_port *port = sy_bench_port(bench, sender->stream, key);
  for (int lane = 0; lane < port->lanes; lane++) {
    const bool own = port->lanes > 1;
    const int beat =
        beat_at(sender, own ? sy_adapter_delay(bench->adapter, sender->stream, lane) : 0);
    const bool mark = beat >= 0 && (key == SY_KEY_VALID || beat == sender->framing.beats - 1);
    sy_port_write(port, own ? sy_bench_place(bench, sender->stream, lane) : 0, mark, bench->inputs);
  }
}

void sy_sender_drive(const sy_sender *sender, sy_array_bench *bench) {
  const sy_adapter *adapter = bench->adapter;
  const sy_section stream = sender->stream;
  if (sy_adapter_is_memory(adapter, stream)) {
    drive_memory(sender, bench);
    return;
  }
  const bool has_valid = sy_adapter_has(adapter, stream, SY_KEY_VALID) ||
                         sy_adapter_has(adapter, sender->handshake, SY_KEY_VALID);
  // Without a `valid`, an operand that does not stream stays at the port.
  const bool stays = sy_adapter_is_os(adapter) ? sender->framing.whole && sender->framing.beats == 1
                                               : stream == SY_WEIGHTS;
  const int lanes = sy_bench_port(bench, stream, SY_KEY_DATA)->lanes;
  for (int lane = 0; lane < lanes; lane++) {
    const int beat = beat_at(sender, sy_adapter_delay(adapter, stream, lane));
    if (beat >= 0 || has_valid || !stays) drive_lane(sender, bench, beat, lane, has_valid);
  }
  drive_marks(sender, bench, SY_KEY_VALID);
  drive_marks(sender, bench, SY_KEY_LAST);
  sy_bench_address(bench, stream, &sender->framing, beat_at(sender, 0));
}

static void count_taken(sy_sender *sender, sy_array_bench *bench, int beats) {
  if (sender->taken == 0) sender->first_at = bench->cycle;
  sender->taken = beats;
  sender->last_at = bench->last_progress = bench->cycle;
}

void sy_sender_advance(sy_sender *sender, sy_array_bench *bench) {
  const sy_adapter *adapter = bench->adapter;
  if (sy_adapter_is_memory(adapter, sender->stream)) {
    const int latency = sy_adapter_get(adapter, sender->stream, SY_KEY_READ_LATENCY);
    const int64_t address = address_read(sender, bench);
    sender->asked[bench->cycle % sy_max(latency, 1)] = address + 1;
    // The address may rest anywhere before the tile starts, so only reads in order count.
    if (sender->tile && address == sender->taken && address < sender->framing.beats) {
      count_taken(sender, bench, sender->taken + 1);
    }
    return;
  }
  if (sy_sender_is_done(sender, bench)) return;
  const int beat = beat_at(sender, 0);
  const bool waits = sy_adapter_has(adapter, sender->handshake, SY_KEY_READY) &&
                     !sy_bench_read(bench, sender->handshake, SY_KEY_READY);
  if (beat >= 0 && waits) return;
  if (beat >= 0) count_taken(sender, bench, beat + 1);
  sender->position++;
  bench->last_progress = bench->cycle;
}
