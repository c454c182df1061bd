#include "harness/models/config/rope.h"

#include <inttypes.h>

#include "base/json.h"

static sy_status read_llama3_scaling(const sy_config *outer, const sy_config *in, int64_t positions,
                                     sy_rope *rope) {
  double trained = (double)positions, low = 0, high = 0;
  SY_TRY(sy_config_real(in, "original_max_position_embeddings", &trained));
  SY_TRY(sy_config_real(outer, "original_max_position_embeddings", &trained));  // which wins
  SY_TRY(sy_config_real(in, "low_freq_factor", &low));
  SY_TRY(sy_config_real(in, "high_freq_factor", &high));
  if (high <= low)
    return sy_config_refuse(in, "high_freq_factor", "but must exceed \"low_freq_factor\"");
  rope->fast_period = trained / high;
  rope->slow_period = trained / low;
  return SY_OK;
}

// The keys that stand either at the top level or in the object of rotary settings.
static sy_status read_rope_base(const sy_config *in, sy_rope *rope) {
  double share = 1;
  SY_TRY(sy_config_real(in, "partial_rotary_factor", &share));
  if (share != 1) return sy_config_unsupported(in, "partial_rotary_factor");
  return sy_config_real(in, "rope_theta", &rope->base);
}

// A "rope_scaling" that is not empty replaces the whole of "rope_parameters".
sy_status sy_config_rope(const sy_config *outer, int64_t head_width, int64_t positions,
                         sy_rope *rope) {
  if (head_width % 2 != 0) {
    return sy_fail(outer->error, SY_ERROR_INPUT,
                   "%s: a head is %" PRId64 " wide, but RoPE needs an even width", outer->path,
                   head_width);
  }
  SY_TRY(read_rope_base(outer, rope));
  const char *key =
      sy_json_holds(sy_config_value(outer, "rope_scaling")) ? "rope_scaling" : "rope_parameters";
  const sy_config in = {outer->path, sy_config_value(outer, key), outer->error};
  if (in.object == NULL) return SY_OK;
  if (!json_is_object(in.object)) return sy_config_refuse(outer, key, "but must be an object");
  if (sy_config_value(&in, "full_attention") != NULL ||
      sy_config_value(&in, "sliding_attention") != NULL) {
    return sy_config_refuse(outer, key, "but settings for each type of layer are not supported");
  }
  SY_TRY(read_rope_base(&in, rope));
  const char *type_key = sy_config_value(&in, "rope_type") != NULL ? "rope_type" : "type";
  const json_t *type = sy_config_value(&in, type_key);
  if (type == NULL || sy_config_is_word(type, "default")) return SY_OK;
  if (sy_config_is_word(type, "llama3")) {
    SY_TRY(read_llama3_scaling(outer, &in, positions, rope));
  } else if (!sy_config_is_word(type, "linear")) {
    return sy_config_refuse(&in, type_key,
                            "which is not supported. RoPE may be default, linear or llama3");
  }
  rope->stretch = 0;
  return sy_config_real(&in, "factor", &rope->stretch);
}
