// Reads the keys of a config.json, and refuses a value by its key's name.
#ifndef SY_HARNESS_MODELS_CONFIG_KEYS_H
#define SY_HARNESS_MODELS_CONFIG_KEYS_H

#include <jansson.h>

#include "base/error.h"
#include "golden/float/forms.h"

typedef struct {
  const char *path;
  json_t *object;
  sy_error *error;
} sy_config;

// NULL for a key that is absent or null, which mostly mean the same, and for no key at all.
json_t *sy_config_value(const sy_config *in, const char *key);
bool sy_config_is_null(const sy_config *in, const char *key);
bool sy_config_is_word(const json_t *value, const char *word);

// Each fails. `why` follows the key and its value.
sy_status sy_config_refuse(const sy_config *in, const char *key, const char *why);
sy_status sy_config_unsupported(const sy_config *in, const char *key);
sy_status sy_config_missing(const sy_config *in, const char *key);

// Each keeps *value as the default. A size or a real is above 0, and with 0 has no default.
sy_status sy_config_size(const sy_config *in, const char *key, int64_t limit, int64_t *value);
sy_status sy_config_count(const sy_config *in, const char *key, int64_t limit, int64_t *value);
sy_status sy_config_real(const sy_config *in, const char *key, double *value);
sy_status sy_config_flag(const sy_config *in, const char *key, bool *value);
sy_status sy_config_activation(const sy_config *in, const char *key, sy_activation *activation);

// A flag of which we can do only one value.
sy_status sy_config_require(const sy_config *in, const char *key, bool supported);

#endif
