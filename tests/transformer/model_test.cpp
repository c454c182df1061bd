// The `model` workload, against counts made from the shapes alone.
#include <algorithm>
#include <tuple>

#include "tests/transformer/command.h"
#include "tests/transformer/small_models.h"

namespace {

using support::words;

Json predict(const std::string &options) {
  return json_of(words("run " + options + " --backend predict --json"));
}

// Names a small model's file, which begins with `members`.
std::string option_for(const support::Folder &folder, const std::string &name,
                       const std::string &members = "") {
  return " --model " + folder.write("config.json", "{" + members + kSmallModels.at(name).substr(1));
}

// The pairs of a query and a key among the new tokens of a causal sequence.
double pairs(int past, int tokens, int window) {
  double count = 0;
  for (int i = past; i < past + tokens; i++) count += std::min(i + 1, window);
  return count;
}

TEST(Model, EveryFamilyEqualsGoldenInThePredictedCycles) {
  const support::Folder folder;
  int turn = 0;
  for (const auto &[name, config] : kSmallModels) {
    SCOPED_TRACE(name);
    const std::string path = folder.write("config.json", config);
    const bool decode = turn++ % 2 == 1 && name != "roberta" && name != "vit";
    const std::string options = "model --layers 1 --batch 2 --model " + path +
                                (name == "vit" ? "" : " --seq 9") +
                                (decode ? " --phase decode" : "");
    const Json measured = simulate(words(options), support::kDefault);
    const Json predicted = predict(options);
    EXPECT_EQ(measured["model_macs"].number(), predicted["model_macs"].number());
    EXPECT_EQ(measured["saturations"].number(), 0);
    if (support::contains(config, "experts")) {
      EXPECT_EQ(measured["routing"].text(), "router");
      EXPECT_EQ(predicted["routing"].text(), "seeded");
    } else {
      EXPECT_EQ(measured["cycles"].number(), predicted["cycles"].number());
    }
  }
}

TEST(Model, CountsEveryLayerAndTheHeadOfEachLastToken) {
  const Json summary = predict("model --model tiny-llama --layers 3 --seq 10 --batch 4");
  const double layer = 2 * 64 * 64 + 2 * 64 * 32 + 3 * 64 * 176;
  EXPECT_EQ(summary["model_macs"].number(),
            4 * (3 * (10 * layer + 2 * 64 * pairs(0, 10, 10)) + 64 * 256));
  EXPECT_EQ(summary["parameters"].number(), 3 * layer + 2 * 64 * 256);
  EXPECT_EQ(summary["kv_cache_bytes"].number(), 4 * 3 * 10 * 2 * (2 * 16 + 4));
  EXPECT_EQ(summary["latency_seconds"].number(), summary["seconds"].number());
  EXPECT_NEAR(summary["tokens_per_second"].number() * summary["seconds"].number(), 40, 1e-9);
}

// The published counts include the norms, which are 4e-5 of them.
TEST(Model, HasThePublishedNumberOfWeights) {
  for (const auto &[name, count] : {std::pair<std::string, double>{"llama3-8b", 8030261248},
                                    {"llama2-70b", 68976648192},
                                    {"mixtral-8x7b", 46702792704}}) {
    const Json summary = predict("model --phase decode --seq 1 --machine tpu-v5e --model " + name);
    EXPECT_NEAR(summary["parameters"].number() / count, 1, 5e-5) << name;
    EXPECT_NEAR(summary["weight_bytes"].number() / count, 1, 0.01) << name;
  }
}

TEST(Model, AWindowBoundsTheWorkAndTheCache) {
  const support::Folder folder;
  const std::string gemma =
      "model --model " + folder.write("config.json", kSmallModels.at("gemma2"));
  const double layer = 32 * (2 * 48 + 2 * 24 + 3 * 48), head = 32 * 40;
  const Json prefill = predict(gemma + " --seq 700 --machine tpu-v5e");
  EXPECT_EQ(prefill["model_macs"].number(),
            2 * 700 * layer + 2 * 48 * (pairs(0, 700, 6) + pairs(0, 700, 700)) + head);
  EXPECT_EQ(prefill["kv_cache_bytes"].number(), (6 + 700) * 2 * (2 * 12 + 4));
  const std::string decode = gemma + " --layers 1 --phase decode --seq ";
  const Json far = predict(decode + "5000");
  EXPECT_EQ(far["model_macs"].number(), layer + 2 * 48 * 6 + head);
  EXPECT_NEAR(far["cycles"].number() / predict(decode + "50")["cycles"].number(), 1, 0.02);
  EXPECT_LE(far["floor_cycles"]["dram"].number(), far["cycles"].number());
}

// A band has the keys that any of its queries sees. On a slow DRAM, scores are computed again
// rather than spilled.
TEST(Model, TheCheckOfMacsFollowsTheBands) {
  const support::Folder folder;
  const auto scores = [&](const std::string &window, const sy_machine &machine, int tokens) {
    const std::string config = folder.write("config.json", R"({"model_type": "mistral",
      "hidden_size": 8, "num_attention_heads": 1, "num_key_value_heads": 1, "intermediate_size": 8,
      "sliding_window": )" + window + "}");
    const Json run =
        simulate({"layer", "--model", config, "--seq", std::to_string(tokens)}, machine);
    std::map<std::string, double> macs;
    for (size_t i = 0; i < run["ops"].size(); i++)
      macs[run["ops"][i]["name"].text()] = run["ops"][i]["macs"].number();
    return std::pair(macs["scores"], macs["softmax"]);
  };
  sy_machine slow = support::k3x5;
  slow.dram = {1, 2, 20};
  EXPECT_EQ(scores("5", support::k3x5, 17), std::pair(816.0, 0.0));
  EXPECT_EQ(scores("5", support::kDefault, 64), std::pair(7552.0, 0.0));
  EXPECT_EQ(scores("null", slow, 40), std::pair(8000.0, 7680.0));
}

