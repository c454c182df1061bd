#include "harness/report/chips.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "harness/machine/settings.h"
#include "harness/report/figures.h"
#include "harness/report/limit.h"
#include "harness/report/summary.h"

enum { MOST_ROWS = 8 };

static const sy_machine *machine_of(const sy_run_spec *spec, bool of_ffn) {
  return sy_ring_machine(&spec->machine, &spec->system, of_ffn);
}

// A chip's own cycles in one of the first machine.
static double pace(const sy_run_spec *spec, bool of_ffn) {
  return machine_of(spec, of_ffn)->clock_mhz / spec->machine.clock_mhz;
}

double sy_first_cycles(const sy_run_spec *spec, bool of_ffn, uint64_t cycles) {
  return (double)cycles / pace(spec, of_ffn);
}

double sy_dram_bandwidth(const sy_run_spec *spec) {
  double sum = 0;
  for (int of_ffn = 0; of_ffn <= (spec->system.ffn_chips > 0); of_ffn++) {
    const sy_dram_timing *dram = &machine_of(spec, of_ffn)->dram;
    sum += (double)sy_ring_size(&spec->system, of_ffn) * pace(spec, of_ffn) *
           sy_ratio((double)dram->bytes, (double)dram->cycles);
  }
  return sum * (double)sy_stage_count(&spec->system);
}

static double own_link_bandwidth(const sy_run_spec *spec, bool of_ffn) {
  const sy_link_timing *link = &machine_of(spec, of_ffn)->link;
  return pace(spec, of_ffn) * sy_ratio((double)link->bytes, (double)link->cycles);
}

double sy_link_bandwidth(const sy_run_spec *spec, bool of_ffn, sy_link_port port) {
  const bool joins_kinds = port >= SY_PORT_PREVIOUS && spec->system.ffn_chips > 0;
  return fmin(own_link_bandwidth(spec, of_ffn), own_link_bandwidth(spec, of_ffn != joins_kinds));
}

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
  const double utilization = sy_utilization(machine_of(spec, chip->of_ffn),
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

int64_t sy_chips_in(const json_t *summary) {
  return sy_max(sy_json_integer_at(summary, "system.chips"), 1);
}

void sy_describe_system(const json_t *summary, sy_text *text) {
  if (sy_chips_in(summary) == 1) return;
  const int64_t stages = sy_json_integer_at(summary, "system.pipeline_parallel");
  const int64_t ring = sy_json_integer_at(summary, "system.tensor_parallel"),
                ffn = sy_json_integer_at(summary, "system.ffn_chips");
  sy_text_printf(text, "%s chips: ", sy_grouped(sy_chips_in(summary)).text);
  if (stages > 1) sy_text_printf(text, "%" PRId64 " stages, each with ", stages);
  sy_text_printf(text, "%s%" PRId64, ring > 1 ? "a ring of " : "", ring);
  if (ffn > 0) {
    sy_text_printf(text, " for attention and %s%" PRId64 " for the feed-forward networks (FFN)",
                   ffn > 1 ? "a ring of " : "", ffn);
  }
  const int64_t microbatches = sy_json_integer_at(summary, "system.microbatches");
  if (stages > 1 || ffn > 0) {
    sy_text_printf(text, ", and %" PRId64 " microbatch%s", microbatches,
                   microbatches == 1 ? "" : "es");
  }
}

sy_cell sy_place_of(const json_t *summary, const json_t *chip) {
  char stage[40] = "";
  if (sy_json_integer_at(summary, "system.pipeline_parallel") > 1)
    snprintf(stage, sizeof stage, "stage %" PRId64 ", ", sy_json_integer_at(chip, "stage"));
  sy_cell cell;
  snprintf(cell.text, sizeof cell.text, "%s%s %" PRId64, stage,
           sy_member_is(chip, "ring", "ffn") ? "FFN" : "chip", sy_json_integer_at(chip, "place"));
  return cell;
}

// The first chip with the highest of a figure, or with `sign` -1 the lowest.
static size_t extreme(const json_t *chips, const char *key, double sign) {
  size_t best = 0;
  for (size_t i = 1; i < json_array_size(chips); i++) {
    if (sign * sy_json_number_at(json_array_get(chips, i), key) >
        sign * sy_json_number_at(json_array_get(chips, best), key)) {
      best = i;
    }
  }
  return best;
}

void sy_describe_chips(const json_t *summary, sy_text *text) {
  const json_t *chips = json_object_get(summary, "chips");
  const size_t count = json_array_size(chips);
  if (count < 2) return;
  const size_t notable[] = {0,
                            (size_t)sy_json_integer_at(summary, "system.tensor_parallel"),
                            count - 1,
                            extreme(chips, "working", 1),
                            extreme(chips, "working", -1),
                            extreme(chips, "link_wait_cycles", 1),
                            extreme(chips, "link_utilization", 1)};
  sy_table table = {.alignment = "lrrrrrrr"};
  sy_table_row(&table,
               "place\tcycles\tof the run\tutilization\tDRAM bytes\tlink wait\tbytes sent\t"
               "busiest link");
  for (size_t i = 0; i < count; i++) {
    bool shown = count <= MOST_ROWS;
    for (size_t n = 0; n < SY_LENGTH(notable); n++) shown |= notable[n] == i;
    if (!shown) continue;
    const json_t *chip = json_array_get(chips, i);
    sy_table_row(
        &table, "%s\t%s\t%.1f%%\t%.1f%%\t%s\t%s\t%s\t%.1f%%", sy_place_of(summary, chip).text,
        sy_grouped(sy_json_integer_at(chip, "cycles")).text,
        100 * sy_json_number_at(chip, "working"), 100 * sy_json_number_at(chip, "utilization"),
        sy_grouped(sy_json_integer_at(chip, "dram_read_bytes") +
                   sy_json_integer_at(chip, "dram_write_bytes"))
            .text,
        sy_grouped(sy_json_integer_at(chip, "link_wait_cycles")).text,
        sy_grouped(sy_json_integer_at(chip, "link_bytes")).text,
        100 * sy_json_number_at(chip, "link_utilization"));
  }
  sy_table_render(&table, text);
  if (count > MOST_ROWS) {
    sy_text_printf(text,
                   "These are the ends and the extremes. " SY_SUMMARY_FILE " has all %s chips.\n",
                   sy_grouped((int64_t)count).text);
  }
  sy_text_printf(text, "\n");
}

void sy_describe_links(const json_t *summary, json_t *lines) {
  if (sy_chips_in(summary) == 1) return;
  json_array_append_new(
      lines, json_sprintf("The links carried %s bytes, and the busiest was %.1f%% in use.",
                          sy_grouped(sy_json_integer_at(summary, "link_bytes")).text,
                          100 * sy_json_number_at(summary, "link_utilization")));
  const double steady = sy_json_number_at(summary, "steady_tokens_per_second");
  const int64_t period = sy_json_integer_at(summary, "period_cycles");
  if (steady <= 0 || period >= sy_json_integer_at(summary, "cycles")) return;
  json_array_append_new(
      lines, json_sprintf("With other sequences to keep it full, the system ends such a pass every "
                          "%s cycles: a steady %s tokens a second.",
                          sy_grouped(period).text, sy_rate(steady).text));
}
