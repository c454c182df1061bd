// Chooses the stretches of a long program that the cycle model runs, and what each stands for.
#ifndef SY_CSIM_PREDICT_SAMPLE_H
#define SY_CSIM_PREDICT_SAMPLE_H

#include <stddef.h>

#include "csim/predict/outline.h"
#include "csim/predict/sizes.h"

// Rewrites instructions, none of them a barrier, as the few that must run, with their weights.
// Those take about `budget` cycles in which anything moves, and more where the program has many
// distinct parts. Returns false if there is no memory.
bool sy_sample(const sy_sizes *sizes, double budget, sy_outline *outlines, size_t *count);

#endif
