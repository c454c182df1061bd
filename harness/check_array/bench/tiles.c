#include "harness/check_array/bench/tiles.h"

#include "base/integers.h"
#include "base/random.h"
#include "golden/matmul.h"

typedef enum {
  RANDOM,
  ZERO,
  LOWEST,
  HIGHEST,
  ONES,
  DIAGONAL,
  CHECKERS,
  WALKING,
  EXTREMES,
  ODD
} pattern;

typedef struct {
  const char *name;
  pattern weights, activations;
  int length;  // 0: random
} tile_kind;

enum { DENSE_PROBE_ROWS = 64 };

static const tile_kind corners[SY_CORNER_TILES] = {
    {"first after reset", RANDOM, RANDOM, 16},   {"long", RANDOM, RANDOM, SY_LONG_TILE},
    {"zero weights", ZERO, RANDOM, 8},           {"zero activations", RANDOM, ZERO, 8},
    {"diagonal weights", DIAGONAL, RANDOM, 8},   {"lowest x lowest", LOWEST, LOWEST, 4},
    {"lowest x highest", LOWEST, HIGHEST, 4},    {"highest x lowest", HIGHEST, LOWEST, 4},
    {"highest x highest", HIGHEST, HIGHEST, 4},  {"all bits set", ONES, ONES, 4},
    {"alternating bits", CHECKERS, CHECKERS, 8}, {"walking bit", WALKING, WALKING, 32},
    {"a single row", RANDOM, RANDOM, 1},
};

static int64_t element(const sy_adapter *adapter, sy_section stream, pattern kind, int row,
                       int column, sy_random *random) {
  const int64_t lowest = sy_adapter_lowest(adapter, stream);
  const int64_t highest = sy_adapter_highest(adapter, stream);
  const int bits = sy_adapter_get(adapter, stream, SY_KEY_BITS);
  const int64_t extremes[] = {lowest, lowest + 1, -1, 0, 1, highest - 1, highest};
  const int64_t values[] = {
      [RANDOM] = sy_random_range(random, lowest, highest),
      [ZERO] = 0,
      [LOWEST] = lowest,
      [HIGHEST] = highest,
      [ONES] = -1,
      [DIAGONAL] = row % adapter->cols == column % adapter->rows,
      [CHECKERS] = (row + column) % 2 ? 0x5555 : 0xaaaa,
      [WALKING] = INT64_C(1) << (row + column) % bits,
      [EXTREMES] = extremes[sy_random_next(random) % SY_LENGTH(extremes)],
  };
  const int64_t value = kind == ODD ? values[RANDOM] | 1 : values[kind];
  return sy_adapter_wrap(adapter, stream, (uint64_t)value);
}

static void fill(const sy_adapter *adapter, sy_section stream, pattern kind, int rows, int columns,
                 sy_random *random, int64_t *matrix) {
  for (int i = 0; i < rows * columns; i++) {
    matrix[i] = element(adapter, stream, kind, i / columns, i % columns, random);
  }
}

// Whether a partial sum could leave the range, in whatever order the array adds.
static bool may_overflow(const sy_adapter *adapter, const int64_t *row, const sy_array_tile *tile) {
  for (int c = 0; c < adapter->cols; c++) {
    int64_t gains = 0, losses = 0;
    for (int r = 0; r < tile->k; r++) {
      const int64_t product = row[r] * tile->weights[r * adapter->cols + c];
      *(product > 0 ? &gains : &losses) += product;
    }
    if (gains > sy_adapter_highest(adapter, SY_SUMS)) return true;
    if (losses < sy_adapter_lowest(adapter, SY_SUMS)) return true;
  }
  return false;
}

static void compute_expected(const sy_adapter *adapter, sy_array_tile *tile) {
  const bool avoid = sy_adapter_get(adapter, SY_SUMS, SY_KEY_OVERFLOW) == SY_OVERFLOW_AVOID;
  for (int i = 0; avoid && i < tile->m; i++) {
    int64_t *row = &tile->activations[(ptrdiff_t)i * tile->k];
    while (may_overflow(adapter, row, tile)) {
      for (int r = 0; r < tile->k; r++) row[r] /= 2;
    }
  }
  sy_wide_matmul(tile->activations, tile->weights, tile->m, adapter->cols, tile->k, tile->expected);
  for (int i = 0; i < tile->m * adapter->cols; i++) {
    const int64_t cut = sy_adapter_wrap(adapter, SY_SUMS, (uint64_t)tile->expected[i]);
    tile->wrapped += cut != tile->expected[i];
    tile->expected[i] = cut;
  }
}

