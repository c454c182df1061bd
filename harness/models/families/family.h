// A family of transformers: its layer as operators, and what its files call things. To add one,
// define an sy_family in a file of this folder, and name it in SY_FAMILIES.
#ifndef SY_HARNESS_MODELS_FAMILIES_FAMILY_H
#define SY_HARNESS_MODELS_FAMILIES_FAMILY_H

#include "base/table.h"
#include "base/text.h"
#include "harness/graph/operators.h"
#include "harness/models/config/keys.h"

// The longest sum that int32 holds whatever its terms, and so the limit on every width.
#define SY_MAX_SUM_LENGTH 65536
#define SY_MAX_LAYERS 4096
#define SY_MAX_EXPERTS 1024
#define SY_MAX_LONGROPE_PAIRS 256

// What a model ends in.
typedef enum {
  SY_HEAD_NEXT_TOKEN,  // logits after the last token
  SY_HEAD_MEAN,        // one embedding of the whole input
  SY_HEAD_CLASSES,     // logits from the first token
  SY_HEAD_EACH_TOKEN,  // logits for the token in each place, as for a masked one
  SY_HEAD_SOURCE,      // its last rows, for a decoder to attend to
} sy_head;

// How a layer differs from the others.
enum { SY_LAYER_SEES_ALL = 1, SY_LAYER_DENSE = 2 };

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
  bool gated;       // the activation is multiplied by a second linear
  bool head_norms;  // each head of the queries and the keys is normalized
  sy_rope rope;
  // LongRoPE: the stretches for a context of up to `tokens`, and for a longer one.
  struct {
    int64_t tokens;  // 0 for another RoPE
    float stretches[2][SY_MAX_LONGROPE_PAIRS];
  } longrope;
  struct {
    int64_t count, width;  // a count of 0 for none
    sy_routing_form routing;
    int64_t shared_width;  // of a further one that every token visits; 0 for none
  } experts;
  int64_t query_rank;  // latent attention: channels that its queries are linears of; 0 for all
  uint8_t layer_kinds[SY_MAX_LAYERS];  // also beyond its own layers
  struct {
    int64_t layers, ffn_width, positions;
    sy_attention_form attention;
  } encoder;  // where that differs from the decoder
  struct {
    int64_t channels, side, patch;
  } image;
  sy_head head;
  sy_cell other_task;  // the first of its "architectures", if that does not end in this head
  int64_t classes;
  double logit_cap;                      // 0 for none
  double embedding_factor, head_factor;  // of those stored weights; 0 stands for 1
  double stream_factor;  // of all that is added to the stream, once calibration has shrunk it
  int64_t pad_token, start_token;
  // A run must be short enough to fit a window that the family does not follow.
  int64_t longest;                // tokens, or 0 for none
  const char *longest_key;        // the setting that gave it
  bool attention_bias, ffn_bias;  // for SY_BIAS_IN_ATTENTION and SY_BIAS_IN_FFN
  bool fp8;                       // its stored weights, which are timed as int8 and never read
  bool tied_head;  // one stored tensor may serve as both the output head and the token embeddings
} sy_transformer;

// What a layer needs beside its input.
typedef struct {
  const sy_transformer *model;
  int64_t index;
  sy_value cache;      // may be none in a pass without a past
  sy_value positions;  // none without RoPE
  // With an encoder: its result, which only a pass without a past has, and the cache for that.
  sy_value source, source_cache;
  int64_t source_tokens;
  bool int4;       // the weights
  bool two_bytes;  // softmax's weights
  bool split;      // the other operands, as in sy_operator_graph
  int64_t
      outliers;  // the most channels of a feed-forward network that get int8 scales of their own
} sy_layer;

// Whether a checkpoint stores a linear's bias.
typedef enum { SY_BIAS_ALWAYS, SY_BIAS_NEVER, SY_BIAS_IN_ATTENTION, SY_BIAS_IN_FFN } sy_bias;

// Where a checkpoint keeps an operator's weights: under the prefix and the layer, or after a "/"
// under neither. A "#" stands for the expert, and what follows a "?" is only for a gated network.
// Linears that name one tensor share its columns.
typedef struct {
  const char *name;  // the operator's
  const char *stored;
  sy_bias bias;
  const char *bias_stored;  // if that is elsewhere
} sy_stored_weights;

