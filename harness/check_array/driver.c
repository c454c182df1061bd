#include "harness/check_array/driver.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/integers.h"

static const sy_port *port_of(const sy_driver *driver, sy_section section, sy_key key) {
  return &driver->setup.ports->at[section][key];
}

// Offers the weights or the activations of one tile at the ports, a beat at a time. Time is counted
// in slots. A slot holds a beat or a gap, and lasts until the array is ready. A skewed lane is some
// slots behind.
typedef struct {
  sy_section stream;
  const sy_array_tile *tile;  // NULL: nothing to send
  SY_ARRAY(int) slots;        // the beat, or -1
  int position;               // the slot of the earliest lane
} stream_sender;

// Replaces what the sender held.
static sy_status start_sending(stream_sender *sender, sy_driver *driver, const sy_array_tile *tile,
                               sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  const bool gaps = tile->stalls && sy_adapter_get(adapter, sender->stream, SY_KEY_GAPS) &&
                    sy_adapter_has(adapter, sender->stream, SY_KEY_VALID);
  sender->tile = tile;
  sender->position = 0;
  sender->slots.count = 0;
  const int beats = sender->stream == SY_ACTIVATIONS ? tile->m : sy_adapter_beats(adapter);
  for (int beat = 0; beat < beats;) {
    const bool gap = gaps && sy_random_next(&driver->random) % 3 == 0;
    const int slot = gap ? -1 : beat++;
    SY_TRY(SY_PUSH(&sender->slots, slot, error));
  }
  return SY_OK;
}

static bool has_sent(const stream_sender *sender, const sy_driver *driver) {
  const int spread = sy_adapter_spread(driver->setup.adapter, sender->stream);
  return !sender->tile || sender->position >= (int)sender->slots.count + spread;
}

static int beat_at(const stream_sender *sender, int delay) {
  const int slot = sender->position - delay;
  return slot >= 0 && slot < (int)sender->slots.count ? sender->slots.items[slot] : -1;
}

// The row or the column that a beat of weights is for.
static int weight_address(const sy_adapter *adapter, int beat) {
  const int load = sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_LOAD);
  const bool backward = load == SY_LOAD_BOTTOM_ROW_FIRST || load == SY_LOAD_RIGHT_COLUMN_FIRST;
  return backward ? sy_adapter_beats(adapter) - 1 - beat : beat;
}

static int64_t element(const stream_sender *sender, const sy_adapter *adapter, int beat, int lane) {
  const int rows = adapter->rows, cols = adapter->cols;
  if (sender->stream == SY_ACTIVATIONS) return sender->tile->activations[beat * rows + lane];
  const int64_t *weights = sender->tile->weights;
  switch (sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_LOAD)) {
    case SY_LOAD_ALL_BY_ROW:
      return weights[lane];
    case SY_LOAD_ALL_BY_COLUMN:
      return weights[lane % rows * cols + lane / rows];
    case SY_LOAD_TOP_ROW_FIRST:
    case SY_LOAD_BOTTOM_ROW_FIRST:
      return weights[weight_address(adapter, beat) * cols + lane];
    default:
      return weights[lane * cols + weight_address(adapter, beat)];
  }
}

// The place of a lane in its stream's ports.
static int lane_place(const sy_adapter *adapter, sy_section stream, int lane) {
  const bool reversed = sy_adapter_get(adapter, stream, SY_KEY_ORDER) == SY_ORDER_HIGH_FIRST;
  return reversed ? sy_adapter_lanes(adapter, stream) - 1 - lane : lane;
}

static void drive_address(sy_driver *driver, int beat) {
  const sy_adapter *adapter = driver->setup.adapter;
  const sy_port *port = port_of(driver, SY_WEIGHTS, SY_KEY_ADDRESS);
  const int address = beat < 0 ? -1 : weight_address(adapter, beat);
  if (sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_ADDRESS_CODE) == SY_ADDRESS_ONE_HOT) {
    for (int i = 0; i < port->lanes; i++) sy_port_write(port, i, i == address, driver->inputs);
  } else if (address >= 0) {
    sy_port_write(port, 0, (uint64_t)address, driver->inputs);
  }
}

