// Runs a series of tiles through an array, and compares each sum with golden's.
#include "harness/check_array/series.h"

#include <inttypes.h>
#include <stdio.h>

static sy_status find_latency(const sy_driver_setup *setup, int *latency, sy_error *error) {
  sy_driver_setup quiet = *setup;
  quiet.waves = NULL;
  sy_driver driver;
  sy_array_tile tile = {0};
  sy_status status = sy_driver_open(&driver, &quiet, error);
  if (status == SY_OK) status = sy_make_array_tile(setup->adapter, setup->seed, 0, &tile, error);
  if (status == SY_OK) status = sy_driver_find_latency(&driver, &tile, latency, error);
  sy_array_tile_free(&tile);
  sy_driver_close(&driver);
  return status;
}

static sy_status compare(const sy_adapter *adapter, const sy_array_tile *tile,
                         const sy_tile_result *result, sy_failure *failure, sy_error *error) {
  const int count = tile->m * adapter->cols;
  int first = -1, wrong = 0;
  for (int i = 0; i < count; i++) {
    if (result->sums[i] == tile->expected[i]) continue;
    if (wrong++ == 0 || result->cycles[i] < result->cycles[first]) first = i;
  }
  if (wrong == 0) return SY_OK;
  *failure = (sy_failure){.kind = "mismatch",
                          .tensor = "sums",
                          .row = first / adapter->cols,
                          .col = first % adapter->cols,
                          .has_cycle = true,
                          .has_values = true,
                          .cycle = (uint64_t)result->cycles[first],
                          .expected = tile->expected[first],
                          .actual = result->sums[first]};
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "%d of %d sums are wrong. The first is for row %" PRId64
                 " of the activations, in column %" PRId64 " and cycle %" PRIu64
                 ": expected %" PRId64 ", got %" PRId64,
                 wrong, count, failure->row, failure->col, failure->cycle, failure->expected,
                 failure->actual);
}

static sy_status check_latency(const sy_adapter *adapter, const sy_tile_result *result,
                               sy_failure *failure, sy_error *error) {
  if (!sy_adapter_has(adapter, SY_SUMS, SY_KEY_LATENCY)) return SY_OK;
  const int stated = sy_adapter_get(adapter, SY_SUMS, SY_KEY_LATENCY);
  const int seen = result->least_latency != stated ? result->least_latency : result->most_latency;
  if (seen == stated) return SY_OK;
  *failure =
      (sy_failure){.kind = "latency", .has_values = true, .expected = stated, .actual = seen};
  return sy_fail(error, SY_ERROR_HARDWARE, "the latency is %d cycles, and %s:%d says %d", seen,
                 adapter->path, adapter->lines[SY_SUMS][SY_KEY_LATENCY], stated);
}

static void record(const sy_driver *driver, const sy_array_tile *tile, const sy_tile_result *result,
                   sy_series *series) {
  if (series->passed == 0) series->first_tile_end = driver->cycle;
  if (series->passed == SY_MEASURED_TILE) {
    series->measured.m = tile->m;
    series->measured.least_latency = result->least_latency;
    series->measured.most_latency = result->most_latency;
    series->measured.cycles = driver->cycle - result->start;
    series->measured.streaming_cycles = result->last_in - result->first_in + 1;
  }
  series->sums += (int64_t)tile->m * driver->setup.adapter->cols;
  series->wrapped += tile->wrapped;
  series->passed++;
}

static sy_status run_tile(sy_driver *driver, const sy_array_tile *tile, const sy_array_tile *next,
                          sy_series *series, sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  sy_tile_result result;
  series->last_tile_start = driver->cycle;
  sy_status status = sy_driver_run(driver, tile, next, &result, error);
  if (status == SY_OK) status = compare(adapter, tile, &result, &series->failure, error);
  if (status == SY_OK && !tile->stalls) {
    status = check_latency(adapter, &result, &series->failure, error);
  }
  if (status == SY_OK && !next) status = sy_driver_finish(driver, error);
  if (status == SY_OK) record(driver, tile, &result, series);
  sy_tile_result_free(&result);
  if (status != SY_ERROR_HARDWARE) return status;
  snprintf(series->failure.op, sizeof series->failure.op, "tile %d (%s%s)", series->passed,
           tile->name, tile->stalls ? ", with stalls" : "");
  return sy_fail(error, status, "%s: %s", series->failure.op, error->message);
}

static sy_status run_tiles(sy_driver *driver, int tiles, sy_series *series, sy_error *error) {
  const sy_driver_setup *setup = &driver->setup;
  sy_array_tile tile, next;
  sy_status status = sy_make_array_tile(setup->adapter, setup->seed, 0, &tile, error);
  for (int i = 1; status == SY_OK && i <= tiles; i++) {
    status = sy_make_array_tile(setup->adapter, setup->seed, i, &next, error);
    if (status == SY_OK) status = run_tile(driver, &tile, i < tiles ? &next : NULL, series, error);
    sy_array_tile_free(&tile);
    tile = next;
  }
  sy_array_tile_free(&tile);
  return status;
}

sy_status sy_run_series(const sy_driver_setup *setup, int tiles, sy_series *series,
                        sy_error *error) {
  const sy_adapter *adapter = setup->adapter;
  *series = (sy_series){0};
  sy_status status = SY_OK;
  if (!sy_adapter_has(adapter, SY_SUMS, SY_KEY_VALID)) {
    status = find_latency(setup, &series->latency, error);
  }
  const bool stated = sy_adapter_has(adapter, SY_SUMS, SY_KEY_LATENCY);
  const bool unknown = series->latency < 0 && !stated;
  if (series->latency < 0 && stated) {
    series->latency = sy_adapter_get(adapter, SY_SUMS, SY_KEY_LATENCY);
  }
  sy_driver_setup timed = *setup;
  timed.latency = unknown ? 2 * (adapter->rows + adapter->cols) : series->latency;
  sy_driver driver = {0};
  // After a failed search the same fault comes again here, with its tile and its waves.
  if (status != SY_ERROR_ENVIRONMENT) status = sy_driver_open(&driver, &timed, error);
  if (status == SY_OK) status = run_tiles(&driver, tiles, series, error);
  series->cycles = driver.cycle;
  sy_driver_close(&driver);
  if (status != SY_ERROR_HARDWARE) return status;
  if (unknown) {
    series->failure = (sy_failure){.kind = "mismatch"};
    return sy_fail(error, status,
                   "at no latency are even a quarter of the first tile's sums right");
  }
  if (!series->failure.kind) {
    series->failure.kind = "protocol";
    series->failure.has_cycle = true;
    series->failure.cycle = (uint64_t)series->cycles;
  }
  return status;
}