typedef enum {
  SY_EMBED_TOKEN,
  SY_EMBED_POSITION,
  SY_EMBED_UNPADDED_POSITION,  // counts on from pad_token, and skips that token
  SY_EMBED_SEGMENT,
  SY_EMBED_CLASS,    // `stored` for the first token, and `others` for the rest
  SY_EMBED_PATCH,    // none for the first token, then the linear "patches" of each square of pixels
  SY_EMBED_FEATURE,  // given as reals
} sy_embedding_kind;

// One of the rows that are summed for each token.
typedef struct {
  sy_embedding_kind kind;
  const char *stored, *others;
} sy_embedding;

#define SY_MAX_EMBEDDINGS 3

typedef struct sy_family {
  const char *type;  // "model_type" in config.json
  // Adds the operators from the stream x [rows x width] to the next stream, which it returns. A
  // layer with experts ends before them.
  sy_value (*layer)(sy_operator_graph *g, const sy_layer *layer, sy_value x);
  // The same for what its heads for classes and for each token do before their last linear.
  sy_value (*before_logits)(sy_operator_graph *g, const sy_transformer *model, sy_value x);
  bool post_norm;  // a layer ends with a norm
  bool long_rows;  // its streams may pass the chip's limit, so calibration shrinks them
  const struct sy_family *encoder;  // the family of the encoder that it attends to
  const char *timing_only;          // NULL, or why its values are not the real model's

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
  // How its "architectures" may end. With none, they are ignored.
  struct {
    const char *ending;
    sy_head head;
  } tasks[2];
  sy_status (*configure)(const sy_config *in, sy_transformer *out);  // its other keys; may be NULL
  const char *follows;         // keys that other families refuse, as "a|b"
  const char *longrope_names;  // older ones, in the same form; may be NULL
  bool slides;                 // `configure` reads its window

  // A checkpoint's tensors
  const char *prefix;  // which a checkpoint without a head may leave out
  int embedding_count;
  sy_embedding embeddings[SY_MAX_EMBEDDINGS];
  const char *layers;
  bool weights_by_input;  // stored as [k x n], where PyTorch's Linear has [n x k]
  bool gamma_less_one;    // is what its norms store
  sy_stored_weights weights[20];
  const struct sy_family *like;  // has the weights that it does not name itself
} sy_family;

static inline bool sy_has_encoder(const sy_transformer *model) { return model->family->encoder; }

static inline bool sy_has_experts(const sy_transformer *model, int64_t layer) {
  return model->experts.count > 0 && !(model->layer_kinds[layer] & SY_LAYER_DENSE);
}

// Of the heads that RoPE is given.
static inline int64_t sy_rotary_head_width(const sy_transformer *model) {
  const sy_attention_form *form = &model->attention;
  return form->latent_width > 0 ? form->shared_width : form->head_width;
}

static inline bool sy_follows(const sy_family *family, const char *key) {
  return family->follows != NULL && sy_is_one_of(key, family->follows);
}

// The most tokens that it was made for. RoBERTa's first positions stand for padding.
static inline int64_t sy_trained_context(const sy_transformer *model) {
  const bool skips = model->family->embeddings[1].kind == SY_EMBED_UNPADDED_POSITION;
  return model->positions - (skips ? model->pad_token + 1 : 0);
}

// It reads images or features of one size, and no tokens.
static inline bool sy_reads_reals(const sy_transformer *model) {
  return model->family->embeddings[0].kind >= SY_EMBED_PATCH;
}

// Each name N stands for an sy_family called sy_N_family.
// clang-format off
#define SY_FAMILIES(X)                                                                            \
  X(bert) X(deepseek_v3) X(distilbert) X(gemma2) X(gpt2) X(llama) X(mistral) X(mixtral) X(phi3)   \
  X(qwen2) X(qwen3) X(qwen3_moe) X(roberta) X(t5) X(vit) X(whisper)
// clang-format on

#define SY_DECLARE_FAMILY(name) extern const sy_family sy_##name##_family;
SY_FAMILIES(SY_DECLARE_FAMILY)

#endif
