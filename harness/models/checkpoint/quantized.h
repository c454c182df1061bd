// A checkpoint in integers.
#ifndef SY_HARNESS_MODELS_CHECKPOINT_QUANTIZED_H
#define SY_HARNESS_MODELS_CHECKPOINT_QUANTIZED_H

#include "base/notices.h"
#include "base/options/option.h"
#include "harness/models/checkpoint/checkpoint.h"

// clang-format off
#define SY_CALIBRATION_OPTION                                                                     \
  {.name = "calibration", .kind = SY_OPTION_PATH, .form = "FILE",                                 \
   .help = "Text to calibrate on, or a .npy of images or features, in place of the built-in sample"}
#define SY_OPERAND_BITS_OPTION                                                                    \
  {.name = "operand-bits", .kind = SY_OPTION_CHOICE, .form = "8|16",                              \
   .help = "Width of V and of the linears' inputs and weights. 16 triples a linear's work, and "  \
           "is the default for classes, masked tokens, t5 and whisper"}
// clang-format on

// Starts as {0}, and is closed also after a failure.
typedef struct {
  sy_checkpoint checkpoint;
  sy_arena arena;
  sy_layer form;                    // the options of its layers
  sy_stage_parameters *parameters;  // by sy_stage_number, once it is calibrated
  sy_stage_parameters blank;        // until then, which serves to compile
} sy_quantized;

sy_status sy_quantized_open(const char *folder, bool int4, bool two_bytes,
                            const sy_option_value *operand_bits, sy_quantized *model,
                            sy_error *error);
void sy_quantized_close(sy_quantized *model);

sy_stage_parameters *sy_parameters_at(sy_quantized *model, sy_place place);

// Of all its stages, without the embeddings.
sy_weight_count sy_quantized_weights(const sy_quantized *model);

typedef struct {
  const char *path;    // NULL for the built-in sample
  int64_t only_layer;  // -1 for the whole model
  int64_t max_memory;  // bytes
  sy_notices notices;
} sy_calibration;

sy_status sy_quantized_calibrate(sy_quantized *model, const sy_calibration *calibration,
                                 sy_error *error);

#endif
