// `checkpoint` and `score`, on tiny folders that the tests write.
#include <algorithm>
#include <cstdio>
#include <functional>

#include "tests/transformer/command.h"
#include "tests/transformer/tiny_checkpoint.h"

namespace {

using Reals = std::vector<double>;
using support::Folder;
using support::join;
using support::words;

const std::string kPrompt = "3,39,0,17,17,8,25";

// The logits after the tokens, or their embedding.
Reals score(const Folder &folder, const std::string &tokens, const std::string &options = "") {
  const std::string file = folder.write("tokens.txt", tokens);
  const Json result =
      json_of(join({"score", folder.path(), file, "--logits"}, words(options)))["sequences"]
          .items()[0];
  return result[result.has("logits") ? "logits" : "embedding"].numbers();
}

support::Words checkpoint(const Folder &folder, const std::string &options) {
  return join({"checkpoint", folder.path()}, words(options));
}

TEST(Checkpoint, TheFloatReferenceMatchesTransformers) {
  const Json theirs(
      support::read_file(support::root() + "/tests/transformer/from_transformers.json"));
  for (const auto &[name, model] : tiny_checkpoints()) {
    SCOPED_TRACE(name);
    const Reals expected = theirs[name.c_str()].numbers();
    ASSERT_EQ(expected.size(), 5u);
    const Folder folder;
    model.write(folder);
    const Reals exact = score(folder, kPrompt, "--arithmetic float");
    const Reals integer = score(folder, kPrompt);
    for (size_t i = 0; i < expected.size(); i++) EXPECT_NEAR(exact[i], expected[i], 1e-5);
    for (size_t i = 0; i < exact.size(); i++) EXPECT_NEAR(integer[i], exact[i], 0.125);
  }
}

TEST(Checkpoint, LogProbabilitiesFollowFromTheLogits) {
  const Folder folder;
  tiny_gpt2().write(folder);
  const Reals logits = score(folder, "3,39");
  double sum = 0;
  for (double logit : logits) sum += std::exp(logit);
  const std::string file = folder.write("two.txt", "5\r\n\r\n[3, 39, 7]\r\n");
  const auto results = json_of({"score", folder.path(), file})["sequences"].items();
  ASSERT_EQ(results.size(), 2u);
  EXPECT_EQ(results[0]["log_probabilities"].numbers(), Reals());
  EXPECT_NEAR(results[1]["log_probabilities"].numbers().at(1), logits[7] - std::log(sum), 1e-5);
}

TEST(Checkpoint, TokenFilesReadAsPeopleSaveThem) {
  const Folder folder;
  tiny_gpt2().write(folder);
  const Reals clean = score(folder, "3,39,0", "--arithmetic float");
  for (const char *text : {"3;39;0", R"("3","39","0")", ",,,\n3,39,0,,", "# ids\n3.0 39.0 0.0",
                           "3.000000000000000000e+00 3.900000000000000000e+01 0E+00"}) {
    EXPECT_EQ(score(folder, text, "--arithmetic float"), clean) << text;
  }
  const std::pair<std::string, std::string> bad[] = {
      {"3.5", "'3.5' is not"},        {"3,0;39,0", "'3,0' is not"},
      {R"("1,034")", "'\"1' is not"}, {"0x10", "'0x10' is not"},
      {"#N/A,3", "'#N/A' is not"},    {"1e999", "token 1e999 is outside"},
      {"3;;4", "a semicolon has"},    {"nan", "'nan' is not"}};
  for (const auto &[text, cause] : bad) {
    expect_refusal({"score", folder.path(), folder.write("t.txt", text)}, cause);
  }
}

TEST(Checkpoint, TypesShardsAndPrefixesChangeNothing) {
  const Folder plain, half, brain;
  tiny_gpt2().write(plain);
  tiny_gpt2("transformer.").write(half, "F16", 3);
  tiny_gpt2().write(brain, "BF16", 2);
  EXPECT_EQ(score(half, kPrompt), score(plain, kPrompt));
  EXPECT_EQ(score(brain, kPrompt), score(plain, kPrompt));

  TinyCheckpoint early = tiny_bert();
  early.tensors.clear();
  for (const auto &[name, tensor] : tiny_bert().tensors) {
    const size_t at = name.find("LayerNorm.");
    const std::string greek = name.back() == 't' ? "LayerNorm.gamma" : "LayerNorm.beta";
    early.tensors["bert." + (at == std::string::npos ? name : name.substr(0, at) + greek)] = tensor;
  }
  const Folder old, recent;
  early.write(old);
  tiny_bert().write(recent);
  EXPECT_EQ(score(old, kPrompt), score(recent, kPrompt));
}

// `score` has no KV cache, so this also checks the cache that goes from graph to graph.
TEST(Checkpoint, TheChipWritesTheLikeliestTokens) {
  for (const TinyCheckpoint &model : {tiny_gpt2(), tiny_llama()}) {
    const Folder folder;
    model.write(folder);
    const std::string options = "--tokens " + kPrompt + " --generate 18";  // the whole context
    const Json summary = simulate(checkpoint(folder, options), support::k12x14);
    const Reals written = summary["tokens"].numbers();
    ASSERT_EQ(written.size(), 18u);
    std::string tokens = kPrompt;
    for (double token : written) {
      const Reals logits = score(folder, tokens);
      EXPECT_EQ(token, std::max_element(logits.begin(), logits.end()) - logits.begin());
      tokens += "," + std::to_string(static_cast<int>(token));
    }
    const Json prefill = summary["prefill"], decode = summary["decode"];
    EXPECT_EQ(prefill["tokens"].number(), 7);
    EXPECT_EQ(decode["tokens"].number(), 17);
    EXPECT_EQ(prefill["cycles"].number() + decode["cycles"].number(), summary["cycles"].number());

    const std::string stop = " --stop " + std::to_string(static_cast<int>(written[2]));
    EXPECT_EQ(simulate(checkpoint(folder, options + stop), support::k12x14)["tokens"].numbers(),
              Reals(written.begin(), std::find(written.begin(), written.end(), written[2]) + 1));
  }
}

// The largest difference from the float reference.
double error_of(const Folder &folder, const std::string &tokens, const std::string &options) {
  const Reals exact = score(folder, tokens, "--arithmetic float");
  const Reals integer = score(folder, tokens, options);
  double worst = 0;
  for (size_t i = 0; i < exact.size(); i++)
    worst = std::max(worst, std::abs(integer[i] - exact[i]));
  return worst;
}

// A lone token attends only to itself, which leaves out Q and K, since they keep one byte.
TEST(Checkpoint, SecondBytesRemoveNearlyAllError) {
  for (const TinyCheckpoint &model : {tiny_gpt2(), tiny_llama(), tiny_bert()}) {
    const Folder folder;
    model.write(folder);
    EXPECT_EQ(score(folder, kPrompt), score(folder, kPrompt, "--operand-bits 8"));
    EXPECT_LT(error_of(folder, "3", "--operand-bits 16"), error_of(folder, "3", "") / 16);
    expect_refusal({"score", folder.path(), folder.path() + "/tokens.txt", "--operand-bits", "16",
                    "--arithmetic", "int4"},
                   "not for int4 weights");
  }
}

// One layer in each stack. Its last linear is multiplied by `size`, so epsilon counts only before
// it.
TinyCheckpoint tiny_t5(float size) {
  TinyCheckpoint c;
  c.config = R"({"model_type": "t5", "d_model": 16, "num_heads": 2, "d_kv": 4, "d_ff": 36,
    "num_layers": 1, "vocab_size": 40, "layer_norm_epsilon": 0.25})";
  c.add("shared.weight", {40, 16});
  c.add("lm_head.weight", {40, 16});
  for (const std::string stack : {"encoder.", "decoder."}) {
    int part = 0;
    const auto add_part = [&](const std::string &name) {
      const std::string layer = stack + "block.0.layer." + std::to_string(part++) + ".";
      c.add_norm(layer + "layer_norm", false);
      for (const char *linear : {".q", ".k", ".v"}) c.add_linear(layer + name + linear, {8, 16}, 0);
      c.add(layer + name + ".o.weight", {16, 8});
      return layer + name;
    };
    c.add(add_part("SelfAttention") + ".relative_attention_bias.weight", {32, 2});
    if (stack == "decoder.") add_part("EncDecAttention");
    const std::string layer = stack + "block.0.layer." + std::to_string(part) + ".";
    c.add_norm(layer + "layer_norm", false);
    c.add_linear(layer + "DenseReluDense.wi", {36, 16}, 0);
    c.add(layer + "DenseReluDense.wo.weight", {16, 36});
    for (float &value : c.tensors[layer + "DenseReluDense.wo.weight"].values) value *= size;
    c.add_norm(stack + "final_layer_norm", false);
  }
  return c;
}

