// A whole transformer as a graph, from its embeddings to its logits or its pooled embedding.
#ifndef SY_HARNESS_COMPILER_LOWER_NETWORK_H
#define SY_HARNESS_COMPILER_LOWER_NETWORK_H

#include "harness/compiler/lower/layer.h"

typedef struct {
  sy_layer_constants *layers;
  sy_affine norm;  // before the layers in an encoder, and after them in a decoder
  sy_linear head;  // only in a decoder, and int8 whatever the layers are
} sy_network_constants;

typedef struct {
  // Of one sequence. Its `caches` has one for each layer, and its constants and rotations are
  // filled in.
  sy_layer_plan layer;
  const sy_network_constants *constants;
  int64_t layers, vocabulary;
  bool every_logit;  // for each token, and not only for the last
} sy_network_plan;

// The embeddings are int32 [tokens x width], and are summed. Returns a new output, which is the
// logits of a causal model, and otherwise the mean of the last layer's rows. All have
// SY_STREAM_BITS.
sy_slice sy_build_network(sy_builder *b, const sy_network_plan *plan, const sy_slice *embeddings,
                          int embedding_count);

// Makes the names of new tensors start with a layer's number, or with -1 no longer.
void sy_enter_layer(sy_builder *b, int64_t index);

#endif
