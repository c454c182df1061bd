#include "harness/check_array/bench/driver.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/integers.h"
#include "harness/check_array/bench/misreadings.h"
#include "harness/check_array/bench/receiver.h"

// One tile on its way through the array.
typedef struct {
  sy_driver *driver;
  sy_receiver receiver;
  bool closing;   // no pulse is to come, but for one that is being driven
  bool starting;  // `start` is high for this cycle only
  int limit;      // the cycles without progress that count as a hang
  sy_tile_result *result;
} passage;

static int array_setting(const sy_adapter *adapter, sy_key key) {
  return sy_adapter_get(adapter, SY_ARRAY_SECTION, key);
}

static int timeout(const sy_adapter *adapter, int length) {
  if (sy_adapter_has(adapter, SY_ARRAY_SECTION, SY_KEY_TIMEOUT))
    return array_setting(adapter, SY_KEY_TIMEOUT);
  // An array with buffers may do a whole tile's work unseen.
  const int unseen = sy_adapter_is_rowwise(adapter) ? 0 : length;
  return 64 + 8 * (adapter->rows + adapter->cols + unseen) +
         sy_adapter_get(adapter, SY_SUMS, SY_KEY_LATENCY);
}

static sy_status tick(sy_driver *driver, sy_error *error) {
  const sy_array_bench *bench = &driver->bench;
  const uint64_t cycle = (uint64_t)bench->cycle;
  const bool record = cycle >= driver->setup.waves_from && cycle <= driver->setup.waves_to;
  const char *stop =
      driver->setup.functions->cycle(driver->model, bench->inputs, bench->outputs, record);
  if (!stop) return SY_OK;
  return sy_fail(error, SY_ERROR_HARDWARE, "the Verilog stopped in cycle %" PRId64 ": %s",
                 bench->cycle, stop);
}

static void drive_operands(sy_driver *driver) {
  sy_array_bench *bench = &driver->bench;
  for (sy_section stream = SY_WEIGHTS; stream <= SY_ACTIVATIONS; stream++) {
    if (!sy_adapter_is_memory(bench->adapter, stream)) continue;
    if (sy_adapter_get(bench->adapter, stream, SY_KEY_READ_LATENCY) > 0) continue;
    driver->setup.functions->peek(driver->model, bench->inputs, bench->outputs);
  }
  // They may share ports, so the one that has something to send drives last.
  const bool weights_last = sy_sender_is_done(&driver->activations, bench);
  sy_sender_drive(weights_last ? &driver->activations : &driver->weights, bench);
  sy_sender_drive(weights_last ? &driver->weights : &driver->activations, bench);
}

static bool is_taken(const sy_sender *sender) {
  return sender->tile && (sender->slots.count == 0 || sender->taken == sender->framing.beats);
}

// Tells the receiver of sums that have become due.
static void expect_sums(passage *p) {
  const sy_driver *driver = p->driver;
  const sy_sender *activations = &driver->activations, *weights = &driver->weights;
  if (sy_adapter_is_rowwise(driver->bench.adapter)) {
    const sy_framing *framing = &activations->framing;
    if (activations->tile &&
        activations->taken * framing->lanes / framing->line > p->receiver.owed) {
      sy_receiver_expect(&p->receiver, driver->bench.cycle);
    }
  } else if (p->closing && p->receiver.owed == 0 && is_taken(activations) &&
             (is_taken(weights) || !sy_adapter_is_os(driver->bench.adapter))) {
    sy_receiver_expect(&p->receiver, driver->bench.cycle);
  }
}

static sy_status step(passage *p, sy_error *error) {
  sy_driver *driver = p->driver;
  sy_array_bench *bench = &driver->bench;
  sy_receiver_drive(&p->receiver, bench);
  drive_operands(driver);
  SY_TRY(tick(driver, error));
  if (p->starting) sy_bench_fill(bench, SY_ARRAY_SECTION, SY_KEY_START, 0);
  p->starting = false;
  sy_sender_advance(&driver->weights, bench);
  sy_sender_advance(&driver->activations, bench);
  expect_sums(p);
  SY_TRY(sy_receiver_sample(&p->receiver, bench, error));
  bench->cycle++;
  return SY_OK;
}

static sy_status pass_cycles(passage *p, int count, sy_error *error) {
  for (int i = 0; i < count; i++) SY_TRY(step(p, error));
  p->driver->bench.last_progress = p->driver->bench.cycle;
  return SY_OK;
}

static sy_status pulse(passage *p, sy_section section, sy_key key, sy_error *error) {
  sy_array_bench *bench = &p->driver->bench;
  if (!sy_adapter_has(bench->adapter, section, key)) return SY_OK;
  sy_bench_fill(bench, section, key, 1);
  SY_TRY(pass_cycles(p, 1, error));
  sy_bench_fill(bench, section, key, 0);
  return SY_OK;
}

