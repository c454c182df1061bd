// Looks for one change to the adapter with which the array passes.
#include "base/integers.h"
#include "harness/check_array/check.h"

typedef struct {
  sy_key key;
  int low, high;
} range;

// Changes that describe the array otherwise come before those that only ask less of it.
static const range ranges[] = {
    {SY_KEY_LOAD, SY_LOAD_ALL_BY_ROW, SY_LOAD_RIGHT_COLUMN_FIRST},
    {SY_KEY_RESET_LEVEL, 0, 1},
    {SY_KEY_ORDER, 0, 1},
    {SY_KEY_SIGNED, 0, 1},
    {SY_KEY_SKEW, -2, 2},
    {SY_KEY_SETTLE, 0, 0},
    {SY_KEY_COMMIT_DELAY, 0, 0},
    {SY_KEY_IDLE, SY_IDLE_ZERO, SY_IDLE_ZERO},
    {SY_KEY_GAPS, 0, 0},
    {SY_KEY_OVERLAP, 0, 0},
    {SY_KEY_OVERFLOW, SY_OVERFLOW_AVOID, SY_OVERFLOW_AVOID},
};

// Starts to name the change if every tile passes with it.
static sy_status try_series(const sy_driver_setup *trial, int tiles, sy_section section, sy_key key,
                            sy_text *change, sy_error *error) {
  sy_series series;
  const sy_status status = sy_run_series(trial, tiles, &series, error);
  if (status != SY_OK) return status == SY_ERROR_HARDWARE ? SY_OK : status;
  sy_text_printf(change, "[%s] %s = ", sy_section_names[section], sy_adapter_keys[key].option.name);
  return SY_OK;
}

static sy_status try_value(const sy_driver_setup *setup, int tiles, sy_section section, sy_key key,
                           int value, sy_text *change, sy_error *error) {
  if (value == sy_adapter_get(setup->adapter, section, key)) return SY_OK;
  sy_adapter changed = *setup->adapter;
  changed.values[section][key].number = value;
  // The ports that the model was built with must still fit.
  if (sy_adapter_lanes(setup->adapter, SY_WEIGHTS) != sy_adapter_lanes(&changed, SY_WEIGHTS) ||
      sy_adapter_check(&changed, error) != SY_OK)
    return SY_OK;
  sy_driver_setup trial = *setup;
  trial.adapter = &changed;
  SY_TRY(try_series(&trial, tiles, section, key, change, error));
  if (change->length > 0) sy_option_format(&sy_adapter_keys[key].option, value, change);
  return sy_text_status(change, error);
}

static sy_status try_inverted(const sy_driver_setup *setup, int tiles, sy_section stream,
                              sy_key key, sy_text *change, sy_error *error) {
  sy_ports changed = *setup->ports;
  sy_port *port = &changed.at[stream][key];
  if (port->shape == SY_PORT_ABSENT) return SY_OK;
  port->inverted = !port->inverted;
  sy_driver_setup trial = *setup;
  trial.ports = &changed;
  SY_TRY(try_series(&trial, tiles, stream, key, change, error));
  if (change->length > 0) sy_text_printf(change, "%s%s", port->inverted ? "!" : "", port->pattern);
  return sy_text_status(change, error);
}

sy_status sy_find_adapter_change(const sy_driver_setup *setup, int tiles, sy_text *change,
                                 sy_error *error) {
  for (sy_section stream = 0; (int)stream < SY_STREAMS; stream++) {
    for (sy_key key = SY_KEY_VALID; key <= SY_KEY_COMMIT; key++) {
      SY_TRY(try_inverted(setup, tiles, stream, key, change, error));
      if (change->length > 0) return SY_OK;
    }
  }
  const int long_wait = 2 * (setup->adapter->rows + setup->adapter->cols);
  for (size_t i = 0; i < SY_LENGTH(ranges); i++) {
    const sy_key key = ranges[i].key;
    const bool is_wait = key == SY_KEY_SETTLE || key == SY_KEY_COMMIT_DELAY;
    for (sy_section section = 0; section < SY_SECTIONS; section++) {
      if (!(sy_adapter_keys[key].sections >> section & 1)) continue;
      for (int value = ranges[i].low; value <= ranges[i].high; value++) {
        SY_TRY(try_value(setup, tiles, section, key, is_wait ? long_wait : value, change, error));
        if (change->length > 0) return SY_OK;
      }
    }
  }
  return SY_OK;
}
