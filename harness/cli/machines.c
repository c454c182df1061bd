// systole machines
#include <inttypes.h>
#include <stdio.h>

#include "base/table.h"
#include "harness/cli/command.h"
#include "harness/machine/file.h"

static const sy_option options[] = {
    {"json", SY_OPTION_FLAG, .help = "Prints the presets as JSON, with every setting"},
};
static const sy_option_table machines_options = {"Output", options, SY_LENGTH(options)};

static void describe_figures(const json_t *presets, sy_text *text) {
  sy_table table = {.alignment = "lrrrrlrrl"};
  sy_table_row(&table,
               "preset\tarray\tMHz\tSRAM KiB\tDRAM B/cycle\tweights\tbalance\tof chip\tlike");
  SY_JSON_EACH(preset, presets) {
    const json_t *machine = json_object_get(preset, "machine");
    const double scale = sy_json_number_at(preset, "real_chip.scale");
    char part[32];
    snprintf(part, sizeof part, "%s", json_object_get(preset, "source") ? "all" : "");
    if (scale > 0) snprintf(part, sizeof part, "1/%g", scale);
    sy_table_row(&table, "%s\t%" PRId64 "x%" PRId64 "\t%g\t%s\t%.3g\t%s\t%.0f\t%s\t%s",
                 sy_json_string_at(preset, "name"), sy_json_integer_at(machine, "rows"),
                 sy_json_integer_at(machine, "cols"), sy_json_number_at(machine, "clock_mhz"),
                 sy_grouped(sy_json_integer_at(machine, "sram_kib")).text,
                 sy_json_number_at(machine, "dram_bytes_per_cycle"),
                 sy_json_string_at(machine, "weights"), sy_json_number_at(preset, "balance"), part,
                 sy_json_string_at(preset, "description"));
  }
  sy_table_render(&table, text);
  sy_text_printf(text,
                 "\nThe balance is peak MACs per byte of weight bandwidth: the batch at which a "
                 "matmul stops\nwaiting for its weights. A preset keeps a chip's balance, and runs "
                 "this project's RTL.\nMost are a part of their chip. A run's times are that "
                 "part's, and the whole chip's are\nextrapolated from them.\n");
}

static void describe_origins(const json_t *presets, sy_text *text) {
  static const char *const keys[] = {"keeps", "scales", "links", "source"};
  SY_JSON_EACH(preset, presets) {
    if (!json_object_get(preset, "source")) continue;
    sy_text_printf(text, "\n%s\n", sy_json_string_at(preset, "name"));
    for (size_t k = 0; k < SY_LENGTH(keys); k++) {
      sy_text_printf(text, "  %-6s  %s\n", keys[k], sy_json_string_at(preset, keys[k]));
    }
  }
}

static void describe_references(const json_t *references, sy_text *text) {
  sy_table table = {.alignment = "lrl"};
  sy_text_printf(text, "\nThese are no systolic arrays, and appear as lines on the roofline:\n");
  sy_table_row(&table, "chip\tbalance\tfrom");
  SY_JSON_EACH(chip, references) {
    sy_table_row(&table, "%s\t%g\t%s", sy_json_string_at(chip, "name"),
                 sy_json_number_at(chip, "balance"), sy_json_string_at(chip, "source"));
  }
  sy_table_render(&table, text);
}

static sy_status execute(const sy_invocation *invocation, sy_error *error) {
  json_auto_t *presets = json_array(), *references = json_array();
  SY_TRY(sy_catalog_presets(invocation->data_dir, presets, error));
  SY_TRY(sy_catalog_references(invocation->data_dir, references, error));
  if (invocation->json) {
    sy_print_json(presets);
    return SY_OK;
  }
  sy_text text = {0};
  describe_figures(presets, &text);
  describe_origins(presets, &text);
  describe_references(references, &text);
  sy_print_text(&text);
  return SY_OK;
}

const sy_cli_command sy_machines_command = {
    .name = "machines",
    .help = "Lists the presets for --machine, with what each keeps of a real chip",
    .examples =
        "systole machines\n"
        "systole machines --json\n",
    .tables = SY_TABLE_LIST(&machines_options),
    .execute = execute,
};
