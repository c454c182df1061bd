// Machine files: INI files of settings. A preset is such a file in harness/presets/.
//
// A file may state `format = 1`. Sections only group the keys, except that those under [about]
// describe the machine to people and are no settings. `real_chip` and `real_chip_scale` say which
// chip the file scales down, and by how much.
#ifndef SY_HARNESS_MACHINE_FILE_H
#define SY_HARNESS_MACHINE_FILE_H

#include "base/error.h"
#include "base/notices.h"
#include "base/options/ini.h"
#include "base/text.h"
#include "harness/machine/settings.h"

#define SY_PRESET_FOLDER "harness/presets"  // in the data folder

// Applies the preset of that name, or else the file.
sy_status sy_settings_load(sy_settings *settings, const char *name, const char *data_dir,
                           sy_notices notices, sy_error *error);

// The machine of a summary. It has a real chip if its `name` is a preset's: no other file is read.
sy_status sy_machine_from_json(const json_t *object, const char *data_dir, sy_machine *machine,
                               sy_error *error);

// Adds the presets' names, sorted.
sy_status sy_list_presets(const char *data_dir, sy_strings *names, sy_error *error);

// SCALE-Sim's configuration files, of versions 1 to 3, are machine files too. Notices say what the
// memory became, and list the keys that have no counterpart here.
bool sy_is_scalesim_config(const sy_ini *ini);
sy_status sy_scalesim_config_read(sy_settings *settings, const sy_ini *ini, sy_notices notices,
                                  sy_error *error);

// Appends an object for each preset: `name`, the keys of the file's [about], `balance`,
// `real_chip`, and every setting under `machine`.
sy_status sy_catalog_presets(const char *data_dir, json_t *presets, sy_error *error);

// The same for chips that are no systolic arrays, which are lines on the roofline: `name`,
// `balance` and `source`.
sy_status sy_catalog_references(const char *data_dir, json_t *references, sy_error *error);

#endif
