#include "harness/check_array/bench/misreadings.h"

#include <stdio.h>
#include <string.h>

#include "base/integers.h"
#include "golden/matmul.h"

typedef enum {
  KEEP,
  FLIP_ROWS,
  FLIP_COLUMNS,
  TRANSPOSE,
  OTHER_SIGN,
  NO_FIRST_ROW,
  NO_LAST_ROW,
  ROWS_LATE,
  ROWS_EARLY,
  SATURATE,
  STALE,       // the matrix of the tile before
  ACCUMULATE,  // added to that
  ZERO,
} change;

static const struct {
  change of[SY_STREAMS];
  const char *clause;
} kinds[SY_MISREADINGS] = {
    {{[SY_SUMS] = ZERO},
     "every sum is 0, as if the array were held in reset, not enabled, or given no weights"},
    {{[SY_SUMS] = FLIP_ROWS}, "the rows of sums come in reverse order"},
    {{[SY_SUMS] = FLIP_COLUMNS}, "the columns come in reverse order"},
    {{[SY_SUMS] = TRANSPOSE}, "the sums come transposed"},
    {{[SY_WEIGHTS] = FLIP_ROWS}, "the rows of weights meet the activations in reverse order"},
    {{[SY_WEIGHTS] = TRANSPOSE}, "the weights are taken transposed"},
    {{[SY_ACTIVATIONS] = TRANSPOSE}, "the activations are taken transposed"},
    {{[SY_WEIGHTS] = OTHER_SIGN},
     "the array takes the weights' top bit the other way, as signed or unsigned"},
    {{[SY_ACTIVATIONS] = OTHER_SIGN},
     "the array takes the activations' top bit the other way, as signed or unsigned"},
    {{OTHER_SIGN, OTHER_SIGN},
     "the array takes both operands' top bit the other way, as signed or unsigned"},
    {{[SY_WEIGHTS] = NO_FIRST_ROW},
     "each sum lacks its first product, as if the array started a cycle late"},
    {{[SY_WEIGHTS] = NO_LAST_ROW},
     "each sum lacks its last product, as if it were taken a cycle early"},
    {{[SY_WEIGHTS] = ROWS_LATE},
     "the weights are one row behind the activations, as after a cycle of latency"},
    {{[SY_WEIGHTS] = ROWS_EARLY}, "the weights are one row ahead of the activations"},
    {{[SY_SUMS] = SATURATE}, "the sums saturate"},
    {{[SY_WEIGHTS] = STALE}, "the array still has the weights of the tile before"},
    {{[SY_SUMS] = ACCUMULATE}, "the sums of the tile before were not cleared"},
};

bool sy_misreading_is_passing(int kind) {
  return kinds[kind].of[SY_SUMS] == ZERO || kinds[kind].of[SY_WEIGHTS] == NO_LAST_ROW;
}

typedef struct {
  const sy_adapter *adapter;
  sy_section stream;
  int height, width;
  const int64_t *values;
  const int64_t *before;  // in the tile before, or NULL unless it has this shape
} matrix;

static int64_t at(const matrix *x, int row, int column) {
  return row < 0 || row >= x->height ? 0 : x->values[row * x->width + column];
}

static int64_t changed(const matrix *x, change how, int row, int column) {
  const int64_t value = at(x, row, column);
  const int64_t lowest = sy_adapter_lowest(x->adapter, x->stream);
  const int64_t highest = sy_adapter_highest(x->adapter, x->stream);
  switch (how) {
    case KEEP:
      return value;
    case FLIP_ROWS:
      return at(x, x->height - 1 - row, column);
    case FLIP_COLUMNS:
      return at(x, row, x->width - 1 - column);
    case TRANSPOSE:
      return x->values[column * x->width + row];
    case OTHER_SIGN:
      if (lowest < 0) return value < 0 ? value - 2 * lowest : value;
      return value > highest / 2 ? value - highest - 1 : value;
    case NO_FIRST_ROW:
      return row == 0 ? 0 : value;
    case NO_LAST_ROW:
      return row == x->height - 1 ? 0 : value;
    case ROWS_LATE:
      return at(x, row - 1, column);
    case ROWS_EARLY:
      return at(x, row + 1, column);
    case SATURATE:
      return sy_clamp(value, lowest, highest);
    case STALE:
      return x->before[row * x->width + column];
    case ACCUMULATE:
      return value + x->before[row * x->width + column];
    case ZERO:
      break;
  }
  return 0;
}

