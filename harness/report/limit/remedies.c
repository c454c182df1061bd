// Names the settings that would lift a limit.
#include <math.h>

#include "harness/report/limit/diagnosis.h"
#include "harness/report/limit/limit.h"

// Of the cycles, that the floor must fall by. More lanes also lose more banks.
#define LANES_GAIN 0.13
#define WIDTH_GAIN 0.08
enum { MOST_BANKS = 64, LONGEST_SIDE = 256 };

// A matmul as the array sees it, which in this file is what M and N mean.
static sy_op on_array(const sy_machine *machine, sy_op op) {
  return machine->input_stationary ? (sy_op){.m = op.n, .n = op.m, .k = op.k} : op;
}

// Whether a notable share of the limiting state goes to matmuls with a longer K or N than these.
static bool has_longer(const sy_diagnosis *d, int64_t k, int64_t n) {
  double cycles = 0;
  for (size_t i = 0; i < d->result->ops.count; i++) {
    const sy_op_total *total = &d->result->ops.items[i];
    if (total->op.k > k || on_array(d->machine, total->op).n > n)
      cycles += (double)total->figures.cycles_by_state[d->state];
  }
  return cycles >= SY_NOTABLE * d->cycles * d->in[d->state];
}

static bool has_taller(const sy_diagnosis *d, int64_t m) {
  for (size_t i = 0; i < d->result->ops.count; i++) {
    if (on_array(d->machine, d->result->ops.items[i].op).m > m) return true;
  }
  return false;
}

void sy_describe_remedies(const sy_diagnosis *d, sy_text *text) {
  const sy_machine *machine = d->machine;
  const sy_geometry *geometry = &machine->geometry;
  const bool by_array = d->cause <= SY_BY_DEPTH, by_transfers = d->cause >= SY_BY_BANDWIDTH;
  const bool wider = geometry->cols < LONGEST_SIDE && has_longer(d, INT64_MAX, geometry->cols);
  // The output-stationary array has M along its rows, and takes K in waves of as many.
  const bool taller = geometry->rows < LONGEST_SIDE && has_longer(d, geometry->rows, INT64_MAX) &&
                      (!geometry->output_stationary || has_taller(d, geometry->rows));
  const bool wider_bus = geometry->bus_bytes < SY_WIDEST_BUS;
  const bool both = (d->cause == SY_BY_BANDWIDTH || d->cause == SY_BY_BUS) && wider_bus &&
                    fmin(d->dram, d->bus) >= SY_NEARLY_FULL * fmax(d->dram, d->bus);
  const bool stuck = d->cause == SY_BY_BUS && !wider_bus, cut = d->cuts_tiles;
  const double weight_bytes = d->count[SY_COUNTER_DRAM_WEIGHT_BYTES];
  const double input_bytes =
      d->count[SY_COUNTER_DRAM_ACTIVATION_BYTES] + d->count[SY_COUNTER_DRAM_KV_CACHE_BYTES];
  const bool inputs = input_bytes > weight_bytes;
  const sy_floor *floor = &d->result->floor;
  const bool lanes = floor->array + floor->vector == 0 ||
                     (double)(floor->vector - floor->more_lanes) >= LANES_GAIN * d->cycles;
  const bool lanes_and_cols = (double)(floor->vector - floor->wider) >= WIDTH_GAIN * d->cycles;
  const bool ports = !geometry->output_stationary &&
                     geometry->weight_ports < sy_min(geometry->rows, geometry->banks / 2);
  const bool conflicts = d->count[SY_COUNTER_BANK_CONFLICTS] >= d->cycles / 2;
  const bool takes_turns =
      d->cause == SY_BY_DEPTH || (d->cause == SY_BY_VECTOR && d->vector < SY_SATURATED);
  const bool few_sums = geometry->acc_rows < sy_min(geometry->rows + geometry->cols, floor->array);
  // A tile serves at most half of the accumulators' rows before the next must be in.
  const bool short_blocks =
      geometry->acc_rows < 2 * sy_weight_port_rows(geometry) && has_taller(d, geometry->acc_rows);
  const bool can_pin = stuck && !(inputs ? machine->activations_in_sram : machine->weights_in_sram);
  const bool fits = fmax(input_bytes, weight_bytes) < 1024 * (double)geometry->sram_kib;
  const struct {
    bool helps;
    const char *words;
  } remedies[] = {
      {cut || (by_transfers && d->needless_bytes >= SY_NOTABLE), "raise sram_kib"},
      {by_array && !machine->overlap, "set overlap=on"},
      {(d->cause == SY_BY_ARRAY || (d->cause == SY_BY_SHIFT && !ports)) && !cut && wider,
       "raise cols"},
      {d->cause == SY_BY_ARRAY && !cut && !wider && taller, "raise rows"},
      {d->cause == SY_BY_SHIFT && machine->overlap && ports, "raise weight_ports"},
      {(d->cause == SY_BY_BANKS || d->in[SY_STATE_BANK_CONFLICT] >= SY_NOTABLE ||
        (d->cause <= SY_BY_VECTOR && conflicts)) &&
           geometry->banks < MOST_BANKS,
       "raise banks"},
      {(takes_turns && machine->overlap && few_sums) || (by_array && short_blocks),
       "raise acc_rows"},
      {d->cause == SY_BY_DEPTH && !has_longer(d, geometry->rows / 2, INT64_MAX), "lower rows"},
      {d->cause == SY_BY_VECTOR && lanes && geometry->lanes < LONGEST_SIDE, "raise lanes"},
      {d->cause == SY_BY_VECTOR && !lanes && lanes_and_cols && geometry->cols < LONGEST_SIDE,
       "raise lanes and cols"},
      {both, "raise dram_bytes_per_cycle and bus_bytes"},
      {(d->cause == SY_BY_BANDWIDTH && !both) ||
           (d->cause == SY_BY_VECTOR && d->dram >= SY_SATURATED),
       "raise dram_bytes_per_cycle"},
      {d->cause == SY_BY_BUS && !both && wider_bus, "raise bus_bytes"},
      {can_pin && !inputs, fits ? "set weights=sram" : "raise sram_kib and set weights=sram"},
      {can_pin && inputs,
       fits ? "set activations=sram" : "raise sram_kib and set activations=sram"},
      {d->cause == SY_BY_LATENCY, "lower dram_latency"},
  };
  size_t named = 0;
  for (size_t i = 0; i < SY_LENGTH(remedies); i++) {
    if (!remedies[i].helps) continue;
    sy_text_printf(text, "%s to %s", named++ ? ", or" : " " SY_SAYS_REMEDY, remedies[i].words);
  }
  sy_text_printf(text, "%s", named ? "." : " " SY_SAYS_NO_REMEDY " would lift this limit.");
}
