// An adapter: the description of somebody else's array, as docs/check-array.md defines it.
#ifndef SY_HARNESS_CHECK_ARRAY_ADAPTER_H
#define SY_HARNESS_CHECK_ARRAY_ADAPTER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/options/ini.h"
#include "base/options/option.h"
#include "base/text.h"

// The three streams come first, so that a section is also the index of its stream.
typedef enum { SY_WEIGHTS, SY_ACTIVATIONS, SY_SUMS, SY_ARRAY_SECTION, SY_SECTIONS } sy_section;
enum { SY_STREAMS = SY_ARRAY_SECTION };

// Keys that name a port come first, so that such a key is also the index of its port.
typedef enum {
  SY_KEY_CLOCK,
  SY_KEY_RESET,
  SY_KEY_DATA,
  SY_KEY_VALID,
  SY_KEY_READY,
  SY_KEY_ADDRESS,
  SY_KEY_COMMIT,
  SY_KEY_FORMAT,
  SY_KEY_SOURCE,
  SY_KEY_INCLUDE,
  SY_KEY_DEFINE,
  SY_KEY_TOP,
  SY_KEY_ROWS,
  SY_KEY_COLS,
  SY_KEY_RESET_LEVEL,
  SY_KEY_RESET_CYCLES,
  SY_KEY_TIMEOUT,
  SY_KEY_BITS,
  SY_KEY_SIGNED,
  SY_KEY_ORDER,
  SY_KEY_SKEW,
  SY_KEY_IDLE,
  SY_KEY_GAPS,
  SY_KEY_LOAD,
  SY_KEY_ADDRESS_CODE,
  SY_KEY_COMMIT_DELAY,
  SY_KEY_SETTLE,
  SY_KEY_OVERLAP,
  SY_KEY_LATENCY,
  SY_KEY_OVERFLOW,
  SY_KEYS
} sy_key;
enum { SY_PORT_KEYS = SY_KEY_FORMAT };

// The choices of the keys of the same name. A yes-or-no key is 1 for yes.
enum { SY_RESET_LOW, SY_RESET_HIGH };
enum { SY_ORDER_LOW_FIRST, SY_ORDER_HIGH_FIRST };
enum { SY_IDLE_RANDOM, SY_IDLE_ZERO };
enum { SY_ADDRESS_BINARY, SY_ADDRESS_ONE_HOT };
enum { SY_OVERFLOW_WRAP, SY_OVERFLOW_AVOID };
enum {
  SY_LOAD_ALL_BY_ROW,
  SY_LOAD_ALL_BY_COLUMN,
  SY_LOAD_TOP_ROW_FIRST,
  SY_LOAD_BOTTOM_ROW_FIRST,
  SY_LOAD_LEFT_COLUMN_FIRST,
  SY_LOAD_RIGHT_COLUMN_FIRST
};

typedef struct {
  sy_option option;
  unsigned sections;  // a bit for each section that takes the key
  bool required;
} sy_adapter_key;

extern const sy_adapter_key sy_adapter_keys[SY_KEYS];
extern const char *const sy_section_names[SY_SECTIONS];

// "Name = value" in the sections [parameters] and [constants].
typedef SY_ARRAY(sy_ini_entry) sy_bindings;

// A copy shares the lists of the original, and may change its values.
typedef struct {
  const char *path;
  sy_option_value values[SY_SECTIONS][SY_KEYS];
  int lines[SY_SECTIONS][SY_KEYS];  // 0 for a default
  int rows, cols;
  sy_strings sources, include_dirs, defines;
  sy_bindings parameters, constants;
  sy_ini file;  // owns what the values and the bindings point to
} sy_adapter;

// Free the adapter whatever the status. It borrows `path`.
sy_status sy_adapter_read(const char *path, sy_adapter *adapter, sy_error *error);
void sy_adapter_free(sy_adapter *adapter);
sy_status sy_adapter_check(const sy_adapter *adapter, sy_error *error);  // as reading does

static inline int sy_adapter_get(const sy_adapter *adapter, sy_section section, sy_key key) {
  return (int)adapter->values[section][key].number;
}

static inline bool sy_adapter_has(const sy_adapter *adapter, sy_section section, sy_key key) {
  return adapter->values[section][key].given;
}

// Puts the file, and the key with its line, before the message that `error` holds.
sy_status sy_adapter_blame(const sy_adapter *adapter, sy_section section, sy_key key,
                           sy_error *error);

// The elements that a stream carries side by side.
int sy_adapter_lanes(const sy_adapter *adapter, sy_section stream);

// The cycles that a load of weights takes, without gaps.
static inline int sy_adapter_beats(const sy_adapter *adapter) {
  return adapter->rows * adapter->cols / sy_adapter_lanes(adapter, SY_WEIGHTS);
}

// The cycles by which a lane follows the earliest one, and the most by which any does.
int sy_adapter_delay(const sy_adapter *adapter, sy_section stream, int lane);
int sy_adapter_spread(const sy_adapter *adapter, sy_section stream);

// What the low bits of `raw` mean as an element of the stream.
int64_t sy_adapter_wrap(const sy_adapter *adapter, sy_section stream, uint64_t raw);
int64_t sy_adapter_lowest(const sy_adapter *adapter, sy_section stream);
int64_t sy_adapter_highest(const sy_adapter *adapter, sy_section stream);

#endif
