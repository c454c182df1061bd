// The keys of an adapter, and what follows from their values.
#include "harness/check_array/adapter/adapter.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CYCLES = 100000 };

#define TEXT(key) \
  { .name = (key), .kind = SY_OPTION_TEXT }
#define LIST(key) \
  { .name = (key), .kind = SY_OPTION_TEXT, .repeats = true }
#define CHOICE(key, words, otherwise) \
  { .name = (key), .kind = SY_OPTION_CHOICE, .form = (words), .fallback = (otherwise) }
#define INTEGER(key, from, to, otherwise) \
  { .name = (key), .kind = SY_OPTION_INTEGER, .fallback = (otherwise), .low = (from), .high = (to) }

#define LAYOUTS \
  "all_by_row|all_by_column|top_row_first|bottom_row_first|left_column_first|right_column_first"

const char *const sy_section_names[SY_SECTIONS] = {"weights", "activations", "sums", "array"};

const sy_adapter_key sy_adapter_keys[SY_KEYS] = {
    [SY_KEY_CLOCK] = {TEXT("clock"), SY_IN_ARRAY, true},
    [SY_KEY_RESET] = {TEXT("reset"), SY_IN_ARRAY, false},
    [SY_KEY_DATA] = {TEXT("data"), SY_IN_STREAMS, true},
    [SY_KEY_VALID] = {TEXT("valid"), SY_IN_STREAMS, false},
    [SY_KEY_READY] = {TEXT("ready"), SY_IN_STREAMS, false},
    [SY_KEY_ADDRESS] = {TEXT("address"), SY_IN_STREAMS, false},
    [SY_KEY_COMMIT] = {TEXT("commit"), SY_IN_WEIGHTS, false},
    [SY_KEY_LAST] = {TEXT("last"), SY_IN_STREAMS, false},
    [SY_KEY_READ] = {TEXT("read"), SY_IN_SUMS, false},
    [SY_KEY_CLEAR] = {TEXT("clear"), SY_IN_ARRAY, false},
    [SY_KEY_START] = {TEXT("start"), SY_IN_ARRAY, false},
    [SY_KEY_DONE] = {TEXT("done"), SY_IN_ARRAY, false},
    [SY_KEY_LENGTH_PORT] = {TEXT("length_port"), SY_IN_ARRAY, false},
    [SY_KEY_FORMAT] = {CHOICE("format", "1", NULL), SY_IN_ARRAY, true},
    [SY_KEY_SOURCE] = {LIST("source"), SY_IN_ARRAY, true},
    [SY_KEY_INCLUDE] = {LIST("include"), SY_IN_ARRAY, false},
    [SY_KEY_DEFINE] = {LIST("define"), SY_IN_ARRAY, false},
    [SY_KEY_TOP] = {TEXT("top"), SY_IN_ARRAY, true},
    [SY_KEY_ROWS] = {INTEGER("rows", 1, 256, NULL), SY_IN_ARRAY, true},
    [SY_KEY_COLS] = {INTEGER("cols", 1, 256, NULL), SY_IN_ARRAY, true},
    [SY_KEY_RESET_LEVEL] = {CHOICE("reset_level", "low|high", NULL), SY_IN_ARRAY, false},
    [SY_KEY_RESET_CYCLES] = {INTEGER("reset_cycles", 1, MOST_CYCLES, "4"), SY_IN_ARRAY, false},
    [SY_KEY_TIMEOUT] = {INTEGER("timeout", 1, MOST_CYCLES, NULL), SY_IN_ARRAY, false},
    [SY_KEY_DATAFLOW] = {CHOICE("dataflow", "ws|os", "ws"), SY_IN_ARRAY, false},
    [SY_KEY_LENGTH] = {TEXT("length"), SY_IN_ARRAY, false},
    [SY_KEY_FIRST] = {CHOICE("first", "both|weights|activations", "both"), SY_IN_ARRAY, false},
    [SY_KEY_START_WHEN] = {CHOICE("start_when", "before|with|after|until_done", "before"),
                           SY_IN_ARRAY, false},
    [SY_KEY_PAUSE] = {INTEGER("pause", 0, MOST_CYCLES, "0"), SY_IN_ARRAY, false},
    [SY_KEY_BITS] = {INTEGER("bits", 2, 64, NULL), SY_IN_STREAMS, true},
    [SY_KEY_LANE_BITS] = {INTEGER("lane_bits", 2, 64, NULL), SY_IN_STREAMS, false},
    [SY_KEY_LANES] = {INTEGER("lanes", 1, 65536, NULL), SY_IN_STREAMS, false},
    [SY_KEY_MEMORY] = {CHOICE("memory", "no|yes", "no"), SY_IN_STREAMS, false},
    [SY_KEY_READ_LATENCY] = {INTEGER("read_latency", 0, SY_MOST_READ_LATENCY, "1"), SY_IN_STREAMS,
                             false},
    [SY_KEY_SIGNED] = {CHOICE("signed", "no|yes", "yes"), SY_IN_STREAMS, false},
    [SY_KEY_ORDER] = {CHOICE("order", "low_first|high_first", "low_first"), SY_IN_STREAMS, false},
    [SY_KEY_SKEW] = {INTEGER("skew", -8, 8, "0"), SY_IN_STREAMS, false},
    [SY_KEY_IDLE] = {CHOICE("idle", "random|zero", "random"), SY_IN_OPERANDS, false},
    [SY_KEY_GAPS] = {CHOICE("gaps", "no|yes", "yes"), SY_IN_OPERANDS, false},
    [SY_KEY_LOAD] = {CHOICE("load", LAYOUTS, "top_row_first"), SY_IN_OPERANDS, false},
    [SY_KEY_UNLOAD] = {CHOICE("unload", LAYOUTS, "top_row_first"), SY_IN_SUMS, false},
    [SY_KEY_ADDRESS_CODE] = {CHOICE("address_code", "binary|one_hot", "binary"), SY_IN_STREAMS,
                             false},
    [SY_KEY_COMMIT_DELAY] = {INTEGER("commit_delay", 0, MOST_CYCLES, "0"), SY_IN_WEIGHTS, false},
    [SY_KEY_SETTLE] = {INTEGER("settle", 0, MOST_CYCLES, "0"), SY_IN_WEIGHTS, false},
    [SY_KEY_OVERLAP] = {CHOICE("overlap", "no|yes", "no"), SY_IN_WEIGHTS, false},
    [SY_KEY_LATENCY] = {INTEGER("latency", 0, MOST_CYCLES, NULL), SY_IN_SUMS, false},
    [SY_KEY_OVERFLOW] = {CHOICE("overflow", "wrap|avoid", "wrap"), SY_IN_SUMS, false},
    [SY_KEY_HOLD] = {CHOICE("hold", "no|yes", "no"), SY_IN_SUMS, false},
};

