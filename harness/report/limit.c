// Finds the cause of a run's length in its counters, and puts it into words.
#include "harness/report/limit.h"

#include <inttypes.h>
#include <math.h>

#include "base/table.h"

#define SATURATED 0.75   // of a unit's cycles or bandwidth
#define NEARLY_FULL 0.9  // likewise, which makes a second limit
#define WELL_FILLED 0.9  // of the array, in the cycles in which a row enters
#define NEAR_FLOOR 1.05  // needs no reason
#define NOTABLE 0.2      // of the cycles or the bytes, which makes a setting worth naming
// Of the cycles, that the floor must fall by. More lanes also lose more banks.
#define LANES_GAIN 0.13
#define WIDTH_GAIN 0.08
#define HIDDEN_LATENCY 128  // cycles, which the bursts that loads keep in flight can cover
enum { WIDEST_BUS = 128, MOST_BANKS = 64, LONGEST_SIDE = 256 };

const char *const sy_state_names[SY_STATE_COUNT] = {SY_STATE_NAMES};

static const char *const events[SY_STATE_COUNT] = {
    [SY_STATE_COMPUTE] = "a row enters the array",
    [SY_STATE_WEIGHT_FETCH] = "the array is waiting for weights",
    [SY_STATE_WEIGHT_SHIFT] = "the array is taking in weights",
    [SY_STATE_INPUT_FETCH] = "the array is waiting for its inputs",
    [SY_STATE_BANK_CONFLICT] = "the array is waiting for a busy bank",
    [SY_STATE_VECTOR] = "the array is waiting for vector work",
    [SY_STATE_DRAIN] = "results are leaving and no row enters",
    [SY_STATE_IDLE] = "the chip is waiting for instructions",
};

typedef enum { ARRAY, SHIFT, BANKS, DEPTH, VECTOR, BANDWIDTH, BUS, LATENCY } cause;

// The shares are of the run's cycles.
typedef struct {
  const sy_machine *machine;
  const sy_run_result *result;
  double cycles, in[SY_STATE_COUNT];
  double array, vector, dram, bus;  // in use
  bool drains_array;                // `drain` is mostly the array's depth, and not stores
  sy_state state;
  cause cause;
} diagnosis;

static double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

static double count(const diagnosis *d, sy_counter counter) {
  return (double)d->result->counters[counter];
}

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

static bool waits_for_transfers(const diagnosis *d, sy_state state) {
  return state == SY_STATE_WEIGHT_FETCH || state == SY_STATE_INPUT_FETCH ||
         state == SY_STATE_IDLE || (state == SY_STATE_DRAIN && !d->drains_array);
}

// The counters have bytes and not beats, and a beat that ends a row is partly empty. So the bus is
// also the cause of waits that neither the DRAM's bandwidth nor its latency can explain.
static cause cause_of_waiting(const diagnosis *d, double waiting) {
  const int64_t latency = d->machine->dram.latency;
  const int64_t width = d->machine->geometry.bus_bytes;
  // Of two that are as fast, the DRAM is named, unless the bus cannot be widened.
  const int64_t spare = d->machine->dram.bytes - width * d->machine->dram.cycles;
  const bool narrower = spare > 0 || (spare == 0 && width == WIDEST_BUS);
  const bool dram_is_full = d->dram >= SATURATED && d->dram > d->bus / 0.99;
  const double enough = latency > HIDDEN_LATENCY ? SATURATED * waiting : waiting / 2;
  if (fmax(d->dram, d->bus) >= enough) return narrower && !dram_is_full ? BUS : BANDWIDTH;
  // At most, each load waits once for the latency. About one instruction in four is a load.
  const double late = (double)latency * (3 + count(d, SY_COUNTER_INSTRUCTIONS) / 4) / d->cycles;
  return latency > HIDDEN_LATENCY || late > waiting / 2 ? LATENCY : BUS;
}

// Unless it has most of the cycles, compute gives way to a stall that has about as many.
static sy_state leading_state(const uint64_t states[SY_STATE_COUNT]) {
  uint64_t stalls[SY_STATE_COUNT] = {0}, stalled = 0;
  for (int i = SY_STATE_COMPUTE + 1; i < SY_STATE_COUNT; i++) stalled += stalls[i] = states[i];
  const sy_state stall = sy_commonest_state(stalls);
  const uint64_t compute = states[SY_STATE_COMPUTE];
  return stalled > compute && 10 * stalls[stall] >= 9 * compute ? stall : SY_STATE_COMPUTE;
}

