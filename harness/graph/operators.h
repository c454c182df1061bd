// What every workload builds: a list of operators, each of which reads the results of earlier ones.
// A result is a matrix with a row for each token. Nothing here knows of steps, lanes or SRAM.
//
//   sy_value h = sy_quantize(g, sy_norm(g, "ffn_norm", x, form), 0);
//   h = sy_activate(g, sy_linear(g, "up", h, 3072), SY_ACTIVATION_GELU, 0);
//   x = sy_add(g, "residual", sy_linear(g, "down", sy_quantize(g, h, 0), 768), x);
//
// C leaves the order of a call's arguments open, so at most one of them may add an operator.
#ifndef SY_HARNESS_GRAPH_OPERATORS_H
#define SY_HARNESS_GRAPH_OPERATORS_H

#include "base/arena.h"
#include "base/array.h"
#include "golden/float/forms.h"
#include "harness/graph/images.h"
#include "harness/graph/parameters.h"
#include "harness/graph/tensor.h"

// Each is described at the function that adds it.
typedef enum {
  SY_OPERATOR_TENSOR,
  SY_OPERATOR_CACHE,
  SY_OPERATOR_POSITIONS,
  SY_OPERATOR_MATMUL,
  SY_OPERATOR_QUANTIZE,
  SY_OPERATOR_LINEAR,
  SY_OPERATOR_NORM,
  SY_OPERATOR_ACTIVATION,
  SY_OPERATOR_CAP,
  SY_OPERATOR_ADD,
  SY_OPERATOR_ROPE,
  SY_OPERATOR_JOIN,
  SY_OPERATOR_REMEMBER,
  SY_OPERATOR_ATTENTION,
  SY_OPERATOR_ROUTE,
  SY_OPERATOR_MIX,
  SY_OPERATOR_ROW,
  SY_OPERATOR_MEAN,
  SY_OPERATOR_STORE,
  SY_OPERATOR_COLUMNS,
  SY_OPERATOR_GATHER,
  SY_OPERATOR_CONVOLUTION,  // and the rest, in images.h
  SY_OPERATOR_POOL,
  SY_OPERATOR_RESCALE,
  SY_OPERATOR_CONCATENATION,
  SY_OPERATOR_COUNT
} sy_operator_kind;

// The keys and values of every sequence, one sequence after another. Latent attention has only
// `keys`, of one head: each token's latent, and then its shared key.
typedef struct {
  int64_t tokens;         // that each sequence has room for
  int8_t *keys, *values;  // [tokens x kv width] each. Split values have low bytes after each row
  int32_t *key_peaks;     // [kv heads x tokens] each
} sy_kv_cache;

static inline int64_t sy_cached_token_bytes(const sy_attention_form *form) {
  if (form->latent_width > 0) return form->latent_width + form->shared_width;
  return form->kv_heads * (2 * form->head_width + (int64_t)sizeof(int32_t));
}

// An argument of a matmul's output stage.
typedef struct {
  bool present;
  sy_value per_column;  // an int32 tensor [1 x n], or none
  int32_t for_all;      // otherwise
} sy_output_argument;

typedef struct {
  int64_t count;  // of separate products, whose matrices lie below each other; 0 stands for 1
  bool w_transposed;
  sy_output_argument bias, multiplier, shift;
  int64_t padding_macs;  // multiply-accumulates that the model itself would not need
} sy_matmul_form;

// The part of a model that an operator belongs to, which decides the chips that run it.
typedef struct {
  enum { SY_MODEL_LAYER, SY_MODEL_EMBEDDING, SY_MODEL_EXPERT, SY_MODEL_MIX, SY_MODEL_HEAD } kind;
  int64_t layer, layers;  // an embedding counts as of the first, and a head as of the last
  int64_t expert;
  bool in_ffn;
  bool whole_sequences;  // the model's layers cannot take a sequence in parts
} sy_model_part;

#define SY_MAX_OPERANDS 4

