// The checks, each on a planted fault, and the reports. Nothing here simulates.
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/machines.h"
#include "tests/support/system.h"

extern "C" {
#include "base/table.h"
#include "harness/check/counters.h"
#include "harness/check/outputs.h"
#include "harness/report/folder.h"
#include "harness/report/limit/limit.h"
#include "harness/report/trace/cycle_log.h"
#include "harness/run/progress.h"
#include "harness/run/result.h"
#include "harness/workloads/gemm.h"
}

namespace {

// A 2x3x4 product, and the samples and counters of a right run of it.
class SmallRun : public testing::Test {
 protected:
  SmallRun() {
    sy_gemm gemm = {};
    gemm.m = 2;
    gemm.n = 3;
    gemm.k = 4;
    sy_error lowering;
    support::check(sy_gemm_lower(&gemm, &graph, &lowering), lowering);
    for (sy_probe &cycle : cycles) {
      cycle.active_pes = cycle.row_macs = 8;
      cycle.dram_read_bytes = 10;
    }
    cycles[0].bank_reads = 1;
    cycles[1].state = SY_STATE_DRAIN;
    cycles[1].bank_writes = 3;
    cycles[1].dram_write_bytes = 5;
    cycles[2].sram_read_bytes = 100;
    cycles[2].sram_write_bytes = 7;
    uint64_t *counters = outcome.counters;
    counters[SY_COUNTER_CYCLES] = 3;
    counters[SY_COUNTER_MACS] = 24;
    counters[SY_COUNTER_DRAM_READ_BYTES] = outcome.bus_read_bytes = 30;
    counters[SY_COUNTER_DRAM_WRITE_BYTES] = outcome.bus_write_bytes = 5;
    counters[SY_COUNTER_DRAM_WEIGHT_BYTES] = 35;
    counters[SY_COUNTER_SRAM_READ_BYTES] = 100;
    counters[SY_COUNTER_SRAM_WRITE_BYTES] = 7;
    counters[SY_COUNTER_STATE_COMPUTE] = 2;
    counters[SY_COUNTER_STATE_DRAIN] = 1;
    bytes(false, SY_FOR_INPUTS, false) = 60;
    bytes(false, SY_FOR_WEIGHTS, false) = 40;
    bytes(false, SY_FOR_OUTPUTS, true) = 7;
    bytes(true, SY_FOR_WEIGHTS, false) = 30;
    bytes(true, SY_FOR_OUTPUTS, true) = 5;
  }
  ~SmallRun() override { sy_kernel_graph_free(&graph); }

  uint64_t &bytes(bool dram, sy_purpose operand, bool write) {
    return outcome.operands.bytes[sy_sum_at(dram, operand, write)];
  }

  sy_status check() {
    sy_op_figures op = {};
    sy_probe_sums sums = {&op, 1};
    sy_probe_sums_add(&sums, cycles, 3);
    SY_TRY(sy_check_counters(&outcome, &sums, &failure, &error));
    return sy_check_work(&graph, 0, &outcome, &sums, &failure, &error);
  }

  std::string log(int64_t every) {
    const support::Folder folder;
    sy_cycle_log *file = nullptr;
    support::check(sy_cycle_log_open(folder.path().c_str(), 2, every, &file, &error), error);
    support::check(sy_cycle_log_name_ops(file, &graph, &error), error);
    support::check(sy_cycle_log_add(file, cycles, 3, &error), error);
    support::check(sy_cycle_log_commit(file, &error), error);
    sy_cycle_log_free(file);
    return support::read_file(folder / "cycles.csv");
  }

