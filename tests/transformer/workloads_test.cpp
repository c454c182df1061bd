// `tiles` and `layer` on the RTL, and the descriptions that they take.
#include <map>
#include <regex>

#include "tests/transformer/command.h"
#include "tests/transformer/small_models.h"

extern "C" {
#include "harness/models/transformer/transformer.h"
}

namespace {

using support::words;

std::map<std::string, double> macs_by_op(const Json &summary) {
  std::map<std::string, double> macs;
  for (const Json &op : summary["ops"].items()) macs[op["name"].text()] = op["macs"].number();
  return macs;
}

// `tiny` is 64 wide, with a feed-forward network of 256.
constexpr double kAttentionWeights = 4 * 64 * 64, kFfnWeights = 2 * 64 * 256;

TEST(Tiles, CountEveryMatmul) {
  const Json prefill = simulate(words("tiles --seq 17 --batch 2"), support::k12x14);
  const double macs = 2 * (17 * (kAttentionWeights + kFfnWeights) + 2 * 17 * 17 * 64);
  EXPECT_EQ(prefill["macs"].number(), macs);
  EXPECT_EQ(prefill["model_macs"].number(), macs);
  EXPECT_LT(prefill["saturations"].number(), 100);

  const Json decode =
      simulate(words("tiles --model tiny-llama --phase decode --seq 17 --batch 3"), support::k3x5);
  const std::map<std::string, double> expected = {
      {"query", 3 * 64 * 64},  {"key", 3 * 64 * 32},     {"value", 3 * 64 * 32},
      {"scores", 3 * 18 * 64}, {"context", 3 * 18 * 64}, {"output", 3 * 64 * 64},
      {"gate", 3 * 64 * 176},  {"up", 3 * 64 * 176},     {"down", 3 * 64 * 176}};
  EXPECT_EQ(macs_by_op(decode), expected);
}

TEST(Tiles, ABucketAddsWorkThatTheModelDoesNotNeed) {
  for (const std::string phase : {"prefill", "decode"}) {
    const std::string tiles = "tiles --phase " + phase + " --seq ";
    const Json padded = simulate(words(tiles + "5 --bucket 16"), support::kDefault);
    const Json full = simulate(words(tiles + (phase == "decode" ? "15" : "16")), support::kDefault);
    const Json exact = simulate(words(tiles + "5"), support::kDefault);
    EXPECT_EQ(padded["cycles"].number(), full["cycles"].number());
    EXPECT_EQ(padded["model_macs"].number(), exact["macs"].number());
    EXPECT_LT(padded["model_utilization"].number(), padded["utilization"].number());
  }
}

TEST(Tiles, OnlyTheExpertsWithTokensAreFetched) {
  const Json one =
      simulate(words("tiles --phase decode --seq 1 --experts 8 --top-k 3"), support::kDefault);
  EXPECT_EQ(one["active_experts"].number(), 3);
  EXPECT_EQ(macs_by_op(one)["router"], 64 * 8);
  EXPECT_EQ(macs_by_op(one)["up"], 3 * 64 * 256);
  const double weights = kAttentionWeights + 3 * kFfnWeights;
  EXPECT_NEAR(one["dram_bytes_by_class"]["weights"].number(), 1.1 * weights, 0.1 * weights);

  const Json many = simulate(words("tiles --seq 32 --experts 4 --top-k 2"), support::kDefault);
  EXPECT_EQ(many["rows_per_expert"].number(), 16);
}

TEST(Layer, IsBitExactInBothPhases) {
  const struct {
    const char *options;
    sy_machine machine;
  } cases[] = {
      {"--model tiny --seq 1 --batch 8", support::k12x14},
      {"--model tiny --seq 129", support::k16x16},
      {"--model tiny --phase decode --seq 17 --batch 2", support::k2x2},
      {"--model tiny-bert --seq 17 --batch 3 --probability-bits 16", support::k8x8},
      {"--model tiny --phase decode --seq 1 --batch 5", support::k12x14},
      {"--model tiny-llama --seq 40", support::k3x5},  // one head's scores exceed the SRAM
      {"--model tiny-llama --seq 17 --batch 2 --probability-bits 16", support::k12x14},
      {"--model tiny-llama --phase decode --seq 129 --batch 8", support::k8x8},
  };
  for (const auto &c : cases) {
    SCOPED_TRACE(c.options);
    EXPECT_GE(simulate(words(std::string("layer ") + c.options), c.machine)["snr_db"].number(), 20);
  }
}

TEST(Layer, ABatchSharesWeightsButNotCaches) {
  const std::string decode = "layer --phase decode --seq 31 --batch ";
  const Json one = simulate(words(decode + "1"), support::kDefault)["dram_bytes_by_class"];
  const Json summary = simulate(words(decode + "4"), support::kDefault);
  const Json four = summary["dram_bytes_by_class"];
  EXPECT_NEAR(four["weights"].number() / one["weights"].number(), 1, 0.05);
  EXPECT_GE(one["kv_cache"].number(), 32 * (2 * 64 + 4 * 4));
  EXPECT_NEAR(four["kv_cache"].number() / one["kv_cache"].number(), 4, 0.2);
  EXPECT_EQ(summary["latency_seconds"].number(), summary["seconds"].number());
  EXPECT_NEAR(summary["tokens_per_second"].number() * summary["seconds"].number(), 4, 1e-9);
}

TEST(Layer, ASlowOneHasReadableFigures) {
  const support::Result result =
      support::systole(words("run layer --seq 1 --set clock_mhz=0.001 --backend predict"));
  EXPECT_TRUE(std::regex_search(result.out, std::regex(R"( s, which is 0\.0*[1-9]\d\d tokens)")))
      << result.out;
}

TEST(Layer, ASecondPassIsNotTheModelsWork) {
  const std::string layer = "layer --model tiny-bert --seq 16 --probability-bits ";
  const Json one = simulate(words(layer + "8"), support::kDefault);
  const Json two = simulate(words(layer + "16"), support::kDefault);
  EXPECT_EQ(one["model_macs"].number(), one["macs"].number());
  EXPECT_EQ(two["model_macs"].number(), one["macs"].number());
  EXPECT_EQ(two["macs"].number(), one["macs"].number() + 16 * 16 * 64);
}

TEST(Layer, Int4WeightsHalveTheirTraffic) {
  sy_machine narrow = support::kDefault;
  narrow.weight_bits = 4;
  for (const std::string workload : {"tiles", "layer"}) {
    const support::Words run = words(workload + " --phase decode --seq 3");
    const double saved =
        simulate(run, support::kDefault)["dram_bytes_by_class"]["weights"].number() -
        simulate(run, narrow)["dram_bytes_by_class"]["weights"].number();
    EXPECT_NEAR(saved, (kAttentionWeights + kFfnWeights) / 2, 512);
  }
}

TEST(Options, BadOnesAreRefused) {
  expect_refusal(words("run tiles --model gpt3"),
                 "neither a config.json nor a built-in model: tiny");
  expect_refusal(words("run tiles --experts 2 --top-k 3"), "--top-k 3 is more than --experts 2");
  expect_refusal(words("run tiles --seq 200000 --bucket 160000"), "--bucket pads");
  expect_refusal(words("run layer --batch 65536"), "--batch may be at most 16384");
  expect_refusal(words("run layer --model llama2-7b --seq 1 --max-memory 800M"), "--max-memory");
}

TEST(Options, DumpGraphPrintsBothLevels) {
  const support::Folder folder;
  const support::Result run =
      support::systole({"run", "layer", "--model", "tiny-llama", "--seq", "8", "--backend",
                        "predict", "--dump-graph", "--out", folder / "out"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const std::string text = support::read_file(folder / "out/graph.txt");
  for (const char *line : {"%5 = norm(%1) [8 x 64] rms epsilon=1e-05  # attention_norm\n",
                           "%12 = attention(%8, %10, %11, %3) [8 x 64] heads=4 kv_heads=2 causal",
                           ": scores [8 x 8] in0=a*w^T valid=1+1*row reduce=max(r0)\n"}) {
    EXPECT_PRED2(support::contains, text, line);
  }
}

TEST(Options, AnEncoderHasNoDecode) {
  for (const std::string workload : {"tiles", "layer"}) {
    expect_refusal(words("run " + workload + " --model tiny-bert --phase decode"),
                   "tiny-bert is an encoder");
  }
  const support::Result demo = support::systole(words("demo --model tiny-bert --backend predict"));
  EXPECT_EQ(demo.exit_code, 0) << demo.err;
  EXPECT_PRED2(support::contains, demo.out, "layer tiny-bert prefill");
  EXPECT_FALSE(support::contains(demo.out, "decode"));
}

const std::string kLlama = R"({"model_type": "llama", "hidden_size": 576, "num_hidden_layers": 30,
  "intermediate_size": 1536, "num_attention_heads": 9, "num_key_value_heads": 3,
  "vocab_size": 49152, "max_position_embeddings": 8192, "rope_scaling": null})";
const std::string kGpt2 = R"({"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_layer": 12,
  "n_inner": null, "vocab_size": 50257, "n_positions": 1024, "activation_function": "gelu_new"})";
