// Puts a diagnosis into words.
#include <inttypes.h>
#include <math.h>

#include "base/table.h"
#include "harness/report/limit/diagnosis.h"
#include "harness/report/limit/limit.h"
#include "harness/report/rates.h"

#define WELL_FILLED 0.9  // of the array, in the cycles in which a row enters
#define NEAR_FLOOR 1.05  // needs no reason

// What differs if the inputs stay in the array. Its columns lie along `across`.
typedef struct {
  const char *shift_cause, *shift_event;
  char across;
} dataflow_words;

static dataflow_words words_for(const sy_machine *machine) {
  return machine->input_stationary
             ? (dataflow_words){"input loading", "the array is taking in a tile of inputs", 'M'}
             : (dataflow_words){"weight loading", "the array is taking in weights", 'N'};
}

static void describe_state(const sy_diagnosis *d, sy_state state, sy_text *text) {
  const bool cache =
      d->count[SY_COUNTER_DRAM_KV_CACHE_BYTES] > d->count[SY_COUNTER_DRAM_WEIGHT_BYTES];
  const char *const events[SY_STATE_COUNT] = {
      [SY_STATE_COMPUTE] = "a row enters the array",
      [SY_STATE_WEIGHT_FETCH] =
          cache ? "the array is waiting for the KV cache" : "the array is waiting for weights",
      [SY_STATE_WEIGHT_SHIFT] = words_for(d->machine).shift_event,
      [SY_STATE_INPUT_FETCH] = "the array is waiting for its inputs",
      [SY_STATE_BANK_CONFLICT] = "the array is waiting for a busy bank",
      [SY_STATE_VECTOR] = "the array is waiting for vector work",
      [SY_STATE_DRAIN] = "results are leaving and no row enters",
      [SY_STATE_IDLE] = "the chip is waiting for instructions",
  };
  sy_text_printf(text, "%s in %.0f%% of the cycles", events[state], 100 * d->in[state]);
}

static void describe_limit(const sy_diagnosis *d, sy_text *text) {
  const dataflow_words words = words_for(d->machine);
  const char *const names[] = {[SY_BY_ARRAY] = "the array",
                               [SY_BY_SHIFT] = words.shift_cause,
                               [SY_BY_BANKS] = "SRAM banks",
                               [SY_BY_DEPTH] = "draining",
                               [SY_BY_VECTOR] = "the vector unit",
                               [SY_BY_BANDWIDTH] = "DRAM bandwidth",
                               [SY_BY_BUS] = "the bus",
                               [SY_BY_LATENCY] = "DRAM latency"};
  const sy_geometry *geometry = &d->machine->geometry;
  const double use = d->cause == SY_BY_VECTOR      ? d->vector
                     : d->cause == SY_BY_BANDWIDTH ? d->dram
                     : d->cause == SY_BY_BUS       ? d->bus
                                                   : 0;
  sy_text_printf(text, SY_SAYS_LIMIT "%s", names[d->cause]);
  if (use >= SY_SATURATED) sy_text_printf(text, " (%.0f%% in use)", 100 * use);
  sy_text_printf(text, ": ");
  describe_state(d, d->state, text);
  const double fill = sy_utilization(d->machine, d->result->counters[SY_COUNTER_MACS],
                                     d->result->counters[SY_COUNTER_STATE_COMPUTE]);
  if (d->cause == SY_BY_ARRAY && fill < WELL_FILLED && !d->cuts_tiles) {
    sy_text_printf(text, ", but K and %c fill only %.0f%% of its tiles", words.across, 100 * fill);
  } else if (d->cause == SY_BY_SHIFT && geometry->output_stationary) {
    sy_text_printf(text, ", as tiles have fewer rows of A than the array's %" PRId64,
                   geometry->rows);
  } else if (d->cause == SY_BY_SHIFT) {
    sy_text_printf(text, ", as a tile takes %" PRId64 " cycles however few rows use it",
                   sy_weight_port_rows(geometry));
  } else if (d->cause == SY_BY_BUS) {
    sy_text_printf(text, ", as the %" PRId64 "-byte bus carries one beat a cycle each way%s",
                   geometry->bus_bytes, use < SY_SATURATED ? " and a row takes whole beats" : "");
  } else if (d->cause == SY_BY_BANDWIDTH && use < SY_SATURATED) {
    sy_text_printf(text, ", as transfers come in bursts that use %.0f%% of it overall", 100 * use);
  }
  if (d->cause >= SY_BY_VECTOR && d->array >= SY_NEARLY_FULL) {
    sy_text_printf(text, "; the array is near its limit too (%.0f%% busy)", 100 * d->array);
  } else if (d->cause <= SY_BY_VECTOR && d->dram >= SY_NEARLY_FULL) {
    sy_text_printf(text, "; the DRAM is near its limit too (%.0f%% in use)", 100 * d->dram);
  }
  sy_text_printf(text, ".");
}