TEST(Checkpoint, AStreamBeyondTheChipsLimitIsShrunk) {
  const Folder folder;
  tiny_t5(1 << 17).write(folder);
  EXPECT_LT(error_of(folder, kPrompt + "|4,9", ""), 0.02);
  const Json summary =
      simulate(checkpoint(folder, "--generate 4 --tokens " + kPrompt), support::k12x14);
  EXPECT_EQ(summary["operand_bits"].number(), 16);
  EXPECT_EQ(summary["saturations"].number(), 0);
  std::string tokens = kPrompt;
  for (double token : summary["tokens"].numbers()) {
    const Reals logits = score(folder, tokens);
    EXPECT_EQ(token, std::max_element(logits.begin(), logits.end()) - logits.begin());
    tokens += (tokens == kPrompt ? "|" : ",") + std::to_string(static_cast<int>(token));
  }
  tiny_t5(1e12F).write(folder);
  expect_refusal({"score", folder.path(), folder.path() + "/tokens.txt"}, "gives a row of length");
}

TEST(Checkpoint, ThePrefillCountsWhatTheEncoderReads) {
  const Folder folder;
  tiny_t5(1).write(folder);
  const Json summary = json_of(join(
      {"run"}, checkpoint(folder, "--tokens 3,4,5,6,7|8 --generate 4 --backend predict --json")));
  EXPECT_EQ(summary["prefill"]["tokens"].number(), 5 + 2);
  EXPECT_EQ(summary["decode"]["tokens"].number(), 3);
  EXPECT_NEAR(summary["prefill"]["energy_joules"].number() /
                  summary["prefill"]["energy_joules_per_token"].number(),
              7, 1e-9);
}

