// SCALE-Sim's layer lists, configurations and cycle counts, and the presets.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "tests/support/summary.h"

extern "C" {
#include "base/json.h"
#include "harness/machine/catalog.h"
#include "harness/machine/file.h"
#include "harness/models/layer_list/layer_list.h"
}

namespace {

using support::contains;
using support::Folder;
using support::Summary;

const std::string kConvolutionHeader =
    "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, "
    "Strides,\n";

// "name MxNxK" for each layer, then each warning; or the refusal. Paths are cut to the file's name.
std::string layers_of(const std::string &contents, int64_t batch = 1) {
  const Folder folder;
  sy_topology topology;
  sy_error error;
  const sy_status status =
      sy_topology_read(folder.write("t.csv", contents).c_str(), batch, &topology, &error);
  std::string text =
      status == SY_ERROR_INPUT ? std::string(error.message).substr(folder.path().size() + 1) : "";
  for (size_t i = 0; status == SY_OK && i < topology.layers.count; i++) {
    const sy_topology_layer &layer = topology.layers.items[i];
    text += layer.name + (" " + std::to_string(layer.m)) + "x" + std::to_string(layer.n) + "x" +
            std::to_string(layer.k) + (layer.count > 1 ? "*" + std::to_string(layer.count) : "") +
            ";";
  }
  for (size_t i = 0; status == SY_OK && i < topology.warnings.count; i++) {
    text += std::string(topology.warnings.items[i]).substr(folder.path().size());
  }
  sy_topology_free(&topology);
  return text;
}

TEST(Topology, ReadsTheSameLayersHoweverTheFileWasSaved) {
  for (const char *contents : {
           "Layer,M,N,K,\na,1,2,3,\nb,4,5,6,\n",
           "a,1,2,3\nb,4,5,6",
           "\xEF\xBB\xBFLayer,\xC2\xA0M,\xC2\xA0N,\xC2\xA0K\r\na,\xC2\xA0"
           "1,2,3\r\nb,4,5,6\r\n",
           "Layer\t M\t N\t K\t\na\t1\t2\t3\t\nb\t4\t5\t6\t\n",
           "sep=;\nLayer;M;N;K\na;1;2;3\nb;4.0;5;6\n",
           "My model, 2024\n\nLayer,M,N,K\n,,,,\nEncoder,\na  ,1  ,2  ,3 # first\nb,4,5,6,#dw\n",
           "# say \"hi\nLayer,M,N,K\n#old,7,8,9\n\"a\",\"1\",2,3\nLayer,M,N,K\nb,4,5,6,# a \"b\n",
           "Layer,M,N,K,Eh,Ew,e2,note\na,1,2,3,9,9,81,7\nb,4,5,6,,,,x\n",
           ",Layer,M,N,K\n0,a,1,2,3\n1,b,4,5,6\n",
           "op,rows,outputs,inputs\na,1,2,3\nb,4,5,6\n",
           "Layer,M,N,K,Sparsity\na,1,2,3,1:1\nb,4,5,6,4:4\n",
       }) {
    EXPECT_EQ(layers_of(contents), "a 1x2x3;b 4x5x6;") << contents;
  }
}

TEST(Topology, LowersConvolutions) {
  // 10, 3 and stride 2 give 4 positions, and 12, 5 and stride 2 give 4 too.
  EXPECT_EQ(layers_of(kConvolutionHeader + "c,10,12,3,5,7,8,2,\n"), "c 16x8x105;");
  EXPECT_EQ(layers_of("c,10,13,3,5,7,8,2\n", 3), "c 60x8x105;");
  EXPECT_EQ(layers_of(kConvolutionHeader + "c_DP,6,6,3,3,7,2,1\nc_dw,6,6,3,3,7,2,1\n"),
            "c_DP 16x2x9*7;c_dw 16x2x63;");
  EXPECT_EQ(layers_of("Layer,Ifmap H,IFMAP W,Filtr H,Filter W,Chanels,Filters,Strides,Batch "
                      "Size\nc,4,4,1,1,2,3,1,5\n",
                      2),
            "c 160x3x2;");
  EXPECT_EQ(layers_of("# Layer,M,N,K,Batch\na,1,2,3,5\n"), "a 5x2x3;");
}

TEST(Topology, WarnsOfWhatItPassesOver) {
  const std::pair<std::string, std::string> cases[] = {
      {"Layer,M,N,K,Sparsity\na,1,2,3,2:4\n", "t.csv:2: sparse layers run dense"},
      {"Layer,M,N,K\na,1,2,3,600\n", "t.csv:2: numbers in further columns"},
      {"Layer,M,K,N\na,1,2,3\n", "t.csv:1: the header has another order"},
      {"Layer,M,N,K\na,1,2,3\nTotal,1,2,3\n", "t.csv:3: this row is taken as a total"},
      {"Layer,M,N,K\na,1,2,3\nb,M,N\n", "t.csv:3: this row is taken as a title"},
  };
  for (const auto &[contents, warning] : cases) {
    EXPECT_PRED2(contains, layers_of(contents), "a 1x2x3;/" + warning);
  }
}

TEST(Topology, RefusesWithTheLineAndTheCause) {
  const std::string gemm = "Layer,M,N,K\n\na,1,2,3\n";
  const std::pair<std::string, std::string> cases[] = {
      {gemm + "b,1,H,3\n", "t.csv:4: column 3 (N): 'H' is not a whole number"},
      {"Layer,M,N,K\nb,B,H,H\n", "t.csv:2: column 2 (M): 'B'"},
      {gemm + "b,1,,3\n", "t.csv:4: column 3 (N) is empty"},
      {gemm + "b,1,2\n", "t.csv:4: column 4 (K) is empty"},
      {gemm + "b,#REF!,2,3\n", "t.csv:4: column 2 (M): '#REF!'"},
      {gemm + "b,0,2,3\n", "t.csv:4: column 2 (M): 0 is out of range"},
      {gemm + "b,1.024,2,3\n", "t.csv:4: column 2 (M): '1.024'"},
      {gemm + "b 4 5 6\n", "t.csv:4: this row's numbers are not in columns"},
      {gemm + "\"b,4,5,6\nc,7,8,9\n", "t.csv:4: a quotation mark is never closed"},
      {gemm + "b,9,9,3,3,1,1,1\n", "t.csv:4: the file is in GEMM form"},
      {gemm + "b,2147483647,2147483647,2147483647\n", "t.csv:4: the multiply-accumulates overflow"},
      {"Batch,K,N,M,Layer\n1,2,3,4,a\n", "t.csv:1: the columns go by position"},
      {"M,N,K,Batch\n1,2,3,4\n", "t.csv:1: the columns go by position"},
      {kConvolutionHeader + "c,2,9,3,3,1,1,1\n",
       "t.csv:2: the filter (3x3) is larger than its input (2x9)"},
      {kConvolutionHeader + "c,99999,99999,1,1,1,1,1\n",
       "t.csv:2: the layer's M is over the limit"},
      {kConvolutionHeader, "t.csv has no layers"},
  };
  for (const auto &[contents, refusal] : cases)
    EXPECT_EQ(layers_of(contents).rfind(refusal, 0), 0U) << layers_of(contents);
}

TEST(Topology, RunsEachRowAsAnOpOnTheRtlAndInThePredictor) {
  const Folder folder;
  folder.write("t.csv",
               kConvolutionHeader + "c,6,6,3,3,2,7,1\nc,5,5,1,1,4,3,2\nd_DP,4,4,3,3,5,1,1\n");
  const Summary rtl(folder, support::k3x5, "topology t.csv --batch 2");
  ASSERT_EQ(rtl.text("status"), "pass");
  ASSERT_EQ(json_array_size(rtl.at("ops")), 3U);
  EXPECT_EQ(rtl.text("ops.1.name"), "c");
  EXPECT_EQ(rtl.integer("ops.0.macs"), 32 * 7 * 18);
  EXPECT_EQ(rtl.integer("ops.1.macs"), 18 * 3 * 4);
  EXPECT_EQ(rtl.integer("ops.2.macs"), 5 * 8 * 9);
  EXPECT_EQ(rtl.integer("checked_elements"), 32 * 7 + 18 * 3 + 5 * 8);
  EXPECT_LT(rtl.integer("saturations"), rtl.integer("checked_elements") / 20);
  const Summary predicted(folder, support::k3x5, "topology t.csv --batch 2 --backend predict");
  EXPECT_EQ(predicted.integer("macs"), rtl.integer("macs"));
  EXPECT_EQ(json_array_size(predicted.at("ops")), 3U);
}

TEST(Topology, RefusesALateLayerThatIsTooLargeBeforeAnyRuns) {
  const Folder folder;
  folder.write("t.csv", "slow,20000,1000,1000\nhuge,2000000,2000000,9\n");
  const auto result = support::systole({"run", "topology", "t.csv"}, folder.path());
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_PRED2(contains, result.err, "--backend predict");
}

TEST(ScaleSimCycles, AreThreeFewerForEachTileWithoutOverlap) {
  for (const sy_machine &machine : {support::k12x14, support::k16x16}) {
    const int64_t rows = machine.geometry.rows, cols = machine.geometry.cols, tiles = 2 * 3;
    for (const int64_t m : {1, 16, 29}) {
      const Summary run(Folder(), machine,
                        "gemm --m " + std::to_string(m) + " --n " + std::to_string(2 * cols) +
                            " --k " + std::to_string(3 * rows) +
                            " --set overlap=off --set weights=sram --set activations=sram");
      const int64_t scale_sim = tiles * (2 * rows + cols + m - 2) - 1;
      EXPECT_EQ(run.integer("array_cycles") - run.integer("cycles_by_state.bank_conflict"),
                scale_sim + 1 + 3 * tiles);
    }
  }
}

struct Config {
  explicit Config(const std::string &contents) {
    const Folder folder;
    sy_settings settings = {};
    const sy_notices listener = {[](void *lines, const char *line) {
                                   static_cast<std::vector<std::string> *>(lines)->push_back(line);
                                 },
                                 &notices};
    status = sy_settings_load(&settings, folder.write("scale.txt", contents).c_str(), "", listener,
                              &error);
    if (status == SY_OK) status = sy_settings_resolve(&settings, &machine, &error);
  }
  sy_status status;
  sy_error error = {};
  sy_machine machine = {};
  std::vector<std::string> notices;
};

const std::string kArchitecture =
    "[general]\nrun_name = x\n[architecture_presets]\nArrayHeight: 12\narraywidth = 14\n"
    "IfmapSramSzkB: 100\nFilterSramSz: 20\nOFMAPSRAMSZKB: 3\nIfmapOffset: 0\n";

TEST(ScaleSimConfig, GivesTheArrayTheSramAndTheBandwidth) {
  const Config user(kArchitecture +
                    "Dataflow : WS\nBandwidth : 60\n[run_presets]\nInterfaceBandwidth: USER");
  ASSERT_EQ(user.status, SY_OK) << user.error.message;
  EXPECT_EQ(user.machine.geometry.rows, 12);
  EXPECT_EQ(user.machine.geometry.cols, 14);
  EXPECT_EQ(user.machine.geometry.sram_kib, 123);
  EXPECT_EQ(user.machine.dram.bytes, 60);
  EXPECT_EQ(user.machine.geometry.bus_bytes, 64);
  ASSERT_EQ(user.notices.size(), 1U);
  EXPECT_PRED2(contains, user.notices[0], "ignored run_name, IfmapOffset");

  const Config unlimited(kArchitecture + "Bandwidth : 10,20\nInterfaceBandwidth: CALC\n");
  ASSERT_EQ(unlimited.status, SY_OK) << unlimited.error.message;
  EXPECT_EQ(unlimited.machine.geometry.bus_bytes, 128);
  EXPECT_EQ(unlimited.machine.dram.bytes, 128);
  EXPECT_EQ(unlimited.machine.dram.latency, 0);

  const Config wide(
      "ArrayHeight: 256\nArrayWidth: 8\nIfmapSramSz: 1\nFilterSramSz: 2\nOfmapSramSz: 2\n");
  EXPECT_EQ(wide.machine.geometry.sram_kib, 8);
}

TEST(ScaleSimConfig, RefusesWhatItCannotRun) {
  const std::pair<std::string, std::string> cases[] = {
      {kArchitecture + "Dataflow : os\n", ":10: Dataflow is 'os' (output stationary)"},
      {kArchitecture + "ArrayHeight: 32\n", ":10: ArrayHeight already has another value"},
      {kArchitecture + "InterfaceBandwidth: USER\n",
       ":10: InterfaceBandwidth is USER, which needs"},
      {kArchitecture + "Bandwidth: x\nInterfaceBandwidth: USER\n", ":10: Bandwidth: 'x'"},
      {"ArrayHeight: 512\n", ":1: ArrayHeight: 512 is out of range"},
      {"ArrayHeight: 8\n", "needs ArrayWidth"},
  };
  for (const auto &[contents, refusal] : cases) {
    const Config config(contents);
    EXPECT_EQ(config.status, SY_ERROR_INPUT);
    EXPECT_PRED2(contains, config.error.message, refusal);
  }
}

TEST(Presets, KeepThePublishedBalancesAndNameASource) {
  // Peak operations a second over twice the bytes a second.
  const std::map<std::string, double> published = {{"tpu-v1", 92e12 / 2 / 34e9},
                                                   {"tpu-v5e", 197e12 / 2 / 819e9},
                                                   {"tpu-v5p", 459e12 / 2 / 2765e9},
                                                   {"trillium", 918e12 / 2 / 1638e9},
                                                   {"trainium2", 8 * 128 * 128 * 2.4e9 / 2.9e12},
                                                   {"lpu", std::ceil(750e12 / 2 / 80e12)}};
  json_t *presets = json_array();
  sy_error error;
  support::check(sy_catalog_presets(support::root().c_str(), presets, &error), error);
  ASSERT_EQ(json_array_size(presets), published.size() + 1);
  const std::string listing = support::systole({"machines"}).out;
  for (size_t i = 0; i < json_array_size(presets); i++) {
    const json_t *preset = json_array_get(presets, i);
    const std::string name = sy_json_string_at(preset, "name");
    EXPECT_PRED2(contains, listing, "\n" + name + " ");
    if (name == "default") continue;
    EXPECT_NEAR(sy_json_number_at(preset, "balance") / published.at(name), 1, 0.005) << name;
    for (const char *key : {"keeps", "scales", "source"})
      EXPECT_STRNE(sy_json_string_at(preset, key), "");
  }
  EXPECT_PRED2(contains, listing, "NVIDIA H100");
  json_decref(presets);
}

TEST(Presets, SayHowManyChipsWouldHoldResidentWeights) {
  // 1 GiB of weights, and 220 MiB a chip.
  const auto result = support::systole(
      support::words("run gemm --m 1 --n 32768 --k 32768 --machine lpu --backend predict"));
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_PRED2(contains, result.err, "5 such chips");
}

}  // namespace