static diagnosis diagnose(const sy_machine *machine, const sy_run_result *result) {
  const uint64_t *states = &result->counters[SY_COUNTER_STATE_COMPUTE];
  diagnosis d = {machine, result, (double)result->counters[SY_COUNTER_CYCLES],
                 .state = leading_state(states)};
  for (int i = 0; i < SY_STATE_COUNT; i++) d.in[i] = ratio((double)states[i], d.cycles);
  d.array = d.in[SY_STATE_COMPUTE] + d.in[SY_STATE_WEIGHT_SHIFT] + d.in[SY_STATE_BANK_CONFLICT];
  d.drains_array =
      ratio(count(&d, SY_COUNTER_ARRAY_CYCLES), d.cycles) - d.array > d.in[SY_STATE_DRAIN] / 2;
  if (!machine->overlap && d.drains_array) d.array += d.in[SY_STATE_DRAIN];
  // Beside a busy array, a vector unit with little to do spends its cycles on waiting for banks.
  const bool yields = d.array >= SATURATED && result->floor.vector < result->floor.array;
  d.vector = yields ? 0 : ratio(count(&d, SY_COUNTER_VECTOR_CYCLES), d.cycles);
  d.dram = sy_dram_utilization(machine, result->counters);
  d.bus = ratio(fmax(count(&d, SY_COUNTER_DRAM_READ_BYTES), count(&d, SY_COUNTER_DRAM_WRITE_BYTES)),
                d.cycles * (double)machine->geometry.bus_bytes);

  // A saturated unit is the limit, although the array may work beside it in most cycles.
  const double transfers = fmax(d.dram, d.bus), busiest = fmax(transfers, d.vector);
  const bool saturated = busiest >= SATURATED && busiest > d.array;
  if (saturated && transfers >= d.vector) d.drains_array &= !machine->overlap;
  uint64_t waits[SY_STATE_COUNT] = {0};
  double waiting = 0;
  for (int i = 0; i < SY_STATE_COUNT; i++) {
    if (!waits_for_transfers(&d, (sy_state)i)) continue;
    waits[i] = states[i];
    waiting += d.in[i];
  }
  if (saturated) d.state = transfers >= d.vector ? sy_commonest_state(waits) : SY_STATE_VECTOR;
  static const cause causes[SY_STATE_COUNT] = {[SY_STATE_WEIGHT_SHIFT] = SHIFT,
                                               [SY_STATE_BANK_CONFLICT] = BANKS,
                                               [SY_STATE_VECTOR] = VECTOR,
                                               [SY_STATE_DRAIN] = DEPTH};
  d.cause = waits_for_transfers(&d, d.state) ? cause_of_waiting(&d, waiting) : causes[d.state];
  return d;
}

const char *sy_limit_name(const sy_machine *machine, const sy_run_result *result,
                          const uint64_t cycles_by_state[SY_STATE_COUNT]) {
  const diagnosis d = diagnose(machine, result);
  const sy_state leading = leading_state(cycles_by_state);
  double cycles = 0;
  for (int i = 0; i < SY_STATE_COUNT; i++) cycles += (double)cycles_by_state[i];
  if (cycles == 0) return NULL;
  const bool like_the_run =
      leading == d.state ||
      (leading == leading_state(&result->counters[SY_COUNTER_STATE_COMPUTE]) &&
       (double)cycles_by_state[d.state] >= cycles * d.in[d.state] / 2);
  if (!like_the_run) return sy_state_names[leading];
  return d.cause == BUS ? "bus" : sy_state_names[d.state];
}

static double sram_bytes(const diagnosis *d) {
  return 1024 * (double)d->machine->geometry.sram_kib;
}

static double dram_bytes(const diagnosis *d) {
  return count(d, SY_COUNTER_DRAM_READ_BYTES) + count(d, SY_COUNTER_DRAM_WRITE_BYTES);
}

// An SRAM that could hold every byte of the run twice is to blame for nothing. Tensors that are
// pinned there take room without crossing the bus.
static bool sram_is_ample(const diagnosis *d) {
  const sy_machine *machine = d->machine;
  return !machine->weights_in_sram && !machine->activations_in_sram &&
         2 * dram_bytes(d) <= sram_bytes(d);
}

