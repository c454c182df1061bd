#include "harness/report/limit/bottleneck.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "harness/report/limit/limit.h"
#include "harness/report/rates.h"

#define NOTABLE 0.25  // of the wait for links, which makes a setting worth naming
#define BUSY 0.9      // of the run, in which a ring works

// The states under which a wait for a link counts, as the chip takes it for a wait for the DRAM.
// The likeliest comes first.
static const sy_state waiting_states[] = {SY_STATE_INPUT_FETCH, SY_STATE_DRAIN, SY_STATE_IDLE,
                                          SY_STATE_WEIGHT_FETCH};

static bool is_system(const sy_bottleneck *self) {
  return self->run->chips.count > 1 && self->run->counters[SY_COUNTER_CYCLES] > 0;
}

static uint64_t own_work(const sy_chip_total *chip) {
  const uint64_t cycles = chip->counters[SY_COUNTER_CYCLES];
  return cycles > chip->links.wait_cycles ? cycles - chip->links.wait_cycles : 0;
}

static sy_chip_total mean_of_busiest(const sy_bottleneck *self, bool of_ffn) {
  const sy_system *system = &self->spec->system;
  const int64_t stages = sy_stage_count(system);
  sy_chip_total sum = {0};
  for (int64_t stage = 0; stage < stages && sy_ring_size(system, of_ffn) > 0; stage++) {
    const sy_chip_total *ring = &self->run->chips.items[sy_first_chip(system, stage, of_ffn)];
    const sy_chip_total *busiest = ring;
    for (int64_t i = 1; i < sy_ring_size(system, of_ffn); i++) {
      if (own_work(&ring[i]) > own_work(busiest)) busiest = &ring[i];
    }
    for (int i = 0; i < SY_COUNTER_COUNT; i++) sum.counters[i] += busiest->counters[i];
    for (int i = 0; i < SY_PORT_COUNT; i++) sum.links.sent_bytes[i] += busiest->links.sent_bytes[i];
    sum.links.wait_cycles += busiest->links.wait_cycles;
  }
  for (int i = 0; i < SY_COUNTER_COUNT; i++) sum.counters[i] /= (uint64_t)stages;
  for (int i = 0; i < SY_PORT_COUNT; i++) sum.links.sent_bytes[i] /= (uint64_t)stages;
  sum.links.wait_cycles /= (uint64_t)stages;
  return sum;
}

static double working_cycles(const sy_bottleneck *self, const sy_chip_total *chip, bool of_ffn) {
  return sy_first_cycles(self->spec, of_ffn, chip->counters[SY_COUNTER_CYCLES]);
}

static uint64_t waiting_in(const uint64_t *states) {
  uint64_t sum = 0;
  for (size_t i = 0; i < SY_LENGTH(waiting_states); i++) sum += states[waiting_states[i]];
  return sum;
}

// A wait for a link costs nothing while the array, the vector unit or the DRAM works beside it.
// What is left of it is the limit if it is longer than each of those, and than the other waits.
static void weigh_links(sy_bottleneck *self, const sy_chip_total *chip) {
  uint64_t *counters = self->chip.counters, *states = &counters[SY_COUNTER_STATE_COMPUTE];
  const double cycles = fmax(1, (double)counters[SY_COUNTER_CYCLES]);
  const double dram = cycles * sy_dram_utilization(self->machine, counters);
  const double waiting = (double)waiting_in(states), vector = (double)states[SY_STATE_VECTOR];
  const double held = fmin(fmin((double)chip->links.wait_cycles, waiting), fmax(0, cycles - dram));
  self->held = held / cycles;
  self->by_links = held > fmax(fmax(dram, vector), fmax(cycles - waiting - vector, waiting - held));
  uint64_t left = (uint64_t)held;
  counters[SY_COUNTER_CYCLES] -= left;
  for (size_t i = 0; i < SY_LENGTH(waiting_states); i++) {
    const uint64_t part = left < states[waiting_states[i]] ? left : states[waiting_states[i]];
    states[waiting_states[i]] -= part;
    left -= part;
  }
}

// A ring sends both ways at once, and a chain between the ring's turns.
static void weigh_wires(sy_bottleneck *self, const sy_chip_total *chip) {
  const uint64_t *sent = chip->links.sent_bytes;
  const double ring = fmax((double)sent[SY_PORT_LEFT], (double)sent[SY_PORT_RIGHT]);
  const double chain = (double)(sent[SY_PORT_PREVIOUS] + sent[SY_PORT_NEXT]);
  self->sending = (ring / sy_link_bandwidth(self->spec, self->of_ffn, SY_PORT_LEFT) +
                   chain / sy_link_bandwidth(self->spec, self->of_ffn, SY_PORT_NEXT)) /
                  fmax(1, working_cycles(self, chip, self->of_ffn));
  self->crediting = (ring + chain) / (double)SY_LINK_RECEIVE_BYTES * 2 *
                    (double)self->machine->link.latency /
                    fmax(1, (double)chip->counters[SY_COUNTER_CYCLES]);
}