  sy_kernel_graph graph = {};
  sy_probe cycles[3] = {};
  sy_outcome outcome = {};
  sy_failure failure = {};
  sy_error error = {};
};
using Checks = SmallRun;
using Reports = SmallRun;

TEST_F(Checks, AWrongElementIsNamed) {
  int32_t right[6] = {1, 2, 3, 4, 5, 6}, wrong[6] = {1, 2, 3, 4, -9, 0};
  void *expected[3] = {nullptr, nullptr, right}, *actual[3] = {nullptr, nullptr, wrong};
  EXPECT_EQ(sy_check_outputs(&graph, expected, expected, &failure, &error), SY_OK);
  EXPECT_EQ(sy_check_outputs(&graph, expected, actual, &failure, &error), SY_ERROR_HARDWARE);
  EXPECT_STREQ(
      error.message,
      "mismatch in op gemm: element c[1, 1] is -9, expected 5 (2 of its 6 elements differ)");
}

TEST_F(Checks, EveryCounterWithAWitnessIsChecked) {
  const std::vector<int> unwitnessed = {SY_COUNTER_ARRAY_CYCLES, SY_COUNTER_BANK_CONFLICTS,
                                        SY_COUNTER_VECTOR_CYCLES, SY_COUNTER_INSTRUCTIONS};
  ASSERT_EQ(check(), SY_OK) << error.message;
  for (int i = 0; i < SY_COUNTER_COUNT; i++) {
    if (std::count(unwitnessed.begin(), unwitnessed.end(), i)) continue;
    outcome.counters[i]++;
    EXPECT_EQ(check(), SY_ERROR_HARDWARE) << i;
    outcome.counters[i]--;
  }
  outcome.bus_read_bytes++;
  EXPECT_EQ(check(), SY_ERROR_HARDWARE);
  EXPECT_STREQ(error.message, "wrong counter: dram_read_bytes is 30, expected 31 from the bus");
}

TEST_F(Checks, TheBytesByOperandMustMakeUpTheCounters) {
  for (uint64_t &sum : outcome.operands.bytes) {
    sum++;
    EXPECT_EQ(check(), SY_ERROR_HARDWARE) << &sum - outcome.operands.bytes;
    sum--;
  }
  EXPECT_STREQ(error.message,
               "wrong counter: dram_write_bytes is 5, expected 6 from the accesses by operand");
  std::swap(bytes(true, SY_FOR_INPUTS, false), bytes(true, SY_FOR_WEIGHTS, false));
  EXPECT_EQ(check(), SY_ERROR_HARDWARE);
  EXPECT_PRED2(support::contains, error.message, "dram_bytes_by_class for the inputs is 0");
}

TEST_F(Checks, MacsMustBeThoseOfTheShapesLessWhatIsMasked) {
  graph.kernels[0].k = 5;
  EXPECT_EQ(check(), SY_ERROR_HARDWARE);
  EXPECT_EQ(failure.expected, 30);
  graph.kernels[0].a_zeros = {true, 3, 1};
  EXPECT_EQ(check(), SY_OK);
  graph.kernels[0].k = 3;
  EXPECT_EQ(check(), SY_ERROR_HARDWARE);
  EXPECT_EQ(failure.expected, 18);
}

const std::string kHeader =
    "cycle,op,state,active_pes,dram_read_bytes,dram_write_bytes,sram_read_bytes,sram_write_bytes,"
    "bank0,bank1";

TEST_F(Reports, TheLogHasARowForEachCycle) {
  EXPECT_EQ(log(1), kHeader +
                        "\n0,gemm,compute,8,10,0,0,0,1,0\n"
                        "1,gemm,drain,8,10,5,0,0,1,1\n"
                        "2,gemm,compute,8,10,0,100,7,0,0\n");
}

TEST_F(Reports, ASummedLogKeepsTheLastCyclesAndANameStaysText) {
  free(graph.ops[0].name);
  graph.ops[0].name = strdup("=1+\"a\",b");
  EXPECT_EQ(log(2), kHeader +
                        ",cycles,compute,weight_fetch,weight_shift,input_fetch,bank_conflict,"
                        "vector,drain,idle\n"
                        "0,\"'=1+\"\"a\"\",b\",compute,16,20,5,0,0,2,1,2,1,0,0,0,0,0,1,0\n"
                        "2,\"'=1+\"\"a\"\",b\",compute,8,10,0,100,7,0,0,1,1,0,0,0,0,0,0,0\n");
}

TEST_F(Reports, OpsOfOneNameJoinOnlyAcrossGraphs) {
  sy_kernel_graph_add_op(&graph, "gemm");
  sy_op_figures ops[2] = {{1}, {10}};
  const sy_simulation_result result = {outcome, ops};
  sy_run_result total = {};
  for (int i = 0; i < 3; i++)
    support::check(sy_run_result_add(&total, &graph, &result, true, &error), error);
  ASSERT_EQ(total.ops.count, 2u);
  EXPECT_EQ(total.ops.items[0].figures.cycles, 3u);
  EXPECT_EQ(total.ops.items[1].figures.cycles, 30u);
  EXPECT_EQ(total.counters[SY_COUNTER_MACS], 72u);
  sy_run_result_free(&total);
}

TEST_F(Reports, ASaturatedDramOutranksTheCommonestState) {
  sy_run_result result = {};
  std::copy_n(outcome.counters, SY_COUNTER_COUNT, result.counters);
  const uint64_t *states = &result.counters[SY_COUNTER_STATE_COMPUTE];
  EXPECT_STREQ(sy_limit_name(&support::kDefault, &result, states), "drain");
  const uint64_t unhindered[SY_STATE_COUNT] = {9}, hidden[SY_STATE_COUNT] = {};
  EXPECT_STREQ(sy_limit_name(&support::kDefault, &result, unhindered), "compute");
  EXPECT_EQ(sy_limit_name(&support::kDefault, &result, hidden), nullptr);
  sy_machine faster = support::kDefault;
  faster.dram.bytes = 32;
  EXPECT_STREQ(sy_limit_name(&faster, &result, states), "compute");
  sy_text sentence = {};
  sy_explain_limit(&faster, &result, &sentence);
  EXPECT_PRED2(support::contains, sentence.data, "67% of the cycles, but K and N fill only 5%");
  sy_text_free(&sentence);
}

TEST_F(Reports, OnlyALongRunReportsProgress) {
  std::string said;
  const auto say = [](void *context, const char *line) {
    *static_cast<std::string *>(context) += line;
  };
  sy_progress progress = {{say, &said}, 2, 16, sy_progress_macs_of(&graph)};
  sy_progress_report(&progress, "simulated", "cycles", 100);
  EXPECT_EQ(said, "");
  sy_progress_report(&progress, "simulated", "cycles", 120);
  EXPECT_EQ(said, "simulated 2 cycles in 20 s: 66% done, about 10 s left");
}

TEST(Table, ColumnsLineUp) {
  sy_table table = {"lrl"};
  sy_table_row(&table, "%s\t%s\t", sy_printable("é\t\x1b").text, sy_grouped(-1234567).text);
  sy_table_row(&table, "a heading that is wide");
  sy_table_row(&table, "abcd\t%s\tx", sy_grouped(-123).text);
  sy_text text = {};
  sy_table_render(&table, &text);
  EXPECT_STREQ(text.data, "é??   -1,234,567\na heading that is wide\nabcd        -123  x\n");
  sy_text_free(&text);
}

// Without a status, the run breaks off.
void write_results(const support::Folder &folder, const char *file, const char *status) {
  sy_results results = {};
  sy_error error;
  support::check(sy_results_open(&results, folder.path().c_str(), &error), error);
  support::write_file(std::string(results.staging.text) + "/" + file, status ? status : "");
  json_t *summary = json_pack("{sissss?}", "format", 1, "replay", "", "status", status);
  if (status) support::check(sy_results_commit(&results, summary, &error), error);
  json_decref(summary);
  sy_results_close(&results);
}

support::Words files_in(const support::Folder &folder) {
  support::Words names;
  for (const auto &entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    names.push_back(entry.path().string().substr(folder.path().size() + 1));
  }
  std::sort(names.begin(), names.end());
  return names;
}

TEST(Results, AFolderHoldsOneRunAndLosesNothingToAFailure) {
  const support::Folder folder;
  folder.write("mine", "");
  folder.write("unfinished-2147483647/cycles.csv", "");
  write_results(folder, "a", "pass");
  write_results(folder, "a", nullptr);
  EXPECT_EQ(files_in(folder), support::words("a mine summary.json"));
  EXPECT_EQ(support::read_file(folder / "a"), "pass");
  write_results(folder, "b", "pass");
  EXPECT_EQ(files_in(folder), support::words("b mine summary.json"));
  write_results(folder, "c", "fail");
  write_results(folder, "d", "fail");
  EXPECT_EQ(files_in(folder),
            support::words("d mine previous previous/b previous/summary.json summary.json"));
}

TEST(Results, PreviousHoldsOneRunAndKeepsOtherFiles) {
  const support::Folder folder;
  folder.write("previous/b", "mine");
  for (const char *file : {"a", "b"}) {
    write_results(folder, file, "pass");
    write_results(folder, "c", "fail");
  }
  EXPECT_EQ(files_in(folder), support::words("c previous previous/b previous/b.~1~ "
                                             "previous/summary.json summary.json"));
  EXPECT_EQ(support::read_file(folder / "previous/b.~1~"), "mine");
}

TEST(Results, AnotherProgramsFilesAreKept) {
  for (const std::string foreign : {R"({"files": ["mine"]})", "not JSON"}) {
    const support::Folder folder;
    for (const char *name : {"mine", "a", "a.~1~", "summary.json"}) folder.write(name, foreign);
    write_results(folder, "a", "pass");
    EXPECT_EQ(files_in(folder), support::words("a a.~1~ a.~2~ mine summary.json summary.json.~1~"));
    EXPECT_EQ(support::read_file(folder / "a.~2~"), foreign);
    EXPECT_EQ(support::read_file(folder / "summary.json.~1~"), foreign);
  }
}

}  // namespace
