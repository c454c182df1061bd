// Feeds tiles to an array cycle by cycle, and collects the sums.
#include "harness/check_array/driver.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/integers.h"
#include "harness/check_array/sender.h"

// One tile on its way through the array.
typedef struct {
  sy_driver *driver;
  sy_sender weights, activations;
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

static const sy_port *port_of(const sy_driver *driver, sy_section section, sy_key key) {
  return &driver->setup.ports->at[section][key];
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
                                    sy_lane_place(adapter, SY_SUMS, column), driver->outputs);
  p->result->sums[at] = sy_adapter_wrap(adapter, SY_SUMS, raw);
  p->result->cycles[at] = driver->cycle;
  p->last_progress = driver->cycle;
}

static sy_status receive_by_column(passage *p, sy_error *error) {
  const sy_driver *driver = p->driver;
  const sy_adapter *adapter = driver->setup.adapter;
  for (int column = 0; column < adapter->cols; column++) {
    const int place = sy_lane_place(adapter, SY_SUMS, column);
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
  sy_sender_drive(&p->weights, driver);
  sy_sender_drive(&p->activations, driver);
  SY_TRY(tick(driver, error));

  const int positions = p->weights.position + p->activations.position;
  sy_sender_advance(&p->weights, driver);
  if (sy_sender_advance(&p->activations, driver) >= 0) {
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
  if (!sy_sender_done(&p->weights, driver)) {
    sy_fail(error, SY_ERROR_HARDWARE, "the array is not ready for weights");
  } else if (!sy_sender_done(&p->activations, driver)) {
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
  if (!driver->preloaded) SY_TRY(sy_sender_start(&p->weights, driver, tile, error));
  while (!sy_sender_done(&p->weights, driver)) SY_TRY(step_or_time_out(p, error));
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
  SY_TRY(sy_sender_start(&p->activations, driver, tile, error));
  driver->preloaded = next && sy_adapter_get(driver->setup.adapter, SY_WEIGHTS, SY_KEY_OVERLAP);
  if (driver->preloaded) SY_TRY(sy_sender_start(&p->weights, driver, next, error));
  while (!sy_sender_done(&p->weights, driver) || !sy_sender_done(&p->activations, driver) ||
         late_column(p) >= 0) {
    SY_TRY(step_or_time_out(p, error));
  }
  return SY_OK;
}

// Close the passage whatever the status.
static sy_status open_passage(passage *p, sy_driver *driver, int wanted, sy_tile_result *result,
                              sy_error *error) {
  const size_t rows = (size_t)wanted + 1, cols = (size_t)driver->setup.adapter->cols;
  *result = (sy_tile_result){.sums = calloc(rows * cols, sizeof(int64_t)),
                             .cycles = calloc(rows * cols, sizeof(int64_t)),
                             .start = driver->cycle,
                             .least_latency = INT_MAX};
  *p = (passage){.driver = driver,
                 .weights.stream = SY_WEIGHTS,
                 .activations.stream = SY_ACTIVATIONS,
                 .wanted = wanted,
                 .entered_at = calloc(rows, sizeof(int64_t)),
                 .announced_at = calloc(rows, sizeof(int64_t)),
                 .taken = calloc(cols, sizeof(int)),
                 .last_progress = driver->cycle,
                 .result = result};
  if (result->sums && result->cycles && p->entered_at && p->announced_at && p->taken) return SY_OK;
  sy_out_of_memory(error);
  return SY_ERROR_ENVIRONMENT;
}

static void close_passage(passage *p) {
  sy_sender_free(&p->weights);
  sy_sender_free(&p->activations);
  free(p->entered_at);
  free(p->announced_at);
  free(p->taken);
}

void sy_tile_result_free(sy_tile_result *result) {
  free(result->sums);
  free(result->cycles);
  *result = (sy_tile_result){0};
}

sy_status sy_driver_run(sy_driver *driver, const sy_array_tile *tile, const sy_array_tile *next,
                        sy_tile_result *result, sy_error *error) {
  passage p;
  sy_status status = open_passage(&p, driver, tile->m, result, error);
  p.stalls = tile->stalls;
  if (status == SY_OK) status = pass_tile(&p, tile, next, error);
  close_passage(&p);
  return status;
}

sy_status sy_driver_finish(sy_driver *driver, sy_error *error) {
  passage p;
  sy_tile_result result;
  sy_status status = open_passage(&p, driver, 0, &result, error);
  if (status == SY_OK) status = pass_cycles(&p, timeout(driver->setup.adapter), error);
  close_passage(&p);
  sy_tile_result_free(&result);
  return status;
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

sy_status sy_driver_find_latency(sy_driver *driver, const sy_array_tile *tile, int *latency,
                                 sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  passage p;
  sy_tile_result result;
  sy_status status = open_passage(&p, driver, tile->m + timeout(adapter), &result, error);
  p.watching = true;
  if (status == SY_OK) status = pass_tile(&p, tile, NULL, error);
  if (status == SY_OK) *latency = best_latency(adapter, tile, result.sums);
  close_passage(&p);
  sy_tile_result_free(&result);
  return status;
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
  *driver = (sy_driver){
      .setup = *setup,
      .inputs = calloc((size_t)sy_ceil_div(setup->ports->input_bits, 32), sizeof(uint32_t)),
      .outputs = calloc((size_t)sy_ceil_div(setup->ports->output_bits, 32), sizeof(uint32_t)),
      .random = {setup->seed}};
  if (!driver->inputs || !driver->outputs) return sy_out_of_memory(error);
  driver->model = setup->functions->open(setup->seed, setup->waves);
  if (driver->model) return reset(driver, error);
  if (setup->waves) return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s", setup->waves);
  return sy_out_of_memory(error);
}

void sy_driver_close(sy_driver *driver) {
  if (driver->model) driver->setup.functions->close(driver->model);
  free(driver->inputs);
  free(driver->outputs);
  *driver = (sy_driver){0};
}
