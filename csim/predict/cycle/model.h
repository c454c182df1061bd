// The cycle model: the chip's control logic without its data.
#ifndef SY_CSIM_PREDICT_CYCLE_MODEL_H
#define SY_CSIM_PREDICT_CYCLE_MODEL_H

#include "csim/predict/predict.h"

// Adds to a zeroed prediction: to its ops, and to the counters other than cycles and states.
// If it `skips`, the program may leave repeats out.
sy_status sy_predict_cycles(const sy_prediction_job *job, bool skips, sy_prediction *prediction,
                            sy_error *error);

#endif
