// An adapter: the description of somebody else's array, as docs/check-array.md defines it.
#ifndef SY_HARNESS_CHECK_ARRAY_ADAPTER_ADAPTER_H
#define SY_HARNESS_CHECK_ARRAY_ADAPTER_ADAPTER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/options/ini.h"
#include "base/options/option.h"
#include "base/text.h"
#include "harness/check_array/adapter/sources.h"

// The three streams come first, so that a section is also the index of its stream.
typedef enum { SY_WEIGHTS, SY_ACTIVATIONS, SY_SUMS, SY_ARRAY_SECTION, SY_SECTIONS } sy_section;
enum { SY_STREAMS = SY_ARRAY_SECTION };

// Sets of sections.
enum {
  SY_IN_WEIGHTS = 1 << SY_WEIGHTS,
  SY_IN_ACTIVATIONS = 1 << SY_ACTIVATIONS,
  SY_IN_SUMS = 1 << SY_SUMS,
  SY_IN_ARRAY = 1 << SY_ARRAY_SECTION,
  SY_IN_OPERANDS = SY_IN_WEIGHTS | SY_IN_ACTIVATIONS,
  SY_IN_STREAMS = SY_IN_OPERANDS | SY_IN_SUMS
};

// Keys that name a port come first, so that such a key is also the index of its port.
typedef enum {
  SY_KEY_CLOCK,
  SY_KEY_RESET,
  SY_KEY_DATA,
  SY_KEY_VALID,
  SY_KEY_READY,
  SY_KEY_ADDRESS,
  SY_KEY_COMMIT,
  SY_KEY_LAST,
  SY_KEY_READ,
  SY_KEY_CLEAR,
  SY_KEY_START,
  SY_KEY_DONE,
  SY_KEY_LENGTH_PORT,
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
  SY_KEY_DATAFLOW,
  SY_KEY_LENGTH,
  SY_KEY_FIRST,
  SY_KEY_START_WHEN,
  SY_KEY_PAUSE,
  SY_KEY_BITS,
  SY_KEY_LANE_BITS,
  SY_KEY_LANES,
  SY_KEY_MEMORY,
  SY_KEY_READ_LATENCY,
  SY_KEY_SIGNED,
  SY_KEY_ORDER,
  SY_KEY_SKEW,
  SY_KEY_IDLE,
  SY_KEY_GAPS,
  SY_KEY_LOAD,
  SY_KEY_UNLOAD,
  SY_KEY_ADDRESS_CODE,
  SY_KEY_COMMIT_DELAY,
  SY_KEY_SETTLE,
  SY_KEY_OVERLAP,
  SY_KEY_LATENCY,
  SY_KEY_OVERFLOW,
  SY_KEY_HOLD,
  SY_KEYS
} sy_key;
enum {
  SY_PORT_KEYS = SY_KEY_FORMAT,
  SY_LONG_TILE = 256,
  SY_MOST_READ_LATENCY = 8,
  SY_MOST_OPERAND_BITS = 16
};

// The choices of the keys of the same name. A yes-or-no key is 1 for yes.
enum { SY_RESET_LOW, SY_RESET_HIGH };
enum { SY_ARRAY_WS, SY_ARRAY_OS };
enum { SY_FIRST_BOTH, SY_FIRST_WEIGHTS, SY_FIRST_ACTIVATIONS };
enum { SY_START_BEFORE, SY_START_WITH, SY_START_AFTER, SY_START_UNTIL_DONE };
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
  unsigned sections;  // that take the key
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
  int shortest, longest;  // of the tiles' lengths
  sy_sources sources;
  sy_bindings parameters, constants;
  sy_ini file;  // owns what the values and the bindings point to
} sy_adapter;

// Free the adapter whatever the status. It borrows `path`.
sy_status sy_adapter_read(const char *path, sy_adapter *adapter, sy_error *error);
void sy_adapter_free(sy_adapter *adapter);

// rules.c refuses an adapter that lacks a key or contradicts itself, as reading does.
sy_status sy_adapter_check(const sy_adapter *adapter, sy_error *error);

