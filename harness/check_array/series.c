// Runs a series of tiles through an array, and compares each sum with golden's.
#include <inttypes.h>
#include <stdio.h>

#include "harness/check_array/check.h"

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
  *failure = sy_wrong_value("latency", stated, seen);
  return sy_fail(error, SY_ERROR_HARDWARE, "the latency is %d cycles, and %s:%d says %d", seen,
                 adapter->path, adapter->lines[SY_SUMS][SY_KEY_LATENCY], stated);
}

static void record(const sy_driver *driver, const sy_array_tile *tile, const sy_tile_result *result,
                   sy_series *series) {
  if (series->passed == 0) series->first_tile_end = driver->cycle;
  if (series->passed == SY_MEASURED_TILE) {
    series->least_latency = result->least_latency;
    series->most_latency = result->most_latency;
    series->rows_per_cycle = tile->m / (double)(result->last_in - result->first_in + 1);
    series->utilization = tile->m / (double)(driver->cycle - result->start);
  }
  series->sums += (int64_t)tile->m * driver->setup.adapter->cols;
  series->wrapped += tile->wrapped;
  series->passed++;
}

static sy_status run_tile(sy_driver *driver, bool last, sy_series *series, sy_arena *arena,
                          sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  sy_array_tile tile, next;
  SY_TRY(sy_make_array_tile(adapter, driver->setup.seed, series->passed, &tile, arena, error));
  SY_TRY(sy_make_array_tile(adapter, driver->setup.seed, series->passed + 1, &next, arena, error));
  sy_tile_result result, silence;
  series->last_tile_start = driver->cycle;
  sy_status status = sy_driver_run(driver, &tile, last ? NULL : &next, &result, arena, error);
  if (status == SY_OK) status = compare(adapter, &tile, &result, &series->failure, error);
  if (status == SY_OK && !tile.stalls) {
    status = check_latency(adapter, &result, &series->failure, error);
  }
  if (status == SY_OK && last) status = sy_driver_run(driver, NULL, NULL, &silence, arena, error);
  if (status == SY_OK) record(driver, &tile, &result, series);
  if (status != SY_ERROR_HARDWARE) return status;
  snprintf(series->failure.op, sizeof series->failure.op, "tile %d (%s%s)", series->passed,
           tile.name, tile.stalls ? ", with stalls" : "");
  return sy_fail(error, status, "%s: %s", series->failure.op, error->message);
}

sy_status sy_run_series(const sy_driver_setup *setup, int tiles, sy_series *series,
                        sy_error *error) {
  const sy_adapter *adapter = setup->adapter;
  *series = (sy_series){0};
  sy_status status = SY_OK;
  if (!sy_adapter_has(adapter, SY_SUMS, SY_KEY_VALID)) {
    status = sy_find_latency(*setup, &series->latency, error);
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
  while (status == SY_OK && series->passed < tiles) {
    sy_arena arena = {0};
    status = run_tile(&driver, series->passed + 1 == tiles, series, &arena, error);
    sy_arena_free(&arena);
  }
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
