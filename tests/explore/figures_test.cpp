// The estimate of energy, and the extrapolation from a preset to its real chip.
#include <gtest/gtest.h>

#include <map>

#include "tests/support/json.h"
#include "tests/support/machines.h"
#include "tests/support/system.h"

namespace {

using support::contains;
using support::Folder;
using support::read_file;
using support::Result;
using support::small_machine;

const char kLayer[] = "layer --model tiny-llama --seq 6 --batch 2 --backend predict ";
const char kCosts[] = " --set mac_pj=1 --set sram_byte_pj=2 --set dram_byte_pj=30";

Json json_of(const Folder &folder, const std::string &line) {
  const Result result = systole(folder, line + " --json");
  EXPECT_EQ(result.exit_code, 0) << line << "\n" << result.err;
  return Json(result.out);
}

void copy_stored(const Folder &folder, const std::string &name) {
  support::run({"cp", "-R", support::root() + "/tests/release/edc28e0/stored/" + name, "."},
               folder.path());
}

void expect_close(const Json &actual, double expected) {
  EXPECT_GT(expected, 0);
  EXPECT_NEAR(actual.number() / expected, 1, 1e-12);
}

double joules(const Json &run, double mac, double sram, double dram) {
  return 1e-12 * (mac * run["macs"].number() +
                  sram * (run["sram_read_bytes"].number() + run["sram_write_bytes"].number()) +
                  dram * (run["dram_read_bytes"].number() + run["dram_write_bytes"].number()));
}

TEST(Energy, IsTheCountersTimesTheCostsOnTheRtlAndInAPrediction) {
  const Folder folder;
  const std::string gemm = "run gemm --m 7 --n 9 --k 8" + small_machine();
  const Json rtl = json_of(folder, gemm), priced = json_of(folder, gemm + kCosts);
  expect_close(rtl["energy_joules"], joules(rtl, 0.3, 12.5, 160));
  expect_close(rtl["energy_joules_by_part"]["arithmetic"], 7 * 9 * 8 * 0.3e-12);
  expect_close(priced["energy_joules"], joules(rtl, 1, 2, 30));
  EXPECT_PRED2(contains, priced["replay"].text(), kCosts);
  expect_close(json_of(folder, gemm + " --backend predict")["energy_joules"],
               rtl["energy_joules"].number());
  EXPECT_PRED2(
      contains,
      systole(folder, gemm + " --set mac_pj=2 --set sram_byte_pj=0 --set dram_byte_pj=0").out,
      "Estimated energy: 1.01 nJ (arithmetic 100.0%, SRAM 0.0%, DRAM 0.0%).");
  EXPECT_EQ(systole(folder, gemm + " --set mac_pj=-1").exit_code, 2);
}

TEST(Energy, IsGivenPerTokenInEachPhase) {
  const Folder folder;
  const Json layer = json_of(folder, std::string("run ") + kLayer);
  expect_close(layer["energy_joules_per_token"], layer["energy_joules"].number() / 12);
  copy_stored(folder, "checkpoint");
  const Json run = json_of(
      folder,
      "run checkpoint checkpoint --tokens 3,1,4 --generate 3 --backend predict --machine tpu-v5e");
  expect_close(run["energy_joules"], 3 * run["prefill"]["energy_joules_per_token"].number() +
                                         2 * run["decode"]["energy_joules_per_token"].number());
  expect_close(run["real_chip"]["decode_tokens_per_second"],
               16 * run["decode"]["tokens_per_second"].number());
  expect_close(run["real_chip"]["prefill_seconds"], run["prefill"]["seconds"].number() / 16);
}

TEST(Energy, OtherCostsPriceAStoredSweepAgainWithoutRunningIt) {
  const Folder folder;
  const std::string sweep = "sweep gemm --m 2,5 --n 7 --k 8 --jobs 1 --out s" + small_machine();
  const Json first = json_of(folder, sweep), again = json_of(folder, sweep + kCosts);
  const Json merged = json_of(folder, "merge s --out m");
  for (size_t i = 0; i < 2; i++) {
    EXPECT_EQ(again[i]["sim_seconds"].number(), first[i]["sim_seconds"].number());
    expect_close(again[i]["energy_joules"], joules(first[i], 1, 2, 30));
    expect_close(merged[i]["energy_joules"], joules(first[i], 1, 2, 30));
    EXPECT_PRED2(contains, again[i]["replay"].text(), kCosts);
  }
  EXPECT_PRED2(contains, systole(folder, sweep + " --set mac_pj=1,2").err, "cannot resume");
}

TEST(Energy, IsFilledInForTheShardsOfARelease) {
  const Folder folder;
  copy_stored(folder, "sweep-0");
  copy_stored(folder, "sweep-1");
  const Json merged = json_of(folder, "merge sweep-0 sweep-1 --out m");
  expect_close(merged[0]["energy_joules"], 1e-12 * (28 * 0.3 + 124 * 12.5 + 256 * 160));
}

TEST(RealChip, EachPresetTimesItsScaleHasThePublishedPeakAndBandwidth) {
  // Operations and bytes of weights a second.
  const std::map<std::string, std::pair<double, double>> published = {
      {"tpu-v1", {92e12, 34e9}},
      {"tpu-v5e", {197e12, 819e9}},
      {"tpu-v5p", {459e12, 2765e9}},
      {"trillium", {918e12, 1638e9}},
      {"trainium2", {2 * 8 * 128 * 128 * 2.4e9, 2.9e12}},
      {"lpu", {750e12, 80e12}}};
  const Folder folder;
  for (const Json &preset : json_of(folder, "machines").items()) {
    const std::string name = preset["name"].text();
    const bool scaled = preset["real_chip"].has("scale");
    EXPECT_EQ(scaled, name != "default" && name != "tpu-v1") << name;
    if (name == "default") continue;
    const Json machine = preset["machine"];
    const double hertz =
        1e6 * machine["clock_mhz"].number() * (scaled ? preset["real_chip"]["scale"].number() : 1);
    const double cols = machine["cols"].number();
    const bool resident = machine["weights"].text() == "sram";
    const double bytes = resident ? cols * machine["weight_ports"].number()
                                  : machine["dram_bytes_per_cycle"].number();
    // Ports come in whole numbers.
    EXPECT_NEAR(hertz * bytes / published.at(name).second, 1, resident ? 0.07 : 0.005) << name;
    EXPECT_NEAR(hertz * 2 * cols * machine["rows"].number() / published.at(name).first, 1, 0.02)
        << name;
  }
}

TEST(RealChip, IsExtrapolatedBesideTheMachinesOwnFigures) {
  const Folder folder;
  const std::string line = std::string("run ") + kLayer + "--machine tpu-v5e";
  const Json run = json_of(folder, line);
  EXPECT_EQ(run["real_chip"]["name"].text(), "Google TPU v5e");
  expect_close(run["seconds"], run["cycles"].number() / 1.5e9);
  expect_close(run["real_chip"]["seconds"], run["seconds"].number() / 16);
  expect_close(run["real_chip"]["tokens_per_second"], 16 * 12 / run["seconds"].number());
  const std::string out = systole(folder, line).out;
  EXPECT_PRED2(contains, out, "This machine is 1/16 of the Google TPU v5e.");
  EXPECT_PRED2(contains, out, "Extrapolated, the whole chip takes");
}

TEST(RealChip, IsWithheldOnceTheMachineHasChanged) {
  const Folder folder;
  const std::string line = std::string("run ") + kLayer + "--machine tpu-v5e ";
  for (const char *same : {"--array 64x64", "--set lanes=64", "--set weight_bits=4", kCosts}) {
    const Json run = json_of(folder, line + same);
    EXPECT_TRUE(run["real_chip"].has("seconds")) << same;
    for (const Json &warning : run["warnings"].items())
      EXPECT_FALSE(contains(warning.text(), "no longer")) << same;
  }
  for (const char *other : {"--array 32x64", "--set clock_mhz=900", "--set weights=sram"}) {
    const Json run = json_of(folder, line + other);
    EXPECT_FALSE(run["real_chip"].has("seconds")) << other;
    EXPECT_PRED2(contains, run["warnings"][0].text(), "no longer 1/16 of the Google TPU v5e");
  }
}

TEST(RealChip, IsLabelledInASweepAndInItsReport) {
  const Folder folder;
  const Result sweep = systole(folder, std::string("sweep ") + kLayer +
                                           "--batch 1,2 --machine tpu-v1,tpu-v5p --report --out s");
  ASSERT_EQ(sweep.exit_code, 0) << sweep.err;
  for (const char *part : {" 1/32 ", "whole chip", "per token", "1/32 of the Google TPU v5p"})
    EXPECT_PRED2(contains, sweep.out, part);
  EXPECT_PRED2(contains, read_file(folder / "s/sweep.csv"), ",real_chip.tokens_per_second,");
  EXPECT_PRED2(contains, read_file(folder / "s/scaling.svg"), "scaled down");
  EXPECT_PRED2(contains, read_file(folder / "s/scaling.svg"), "tpu-v5p (1/32)");
  const std::string page = read_file(folder / "s/report.html");
  for (const char *part : {"<b>Scaled down</b>", "Extrapolated, the whole chip", "0.3 pJ a MAC"})
    EXPECT_TRUE(contains(page, part)) << part;
}

TEST(Throughput, IsChartedForBatchesOfTokensWithThePresetsScale) {
  const Folder folder;
  const std::string report = " --batch 3,7 --machine tpu-v5e --backend predict --report --out ";
  ASSERT_EQ(systole(folder, "sweep layer --model tiny --phase decode" + report + "s").exit_code, 0);
  const std::string chart = read_file(folder / "s/throughput.svg");
  for (const char *part : {">3<", ">7<", "scaled down, µs", "1/16 of the Google TPU v5e"})
    EXPECT_TRUE(contains(chart, part)) << part;
  ASSERT_EQ(systole(folder, "sweep gemm --m 1 --n 8 --k 8" + report + "g").exit_code, 0);
  EXPECT_PRED2(contains, read_file(folder / "g/throughput.svg"), "inputs a second");
}

TEST(RealChip, IsFilledInForAStoredRunOfAPreset) {
  const Folder folder;
  json_of(folder, "run gemm --m 4 --n 9 --k 9 --machine tpu-v5e --backend predict --out r");
  support::edit_file(folder / "r/summary.json", "\"energy_joules\"", "\"unknown\"");
  support::edit_file(folder / "r/summary.json", "\"real_chip\"", "\"unknown too\"");
  ASSERT_EQ(systole(folder, "report r").exit_code, 0);
  EXPECT_TRUE(contains(read_file(folder / "r/report.html"), "on 1/16 of the chip"));
}

TEST(RealChip, MayBeStatedByAMachineFile) {
  const Folder folder;
  const std::string line = "run gemm --m 4 --n 9 --k 9 --backend predict --machine m.ini";
  folder.write("m.ini", "Real-Chip: Big One\nrows = 8\nreal_chip_scale = 2.5\n");
  const Json run = json_of(folder, line);
  EXPECT_EQ(run["real_chip"]["name"].text(), "Big One");
  expect_close(run["real_chip"]["seconds"], run["seconds"].number() / 2.5);
  const std::map<std::string, std::string> refusals = {
      {"real_chip = X", "needs both"},
      {"real_chip_scale = 4", "needs both"},
      {"real_chip_scale = 1/16", "A sixteenth of a chip is 16"},
      {"real_chip_scale = 0.0625", "A sixteenth of a chip is 16"},
      {"real_chip_scale = 2\nreal_chip_scale = 3", "another value"},
      {"real_chip = X\nreal_chip = Y", "another value"},
      {"real_chip = " + std::string(64, 'x'), "1 to 63 bytes"}};
  for (const auto &[keys, refusal] : refusals) {
    folder.write("m.ini", "rows = 8\n" + keys + "\n");
    const Result result = systole(folder, line);
    EXPECT_EQ(result.exit_code, 2) << keys;
    EXPECT_PRED2(contains, result.err, refusal);
  }
  folder.write("m.ini", "[about]\nmac_pj = low\nreal_chip = X\n[machine]\nrows = 8\n");
  const Result notes = systole(folder, line);
  EXPECT_EQ(notes.exit_code, 0);
  EXPECT_PRED2(contains, notes.err, "mac_pj is only a note");
}

}  // namespace