static sy_status step_or_time_out(passage *p, sy_error *error) {
  const sy_driver *driver = p->driver;
  const sy_array_bench *bench = &driver->bench;
  const int limit = p->limit;
  if (bench->cycle - bench->last_progress <= limit) return step(p, error);
  if (!sy_sender_is_done(&driver->weights, bench)) {
    sy_fail(error, SY_ERROR_HARDWARE, "the array is not ready for weights");
  } else if (!sy_sender_is_done(&driver->activations, bench)) {
    sy_fail(error, SY_ERROR_HARDWARE, "the array is not ready for %s %d of the activations",
            sy_adapter_is_os(bench->adapter) ? "beat" : "row", driver->activations.taken);
  } else {
    sy_receiver_waits(&p->receiver, bench, error);
  }
  return sy_fail(error, SY_ERROR_HARDWARE,
                 "a hang: %s, and nothing has moved for %d cycles since cycle %" PRId64,
                 error->message, limit, bench->last_progress);
}

static sy_status finish_sending(passage *p, sy_error *error) {
  const sy_driver *driver = p->driver;
  while (!sy_sender_is_done(&driver->weights, &driver->bench) ||
         !sy_sender_is_done(&driver->activations, &driver->bench)) {
    SY_TRY(step_or_time_out(p, error));
  }
  return SY_OK;
}

// `closes` if nothing but the sums will follow it.
static sy_status commit(passage *p, bool closes, sy_error *error) {
  const sy_adapter *adapter = p->driver->bench.adapter;
  if (sy_adapter_has(adapter, SY_WEIGHTS, SY_KEY_COMMIT)) {
    SY_TRY(pass_cycles(p, sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_COMMIT_DELAY), error));
  }
  p->closing |= closes;
  SY_TRY(pulse(p, SY_WEIGHTS, SY_KEY_COMMIT, error));
  return pass_cycles(p, sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_SETTLE), error);
}

static sy_status begin(sy_sender *sender, sy_driver *driver, const sy_array_tile *tile,
                       sy_error *error) {
  if (sender->tile) return SY_OK;  // as a memory, or under the tile before
  const bool follows = sender->stream == SY_WEIGHTS && sy_adapter_is_in_step(driver->bench.adapter);
  return sy_sender_start(sender, &driver->bench, tile, follows ? &driver->activations : NULL,
                         error);
}

// What comes before the operands stream: the pause, the clear, and weights that stay.
static sy_status prepare(passage *p, const sy_array_tile *tile, sy_error *error) {
  sy_driver *driver = p->driver;
  const sy_adapter *adapter = driver->bench.adapter;
  sy_sender *senders[] = {&driver->weights, &driver->activations};
  for (size_t i = 0; i < SY_LENGTH(senders); i++) {
    if (senders[i]->tile) senders[i]->tile = tile;  // the caller's copy of `next` is gone
    if (sy_adapter_is_memory(adapter, senders[i]->stream))
      SY_TRY(begin(senders[i], driver, tile, error));
  }
  sy_bench_fill(&driver->bench, SY_ARRAY_SECTION, SY_KEY_LENGTH_PORT, (uint64_t)tile->length);
  SY_TRY(pass_cycles(p, array_setting(adapter, SY_KEY_PAUSE), error));
  SY_TRY(pulse(p, SY_ARRAY_SECTION, SY_KEY_CLEAR, error));
  if (sy_adapter_is_os(adapter)) return SY_OK;
  SY_TRY(begin(&driver->weights, driver, tile, error));
  SY_TRY(finish_sending(p, error));
  return commit(p, false, error);
}

static sy_status stream(passage *p, const sy_array_tile *tile, const sy_array_tile *next,
                        sy_error *error) {
  sy_driver *driver = p->driver;
  const sy_adapter *adapter = driver->bench.adapter;
  const int first = array_setting(adapter, SY_KEY_FIRST);
  if (first != SY_FIRST_BOTH) {
    SY_TRY(begin(first == SY_FIRST_WEIGHTS ? &driver->weights : &driver->activations, driver, tile,
                 error));
    SY_TRY(finish_sending(p, error));
  }
  SY_TRY(begin(&driver->activations, driver, tile, error));
  SY_TRY(begin(&driver->weights, driver, tile, error));
  if (next && !sy_adapter_is_os(adapter))
    SY_TRY(sy_sender_start(&driver->weights, &driver->bench, next, NULL, error));
  return finish_sending(p, error);
}

