// The parts that most families build their layers from. Each takes and gives [rows x width].
#ifndef SY_HARNESS_MODELS_FAMILIES_BLOCKS_H
#define SY_HARNESS_MODELS_FAMILIES_BLOCKS_H

#include "harness/models/families/family.h"

// The forms of a layer's attention to its own tokens, and to its source.
sy_attention_form sy_own_attention(const sy_layer *l);
sy_attention_form sy_source_attention(const sy_layer *l);

sy_value sy_attention_block(sy_operator_graph *g, const sy_layer *l, sy_value x);
sy_value sy_feed_forward(sy_operator_graph *g, const sy_layer *l, sy_value x, int64_t width);
// x plus the feed-forward network of its norm.
sy_value sy_add_feed_forward(sy_operator_graph *g, const sy_layer *l, sy_value x, int64_t width);

// Whole layers: with a norm before each part, or after each residual sum.
sy_value sy_pre_norm_layer(sy_operator_graph *g, const sy_layer *l, sy_value x);
sy_value sy_post_norm_layer(sy_operator_graph *g, const sy_layer *l, sy_value x);

#endif
