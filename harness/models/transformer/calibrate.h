// Calibration: derives the integer constants of operators from their real weights and from sample
// values.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_CALIBRATE_H
#define SY_HARNESS_MODELS_TRANSFORMER_CALIBRATE_H

#include "harness/graph/reference.h"
#include "harness/models/transformer/coding.h"

// `sample` has run on a pass without a past. Fills the parameters of its graph's operators, and
// gives the coding of each result, by value, in the scratch arena. With outliers, channels change
// places in both the real weights and the sample, which leaves the function as it was.
sy_status sy_calibrate(const sy_quantizer *q, const sy_reference *sample, sy_coding **codings,
                       sy_error *error);

#endif
