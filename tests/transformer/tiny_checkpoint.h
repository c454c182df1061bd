// Small Hugging Face folders with seeded weights: 2 layers, 16 wide, 40 tokens and 24 positions.
#ifndef SY_TESTS_TRANSFORMER_TINY_CHECKPOINT_H
#define SY_TESTS_TRANSFORMER_TINY_CHECKPOINT_H

#include <cmath>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "tests/support/system.h"

extern "C" {
#include "base/random.h"
}

struct TinyCheckpoint {
  struct Tensor {
    std::vector<int> shape;
    std::vector<float> values;
  };
  std::string config;
  std::map<std::string, Tensor> tensors;
  sy_random random{1};

  // Every value is a multiple of 1/128 below 2, which each of the three types holds exactly.
  void add(const std::string &name, std::vector<int> shape, int middle = 0) {
    Tensor &tensor = tensors[name] = {shape, {}};
    for (int i = 0; i < shape[0] * (shape.size() > 1 ? shape[1] : 1); i++) {
      tensor.values.push_back(static_cast<float>(128 * middle + sy_random_range(&random, -50, 50)) /
                              128);
    }
  }
  void add_linear(const std::string &name, std::vector<int> shape, int bias) {
    add(name + ".weight", shape);
    if (bias > 0) add(name + ".bias", {bias});
  }
  void add_norm(const std::string &name, bool bias) {
    add(name + ".weight", {16}, 1);
    if (bias) add(name + ".bias", {16});
  }

  // A copy whose config.json has `to` in place of `from`.
  TinyCheckpoint edited(const std::string &from, const std::string &to) const {
    TinyCheckpoint copy = *this;
    copy.config.replace(config.find(from), from.size(), to);
    return copy;
  }
  TinyCheckpoint with(const std::string &members) const { return edited("{", "{" + members + ","); }
  TinyCheckpoint without(const std::string &tensor) const {
    TinyCheckpoint copy = *this;
    copy.tensors.erase(tensor);
    return copy;
  }

  static std::string bytes_of(float value, const std::string &type) {
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    if (type == "BF16") bits >>= 16;
    if (type == "F16" && value != 0) {
      bits = (bits >> 31 << 15) | (((bits >> 23 & 255) - 112) << 10) | (bits >> 13 & 1023);
    }
    return {reinterpret_cast<const char *>(&bits), type == "F32" ? 4u : 2u};
  }

  void write(const support::Folder &folder, const std::string &type = "F32",
             size_t shards = 1) const {
    folder.write("config.json", config);
    std::vector<std::string> headers(shards, R"({"__metadata__":{"format":"pt"})"), data(shards);
    const auto file_name = [&](size_t shard) {
      return "model" + (shards > 1 ? "-" + std::to_string(shard) : "") + ".safetensors";
    };
    std::string map;
    size_t shard = 0;
    for (const auto &[name, tensor] : tensors) {
      shard = (shard + 1) % shards;
      std::string shape = std::to_string(tensor.shape[0]);
      if (tensor.shape.size() > 1) shape += "," + std::to_string(tensor.shape[1]);
      headers[shard] += ",\"" + name + R"(":{"dtype":")" + type + R"(","shape":[)" + shape +
                        R"(],"data_offsets":[)" + std::to_string(data[shard].size()) + ",";
      for (float value : tensor.values) data[shard] += bytes_of(value, type);
      headers[shard] += std::to_string(data[shard].size()) + "]}";
      map += (map.empty() ? "\"" : ",\"") + name + "\":\"" + file_name(shard) + "\"";
    }
    for (shard = 0; shard < shards; shard++) {
      const uint64_t length = headers[shard].size() + 1;
      const std::string start(reinterpret_cast<const char *>(&length), sizeof length);
      folder.write(file_name(shard), start + headers[shard] + "}" + data[shard]);
    }
    if (shards > 1) {
      folder.write("model.safetensors.index.json", R"({"metadata":{},"weight_map":{)" + map + "}}");
    }
  }
};

inline TinyCheckpoint tiny_gpt2(const std::string &prefix = "") {
  TinyCheckpoint c;
  c.config = R"({"model_type": "gpt2", "n_embd": 16, "n_head": 2, "n_layer": 2, "n_inner": 36,
    "vocab_size": 40, "n_positions": 24})";
  c.add(prefix + "wte.weight", {40, 16});
  c.add(prefix + "wpe.weight", {24, 16});
  c.add_norm(prefix + "ln_f", true);
  for (const std::string &layer : {prefix + "h.0.", prefix + "h.1."}) {
    c.add_linear(layer + "attn.c_attn", {16, 48}, 48);
    c.add_linear(layer + "attn.c_proj", {16, 16}, 16);
    c.add_linear(layer + "mlp.c_fc", {16, 36}, 36);
    c.add_linear(layer + "mlp.c_proj", {36, 16}, 16);
    for (const char *norm : {"ln_1", "ln_2"}) c.add_norm(layer + norm, true);
  }
  return c;
}