// Whether many cycles go to tiles that the compiler cut shorter than K and N, for lack of room.
static bool sram_cuts_tiles(const diagnosis *d) {
  if (sram_is_ample(d)) return false;
  double macs = 0;
  for (size_t i = 0; i < d->result->ops.count; i++) macs += (double)d->result->ops.items[i].op.macs;
  const double rows = count(d, SY_COUNTER_STATE_COMPUTE), fewest = (double)d->result->floor.array;
  return rows - fewest >= NOTABLE / 2 * d->cycles &&
         ratio(count(d, SY_COUNTER_MACS), rows) < (1 - NOTABLE) * ratio(macs, fewest);
}

// The share of the bytes that move for lack of SRAM.
static double needless_bytes(const diagnosis *d) {
  if (sram_is_ample(d)) return 0;
  return ratio((double)(d->result->spilled_bytes + sy_reloaded_bytes(d->result)), dram_bytes(d));
}

static void describe_state(const diagnosis *d, sy_state state, sy_text *text) {
  const bool cache = state == SY_STATE_WEIGHT_FETCH && count(d, SY_COUNTER_DRAM_KV_CACHE_BYTES) >
                                                           count(d, SY_COUNTER_DRAM_WEIGHT_BYTES);
  const bool inputs = state == SY_STATE_WEIGHT_SHIFT && d->machine->input_stationary;
  sy_text_printf(text, "%s in %.0f%% of the cycles",
                 cache    ? "the array is waiting for the KV cache"
                 : inputs ? "the array is taking in a tile of inputs"
                          : events[state],
                 100 * d->in[state]);
}

static void describe_limit(const diagnosis *d, sy_text *text) {
  static const char *const names[] = {
      [ARRAY] = "the array", [SHIFT] = "weight loading",   [BANKS] = "SRAM banks",
      [DEPTH] = "draining",  [VECTOR] = "the vector unit", [BANDWIDTH] = "DRAM bandwidth",
      [BUS] = "the bus",     [LATENCY] = "DRAM latency"};
  const sy_geometry *geometry = &d->machine->geometry;
  const bool swapped = d->machine->input_stationary;
  const double use = d->cause == VECTOR      ? d->vector
                     : d->cause == BANDWIDTH ? d->dram
                     : d->cause == BUS       ? d->bus
                                             : 0;
  sy_text_printf(text, "Limited by %s",
                 d->cause == SHIFT && swapped ? "input loading" : names[d->cause]);
  if (use >= SATURATED) sy_text_printf(text, " (%.0f%% in use)", 100 * use);
  sy_text_printf(text, ": ");
  describe_state(d, d->state, text);
  const double fill = sy_utilization(d->machine, d->result->counters[SY_COUNTER_MACS],
                                     d->result->counters[SY_COUNTER_STATE_COMPUTE]);
  if (d->cause == ARRAY && fill < WELL_FILLED && !sram_cuts_tiles(d)) {
    sy_text_printf(text, ", but K and %c fill only %.0f%% of its tiles", swapped ? 'M' : 'N',
                   100 * fill);
  } else if (d->cause == SHIFT && geometry->output_stationary) {
    sy_text_printf(text, ", as tiles have fewer rows of A than the array's %" PRId64,
                   geometry->rows);
  } else if (d->cause == SHIFT) {
    sy_text_printf(text, ", as a tile takes %" PRId64 " cycles however few rows use it",
                   sy_weight_port_rows(geometry));
  } else if (d->cause == BUS) {
    sy_text_printf(text, ", as the %" PRId64 "-byte bus carries one beat a cycle each way%s",
                   geometry->bus_bytes, use < SATURATED ? " and a row takes whole beats" : "");
  } else if (d->cause == BANDWIDTH && use < SATURATED) {
    sy_text_printf(text, ", as transfers come in bursts that use %.0f%% of it overall", 100 * use);
  }
  if (d->cause >= VECTOR && d->array >= NEARLY_FULL) {
    sy_text_printf(text, "; the array is near its limit too (%.0f%% busy)", 100 * d->array);
  } else if (d->cause <= VECTOR && d->dram >= NEARLY_FULL) {
    sy_text_printf(text, "; the DRAM is near its limit too (%.0f%% in use)", 100 * d->dram);
  }
  sy_text_printf(text, ".");
}

