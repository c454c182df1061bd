// Machine files: INI files of settings. A preset is such a file in harness/presets/.
//
// A file may state `format = 1`. Sections only group the keys, except that those under [about]
// describe the machine to people and are no settings.
#ifndef SY_HARNESS_MACHINE_FILE_H
#define SY_HARNESS_MACHINE_FILE_H

#include "base/error.h"
#include "base/notices.h"
#include "base/text.h"
#include "harness/machine/settings.h"

#define SY_PRESET_FOLDER "harness/presets"  // in the data folder

// Applies the preset of that name, or else the file.
sy_status sy_settings_load(sy_settings *settings, const char *name, const char *data_dir,
                           sy_notices notices, sy_error *error);

// Adds the presets' names, sorted.
sy_status sy_list_presets(const char *data_dir, sy_strings *names, sy_error *error);

#endif
