// Settings: a machine as users describe it, in presets, INI files and options.
#ifndef SY_HARNESS_MACHINE_SETTINGS_H
#define SY_HARNESS_MACHINE_SETTINGS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/options/option.h"
#include "base/text.h"
#include "harness/machine/machine.h"

typedef enum {
  SY_SETTING_ROWS,
  SY_SETTING_COLS,
  SY_SETTING_BANKS,
  SY_SETTING_SRAM_KIB,
  SY_SETTING_ACC_ROWS,
  SY_SETTING_LANES,
  SY_SETTING_BUS_BYTES,
  SY_SETTING_WEIGHT_PORTS,
  SY_SETTING_DRAM_BYTES_PER_CYCLE,
  SY_SETTING_DRAM_LATENCY,
  SY_SETTING_OVERLAP,
  SY_SETTING_WEIGHTS,
  SY_SETTING_ACTIVATIONS,
  SY_SETTING_WEIGHT_BITS,
  SY_SETTING_CLOCK_MHZ,
  SY_SETTING_COUNT
} sy_setting;

extern const sy_option sy_setting_options[SY_SETTING_COUNT];

// Starts as {0}, where every setting has its default.
typedef struct {
  int64_t numbers[SY_SETTING_COUNT];  // as in sy_option_value
  bool given[SY_SETTING_COUNT];
} sy_settings;

// Takes a key in any case, with - or _. Returns SY_SETTING_COUNT for an unknown one.
sy_setting sy_setting_find(const char *key);

// The key may also be "array", whose value is ROWSxCOLS.
sy_status sy_settings_set(sy_settings *settings, const char *key, const char *value,
                          sy_error *error);
sy_status sy_settings_assign(sy_settings *settings, const char *key_equals_value, sy_error *error);

// Derives the defaults that depend on other settings, and checks that they all agree.
sy_status sy_settings_resolve(const sy_settings *settings, sy_machine *machine, sy_error *error);

// Every setting of the machine, by name.
json_t *sy_machine_json(const sy_machine *machine);

// Appends " --array RxC", and " --set KEY=VALUE" for each setting that is not at its default.
void sy_machine_replay(const sy_machine *machine, sy_text *command);

// Appends a string for each setting that is legal but probably not meant.
void sy_machine_warn(const sy_machine *machine, json_t *warnings);

#endif