// NULL if the change does not apply, or memory ran out.
static int64_t *apply(matrix x, int kind, sy_arena *arena) {
  const change how = kinds[kind].of[x.stream];
  if (how == TRANSPOSE && x.height != x.width) return NULL;
  if ((how == STALE || how == ACCUMULATE) && !x.before) return NULL;
  int64_t *result = sy_arena_take(arena, (int64_t)x.height * x.width, sizeof(int64_t));
  for (int i = 0; result && i < x.height * x.width; i++)
    result[i] = changed(&x, how, i / x.width, i % x.width);
  return result;
}

sy_status sy_misread(const sy_adapter *adapter, const sy_array_tile *tile,
                     const sy_array_tile *previous, int kind, const int64_t **sums, sy_arena *arena,
                     sy_error *error) {
  const int m = tile->m, k = tile->k, n = adapter->cols;
  const int64_t *old_weights = previous && previous->k == k ? previous->weights : NULL;
  const int64_t *old_sums = previous && previous->m == m ? previous->expected : NULL;
  const int64_t *w =
      apply((matrix){adapter, SY_WEIGHTS, k, n, tile->weights, old_weights}, kind, arena);
  const int64_t *a =
      apply((matrix){adapter, SY_ACTIVATIONS, m, k, tile->activations, NULL}, kind, arena);
  int64_t *product = sy_arena_take(arena, (int64_t)m * n, sizeof(int64_t)), *result = NULL;
  if (w && a && product) {
    sy_wide_matmul(a, w, m, n, k, product);
    result = apply((matrix){adapter, SY_SUMS, m, n, product, old_sums}, kind, arena);
  }
  for (int i = 0; result && i < m * n; i++)
    result[i] = sy_adapter_wrap(adapter, SY_SUMS, (uint64_t)result[i]);
  *sums = result;
  return sy_arena_status(arena, error);
}

// Whether each beat holds what was due `shift` beats earlier. Sums that are all alike tell nothing.
static bool is_shifted(const sy_framing *framing, const int64_t *expected, const int64_t *sums,
                       int shift) {
  bool telling = false;
  for (int beat = (int)sy_max(shift, 0); beat < framing->beats + sy_min(shift, 0); beat++) {
    for (int lane = 0; lane < framing->lanes; lane++) {
      const int here = sy_framing_index(framing, beat, lane);
      if (sums[here] != expected[sy_framing_index(framing, beat - shift, lane)]) return false;
      telling |= sums[here] != expected[here];
    }
  }
  return telling;
}

sy_status sy_explain_sums(const sy_adapter *adapter, const sy_array_tile *tile,
                          const sy_array_tile *previous, const int64_t *sums, char *clause,
                          size_t size, sy_error *error) {
  const size_t count = (size_t)tile->m * (size_t)adapter->cols;
  clause[0] = '\0';
  for (int kind = 0; kind < SY_MISREADINGS; kind++) {
    SY_AUTO(sy_arena) arena = {0};
    const int64_t *misread = NULL;
    SY_TRY(sy_misread(adapter, tile, previous, kind, &misread, &arena, error));
    if (!misread || memcmp(misread, sums, count * sizeof *sums) != 0) continue;
    snprintf(clause, size, "%s", kinds[kind].clause);
    return SY_OK;
  }
  const sy_framing framing = sy_adapter_framing(adapter, SY_SUMS, tile->length);
  for (int i = 2; i < 6; i++) {
    const int cycles = i / 2;
    const bool late = i % 2 == 0;
    if (!is_shifted(&framing, tile->expected, sums, late ? cycles : -cycles)) continue;
    snprintf(clause, size, "the sums have %s of latency %s than their port or the adapter says",
             cycles == 1 ? "a cycle" : "two cycles", late ? "more" : "less");
    return SY_OK;
  }
  const int bits = sy_adapter_get(adapter, SY_SUMS, SY_KEY_BITS);
  uint64_t differing = 0;
  for (size_t i = 0; i < count; i++) differing |= (uint64_t)(sums[i] ^ tile->expected[i]);
  differing &= UINT64_MAX >> (64 - bits);
  const int lowest = __builtin_ctzll(differing);
  if (differing >> lowest == 1) {
    snprintf(clause, size, "only bit %d of the sums is ever wrong", lowest);
  } else if (lowest >= sy_adapter_get(adapter, SY_WEIGHTS, SY_KEY_BITS)) {
    snprintf(clause, size,
             "the low %d bits of every sum are right, as if a sum or a product were cut short or "
             "lost its sign",
             lowest);
  }
  return SY_OK;
}