void sy_adapter_free(sy_adapter *adapter) {
  sy_sources_free(&adapter->sources);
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

bool sy_adapter_reads_sums(const sy_adapter *adapter) {
  return !sy_adapter_is_memory(adapter, SY_SUMS) &&
         (sy_adapter_has(adapter, SY_SUMS, SY_KEY_READ) ||
          sy_adapter_has(adapter, SY_SUMS, SY_KEY_ADDRESS));
}

bool sy_adapter_is_rowwise(const sy_adapter *adapter) {
  return !sy_adapter_is_os(adapter) && !sy_adapter_is_memory(adapter, SY_ACTIVATIONS) &&
         !sy_adapter_is_memory(adapter, SY_SUMS) && !sy_adapter_reads_sums(adapter);
}

bool sy_adapter_is_in_step(const sy_adapter *adapter) {
  if (!sy_adapter_is_os(adapter) || sy_adapter_is_memory(adapter, SY_WEIGHTS) ||
      sy_adapter_is_memory(adapter, SY_ACTIVATIONS) ||
      sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_FIRST) != SY_FIRST_BOTH ||
      sy_adapter_beats(adapter, SY_WEIGHTS) != sy_adapter_beats(adapter, SY_ACTIVATIONS)) {
    return false;
  }
  if (!sy_adapter_has(adapter, SY_WEIGHTS, SY_KEY_READY)) return true;
  const char *valid = sy_adapter_text(adapter, SY_ACTIVATIONS, SY_KEY_VALID);
  return valid && strcmp(valid, sy_adapter_text(adapter, SY_WEIGHTS, SY_KEY_VALID)) == 0;
}

bool sy_adapter_is_timed(const sy_adapter *adapter) {
  if (sy_adapter_has(adapter, SY_SUMS, SY_KEY_VALID)) return false;
  return sy_adapter_is_rowwise(adapter) ||
         !(sy_adapter_reads_sums(adapter) ||
           sy_adapter_has(adapter, SY_ARRAY_SECTION, SY_KEY_DONE));
}

sy_framing sy_adapter_framing(const sy_adapter *adapter, sy_section stream, int length) {
  const int m = sy_adapter_is_os(adapter) ? adapter->rows : length;
  const int k = sy_adapter_is_os(adapter) ? length : adapter->rows;
  const int load = sy_adapter_get(adapter, stream, stream == SY_SUMS ? SY_KEY_UNLOAD : SY_KEY_LOAD);
  sy_framing framing = {
      .height = stream == SY_WEIGHTS ? k : m,
      .width = stream == SY_ACTIVATIONS ? k : adapter->cols,
      .whole = load <= SY_LOAD_ALL_BY_COLUMN,
      .by_column = load == SY_LOAD_ALL_BY_COLUMN || load >= SY_LOAD_LEFT_COLUMN_FIRST,
      .backward = load == SY_LOAD_BOTTOM_ROW_FIRST || load == SY_LOAD_RIGHT_COLUMN_FIRST};
  const int elements = framing.height * framing.width;
  framing.line = framing.whole ? elements : framing.by_column ? framing.height : framing.width;
  framing.lanes = sy_adapter_has(adapter, stream, SY_KEY_LANES)
                      ? sy_adapter_get(adapter, stream, SY_KEY_LANES)
                      : framing.line;
  framing.beats = elements / framing.lanes;
  return framing;
}

int sy_framing_address(const sy_framing *framing, int beat) {
  const int parts = framing->line / framing->lanes, part = beat % parts;
  return framing->backward ? framing->beats - parts - (beat - part) + part : beat;
}

int sy_framing_index(const sy_framing *framing, int beat, int lane) {
  const int at = sy_framing_address(framing, beat) * framing->lanes + lane;
  return framing->by_column ? at % framing->height * framing->width + at / framing->height : at;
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
