// How good the compiler's programs are on machines whose models are too large to build for a test.
// These cycles are the predictor's, which its own tests hold to the RTL.
#include <gtest/gtest.h>
#include <jansson.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "tests/support/system.h"

namespace {

double predict(const std::string &line, const char *field) {
  const support::Result run =
      support::systole(support::words("run " + line + " --backend predict --json"));
  json_t *summary = json_loads(run.out.c_str(), 0, nullptr);
  const double value = json_number_value(json_object_get(summary, field));
  json_decref(summary);
  if (run.exit_code != 0 || value <= 0) throw std::runtime_error(line + ": " + run.err);
  return value;
}

double cycles(const std::string &line) { return predict(line, "cycles"); }
double utilization(const std::string &line) { return predict(line, "utilization"); }

TEST(PredictedLayers, PrefillKeepsTheArrayBusy) {
  EXPECT_LE(cycles("layer --model bert-base --phase prefill --seq 128 --array 32x32 --set "
                   "dram_bytes_per_cycle=32"),
            1069000);
}

TEST(PredictedLayers, DecodeKeepsTheDramBusy) {
  const std::string decode = "layer --model gpt2 --phase decode --seq 128 --array 32x32";
  const double half_rate = cycles(decode + " --set dram_bytes_per_cycle=16");
  EXPECT_LE(half_rate, 540000);
  // Loads now fill the bus, and cannot make up for a bank that they lose.
  EXPECT_GE(half_rate / cycles(decode + " --set dram_bytes_per_cycle=32"), 1.9);
}

// Twice the batch is twice the work of the array and of the caches, and here some spills.
TEST(PredictedLayers, CachesDoNotCrowdOutALargeBatch) {
  const std::string decode = "layer --model gpt2 --phase decode --seq 128 --batch ";
  EXPECT_LE(cycles(decode + "64") / cycles(decode + "32"), 2.1);
}

// The floors are the rows that must enter the array, and the bytes that must move once.
TEST(PredictedLayers, LongPromptsAndSharedHeadsStayNearTheirFloors) {
  const std::string layer = "layer --machine tpu-v5e --model ";
  EXPECT_LE(cycles(layer + "llama2-7b --seq 2048"), 1.1 * 105512960);
  EXPECT_LE(cycles(layer + "smollm2-135m --phase decode --seq 1024 --batch 32"), 1.1 * 477466);
  EXPECT_GE(utilization(layer + "gpt2 --seq 4096"), 0.55);
}

TEST(PredictedLayers, ABatchOfPromptsIsNoSlowerForEachToken) {
  const std::string prefill = "layer --model gpt2 --machine tpu-v5e --seq 512 --batch ";
  EXPECT_LE(cycles(prefill + "8"), 8 * cycles(prefill + "1") * 1.03);
}

TEST(PredictedLayers, AShorterPromptIsNeverNotablySlower) {
  const std::string prefill = "layer --model bert-base --machine tpu-v1 --seq ";
  const double middle = cycles(prefill + "768");
  EXPECT_LE(cycles(prefill + "767"), middle * 1.03);
  EXPECT_LE(middle, cycles(prefill + "769") * 1.03);
}

TEST(PredictedLayers, EachKvHeadIsReadOnce) {
  const support::Result run = support::systole(support::words(
      "run layer --model smollm2-135m --phase decode --seq 8191 --backend predict --json"));
  json_t *summary = json_loads(run.out.c_str(), 0, nullptr);
  const json_t *bytes = json_object_get(summary, "dram_bytes_by_class");
  // Three heads of 64 keys, 64 values and a 4-byte peak for each token.
  EXPECT_NEAR(json_number_value(json_object_get(bytes, "kv_cache")) / (8192 * 3 * 132), 1, 0.01);
  json_decref(summary);
}

TEST(PredictedProducts, ALargeArrayStaysBusyWhenItsOperandsDoNotFit) {
  EXPECT_GE(
      utilization("gemm --m 1024 --n 1024 --k 1024 --array 128x128 --set dram_bytes_per_cycle=128"),
      0.9);
}

TEST(PredictedProducts, KneesLieAtThePresetsBalances) {
  const std::string gemm = "gemm --m 8 --n 4096 --k 4096 --machine ";
  EXPECT_NEAR(8 / utilization(gemm + "tpu-v1") / 1350, 1, 0.05);
  EXPECT_NEAR(8 / utilization(gemm + "tpu-v1 --set weights=sram") / 256, 1, 0.05);
  EXPECT_NEAR(8 / utilization(gemm + "tpu-v5e") / 120, 1, 0.05);
  EXPECT_GE(utilization("gemm --m 1 --n 2048 --k 2048 --machine lpu"), 0.15);
}

TEST(PredictedRuns, MoreSramOrBandwidthIsNeverNotablySlower) {
  for (const std::string workload :
       {"gemm --m 200 --n 300 --k 250", "layer --model tiny --phase prefill --seq 64"}) {
    for (const std::string setting : {" --set sram_kib=", " --set dram_bytes_per_cycle="}) {
      const bool sram = support::contains(setting, "sram");
      double best = cycles(workload + setting + (sram ? "4" : "1"));
      for (int value = sram ? 8 : 2; value <= (sram ? 2048 : 32); value *= 2) {
        const std::string line = workload + setting + std::to_string(value);
        const double taken = cycles(line);
        EXPECT_LE(taken, best * 1.03) << line;
        best = std::min(best, taken);
      }
    }
  }
}

}  // namespace
