// Looks for a change to the adapter with which the array passes.
#include "base/integers.h"
#include "harness/check_array/check.h"

typedef struct {
  sy_key key;
  int low, high;
} range;

enum { LONG_WAIT = -100 };  // stands for the time in which the array drains
enum { MOST_TRIED_LENGTH = 64 };

// Changes that describe the array otherwise come before those that only ask less of it.
static const range ranges[] = {
    {SY_KEY_LOAD, SY_LOAD_ALL_BY_ROW, SY_LOAD_RIGHT_COLUMN_FIRST},
    {SY_KEY_UNLOAD, SY_LOAD_ALL_BY_ROW, SY_LOAD_RIGHT_COLUMN_FIRST},
    {SY_KEY_RESET_LEVEL, 0, 1},
    {SY_KEY_ORDER, 0, 1},
    {SY_KEY_SIGNED, 0, 1},
    {SY_KEY_SKEW, -2, 2},
    {SY_KEY_READ_LATENCY, 0, 3},
    {SY_KEY_FIRST, SY_FIRST_WEIGHTS, SY_FIRST_ACTIVATIONS},
    {SY_KEY_START_WHEN, SY_START_BEFORE, SY_START_UNTIL_DONE},
    {SY_KEY_PAUSE, 1, 2},
    {SY_KEY_PAUSE, LONG_WAIT, LONG_WAIT},
    {SY_KEY_SETTLE, LONG_WAIT, LONG_WAIT},
    {SY_KEY_COMMIT_DELAY, LONG_WAIT, LONG_WAIT},
    {SY_KEY_TIMEOUT, 2000, 2000},
    {SY_KEY_IDLE, SY_IDLE_ZERO, SY_IDLE_ZERO},
    {SY_KEY_GAPS, 0, 0},
    {SY_KEY_OVERLAP, 0, 0},
    {SY_KEY_HOLD, 0, 0},
    {SY_KEY_OVERFLOW, SY_OVERFLOW_AVOID, SY_OVERFLOW_AVOID},
};

// Each section alone, and then the streams that tend to be wrong together.
static const unsigned section_sets[] = {SY_IN_WEIGHTS,
                                        SY_IN_ACTIVATIONS,
                                        SY_IN_SUMS,
                                        SY_IN_ARRAY,
                                        SY_IN_OPERANDS,
                                        SY_IN_ACTIVATIONS | SY_IN_SUMS,
                                        SY_IN_WEIGHTS | SY_IN_SUMS,
                                        SY_IN_STREAMS};

// What the names and widths of ports do not tell, so that a first adapter may have several wrong.
// Every combination of these is tried.
static const struct {
  unsigned sections;
  sy_key key;
} conventions[] = {{SY_IN_OPERANDS, SY_KEY_SIGNED}, {SY_IN_OPERANDS, SY_KEY_READ_LATENCY},
                   {SY_IN_OPERANDS, SY_KEY_ORDER},  {SY_IN_SUMS, SY_KEY_ORDER},
                   {SY_IN_OPERANDS, SY_KEY_SKEW},   {SY_IN_SUMS, SY_KEY_SKEW}};

static sy_status passes(const sy_driver_setup *trial, int tiles, bool *passed, sy_error *error) {
  sy_series series;
  const sy_status status = sy_run_series(trial, tiles, &series, error);
  *passed = status == SY_OK;
  return status == SY_ERROR_HARDWARE ? SY_OK : status;
}

static void name_key(sy_section section, sy_key key, sy_text *change) {
  sy_text_printf(change, "%s[%s] %s = ", change->length > 0 ? ", " : "", sy_section_names[section],
                 sy_adapter_keys[key].option.name);
}

// False if a section lacks the key, or has that value already.
static bool set_value(sy_adapter *adapter, unsigned sections, sy_key key, int value) {
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    if (!(sections >> section & 1)) continue;
    if (!sy_section_takes(section, key) || value == sy_adapter_get(adapter, section, key))
      return false;
    adapter->values[section][key].number = value;
    adapter->values[section][key].given = true;
  }
  return true;
}

// Names the differences if every tile passes with them.
static sy_status try_adapter(const sy_driver_setup *setup, int tiles, const sy_adapter *changed,
                             sy_text *change, sy_error *error) {
  if (sy_adapter_check(changed, error) != SY_OK) return SY_OK;
  // The ports that the model was built with must still fit.
  for (sy_section stream = 0; (int)stream < SY_STREAMS; stream++) {
    if (sy_adapter_lanes(setup->adapter, stream) != sy_adapter_lanes(changed, stream)) return SY_OK;
  }
  sy_driver_setup trial = *setup;
  trial.adapter = changed;
  bool passed = false;
  SY_TRY(passes(&trial, tiles, &passed, error));
  for (sy_section section = 0; passed && section < SY_SECTIONS; section++) {
    for (sy_key key = 0; key < SY_KEYS; key++) {
      const int value = sy_adapter_get(changed, section, key);
      const bool same = value == sy_adapter_get(setup->adapter, section, key) &&
                        sy_adapter_has(setup->adapter, section, key);
      if (same || !sy_adapter_has(changed, section, key)) continue;
      name_key(section, key, change);
      if (key == SY_KEY_LENGTH) {
        sy_text_printf(change, "%d", value);
      } else {
        sy_option_format(&sy_adapter_keys[key].option, value, change);
      }
    }
  }
  return sy_text_status(change, error);
}

