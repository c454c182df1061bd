// A layer with seeded weights, calibrated, with seeded inputs for one pass and the float result.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_SEEDED_H
#define SY_HARNESS_MODELS_TRANSFORMER_SEEDED_H

#include "harness/models/transformer/stages.h"

// Starts as {0}. The parameters depend on the model and the seed, but not on the pass.
typedef struct {
  sy_arena arena;
  sy_stage_parameters parameters;
  int32_t *input;     // [rows x width], with SY_STREAM_BITS
  sy_kv_cache cache;  // for the pass's context. The places of the new tokens hold zeros
  float *output;      // [rows x width]: what the layer gives in floating point
  float *bypassed;    // and what it would give without its own contribution
} sy_seeded_layer;

// Fails if sy_seed_layer would need more than `limit` bytes.
sy_status sy_check_seeded_memory(const sy_layer *layer, const sy_pass *pass, int64_t limit,
                                 sy_error *error);

// Free out->arena afterward, also after a failure.
sy_status sy_seed_layer(const sy_layer *layer, const sy_pass *pass, uint64_t seed,
                        sy_seeded_layer *out, sy_error *error);

#endif
