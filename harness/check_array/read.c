// Reads an adapter from its INI file, and refuses one that contradicts itself.
#include <glob.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "csim/verilator/model.h"
#include "harness/check_array/adapter.h"

#define MOST_OPERAND_BITS 16

static bool is_identifier(const char *text) {
  return *text != '\0' && text[sy_identifier_length(text)] == '\0';
}

static sy_status add_binding(const sy_ini_entry *entry, sy_bindings *bindings, sy_error *error) {
  if (!is_identifier(entry->key)) {
    return sy_fail(error, SY_ERROR_INPUT, "'%s' is not a Verilog name", entry->key);
  }
  if (*entry->value == '\0') return sy_fail(error, SY_ERROR_INPUT, "%s has no value", entry->key);
  for (size_t i = 0; i < bindings->count; i++) {
    if (strcmp(bindings->items[i].key, entry->key) != 0) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s already has a value, from line %d", entry->key,
                   bindings->items[i].line);
  }
  return SY_PUSH(bindings, *entry, error);
}

// Only the adapter's own text is a pattern, and not the folder that it lies in.
static sy_status add_matches(sy_adapter *adapter, const char *folder, const char *pattern,
                             sy_error *error) {
  SY_AUTO(sy_text) whole = {0};
  for (const char *c = folder; pattern[0] != '/' && *c; c++) {
    sy_text_printf(&whole, "%s%c%s", strchr("*?[\\", *c) ? "\\" : "", *c, c[1] ? "" : "/");
  }
  sy_text_printf(&whole, "%s", pattern);
  glob_t found = {0};
  const bool any = glob(sy_text_string(&whole), 0, NULL, &found) == 0;
  for (size_t i = 0; any && i < found.gl_pathc; i++)
    sy_strings_add(&adapter->sources, "%s", found.gl_pathv[i]);
  globfree(&found);
  if (any) return SY_OK;
  return sy_fail(error, SY_ERROR_INPUT,
                 "no file matches '%s'. Paths start at the adapter's folder, %s, and each has a "
                 "`source` line of its own",
                 pattern, folder);
}

static sy_status add_to_list(sy_adapter *adapter, sy_key key, const char *text, sy_error *error) {
  if (key == SY_KEY_DEFINE) return sy_add_define(&adapter->defines, text, error);
  sy_path folder, path;
  SY_TRY(sy_path_format(&folder, error, "%s", adapter->path));
  sy_path_to_parent(&folder);
  SY_TRY(sy_path_join(&path, folder.text, text, error));
  if (key == SY_KEY_SOURCE) {
    if (!sy_is_file(path.text)) return add_matches(adapter, folder.text, text, error);
    sy_strings_add(&adapter->sources, "%s", path.text);
  } else if (sy_is_directory(path.text)) {
    sy_strings_add(&adapter->include_dirs, "%s", path.text);
  } else {
    return sy_fail(error, SY_ERROR_INPUT, "%s is not a folder", path.text);
  }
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
  return option->repeats ? add_to_list(adapter, key, text, error) : SY_OK;
}

static bool takes(sy_section section, sy_key key) {
  return sy_adapter_keys[key].sections >> section & 1;
}