static sy_status fill_operands(const sy_adapter *adapter, const tile_kind *kind, sy_random *random,
                               sy_array_tile *tile, sy_arena *arena, sy_error *error) {
  const int64_t length =
      kind->length ? kind->length
                   : sy_random_range(random, adapter->shortest,
                                     sy_min(adapter->shortest + sy_usual_lengths(adapter->rows) - 1,
                                            adapter->longest));
  *tile = (sy_array_tile){.name = kind->name, .length = (int)length};
  const sy_framing framing = sy_adapter_framing(adapter, SY_ACTIVATIONS, tile->length);
  const int64_t m = tile->m = framing.height, k = tile->k = framing.width, cols = adapter->cols;
  tile->weights = sy_arena_take(arena, k * cols, sizeof(int64_t));
  tile->activations = sy_arena_take(arena, m * k, sizeof(int64_t));
  tile->expected = sy_arena_take(arena, m * cols, sizeof(int64_t));
  SY_TRY(sy_arena_status(arena, error));
  fill(adapter, SY_WEIGHTS, kind->weights, tile->k, adapter->cols, random, tile->weights);
  fill(adapter, SY_ACTIVATIONS, kind->activations, tile->m, tile->k, random, tile->activations);
  return SY_OK;
}

static sy_random random_for(uint64_t seed, int index) {
  sy_random mixer = {seed};
  mixer.state = sy_random_next(&mixer) + (uint64_t)index;
  return (sy_random){sy_random_next(&mixer)};
}

static sy_status make_tile(const sy_adapter *adapter, tile_kind kind, sy_random random,
                           sy_array_tile *tile, sy_arena *arena, sy_error *error) {
  if (kind.length) kind.length = (int)sy_clamp(kind.length, adapter->shortest, adapter->longest);
  SY_TRY(fill_operands(adapter, &kind, &random, tile, arena, error));
  compute_expected(adapter, tile);
  return SY_OK;
}

sy_status sy_make_array_tile(const sy_adapter *adapter, uint64_t seed, int index,
                             sy_array_tile *tile, sy_arena *arena, sy_error *error) {
  static const tile_kind uniform = {"random", RANDOM, RANDOM, 0};
  static const tile_kind extreme = {"random extremes", EXTREMES, EXTREMES, 0};
  const bool corner = index < SY_CORNER_TILES;
  tile_kind kind = corner ? corners[index] : index % 3 == 0 ? extreme : uniform;
  if (kind.length == 1 && sy_adapter_is_os(adapter)) kind.name = "shortest";
  SY_TRY(make_tile(adapter, kind, random_for(seed, index), tile, arena, error));
  tile->stalls = !corner && index % 2 == 0;
  return SY_OK;
}

sy_status sy_make_timing_tile(const sy_adapter *adapter, uint64_t seed, sy_array_tile *tile,
                              sy_arena *arena, sy_error *error) {
  const tile_kind kind = {"timing", ODD, ODD, corners[0].length};
  return make_tile(adapter, kind, random_for(seed, 0), tile, arena, error);
}

sy_status sy_make_probe_tile(const sy_adapter *adapter, uint64_t seed, int index,
                             sy_array_tile *tile, sy_arena *arena, sy_error *error) {
  if (sy_adapter_is_os(adapter)) {
    return make_tile(adapter, (tile_kind){"probe", RANDOM, RANDOM, DENSE_PROBE_ROWS},
                     random_for(seed, index), tile, arena, error);
  }
  const int rows = adapter->rows;
  const tile_kind kind = {"probe", RANDOM, RANDOM, SY_PROBE_ROUNDS * rows + DENSE_PROBE_ROWS};
  sy_random random = random_for(seed, index / 2);
  SY_TRY(fill_operands(adapter, &kind, &random, tile, arena, error));
  for (int i = 0; index % 2 == 1 && i < rows * adapter->cols; i++) {
    tile->weights[i] = sy_adapter_wrap(adapter, SY_WEIGHTS, ~(uint64_t)tile->weights[i]);
  }
  for (int i = 0; i < SY_PROBE_ROUNDS * rows * rows; i++) {
    if (i % rows != i / rows % rows) tile->activations[i] = 0;
  }
  for (int r = 0; r < rows; r++) tile->activations[(tile->m - 1) * rows + r] = 0;
  compute_expected(adapter, tile);
  return SY_OK;
}