const std::string kBert = R"({"model_type": "bert", "hidden_size": 768, "num_hidden_layers": 12,
  "intermediate_size": 3072, "num_attention_heads": 12, "vocab_size": 30522,
  "max_position_embeddings": 512})";

std::string edited(std::string config, const std::string &from, const std::string &to) {
  return config.replace(config.find(from), from.size(), to);
}

std::string with(const std::string &config, const std::string &member) {
  return edited(config, "{", "{" + member + ", ");
}

std::vector<int64_t> sizes_of(const sy_transformer &s) {
  return {s.width,     s.attention.heads, s.attention.kv_heads, s.attention.head_width,
          s.ffn_width, s.activation,      s.attention.causal,   s.norm.rms};
}

TEST(Config, GivesTheBuiltInShapes) {
  const support::Folder folder;
  for (const auto &[name, config] : std::map<std::string, std::string>{
           {"smollm2-135m", kLlama}, {"gpt2", kGpt2}, {"bert-base", "\xef\xbb\xbf" + kBert}}) {
    EXPECT_EQ(sizes_of(built_in_model(folder.write("config.json", config))),
              sizes_of(built_in_model(name)));
    EXPECT_EQ(sizes_of(built_in_model(folder.path())), sizes_of(built_in_model(name)));
  }
  const std::string nested = R"("head_dim": 128, "rope_parameters":
    {"rope_type": "linear", "rope_theta": 5e5, "factor": 4})";
  const sy_transformer shape = built_in_model(folder.write("config.json", with(kLlama, nested)));
  EXPECT_EQ(shape.attention.head_width, 128);
  EXPECT_EQ(shape.rope.base, 5e5);
  EXPECT_EQ(shape.rope.stretch, 4);
}

