// Puts the cause of a run's length into one sentence.
#include "harness/report/limit.h"

#include <inttypes.h>
#include <string.h>

#include "base/integers.h"

#define SATURATED 0.75   // of the DRAM's bandwidth
#define NEARLY_FULL 0.9  // of the cycles or the bandwidth, which makes a second limit
#define WELL_FILLED 0.9  // of the array, in the cycles in which a row enters
#define ROUND_TRIPS 3    // that no overlap hides: the program, the first operands, the last results
#define WIDEST_BUS 128   // bytes
#define HIDDEN_LATENCY 128  // cycles, which the bursts that loads keep in flight can cover

const char *const sy_state_names[SY_LIMIT_BUS + 1] = {SY_STATE_NAMES[SY_LIMIT_BUS] = "bus"};

static double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

sy_state sy_commonest_state(const uint64_t cycles_by_state[SY_STATE_COUNT]) {
  int most = 0;
  for (int i = 1; i < SY_STATE_COUNT; i++) {
    if (cycles_by_state[i] > cycles_by_state[most]) most = i;
  }
  return (sy_state)most;
}

double sy_utilization(const sy_machine *machine, uint64_t macs, uint64_t cycles) {
  const int64_t pes = machine->geometry.rows * machine->geometry.cols;
  return ratio((double)macs, (double)cycles * (double)pes);
}

double sy_dram_utilization(const sy_machine *machine, const uint64_t *counters) {
  const uint64_t bytes =
      counters[SY_COUNTER_DRAM_READ_BYTES] + counters[SY_COUNTER_DRAM_WRITE_BYTES];
  return ratio((double)bytes * (double)machine->dram.cycles,
               (double)counters[SY_COUNTER_CYCLES] * (double)machine->dram.bytes);
}

static sy_state explain_dram(const uint64_t *counters, double busy, sy_text *sentence) {
  const uint64_t weights = counters[SY_COUNTER_DRAM_WEIGHT_BYTES];
  const uint64_t cache = counters[SY_COUNTER_DRAM_KV_CACHE_BYTES];
  const uint64_t written = counters[SY_COUNTER_DRAM_WRITE_BYTES];
  const uint64_t activations = counters[SY_COUNTER_DRAM_ACTIVATION_BYTES];
  const uint64_t inputs = activations > written ? activations - written : 0;
  sy_text_printf(sentence, "Limited by DRAM bandwidth (%.0f%% in use): ", 100 * busy);
  if (weights + cache >= inputs && weights + cache >= written) {
    sy_text_printf(sentence, cache > weights
                                 ? "the array is waiting for the KV cache, which no batch shares"
                                 : "the array is waiting for weights, which a larger batch would "
                                   "use more often");
    return SY_STATE_WEIGHT_FETCH;
  }
  if (inputs >= written) {
    sy_text_printf(sentence, "the array is waiting for its inputs");
    return SY_STATE_INPUT_FETCH;
  }
  sy_text_printf(sentence, "the array is waiting for its results to be written");
  return SY_STATE_DRAIN;
}

static bool is_fetch(sy_state state) {
  return state == SY_STATE_WEIGHT_FETCH || state == SY_STATE_INPUT_FETCH;
}

static bool waits_for_transfers(sy_state state) {
  return is_fetch(state) || state == SY_STATE_DRAIN || state == SY_STATE_IDLE;
}

// The counters have bytes and not beats, and a beat that ends a row is partly empty. So the bus is
// also the limit of loads that neither the DRAM's bandwidth nor its latency can have held up.
static bool explain_bus(const sy_machine *machine, const uint64_t *counters, sy_state state,
                        double array, sy_text *sentence) {
  const int64_t width = machine->geometry.bus_bytes, latency = machine->dram.latency;
  const double cycles = (double)counters[SY_COUNTER_CYCLES];
  const double dram = sy_dram_utilization(machine, counters);
  const int64_t bytes = sy_max((int64_t)counters[SY_COUNTER_DRAM_READ_BYTES],
                               (int64_t)counters[SY_COUNTER_DRAM_WRITE_BYTES]);
  const double bus = ratio((double)bytes, cycles * (double)width);
  // Of two that are as fast, the DRAM is named, unless the bus cannot be widened.
  const int64_t spare = machine->dram.bytes - width * machine->dram.cycles;
  const bool narrower = spare > 0 || (spare == 0 && width == WIDEST_BUS);
  if (narrower && bus >= SATURATED && (bus > array || waits_for_transfers(state))) {
    sy_text_printf(sentence,
                   "Limited by the bus (%.0f%% in use): it carries %" PRId64
                   " bytes a cycle each way (bus_bytes)",
                   100 * bus, width);
    return true;
  }
  const double waiting = ratio(
      (double)(counters[SY_COUNTER_STATE_WEIGHT_FETCH] + counters[SY_COUNTER_STATE_INPUT_FETCH]),
      cycles);
  // At most, each load waits once for the latency. About one instruction in four is a load.
  const double late =
      ratio((double)latency * (double)counters[SY_COUNTER_INSTRUCTIONS] / 4, cycles);
  const bool dram_is_idle = narrower ? dram < SATURATED : dram < SATURATED * waiting;
  const bool may_be_latency = latency > HIDDEN_LATENCY || late > waiting / 2;
  if (!is_fetch(state) || !dram_is_idle || (may_be_latency && bus < waiting / 2)) return false;
  sy_text_printf(
      sentence,
      "Limited by the %" PRId64
      "-byte bus (bus_bytes): the array is waiting for it in %.0f%% of the cycles, as it "
      "carries one beat a cycle and a row takes whole beats",
      width, 100 * waiting);
  return true;
}