// Above its floor, a unit either does more than it must, or stands still while another works.
static void describe_floor(const diagnosis *d, sy_text *text) {
  const sy_floor *floor = &d->result->floor;
  const int64_t least = sy_max(floor->array, sy_max(floor->vector, floor->dram));
  if (least == 0) return;  // a chip that has a part of each layer has none
  const bool array = least == floor->array, dram = !array && least == floor->dram;
  sy_text_printf(text, " It takes %.2f times its floor (%s cycles for %s)",
                 ratio(d->cycles, (double)least), sy_grouped(least).text,
                 array  ? "its rows to enter the array"
                 : dram ? "each byte to move once"
                        : "its vector steps");
  const double busy = array ? d->in[SY_STATE_COMPUTE] : dram ? fmax(d->dram, d->bus) : d->vector;
  const double excess = busy - (double)least / d->cycles;
  const bool moves_more = needless_bytes(d) >= NOTABLE && d->cause >= BANDWIDTH;
  const bool near = d->cycles < NEAR_FLOOR * (double)least;
  if (sram_cuts_tiles(d) && !(dram && moves_more)) {
    sy_text_printf(text, ", as the SRAM is too small for whole tiles");
  } else if (!near &&
             (moves_more || (dram && excess > 1 - busy && needless_bytes(d) > excess / 2))) {
    sy_text_printf(text, ", as %.0f%% of its bytes are spilled or reloaded for lack of SRAM",
                   100 * needless_bytes(d));
  } else if (!near && excess > 1 - busy) {
    sy_text_printf(text, ", as %.0f%% of the cycles go to %s", 100 * excess,
                   array  ? "partly filled, masked or repeated tiles"
                   : dram ? "instructions and bytes that move again"
                          : "the vector unit's starts, copies and SRAM accesses");
  } else if (!near) {
    uint64_t others[SY_STATE_COUNT];
    for (int i = 0; i < SY_STATE_COUNT; i++) {
      const bool own = dram ? waits_for_transfers(d, (sy_state)i) && d->cause == BANDWIDTH
                            : i == (array ? SY_STATE_COMPUTE : SY_STATE_VECTOR);
      others[i] = own ? 0 : d->result->counters[SY_COUNTER_STATE_COMPUTE + i];
    }
    const sy_state state = sy_commonest_state(others);
    sy_text_printf(text, state == d->state ? " for that reason" : ", as ");
    if (state != d->state) describe_state(d, state, text);
  }
  sy_text_printf(text, ".");
}

// Whether a notable share of the limiting state goes to matmuls with a longer K or N than these.
// In this function and the next, M and N are the array's: input-stationary swaps the workload's.
static bool has_longer(const diagnosis *d, int64_t k, int64_t n) {
  double cycles = 0;
  for (size_t i = 0; i < d->result->ops.count; i++) {
    const sy_op_total *total = &d->result->ops.items[i];
    if (total->op.k > k || (d->machine->input_stationary ? total->op.m : total->op.n) > n)
      cycles += (double)total->figures.cycles_by_state[d->state];
  }
  return cycles >= NOTABLE * d->cycles * d->in[d->state];
}

static bool has_taller(const diagnosis *d, int64_t m) {
  for (size_t i = 0; i < d->result->ops.count; i++) {
    const sy_op *op = &d->result->ops.items[i].op;
    if ((d->machine->input_stationary ? op->n : op->m) > m) return true;
  }
  return false;
}

