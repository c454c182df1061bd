// Runs a series of tiles through an array, and compares each sum with golden's.
#include <inttypes.h>
#include <stdio.h>

#include "harness/check_array/bench/misreadings.h"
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
  if (series->passed == 0) series->first_tile_end = driver->bench.cycle;
  if (series->passed == SY_MEASURED_TILE) {
    series->least_latency = result->least_latency;
    series->most_latency = result->most_latency;
    series->rows_per_cycle = tile->length / (double)result->entry_cycles;
    series->utilization = tile->length / (double)(driver->bench.cycle - result->start);
  }
  series->sums += (int64_t)tile->m * driver->setup.adapter->cols;
  series->wrapped += tile->wrapped;
  series->passed++;
}

static sy_status explain(const sy_driver *driver, const sy_array_tile *tile, const int64_t *sums,
                         sy_series *series, sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  SY_AUTO(sy_arena) arena = {0};
  sy_array_tile previous;
  const bool first = series->passed == 0;
  if (!first)
    SY_TRY(sy_make_array_tile(adapter, driver->setup.seed, series->passed - 1, &previous, &arena,
                              error));
  return sy_explain_sums(adapter, tile, first ? NULL : &previous, sums, series->explanation,
                         sizeof series->explanation, error);
}

static sy_status run_tile(sy_driver *driver, bool last, sy_series *series, sy_arena *arena,
                          sy_error *error) {
  const sy_adapter *adapter = driver->setup.adapter;
  sy_array_tile tile, next;
  SY_TRY(sy_make_array_tile(adapter, driver->setup.seed, series->passed, &tile, arena, error));
  SY_TRY(sy_make_array_tile(adapter, driver->setup.seed, series->passed + 1, &next, arena, error));
  sy_tile_result result, silence;
  series->last_tile_start = driver->bench.cycle;
  // The measured tile has the array to itself, but for weights that load ahead.
  const bool alone = last || (sy_adapter_is_os(adapter) && series->passed <= SY_MEASURED_TILE);
  sy_status status = sy_driver_run(driver, &tile, alone ? NULL : &next, &result, arena, error);
  if (status == SY_OK) status = compare(adapter, &tile, &result, &series->failure, error);
  if (series->failure.kind) SY_TRY(explain(driver, &tile, result.sums, series, error));
  if (status == SY_OK && !tile.stalls && !result.overlapped) {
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
  *series = (sy_series){.latency = sy_adapter_drain(adapter)};
  sy_status status = SY_OK;
  bool fits = false;
  const bool timed = sy_adapter_is_timed(adapter);
  if (timed) status = sy_find_latency(*setup, &series->latency, &fits, error);
  const bool stated = sy_adapter_has(adapter, SY_SUMS, SY_KEY_LATENCY);
  const bool unknown = timed && status == SY_OK && !fits && !stated;
  if (!fits && stated) series->latency = sy_adapter_get(adapter, SY_SUMS, SY_KEY_LATENCY);
  sy_driver_setup settled = *setup;
  settled.latency = series->latency;
  sy_driver driver = {0};
  // After a failed search the same fault comes again here, with its tile and its waves.
  if (status != SY_ERROR_ENVIRONMENT) status = sy_driver_open(&driver, &settled, error);
  while (status == SY_OK && series->passed < tiles) {
    sy_arena arena = {0};
    status = run_tile(&driver, series->passed + 1 == tiles, series, &arena, error);
    sy_arena_free(&arena);
  }
  series->cycles = driver.bench.cycle;
  sy_driver_close(&driver);
  if (status != SY_ERROR_HARDWARE) return status;
  if (unknown && series->failure.kind) {
    sy_fail(error, status,
            "at no latency are even a quarter of a tile's sums right. At %d cycles, %s",
            settled.latency, error->message);
  }
  if (!series->failure.kind) {
    series->failure.kind = "protocol";
    series->failure.has_cycle = true;
    series->failure.cycle = (uint64_t)series->cycles;
  }
  return status;
}
