// How busy each unit and path of a run's chip was, for the diagram.
#include <math.h>

#include "base/integers.h"
#include "base/json.h"
#include "golden/isa/geometry.h"
#include "harness/report/page/runs.h"
#include "harness/report/page/views.h"

// A counter's mean over the chips of the first machine, or over the summary if it lists none.
static double mean_of(const json_t *summary, const char *path) {
  json_auto_t *alone = json_pack("[O]", summary);
  double sum = 0, chips = 0;
  SY_JSON_EACH(chip, sy_chips_in(summary) > 1 ? json_object_get(summary, "chips") : alone) {
    if (sy_member_is(chip, "ring", "ffn")) continue;
    sum += sy_json_number_at(chip, path);
    chips++;
  }
  return sum / fmax(1, chips);
}

static double line_bytes(const json_t *machine) {
  const sy_geometry array = {.rows = sy_clamp(sy_json_integer_at(machine, "rows"), 0, INT32_MAX),
                             .cols = sy_clamp(sy_json_integer_at(machine, "cols"), 0, INT32_MAX)};
  return (double)sy_line_bytes(&array);
}

// The SRAM's bytes for an operand, as a mean over the chips. 0 if the summary does not tell.
static double sram_bytes_of(const json_t *summary, const char *operand, const char *direction) {
  if (json_object_get(summary, "ffn_machine")) return 0;
  const json_t *sram = sy_json_at(summary, "bytes_by_operand.sram");
  return sy_json_number_at(json_object_get(sram, operand), direction) /
         (double)sy_chips_in(summary);
}

json_t *sy_view_diagram(const json_t *summary) {
  const json_t *machine = json_object_get(summary, "machine");
  const double cycles = fmax(1, sy_json_number_at(summary, "cycles"));
  const double reads = mean_of(summary, "dram_read_bytes");
  const double writes = mean_of(summary, "dram_write_bytes");
  const double bus = sy_json_number_at(machine, "bus_bytes");
  const sy_roof roof = sy_roof_of(summary);
  const bool swapped = sy_member_is(machine, "dataflow", "is");
  const struct {
    const char *name;
    const char *limits;   // words by which the explanation blames it
    double done, in_one;  // in the run, and at most in one cycle
  } parts[] = {
      {"dram", "DRAM", reads + writes, roof.bandwidth},
      {"reads", reads >= writes ? "bus" : NULL, reads, bus},
      {"writes", reads >= writes ? NULL : "bus", writes, bus},
      {"sram", "banks", mean_of(summary, "sram_read_bytes") + mean_of(summary, "sram_write_bytes"),
       sy_json_number_at(machine, "banks") * line_bytes(machine)},
      {"rows", NULL, mean_of(summary, "cycles_by_state.compute"), 1},
      {"shifts", "loading", mean_of(summary, "cycles_by_state.weight_shift"), 1},
      {"tiles", "loading", sram_bytes_of(summary, swapped ? "inputs" : "weights", "read"),
       sy_json_number_at(machine, "weight_ports") * sy_json_number_at(machine, "cols")},
      {"results", NULL, sram_bytes_of(summary, "outputs", "write"), 0},
      {"array", "array|draining", mean_of(summary, "macs"), roof.peak},
      {"vector", "vector", mean_of(summary, "vector_cycles"), 1},
      {"links", "links", sy_json_number_at(summary, "link_utilization") * cycles, 1},
  };
  json_auto_t *limit = sy_view_limit(summary);
  json_t *diagram = json_pack("{sb}", "linked", sy_chips_in(summary) > 1);
  for (size_t i = 0; limit && i < SY_LENGTH(parts); i++) {
    const double busy = parts[i].in_one > 0 ? parts[i].done / cycles / parts[i].in_one : 0;
    const bool limits = parts[i].limits && sy_mentions(json_string_value(limit), parts[i].limits);
    json_object_set_new(diagram, parts[i].name,
                        json_pack("{sfsfsfsb}", "busy", busy, "each", parts[i].done / cycles,
                                  "most", parts[i].in_one, "limits", limits));
  }
  return diagram;
}