static sy_status try_conventions(const sy_driver_setup *setup, int tiles, sy_text *change,
                                 sy_error *error) {
  for (unsigned chosen = 1; chosen < 1U << SY_LENGTH(conventions) && change->length == 0;
       chosen++) {
    sy_adapter changed = *setup->adapter;
    for (size_t i = 0; i < SY_LENGTH(conventions); i++) {
      for (sy_section stream = 0; chosen >> i & 1 && (int)stream < SY_STREAMS; stream++) {
        const sy_key key = conventions[i].key;
        set_value(&changed, conventions[i].sections & 1U << stream, key,
                  !sy_adapter_get(&changed, stream, key));
      }
    }
    SY_TRY(try_adapter(setup, tiles, &changed, change, error));
  }
  return SY_OK;
}

// Two streams in and one out look the same in both dataflows.
static sy_status try_other_dataflow(const sy_driver_setup *setup, int tiles, sy_text *change,
                                    sy_error *error) {
  const bool os = !sy_adapter_is_os(setup->adapter);
  sy_adapter changed = *setup->adapter;
  set_value(&changed, SY_IN_ARRAY, SY_KEY_DATAFLOW, os ? SY_ARRAY_OS : SY_ARRAY_WS);
  set_value(&changed, SY_IN_WEIGHTS, SY_KEY_LOAD, SY_LOAD_TOP_ROW_FIRST);
  set_value(&changed, SY_IN_SUMS, SY_KEY_UNLOAD, SY_LOAD_TOP_ROW_FIRST);
  changed.values[SY_ACTIVATIONS][SY_KEY_LOAD].number =
      os ? SY_LOAD_LEFT_COLUMN_FIRST : SY_LOAD_TOP_ROW_FIRST;
  sy_option_value *stationary =
      os ? &changed.values[SY_SUMS][SY_KEY_UNLOAD] : &changed.values[SY_WEIGHTS][SY_KEY_LOAD];
  stationary->given = true;
  for (int layout = 0; layout <= SY_LOAD_RIGHT_COLUMN_FIRST && change->length == 0; layout++) {
    stationary->number = layout;
    SY_TRY(try_adapter(setup, tiles, &changed, change, error));
  }
  return SY_OK;
}

// An array that says when it is done, and is not told K, has a K of its own that no port shows.
static sy_status try_lengths(const sy_driver_setup *setup, int tiles, sy_text *change,
                             sy_error *error) {
  sy_adapter changed = *setup->adapter;
  const bool counts = sy_adapter_has(&changed, SY_ARRAY_SECTION, SY_KEY_DONE) ||
                      sy_adapter_has(&changed, SY_SUMS, SY_KEY_VALID);
  const bool told = sy_adapter_has(&changed, SY_ARRAY_SECTION, SY_KEY_LENGTH_PORT) ||
                    sy_adapter_has(&changed, SY_ACTIVATIONS, SY_KEY_LAST) ||
                    sy_adapter_has(&changed, SY_WEIGHTS, SY_KEY_LAST);
  if (!sy_adapter_is_os(&changed) || !counts || told) return SY_OK;
  for (int length = 1; length <= MOST_TRIED_LENGTH && change->length == 0; length++) {
    set_value(&changed, SY_IN_ARRAY, SY_KEY_LENGTH, length);
    changed.shortest = changed.longest = length;
    SY_TRY(try_adapter(setup, tiles, &changed, change, error));
  }
  return SY_OK;
}

static sy_status try_inverted(const sy_driver_setup *setup, int tiles, sy_section section,
                              sy_key key, sy_text *change, sy_error *error) {
  sy_ports changed = *setup->ports;
  sy_port *port = &changed.at[section][key];
  if (port->shape == SY_PORT_ABSENT) return SY_OK;
  port->inverted = !port->inverted;
  sy_driver_setup trial = *setup;
  trial.ports = &changed;
  bool passed = false;
  SY_TRY(passes(&trial, tiles, &passed, error));
  if (!passed) return SY_OK;
  name_key(section, key, change);
  sy_text_printf(change, "%s%s", port->inverted ? "!" : "", port->pattern);
  return sy_text_status(change, error);
}

sy_status sy_find_adapter_change(const sy_driver_setup *setup, int tiles, sy_text *change,
                                 sy_error *error) {
  for (sy_section section = 0; section < SY_SECTIONS; section++) {
    for (sy_key key = SY_KEY_VALID; key <= SY_KEY_DONE; key++) {
      SY_TRY(try_inverted(setup, tiles, section, key, change, error));
      if (change->length > 0) return SY_OK;
    }
  }
  // Before the ranges: with too short a length, `idle = zero` passes too, and checks less.
  SY_TRY(try_other_dataflow(setup, tiles, change, error));
  SY_TRY(try_lengths(setup, tiles, change, error));
  if (change->length > 0) return SY_OK;
  const int long_wait = sy_adapter_drain(setup->adapter);
  for (const range *r = ranges; r < ranges + SY_LENGTH(ranges); r++) {
    for (size_t i = 0; i < SY_LENGTH(section_sets); i++) {
      for (int value = r->low; value <= r->high; value++) {
        sy_adapter changed = *setup->adapter;
        if (!set_value(&changed, section_sets[i], r->key, value == LONG_WAIT ? long_wait : value))
          continue;
        SY_TRY(try_adapter(setup, tiles, &changed, change, error));
        if (change->length > 0) return SY_OK;
      }
    }
  }
  return try_conventions(setup, tiles, change, error);
}