// Before a cycle.
static void drive(const stream_sender *sender, sy_driver *driver) {
  const sy_adapter *adapter = driver->setup.adapter;
  const sy_section stream = sender->stream;
  const sy_port *data = port_of(driver, stream, SY_KEY_DATA);
  const sy_port *valid = port_of(driver, stream, SY_KEY_VALID);
  const bool has_valid = valid->shape != SY_PORT_ABSENT;
  const bool noise = has_valid && sy_adapter_get(adapter, stream, SY_KEY_IDLE) == SY_IDLE_RANDOM;
  const bool hold = stream == SY_WEIGHTS && !has_valid;
  for (int lane = 0; lane < data->lanes; lane++) {
    const int beat = beat_at(sender, sy_adapter_delay(adapter, stream, lane));
    const int place = lane_place(adapter, stream, lane);
    if (beat >= 0) {
      sy_port_write(data, place, (uint64_t)element(sender, adapter, beat, lane), driver->inputs);
    } else if (!hold) {
      sy_port_write(data, place, noise ? sy_random_next(&driver->random) : 0, driver->inputs);
    }
    if (valid->lanes > 1) sy_port_write(valid, place, beat >= 0, driver->inputs);
  }
  if (valid->lanes == 1) sy_port_write(valid, 0, beat_at(sender, 0) >= 0, driver->inputs);
  if (stream == SY_WEIGHTS) drive_address(driver, beat_at(sender, 0));
}

// After it. Returns the beat whose earliest lane the array took, or -1.
static int advance(stream_sender *sender, const sy_driver *driver) {
  if (has_sent(sender, driver)) return -1;
  const sy_port *ready = port_of(driver, sender->stream, SY_KEY_READY);
  const int beat = beat_at(sender, 0);
  if (beat >= 0 && ready->shape != SY_PORT_ABSENT && !sy_port_read(ready, 0, driver->outputs)) {
    return -1;
  }
  sender->position++;
  return beat;
}

// One tile on its way through the array.
typedef struct {
  sy_driver *driver;
  stream_sender weights, activations;
  bool stalls;
  bool watching;  // every cycle from the first activation on counts as a row of sums
  int wanted;     // rows of sums
  int entered, announced;
  int64_t *entered_at;    // by row of activations
  int64_t *announced_at;  // by row of sums: the cycle of its earliest lane
  int *taken;             // by column: rows of sums
  int64_t last_progress;
  sy_tile_result *result;
} passage;

static int timeout(const sy_adapter *adapter) {
  if (sy_adapter_has(adapter, SY_ARRAY_SECTION, SY_KEY_TIMEOUT)) {
    return sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_TIMEOUT);
  }
  return 64 + 8 * (adapter->rows + adapter->cols) +
         sy_adapter_get(adapter, SY_SUMS, SY_KEY_LATENCY);
}

static sy_status tick(sy_driver *driver, sy_error *error) {
  const uint64_t cycle = (uint64_t)driver->cycle;
  const bool record = cycle >= driver->setup.waves_from && cycle <= driver->setup.waves_to;
  const char *stop =
      driver->setup.functions->cycle(driver->model, driver->inputs, driver->outputs, record);
  if (!stop) return SY_OK;
  return sy_fail(error, SY_ERROR_HARDWARE, "the Verilog stopped in cycle %" PRId64 ": %s",
                 driver->cycle, stop);
}

static sy_status unexpected_sum(const passage *p, sy_error *error) {
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "%s announces sums in cycle %" PRId64 ", when no row of activations is in flight",
                 port_of(p->driver, SY_SUMS, SY_KEY_VALID)->pattern, p->driver->cycle);
}

static void announce(passage *p, int64_t cycle) {
  if (!p->watching) {
    const int latency = (int)(cycle - p->entered_at[p->announced]);
    if (latency < p->result->least_latency) p->result->least_latency = latency;
    if (latency > p->result->most_latency) p->result->most_latency = latency;
  }
  p->announced_at[p->announced++] = cycle;
}

static void take(passage *p, int column) {
  const sy_driver *driver = p->driver;
  const sy_adapter *adapter = driver->setup.adapter;
  const int at = p->taken[column]++ * adapter->cols + column;
  const uint64_t raw = sy_port_read(port_of(driver, SY_SUMS, SY_KEY_DATA),
                                    lane_place(adapter, SY_SUMS, column), driver->outputs);
  p->result->sums[at] = sy_adapter_wrap(adapter, SY_SUMS, raw);
  p->result->cycles[at] = driver->cycle;
  p->last_progress = driver->cycle;
}

static sy_status receive_by_column(passage *p, sy_error *error) {
  const sy_driver *driver = p->driver;
  const sy_adapter *adapter = driver->setup.adapter;
  for (int column = 0; column < adapter->cols; column++) {
    const int place = lane_place(adapter, SY_SUMS, column);
    if (!sy_port_read(port_of(driver, SY_SUMS, SY_KEY_VALID), place, driver->outputs)) continue;
    if (p->taken[column] == p->entered) return unexpected_sum(p, error);
    if (p->taken[column] == p->announced) announce(p, driver->cycle);
    take(p, column);
  }
  return SY_OK;
}