static inline bool sy_section_takes(sy_section section, sy_key key) {
  return sy_adapter_keys[key].sections >> section & 1;
}

static inline int sy_adapter_get(const sy_adapter *adapter, sy_section section, sy_key key) {
  return (int)adapter->values[section][key].number;
}

static inline bool sy_adapter_has(const sy_adapter *adapter, sy_section section, sy_key key) {
  return adapter->values[section][key].given;
}

static inline const char *sy_adapter_text(const sy_adapter *adapter, sy_section section,
                                          sy_key key) {
  return adapter->values[section][key].text;
}

static inline const char *sy_adapter_top(const sy_adapter *adapter) {
  return sy_adapter_text(adapter, SY_ARRAY_SECTION, SY_KEY_TOP);
}

// Puts the file, and the key with its line, before the message that `error` holds.
sy_status sy_adapter_blame(const sy_adapter *adapter, sy_section section, sy_key key,
                           sy_error *error);

static inline bool sy_adapter_is_os(const sy_adapter *adapter) {
  return sy_adapter_get(adapter, SY_ARRAY_SECTION, SY_KEY_DATAFLOW) == SY_ARRAY_OS;
}

// Whether the array addresses the stream's matrix, and the bench acts as its memory.
static inline bool sy_adapter_is_memory(const sy_adapter *adapter, sy_section stream) {
  return sy_adapter_get(adapter, stream, SY_KEY_MEMORY);
}

// Whether the bench asks for each beat of sums, with `read` or `address`.
bool sy_adapter_reads_sums(const sy_adapter *adapter);

// Whether each row of sums answers a row of activations. If not, all sums answer the whole tile.
bool sy_adapter_is_rowwise(const sy_adapter *adapter);

// Whether the weights move beat for beat with the activations, under their handshake.
bool sy_adapter_is_in_step(const sy_adapter *adapter);

// Whether the sums come a fixed number of cycles after their operands, with no port to say so.
bool sy_adapter_is_timed(const sy_adapter *adapter);

// Cycles in which any usual array of this size has drained.
static inline int sy_adapter_drain(const sy_adapter *adapter) {
  return 2 * (adapter->rows + adapter->cols);
}

// How many lengths the random tiles have, from the shortest up.
static inline int sy_usual_lengths(int rows) { return 2 * rows + 8; }

// How a stream's matrix crosses its port: line by line, each in one beat or in several. A line is a
// row, a column or the whole matrix. The tile's length is M if the weights stay, and K if the sums
// do.
typedef struct {
  int height, width;
  bool whole, by_column, backward;
  int line, lanes;  // the elements of a line, and of a beat
  int beats;
} sy_framing;

sy_framing sy_adapter_framing(const sy_adapter *adapter, sy_section stream, int length);

// The place of a beat among them all, counted from the top row or the left column.
int sy_framing_address(const sy_framing *framing, int beat);

// The place of an element in its matrix, row by row.
int sy_framing_index(const sy_framing *framing, int beat, int lane);

// The elements that a stream carries side by side, and the most beats that a tile has.
static inline int sy_adapter_lanes(const sy_adapter *adapter, sy_section stream) {
  return sy_adapter_framing(adapter, stream, adapter->longest).lanes;
}

static inline int sy_adapter_beats(const sy_adapter *adapter, sy_section stream) {
  return sy_adapter_framing(adapter, stream, adapter->longest).beats;
}

// The cycles by which a lane follows the earliest one, and the most by which any does.
int sy_adapter_delay(const sy_adapter *adapter, sy_section stream, int lane);
int sy_adapter_spread(const sy_adapter *adapter, sy_section stream);

// What the low bits of `raw` mean as an element of the stream.
int64_t sy_adapter_wrap(const sy_adapter *adapter, sy_section stream, uint64_t raw);
int64_t sy_adapter_lowest(const sy_adapter *adapter, sy_section stream);
int64_t sy_adapter_highest(const sy_adapter *adapter, sy_section stream);

#endif