// Waits for the sums. An output-stationary array takes the next tile meanwhile, if there is one.
static sy_status drain(passage *p, const sy_array_tile *next, sy_error *error) {
  sy_driver *driver = p->driver;
  sy_sender *activations = &driver->activations;
  const bool follows = next && sy_adapter_is_os(driver->bench.adapter);
  if (follows) {
    expect_sums(p);  // if the whole tile went in under the one before
    sy_sender_stop(&driver->weights);
    sy_sender_stop(activations);
    SY_TRY(begin(activations, driver, next, error));
    SY_TRY(begin(&driver->weights, driver, next, error));
  }
  while (sy_receiver_waits(&p->receiver, &driver->bench, NULL)) SY_TRY(step_or_time_out(p, error));
  sy_bench_fill(&driver->bench, SY_ARRAY_SECTION, SY_KEY_START, 0);
  if (follows) return SY_OK;
  p->result->entry_cycles = activations->last_at - activations->first_at + 1;
  sy_sender_stop(activations);
  if (!next) sy_sender_stop(&driver->weights);
  return SY_OK;
}

static sy_status pass_tile(passage *p, const sy_array_tile *tile, const sy_array_tile *next,
                           sy_error *error) {
  sy_driver *driver = p->driver;
  sy_array_bench *bench = &driver->bench;
  const sy_adapter *adapter = bench->adapter;
  const bool os = sy_adapter_is_os(adapter),
             commits = os && sy_adapter_has(adapter, SY_WEIGHTS, SY_KEY_COMMIT);
  const int when = array_setting(adapter, SY_KEY_START_WHEN);
  if (!sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_OVERLAP)) next = NULL;
  p->result->overlapped = driver->activations.tile != NULL;
  SY_TRY(prepare(p, tile, error));

  p->closing = !commits && when != SY_START_AFTER;
  if (when == SY_START_BEFORE) SY_TRY(pulse(p, SY_ARRAY_SECTION, SY_KEY_START, error));
  p->starting = when == SY_START_WITH;
  sy_bench_fill(bench, SY_ARRAY_SECTION, SY_KEY_START, p->starting || when == SY_START_UNTIL_DONE);
  SY_TRY(stream(p, tile, next, error));
  if (os) SY_TRY(commit(p, when != SY_START_AFTER, error));
  p->closing = true;
  if (when == SY_START_AFTER) SY_TRY(pulse(p, SY_ARRAY_SECTION, SY_KEY_START, error));

  return drain(p, next, error);
}

// With no tile, it only lets the time-out pass. `watching` keeps the beats of that many cycles
// more.
static sy_status run_passage(passage *p, const sy_array_tile *tile, const sy_array_tile *next,
                             bool watching, sy_arena *arena, sy_error *error) {
  sy_array_bench *bench = &p->driver->bench;
  const int limit = p->limit = timeout(bench->adapter, tile ? tile->length : 1);
  *p->result = (sy_tile_result){.start = bench->cycle};
  bench->last_progress = bench->cycle;
  const int spacing =
      tile ? sy_adapter_framing(bench->adapter, SY_ACTIVATIONS, tile->length).beats : 0;
  SY_TRY(sy_receiver_open(&p->receiver, bench, tile, watching ? limit + spacing : 0, arena, error));
  p->receiver.latency = p->driver->setup.latency;
  return tile ? pass_tile(p, tile, next, error) : pass_cycles(p, limit, error);
}

sy_status sy_driver_run(sy_driver *driver, const sy_array_tile *tile, const sy_array_tile *next,
                        sy_tile_result *result, sy_arena *arena, sy_error *error) {
  passage p = {.driver = driver, .result = result};
  SY_TRY(run_passage(&p, tile, next, false, arena, error));
  const sy_receiver *receiver = &p.receiver;
  const int count = receiver->wanted * receiver->framing.lanes;
  result->sums = sy_arena_take(arena, count + 1, sizeof(int64_t));
  result->cycles = sy_arena_take(arena, count + 1, sizeof(int64_t));
  SY_TRY(sy_arena_status(arena, error));
  for (int i = 0; i < count; i++) {
    const int at = sy_framing_index(&receiver->framing, i / receiver->framing.lanes,
                                    i % receiver->framing.lanes);
    result->sums[at] = receiver->sums[i];
    result->cycles[at] = receiver->cycles[i];
  }
  result->most_latency = receiver->most_latency;
  result->least_latency = (int)sy_min(receiver->least_latency, receiver->most_latency);
  return SY_OK;
}

