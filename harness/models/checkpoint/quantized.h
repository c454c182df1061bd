// A checkpoint in integers, and the graph of one pass through it.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_QUANTIZED_H
#define SY_HARNESS_MODELS_CHECKPOINT_QUANTIZED_H

#include "base/notices.h"
#include "harness/models/checkpoint/checkpoint.h"

// clang-format off
#define SY_CALIBRATION_OPTION                                                                     \
  {.name = "calibration", .kind = SY_OPTION_PATH, .form = "FILE",                                 \
   .help = "Text to calibrate on, in place of the built-in sample"}
// clang-format on

// Starts as {0}, and is closed also after a failure.
typedef struct {
  sy_checkpoint checkpoint;
  sy_arena arena;
  sy_layer layer;  // without a cache or positions
  // By stage, so that the first is at index -1. Zeroed until calibration, which serves to compile.
  sy_stage_parameters *parameters;
} sy_quantized;

sy_status sy_quantized_open(const char *folder, bool int4, bool two_bytes, sy_quantized *model,
                            sy_error *error);
void sy_quantized_close(sy_quantized *model);

typedef struct {
  const char *text_path;  // NULL for the built-in text
  int64_t only_layer;     // -1 for the whole model
  int64_t max_memory;     // bytes
  sy_notices notices;
} sy_calibration;

sy_status sy_quantized_calibrate(sy_quantized *model, const sy_calibration *calibration,
                                 sy_error *error);

// Adds the whole model for a pass of one sequence. `caches` has one for each layer, or is NULL. The
// result is a new output: a decoder's logits, after the last token or each, or an encoder's
// embedding.
sy_status sy_quantized_build(const sy_quantized *model, sy_operator_graph *g,
                             const sy_value *caches, const int64_t *tokens, bool every_logit,
                             sy_value *result, sy_error *error);

#endif