static sy_status receive(passage *p, sy_error *error) {
  const sy_driver *driver = p->driver;
  const sy_adapter *adapter = driver->setup.adapter;
  const sy_port *valid = port_of(driver, SY_SUMS, SY_KEY_VALID);
  if (valid->lanes > 1) return receive_by_column(p, error);
  if (p->watching) {
    if (p->entered > 0 && p->announced < p->wanted) announce(p, driver->cycle);
  } else if (valid->shape == SY_PORT_ABSENT) {
    if (p->announced < p->entered) announce(p, p->entered_at[p->announced] + driver->setup.latency);
  } else if (sy_port_read(valid, 0, driver->outputs)) {
    if (p->announced == p->entered) return unexpected_sum(p, error);
    announce(p, driver->cycle);
  }
  for (int column = 0; column < adapter->cols; column++) {
    const int row = p->taken[column], delay = sy_adapter_delay(adapter, SY_SUMS, column);
    if (row < p->announced && p->announced_at[row] + delay == driver->cycle) take(p, column);
  }
  return SY_OK;
}

static sy_status step(passage *p, sy_error *error) {
  sy_driver *driver = p->driver;
  const sy_port *ready_port = port_of(driver, SY_SUMS, SY_KEY_READY);
  const bool ready =
      ready_port->shape == SY_PORT_ABSENT || !p->stalls || sy_random_next(&driver->random) % 3 != 0;
  sy_port_write(ready_port, 0, ready, driver->inputs);
  drive(&p->weights, driver);
  drive(&p->activations, driver);
  SY_TRY(tick(driver, error));

  const int positions = p->weights.position + p->activations.position;
  advance(&p->weights, driver);
  if (advance(&p->activations, driver) >= 0) {
    if (p->entered == 0) p->result->first_in = driver->cycle;
    p->entered_at[p->entered++] = p->result->last_in = driver->cycle;
  }
  if (p->weights.position + p->activations.position > positions) p->last_progress = driver->cycle;
  if (ready) SY_TRY(receive(p, error));
  driver->cycle++;
  return SY_OK;
}

static sy_status pass_cycles(passage *p, int count, sy_error *error) {
  for (int i = 0; i < count; i++) SY_TRY(step(p, error));
  p->last_progress = p->driver->cycle;
  return SY_OK;
}

// Returns the first column that still owes sums, or -1.
static int late_column(const passage *p) {
  for (int column = 0; column < p->driver->setup.adapter->cols; column++) {
    if (p->taken[column] < p->wanted) return column;
  }
  return -1;
}

static sy_status step_or_time_out(passage *p, sy_error *error) {
  const sy_driver *driver = p->driver;
  const int limit = timeout(driver->setup.adapter);
  if (driver->cycle - p->last_progress <= limit) return step(p, error);
  if (!has_sent(&p->weights, driver)) {
    sy_fail(error, SY_ERROR_HARDWARE, "the array is not ready for weights");
  } else if (!has_sent(&p->activations, driver)) {
    sy_fail(error, SY_ERROR_HARDWARE, "the array is not ready for row %d of the activations",
            p->entered);
  } else {
    sy_fail(error, SY_ERROR_HARDWARE, "column %d has given %d of %d sums", late_column(p),
            p->taken[late_column(p)], p->wanted);
  }
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "a hang: %s, and nothing has moved for %d cycles since cycle %" PRId64,
                 error->message, limit, p->last_progress);
}

static sy_status load_weights(passage *p, const sy_array_tile *tile, sy_error *error) {
  sy_driver *driver = p->driver;
  const sy_adapter *adapter = driver->setup.adapter;
  if (!driver->preloaded) SY_TRY(start_sending(&p->weights, driver, tile, error));
  while (!has_sent(&p->weights, driver)) SY_TRY(step_or_time_out(p, error));
  if (sy_adapter_has(adapter, SY_WEIGHTS, SY_KEY_COMMIT)) {
    const sy_port *commit = port_of(driver, SY_WEIGHTS, SY_KEY_COMMIT);
    SY_TRY(pass_cycles(p, sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_COMMIT_DELAY), error));
    sy_port_write(commit, 0, 1, driver->inputs);
    SY_TRY(pass_cycles(p, 1, error));
    sy_port_write(commit, 0, 0, driver->inputs);
  }
  return pass_cycles(p, sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_SETTLE), error);
}

static sy_status pass_tile(passage *p, const sy_array_tile *tile, const sy_array_tile *next,
                           sy_error *error) {
  sy_driver *driver = p->driver;
  SY_TRY(load_weights(p, tile, error));
  SY_TRY(start_sending(&p->activations, driver, tile, error));
  driver->preloaded = next && sy_adapter_get(driver->setup.adapter, SY_WEIGHTS, SY_KEY_OVERLAP);
  if (driver->preloaded) SY_TRY(start_sending(&p->weights, driver, next, error));
  while (!has_sent(&p->weights, driver) || !has_sent(&p->activations, driver) ||
         late_column(p) >= 0) {
    SY_TRY(step_or_time_out(p, error));
  }
  return SY_OK;
}

