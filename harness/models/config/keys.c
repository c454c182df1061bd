#include "harness/models/config/keys.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

bool sy_config_is_null(const sy_config *in, const char *key) {
  return key != NULL && json_is_null(json_object_get(in->object, key));
}

json_t *sy_config_value(const sy_config *in, const char *key) {
  json_t *value = key != NULL ? json_object_get(in->object, key) : NULL;
  return json_is_null(value) ? NULL : value;
}

bool sy_config_is_word(const json_t *value, const char *word) {
  return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

sy_status sy_config_refuse(const sy_config *in, const char *key, const char *why) {
  enum { SHOWN = 120 };  // characters, which are ASCII so that the cut splits none
  char *dump = json_dumps(sy_config_value(in, key), JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
  const char *text = dump != NULL ? dump : "left out";
  sy_fail(in->error, SY_ERROR_INPUT, "%s: \"%s\" is %.*s%s, %s", in->path, key, SHOWN, text,
          strlen(text) > SHOWN ? "..." : "", why);
  free(dump);
  return SY_ERROR_INPUT;
}

sy_status sy_config_unsupported(const sy_config *in, const char *key) {
  return sy_config_refuse(in, key, "which is not supported");
}

sy_status sy_config_missing(const sy_config *in, const char *key) {
  return sy_fail(in->error, SY_ERROR_INPUT, "%s: \"%s\" is missing", in->path, key);
}

sy_status sy_config_size(const sy_config *in, const char *key, int64_t limit, int64_t *value) {
  const json_t *found = sy_config_value(in, key);
  if (found == NULL) return *value != 0 || key == NULL ? SY_OK : sy_config_missing(in, key);
  const double number = json_number_value(found);
  if (number < 1 || number > (double)limit || number != floor(number)) {
    sy_config_refuse(in, key, "but must be a whole number");
    return sy_fail(in->error, SY_ERROR_INPUT, "%s from 1 to %" PRId64, in->error->message, limit);
  }
  *value = (int64_t)number;
  return SY_OK;
}

sy_status sy_config_count(const sy_config *in, const char *key, int64_t limit, int64_t *value) {
  const json_t *found = sy_config_value(in, key);
  if (found == NULL) return SY_OK;
  *value = 0;
  if (json_is_number(found) && json_number_value(found) == 0) return SY_OK;
  return sy_config_size(in, key, limit, value);
}

sy_status sy_config_real(const sy_config *in, const char *key, double *value) {
  const json_t *found = sy_config_value(in, key);
  if (found == NULL) return *value != 0 ? SY_OK : sy_config_missing(in, key);
  *value = json_number_value(found);
  return *value > 0 ? SY_OK : sy_config_refuse(in, key, "but must be a number above 0");
}

sy_status sy_config_flag(const sy_config *in, const char *key, bool *value) {
  const json_t *found = sy_config_value(in, key);
  if (found == NULL) return SY_OK;
  *value = json_is_true(found);
  return json_is_boolean(found) ? SY_OK : sy_config_refuse(in, key, "but must be true or false");
}

sy_status sy_config_require(const sy_config *in, const char *key, bool supported) {
  bool value = supported;
  SY_TRY(sy_config_flag(in, key, &value));
  return value == supported ? SY_OK : sy_config_unsupported(in, key);
}

sy_status sy_config_activation(const sy_config *in, const char *key, sy_activation *activation) {
  static const struct {
    const char *name;
    sy_activation activation;
  } known[] = {
      {"gelu", SY_ACTIVATION_GELU},           {"gelu_new", SY_ACTIVATION_GELU_TANH},
      {"gelu_fast", SY_ACTIVATION_GELU_TANH}, {"gelu_pytorch_tanh", SY_ACTIVATION_GELU_TANH},
      {"silu", SY_ACTIVATION_SILU},           {"swish", SY_ACTIVATION_SILU},
      {"relu", SY_ACTIVATION_RELU},
  };
  const json_t *name = sy_config_value(in, key);
  if (name == NULL) return SY_OK;
  for (size_t i = 0; i < SY_LENGTH(known); i++) {
    if (sy_config_is_word(name, known[i].name)) {
      *activation = known[i].activation;
      return SY_OK;
    }
  }
  return sy_config_refuse(in, key,
                          "which is not supported. The activations are GELU, SiLU and ReLU");
}
