// What the families that descend from Llama share: parts of an sy_family, and readers of keys.
#ifndef SY_HARNESS_MODELS_FAMILIES_LLAMA_H
#define SY_HARNESS_MODELS_FAMILIES_LLAMA_H

#include "harness/models/families/blocks.h"

#define SY_LLAMA_DEFAULTS \
  .attention.causal = true, .norm.rms = true, .gated = true, .rope.stretch = 1

#define SY_LLAMA_KEYS                                                                             \
  .ffn_width = "intermediate_size", .epsilon = "rms_norm_eps", .kv_heads = "num_key_value_heads", \
  .head_width = "head_dim"

#define SY_LLAMA_TENSORS                    \
  .prefix = "model.", .embedding_count = 1, \
  .embeddings = {{SY_EMBED_TOKEN, .stored = "embed_tokens.weight"}}, .layers = "layers"

#define SY_LIKE_LLAMA                                                                         \
  SY_LLAMA_TENSORS, .like = &sy_llama_family, .tasks = {{"ForCausalLM", SY_HEAD_NEXT_TOKEN}}, \
                    .slides = true

// "sliding_window", where null means none. "layer_types" then overrides out->layer_kinds, or unless
// `by_layer` must agree with them.
sy_status sy_read_window(const sy_config *in, bool by_layer, sy_transformer *out);
// The same behind "use_sliding_window", and with `by_layer` from "max_window_layers" on.
sy_status sy_read_switched_window(const sy_config *in, bool by_layer, sy_transformer *out);

// How many experts there are, and how many each token visits.
sy_status sy_read_experts(const sy_config *in, sy_transformer *out);

#endif
