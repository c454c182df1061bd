// Passes through a quantized model, as the chip's programs. Between two programs the host keeps the
// stream and the KV caches, and reads a router's choice.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_INFERENCE_H
#define SY_HARNESS_MODELS_CHECKPOINT_INFERENCE_H

#include "harness/graph/kernels.h"
#include "harness/models/checkpoint/quantized.h"

typedef struct {
  sy_kv_cache data;
  sy_value value;  // in the program at hand, or none
} sy_layer_cache;

// Starts as {0} but for the first five, and is freed also after a failure. Start the walk for each
// pass. Then, until it is done, build a program, run it, and finish it.
typedef struct {
  sy_quantized *model;
  sy_walk walk;
  // Otherwise a model without experts is one program, or two with an encoder. That needs a pass of
  // one sequence.
  bool by_stage;
  int64_t capacity;  // tokens in the cache of a decoder's layer; 0 for none
  bool continues;    // later passes read the caches. Otherwise a past is seeded

  sy_layer_cache *caches;  // for each layer its own, and its source's
  sy_place last;           // of the program at hand
  sy_value result;
  sy_arena arena;
} sy_inference;

// It may build the same program again.
sy_status sy_inference_build(sy_inference *run, sy_operator_graph *g, sy_error *error);

// `outputs` are by tensor, or NULL without values. Returns the program's result among them. After
// the last program that is the head's: logits or an embedding.
const int32_t *sy_inference_finish(sy_inference *run, const sy_kernel_graph *graph,
                                   void *const *outputs);

void sy_inference_free(sy_inference *run);

#endif