// Above its floor, a unit either does more than it must, or stands still while another works.
static void describe_floor(const sy_diagnosis *d, sy_text *text) {
  const sy_floor *floor = &d->result->floor;
  const int64_t least = sy_max(floor->array, sy_max(floor->vector, floor->dram));
  if (least == 0) return;  // a chip that has a part of each layer has none
  const bool array = least == floor->array, dram = !array && least == floor->dram;
  sy_text_printf(text, " " SY_SAYS_FLOOR "%.2f times its floor (%s cycles for %s)",
                 sy_ratio(d->cycles, (double)least), sy_grouped(least).text,
                 array  ? "its rows to enter the array"
                 : dram ? "each byte to move once"
                        : "its vector steps");
  const double busy = array ? d->in[SY_STATE_COMPUTE] : dram ? fmax(d->dram, d->bus) : d->vector;
  const double excess = busy - (double)least / d->cycles;
  const bool moves_more = d->needless_bytes >= SY_NOTABLE && d->cause >= SY_BY_BANDWIDTH;
  const bool near = d->cycles < NEAR_FLOOR * (double)least;
  if (d->cuts_tiles && !(dram && moves_more)) {
    sy_text_printf(text, ", as the SRAM is too small for whole tiles");
  } else if (!near &&
             (moves_more || (dram && excess > 1 - busy && d->needless_bytes > excess / 2))) {
    sy_text_printf(text, ", as %.0f%% of its bytes are spilled or reloaded for lack of SRAM",
                   100 * d->needless_bytes);
  } else if (!near && excess > 1 - busy) {
    sy_text_printf(text, ", as %.0f%% of the cycles go to %s", 100 * excess,
                   array  ? "partly filled, masked or repeated tiles"
                   : dram ? "instructions and bytes that move again"
                          : "the vector unit's starts, copies and SRAM accesses");
  } else if (!near) {
    uint64_t others[SY_STATE_COUNT];
    for (int i = 0; i < SY_STATE_COUNT; i++) {
      const bool own = dram ? sy_waits_for_transfers(d, (sy_state)i) && d->cause == SY_BY_BANDWIDTH
                            : i == (array ? SY_STATE_COMPUTE : SY_STATE_VECTOR);
      others[i] = own ? 0 : d->result->counters[SY_COUNTER_STATE_COMPUTE + i];
    }
    const sy_state state = sy_commonest_state(others);
    sy_text_printf(text, state == d->state ? " for that reason" : ", as ");
    if (state != d->state) describe_state(d, state, text);
  }
  sy_text_printf(text, ".");
}

void sy_explain_limit(const sy_machine *machine, const sy_run_result *result, sy_text *text) {
  const sy_diagnosis d = sy_diagnose(machine, result);
  describe_limit(&d, text);
  describe_floor(&d, text);
  sy_describe_remedies(&d, text);
}
