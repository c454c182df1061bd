// Calibration: derives a layer's integer constants from its float weights and sample values.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_QUANTIZE_H
#define SY_HARNESS_MODELS_TRANSFORMER_QUANTIZE_H

#include "golden/float/layer.h"
#include "harness/models/transformer/coding.h"

// How keys and values are coded before they are rounded to int8. It lives in the scratch arena.
typedef struct {
  sy_coding keys, values;
} sy_kv_coding;

// `sample` is a pass without a past that the layer has run on. `kv` may be NULL. With outliers,
// the feed-forward network's channels change places in both, which leaves the function as it was.
sy_status sy_quantize_layer(const sy_quantizer *q, const sy_layer_shape *shape,
                            sy_float_layer *layer, sy_float_values *sample,
                            sy_layer_constants *constants, sy_kv_coding *kv, sy_error *error);

#endif
