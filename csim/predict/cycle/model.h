// The cycle model: the chip's control logic without its data.
#ifndef SY_CSIM_PREDICT_CYCLE_MODEL_H
#define SY_CSIM_PREDICT_CYCLE_MODEL_H

#include "csim/predict/outline.h"
#include "csim/predict/predict.h"
#include "csim/predict/sizes.h"

typedef struct sy_cycle_model sy_cycle_model;

// Returns NULL if there is no memory. The caller frees it. It adds to the prediction whatever
// depends on timing, but for the totals of cycles and states.
sy_cycle_model *sy_cycle_model_open(const sy_sizes *sizes, bool counting,
                                    sy_prediction *prediction);

// Takes the program's next instruction, and runs as far as it can without knowing more.
void sy_cycle_model_put(sy_cycle_model *self, const sy_outline *outline);
void sy_cycle_model_finish(sy_cycle_model *self);

#endif