TEST(Checkpoint, AnotherHeadGetsAWarningAndFp8IsRefused) {
  const Folder folder;
  const auto run = [&](const std::string &member) {
    TinyCheckpoint model = tiny_llama();
    model.config.insert(1, member + ",");
    model.write(folder);
    return join({"run"}, checkpoint(folder, "--tokens 1 --backend predict --json"));
  };
  EXPECT_PRED2(support::contains,
               support::systole(run(R"("architectures": ["LlamaForQuestionAnswering"])")).out,
               "names LlamaForQuestionAnswering, but");
  expect_refusal(run(R"("quantization_config": {"quant_method": "fp8"})"),
                 "fp8 is for timing only");
}

TEST(Checkpoint, AListOfEntriesCalibratesAsTheirNumbersDo) {
  const Folder listed, numbered, neither;
  for (const Folder *folder : {&listed, &numbered, &neither}) tiny_gpt2().write(*folder);
  numbered.write("vocab.json", R"({"e": 0, "the": 2, "a": 3})");
  for (const char *list : {"e\r\n\nthe\na", "e\r\rthe\ra\r", "\uFEFFe \n\nthe\t\na\n"}) {
    listed.write("vocab.txt", list);
    EXPECT_EQ(score(listed, kPrompt), score(numbered, kPrompt)) << list;
  }
  EXPECT_NE(score(listed, kPrompt), score(neither, kPrompt));
}

TEST(Checkpoint, EachTokenIsAnnounced) {
  const Folder folder;
  tiny_gpt2().write(folder);
  const support::Words run = join({"run"}, checkpoint(folder, "--tokens 3 --generate 2 --json"));
  const support::Result result = support::systole(join(run, support::options_for(support::k12x14)));
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const Reals written = Json(result.out)["tokens"].numbers();
  for (size_t i = 0; i < 2; i++) {
    EXPECT_PRED2(support::contains, result.err,
                 "\nsystole: token " + std::to_string(i + 1) + " of 2 is " +
                     std::to_string(static_cast<int>(written.at(i))) + "\n");
  }
}

TEST(Checkpoint, TokensGoToADescriptorAsBareNumbers) {
  const Folder folder;
  tiny_gpt2().write(folder);
  const auto run = [&](const std::string &descriptor) {
    return support::run(join(
        join({"env", "SYSTOLE_TOKEN_FD=" + descriptor, support::build_dir() + "/systole", "run"},
             checkpoint(folder, "--tokens 3 --generate 2 --json")),
        support::options_for(support::k12x14)));
  };
  const support::Result result = run("1");
  const size_t report = result.out.find('{');
  std::string lines;
  for (const Json &token : Json(result.out.substr(report))["tokens"].items()) {
    lines += std::to_string(token.integer()) + "\n";
  }
  EXPECT_EQ(result.out.substr(0, report), lines);
  EXPECT_FALSE(support::contains(result.err, "token 1 of 2"));
  EXPECT_EQ(run("999").exit_code, 3);
  EXPECT_EQ(run("out").exit_code, 2);
}

