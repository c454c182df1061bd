#include "harness/check_array/check.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "harness/check_array/vhdl/vhdl.h"

static sy_status no_such_port(const sy_adapter *adapter, const sy_ini_entry *constant,
                              sy_error *error) {
  return sy_fail(
      error, SY_ERROR_INPUT,
      "%s:%d: [constants] %s: %s has no port of that name. A parameter goes under [parameters]",
      adapter->path, constant->line, constant->key, sy_adapter_top(adapter));
}

// An old Verilator lets a parameter be connected like a port, to no effect. A new one refuses that
// by itself, and does not warn of a missing port that has a default.
static sy_status check_constants(const sy_adapter *adapter, const sy_model *model,
                                 const char *warnings, sy_error *error) {
  const char *probe = strstr(warnings, SY_WRAPPER_PROBE ":");
  for (size_t i = 0; probe && strcmp(model->verilator, "5.028") < 0 && i < adapter->constants.count;
       i++) {
    SY_AUTO(sy_text) port = {0};
    sy_text_printf(&port, "missing pin: '%s'", adapter->constants.items[i].key);
    if (!strstr(probe, sy_text_string(&port)))
      return no_such_port(adapter, &adapter->constants.items[i], error);
  }
  return SY_OK;
}

// Those on the user's files, which unlike the generated ones have absolute paths.
static void keep_own_warnings(const char *all, sy_text *own) {
  for (const char *line = all; *line; line += strcspn(line, "\n") + 1) {
    if (sy_starts_with(line + strcspn(line, " \n"), " /"))
      sy_text_append(own, line, strcspn(line, "\n") + 1);
  }
}

// When Verilator points into the adapter, as for a port that the array lacks, the adapter is at
// fault. Only its line and the cause are kept: the column and the quoted text are generated code's.
static sy_status blame_build(const sy_adapter *adapter, sy_error *error) {
  const char *name = sy_base_name(adapter->path);
  const char *first = strstr(error->message, "%Error");
  if (!first) return SY_ERROR_HARDWARE;
  const char *place = first + strcspn(first, " ");
  place += strspn(place, " ");
  if (!sy_starts_with(place, name) || place[strlen(name)] != ':') return SY_ERROR_HARDWARE;
  const char *missing = strstr(error->message, "missing module");
  if (missing && strstr(missing, sy_adapter_top(adapter))) {
    sy_fail(error, SY_ERROR_INPUT, "the sources have no module of that name");
    return sy_adapter_blame(adapter, SY_ARRAY_SECTION, SY_KEY_TOP, error);
  }
  const char *line = place + strlen(name) + 1, *cause = line + strcspn(line, " \n");
  const bool unknown = sy_starts_with(cause, " Pin ") ||
                       sy_starts_with(cause, " Instance attempts") ||
                       sy_starts_with(cause, " Can't find definition");
  const long number = unknown ? strtol(line, NULL, 10) : -1;
  for (size_t i = 0; i < adapter->constants.count; i++) {
    const sy_ini_entry *constant = &adapter->constants.items[i];
    if (constant->line == number && !sy_starts_with(cause, " Can't"))
      return no_such_port(adapter, constant, error);
  }
  const char *port = strstr(cause, " '");
  for (sy_section section = 0; port && section < SY_SECTIONS; section++) {
    for (sy_key key = 0; (int)key < SY_PORT_KEYS; key++) {
      if (adapter->lines[section][key] != number) continue;
      sy_fail(error, SY_ERROR_INPUT, "%s has no port %.*s", sy_adapter_top(adapter),
              (int)strcspn(port + 2, "'"), port + 2);
      return sy_adapter_blame(adapter, section, key, error);
    }
  }
  return sy_fail(error, SY_ERROR_INPUT, "%s:%.*s:%.*s", adapter->path, (int)strcspn(line, ":"),
                 line, (int)strcspn(cause, "\n"), cause);
}

static sy_status synthesize(const sy_array_check *check, sy_text *warnings, sy_error *error) {
  const sy_adapter *adapter = check->adapter;
  SY_AUTO(sy_strings) generics = {0};
  for (size_t i = 0; i < adapter->parameters.count; i++) {
    sy_strings_add(&generics, "%s=%s", adapter->parameters.items[i].key,
                   adapter->parameters.items[i].value);
  }
  SY_TRY(sy_strings_status(&generics, error));
  const sy_vhdl_design design = {sy_adapter_top(adapter), &adapter->sources.files, &generics};
  const sy_status status = sy_synthesize_vhdl(&design, check->netlist, warnings, error);
  return status == SY_ERROR_INPUT ? sy_fail(error, status, "%s: %s", adapter->path, error->message)
                                  : status;
}