typedef struct {
  sy_operator_kind kind;
  const char *name;   // of a tensor, or else the row of the report that its own kernels count under
  const char *scope;  // starts the names of its tensors, as in "layer 3 "
  sy_model_part model_part;
  int64_t rows, cols;
  sy_value in[SY_MAX_OPERANDS];
  size_t readers;             // later operators that read its result
  sy_parameters *parameters;  // NULL for a kind that has none
  bool of_source;             // its rows are the tokens of the source, and not of the pass
  bool split;                 // as its graph's was
  // Each kind's own settings.
  sy_tensor tensor;  // also of the result of an operator on images
  sy_kv_cache cache;
  sy_rope rope;
  sy_matmul_form matmul;
  int64_t outliers;  // quantize
  bool int4;         // linear and convolution
  bool absorbed;     // linear: the keys of a latent attention, whose queries take its weights
  sy_norm_form norm;
  sy_activation activation;
  sy_attention_form attention;  // a cache and a join too
  bool two_bytes;               // attention
  double cap;
  sy_routing_form routing;
  int64_t row, first_col;
  sy_image_form image;    // its count is 0 unless the result is images
  sy_slide down, across;  // convolution and pool
  sy_filters filters;
  sy_pooling pooling;
  // Of a gather, and of a quantize that gathers: chip i of the ring has the columns of the operand
  // from bounds[i] up to bounds[i + 1].
  const int64_t *bounds;
} sy_operator;

// Starts as {0}, apart from the first two. Adding cannot fail visibly: build the whole graph, and
// sy_operator_graph_validate then tells.
typedef struct sy_operator_graph {
  sy_pass pass;
  bool with_data;  // false for a graph that is only compiled: every tensor's data is then ignored
  bool goes_on;    // further graphs belong to the same pass
  // An expert's rows are some of a larger pass's: those that are listed, in rising order.
  sy_pass routed_pass;
  const int64_t *routed_rows;
  sy_ring_place ring;
  SY_ARRAY(sy_operator) operators;
  sy_arena arena;  // lasts as long as the graph
  // For the next operators:
  const char *scope;
  sy_model_part model_part;
  sy_parameters *parameters;  // each that has parameters takes the next of these
  size_t parameters_left;
  bool int4;  // linears and convolutions have int4 weights
  // Their inputs and weights, and V, are two int8 each: high + low / 256. That excludes int4
  // weights, outliers and latent attention.
  bool split;
} sy_operator_graph;

sy_status sy_operator_graph_validate(const sy_operator_graph *g, sy_error *error);
void sy_operator_graph_free(sy_operator_graph *g);

// It computes nothing.
static inline bool sy_is_declaration(const sy_operator *op) {
  return op->kind == SY_OPERATOR_TENSOR || op->kind == SY_OPERATOR_CACHE ||
         op->kind == SY_OPERATOR_POSITIONS;
}

static inline bool sy_has_parameters(sy_operator_kind kind) {
  return kind == SY_OPERATOR_QUANTIZE || kind == SY_OPERATOR_LINEAR || kind == SY_OPERATOR_NORM ||
         kind == SY_OPERATOR_ACTIVATION || kind == SY_OPERATOR_JOIN ||
         kind == SY_OPERATOR_ATTENTION;
}

static inline bool sy_reads_images(const sy_operator *op) {
  return op->kind >= SY_OPERATOR_CONVOLUTION && op->kind <= SY_OPERATOR_CONCATENATION;
}

static inline bool sy_has_windows(const sy_operator *op) {
  return op->kind == SY_OPERATOR_CONVOLUTION || op->kind == SY_OPERATOR_POOL;
}

// The rule of images.h that one of its operators breaks, or NULL.
const char *sy_image_fault(const sy_operator_graph *g, const sy_operator *op);

// For 0, an operator that is all zeros.
const sy_operator *sy_operator_at(const sy_operator_graph *g, sy_value value);
// The first operator after `after` that is of this kind, or 0.
sy_value sy_next_of_kind(const sy_operator_graph *g, sy_operator_kind kind, sy_value after);

// Leaves out the parameters of operators that only other passes have.
void sy_skip_parameters(sy_operator_graph *g, size_t count);