TEST(Checkpoint, TheChipEmbeds) {
  const Folder folder;
  tiny_bert().write(folder);
  const Json summary = simulate(checkpoint(folder, "--tokens " + kPrompt), support::k3x5);
  EXPECT_EQ(summary["embedding"].numbers(), score(folder, kPrompt));
  expect_refusal(join({"run"}, checkpoint(folder, "--tokens 1 --generate 2")), "is an encoder");
}

TEST(Checkpoint, OneLayerRunsOnRealActivations) {
  for (const TinyCheckpoint &model : {tiny_gpt2(), tiny_llama(), tiny_bert()}) {
    const Folder folder;
    model.write(folder);
    const Json summary =
        simulate(checkpoint(folder, "--layer 1 --tokens " + kPrompt), support::k8x8);
    EXPECT_GE(summary["snr_db"].number(), 25);
    int projections = 0;
    for (const Json &op : summary["ops"].items()) {
      if (op["name"].text() != "up" && op["name"].text() != "down") continue;
      EXPECT_EQ(op["m"].integer() * op["n"].integer() * op["k"].integer(), op["macs"].integer());
      projections++;
    }
    EXPECT_EQ(projections, 2);
  }
}

TEST(Checkpoint, CalibrationReadsText) {
  const Folder folder;
  tiny_gpt2().write(folder);
  const std::string text = folder.write("text.txt", "a ab ab b a ab b b a ab a b ab ab a b ab?");
  const support::Words plain = {"score", folder.path(), folder.write("t.txt", "1,2")};
  const support::Words own = join(plain, {"--calibration", text});
  EXPECT_PRED2(support::contains, support::systole(plain).err, "calibration uses random tokens");
  expect_refusal(own, "--calibration needs a vocabulary");

  folder.write("tokenizer.json", R"({"model": {"vocab":
    {"a": 0, "b": 1, "\u0120": 2, "\u0120ab": 3, "\u0120a": 4, "\u0120b": 5}}})");
  EXPECT_EQ(support::systole(own).err, "systole: calibrating on 17 tokens\n");
  EXPECT_FALSE(support::contains(support::systole(plain).err, "random"));
  EXPECT_NE(support::systole(own).out, support::systole(plain).out);
  const std::string clean = support::systole(own).out;
  folder.write("tokenizer.json",
               "\xef\xbb\xbf"
               R"({"max_length": 1000000000000000019884624838656,
    "model": {"dropout": NaN, "vocab": {"\u0000": 6, "\ufffd": 7,
    "a": 0, "b": 1, "\u0120": 2, "\u0120ab": 3, "\u0120a": 4, "\u0120b": 5}}})");
  EXPECT_EQ(support::systole(own).out, clean);
  folder.write("tokenizer.json", R"({"model": {"type": "Unigram", "vocab": [["a", -1], ["b", -2],
    ["\u2581", -3], ["\u2581ab", -4], ["\u2581a", -5], ["\u2581b", -Infinity]]}})");
  EXPECT_EQ(support::systole(own).out, clean);
  folder.write("text.txt", "a b");
  expect_refusal(own, "calibration needs 16 tokens, and this text has 2");
}

TEST(Checkpoint, BadPromptsAreRefused) {
  const Folder folder;
  tiny_gpt2().write(folder);
  std::string long_prompt = "0";
  for (int i = 0; i < 24; i++) long_prompt += ",1";
  const std::pair<std::string, std::string> cases[] = {
      {"--tokens 1,40", "token 40 is outside the vocabulary, which runs from 0 to 39"},
      {"--tokens=-1", "token -1 is outside"},
      {"--tokens 1,,2", "a comma has no token before it"},
      {"--tokens ,2", "a comma has no token before it"},
      {"--tokens hello", "'hello' is not a token's number"},
      {"--tokens " + long_prompt, "25 tokens are more than the model's context of 24"},
      {"--tokens 1,2 --generate 24", "25 tokens are more"},
      {"--tokens 1 --layer 2", "layers run from 0 to 1"},
      {"--generate 2", "needs a prompt"},
  };
  for (const auto &[options, cause] : cases) {
    expect_refusal(join({"run"}, checkpoint(folder, options)), cause);
  }
  expect_refusal({"score", folder.path(), folder.write("t.txt", "1\n2 x\n")}, "t.txt:2: 'x'");
}

void expect_bad_folder(const Folder &folder, const std::string &cause) {
  expect_refusal(join({"run"}, checkpoint(folder, "--tokens 1")), cause);
}

