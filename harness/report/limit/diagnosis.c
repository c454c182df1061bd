// Finds the cause of a run's length in its counters.
#include "harness/report/limit/diagnosis.h"

#include <math.h>

#include "harness/report/limit/limit.h"
#include "harness/report/rates.h"

#define HIDDEN_LATENCY 128  // cycles, which the bursts that loads keep in flight can cover

bool sy_waits_for_transfers(const sy_diagnosis *d, sy_state state) {
  return state == SY_STATE_WEIGHT_FETCH || state == SY_STATE_INPUT_FETCH ||
         state == SY_STATE_IDLE || (state == SY_STATE_DRAIN && !d->drains_array);
}

// The counters have bytes and not beats, and a beat that ends a row is partly empty. So the bus is
// also the cause of waits that neither the DRAM's bandwidth nor its latency can explain.
static sy_cause cause_of_waiting(const sy_diagnosis *d, double waiting) {
  const int64_t latency = d->machine->dram.latency;
  const int64_t width = d->machine->geometry.bus_bytes;
  // Of two that are as fast, the DRAM is named, unless the bus cannot be widened.
  const int64_t spare = d->machine->dram.bytes - width * d->machine->dram.cycles;
  const bool narrower = spare > 0 || (spare == 0 && width == SY_WIDEST_BUS);
  const bool dram_is_full = d->dram >= SY_SATURATED && d->dram > d->bus / 0.99;
  const double enough = latency > HIDDEN_LATENCY ? SY_SATURATED * waiting : waiting / 2;
  if (fmax(d->dram, d->bus) >= enough)
    return narrower && !dram_is_full ? SY_BY_BUS : SY_BY_BANDWIDTH;
  // At most, each load waits once for the latency. About one instruction in four is a load.
  const double late = (double)latency * (3 + d->count[SY_COUNTER_INSTRUCTIONS] / 4) / d->cycles;
  return latency > HIDDEN_LATENCY || late > waiting / 2 ? SY_BY_LATENCY : SY_BY_BUS;
}

static double dram_bytes(const sy_diagnosis *d) {
  return d->count[SY_COUNTER_DRAM_READ_BYTES] + d->count[SY_COUNTER_DRAM_WRITE_BYTES];
}

// An SRAM that could hold every byte of the run twice is to blame for nothing. Tensors that are
// pinned there take room without crossing the bus.
static bool sram_is_ample(const sy_diagnosis *d) {
  const sy_machine *machine = d->machine;
  return !machine->weights_in_sram && !machine->activations_in_sram &&
         2 * dram_bytes(d) <= 1024 * (double)machine->geometry.sram_kib;
}

static bool sram_cuts_tiles(const sy_diagnosis *d) {
  if (sram_is_ample(d)) return false;
  double macs = 0;
  for (size_t i = 0; i < d->result->ops.count; i++) macs += (double)d->result->ops.items[i].op.macs;
  const double rows = d->count[SY_COUNTER_STATE_COMPUTE], fewest = (double)d->result->floor.array;
  return rows - fewest >= SY_NOTABLE / 2 * d->cycles &&
         sy_ratio(d->count[SY_COUNTER_MACS], rows) < (1 - SY_NOTABLE) * sy_ratio(macs, fewest);
}

static double needless_bytes(const sy_diagnosis *d) {
  if (sram_is_ample(d)) return 0;
  return sy_ratio((double)(d->result->spilled_bytes + sy_reloaded_bytes(d->result)), dram_bytes(d));
}

// Unless it has most of the cycles, compute gives way to a stall that has about as many.
static sy_state leading_state(const uint64_t states[SY_STATE_COUNT]) {
  uint64_t stalls[SY_STATE_COUNT] = {0}, stalled = 0;
  for (int i = SY_STATE_COMPUTE + 1; i < SY_STATE_COUNT; i++) stalled += stalls[i] = states[i];
  const sy_state stall = sy_commonest_state(stalls);
  const uint64_t compute = states[SY_STATE_COMPUTE];
  return stalled > compute && 10 * stalls[stall] >= 9 * compute ? stall : SY_STATE_COMPUTE;
}

