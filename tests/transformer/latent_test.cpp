// Latent attention and DeepSeek-V3, against counts made from the shapes in its paper.
#include <map>
#include <vector>

#include "tests/transformer/command.h"

extern "C" {
#include "harness/compiler/lower/lower.h"
#include "harness/graph/evaluate.h"
#include "harness/models/transformer/coding.h"
#include "harness/models/transformer/seeded.h"
#include "harness/models/transformer/transformer.h"
}

namespace {

using support::words;

// In the paper's letters: d, n_h, d_c', d_c, d_h and d_h^R. A query rank of 0 stands for none.
struct Shape {
  int64_t width, heads, query_rank, latent, own, rotary, value;
  int64_t layers, dense, ffn, routed, chosen, shared, expert_width, vocabulary;
};

constexpr Shape kReal = {7168, 128, 1536, 512, 128, 64, 128, 61, 3, 18432, 256, 8, 1, 2048, 129280};
constexpr Shape kOdd = {34, 3, 22, 19, 11, 6, 7, 3, 1, 46, 5, 3, 2, 9, 41};
constexpr Shape kFullQueries = {34, 5, 0, 13, 9, 4, 15, 2, 0, 46, 4, 2, 0, 10, 41};

std::string config_of(const Shape &s, const std::string &last = R"("moe_layer_freq": 1)") {
  const std::map<std::string, int64_t> sizes = {{"hidden_size", s.width},
                                                {"num_attention_heads", s.heads},
                                                {"kv_lora_rank", s.latent},
                                                {"qk_nope_head_dim", s.own},
                                                {"qk_rope_head_dim", s.rotary},
                                                {"v_head_dim", s.value},
                                                {"num_hidden_layers", s.layers},
                                                {"first_k_dense_replace", s.dense},
                                                {"intermediate_size", s.ffn},
                                                {"n_routed_experts", s.routed},
                                                {"num_experts_per_tok", s.chosen},
                                                {"n_shared_experts", s.shared},
                                                {"moe_intermediate_size", s.expert_width},
                                                {"vocab_size", s.vocabulary}};
  std::string text = R"({"model_type": "deepseek_v3", "architectures": ["DeepseekV3ForCausalLM"],
    "auto_map": {"AutoConfig": "code.Config"}, "quantization_config": {"quant_method": "fp8"},
    "max_position_embeddings": 163840, "rope_scaling": {"type": "yarn", "factor": 40, "mscale": 1,
    "mscale_all_dim": 1, "original_max_position_embeddings": 4096}, "q_lora_rank": )";
  text += s.query_rank > 0 ? std::to_string(s.query_rank) : "null";
  for (const auto &[key, size] : sizes) text += ", \"" + key + "\": " + std::to_string(size);
  return text + ", " + last + "}";
}

// The matrices [k x n] that a token meets, or that are stored, and how many of each.
struct Matrices {
  int64_t weights = 0, columns = 0;
  void add(int64_t count, int64_t k, int64_t n) {
    weights += count * k * n;
    columns += count * n;
  }
};

Matrices in_layers(const Shape &s, int64_t routed) {
  const int64_t sparse = s.layers - s.dense;
  Matrices all;
  all.add(s.layers, s.width, s.query_rank);
  all.add(s.layers, s.query_rank > 0 ? s.query_rank : s.width, s.heads * (s.own + s.rotary));
  all.add(s.layers, s.width, s.latent + s.rotary);
  all.add(s.layers, s.latent, s.heads * (s.own + s.value));
  all.add(s.layers, s.heads * s.value, s.width);
  all.add(sparse, s.width, s.routed);
  for (const auto &[count, hidden] : {std::pair{s.dense, s.ffn},
                                      {sparse * routed, s.expert_width},
                                      {s.shared > 0 ? sparse : 0, s.shared * s.expert_width}}) {
    all.add(2 * count, s.width, hidden);
    all.add(count, hidden, s.width);
  }
  return all;
}

