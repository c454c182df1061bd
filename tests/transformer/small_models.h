// The tiny built-in models, and the config.json of a small model of each kind that has operators
// of its own.
#ifndef SY_TESTS_TRANSFORMER_SMALL_MODELS_H
#define SY_TESTS_TRANSFORMER_SMALL_MODELS_H

#include <map>
#include <string>

#include "tests/support/system.h"

extern "C" {
#include "harness/models/transformer/transformer.h"
}

inline const char *const kTinyModels[] = {"tiny", "tiny-bert", "tiny-llama"};

inline sy_transformer built_in_model(const std::string &name) {
  sy_transformer model;
  sy_error error;
  support::check(sy_transformer_find(name.c_str(), &model, &error), error);
  return model;
}

inline std::string small_model(const std::string &type, const std::string &members) {
  return R"({"model_type": ")" + type + R"(", "hidden_size": 32, "num_attention_heads": 4,
    "num_hidden_layers": 2, "intermediate_size": 48, "vocab_size": 40, )" +
         members + "}";
}

inline const std::map<std::string, std::string> kSmallModels = {
    {"gemma2", small_model("gemma2", R"("num_key_value_heads": 2, "head_dim": 12,
      "sliding_window": 6, "attn_logit_softcapping": 3)")},
    {"mistral", small_model("mistral", R"("num_key_value_heads": 2, "sliding_window": 5)")},
    {"mixtral", small_model("mixtral", R"("num_key_value_heads": 1, "num_local_experts": 4)")},
    {"qwen3", small_model("qwen3", R"("num_key_value_heads": 2, "head_dim": 10)")},
    {"roberta", small_model("roberta", R"("architectures": ["RobertaForSequenceClassification"])")},
    {"t5", R"({"model_type": "t5", "d_model": 32, "num_heads": 3, "d_kv": 8, "d_ff": 48,
      "num_layers": 2, "vocab_size": 40, "feed_forward_proj": "gated-gelu"})"},
    {"vit", small_model("vit", R"("image_size": 12, "patch_size": 4)")},
    {"whisper", R"({"model_type": "whisper", "d_model": 32, "vocab_size": 40, "encoder_layers": 1,
      "decoder_layers": 1, "encoder_attention_heads": 2, "decoder_attention_heads": 4,
      "encoder_ffn_dim": 40, "decoder_ffn_dim": 48, "max_source_positions": 23})"},
};

#endif