// With no tile, it only lets the time-out pass. `watching` keeps the sums of that many cycles more.
static sy_status run_passage(sy_driver *driver, const sy_array_tile *tile,
                             const sy_array_tile *next, bool watching, sy_tile_result *result,
                             sy_arena *arena, sy_error *error) {
  const int limit = timeout(driver->setup.adapter);
  const int wanted = (tile ? tile->m : 0) + (watching ? limit : 0);
  const int64_t rows = wanted + 1, cols = driver->setup.adapter->cols;
  *result = (sy_tile_result){.start = driver->cycle, .least_latency = INT_MAX};
  result->sums = sy_arena_take(arena, rows * cols, sizeof(int64_t));
  result->cycles = sy_arena_take(arena, rows * cols, sizeof(int64_t));
  passage p = {.driver = driver,
               .weights.stream = SY_WEIGHTS,
               .activations.stream = SY_ACTIVATIONS,
               .stalls = tile && tile->stalls,
               .watching = watching,
               .wanted = wanted,
               .last_progress = driver->cycle,
               .result = result};
  p.entered_at = sy_arena_take(arena, rows, sizeof(int64_t));
  p.announced_at = sy_arena_take(arena, rows, sizeof(int64_t));
  p.taken = sy_arena_take(arena, cols, sizeof(int));
  SY_TRY(sy_arena_status(arena, error));
  const sy_status status = tile ? pass_tile(&p, tile, next, error) : pass_cycles(&p, limit, error);
  free(p.weights.slots.items);
  free(p.activations.slots.items);
  return status;
}

sy_status sy_driver_run(sy_driver *driver, const sy_array_tile *tile, const sy_array_tile *next,
                        sy_tile_result *result, sy_arena *arena, sy_error *error) {
  return run_passage(driver, tile, next, false, result, arena, error);
}

static int best_latency(const sy_adapter *adapter, const sy_array_tile *tile, const int64_t *seen) {
  const int count = tile->m * adapter->cols;
  int best = -1, most_right = (count - 1) / 4;
  for (int latency = 0; latency <= timeout(adapter); latency++) {
    int right = 0;
    for (int i = 0; i < count; i++) right += seen[latency * adapter->cols + i] == tile->expected[i];
    if (right <= most_right) continue;
    most_right = right;
    best = latency;
  }
  return best;
}

sy_status sy_find_latency(sy_driver_setup setup, int *latency, sy_error *error) {
  setup.waves = NULL;
  SY_AUTO_CLOSE(sy_driver) driver = {0};
  sy_array_tile tile;
  sy_tile_result result;
  SY_TRY(sy_driver_open(&driver, &setup, error));
  SY_TRY(sy_make_array_tile(setup.adapter, setup.seed, 0, &tile, &driver.arena, error));
  SY_TRY(run_passage(&driver, &tile, NULL, true, &result, &driver.arena, error));
  *latency = best_latency(setup.adapter, &tile, result.sums);
  return SY_OK;
}

static sy_status reset(sy_driver *driver, sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  const sy_port *port = port_of(driver, SY_ARRAY_SECTION, SY_KEY_RESET);
  const bool level = sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_RESET_LEVEL) == SY_RESET_HIGH;
  for (sy_section stream = 0; (int)stream < SY_STREAMS; stream++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      const sy_port *input = port_of(driver, stream, key);
      if (input->is_output) continue;
      for (int lane = 0; lane < input->lanes; lane++) sy_port_write(input, lane, 0, driver->inputs);
    }
  }
  sy_port_write(port, 0, level, driver->inputs);
  const int cycles = sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_RESET_CYCLES);
  for (; driver->cycle < cycles; driver->cycle++) SY_TRY(tick(driver, error));
  sy_port_write(port, 0, !level, driver->inputs);
  return SY_OK;
}

sy_status sy_driver_open(sy_driver *driver, const sy_driver_setup *setup, sy_error *error) {
  *driver = (sy_driver){.setup = *setup, .random = {setup->seed}};
  driver->inputs = sy_arena_take(&driver->arena, sy_ceil_div(setup->ports->input_bits, 32), 4);
  driver->outputs = sy_arena_take(&driver->arena, sy_ceil_div(setup->ports->output_bits, 32), 4);
  SY_TRY(sy_arena_status(&driver->arena, error));
  driver->model = setup->functions->open(setup->seed, setup->waves);
  if (driver->model) return reset(driver, error);
  if (setup->waves) return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s", setup->waves);
  return sy_out_of_memory(error);
}

void sy_driver_close(sy_driver *driver) {
  if (driver->model) driver->setup.functions->close(driver->model);
  sy_arena_free(&driver->arena);
}
