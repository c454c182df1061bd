// A whole transformer layer as a graph.
#ifndef SY_HARNESS_COMPILER_LOWER_LAYER_H
#define SY_HARNESS_COMPILER_LOWER_LAYER_H

#include <stdbool.h>

#include "golden/float/shape.h"
#include "harness/compiler/lower/linear.h"

// The keys and values of some tokens of one layer.
typedef struct {
  sy_slice keys, values;  // int8 [tokens x kv width]
  sy_slice key_peaks;     // int32 [kv heads x tokens]
} sy_kv;

// Adds tensors with the role `state` for one sequence, or else temporaries. They have no data yet.
sy_kv sy_add_kv(sy_builder *b, const sy_layer_shape *shape, int64_t tokens, sy_role role);

// Sines and cosines, [rows x head_width / 2], for the position of each row of a pass.
typedef struct {
  sy_slice cosines, sines;
} sy_rotations;

// Adds nothing for a layer without RoPE.
sy_rotations sy_add_rotations(sy_builder *b, const sy_layer_shape *shape, const sy_pass *pass);

typedef struct {
  const sy_layer_shape *shape;
  const sy_layer_constants *constants;
  sy_pass pass;
  // One for each sequence, with room for its context. The new tokens are appended. NULL keeps
  // nothing, and needs a pass without a past.
  const sy_kv *caches;
  sy_rotations rotations;
  // The first channels that `down` reads, which get int8 scales of their own. Even, and may be 0.
  int64_t outliers;
  bool int4;
  bool two_pass;       // P * V takes 16-bit probabilities, a byte at a time
  int64_t array_cols;  // only guides the order of the work, and changes no value
} sy_layer_plan;

// `in` and `out` are int32 [rows x width], with SY_STREAM_BITS.
void sy_build_layer(sy_builder *b, const sy_layer_plan *plan, sy_slice in, sy_slice out);

// The part of it from the int8 rows that Q, K and V are made of to those that `output` reads.
sy_peaked sy_build_attention(sy_builder *b, const sy_layer_plan *plan, sy_peaked rows);

sy_linear_slices sy_add_projection(sy_builder *b, const sy_layer_plan *plan,
                                   sy_projection projection);

#endif