static bool explain_latency(const sy_machine *machine, const uint64_t *counters, sy_state state,
                            sy_text *sentence) {
  const double waiting =
      ratio((double)(ROUND_TRIPS * machine->dram.latency), (double)counters[SY_COUNTER_CYCLES]);
  if (!waits_for_transfers(state) || waiting < 0.5) return false;
  if (machine->weights_in_sram || machine->activations_in_sram) return false;
  sy_text_printf(sentence,
                 "Limited by DRAM latency: the program, the first operands and the last results "
                 "each wait %" PRId64 " cycles, which is %.0f%% of the run",
                 machine->dram.latency, 100 * waiting);
  return true;
}

static void explain_state(const sy_machine *machine, const uint64_t *counters, sy_state state,
                          sy_text *sentence) {
  static const struct {
    const char *limit, *event;
  } words[SY_STATE_COUNT] = {
      [SY_STATE_COMPUTE] = {"the array", "a row enters it"},
      [SY_STATE_WEIGHT_FETCH] = {"DRAM", "the array is waiting for weights"},
      [SY_STATE_WEIGHT_SHIFT] = {"weight loading", "the array is taking in weights"},
      [SY_STATE_INPUT_FETCH] = {"DRAM", "the array is waiting for its inputs"},
      [SY_STATE_BANK_CONFLICT] = {"SRAM banks", "the array is waiting for a busy bank"},
      [SY_STATE_VECTOR] = {"the vector unit", "the array is waiting for it"},
      [SY_STATE_DRAIN] = {"draining", "results are leaving and no row enters"},
      [SY_STATE_IDLE] = {"start-up and instruction fetch", "no unit has work"},
  };
  const uint64_t cycles = counters[SY_COUNTER_STATE_COMPUTE + (int)state];
  sy_text_printf(sentence, "Limited by %s: %s in %.0f%% of the cycles", words[state].limit,
                 words[state].event,
                 100 * ratio((double)cycles, (double)counters[SY_COUNTER_CYCLES]));
  const double fill = sy_utilization(machine, counters[SY_COUNTER_MACS], cycles);
  if (state == SY_STATE_COMPUTE && fill < WELL_FILLED) {
    sy_text_printf(sentence, ", but K and N fill only %.0f%% of its tiles", 100 * fill);
  } else if (state != SY_STATE_COMPUTE && !machine->overlap) {
    sy_text_printf(sentence, ", as overlap is off");
  } else if (state == SY_STATE_WEIGHT_SHIFT) {
    sy_text_printf(sentence, ", as a tile takes %" PRId64 " cycles however few rows use it",
                   sy_band_rows(&machine->geometry));
  } else if (is_fetch(state)) {
    sy_text_printf(sentence, ", with %.0f%% of its bandwidth in use",
                   100 * sy_dram_utilization(machine, counters));
  }
}

// Compute gives way to a stall that comes near it, unless it has most of the cycles.
static sy_state limiting_state(const uint64_t *counters) {
  uint64_t stalls[SY_STATE_COUNT];
  memcpy(stalls, &counters[SY_COUNTER_STATE_COMPUTE], sizeof stalls);
  const uint64_t compute = stalls[SY_STATE_COMPUTE];
  stalls[SY_STATE_COMPUTE] = 0;
  const sy_state stall = sy_commonest_state(stalls);
  const bool near = compute * 2 < counters[SY_COUNTER_CYCLES] && stalls[stall] * 2 >= compute;
  return near ? stall : SY_STATE_COMPUTE;
}

sy_state sy_explain_limit(const sy_machine *machine, const uint64_t *counters, sy_text *sentence) {
  const uint64_t *states = &counters[SY_COUNTER_STATE_COMPUTE];
  const double dram = sy_dram_utilization(machine, counters);
  const double array = ratio((double)(states[SY_STATE_COMPUTE] + states[SY_STATE_WEIGHT_SHIFT]),
                             (double)counters[SY_COUNTER_CYCLES]);
  sy_state state = limiting_state(counters);
  if (explain_bus(machine, counters, state, array, sentence)) {
    state = SY_LIMIT_BUS;
  } else if (dram >= SATURATED && dram > array) {
    state = explain_dram(counters, dram, sentence);
    if (array >= NEARLY_FULL) {
      sy_text_printf(sentence, "; the array is near its limit too (%.0f%% busy)", 100 * array);
    }
  } else if (!explain_latency(machine, counters, state, sentence)) {
    explain_state(machine, counters, state, sentence);
    if (dram >= NEARLY_FULL) {
      sy_text_printf(sentence, "; the DRAM is near its limit too (%.0f%% in use)", 100 * dram);
    }
  }
  sy_text_printf(sentence, ".");
  return state;
}