static sy_status load_model(const sy_array_check *check, const sy_ports *ports,
                            sy_array_verdict *verdict, sy_error *error) {
  const sy_adapter *adapter = check->adapter;
  const char *top = sy_adapter_top(adapter);
  const bool vhdl = sy_sources_are_vhdl(&adapter->sources);
  SY_AUTO(sy_strings) netlist = {0};
  if (vhdl) SY_TRY(synthesize(check, &verdict->warnings, error));
  sy_strings_add(&netlist, "%s", check->netlist);
  SY_AUTO(sy_text) wrapper = {0};
  SY_AUTO(sy_text) warnings = {0};
  sy_write_wrapper(adapter, ports, &wrapper);
  sy_model_spec spec = {.title = top,
                        .top = SY_WRAPPER_TOP,
                        .data_dir = check->data_dir,
                        .sources = vhdl ? netlist : adapter->sources.files,
                        .include_dirs = adapter->sources.include_dirs,
                        .defines = adapter->sources.defines,
                        .generated_name = SY_WRAPPER_TOP ".sv",
                        .generated_text = sy_text_string(&wrapper),
                        .quick_build = true,
                        .random_state = true,
                        .waves = true,
                        .warnings = vhdl ? NULL : &warnings,
                        .notices = check->notices};
  sy_strings_add(&spec.bench, "csim/verilator/bench/pins.cpp");
  sy_strings_add_words(&spec.flags, "--trace-max-array 256 --trace-max-width 16384");
  sy_sources_flags(&adapter->sources, &spec.flags);
  sy_status status = sy_text_status(&wrapper, error);
  if (status == SY_OK) status = sy_model_load(&spec, &verdict->model, error);
  sy_strings_free(&spec.bench);
  sy_strings_free(&spec.flags);
  if (status != SY_OK) return status == SY_ERROR_HARDWARE ? blame_build(adapter, error) : status;
  keep_own_warnings(sy_text_string(&warnings), &verdict->warnings);
  return check_constants(adapter, &verdict->model, sy_text_string(&warnings), error);
}

static sy_status measure_ports(const sy_driver_setup *setup, sy_ports *ports, sy_error *error) {
  SY_AUTO_CLOSE(sy_driver) driver = {0};
  const sy_status status = sy_driver_open(&driver, setup, error);
  // An assertion that fails in reset will fail again, in the series.
  if (status == SY_ERROR_ENVIRONMENT) return status;
  return sy_ports_measure(setup->adapter, driver.bench.outputs, ports, error);
}

// Tracing is slow, so the waves come from a second run.
static sy_status write_waves(const sy_array_check *check, sy_driver_setup setup, bool failed,
                             const sy_series *series, sy_error *error) {
  int tiles = SY_CORNER_TILES + check->random_tiles;
  setup.waves_from = check->waves_from;
  setup.waves_to = check->waves_to;
  if (!check->has_window && failed) {
    setup.waves_from = series->passed == 0 ? 0 : (uint64_t)series->last_tile_start;
    setup.waves_to = UINT64_MAX;
  } else if (!check->has_window) {
    setup.waves_to = (uint64_t)series->first_tile_end - 1;
    tiles = 2;
  }
  setup.waves = check->waves;
  sy_series again;
  const sy_status status = sy_run_series(&setup, tiles, &again, error);
  return status == SY_ERROR_HARDWARE ? SY_OK : status;
}

static sy_status explain(sy_driver_setup setup, int tiles, sy_array_verdict *verdict,
                         sy_error *error) {
  const sy_series *series = &verdict->series;
  if (strcmp(series->failure.kind, "latency") == 0) return SY_OK;
  SY_TRY(sy_find_adapter_change(&setup, tiles, &verdict->change, error));
  if (verdict->change.length > 0 || !series->failure.has_values) return SY_OK;
  setup.latency = series->latency;
  return sy_find_array_suspect(&setup, &verdict->suspect, error);
}

void sy_array_verdict_free(sy_array_verdict *verdict) {
  sy_text_free(&verdict->change);
  sy_text_free(&verdict->warnings);
}

sy_status sy_check_array(const sy_array_check *check, sy_array_verdict *verdict, sy_error *error) {
  *verdict = (sy_array_verdict){.suspect = {.row = -1, .column = -1}};
  sy_ports ports;
  SY_TRY(sy_ports_plan(check->adapter, &ports, error));
  sy_status status = load_model(check, &ports, verdict, error);
  if (status == SY_ERROR_HARDWARE) verdict->series.failure.kind = "build";
  if (status != SY_OK) return status;

  const sy_driver_setup setup = {.adapter = check->adapter,
                                 .ports = &ports,
                                 .functions = verdict->model.entry,
                                 .seed = check->seed};
  SY_TRY(measure_ports(&setup, &ports, error));
  const int tiles = SY_CORNER_TILES + check->random_tiles;
  sy_error cause;
  status = sy_run_series(&setup, tiles, &verdict->series, &cause);
  if (status == SY_ERROR_HARDWARE) SY_TRY(explain(setup, tiles, verdict, error));
  if (status != SY_ERROR_ENVIRONMENT) {
    SY_TRY(write_waves(check, setup, status != SY_OK, &verdict->series, error));
  }
  if (status != SY_OK) *error = cause;
  return status;
}
