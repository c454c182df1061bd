#include "harness/report/figures.h"

#include <math.h>
#include <stdio.h>

#include "base/integers.h"
#include "base/json.h"
#include "harness/machine/file.h"
#include "harness/report/summary.h"

#define PICO 1e-12

const char *const sy_phases[SY_PHASES] = {"prefill", "decode"};

// A run counts bytes read and bytes written, and a phase has only their sum.
static double bytes_of(const json_t *figures, const char *memory) {
  static const char *const endings[] = {"bytes", "read_bytes", "write_bytes"};
  double bytes = 0;
  for (size_t i = 0; i < SY_LENGTH(endings); i++) {
    char key[32];
    snprintf(key, sizeof key, "%s_%s", memory, endings[i]);
    bytes += sy_json_number_at(figures, key);
  }
  return bytes;
}

// `figures` is a summary or one of its phases. Returns the joules by part.
static json_t *put_energy(json_t *figures, const sy_energy_costs *costs) {
  const double macs = PICO * costs->mac_pj * sy_json_number_at(figures, "macs");
  const double sram = PICO * costs->sram_byte_pj * bytes_of(figures, "sram");
  const double dram = PICO * costs->dram_byte_pj * bytes_of(figures, "dram");
  const double joules = macs + sram + dram;
  const double tokens =
      sy_json_number_at(figures, "tokens_per_second") * sy_json_number_at(figures, "seconds");
  json_object_set_new(figures, "energy_joules", json_real(joules));
  json_object_set_new(figures, "energy_joules_per_token",
                      tokens > 0 ? json_real(joules / tokens) : json_null());
  return json_pack("{sfsfsf}", "arithmetic", macs, "sram", sram, "dram", dram);
}

static double count_of(const json_t *figures, const char *memory) {
  return memory ? bytes_of(figures, memory) : sy_json_number_at(figures, "macs");
}

// The mean cost of a byte of that memory, or for NULL of a MAC, over the two kinds of chips.
static double mean_cost(const json_t *summary, const char *memory, const char *key, double first) {
  double of_second = 0;
  SY_JSON_EACH(chip, json_object_get(summary, "chips")) {
    if (sy_member_is(chip, "ring", "ffn")) of_second += count_of(chip, memory);
  }
  const double second = sy_json_number_at(json_object_get(summary, "ffn_machine"), key);
  return first + (second - first) * of_second / fmax(1, count_of(summary, memory));
}

// A machine has its chip's time for a hop, so those seconds do not shrink with the rest.
static void extrapolate(const json_t *figures, const char *prefix, double scale, double in_hops,
                        json_t *chip) {
  const double seconds = sy_json_number_at(figures, "seconds");
  const double gain = in_hops > 0 ? scale / (1 + (scale - 1) * fmin(1, in_hops / seconds)) : scale;
  const double rate = sy_json_number_at(figures, "tokens_per_second");
  json_object_update_new(
      chip, json_pack("{s+f s+o}", prefix, "seconds", seconds / gain, prefix, "tokens_per_second",
                      rate > 0 ? json_real(rate * gain) : json_null()));
  const double steady = sy_json_number_at(figures, "steady_tokens_per_second");
  if (steady > 0) json_object_set_new(chip, "steady_tokens_per_second", json_real(steady * gain));
}

static json_t *real_chip_json(const json_t *summary, const sy_machine *machine) {
  const sy_real_chip *real = &machine->real_chip;
  const json_t *second = json_object_get(summary, "ffn_machine");
  if (second && sy_json_number_at(second, "real_chip.scale") != real->scale) return json_null();
  json_t *chip = sy_real_chip_json(real);
  if (!json_is_object(chip)) return chip;
  const double in_hops =
      sy_machine_seconds(machine, (uint64_t)sy_json_integer_at(summary, "link_hop_cycles"));
  extrapolate(summary, "", real->scale, in_hops, chip);
  // The prefill is one pass, each token of the decode another, and all have as many hops.
  const double steps = sy_json_number_at(summary, "decode.tokens");
  for (size_t i = 0; i < SY_PHASES; i++) {
    const json_t *phase = json_object_get(summary, sy_phases[i]);
    char prefix[16];
    snprintf(prefix, sizeof prefix, "%s_", sy_phases[i]);
    if (phase)
      extrapolate(phase, prefix, real->scale, in_hops * (i ? steps : 1) / (steps + 1), chip);
  }
  json_object_set_new(
      chip, "assumption",
      json_string(sy_chips_in(summary) > 1 ? SY_REAL_CHIP_ASSUMPTION SY_HOPS_ASSUMPTION
                                           : SY_REAL_CHIP_ASSUMPTION));
  return chip;
}

void sy_figures_put(json_t *summary, const sy_machine *machine) {
  json_object_update_new(json_object_get(summary, "machine"), sy_machine_costs_json(machine));
  const sy_energy_costs costs = {
      mean_cost(summary, NULL, "mac_pj", machine->energy.mac_pj),
      mean_cost(summary, "sram", "sram_byte_pj", machine->energy.sram_byte_pj),
      mean_cost(summary, "dram", "dram_byte_pj", machine->energy.dram_byte_pj)};
  json_object_set_new(summary, "energy_joules_by_part", put_energy(summary, &costs));
  for (size_t i = 0; i < SY_PHASES; i++) {
    json_t *phase = json_object_get(summary, sy_phases[i]);
    // An earlier release did not count a phase's MACs.
    if (json_object_get(phase, "macs")) json_decref(put_energy(phase, &costs));
  }
  json_object_set_new(summary, "real_chip", real_chip_json(summary, machine));
}

void sy_figures_fill_in(const json_t *summaries, const char *data_dir) {
  SY_JSON_EACH(summary, summaries) {
    if (json_object_get(summary, "energy_joules") || !json_object_get(summary, "cycles")) continue;
    sy_machine machine;
    sy_error ignored;  // such a summary still has its own figures to show
    if (sy_machine_from_json(json_object_get(summary, "machine"), data_dir, &machine, &ignored) !=
        SY_OK) {
      continue;
    }
    sy_figures_put(summary, &machine);
    sy_real_chip_warn(&machine.real_chip, json_object_get(summary, "warnings"));
  }
}

bool sy_figures_are_current(const json_t *summary, const sy_machine *machine) {
  json_auto_t *costs = sy_machine_costs_json(machine);
  const char *name = NULL;
  json_t *cost = NULL;
  json_object_foreach(costs, name, cost) {
    if (!json_equal(cost, json_object_get(json_object_get(summary, "machine"), name))) return false;
  }
  return true;
}
