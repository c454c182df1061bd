// Gathers a configuration's values, and then turns them into settings.
#include "harness/machine/scalesim.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/integers.h"
#include "base/options/ini.h"

enum { HEIGHT, WIDTH, IFMAP, FILTER, OFMAP, DATAFLOW, INTERFACE, BANDWIDTH, KEY_COUNT };
enum { INTERFACE_CALC, INTERFACE_USER };
enum { MAX_LISTED_BYTES = 600 };

static const sy_option keys[KEY_COUNT] = {
    {"ArrayHeight", SY_OPTION_INTEGER, .low = 2, .high = 256},
    {"ArrayWidth", SY_OPTION_INTEGER, .low = 2, .high = 256},
    {"IfmapSramSzkB", SY_OPTION_INTEGER, .high = INT32_MAX},
    {"FilterSramSzkB", SY_OPTION_INTEGER, .high = INT32_MAX},
    {"OfmapSramSzkB", SY_OPTION_INTEGER, .high = INT32_MAX},
    {"Dataflow", SY_OPTION_CHOICE, .form = "ws"},
    {"InterfaceBandwidth", SY_OPTION_CHOICE, .form = "CALC|USER"},
    {"Bandwidth", SY_OPTION_REAL, .low = SY_REAL_ONE / 100, .high = 1000000 * SY_REAL_ONE},
};

typedef struct {
  int64_t numbers[KEY_COUNT];
  int lines[KEY_COUNT];    // 0 for a key that the file lacks
  sy_error bad_bandwidth;  // which matters only if the interface is USER
  sy_text ignored;
} reading;

// Version 1 writes the sizes of the SRAMs without "kB".
static int find_key(const char *key) {
  for (int i = 0; i < KEY_COUNT; i++) {
    const size_t length = strlen(key);
    const bool is_size = i >= IFMAP && i <= OFMAP;
    if (strncasecmp(key, keys[i].name, length) != 0) continue;
    if (!keys[i].name[length] || (is_size && strcmp(keys[i].name + length, "kB") == 0)) return i;
  }
  return KEY_COUNT;
}

static sy_status look_for_array(void *context, const sy_ini_entry *entry, sy_error *error) {
  (void)error;
  *(bool *)context |= find_key(entry->key) <= OFMAP;
  return SY_OK;
}

bool sy_is_scalesim_config(const char *path) {
  if (!sy_is_file(path)) return sy_ends_with(path, ".cfg");
  bool found = false;
  sy_error ignored;
  sy_ini_read(path, look_for_array, &found, &ignored);
  return found;
}

static sy_status refuse_dataflow(const char *value, sy_error *error) {
  const char *meaning = strcasecmp(value, "os") == 0   ? " (output stationary)"
                        : strcasecmp(value, "is") == 0 ? " (input stationary)"
                                                       : "";
  return sy_fail(error, SY_ERROR_INPUT,
                 "Dataflow is '%.100s'%s, and this array is weight stationary: only ws can run",
                 value, meaning);
}

static sy_status take_entry(void *context, const sy_ini_entry *entry, sy_error *error) {
  reading *file = context;
  const int key = find_key(entry->key);
  if (key == KEY_COUNT) {
    if (file->ignored.length > MAX_LISTED_BYTES) return SY_OK;
    sy_text_printf(&file->ignored, "%s%.40s", file->ignored.length ? ", " : "", entry->key);
    return SY_OK;
  }
  sy_option_value value = {0};
  if (sy_option_parse(&keys[key], entry->value, &value, error) != SY_OK) {
    if (key == DATAFLOW) return refuse_dataflow(entry->value, error);
    sy_fail(error, SY_ERROR_INPUT, "%s: %s", keys[key].name, error->message);
    if (key != BANDWIDTH) return SY_ERROR_INPUT;
    file->bad_bandwidth = *error;
  }
  if (file->lines[key] != 0 && file->numbers[key] != value.number) {
    return sy_fail(error, SY_ERROR_INPUT, "%s already has another value, from line %d",
                   keys[key].name, file->lines[key]);
  }
  file->lines[key] = entry->line;
  file->numbers[key] = value.number;
  return SY_OK;
}

