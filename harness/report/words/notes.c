#include "harness/report/words/notes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "harness/report/figures.h"
#include "harness/report/summary.h"

sy_cell sy_quantity(double number, const char *unit) {
  static const char *const prefixes[] = {"", "m", "u", "n", "p"};
  size_t i = 0;
  for (; number > 0 && number < 0.9995 && i + 1 < SY_LENGTH(prefixes); i++) number *= 1000;
  sy_cell cell;
  snprintf(cell.text, sizeof cell.text, "%.40s %s%s", sy_rate(number).text, prefixes[i], unit);
  return cell;
}

sy_cell sy_rate(double number) {
  if (number >= 100 && number < 0x1p62) return sy_grouped(llround(number));
  sy_cell cell;
  snprintf(cell.text, sizeof cell.text, "%.3g", number);
  return cell;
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

static void describe_links(const json_t *summary, json_t *lines) {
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

static void name_part(const json_t *chip, sy_text *text) {
  sy_text_printf(text, "1/%g of the %s", sy_json_number_at(chip, "scale"),
                 sy_printable(sy_json_string_at(chip, "name")).text);
}

static void describe_real_chip(const json_t *summary, json_t *lines) {
  const json_t *chip = json_object_get(summary, "real_chip");
  if (!json_is_object(chip)) return;
  sy_text own = {0}, whole = {0};
  const bool several = sy_chips_in(summary) > 1;
  sy_text_printf(&own, several ? "Each machine is " : "This machine is ");
  name_part(chip, &own);
  const json_t *second = sy_json_at(summary, "ffn_machine.real_chip");
  if (second && !sy_member_is(second, "name", sy_json_string_at(chip, "name")))
    sy_text_printf(&own, " or the %s", sy_printable(sy_json_string_at(second, "name")).text);
  sy_text_printf(&own, ". The run's %s, and all its other times and rates, are %s.",
                 sy_quantity(sy_json_number_at(summary, "seconds"), "s").text,
                 several ? "these machines'" : "this machine's");
  json_array_append_new(lines, sy_take_text(&own));
  sy_text_printf(&whole, "Extrapolated, %s %s",
                 several ? "as many whole chips take" : "the whole chip takes",
                 sy_quantity(sy_json_number_at(chip, "seconds"), "s").text);
  const double rate = sy_json_number_at(chip, "tokens_per_second");
  if (rate > 0) sy_text_printf(&whole, ", at %s tokens a second", sy_rate(rate).text);
  for (size_t i = 0; i < SY_PHASES; i++) {
    char key[48];
    snprintf(key, sizeof key, "%s_tokens_per_second", sy_phases[i]);
    if (!json_object_get(chip, key)) continue;
    sy_text_printf(&whole, ", at %s tokens a second in %s",
                   sy_rate(sy_json_number_at(chip, key)).text, sy_phases[i]);
  }
  sy_text_printf(&whole, ". That assumes that " SY_REAL_CHIP_ASSUMPTION "%s.",
                 several ? SY_HOPS_ASSUMPTION : "");
  json_array_append_new(lines, sy_take_text(&whole));
}

static void describe_energy(const json_t *summary, json_t *lines) {
  const double joules = sy_json_number_at(summary, "energy_joules");
  if (joules <= 0) return;
  const json_t *parts = json_object_get(summary, "energy_joules_by_part");
  sy_text line = {0};
  sy_text_printf(&line, "Estimated energy: %s (arithmetic %.1f%%, SRAM %.1f%%, DRAM %.1f%%)",
                 sy_quantity(joules, "J").text,
                 100 * sy_json_number_at(parts, "arithmetic") / joules,
                 100 * sy_json_number_at(parts, "sram") / joules,
                 100 * sy_json_number_at(parts, "dram") / joules);
  double each = sy_json_number_at(summary, "energy_joules_per_token");
  if (each > 0) sy_text_printf(&line, ", %s a token", sy_quantity(each, "J").text);
  for (size_t i = 0; i < SY_PHASES; i++) {
    each = sy_json_number_at(json_object_get(summary, sy_phases[i]), "energy_joules_per_token");
    if (each > 0)
      sy_text_printf(&line, ", %s a token in %s", sy_quantity(each, "J").text, sy_phases[i]);
  }
  sy_text_printf(&line, sy_chips_in(summary) > 1 ? ", without the links." : ".");
  json_array_append_new(lines, sy_take_text(&line));
}

json_t *sy_notes_on_figures(const json_t *summary) {
  json_t *lines = json_array();
  describe_links(summary, lines);
  describe_real_chip(summary, lines);
  if (!sy_summary_failed(summary)) describe_energy(summary, lines);
  return lines;
}

void sy_describe_scales(const json_t *summaries, sy_text *text) {
  SY_AUTO(sy_strings) parts = {0};
  bool several = false;
  SY_JSON_EACH(summary, summaries) {
    const json_t *chip = json_object_get(summary, "real_chip");
    if (!json_is_object(chip)) continue;
    several |= sy_chips_in(summary) > 1;
    SY_AUTO(sy_text) part = {0};
    name_part(chip, &part);
    if (sy_strings_contain(&parts, sy_text_string(&part))) continue;
    sy_text_printf(text, "%s%s",
                   parts.count ? ", " : "Times and rates are those of the machine that ran: ",
                   sy_text_string(&part));
    sy_strings_add(&parts, "%s", sy_text_string(&part));
  }
  if (parts.count == 0) return;
  sy_text_printf(
      text, ". The whole chip's are extrapolated, assuming that " SY_REAL_CHIP_ASSUMPTION "%s.",
      several ? SY_HOPS_ASSUMPTION : "");
}
