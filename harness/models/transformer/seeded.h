// A layer with seeded weights, calibrated, with seeded inputs for one pass and the float result.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_SEEDED_H
#define SY_HARNESS_MODELS_TRANSFORMER_SEEDED_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "golden/float/shape.h"
#include "harness/compiler/lower/constants.h"

// Starts as {0}. The constants depend on the shape and the seed, but not on the pass.
typedef struct {
  sy_arena arena;
  sy_layer_constants constants;
  int32_t *input;  // [rows x width], with SY_STREAM_BITS
  // The KV caches, one after another, as in sy_kv. The places of the new tokens hold zeros.
  int8_t *keys, *values;
  int32_t *key_peaks;
  float *output;    // [rows x width]: what the layer gives in floating point
  float *bypassed;  // and what it would give without its own contribution
} sy_seeded_layer;

// About how much memory sy_seed_layer needs.
int64_t sy_seeded_layer_bytes(const sy_layer_shape *shape, const sy_pass *pass);

// Free seeded->arena afterward, also after a failure.
sy_status sy_seed_layer(const sy_layer_shape *shape, const sy_pass *pass, bool int4, uint64_t seed,
                        sy_seeded_layer *seeded, sy_error *error);

#endif
