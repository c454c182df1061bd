#include "harness/report/chips.h"

#include <math.h>

#include "base/json.h"
#include "harness/machine/settings.h"
#include "harness/report/rates.h"
#include "harness/report/summary.h"

void sy_put_system(json_t *summary, const sy_run_spec *spec) {
  const sy_system *system = &spec->system;
  json_object_set_new(
      summary, "system",
      json_pack("{sIsIsIsIsfsf}", "chips", (json_int_t)sy_chip_count(system), "tensor_parallel",
                (json_int_t)sy_ring_size(system, false), "pipeline_parallel",
                (json_int_t)sy_stage_count(system), "ffn_chips", (json_int_t)system->ffn_chips,
                "peak_macs_per_cycle", sy_peak_macs(&spec->machine, system), "dram_bytes_per_cycle",
                sy_dram_bandwidth(spec)));
  if (system->ffn_chips == 0) return;
  json_t *machine = sy_machine_json(&system->ffn_machine);
  json_object_set_new(machine, "name", sy_json_text_or_null(spec->ffn_machine_name));
  json_object_set_new(machine, "real_chip", sy_real_chip_json(&system->ffn_machine.real_chip));
  json_object_set_new(summary, "ffn_machine", machine);
}

// Shares are of the whole run.
static json_t *chip_json(const sy_run_spec *spec, const sy_run_result *result,
                         const sy_chip_total *chip) {
  const double run = (double)result->counters[SY_COUNTER_CYCLES];
  const uint64_t *counters = chip->counters;
  const double working =
      sy_ratio(sy_first_cycles(spec, chip->of_ffn, counters[SY_COUNTER_CYCLES]), run);
  const double utilization =
      sy_utilization(sy_ring_machine(&spec->machine, &spec->system, chip->of_ffn),
                     counters[SY_COUNTER_MACS], counters[SY_COUNTER_CYCLES]);
  json_t *object = json_pack("{sIsssI}", "stage", (json_int_t)chip->stage, "ring",
                             chip->of_ffn ? "ffn" : "main", "place", (json_int_t)chip->place);
  sy_put_counters(object, counters, result->predictor != SY_PREDICTOR_AUTO);
  json_t *links = json_object();
  double bytes = 0, busiest = 0;
  for (int port = 0; port < SY_PORT_COUNT; port++) {
    const double sent = (double)chip->links.sent_bytes[port];
    if (sent == 0) continue;
    const double use =
        sy_ratio(sent, run * sy_link_bandwidth(spec, chip->of_ffn, (sy_link_port)port));
    json_object_set_new(links, sy_link_port_name(port),
                        json_pack("{sIsf}", "bytes", (json_int_t)sent, "utilization", use));
    bytes += sent;
    busiest = fmax(busiest, use);
  }
  json_object_update_new(
      object, json_pack("{sfsfsIsIsfso}", "working", working, "utilization", working * utilization,
                        "link_wait_cycles", (json_int_t)chip->links.wait_cycles, "link_bytes",
                        (json_int_t)bytes, "link_utilization", busiest, "links", links));
  return object;
}

void sy_put_chips(json_t *summary, const sy_run_spec *spec, const sy_run_result *result) {
  sy_chip_total alone = {0};
  for (int i = 0; i < SY_COUNTER_COUNT; i++) alone.counters[i] = result->counters[i];
  const bool several = sy_chip_count(&spec->system) > 1;
  const sy_chip_total *totals = several ? result->chips.items : &alone;
  const size_t count = several ? result->chips.count : 1;
  json_t *chips = json_array();
  json_int_t bytes = 0;
  double busiest = 0, waits = 0;
  for (size_t i = 0; i < count; i++) {
    json_t *chip = chip_json(spec, result, &totals[i]);
    bytes += sy_json_integer_at(chip, "link_bytes");
    busiest = fmax(busiest, sy_json_number_at(chip, "link_utilization"));
    waits += sy_first_cycles(spec, totals[i].of_ffn, totals[i].links.wait_cycles);
    json_array_append_new(chips, chip);
  }
  const uint64_t cycles = result->counters[SY_COUNTER_CYCLES];
  const uint64_t period = result->period_cycles > 0 ? result->period_cycles : cycles;
  json_object_set_new(json_object_get(summary, "system"), "microbatches",
                      json_integer(sy_max(result->microbatches, 1)));
  json_object_update_new(
      summary,
      json_pack("{sIsfsIsIsIsI}", "link_bytes", bytes, "link_utilization", busiest,
                "link_wait_cycles", (json_int_t)llround(sy_ratio(waits, (double)count)),
                "link_hops", (json_int_t)result->hops.count, "link_hop_cycles",
                (json_int_t)llround(result->hops.cycles), "period_cycles", (json_int_t)period));
  const double rate = sy_json_number_at(summary, "tokens_per_second");
  if (rate > 0) {
    json_object_set_new(summary, "steady_tokens_per_second",
                        json_real(rate * sy_ratio((double)cycles, (double)period)));
  }
  json_object_set_new(summary, "chips", chips);
}
