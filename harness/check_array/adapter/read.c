// Reads an adapter from its INI file.
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/integers.h"
#include "csim/verilator/model.h"
#include "harness/check_array/adapter/adapter.h"

enum { MOST_LENGTH = 4096 };

static bool is_identifier(const char *text) {
  return *text != '\0' && text[sy_identifier_length(text)] == '\0';
}

static sy_status add_binding(const sy_ini_entry *entry, sy_bindings *bindings, sy_error *error) {
  if (!is_identifier(entry->key)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a Verilog name", entry->key);
  }
  if (*entry->value == '\0' && !entry->quoted)
    return sy_fail(error, SY_ERROR_INPUT, "%s has no value", entry->key);
  for (size_t i = 0; i < bindings->count; i++) {
    if (strcmp(bindings->items[i].key, entry->key) != 0) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s already has a value, from line %d", entry->key,
                   bindings->items[i].line);
  }
  return SY_PUSH(bindings, *entry, error);
}

static sy_status add_to_list(sy_adapter *adapter, sy_key key, const char *text, sy_error *error) {
  if (key == SY_KEY_DEFINE) return sy_add_define(&adapter->sources.defines, text, error);
  sy_path folder;
  SY_TRY(sy_path_format(&folder, error, "%s", adapter->path));
  sy_path_to_parent(&folder);
  if (key == SY_KEY_SOURCE) return sy_sources_add(&adapter->sources, folder.text, text, error);
  return sy_sources_add_include(&adapter->sources, folder.text, text, error);
}

// N, or LEAST:MOST.
static sy_status set_lengths(sy_adapter *adapter, const char *text, sy_error *error) {
  char least[16] = "", most[16] = "";
  int end = 0;
  sscanf(text, "%15[0-9]%n : %15[0-9]%n", least, &end, most, &end);
  if (text[end] != '\0') return sy_fail(error, SY_ERROR_INPUT, "'%s' is not N or LEAST:MOST", text);
  int64_t shortest = 0, longest = 0;
  SY_TRY(sy_parse_bounded(least, 1, MOST_LENGTH, "the length", &shortest, error));
  SY_TRY(sy_parse_bounded(most[0] ? most : least, shortest, MOST_LENGTH, "the greatest length",
                          &longest, error));
  adapter->shortest = (int)shortest;
  adapter->longest = (int)longest;
  return SY_OK;
}

static sy_status set_key(sy_adapter *adapter, sy_section section, sy_key key,
                         const sy_ini_entry *entry, sy_error *error) {
  const sy_option *option = &sy_adapter_keys[key].option;
  if (sy_adapter_has(adapter, section, key) && !option->repeats) {
    return sy_fail(error, SY_ERROR_INPUT, "it already has a value, from line %d",
                   adapter->lines[section][key]);
  }
  const char *text = entry->value;
  adapter->lines[section][key] = entry->line;
  if (sy_option_parse(option, text, &adapter->values[section][key], error) != SY_OK) {
    if (key != SY_KEY_FORMAT) return SY_ERROR_INPUT;
    return sy_fail(error, SY_ERROR_INPUT, "it is '%s', and this systole reads format 1", text);
  }
  if (key == SY_KEY_TOP && !is_identifier(text)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not the name of a module", text);
  }
  if (key == SY_KEY_LENGTH) return set_lengths(adapter, text, error);
  return option->repeats ? add_to_list(adapter, key, text, error) : SY_OK;
}

static sy_status take_key(sy_adapter *adapter, sy_section section, const sy_ini_entry *entry,
                          sy_error *error) {
  for (sy_key key = 0; key < SY_KEYS; key++) {
    const char *name = sy_adapter_keys[key].option.name;
    if (!sy_section_takes(section, key) || strcasecmp(name, entry->key) != 0) continue;
    if (set_key(adapter, section, key, entry, error) == SY_OK) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "[%s] %s: %s", entry->section, name, error->message);
  }
  sy_fail(error, SY_ERROR_INPUT, "[%s] has no key '%.200s'. It takes:", entry->section, entry->key);
  for (sy_key key = 0; key < SY_KEYS; key++) {
    if (!sy_section_takes(section, key)) continue;
    sy_fail(error, SY_ERROR_INPUT, "%s %s", error->message, sy_adapter_keys[key].option.name);
  }
  return SY_ERROR_INPUT;
}

static sy_status take_entry(void *context, const sy_ini_entry *entry, sy_error *error) {
  sy_adapter *adapter = context;
  if (strcmp(entry->section, "parameters") == 0) {
    return add_binding(entry, &adapter->parameters, error);
  }
  if (strcmp(entry->section, "constants") == 0) {
    return add_binding(entry, &adapter->constants, error);
  }
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    if (strcmp(entry->section, sy_section_names[section]) != 0) continue;
    return take_key(adapter, section, entry, error);
  }
  return sy_fail(error, SY_ERROR_INPUT,
                 "%.200s stands under [%.200s], and the sections are [array], [parameters], "
                 "[constants], [weights], [activations] and [sums]",
                 entry->key, entry->section);
}

// Defaults that follow from other keys.
static void derive(sy_adapter *adapter) {
  const struct {
    sy_section section;
    sy_key key;
    int value;
  } defaults[] = {
      {SY_SUMS, SY_KEY_SIGNED,
       sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_SIGNED) ||
           sy_adapter_get(adapter, SY_ACTIVATIONS, SY_KEY_SIGNED)},
      {SY_SUMS, SY_KEY_HOLD, sy_adapter_has(adapter, SY_SUMS, SY_KEY_LAST)},
      {SY_SUMS, SY_KEY_READ_LATENCY, 0},
      {SY_ACTIVATIONS, SY_KEY_LOAD,
       sy_adapter_is_os(adapter) ? SY_LOAD_LEFT_COLUMN_FIRST : SY_LOAD_TOP_ROW_FIRST},
  };
  for (size_t i = 0; i < SY_LENGTH(defaults); i++) {
    sy_option_value *value = &adapter->values[defaults[i].section][defaults[i].key];
    if (!value->given) value->number = defaults[i].value;
  }
  adapter->rows = sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_ROWS);
  adapter->cols = sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_COLS);
  if (sy_adapter_has(adapter, SY_ARRAY_SECTION, SY_KEY_LENGTH)) return;
  adapter->shortest = 1;
  adapter->longest = (int)sy_max(SY_LONG_TILE, sy_usual_lengths(adapter->rows));
}

sy_status sy_adapter_read(const char *path, sy_adapter *adapter, sy_error *error) {
  *adapter = (sy_adapter){.path = path};
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = 0; key < SY_KEYS; key++) {
      sy_options_reset(&sy_adapter_keys[key].option, 1, &adapter->values[section][key]);
    }
  }
  SY_TRY(sy_ini_load(path, &adapter->file, error));
  SY_TRY(sy_ini_visit(&adapter->file, take_entry, adapter, error));
  derive(adapter);
  SY_TRY(sy_adapter_check(adapter, error));
  if (sy_sources_check(&adapter->sources, error) == SY_OK) return SY_OK;
  return sy_adapter_blame(adapter, SY_ARRAY_SECTION, SY_KEY_SOURCE, error);
}
