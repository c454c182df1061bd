// Reads the rotary positions of a config.json.
#ifndef SY_HARNESS_MODELS_TRANSFORMER_ROPE_CONFIG_H
#define SY_HARNESS_MODELS_TRANSFORMER_ROPE_CONFIG_H

#include "harness/models/families/family.h"

// For a model whose sizes are read, and whose `rope` holds its family's defaults.
sy_status sy_config_rope(const sy_config *outer, sy_transformer *out);

#endif