static sy_diagnosis find_cause(const sy_machine *machine, const sy_run_result *result) {
  const uint64_t *states = &result->counters[SY_COUNTER_STATE_COMPUTE];
  sy_diagnosis d = {machine, result, (double)result->counters[SY_COUNTER_CYCLES],
                    .state = leading_state(states)};
  for (int i = 0; i < SY_COUNTER_COUNT; i++) d.count[i] = (double)result->counters[i];
  for (int i = 0; i < SY_STATE_COUNT; i++) d.in[i] = sy_ratio((double)states[i], d.cycles);
  d.array = d.in[SY_STATE_COMPUTE] + d.in[SY_STATE_WEIGHT_SHIFT] + d.in[SY_STATE_BANK_CONFLICT];
  d.drains_array =
      sy_ratio(d.count[SY_COUNTER_ARRAY_CYCLES], d.cycles) - d.array > d.in[SY_STATE_DRAIN] / 2;
  if (!machine->overlap && d.drains_array) d.array += d.in[SY_STATE_DRAIN];
  // Beside a busy array, a vector unit with little to do spends its cycles on waiting for banks.
  const bool yields = d.array >= SY_SATURATED && result->floor.vector < result->floor.array;
  d.vector = yields ? 0 : sy_ratio(d.count[SY_COUNTER_VECTOR_CYCLES], d.cycles);
  d.dram = sy_dram_utilization(machine, result->counters);
  d.bus = sy_ratio(fmax(d.count[SY_COUNTER_DRAM_READ_BYTES], d.count[SY_COUNTER_DRAM_WRITE_BYTES]),
                   d.cycles * (double)machine->geometry.bus_bytes);

  // A saturated unit is the limit, although the array may work beside it in most cycles.
  const double transfers = fmax(d.dram, d.bus), busiest = fmax(transfers, d.vector);
  const bool saturated = busiest >= SY_SATURATED && busiest > d.array;
  if (saturated && transfers >= d.vector) d.drains_array &= !machine->overlap;
  uint64_t waits[SY_STATE_COUNT] = {0};
  double waiting = 0;
  for (int i = 0; i < SY_STATE_COUNT; i++) {
    if (!sy_waits_for_transfers(&d, (sy_state)i)) continue;
    waits[i] = states[i];
    waiting += d.in[i];
  }
  if (saturated) d.state = transfers >= d.vector ? sy_commonest_state(waits) : SY_STATE_VECTOR;
  static const sy_cause causes[SY_STATE_COUNT] = {[SY_STATE_WEIGHT_SHIFT] = SY_BY_SHIFT,
                                                  [SY_STATE_BANK_CONFLICT] = SY_BY_BANKS,
                                                  [SY_STATE_VECTOR] = SY_BY_VECTOR,
                                                  [SY_STATE_DRAIN] = SY_BY_DEPTH};
  d.cause = sy_waits_for_transfers(&d, d.state) ? cause_of_waiting(&d, waiting) : causes[d.state];
  return d;
}

sy_diagnosis sy_diagnose(const sy_machine *machine, const sy_run_result *result) {
  sy_diagnosis d = find_cause(machine, result);
  d.cuts_tiles = sram_cuts_tiles(&d);
  d.needless_bytes = needless_bytes(&d);
  return d;
}

const char *sy_limit_name(const sy_machine *machine, const sy_run_result *result,
                          const uint64_t cycles_by_state[SY_STATE_COUNT]) {
  const sy_diagnosis d = find_cause(machine, result);
  const sy_state leading = leading_state(cycles_by_state);
  double cycles = 0;
  for (int i = 0; i < SY_STATE_COUNT; i++) cycles += (double)cycles_by_state[i];
  if (cycles == 0) return NULL;
  const bool like_the_run =
      leading == d.state ||
      (leading == leading_state(&result->counters[SY_COUNTER_STATE_COMPUTE]) &&
       (double)cycles_by_state[d.state] >= cycles * d.in[d.state] / 2);
  if (!like_the_run) return sy_state_names[leading];
  return d.cause == SY_BY_BUS ? "bus" : sy_state_names[d.state];
}
