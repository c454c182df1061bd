// Models on several chips: their bits, their cycles, their collectives and their timetable.
#include <algorithm>

#include "tests/transformer/command.h"
#include "tests/transformer/small_models.h"
#include "tests/transformer/tiny_checkpoint.h"

extern "C" {
#include "harness/run/system/system.h"
}

namespace {

using support::small_machine;
using support::words;

Json predict(const std::string &options) {
  return json_of(words("run " + options + " --backend predict --json"));
}

void expect_bits_of_one_chip(const std::string &workload, const std::vector<std::string> &splits,
                             bool routes = false) {
  const std::string hash = simulate(words(workload), support::k3x5)["output_hash"].text();
  for (const std::string &split : splits) {
    SCOPED_TRACE(workload + " " + split);
    const Json measured = simulate(words(workload + " " + split), support::k3x5);
    EXPECT_EQ(measured["output_hash"].text(), hash);
    EXPECT_GT(measured["link_bytes"].number(), 0);
    if (routes) continue;
    const Json predicted = predict(workload + " " + split + small_machine());
    EXPECT_EQ(predicted["cycles"].number(), measured["cycles"].number());
    EXPECT_EQ(predicted["link_bytes"].number(), measured["link_bytes"].number());
  }
}

std::string model_of(const support::Folder &folder, const std::string &name) {
  return " --model " + folder.write("config.json", kSmallModels.at(name));
}

TEST(System, EverySplitGivesOneChipsBitsInThePredictedCycles) {
  const support::Folder folder;
  expect_bits_of_one_chip("model --seq 7" + model_of(folder, "mistral"),
                          {"--tensor-parallel 3 --set link_latency=7",
                           "--tensor-parallel 2 --pipeline-parallel 2 --microbatches 3"});
  expect_bits_of_one_chip(
      "model --layers 1 --phase decode --seq 4 --batch 3" + model_of(folder, "qwen3"),
      {"--tensor-parallel 4 --set link_bytes_per_cycle=1.3"});
}

TEST(System, SoDoExpertsCrossAttentionAndProducts) {
  const support::Folder folder;
  expect_bits_of_one_chip("layer --seq 3" + model_of(folder, "mixtral"), {"--tensor-parallel 3"},
                          true);
  expect_bits_of_one_chip("layer --seq 3 --batch 2 --source 4" + model_of(folder, "t5"),
                          {"--tensor-parallel 2"});
  expect_bits_of_one_chip("gemm --m 9 --n 23 --k 7 --bias 5", {"--tensor-parallel 5"});
}

// A chip alone, a ring, and a stage that the run's logs do not follow.
TEST(System, StressSlowsEveryChipAndChangesNoBit) {
  const support::Folder folder;
  for (const std::string split : {"", " --tensor-parallel 2", " --pipeline-parallel 2"}) {
    const std::string workload =
        "model --phase decode --seq 1" + model_of(folder, "mistral") + split;
    const Json calm = simulate(words(workload), support::k3x5);
    const Json stressed = simulate(words(workload + " --stress"), support::k3x5);
    EXPECT_EQ(stressed["output_hash"].text(), calm["output_hash"].text());
    EXPECT_PRED2(support::contains, stressed["replay"].text(), " --stress");
    for (size_t i = 0; i < calm["chips"].size(); i++)
      EXPECT_GT(stressed["chips"][i]["cycles"].number(), calm["chips"][i]["cycles"].number());
  }
  expect_refusal(words("run gemm --m 2 --n 2 --k 2 --stress --backend predict"), "--stress");
}

// The small machine's chip, at another clock and on other links.
std::string second_ring(const support::Folder &folder, const std::string &settings = "") {
  return " --ffn-machine " +
         folder.write("ffn.ini",
                      "array = 3x5\nbanks = 4\nsram_kib = 4\nacc_rows = 16\nlanes = 5\n"
                      "bus_bytes = 8\nclock_mhz = 700\nlink_bytes_per_cycle = 2.5\n" +
                          settings);
}

TEST(System, SoDoASecondRingAndACheckpointThatWrites) {
  const support::Folder folder, weights;
  expect_bits_of_one_chip(
      "layer --seq 3" + model_of(folder, "gemma2"),
      {"--tensor-parallel 2 --microbatches 2 --ffn-chips 3" + second_ring(folder)});
  tiny_llama().write(weights);
  expect_bits_of_one_chip("checkpoint " + weights.path() + " --tokens 3,39,0 --generate 2",
                          {"--tensor-parallel 3 --pipeline-parallel 2", second_ring(folder)});
}

TEST(System, ExpertsWorkInMicrobatchesToo) {
  const support::Folder folder;
  const std::string model = "model" + model_of(folder, "mixtral");
  expect_bits_of_one_chip(model + " --seq 5",
                          {"--pipeline-parallel 2 --tensor-parallel 2 --microbatches 3"}, true);
  expect_bits_of_one_chip(model + " --layers 1 --seq 2 --batch 3",
                          {"--microbatches 2" + second_ring(folder)}, true);
  const std::string stages = model + " --seq 32 --batch 4 --pipeline-parallel 2 --microbatches ";
  const Json whole = predict(stages + "1"), cut = predict(stages + "4");
  EXPECT_EQ(cut["macs"].number(), whole["macs"].number());
  for (const Json &chip : cut["chips"].items()) EXPECT_GT(chip["working"].number(), 0.7);
}

TEST(System, MicrobatchesThatCannotBeHadAreSaidSo) {
  const support::Folder folder;
  const support::Result result = support::systole(
      words("run model --seq 8 --pipeline-parallel 2 --microbatches 4 --backend predict --json" +
            model_of(folder, "roberta")));
  EXPECT_EQ(Json(result.out)["system"]["microbatches"].number(), 1);
  EXPECT_PRED2(support::contains, result.out, "--microbatches asks for 4");
}

// Hops this slow hide behind nothing.
TEST(System, ALayerComesBackFromTheSecondRingWhoseHopsAreItsOwn) {
  const support::Folder folder;
  const auto run = [&](const std::string &workload, const std::string &latency) {
    return predict(workload + " --phase decode --seq 4 --ffn-chips 2" + model_of(folder, "qwen3") +
                   second_ring(folder, "link_latency = " + latency));
  };
  const Json layer = run("layer", "7000"), slower = run("layer", "14000");
  EXPECT_EQ(layer["link_bytes"].number(), run("model --layers 1", "7000")["link_bytes"].number());
  EXPECT_EQ(layer["link_hop_cycles"].number(), 10000 * layer["link_hops"].number());
  EXPECT_NEAR(slower["cycles"].number() - layer["cycles"].number(),
              layer["link_hop_cycles"].number(), 5000);
}

TEST(System, TheFastPredictionHoldsWhereFewChipsHaveTheBytes) {
  const support::Folder folder;
  const auto expect_close = [](const std::string &options) {
    const std::string layer = "layer --phase decode --seq 3" + options + " --predictor ";
    const Json exact = predict(layer + "cycle"), fast = predict(layer + "flow");
    EXPECT_NEAR(fast["cycles"].number() / exact["cycles"].number(), 1, 0.05) << options;
    EXPECT_NEAR(fast["link_bytes"].number() / exact["link_bytes"].number(), 1, 0.05) << options;
  };
  expect_close(" --batch 32 --ffn-chips 8" + model_of(folder, "qwen3") + " --ffn-machine " +
               folder.write("ffn.ini", "link_bytes_per_cycle = 0.5"));
  expect_close(" --tensor-parallel 4 --set link_bytes_per_cycle=0.05" +
               model_of(folder, "mixtral"));
}

TEST(Stages, NoOtherSplitHasAShorterLongestStage) {
  sy_system system{};
  for (int64_t layers = 1; layers < 40; layers++) {
    for (system.pipeline = 2; system.pipeline <= layers; system.pipeline++) {
      for (const double head : {0.0, 0.6, 2.4, 50.0}) {
        system.head_layers = head;
        std::vector<double> costs(static_cast<size_t>(system.pipeline));
        for (int64_t i = 0; i < layers; i++)
          costs.at(static_cast<size_t>(sy_stage_of_layer(&system, i, layers)))++;
        ASSERT_GT(*std::min_element(costs.begin(), costs.end()), 0);
        costs.back() += head;
        const double longest = *std::max_element(costs.begin(), costs.end());
        for (int64_t last = 1; last <= layers - system.pipeline + 1; last++) {
          const int64_t others = sy_ceil_div(layers - last, system.pipeline - 1);
          ASSERT_LE(longest,
                    std::max(static_cast<double>(others), static_cast<double>(last) + head));
        }
      }
    }
  }
}

// This head has the weights of two layers, and a prefill gives it one row.
TEST(Stages, AreEvenWithTheHeadInDecodeAndInPrefill) {
  const support::Folder folder;
  std::string config = kSmallModels.at("mistral");
  config.replace(config.find("40"), 2, "480");
  for (const std::string phase : {"decode", "prefill"}) {
    const auto chips = predict("model --layers 6 --seq 32 --pipeline-parallel 2 --phase " + phase +
                               " --model " + folder.write("config.json", config))["chips"]
                           .items();
    EXPECT_NEAR(chips[1]["macs"].number() / chips[0]["macs"].number(), 1, 0.1) << phase;
  }
}

TEST(System, DecodeGainsFromEachChipsMemory) {
  const std::string layer = "layer --model llama2-7b --phase decode --machine tpu-v5e";
  const std::string ring = layer + " --tensor-parallel 4";
  EXPECT_GE(predict(layer)["cycles"].number() / predict(ring)["cycles"].number(), 3.6);
  EXPECT_EQ(predict(ring + " --set link_bytes_per_cycle=0.005")["limited_by"].text(), "link");
}

TEST(System, WhatCannotBeSplitIsRefusedWithTheCountThatCan) {
  expect_refusal(words("run model --tensor-parallel 5"), "may be at most 4, the number of heads");
  expect_refusal(words("run model --pipeline-parallel 3"),
                 "may be at most 2, the number of layers");
  expect_refusal(words("run gemm --m 2 --k 2 --n 3 --tensor-parallel 4"),
                 "may be at most 3, the number of columns");
  const std::string large =
      "model --model llama2-7b --phase decode --machine lpu --backend predict "
      "--pipeline-parallel ";
  expect_refusal(words("run " + large + "31"),
                 "It would fit 34 such chips, with --tensor-parallel 2 --pipeline-parallel 17, if "
                 "that leaves room for tables and activations");
  EXPECT_GT(predict(large + "17 --tensor-parallel 2")["cycles"].number(), 0);
}

// Each program fits its SRAM here, and a chip's programs together do not.
TEST(System, SoAreExpertsAndCheckpointsThatDoNotFit) {
  expect_refusal(words("run model --model mixtral-8x7b --phase decode --machine lpu --backend "
                       "predict --tensor-parallel 16 --pipeline-parallel 16"),
                 "It would fit 512 such chips, with --tensor-parallel 16 --pipeline-parallel 32");
  const support::Folder folder;
  tiny_llama().write(folder);
  expect_refusal(words("run checkpoint " + folder.path() + " --tokens 3 --backend predict" +
                       second_ring(folder, "weights = sram")),
                 "It would fit 2 such chips, with --ffn-chips 1 --pipeline-parallel 2");
}

// Only the links move bytes in the counted cycles.
double gather_cycles(int64_t chips, int64_t bytes, const sy_link_timing &link) {
  sy_run_spec spec{};
  spec.machine = support::kDefault;
  spec.machine.geometry.sram_kib = 4096;
  spec.machine.activations_in_sram = true;
  spec.machine.link = link;
  spec.system.tensor = chips;
  std::vector<sy_chip_total> totals(static_cast<size_t>(chips));
  sy_run_result result{};
  result.chips.items = totals.data();
  sy_kernel_graph graph{};
  sy_simulation_result part{};
  sy_sets sets{&spec, &result, nullptr, &graph, &part};
  std::vector<int64_t> bounds;
  for (int64_t i = 0; i <= chips; i++) bounds.push_back(bytes / chips * i);
  uint64_t cycles = 0;
  sy_error error;
  support::check(sy_gather_bytes(&sets, {}, nullptr, bounds.data(), &cycles, &error), error);
  sy_sets_free(&sets);
  sy_simulation_result_free(&part);
  sy_kernel_graph_free(&graph);
  return static_cast<double>(cycles);
}

// The formula leaves out that a chip has its own share already, which is an eighth of it in a ring
// of eight. Where its two terms are equal, it is below what any schedule needs: after all the hops'
// latencies, half a share must still cross the last wire each way.
TEST(Gather, TakesWhatTheRingsFormulaSays) {
  for (const sy_link_timing &link : {sy_link_timing{8, 1, 256}, sy_link_timing{15, 8, 1500}}) {
    for (int64_t chips : {8, 16}) {
      for (int64_t bytes = 256; bytes <= 1 << 20; bytes *= 4) {
        const double hops = static_cast<double>(link.latency * chips) / 2;
        const double wires =
            static_cast<double>(bytes * link.cycles) / static_cast<double>(2 * link.bytes);
        const double last_share = hops == wires ? wires / static_cast<double>(chips) : 0;
        EXPECT_NEAR(gather_cycles(chips, bytes, link) / (std::max(hops, wires) + last_share), 1,
                    0.15)
            << chips << " chips, " << bytes << " bytes";
      }
    }
  }
}

struct Visit {
  int64_t ring, from;
  uint64_t cycles;
};

std::pair<uint64_t, uint64_t> end_and_period(const std::vector<Visit> &visits,
                                             int64_t microbatches) {
  sy_timetable table{};
  sy_run_result result{};
  sy_error error;
  for (const Visit &visit : visits) {
    for (int64_t i = 0; i < microbatches; i++) {
      support::check(sy_timetable_add(&table, {visit.ring, visit.from, microbatches}, i,
                                      visit.cycles, &result, &error),
                     error);
    }
  }
  support::check(sy_timetable_settle(&table, &result, &error), error);
  const std::pair<uint64_t, uint64_t> times = {table.end, result.period_cycles};
  sy_timetable_free(&table);
  sy_run_result_free(&result);
  return times;
}

TEST(Timetable, StagesOverlapAndTransfersTakeBothRings) {
  const std::vector<Visit> pipeline = {
      {0, SY_NO_RING, 100}, {2, 0, 5}, {2, SY_NO_RING, 100}, {4, 2, 5}, {4, SY_NO_RING, 100}};
  EXPECT_EQ(end_and_period(pipeline, 1), std::make_pair(uint64_t{310}, uint64_t{110}));
  EXPECT_EQ(end_and_period(pipeline, 4), std::make_pair(uint64_t{310 + 3 * 110}, uint64_t{440}));
  // Two microbatches take turns on two rings, which one leaves idle half of the time.
  const std::vector<Visit> halves = {
      {0, SY_NO_RING, 100}, {1, 0, 0}, {1, SY_NO_RING, 100}, {0, 1, 0},
      {0, SY_NO_RING, 100}, {1, 0, 0}, {1, SY_NO_RING, 100}};
  EXPECT_EQ(end_and_period(halves, 1).first, 400u);
  EXPECT_EQ(end_and_period(halves, 2).first, 500u);
}

}  // namespace