// A token meets each weight once in both phases, whichever side of a product it stands on.
int64_t macs_of(const Shape &s, bool decode, int64_t length, int64_t batch) {
  const int64_t scored = decode ? (length + 1) * (2 * s.latent + s.rotary)
                                : length * (length + 1) / 2 * (s.own + s.rotary + s.value);
  return batch * ((decode ? 1 : length) * in_layers(s, s.chosen).weights +
                  s.layers * s.heads * scored + s.width * s.vocabulary);
}

std::string run_of(const support::Folder &folder, const Shape &s, bool decode, int64_t length,
                   int64_t batch) {
  return " --model " + folder.write("config.json", config_of(s)) + " --seq " +
         std::to_string(length) + " --batch " + std::to_string(batch) +
         (decode ? " --phase decode" : "");
}

int64_t count_in(const Json &field) { return static_cast<int64_t>(field.number()); }

// Each column of weights has an int32 scale and bias. The token embeddings have none.
void expect_counts(const Json &summary, const Shape &s, bool decode, int64_t length,
                   int64_t batch) {
  const Matrices stored = in_layers(s, s.routed);
  const int64_t parameters = stored.weights + 2 * s.width * s.vocabulary;
  const int64_t cache = batch * s.layers * (length + decode) * (s.latent + s.rotary);
  EXPECT_EQ(count_in(summary["model_macs"]), macs_of(s, decode, length, batch));
  EXPECT_EQ(count_in(summary["parameters"]), parameters);
  EXPECT_EQ(count_in(summary["weight_bytes"]), parameters + 8 * (stored.columns + s.vocabulary));
  EXPECT_EQ(count_in(summary["kv_cache_bytes"]), cache);
  EXPECT_LE(summary["floor_cycles"]["dram"].number(), summary["cycles"].number());
}

TEST(Latent, TheRealModelHasItsMacsAndBytes) {
  const support::Folder folder;
  for (const bool decode : {false, true}) {
    const int64_t length = decode ? 4096 : 16;
    const Json summary = json_of(words("run model --machine tpu-v5e --backend predict --json" +
                                       run_of(folder, kReal, decode, length, 1)));
    expect_counts(summary, kReal, decode, length, 1);
    EXPECT_NEAR(summary["parameters"].number(), 671e9, 0.1e9);
    if (!decode) continue;
    // A step fetches the weights that it meets and the cache, once each.
    const int64_t met = in_layers(kReal, kReal.chosen).weights + kReal.width * kReal.vocabulary;
    const Json bytes = summary["dram_bytes_by_class"];
    EXPECT_NEAR(static_cast<double>(met), 36.6e9, 0.05e9);
    EXPECT_NEAR(bytes["weights"].number() / static_cast<double>(met), 1.005, 0.005);
    EXPECT_NEAR(bytes["kv_cache"].number() / summary["kv_cache_bytes"].number(), 1, 0.01);
  }
}

TEST(Latent, OddShapesEqualGoldenAndHaveTheirMacsAndBytes) {
  const support::Folder folder;
  for (const Shape &s : {kOdd, kFullQueries}) {
    for (const bool decode : {false, true}) {
      const Json summary =
          simulate(words("model" + run_of(folder, s, decode, 7, 2)), support::kDefault);
      expect_counts(summary, s, decode, 7, 2);
      EXPECT_EQ(summary["saturations"].number(), 0);
    }
  }
  const Json one = simulate(words("layer" + run_of(folder, kOdd, false, 7, 2)), support::k12x14);
  EXPECT_EQ(one["saturations"].number(), 0);
  const std::string layer = "layer --set weight_bits=4" + run_of(folder, kOdd, true, 7, 1);
  const support::Result said = support::systole(words("run " + layer));
  EXPECT_EQ(said.exit_code, 0) << said.err;
  EXPECT_PRED2(support::contains, said.out, "deepseek_v3 is for timing only");
}

// One dense layer with seeded weights, and the float result for all of its tokens.
struct Layer {
  static constexpr int64_t kTokens = 24;
  sy_transformer model{};
  sy_seeded_layer seeded{};
  std::vector<int8_t> cache;
  sy_error error{};