// Raises `*most_right` if more of the watched sums equal `sums` at some latency, and returns that.
// Without `sums`, any value but 0 counts.
static int best_latency(const sy_receiver *seen, int limit, const int64_t *sums, int *most_right) {
  const sy_framing *framing = &seen->framing;
  int best = -1;
  for (int latency = 0; latency <= limit; latency++) {
    int right = 0;
    for (int beat = 0; beat < framing->beats; beat++) {
      const int64_t at = seen->owed_at[beat / seen->group_beats] - seen->owed_at[0] + latency +
                         beat % seen->group_beats;
      for (int lane = 0; at < seen->wanted && lane < framing->lanes; lane++) {
        const int64_t sum = seen->sums[at * framing->lanes + lane];
        right += sums ? sum == sums[sy_framing_index(framing, beat, lane)] : sum != 0;
      }
    }
    if (right <= *most_right) continue;
    *most_right = right;
    best = latency;
  }
  return best;
}

sy_status sy_find_latency(sy_driver_setup setup, int *latency, bool *fits, sy_error *error) {
  const sy_adapter *adapter = setup.adapter;
  setup.waves = NULL;
  SY_AUTO_CLOSE(sy_driver) driver = {0};
  sy_array_tile tile;
  sy_tile_result result;
  passage p = {.driver = &driver, .result = &result};
  SY_TRY(sy_driver_open(&driver, &setup, error));
  SY_TRY(sy_make_timing_tile(adapter, setup.seed, &tile, &driver.arena, error));
  SY_TRY(run_passage(&p, &tile, NULL, true, &driver.arena, error));
  const int count = tile.m * adapter->cols;
  int most_right = (count - 1) / 4;
  *latency = best_latency(&p.receiver, p.limit, tile.expected, &most_right);
  for (int kind = 0; kind < SY_MISREADINGS && most_right < count; kind++) {
    const int64_t *sums = NULL;
    SY_TRY(sy_misread(adapter, &tile, NULL, kind, &sums, &driver.arena, error));
    int right = count - 1;
    const int fit = sums ? best_latency(&p.receiver, p.limit, sums, &right) : -1;
    if (fit < 0 || sy_misreading_is_passing(kind)) continue;
    *latency = fit;
    most_right = right;
  }
  *fits = *latency >= 0;
  most_right = 0;
  // Rows of sums pass by, and those of a whole tile may stay.
  if (!*fits && p.receiver.framing.beats > 1)
    *latency = best_latency(&p.receiver, p.limit, NULL, &most_right);
  if (*latency < 0) *latency = sy_adapter_drain(adapter);
  return SY_OK;
}

static sy_status reset(sy_driver *driver, sy_error *error) {
  sy_array_bench *bench = &driver->bench;
  const bool level = array_setting(bench->adapter, SY_KEY_RESET_LEVEL) == SY_RESET_HIGH;
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      if (!sy_bench_port(bench, section, key)->is_output) sy_bench_fill(bench, section, key, 0);
    }
  }
  sy_bench_fill(bench, SY_ARRAY_SECTION, SY_KEY_RESET, level);
  const int cycles = array_setting(bench->adapter, SY_KEY_RESET_CYCLES);
  for (; bench->cycle < cycles; bench->cycle++) SY_TRY(tick(driver, error));
  sy_bench_fill(bench, SY_ARRAY_SECTION, SY_KEY_RESET, !level);
  return SY_OK;
}

sy_status sy_driver_open(sy_driver *driver, const sy_driver_setup *setup, sy_error *error) {
  const bool in_step = sy_adapter_is_in_step(setup->adapter);
  *driver = (sy_driver){
      .setup = *setup,
      .bench = {.adapter = setup->adapter, .ports = setup->ports, .random = {setup->seed}},
      .weights = {.stream = SY_WEIGHTS, .handshake = in_step ? SY_ACTIVATIONS : SY_WEIGHTS},
      .activations = {.stream = SY_ACTIVATIONS, .handshake = SY_ACTIVATIONS}};
  driver->bench.inputs =
      sy_arena_take(&driver->arena, sy_ceil_div(setup->ports->input_bits, 32), 4);
  driver->bench.outputs =
      sy_arena_take(&driver->arena, sy_ceil_div(setup->ports->output_bits, 32), 4);
  SY_TRY(sy_arena_status(&driver->arena, error));
  driver->model = setup->functions->open(setup->seed, setup->waves);
  if (driver->model) return reset(driver, error);
  if (setup->waves) return sy_fail(error, SY_ERROR_ENVIRONMENT, "cannot write %s", setup->waves);
  return sy_out_of_memory(error);
}

void sy_driver_close(sy_driver *driver) {
  if (driver->model) driver->setup.functions->close(driver->model);
  free(driver->weights.slots.items);
  free(driver->activations.slots.items);
  sy_arena_free(&driver->arena);
}
