// What selects one variant of an operation. These are descriptions and hold no arithmetic, so the
// float reference and the compiler's lowering may both read them.
#ifndef SY_GOLDEN_FLOAT_FORMS_H
#define SY_GOLDEN_FLOAT_FORMS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  SY_ACTIVATION_GELU,
  SY_ACTIVATION_GELU_TANH,  // the approximation that GPT-2 was trained with
  SY_ACTIVATION_SILU,
  SY_ACTIVATION_RELU,
} sy_activation;

typedef struct {
  bool rms;  // RMSNorm, which does not subtract the mean; otherwise LayerNorm
  double epsilon;
  int64_t head_width;  // not 0: each head of a row is normalized by itself
} sy_norm_form;

// Rotary positions. Of the n channels of a head that turn, channel i goes with channel i + n / 2.
typedef struct {
  double base;     // 0 for a model without them
  double stretch;  // divides the frequencies; 1 leaves them alone
  // With fast_period > 0, only channels whose period in tokens is above slow_period are stretched
  // in full, and those below fast_period not at all.
  double fast_period, slow_period;
  // YaRN has the same limits as numbers of pairs, with slow_pair > 0, and is linear between them.
  double fast_pair, slow_pair;
  const float *stretches;  // LongRoPE has one for each pair; otherwise NULL
  double gain;             // of the channels that turn; 0 stands for 1
  int64_t unturned;        // channels at the end of each head
} sy_rope;

// One trip through a model. Its rows are the new tokens, sequence after sequence.
typedef struct {
  int64_t sequences;
  int64_t tokens;  // new in each sequence
  int64_t past;    // tokens that each sequence already has in its KV cache
} sy_pass;

static inline int64_t sy_pass_rows(const sy_pass *pass) { return pass->sequences * pass->tokens; }
static inline int64_t sy_pass_context(const sy_pass *pass) { return pass->past + pass->tokens; }

// Each run of heads / kv_heads query heads reads one head of the keys and values.
typedef struct {
  int64_t heads, kv_heads, head_width;
  bool causal;     // a token sees no later one
  bool cross;      // the keys and values are those of another sequence, the source
  int64_t window;  // not 0: a token sees only this many, of which it is the last
  double divisor;  // of the scores; 0 for the root of a head's width
  double cap;      // not 0: a score s becomes cap * tanh(s / cap)
  // Not 0: each head adds a learned number to a score, by the bucket of the key's distance. The
  // near half of the buckets have one distance each, and the others grow up to `farthest`. Without
  // `causal`, the keys before and after the query each have half of the buckets.
  int64_t buckets, farthest;
  // Not 0: latent attention. A token's keys and values are all linears of `latent_width` channels,
  // except that each head of its keys ends in the same `shared_width` channels, which alone turn.
  int64_t latent_width, shared_width, value_width;
} sy_attention_form;

// The query heads that share a KV head.
static inline int64_t sy_heads_per_kv(const sy_attention_form *form) {
  return form->heads / form->kv_heads;
}

// Of one head.
static inline int64_t sy_value_width(const sy_attention_form *form) {
  return form->latent_width > 0 ? form->value_width : form->head_width;
}

// Of `tokens` that a query could see, those in its window.
static inline int64_t sy_in_window(const sy_attention_form *form, int64_t tokens) {
  return form->window > 0 && form->window < tokens ? form->window : tokens;
}

// A router takes the softmax of a token's scores for all experts, and keeps the largest few.
typedef struct {
  int64_t chosen;
  bool renormalized;  // so that those sum to 1
} sy_routing_form;

#endif