static void give(sy_settings *settings, sy_setting setting, int64_t number) {
  settings->numbers[setting] = number;
  settings->given[setting] = true;
}

static sy_status give_sram(const reading *file, const char *path, sy_settings *settings,
                           sy_notices notices, sy_error *error) {
  const int64_t *n = file->numbers;
  const int64_t kib = n[IFMAP] + n[FILTER] + n[OFMAP];
  const sy_option *limits = &sy_setting_options[SY_SETTING_SRAM_KIB];
  if (kib < limits->low || kib > limits->high) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s:%d: the three SRAMs add up to %" PRId64 " KiB, which must be %" PRId64
                   " to %" PRId64,
                   path, file->lines[IFMAP], kib, limits->low, limits->high);
  }
  sy_machine machine;
  SY_TRY(sy_settings_resolve(settings, &machine, error));
  const int64_t unit = sy_ceil_div(machine.geometry.banks * sy_line_bytes(&machine.geometry), 1024);
  give(settings, SY_SETTING_SRAM_KIB, sy_round_up(kib, unit));
  if (kib % unit == 0) return SY_OK;
  sy_notify(&notices, "%s: the SRAM is rounded up to %" PRId64 " KiB, to fill its banks", path,
            sy_round_up(kib, unit));
  return SY_OK;
}

static sy_status give_dram(const reading *file, const char *path, sy_settings *settings,
                           sy_error *error) {
  const int64_t widest = sy_setting_options[SY_SETTING_BUS_BYTES].high;
  if (file->numbers[INTERFACE] == INTERFACE_CALC) {
    give(settings, SY_SETTING_BUS_BYTES, widest);
    give(settings, SY_SETTING_DRAM_BYTES_PER_CYCLE, widest * SY_REAL_ONE);
    give(settings, SY_SETTING_DRAM_LATENCY, 0);
    return SY_OK;
  }
  if (file->lines[BANDWIDTH] == 0) {
    return sy_fail(error, SY_ERROR_INPUT,
                   "%s:%d: InterfaceBandwidth is USER, which needs Bandwidth", path,
                   file->lines[INTERFACE]);
  }
  if (file->bad_bandwidth.message[0]) {
    return sy_fail(error, SY_ERROR_INPUT, "%s:%d: %s", path, file->lines[BANDWIDTH],
                   file->bad_bandwidth.message);
  }
  const int64_t bandwidth = file->numbers[BANDWIDTH];
  give(settings, SY_SETTING_DRAM_BYTES_PER_CYCLE, bandwidth);
  sy_machine machine;
  SY_TRY(sy_settings_resolve(settings, &machine, error));
  for (int64_t bus = machine.geometry.bus_bytes; bus < widest && bus * SY_REAL_ONE < bandwidth;) {
    bus *= 2;
    give(settings, SY_SETTING_BUS_BYTES, bus);
  }
  return SY_OK;
}

static sy_status convert(reading *file, const char *path, sy_settings *settings, sy_notices notices,
                         sy_error *error) {
  SY_TRY(sy_ini_read(path, take_entry, file, error));
  for (int key = HEIGHT; key <= OFMAP; key++) {
    if (file->lines[key] != 0) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s: a SCALE-Sim configuration needs %s", path,
                   keys[key].name);
  }
  give(settings, SY_SETTING_ROWS, file->numbers[HEIGHT]);
  give(settings, SY_SETTING_COLS, file->numbers[WIDTH]);
  SY_TRY(give_sram(file, path, settings, notices, error));
  SY_TRY(give_dram(file, path, settings, error));
  if (file->lines[BANDWIDTH] != 0 && file->numbers[INTERFACE] == INTERFACE_CALC) {
    sy_text_printf(&file->ignored, "%sBandwidth (InterfaceBandwidth is not USER)",
                   file->ignored.length ? ", " : "");
  }
  if (file->ignored.length > 0) sy_notify(&notices, "%s: ignored %s", path, file->ignored.data);
  return SY_OK;
}

sy_status sy_scalesim_config_read(sy_settings *settings, const char *path, sy_notices notices,
                                  sy_error *error) {
  reading file = {0};
  const sy_status status = convert(&file, path, settings, notices, error);
  sy_text_free(&file.ignored);
  return status;
}
