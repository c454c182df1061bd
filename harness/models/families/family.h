// A family of transformers: its layer as operators, and what its files call things. To add one,
// define an sy_family in a file of this folder, and name it in SY_FAMILIES.
#ifndef SY_HARNESS_MODELS_FAMILIES_FAMILY_H
#define SY_HARNESS_MODELS_FAMILIES_FAMILY_H

#include "harness/graph/operators.h"

// The longest sum that int32 holds whatever its terms, and so the limit on every width.
#define SY_MAX_SUM_LENGTH 65536

// One member of a family.
typedef struct {
  const struct sy_family *family;
  int64_t layers, width, ffn_width;
  int64_t vocabulary;
  int64_t positions;  // the longest context that it was trained for
  int64_t segments;   // kinds of sentence that have an embedding
  sy_attention_form attention;
  sy_norm_form norm;
  sy_activation activation;
  sy_rope rope;
  // Attention within a window is not built, so a run must be short enough to fit one window.
  int64_t window;                 // tokens, or 0 for none
  const char *window_key;         // the setting that gave it
  bool attention_bias, ffn_bias;  // for SY_BIAS_IN_ATTENTION and SY_BIAS_IN_FFN
  bool tied_head;  // one stored tensor may serve as both the output head and the token embeddings
} sy_transformer;

// What a layer needs beside its input.
typedef struct {
  const sy_transformer *model;
  sy_value cache;      // may be none in a pass without a past
  sy_value positions;  // none without RoPE
  bool int4;           // the weights
  bool two_bytes;      // softmax's weights
  int64_t outliers;    // channels of the feed-forward network that get int8 scales of their own
} sy_layer;

// Whether a checkpoint stores a linear's bias.
typedef enum { SY_BIAS_ALWAYS, SY_BIAS_NEVER, SY_BIAS_IN_ATTENTION, SY_BIAS_IN_FFN } sy_bias;

// Where a checkpoint keeps the weights of a linear or a norm.
typedef struct {
  const char *name;  // the operator's
  const char *stored;
  sy_bias bias;
  int part, parts;  // when it is one of several equal runs of the stored tensor's columns
} sy_stored_weights;

#define SY_MAX_EMBEDDINGS 3

typedef struct sy_family {
  const char *type;  // "model_type" in config.json
  // Adds the operators from the stream x [rows x width] to the next stream, which it returns.
  sy_value (*layer)(sy_operator_graph *g, const sy_layer *layer, sy_value x);
  bool post_norm;  // a layer ends with a norm

  // config.json
  sy_transformer defaults;  // what `transformers` assumes for an absent key
  int64_t ffn_ratio;        // to the width, if that gives the default
  struct {
    // Its own names for the sizes, which the usual ones override. May be NULL.
    const char *width, *heads, *layers, *positions;
    const char *ffn_width, *activation, *epsilon;
    // NULL for a setting that the family lacks.
    const char *kv_heads, *head_width, *segments, *attention_bias, *ffn_bias;
  } keys;
  // Settings of which we can do only one value: a flag's "true" or "false", or a word.
  struct {
    const char *key, *value;
  } fixed[4];

  // A checkpoint's tensors
  const char *prefix;                         // which a checkpoint without a head may leave out
  const char *embeddings[SY_MAX_EMBEDDINGS];  // of the token, its position and its segment
  const char *layers;
  bool weights_by_input;  // stored as [k x n], where PyTorch's Linear has [n x k]
  sy_stored_weights weights[16];
} sy_family;

// Each name N stands for an sy_family called sy_N_family.
#define SY_FAMILIES(X) X(bert) X(gpt2) X(llama)

#define SY_DECLARE_FAMILY(name) extern const sy_family sy_##name##_family;
SY_FAMILIES(SY_DECLARE_FAMILY)

#endif
