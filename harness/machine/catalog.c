// Reads the data files of harness/presets/.
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "harness/machine/file.h"

#define REFERENCE_FILE SY_PRESET_FOLDER "/references.conf"

// The batch at which a matmul stops waiting for the memory that holds its weights.
static double balance_of(const sy_machine *machine) {
  const sy_geometry *geometry = &machine->geometry;
  if (machine->weights_in_sram) return (double)sy_weight_port_rows(geometry);
  const double bandwidth = (double)machine->dram.bytes / (double)machine->dram.cycles;
  return (double)(geometry->rows * geometry->cols) / fmin(bandwidth, (double)geometry->bus_bytes);
}

static sy_status take_about(void *preset, const sy_ini_entry *entry, sy_error *error) {
  if (strcmp(entry->section, "about") != 0) return SY_OK;
  const bool set = json_object_set_new(preset, entry->key, sy_json_text(entry->value)) == 0;
  return set ? SY_OK : sy_out_of_memory(error);
}

sy_status sy_catalog_presets(const char *data_dir, json_t *presets, sy_error *error) {
  SY_AUTO(sy_strings) names = {0};
  SY_TRY(sy_list_presets(data_dir, &names, error));
  for (char **name = names.items; name && *name; name++) {
    json_t *preset = json_pack("{so}", "name", sy_json_text(*name));
    if (json_array_append_new(presets, preset) != 0) return sy_out_of_memory(error);
    sy_path path;
    sy_settings settings = {0};
    sy_machine machine;
    SY_TRY(sy_path_format(&path, error, "%s/" SY_PRESET_FOLDER "/%s.ini", data_dir, *name));
    SY_TRY(sy_ini_read(path.text, take_about, preset, error));
    SY_TRY(sy_settings_load(&settings, path.text, data_dir, (sy_notices){0}, error));
    SY_TRY(sy_settings_resolve(&settings, &machine, error));
    json_object_set_new(preset, "balance", json_real(balance_of(&machine)));
    json_object_set_new(preset, "real_chip", sy_real_chip_json(&machine.real_chip));
    json_object_set_new(preset, "machine", sy_machine_json(&machine));
  }
  return SY_OK;
}

// A `name` starts a chip.
static sy_status take_reference(void *references, const sy_ini_entry *entry, sy_error *error) {
  static const sy_option balance = {.kind = SY_OPTION_REAL, .low = 1, .high = INT64_MAX};
  if (strcmp(entry->key, "name") == 0) json_array_append_new(references, json_object());
  json_t *chip = json_array_get(references, json_array_size(references) - 1);
  if (!chip) return SY_OK;
  sy_option_value value;
  const bool is_balance = strcmp(entry->key, "balance") == 0;
  if (is_balance) SY_TRY(sy_option_parse(&balance, entry->value, &value, error));
  json_object_set_new(chip, entry->key,
                      is_balance ? sy_option_json(&balance, &value) : sy_json_text(entry->value));
  return SY_OK;
}

sy_status sy_catalog_references(const char *data_dir, json_t *references, sy_error *error) {
  sy_path path;
  SY_TRY(sy_path_join(&path, data_dir, REFERENCE_FILE, error));
  return sy_ini_read(path.text, take_reference, references, error);
}