bool sy_bottleneck_find(const sy_run_spec *spec, const sy_run_result *run, sy_bottleneck *found) {
  *found = (sy_bottleneck){.spec = spec, .run = run, .machine = &spec->machine, .chip = *run};
  if (!is_system(found)) return true;
  const sy_chip_total first = mean_of_busiest(found, false), second = mean_of_busiest(found, true);
  found->of_ffn = spec->system.ffn_chips > 0 &&
                  working_cycles(found, &second, true) > working_cycles(found, &first, false);
  found->machine = sy_ring_machine(&spec->machine, &spec->system, found->of_ffn);
  const sy_chip_total *chip = found->of_ffn ? &second : &first;
  const int64_t chips = (int64_t)run->chips.count;
  sy_run_result *own = &found->chip;
  memcpy(own->counters, chip->counters, sizeof own->counters);
  if (spec->system.ffn_chips > 0) own->floor = (sy_floor){0};  // it is not this kind's
  own->spilled_bytes /= chips;
  own->loaded_bytes = own->floor.read_bytes + sy_reloaded_bytes(run) / chips;
  weigh_links(found, chip);
  weigh_wires(found, chip);
  own->ops.items = calloc(run->ops.count + 1, sizeof *own->ops.items);
  for (size_t i = 0; own->ops.items && i < run->ops.count; i++) {
    own->ops.items[i] = run->ops.items[i];
    own->ops.items[i].op.macs /= chips;
  }
  return own->ops.items != NULL;
}

void sy_bottleneck_free(sy_bottleneck *found) {
  if (is_system(found)) free(found->chip.ops.items);
}

// No counter has an op's wait for links. An op that mostly waits for inputs or for its results to
// leave, and for longer than its bytes need of the DRAM, is taken to wait for them.
static bool op_waits_for_links(const sy_bottleneck *self, const sy_op_figures *op) {
  const double waiting =
      (double)(op->cycles_by_state[SY_STATE_INPUT_FETCH] + op->cycles_by_state[SY_STATE_DRAIN]);
  const double dram = (double)op->dram_bytes / sy_dram_bandwidth(self->spec);
  return self->by_links && waiting > (double)op->cycles / 2 && waiting > 2 * dram;
}

const char *sy_bottleneck_name(const sy_bottleneck *found, const sy_op_total *op_or_null) {
  const sy_op_figures *op = op_or_null ? &op_or_null->figures : NULL;
  if (op ? op_waits_for_links(found, op) : found->by_links) return "link";
  return sy_limit_name(found->machine, &found->chip,
                       op ? op->cycles_by_state : &found->chip.counters[SY_COUNTER_STATE_COMPUTE]);
}

static void explain_links(const sy_bottleneck *self, const char *chip, sy_text *text) {
  const sy_run_result *run = self->run;
  const double hops = run->hops.cycles / (double)run->counters[SY_COUNTER_CYCLES];
  sy_text_printf(text,
                 SY_SAYS_LIMIT
                 "the links: %s only waits for them in %.0f%% of its cycles. Its bytes "
                 "need the wire for %.0f%% of them, and %s hops in a row take %.0f%% of the run.",
                 chip, 100 * self->held, 100 * fmin(1, self->sending),
                 sy_grouped(run->hops.count).text, 100 * fmin(1, hops));
  const bool wider = self->sending >= NOTABLE * self->held;
  const bool sooner = fmax(hops, self->crediting) >= NOTABLE * self->held;
  if (!wider && !sooner) {
    sy_text_printf(text, " " SY_SAYS_NO_LINK_REMEDY
                         " for its neighbours' work, and faster links would not help.");
    return;
  }
  sy_text_printf(text, " " SY_SAYS_REMEDY " %s%s%s%s.",
                 wider ? "to raise link_bytes_per_cycle" : "", wider && sooner ? ", or " : "",
                 sooner ? "to lower link_latency" : "",
                 self->spec->system.ffn_chips > 0 ? ", on both machines" : "");
}

static void explain_turns(const sy_bottleneck *self, sy_text *text) {
  const sy_system *system = &self->spec->system;
  const int64_t rings = sy_stage_count(system) * (system->ffn_chips > 0 ? 2 : 1);
  const sy_chip_total chip = mean_of_busiest(self, self->of_ffn);
  const double working =
      working_cycles(self, &chip, self->of_ffn) / (double)self->run->counters[SY_COUNTER_CYCLES];
  if (rings == 1 || working >= BUSY) return;
  const int64_t microbatches = sy_max(self->run->microbatches, 1);
  sy_text_printf(text,
                 " " SY_SAYS_TURNS
                 " works in %.*f%% of the run and otherwise waits for its turn, as %" PRId64
                 " rings share %" PRId64 " microbatch%s.",
                 working < 0.1, 100 * working, rings, microbatches, microbatches == 1 ? "" : "es");
}

void sy_bottleneck_explain(const sy_bottleneck *found, sy_text *text) {
  if (!found->by_links) sy_explain_limit(found->machine, &found->chip, text);
  if (!is_system(found)) return;
  const char *chip = found->spec->system.ffn_chips == 0 ? "a ring's busiest chip"
                     : found->of_ffn                    ? "the busiest chip of --ffn-machine"
                                                        : "the busiest chip of --machine";
  if (found->by_links) {
    explain_links(found, chip, text);
  } else {
    sy_text_printf(text,
                   " " SY_SAYS_WHICH_CHIP
                   " is of %s, apart from the %.0f%% of its cycles in which it only waits "
                   "for links.",
                   chip, 100 * found->held);
  }
  explain_turns(found, text);
}
