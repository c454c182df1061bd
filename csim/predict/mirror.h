// Finds the beats that a load from a link waits for, on a chip that stands for a whole ring. There
// it meets the chip's own earlier stores, which may not match it: shares are uneven, and a sample
// leaves some out. So each load ends with the store that fits it best, and no error is carried on.
#ifndef SY_CSIM_PREDICT_MIRROR_H
#define SY_CSIM_PREDICT_MIRROR_H

#include "csim/predict/outline.h"
#include "golden/isa/links.h"

// A beat each, as many as the buffers hold on the narrowest bus. An older one is forgotten.
enum { SY_MIRRORED_STORES = 1 << 15 };

// Starts as zeros. One for each port that is loaded from.
typedef struct {
  int64_t stores, met, unmet_beats;
  int64_t beats[SY_MIRRORED_STORES];
} sy_mirror;

// Takes each transfer of the whole program, and gives a load its `later_beats`.
void sy_mirror_match(sy_mirror mirrors[SY_PORT_COUNT], sy_outline *transfer, int64_t beats);

#endif