static void describe_remedies(const diagnosis *d, sy_text *text) {
  const sy_machine *machine = d->machine;
  const sy_geometry *geometry = &machine->geometry;
  const bool by_array = d->cause <= DEPTH, by_transfers = d->cause >= BANDWIDTH;
  const bool wider = geometry->cols < LONGEST_SIDE && has_longer(d, INT64_MAX, geometry->cols);
  // The output-stationary array has M along its rows, and takes K in waves of as many.
  const bool taller = geometry->rows < LONGEST_SIDE && has_longer(d, geometry->rows, INT64_MAX) &&
                      (!geometry->output_stationary || has_taller(d, geometry->rows));
  const bool wider_bus = geometry->bus_bytes < WIDEST_BUS;
  const bool both = (d->cause == BANDWIDTH || d->cause == BUS) && wider_bus &&
                    fmin(d->dram, d->bus) >= NEARLY_FULL * fmax(d->dram, d->bus);
  const bool stuck = d->cause == BUS && !wider_bus, cut = sram_cuts_tiles(d);
  const double weight_bytes = count(d, SY_COUNTER_DRAM_WEIGHT_BYTES);
  const double input_bytes =
      count(d, SY_COUNTER_DRAM_ACTIVATION_BYTES) + count(d, SY_COUNTER_DRAM_KV_CACHE_BYTES);
  const bool inputs = input_bytes > weight_bytes;
  const sy_floor *floor = &d->result->floor;
  const bool lanes = floor->array + floor->vector == 0 ||
                     (double)(floor->vector - floor->more_lanes) >= LANES_GAIN * d->cycles;
  const bool lanes_and_cols = (double)(floor->vector - floor->wider) >= WIDTH_GAIN * d->cycles;
  const bool ports = !geometry->output_stationary &&
                     geometry->weight_ports < sy_min(geometry->rows, geometry->banks / 2);
  const bool conflicts = count(d, SY_COUNTER_BANK_CONFLICTS) >= d->cycles / 2;
  const bool takes_turns = d->cause == DEPTH || (d->cause == VECTOR && d->vector < SATURATED);
  const bool few_sums = geometry->acc_rows < sy_min(geometry->rows + geometry->cols, floor->array);
  // A tile serves at most half of the accumulators' rows before the next must be in.
  const bool short_blocks =
      geometry->acc_rows < 2 * sy_weight_port_rows(geometry) && has_taller(d, geometry->acc_rows);
  const bool can_pin = stuck && !(inputs ? machine->activations_in_sram : machine->weights_in_sram);
  const bool fits = fmax(input_bytes, weight_bytes) < sram_bytes(d);
  const struct {
    bool helps;
    const char *words;
  } remedies[] = {
      {cut || (by_transfers && needless_bytes(d) >= NOTABLE), "raise sram_kib"},
      {by_array && !machine->overlap, "set overlap=on"},
      {(d->cause == ARRAY || (d->cause == SHIFT && !ports)) && !cut && wider, "raise cols"},
      {d->cause == ARRAY && !cut && !wider && taller, "raise rows"},
      {d->cause == SHIFT && machine->overlap && ports, "raise weight_ports"},
      {(d->cause == BANKS || d->in[SY_STATE_BANK_CONFLICT] >= NOTABLE ||
        (d->cause <= VECTOR && conflicts)) &&
           geometry->banks < MOST_BANKS,
       "raise banks"},
      {(takes_turns && machine->overlap && few_sums) || (by_array && short_blocks),
       "raise acc_rows"},
      {d->cause == DEPTH && !has_longer(d, geometry->rows / 2, INT64_MAX), "lower rows"},
      {d->cause == VECTOR && lanes && geometry->lanes < LONGEST_SIDE, "raise lanes"},
      {d->cause == VECTOR && !lanes && lanes_and_cols && geometry->cols < LONGEST_SIDE,
       "raise lanes and cols"},
      {both, "raise dram_bytes_per_cycle and bus_bytes"},
      {(d->cause == BANDWIDTH && !both) || (d->cause == VECTOR && d->dram >= SATURATED),
       "raise dram_bytes_per_cycle"},
      {d->cause == BUS && !both && wider_bus, "raise bus_bytes"},
      {can_pin && !inputs, fits ? "set weights=sram" : "raise sram_kib and set weights=sram"},
      {can_pin && inputs,
       fits ? "set activations=sram" : "raise sram_kib and set activations=sram"},
      {d->cause == LATENCY, "lower dram_latency"},
  };
  size_t named = 0;
  for (size_t i = 0; i < SY_LENGTH(remedies); i++) {
    if (!remedies[i].helps) continue;
    sy_text_printf(text, "%s to %s", named++ ? ", or" : " It would help", remedies[i].words);
  }
  sy_text_printf(text, "%s", named ? "." : " No one setting would lift this limit.");
}

void sy_explain_limit(const sy_machine *machine, const sy_run_result *result, sy_text *text) {
  const diagnosis d = diagnose(machine, result);
  describe_limit(&d, text);
  describe_floor(&d, text);
  describe_remedies(&d, text);
}