  explicit Layer(const Shape &s) : cache(static_cast<size_t>(kTokens * (s.latent + s.rotary))) {
    const support::Folder folder;
    const std::string path = folder.write("config.json", config_of(s));
    support::check(sy_transformer_read(path.c_str(), &model, &error), error);
    const sy_layer form{&model};
    const sy_pass all{1, kTokens, 0};
    support::check(sy_seed_layer(&form, &all, 1, &seeded, &error), error);
  }
  ~Layer() { sy_arena_free(&seeded.arena); }

  // Golden's result for some tokens. They join the cache.
  std::vector<int32_t> run(int64_t past, int64_t tokens) {
    sy_operator_graph g{{1, tokens, past}, true};
    sy_layer layer{&model};
    layer.cache = sy_cache(&g, model.attention, {kTokens, cache.data()});
    layer.positions = sy_add_positions(&g, &model);
    const sy_value in = sy_reals(&g, "input", tokens, model.width, SY_ROLE_INPUT,
                                 seeded.input + past * model.width);
    const sy_value out = sy_reals(&g, "output", tokens, model.width, SY_ROLE_OUTPUT, nullptr);
    sy_store(&g, sy_add_stage(&g, &layer, SY_STAGE_LAYER, &seeded.parameters, &in), out);
    sy_kernel_graph kernels{};
    sy_values values{};
    support::check(sy_lower(&g, 16, false, &kernels, &error), error);
    support::check(sy_evaluate(&kernels, false, &values, &error), error);
    const auto *kept =
        static_cast<int8_t *>(values.data[sy_first_tensor_of(&kernels, layer.cache)]);
    const auto *rows = static_cast<int32_t *>(values.data[sy_first_tensor_of(&kernels, out)]);
    cache.assign(kept, kept + cache.size());
    std::vector<int32_t> result(rows, rows + tokens * model.width);
    sy_values_free(&values);
    sy_kernel_graph_free(&kernels);
    sy_operator_graph_free(&g);
    return result;
  }
};

// The float reference always expands the latents, so this shows that absorbing is the same sum.
TEST(Latent, BothPhasesFollowTheFloatReference) {
  for (const Shape &s : {kOdd, Shape{128, 4, 0, 96, 32, 16, 40, 1, 1, 8, 2, 1, 0, 8, 8}}) {
    Layer layer(s);
    const int64_t prompt = 8, at = prompt * s.width;
    const float *expected = layer.seeded.output, *bypassed = layer.seeded.bypassed;
    const double prefill = sy_signal_to_noise(expected, bypassed, layer.run(0, prompt).data(), at);
    std::vector<int32_t> rows;
    for (int64_t past = prompt; past < Layer::kTokens; past++) {
      for (const int32_t x : layer.run(past, 1)) rows.push_back(x);
    }
    const double decode = sy_signal_to_noise(expected + at, bypassed + at, rows.data(),
                                             static_cast<int64_t>(rows.size()));
    EXPECT_GT(prefill, 25);
    EXPECT_GT(decode, 25);
  }
}

TEST(Latent, WhatNeedsItsValuesOrOtherShapesIsRefused) {
  const support::Folder folder;
  const std::string path = folder.write("config.json", config_of(kOdd));
  const std::string cause = "deepseek_v3 is for timing only";
  expect_refusal({"run", "checkpoint", folder.path(), "--tokens", "1,2"}, cause);
  expect_refusal({"score", folder.path(), folder.write("tokens.txt", "1,2")}, cause);
  expect_refusal({"run", "tiles", "--model", path}, "latent attention of deepseek_v3");
  for (const std::string key : {"moe_layer_freq", "num_key_value_heads", "partial_rotary_factor"}) {
    folder.write("config.json",
                 config_of(kFullQueries, '"' + key + (key[0] == 'n' ? "\": 1" : "\": 2")));
    expect_refusal({"run", "model", "--model", path}, '"' + key + "\" is");
  }
}

}  // namespace