TEST(Checkpoint, AWindowLimitsTheContext) {
  const Folder folder;
  tiny_llama().with(R"("sliding_window": 3)").write(folder);
  const std::string cause = R"(4 tokens are more than the model's "sliding_window" of 3)";
  expect_refusal(join({"run"}, checkpoint(folder, "--tokens 1,2 --generate 3")), cause);
  expect_refusal({"score", folder.path(), folder.write("t.txt", "1,2,3,4")}, cause);
}

TEST(Checkpoint, AHeadThatIsNotTiedStandsInForNothing) {
  const Folder folder;
  for (const std::string name : {"lm_head.weight", "model.embed_tokens.weight"}) {
    tiny_llama().without(name).write(folder);
    expect_bad_folder(folder, "the tensor " + name + " is missing");
  }
}

TEST(Checkpoint, AnAdapterIsRefused) {
  const Folder folder;
  tiny_gpt2().write(folder);
  folder.write("adapter_config.json", R"({"peft_type": "LORA"})");
  expect_bad_folder(folder, "adapter_config.json: adapters are not supported");
}

TEST(Checkpoint, BadTensorsAreRefused) {
  using Damage = std::function<void(TinyCheckpoint::Tensor &)>;
  const std::string name = "h.1.mlp.c_fc.weight";
  const std::pair<Damage, std::string> cases[] = {
      {[](auto &t) {
         t.shape = {36, 16};
       },
       "has the shape [36, 16], but config.json needs [16, 36]"},
      {[](auto &t) { t.values.pop_back(); }, "bytes of " + name + " do not fit its shape"},
      {[](auto &t) { t.values[5] = NAN; }, "element 5 of " + name + " is not a finite number"},
      {[](auto &t) { t.values[5] = 1e9; }, "layer 1 gives a row of length"},
  };
  const Folder folder;
  for (const auto &[damage, cause] : cases) {
    TinyCheckpoint model = tiny_gpt2();
    damage(model.tensors[name]);
    model.write(folder);
    expect_bad_folder(folder, cause);
  }
  TinyCheckpoint model = tiny_gpt2();
  model.tensors[name].values.assign(16 * 36, 3e38f);
  model.write(folder);
  expect_refusal({"score", folder.path(), folder.write("t.txt", "1"), "--arithmetic", "float"},
                 "overflow float32");
  model.write(folder, "I16");
  expect_bad_folder(folder, "has the type 'I16'");
  model.tensors.erase(name);
  model.write(folder);
  expect_bad_folder(folder, "the tensor " + name + " is missing");
}

TEST(Checkpoint, LayersThatTheConfigurationLeavesOutGetAWarning) {
  const Folder folder;
  TinyCheckpoint model = tiny_gpt2();
  const support::Words run =
      join({"run"}, checkpoint(folder, "--tokens 1 --backend predict --json"));
  const std::string warning = "more layers than the 2 of config.json";
  model.write(folder);
  EXPECT_FALSE(support::contains(support::systole(run).out, warning));
  model.tensors["h.2.attn.c_attn.weight"] = model.tensors["h.1.attn.c_attn.weight"];
  model.write(folder);
  EXPECT_PRED2(support::contains, support::systole(run).out, warning);
}

TEST(Checkpoint, BadFilesAreRefused) {
  const Folder folder;
  tiny_gpt2().write(folder);
  const std::string good = support::read_file(folder / "model.safetensors");
  const std::pair<std::string, std::string> cases[] = {
      {"", "truncated"},
      {good.substr(0, 100), "truncated: it has 100 bytes, and its header ends"},
      {good.substr(0, good.size() - 1), "truncated"},
      {good + "\n", "1 bytes after its last tensor"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n", "Git LFS pointer"},
      {"<!DOCTYPE html>", "not a safetensors file"},
  };
  for (const auto &[contents, cause] : cases) {
    folder.write("model.safetensors", contents);
    expect_bad_folder(folder, cause);
  }
  std::remove((folder / "model.safetensors").c_str());
  expect_bad_folder(folder, "has neither model.safetensors nor");
  tiny_gpt2().write(folder, "F32", 2);
  std::remove((folder / "model-1.safetensors").c_str());
  expect_bad_folder(folder, "model-1.safetensors: No such file");
  folder.write("model.safetensors.index.json", R"({"weight_map": {"wte.weight": "../x"}})");
  expect_bad_folder(folder, "must be a file in this folder");
}

}  // namespace