// Its heads are wider than the stream, its head is not tied, and its RoPE has all three bands.
inline TinyCheckpoint tiny_llama() {
  TinyCheckpoint c;
  c.config = R"({"model_type": "llama", "hidden_size": 16, "num_attention_heads": 4, "head_dim": 6,
    "num_key_value_heads": 2, "num_hidden_layers": 2, "intermediate_size": 36, "vocab_size": 40,
    "max_position_embeddings": 24, "attention_bias": true, "rope_theta": 20.0,
    "rope_scaling": {"rope_type": "llama3", "factor": 4.0, "low_freq_factor": 1.0,
      "high_freq_factor": 2.0, "original_max_position_embeddings": 20}})";
  c.add("model.embed_tokens.weight", {40, 16});
  c.add("lm_head.weight", {40, 16});
  c.add_norm("model.norm", false);
  for (const std::string layer : {"model.layers.0.", "model.layers.1."}) {
    c.add_linear(layer + "self_attn.q_proj", {24, 16}, 24);
    c.add_linear(layer + "self_attn.k_proj", {12, 16}, 12);
    c.add_linear(layer + "self_attn.v_proj", {12, 16}, 12);
    c.add_linear(layer + "self_attn.o_proj", {16, 24}, 16);
    c.add_linear(layer + "mlp.gate_proj", {36, 16}, 0);
    c.add_linear(layer + "mlp.up_proj", {36, 16}, 0);
    c.add_linear(layer + "mlp.down_proj", {16, 36}, 0);
    for (const char *norm : {"input", "post_attention"})
      c.add_norm(layer + norm + "_layernorm", false);
  }
  return c;
}

inline TinyCheckpoint tiny_bert() {
  TinyCheckpoint c;
  c.config = R"({"model_type": "bert", "hidden_size": 16, "num_attention_heads": 2,
    "num_hidden_layers": 2, "intermediate_size": 36, "vocab_size": 40,
    "max_position_embeddings": 24})";
  c.add("embeddings.word_embeddings.weight", {40, 16});
  c.add("embeddings.position_embeddings.weight", {24, 16});
  c.add("embeddings.token_type_embeddings.weight", {2, 16});
  c.add_norm("embeddings.LayerNorm", true);
  for (const std::string layer : {"encoder.layer.0.", "encoder.layer.1."}) {
    for (const char *part : {"self.query", "self.key", "self.value", "output.dense"}) {
      c.add_linear(layer + "attention." + part, {16, 16}, 16);
    }
    c.add_linear(layer + "intermediate.dense", {36, 16}, 36);
    c.add_linear(layer + "output.dense", {16, 36}, 16);
    for (const char *norm : {"attention.output", "output"})
      c.add_norm(layer + norm + ".LayerNorm", true);
  }
  return c;
}

// The folders whose results in `transformers` are in from_transformers.json.
inline std::map<std::string, TinyCheckpoint> tiny_checkpoints() {
  const TinyCheckpoint llama = tiny_llama(), tied = llama.with(R"("tie_word_embeddings": true)");
  const std::string linear = R"("rope_parameters": {"rope_type": "linear", "factor": 2.0,
    "rope_theta": 3.0})";
  TinyCheckpoint own_head = tiny_gpt2("transformer.");
  own_head.add("lm_head.weight", {40, 16});
  return {
      {"bert", tiny_bert()},
      {"gpt2", tiny_gpt2()},
      {"gpt2-other-name-for-heads", tiny_gpt2().with(R"("num_attention_heads": 4)")},
      {"gpt2-tied-stores-both", own_head},
      {"gpt2-tied-stores-head", own_head.without("transformer.wte.weight")},
      {"llama", llama},
      {"llama-both-ropes", llama.with(linear)},
      {"llama-empty-rope-scaling",
       llama.edited(R"("rope_scaling")", R"("rope_scaling": {}, "unused")").with(linear)},
      {"llama-original-length-left-out", llama.edited("original_max", "unused")},
      {"llama-original-length-outside", llama.with(R"("original_max_position_embeddings": 8)")},
      {"llama-tied-stores-both", tied},
      {"llama-tied-stores-embeddings", tied.without("lm_head.weight")},
      {"llama-tied-stores-head", tied.without("model.embed_tokens.weight")},
      {"llama-window-that-just-fits", llama.with(R"("sliding_window": 7)")},
  };
}

#endif