// Every second head starts in the middle of a byte of weights.
TEST(Model, Int4WeightsTakeHeadsOfAnOddWidth) {
  const support::Folder folder;
  sy_machine machine = support::k3x5;
  machine.weight_bits = 4;
  for (const char *config :
       {R"({"model_type": "t5", "d_model": 8, "num_heads": 5, "d_kv": 3, "d_ff": 8})",
        R"({"model_type": "deepseek_v3", "hidden_size": 8, "num_attention_heads": 3,
            "intermediate_size": 8, "num_hidden_layers": 1, "qk_nope_head_dim": 3, "v_head_dim": 5,
            "qk_rope_head_dim": 2, "kv_lora_rank": 4, "q_lora_rank": 4})"}) {
    SCOPED_TRACE(config);
    simulate({"layer", "--model", folder.write("config.json", config), "--seq", "20"}, machine);
  }
}

TEST(Model, OnlyTheChosenExpertsAreFetched) {
  const Json one =
      simulate(words("layer --model tiny-mixtral --phase decode --seq 1"), support::kDefault);
  EXPECT_EQ(one["active_experts"].number(), 2);
  const double weights = 2 * 64 * 64 + 2 * 64 * 32 + 64 * 8 + 2 * 3 * 64 * 176;
  EXPECT_EQ(one["model_macs"].number(), weights + 2 * 2 * 64);
  EXPECT_NEAR(one["dram_bytes_by_class"]["weights"].number(), 1.15 * weights, 0.15 * weights);
  // Each of three tokens misses an expert with a chance of 3/4.
  const Json drawn = predict("model --model tiny-mixtral --phase decode --batch 3 --layers 170");
  EXPECT_NEAR(drawn["active_experts"].number(), 8 * (1 - 27.0 / 64), 0.2);
}

TEST(Model, TheSourceIsProjectedOnlyInThePrefill) {
  const support::Folder folder;
  const std::string t5 = "model --layers 1 --source 20 --seq 5 --model " +
                         folder.write("config.json", kSmallModels.at("t5"));
  const double projection = 32 * 24, network = 3 * 32 * 48, head = 32 * 40;
  const double encoder = 20 * (4 * projection + network + 2 * 20 * 24);
  const double token = 6 * projection + network + 2 * 20 * 24;
  EXPECT_EQ(predict(t5)["model_macs"].number(),
            encoder + 20 * 2 * projection + 5 * token + 2 * 24 * pairs(0, 5, 5) + head);
  EXPECT_EQ(predict(t5 + " --phase decode")["model_macs"].number(), token + 2 * 24 * 6 + head);
}

TEST(Model, ARateCountsTheSourceWhereTheEncoderRuns) {
  const support::Folder folder;
  const auto tokens = [&](const std::string &name, const std::string &options) {
    const Json summary = predict(options + " --batch 2 --seq 3" + option_for(folder, name));
    return summary["tokens_per_second"].number() * summary["latency_seconds"].number();
  };
  EXPECT_NEAR(tokens("t5", "model --source 20"), 2 * (20 + 3), 1e-9);
  EXPECT_NEAR(tokens("whisper", "model"), 2 * (23 + 3), 1e-9);
  EXPECT_NEAR(tokens("t5", "model --source 20 --phase decode"), 2, 1e-9);
  EXPECT_NEAR(tokens("t5", "layer --source 20"), 2 * 3, 1e-9);
}

