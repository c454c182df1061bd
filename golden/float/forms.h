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
} sy_activation;

typedef struct {
  bool rms;  // RMSNorm, which does not subtract the mean; otherwise LayerNorm
  double epsilon;
} sy_norm_form;

// Rotary positions. Channel i of a head turns together with channel i + head_width / 2.
typedef struct {
  double base;     // 0 for a model without them
  double stretch;  // divides the frequencies; 1 leaves them alone
  // With fast_period > 0, only channels whose period in tokens is above slow_period are stretched
  // in full, and those below fast_period not at all.
  double fast_period, slow_period;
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
  bool causal;  // a token sees no later one
} sy_attention_form;

#endif