TEST(Config, NeedsOnlyTheSizesOfOneLayer) {
  const support::Folder folder;
  const std::string config = R"({"model_type": "gpt2", "n_embd": 64, "n_head": 4})";
  EXPECT_EQ(sizes_of(built_in_model(folder.write("config.json", config))),
            sizes_of(built_in_model("tiny")));
}

TEST(Config, WhatChangesNothingIsIgnored) {
  const support::Folder folder;
  for (const std::string &member : {
           std::string(R"("a\u0000": "\u0000", "b\\u0000": "\" NaN \\", "c": 1e999)"),
           std::string(R"("limits": [Infinity, -Infinity, NaN, -9223372036854775809])"),
           R"("model_max_length": 1000000000000000019884624838656, "more": )" +
               std::string(400, '9'),
           std::string(R"("is_causal": true, "quantization_config": null, "pruned_heads": {})"),
           std::string(R"("auto_map": {"AutoTokenizer": ["a.B", null]}, "num_local_experts": 1)"),
           std::string(R"("alibi": false, "logit_scale": 1.0, "rope_interleaved": false)"),
       }) {
    EXPECT_EQ(sizes_of(built_in_model(folder.write("config.json", with(kLlama, member)))),
              sizes_of(built_in_model("smollm2-135m")));
  }
}

TEST(Config, AWindowIsRefusedOnlyWhereItWouldHideAToken) {
  const support::Folder folder;
  const auto run = [&](const std::string &member, const std::string &options) {
    const std::string config = R"({"model_type": "gpt2", "n_embd": 16, "n_head": 2})";
    return support::join({"run", "layer", "--backend", "predict", "--json", "--model",
                          folder.write("config.json", with(config, member))},
                         words(options));
  };
  const double cycles = json_of(run(R"("a": 0)", "--seq 9"))["cycles"].number();
  for (const char *member : {
           R"("sliding_window": 9)",
           R"("sliding_window": null)",
           R"("sliding_window": -1)",
           R"("sliding_window": Infinity)",
           R"("sliding_window": 1000000000000000019884624838656)",
           R"("sliding_window": 8, "use_sliding_window": false)",
           R"("sliding_window": 8, "layer_types": ["full_attention"])",
       }) {
    EXPECT_EQ(json_of(run(member, "--seq 9"))["cycles"].number(), cycles) << member;
  }
  const std::string cause = R"(9 tokens are more than the model's "sliding_window" of 8)";
  expect_refusal(run(R"("sliding_window": 8)", "--seq 9"), cause);
  expect_refusal(run(R"("sliding_window": 8)", "--seq 8 --phase decode"), cause);
  expect_refusal(
      run(R"("sliding_window": 8, "layer_types": ["full_attention", "sliding_attention"])",
          "--seq 9"),
      cause);
  expect_refusal(run(R"("sliding_window": 99, "attention_chunk_size": 8)", "--seq 9"),
                 R"("attention_chunk_size" of 8)");
}