static sy_status take_key(sy_adapter *adapter, sy_section section, const sy_ini_entry *entry,
                          sy_error *error) {
  for (sy_key key = 0; key < SY_KEYS; key++) {
    const char *name = sy_adapter_keys[key].option.name;
    if (!takes(section, key) || strcasecmp(name, entry->key) != 0) continue;
    if (set_key(adapter, section, key, entry, error) == SY_OK) return SY_OK;
    return sy_fail(error, SY_ERROR_INPUT, "[%s] %s: %s", entry->section, name, error->message);
  }
  sy_fail(error, SY_ERROR_INPUT, "[%s] has no key '%.200s'. It takes:", entry->section, entry->key);
  for (sy_key key = 0; key < SY_KEYS; key++) {
    if (!takes(section, key)) continue;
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

static sy_status check_required(const sy_adapter *adapter, sy_section section, sy_error *error) {
  for (sy_key key = 0; key < SY_KEYS; key++) {
    const sy_adapter_key *row = &sy_adapter_keys[key];
    if (!row->required || !takes(section, key) || sy_adapter_has(adapter, section, key)) continue;
    return sy_fail(error, SY_ERROR_INPUT, "%s: [%s] lacks `%s = %s`", adapter->path,
                   sy_section_names[section], row->option.name,
                   row->option.form ? row->option.form : "...");
  }
  return SY_OK;
}

static sy_status refuse(const sy_adapter *adapter, sy_section section, sy_key key,
                        const char *cause, sy_error *error) {
  sy_fail(error, SY_ERROR_INPUT, "%s", cause);
  return sy_adapter_blame(adapter, section, key, error);
}

static sy_status check_companions(const sy_adapter *adapter, sy_section section, sy_error *error) {
  static const sy_key pairs[][2] = {
      {SY_KEY_RESET, SY_KEY_RESET_LEVEL},   {SY_KEY_RESET_LEVEL, SY_KEY_RESET},
      {SY_KEY_READY, SY_KEY_VALID},         {SY_KEY_ADDRESS_CODE, SY_KEY_ADDRESS},
      {SY_KEY_COMMIT_DELAY, SY_KEY_COMMIT},
  };
  for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++) {
    if (!sy_adapter_has(adapter, section, pairs[i][0])) continue;
    if (sy_adapter_has(adapter, section, pairs[i][1])) continue;
    const sy_option *missing = &sy_adapter_keys[pairs[i][1]].option;
    sy_fail(error, SY_ERROR_INPUT, "it needs `%s = %s` in the same section", missing->name,
            missing->form ? missing->form : "PORT");
    return sy_adapter_blame(adapter, section, pairs[i][0], error);
  }
  return SY_OK;
}

static sy_status check_stream(const sy_adapter *adapter, sy_section stream, sy_error *error) {
  if (stream != SY_SUMS && sy_adapter_get(adapter, stream, SY_KEY_BITS) > MOST_OPERAND_BITS) {
    return refuse(adapter, stream, SY_KEY_BITS, "an operand has 16 bits at most", error);
  }
  if (sy_adapter_has(adapter, stream, SY_KEY_READY) &&
      sy_adapter_get(adapter, stream, SY_KEY_SKEW) != 0) {
    return refuse(adapter, stream, SY_KEY_SKEW,
                  "a stream with `ready` moves whole rows, so its skew must be 0", error);
  }
  return SY_OK;
}

static sy_status check_weights(const sy_adapter *adapter, sy_error *error) {
  const bool whole = sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_LOAD) <= SY_LOAD_ALL_BY_COLUMN;
  const bool addressed = sy_adapter_has(adapter, SY_WEIGHTS, SY_KEY_ADDRESS);
  const bool one_hot = sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_ADDRESS_CODE);
  if (whole && addressed) {
    return refuse(adapter, SY_WEIGHTS, SY_KEY_ADDRESS, "a load of all weights has none", error);
  }
  if (whole && sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_SKEW) != 0) {
    return refuse(adapter, SY_WEIGHTS, SY_KEY_SKEW, "a load of all weights has none", error);
  }
  if (!whole && !one_hot && !sy_adapter_has(adapter, SY_WEIGHTS, SY_KEY_VALID)) {
    return refuse(adapter, SY_WEIGHTS, SY_KEY_LOAD,
                  "a load in several cycles needs `valid = PORT`, the signal that loads", error);
  }
  if (sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_OVERLAP) &&
      !sy_adapter_has(adapter, SY_WEIGHTS, SY_KEY_COMMIT)) {
    return refuse(adapter, SY_WEIGHTS, SY_KEY_OVERLAP, "it needs `commit = PORT`", error);
  }
  return SY_OK;
}

sy_status sy_adapter_check(const sy_adapter *adapter, sy_error *error) {
  SY_TRY(check_required(adapter, SY_ARRAY_SECTION, error));
  SY_TRY(check_companions(adapter, SY_ARRAY_SECTION, error));
  for (sy_section stream = 0; (int)stream < SY_STREAMS; stream++) {
    SY_TRY(check_required(adapter, stream, error));
    SY_TRY(check_companions(adapter, stream, error));
    SY_TRY(check_stream(adapter, stream, error));
  }
  if (sy_adapter_has(adapter, SY_SUMS, SY_KEY_VALID) &&
      !sy_adapter_has(adapter, SY_ACTIVATIONS, SY_KEY_VALID)) {
    return refuse(adapter, SY_SUMS, SY_KEY_VALID, "it needs a `valid` in [activations]", error);
  }
  return check_weights(adapter, error);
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
  SY_TRY(sy_strings_status(&adapter->sources, error));
  SY_TRY(sy_strings_status(&adapter->include_dirs, error));
  SY_TRY(sy_strings_status(&adapter->defines, error));
  adapter->rows = sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_ROWS);
  adapter->cols = sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_COLS);
  if (!sy_adapter_has(adapter, SY_SUMS, SY_KEY_SIGNED)) {
    adapter->values[SY_SUMS][SY_KEY_SIGNED].number =
        sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_SIGNED) ||
        sy_adapter_get(adapter, SY_ACTIVATIONS, SY_KEY_SIGNED);
  }
  return sy_adapter_check(adapter, error);
}