void sy_set_scope(sy_operator_graph *g, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Zeroed data that lasts as long as the graph. NULL when there is to be none, or no memory.
void *sy_operator_data(sy_operator_graph *g, int64_t count, size_t item_bytes);

// The graph borrows all names and data.

// An input, or a place for sy_store. A real value is an int32 with SY_STREAM_BITS.
sy_value sy_tensor_of(sy_operator_graph *g, const char *name, sy_tensor tensor);
// The same for int32 activations.
sy_value sy_reals(sy_operator_graph *g, const char *name, int64_t rows, int64_t cols, sy_role role,
                  int32_t *data);
// The input that cross-attention reads: an encoder's result, with `tokens` for each sequence.
sy_value sy_source_rows(sy_operator_graph *g, int64_t tokens, int64_t cols, int32_t *data);
// Copies x into the tensor `place`, and stands for that tensor from then on.
sy_value sy_store(sy_operator_graph *g, sy_value x, sy_value place);
sy_value sy_store_as(sy_operator_graph *g, const char *name, sy_value x, sy_value place);

// In integers as they are: A * W + bias as int32, or with a multiplier and a shift,
// MUL(that, multiplier, shift) as int8. Its operands are tensors, and it fills the tensor `place`.
sy_value sy_multiply(sy_operator_graph *g, const char *name, sy_value a, sy_value w, sy_value place,
                     sy_matmul_form form);

// x as linears read it: int8, with a scale for each row that is found at run time. The first
// `outliers` channels, an even number, get a second scale. As a real, x stays what it is.
sy_value sy_quantize(sy_operator_graph *g, sy_value x, int64_t outliers);
// Whether it scales each channel first. Otherwise the operator that makes x does so for it.
bool sy_quantize_rescales(const sy_operator_graph *g, const sy_operator *quantize);

// x * weights + bias, for an x from sy_quantize.
sy_value sy_linear(sy_operator_graph *g, const char *name, sy_value x, int64_t cols);
sy_value sy_norm(sy_operator_graph *g, const char *name, sy_value x, sy_norm_form form);
// activation(x) * up, where `up` is a linear or none.
sy_value sy_activate(sy_operator_graph *g, sy_value x, sy_activation activation, sy_value up);
// cap * tanh(x / cap)
sy_value sy_cap(sy_operator_graph *g, sy_value x, double cap);
sy_value sy_add(sy_operator_graph *g, const char *name, sy_value x, sy_value y);

// The angles by which RoPE turns each row of the pass.
sy_value sy_positions(sy_operator_graph *g, sy_rope rope, int64_t head_width);
// Turns each head of a linear's result, or of its norm by heads, for sy_attend.
sy_value sy_rotate(sy_operator_graph *g, sy_value x, sy_value positions);
// The queries or keys of a latent attention: each head of the linear `own`, followed by a head of
// `turned`. That has a head for each, or one for all.
sy_value sy_join(sy_operator_graph *g, sy_value own, sy_value turned, sy_attention_form form);

sy_value sy_cache(sy_operator_graph *g, sy_attention_form form, sy_kv_cache cache);
// softmax(Q * K^T / sqrt(head width)) * V, within each sequence. The operands are linears, and Q
// and K may be normalized by heads and turned. The new keys and values join `cache`, which may be
// none in a pass without a past. With two_bytes, softmax's weights have 16 bits in place of 8.
// Cross-attention has no new keys and values, and its cache may be the result of sy_remember.
// Latent attention reads two joins, and its keys and values are int8 linears of one quantize.
sy_value sy_attend(sy_operator_graph *g, sy_value queries, sy_value keys, sy_value values,
                   sy_value cache, sy_attention_form form, bool two_bytes);
// Fills a cache with two linears of the source, and stands for that cache from then on.
sy_value sy_remember(sy_operator_graph *g, sy_value keys, sy_value values, sy_value cache);

// The operands of an attention, in their order.
typedef enum { SY_IN_QUERIES, SY_IN_KEYS, SY_IN_VALUES, SY_IN_CACHE } sy_attention_operand;
// Also where cross-attention has it from sy_remember.
sy_value sy_operand_of(const sy_operator_graph *g, const sy_operator *attention,
                       sy_attention_operand which);
// Whether the tokens of one sequence can attend a few at a time, since a cache has all they need.
bool sy_attends_in_parts(const sy_operator *attention);

// Each token's gate for each expert, from its scores. A gate is 0 unless that expert is chosen.
sy_value sy_route(sy_operator_graph *g, sy_value scores, sy_routing_form form);
// x plus what each token's experts gave, times their gates. Both are tensors, which for each of a
// token's choices have all rows: `results` [choices * rows x cols], and `gates` [choices x rows].
sy_value sy_mix(sy_operator_graph *g, sy_value x, sy_value results, sy_value gates);

sy_value sy_row(sy_operator_graph *g, sy_value x, int64_t row);
// A row for each sequence.
sy_value sy_mean(sy_operator_graph *g, const char *name, sy_value x);

// Only shards have the operators below, and they have no meaning in floats.

// Adds an operator as it is, but for its readers.
sy_value sy_append(sy_operator_graph *g, sy_operator op);
sy_value sy_columns(sy_operator_graph *g, sy_value x, int64_t first, int64_t count);
// Whole rows, from this chip's columns x and those of the others. It fills the tensor `place`,
// unless that is none.
sy_value sy_gather(sy_operator_graph *g, sy_value x, const int64_t *bounds, sy_value place);

#endif