std::string printed(const std::string &options) {
  const support::Result result = support::systole(words("run model --backend predict " + options));
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return result.out;
}

TEST(Model, WarnsOfAHeadThatDidNotRun) {
  const support::Folder folder;
  for (const auto &[type, name, warns] : {std::tuple{"llama", "LlamaForCausalLM", false},
                                          {"llama", "LlamaForSequenceClassification", true},
                                          {"gpt2", "GPT2LMHeadModel", false},
                                          {"gpt2", "GPT2DoubleHeadsModel", true},
                                          {"mistral", "MistralModel", true},
                                          {"bert", "BertModel", false},
                                          {"bert", "BertForMaskedLM", true},
                                          {"roberta", "RobertaModel", false}}) {
    const std::string config = small_model(
        type, R"("num_key_value_heads": 4, "architectures": [")" + std::string(name) + "\"]");
    const std::string out = printed("--json --seq 1 --model " + folder.write("c.json", config));
    EXPECT_EQ(support::contains(out, "names " + std::string(name) + ", but"), warns) << name;
  }
}

TEST(Model, WarnsOfAContextWithoutPositions) {
  const support::Folder folder;
  const std::string options =
      "--json" + option_for(folder, "roberta", R"("max_position_embeddings": 10,)") + " --seq ";
  EXPECT_FALSE(support::contains(printed(options + "8"), "longer than"));
  EXPECT_PRED2(support::contains, printed(options + "9"), "9 tokens is longer than the 8");
  expect_refusal(words("run model" + option_for(folder, "roberta", R"("pad_token_id": 511,)")),
                 "must exceed it by 2");
}

TEST(Model, Fp8IsTimedAsInt8) {
  const support::Folder folder;
  const std::string fp8 = R"("quantization_config": {"quant_method": "fp8"},)";
  for (const char *name : {"qwen3", "mixtral"}) {
    const Json plain = predict("model --seq 2" + option_for(folder, name));
    const Json stored = predict("model --seq 2" + option_for(folder, name, fp8));
    EXPECT_EQ(stored["cycles"].number(), plain["cycles"].number());
    EXPECT_EQ(stored["weight_bytes"].number(), plain["weight_bytes"].number());
  }
}

TEST(Model, WhatCannotRunIsRefused) {
  const support::Folder folder;
  const auto config = [&](const std::string &name, const std::string &member = "") {
    return option_for(folder, name, member);
  };
  expect_refusal(words("run model --model meta-llama/Llama-3.1-8B"), "download its config.json");
  expect_refusal(words("run model --model absent/config.json"), "No such file");
  const std::string awq = R"("quantization_config": {"quant_method": "awq", "skip": ")";
  expect_refusal(words("run model" + config("qwen3", awq + std::string(200, 'x') + "\"},")),
                 "xx..., which is not supported. To time the model's shape, remove the key");
  expect_refusal(
      words("run model" + config("qwen3", R"("architectures": ["Qwen3ForRewardModel"],)")),
      "may be the base model, or end in ForCausalLM");
  expect_refusal(words("run model --model llama2-70b"), "--max-memory");
  expect_refusal(words("run model --model llama3-8b --set weights=sram --backend predict"),
                 "in its SRAM");
  expect_refusal(words("run model --source 5"), "--source is for a model with an encoder");
  expect_refusal(words("run model --seq 9" + config("vit")), "always 10 tokens long");
  expect_refusal(words("run tiles" + config("t5")), "tiles has no cross-attention");
  expect_refusal(words("run tiles" + config("mistral")), "tiles has no attention within a window");
  expect_refusal(
      words("run model" + config("qwen3", R"("architectures": ["Qwen3ForTokenClassification"],)")),
      R"("architectures" is)");
  expect_refusal(words("run model" + config("qwen3", R"("attn_logit_softcapping": 5,)")),
                 "softcapping");
  expect_refusal(words("run model" + config("qwen3", R"("layer_types": ["full_attention"],)")),
                 "each layer");
  expect_refusal(words("run model" + config("mixtral", R"("num_experts_per_tok": 5,)")),
                 "more than the number");
}

}  // namespace