TEST(Config, WhatIsNotSupportedIsRefusedByName) {
  const std::pair<std::string, std::string> cases[] = {
      {edited(kLlama, "llama", "mamba"), R"("model_type" is "mamba")"},
      {edited(kLlama, "null", R"({"type": "dynamic"})"), R"("type" is "dynamic")"},
      {edited(kLlama, "null", R"({"type": "linear"})"), R"("factor" is missing)"},
      {with(kLlama, R"("partial_rotary_factor": 0.5)"), R"("partial_rotary_factor" is 0.5)"},
      {with(kLlama, R"("head_dim": 7)"), "RoPE needs an even width"},
      {with(kLlama, R"("rms_norm_eps": 1)"), R"("rms_norm_eps" is 1)"},
      {edited(kLlama, ": 3,", ": 2,"), R"("num_key_value_heads" is 2, which does not divide)"},
      {edited(kLlama, "576", "577"), R"("num_attention_heads" is 9, which does not divide)"},
      {edited(kLlama, "576", R"("576")"), "must be a whole number from 1 to 65536"},
      {edited(kLlama, "576", "-576"), "must be a whole number"},
      {edited(kGpt2, "gelu_new", "relu2"), R"("activation_function" is "relu2")"},
      {edited(kGpt2, "n_embd", "width"), R"("n_embd" is missing)"},
      {with(kGpt2, R"("scale_attn_by_inverse_layer_idx": true)"), "layer_idx\" is true"},
      {with(kGpt2, R"("n_head": 6)"), "duplicate"},
      {with(kBert, R"("position_embedding_type": "relative_key")"), "relative_key"},
      {with(kBert, R"("is_decoder": true)"), R"("is_decoder" is true)"},
      {with(kBert, R"("is_causal": true)"), R"("is_causal" is true)"},
      {with(kLlama, R"("is_causal": false)"), R"("is_causal" is false)"},
      {with(kGpt2, R"("add_cross_attention": true)"), R"("add_cross_attention" is true)"},
      {with(kGpt2, R"("quantization_config": {"bits": 4})"), R"("quantization_config" is {)"},
      {with(kBert, R"("auto_map": {"AutoModel": "a.B"})"), R"("auto_map" is {)"},
      {with(kLlama, R"("num_local_experts": 8)"), R"("num_local_experts" is 8)"},
      {with(kGpt2, R"("n_routed_experts": 4)"), R"("n_routed_experts" is 4)"},
      {with(kLlama, R"("per_layer_config": {"0": {"head_dim": 8}})"), R"("per_layer_config" is)"},
      {with(kLlama, R"("layer_types": ["linear_attention"])"), R"("layer_types" is)"},
      {with(kLlama, R"("final_logit_softcapping": 30.0)"), R"("final_logit_softcapping" is 30)"},
      {with(kLlama, R"("residual_multiplier": 0.25)"), R"("residual_multiplier" is 0.25)"},
      {with(kLlama, R"("rope_parameters": {"full_attention": {"rope_theta": 9}})"),
       "each type of layer"},
      {with(kLlama, R"("sliding_window": [4, 8])"), R"("sliding_window" is [4, 8])"},
      {with(kLlama, R"("rope_theta": Infinity)"), R"("rope_theta" is "Infinity")"},
      {with(kLlama, R"("rms_norm_eps": NaN)"), R"("rms_norm_eps" is "NaN")"},
      {edited(kLlama, "576", "18446744073709552192"), "must be a whole number"},  // 2^64 + 576
      {edited(kLlama, "llama", R"(llama\u0000x)"), R"("model_type" is)"},
      {kBert.substr(0, 90), "config.json:2: not valid JSON"},
      {"[]", "expected a JSON object"},
  };
  const support::Folder folder;
  for (const auto &[config, cause] : cases) {
    expect_refusal({"run", "layer", "--model", folder.write("config.json", config)}, cause);
  }
}

}  // namespace
