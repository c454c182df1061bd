// The keys of an adapter, and what follows from their values.
#include "harness/check_array/adapter.h"

#include <stdlib.h>

enum {
  WEIGHTS = 1 << SY_WEIGHTS,
  ACTIVATIONS = 1 << SY_ACTIVATIONS,
  SUMS = 1 << SY_SUMS,
  ARRAY = 1 << SY_ARRAY_SECTION,
  STREAMS = WEIGHTS | ACTIVATIONS | SUMS,
  MOST_CYCLES = 100000
};

#define TEXT(key) \
  { .name = (key), .kind = SY_OPTION_TEXT }
#define LIST(key) \
  { .name = (key), .kind = SY_OPTION_TEXT, .repeats = true }
#define CHOICE(key, words, otherwise) \
  { .name = (key), .kind = SY_OPTION_CHOICE, .form = (words), .fallback = (otherwise) }
#define INTEGER(key, from, to, otherwise) \
  { .name = (key), .kind = SY_OPTION_INTEGER, .fallback = (otherwise), .low = (from), .high = (to) }

const char *const sy_section_names[SY_SECTIONS] = {"weights", "activations", "sums", "array"};

const sy_adapter_key sy_adapter_keys[SY_KEYS] = {
    [SY_KEY_CLOCK] = {TEXT("clock"), ARRAY, true},
    [SY_KEY_RESET] = {TEXT("reset"), ARRAY, false},
    [SY_KEY_DATA] = {TEXT("data"), STREAMS, true},
    [SY_KEY_VALID] = {TEXT("valid"), STREAMS, false},
    [SY_KEY_READY] = {TEXT("ready"), STREAMS, false},
    [SY_KEY_ADDRESS] = {TEXT("address"), WEIGHTS, false},
    [SY_KEY_COMMIT] = {TEXT("commit"), WEIGHTS, false},
    [SY_KEY_FORMAT] = {CHOICE("format", "1", NULL), ARRAY, true},
    [SY_KEY_SOURCE] = {LIST("source"), ARRAY, true},
    [SY_KEY_INCLUDE] = {LIST("include"), ARRAY, false},
    [SY_KEY_DEFINE] = {LIST("define"), ARRAY, false},
    [SY_KEY_TOP] = {TEXT("top"), ARRAY, true},
    [SY_KEY_ROWS] = {INTEGER("rows", 1, 256, NULL), ARRAY, true},
    [SY_KEY_COLS] = {INTEGER("cols", 1, 256, NULL), ARRAY, true},
    [SY_KEY_RESET_LEVEL] = {CHOICE("reset_level", "low|high", NULL), ARRAY, false},
    [SY_KEY_RESET_CYCLES] = {INTEGER("reset_cycles", 1, MOST_CYCLES, "4"), ARRAY, false},
    [SY_KEY_TIMEOUT] = {INTEGER("timeout", 1, MOST_CYCLES, NULL), ARRAY, false},
    [SY_KEY_BITS] = {INTEGER("bits", 2, 64, NULL), STREAMS, true},
    [SY_KEY_SIGNED] = {CHOICE("signed", "no|yes", "yes"), STREAMS, false},
    [SY_KEY_ORDER] = {CHOICE("order", "low_first|high_first", "low_first"), STREAMS, false},
    [SY_KEY_SKEW] = {INTEGER("skew", -8, 8, "0"), STREAMS, false},
    [SY_KEY_IDLE] = {CHOICE("idle", "random|zero", "random"), WEIGHTS | ACTIVATIONS, false},
    [SY_KEY_GAPS] = {CHOICE("gaps", "no|yes", "yes"), WEIGHTS | ACTIVATIONS, false},
    [SY_KEY_LOAD] = {CHOICE("load",
                            "all_by_row|all_by_column|top_row_first|bottom_row_first|"
                            "left_column_first|right_column_first",
                            NULL),
                     WEIGHTS, true},
    [SY_KEY_ADDRESS_CODE] = {CHOICE("address_code", "binary|one_hot", "binary"), WEIGHTS, false},
    [SY_KEY_COMMIT_DELAY] = {INTEGER("commit_delay", 0, MOST_CYCLES, "0"), WEIGHTS, false},
    [SY_KEY_SETTLE] = {INTEGER("settle", 0, MOST_CYCLES, "0"), WEIGHTS, false},
    [SY_KEY_OVERLAP] = {CHOICE("overlap", "no|yes", "no"), WEIGHTS, false},
    [SY_KEY_LATENCY] = {INTEGER("latency", 0, MOST_CYCLES, NULL), SUMS, false},
    [SY_KEY_OVERFLOW] = {CHOICE("overflow", "wrap|avoid", "wrap"), SUMS, false},
};

void sy_adapter_free(sy_adapter *adapter) {
  sy_strings_free(&adapter->sources);
  sy_strings_free(&adapter->include_dirs);
  sy_strings_free(&adapter->defines);
  sy_ini_free(&adapter->file);
  free(adapter->parameters.items);
  free(adapter->constants.items);
  *adapter = (sy_adapter){0};
}

sy_status sy_adapter_blame(const sy_adapter *adapter, sy_section section, sy_key key,
                           sy_error *error) {
  return sy_fail(error, SY_ERROR_INPUT, "%s:%d: [%s] %s: %s", adapter->path,
                 adapter->lines[section][key], sy_section_names[section],
                 sy_adapter_keys[key].option.name, error->message);
}

int sy_adapter_lanes(const sy_adapter *adapter, sy_section stream) {
  if (stream == SY_ACTIVATIONS) return adapter->rows;
  if (stream == SY_SUMS) return adapter->cols;
  const int load = sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_LOAD);
  if (load <= SY_LOAD_ALL_BY_COLUMN) return adapter->rows * adapter->cols;
  return load <= SY_LOAD_BOTTOM_ROW_FIRST ? adapter->cols : adapter->rows;
}

int sy_adapter_spread(const sy_adapter *adapter, sy_section stream) {
  return abs(sy_adapter_get(adapter, stream, SY_KEY_SKEW)) *
         (sy_adapter_lanes(adapter, stream) - 1);
}

int sy_adapter_delay(const sy_adapter *adapter, sy_section stream, int lane) {
  const int skew = sy_adapter_get(adapter, stream, SY_KEY_SKEW);
  return skew * lane + (skew < 0 ? sy_adapter_spread(adapter, stream) : 0);
}

int64_t sy_adapter_wrap(const sy_adapter *adapter, sy_section stream, uint64_t raw) {
  const uint64_t top = UINT64_C(1) << (sy_adapter_get(adapter, stream, SY_KEY_BITS) - 1);
  const uint64_t kept = raw & (top | (top - 1));
  return (int64_t)(sy_adapter_get(adapter, stream, SY_KEY_SIGNED) ? (kept ^ top) - top : kept);
}

int64_t sy_adapter_highest(const sy_adapter *adapter, sy_section stream) {
  const int bits =
      sy_adapter_get(adapter, stream, SY_KEY_BITS) - sy_adapter_get(adapter, stream, SY_KEY_SIGNED);
  return bits >= 63 ? INT64_MAX : (INT64_C(1) << bits) - 1;
}

int64_t sy_adapter_lowest(const sy_adapter *adapter, sy_section stream) {
  if (!sy_adapter_get(adapter, stream, SY_KEY_SIGNED)) return 0;
  return -sy_adapter_highest(adapter, stream) - 1;
}
