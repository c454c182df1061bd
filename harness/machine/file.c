// Reads machine files and finds presets.
#include "harness/machine/file.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/files.h"

#define FORMAT 1

typedef struct {
  sy_settings *settings;
  int lines[SY_SETTING_COUNT];  // where the file gave each setting, or 0
  int count;
} reading;

static sy_status check_format(const char *text, sy_error *error) {
  const sy_option option = {.kind = SY_OPTION_INTEGER, .low = FORMAT, .high = FORMAT};
  sy_option_value value;
  if (sy_option_parse(&option, text, &value, error) == SY_OK) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "the format is '%s', and this systole reads format %d",
                 text, FORMAT);
}

static sy_status take_entry(void *context, const sy_ini_entry *entry, sy_error *error) {
  reading *file = context;
  if (strcasecmp(entry->key, "format") == 0) return check_format(entry->value, error);
  if (strcmp(entry->section, "about") == 0) {
    if (sy_setting_find(entry->key) == SY_SETTING_COUNT) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "%s is a setting: move it from [about] to [machine]",
                   entry->key);
  }
  sy_settings these = {0};
  SY_TRY(sy_settings_set(&these, entry->key, entry->value, error));
  for (int i = 0; i < SY_SETTING_COUNT; i++) {
    if (!these.given[i]) continue;
    if (file->lines[i] != 0 && file->settings->numbers[i] != these.numbers[i]) {
      return sy_fail(error, SY_ERROR_INPUT, "%s already has another value, from line %d",
                     sy_setting_options[i].name, file->lines[i]);
    }
    file->lines[i] = entry->line;
    file->settings->numbers[i] = these.numbers[i];
    file->settings->given[i] = true;
    file->count++;
  }
  return SY_OK;
}

static sy_status read_machine(sy_settings *settings, const char *path, sy_notices notices,
                              sy_error *error) {
  SY_AUTO(sy_ini) ini = {0};
  SY_TRY(sy_ini_load(path, &ini, error));
  if (sy_is_scalesim_config(&ini)) return sy_scalesim_config_read(settings, &ini, notices, error);
  reading file = {.settings = settings};
  SY_TRY(sy_ini_visit(&ini, take_entry, &file, error));
  if (file.count > 0) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT, "%s has no settings, such as `rows = 32`", path);
}

sy_status sy_list_presets(const char *data_dir, sy_strings *names, sy_error *error) {
  sy_path folder;
  SY_TRY(sy_path_join(&folder, data_dir, SY_PRESET_FOLDER, error));
  SY_AUTO(sy_strings) files = {0};
  SY_TRY(sy_list_directory(folder.text, &files, error));
  for (size_t i = 0; i < files.count; i++) {
    if (!sy_ends_with(files.items[i], ".ini")) continue;
    sy_strings_add(names, "%.*s", (int)(strlen(files.items[i]) - strlen(".ini")), files.items[i]);
  }
  return sy_strings_status(names, error);
}

sy_status sy_settings_load(sy_settings *settings, const char *name, const char *data_dir,
                           sy_notices notices, sy_error *error) {
  if (strchr(name, '/')) return read_machine(settings, name, notices, error);
  sy_path preset;
  SY_TRY(sy_path_format(&preset, error, "%s/" SY_PRESET_FOLDER "/%s.ini", data_dir, name));
  if (sy_is_file(preset.text)) return read_machine(settings, preset.text, notices, error);
  if (access(name, F_OK) == 0) return read_machine(settings, name, notices, error);
  SY_AUTO(sy_strings) presets = {0};
  sy_list_presets(data_dir, &presets, error);
  sy_fail(error, SY_ERROR_INPUT, "there is no file or preset called '%.1000s'", name);
  for (size_t i = 0; i < presets.count; i++) {
    sy_fail(error, SY_ERROR_INPUT, "%s%s %s", error->message, i ? "," : ". The presets are",
            presets.items[i]);
  }
  return SY_ERROR_INPUT;
}
