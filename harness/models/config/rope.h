// Reads the rotary positions of a config.json.
#ifndef SY_HARNESS_MODELS_CONFIG_ROPE_H
#define SY_HARNESS_MODELS_CONFIG_ROPE_H

#include "harness/models/config/keys.h"

// *rope holds the defaults. `positions` is the longest context that the model was trained for.
sy_status sy_config_rope(const sy_config *in, int64_t head_width, int64_t positions, sy_rope *rope);

#endif
