// Seeded weights and inputs, and one layer of those, calibrated, with its float result.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_SEEDED_H
#define SY_HARNESS_MODELS_TRANSFORMER_SEEDED_H

#include "base/random.h"
#include "harness/models/transformer/stages.h"

void sy_seed_reals(sy_random *random, float *values, int64_t count, float mean, float deviation);
// Fills the real weights of a stage.
void sy_seed_weights(const sy_transformer *model, const sy_operator_graph *graph,
                     sy_random *random);
// Keys and values of the usual sizes, which stand for no reals.
void sy_seed_integer_cache(const sy_attention_form *form, int64_t sequences, sy_random *random,
                           const sy_kv_cache *cache);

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
