// systole sweep, as users run it.
#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "tests/support/json.h"
#include "tests/support/machines.h"
#include "tests/support/system.h"

extern "C" {
#include "base/workers/journal.h"
#include "harness/campaigns/sweep/sweep.h"
#include "harness/report/csv.h"
#include "harness/report/words/points.h"
#include "harness/run/spec.h"
}

namespace {

using support::contains;
using support::Folder;
using support::read_file;
using support::Result;

// On the 3x5 machine, which the line may override.
Result sweep(const Folder &folder, const std::string &line) {
  const auto start = support::join({"sweep", "gemm"}, support::options_for(support::k3x5));
  return support::systole(support::join(start, support::words(line)), folder.path());
}

// A column of a CSV file, if no field before it holds a comma.
std::string column(const std::string &path, const std::string &title) {
  std::istringstream lines(read_file(path));
  std::string line, values;
  std::getline(lines, line);
  const auto before = static_cast<long>(("," + line + ",").find("," + title + ","));
  if (before < 0) return "no " + title;
  const long index = std::count(line.begin(), line.begin() + before, ',');
  while (std::getline(lines, line)) {
    std::istringstream fields(line);
    std::string field;
    for (long i = 0; i <= index; i++) std::getline(fields, field, ',');
    values += field + ";";
  }
  return values;
}

TEST(Sweep, RunsEveryCombinationAsARunWould) {
  const Folder folder;
  const Result result =
      sweep(folder, "--m 2 --n 7,9 --k 8 --batch 1,3 --set dram-latency=5,50 --json --out s");
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const Json points(result.out);
  ASSERT_EQ(points.size(), 8U);
  EXPECT_EQ(column(folder / "s/sweep.csv", "n"), "7;7;7;7;9;9;9;9;");
  EXPECT_EQ(column(folder / "s/sweep.csv", "dram_latency"), "5;50;5;50;5;50;5;50;");
  EXPECT_EQ(column(folder / "s/sweep.csv", "macs"), "112;112;336;336;144;144;432;432;");
  EXPECT_LT(points[6]["cycles"].integer(), points[7]["cycles"].integer());
  EXPECT_EQ(points[7]["point"]["batch"].text(), "3");
  const Json alone(support::run({"sh", "-c", points[7]["replay"].text() + " --json"}).out);
  EXPECT_EQ(alone["cycles"].integer(), points[7]["cycles"].integer());
  EXPECT_EQ(alone["output_hash"].text(), points[7]["output_hash"].text());
}

TEST(Sweep, SaysWhichSettingsFollowedTheArrayOrTheMachine) {
  const std::string gemm = "sweep gemm --m 4 --n 9 --k 9 --backend predict ";
  const Result arrays = support::systole(support::words(gemm + "--array 8x8,64x64"));
  EXPECT_PRED2(contains, arrays.out,
               "Along with the array, these changed: lanes (8, 64), bus_bytes (32, 64).");
  EXPECT_PRED2(contains, arrays.out, "PREDICTED");
  const Result machines = support::systole(support::words(gemm + "--machine tpu-v5e,tpu-v5p"));
  EXPECT_PRED2(contains, machines.out,
               "dram_bytes_per_cycle (34.1, 49.4), clock_mhz (1500, 1750).");
}

TEST(Sweep, EstimatesAreaAndTimeWhereTheChipsDiffer) {
  const Folder folder;
  const std::string gemm = "sweep gemm --m 64 --n 64 --k 64 --backend predict --json ";
  const Result arrays =
      support::systole(support::words(gemm + "--array 8x8,32x32 --out s"), folder.path());
  EXPECT_PRED2(contains, arrays.err, "est. mm2  est. time");
  EXPECT_PRED2(contains, arrays.err, "Est. mm2 and est. time are estimates");
  EXPECT_PRED2(contains, read_file(folder / "s/sweep.csv"), ",estimates.area_mm2,");
  const Json points(arrays.out);
  const auto of = [&](size_t point, const char *name) {
    return points[point]["estimates"][name].number();
  };
  EXPECT_GT(of(1, "array_mm2"), 8 * of(0, "array_mm2"));
  EXPECT_NEAR(of(1, "area_mm2"), of(1, "logic_mm2") + of(1, "ram_mm2"), 1e-3);
  EXPECT_NEAR(of(1, "seconds") * of(1, "clock_mhz") * 1e6, points[1]["cycles"].number(), 0.5);
  EXPECT_FALSE(contains(support::systole(support::words(gemm + "--batch 1,2")).err, "est. m"));
}

TEST(Sweep, ReportsAFailedPointAndKeepsTheRest) {
  const Folder folder;
  const Result result =
      sweep(folder, "--m 1 --n 8,800 --k 8 --set weights=sram --set weight_ports=1,4 --out s");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_PRED2(contains, result.out, "Failed at n 800, weight_ports 1: weights=sram needs");
  EXPECT_PRED2(contains, result.out, "Failed at n 8, weight_ports 4: weight_ports is 4");
  EXPECT_EQ(column(folder / "s/sweep.csv", "status"), "pass;fail;fail;fail;");
  EXPECT_EQ(column(folder / "s/sweep.csv", "macs"), "64;;;;");
}

TEST(Sweep, ExitsWithOneForRtlThatFails) {
  const Folder folder;
  support::edit_file(folder.copy_rtl() + "/array/pe.sv", "endmodule", "not verilog");
  const Result result = sweep(folder, "--m 1 --n 1,2 --k 1 --rtl rtl --json");
  EXPECT_EQ(result.exit_code, 1) << result.err;
  EXPECT_EQ(Json(result.out)[1]["failure"]["kind"].text(), "build");
}

TEST(Sweep, RefusesABadCommandAndLeavesTheFolderUsable) {
  const Folder folder;
  const std::pair<std::string, std::string> cases[] = {
      {"--k 1,x", "--k: 'x' is not a whole number"},
      {"--k 1,", "--k: the value is empty"},
      {"--k 1 --set banks=2,3", "3 is not a power"},
      {"--k 1 --array 3x5,4", "'4' is not ROWSxCOLS"},
      {"--k 1 --machine default,none", "no file or preset called 'none'"},
      {"--batch 1,2", "--k is missing"}};
  for (const auto &[line, cause] : cases) {
    const Result result = sweep(folder, "--m 1 --n 1 --out s " + line);
    EXPECT_EQ(result.exit_code, 2) << line;
    EXPECT_PRED2(contains, result.err, cause);
  }
  EXPECT_EQ(sweep(folder, "--m 1 --n 1 --k 1,2 --out s").exit_code, 0);
}

TEST(Sweep, ResumesWithOnlyThePointsThatAreMissing) {
  const Folder folder;
  const std::string line = "--m 1,2,3,4 --n 3 --k 3 --jobs 1 --json --out s";
  const Json first(sweep(folder, line).out);
  // As a kill would leave it: the header, two points and part of a third.
  const std::string journal = read_file(folder / "s/journal.jsonl");
  support::write_file(folder / "s/journal.jsonl",
                      journal.substr(0, journal.find("{\"task\":2") + 40));
  const Result result = sweep(folder, line);
  EXPECT_PRED2(contains, result.err, "resuming: 2 of 4 points are done");
  const Json second(result.out);
  ASSERT_EQ(second.size(), 4U);
  EXPECT_EQ(second[1]["sim_seconds"].number(), first[1]["sim_seconds"].number());
  EXPECT_EQ(second[3]["cycles"].integer(), first[3]["cycles"].integer());
}

TEST(Sweep, RefusesToResumeOtherResults) {
  const Folder folder;
  const std::string line = "--m 1,2 --n 3 --k 3 --machine ./m.ini --out s";
  folder.write("m.ini", "clock_mhz = 500\n");
  ASSERT_EQ(sweep(folder, line).exit_code, 0);
  const std::string before = read_file(folder / "s/sweep.csv");
  EXPECT_PRED2(contains, sweep(folder, line + " --seed 2").err, "differs in `seed`");
  support::edit_file(folder.copy_rtl() + "/array/pe.sv", "endmodule", "// edited\nendmodule");
  EXPECT_PRED2(contains, sweep(folder, line + " --rtl rtl").err, "different RTL");
  folder.write("m.ini", "clock_mhz = 600\n");
  EXPECT_PRED2(contains, sweep(folder, line).err, "differs in `machine`");
  EXPECT_EQ(read_file(folder / "s/sweep.csv"), before);
}

TEST(Sweep, ReplacesNoFileThatItDidNotWrite) {
  for (const std::string name : {"sweep.csv", "summary.json"}) {
    const Folder folder;
    folder.write(name, "mine");
    const Result result = sweep(folder, "--m 1,2 --n 3 --k 3 --out .");
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_PRED2(contains, result.err, "would replace ./" + name);
    EXPECT_EQ(read_file(folder / name), "mine");
  }
}

TEST(Sweep, MergesShardsAndNamesAMissingOne) {
  const Folder folder;
  const std::string line = "--m 1,2,3,4,5 --n 3 --k 3 ";
  for (const std::string shard : {"0", "1", "2"}) {
    ASSERT_EQ(sweep(folder, line + "--shard " + shard + "/3 --out s" + shard).exit_code, 0);
  }
  EXPECT_EQ(column(folder / "s1/sweep.csv", "m"), "2;5;");
  const Result partial = support::systole(support::words("merge s0 s2 --out all"), folder.path());
  EXPECT_EQ(partial.exit_code, 2);
  EXPECT_PRED2(contains, partial.err, "--shard 1/3");
  ASSERT_EQ(support::systole(support::words("merge s2 s0 s1 --out all"), folder.path()).exit_code,
            0);
  ASSERT_EQ(sweep(folder, line + "--out whole").exit_code, 0);
  for (const char *title : {"m", "cycles", "output_hash"}) {
    EXPECT_EQ(column(folder / "all/sweep.csv", title), column(folder / "whole/sweep.csv", title));
  }
}

TEST(Sweep, TakesAFileWithACommaWholeAndKeepsItsNameAsText) {
  const Folder folder;
  folder.write("=a,b.csv", "l,1,2,3\n");
  const Result result = support::systole(
      support::words("sweep topology =a,b.csv --batch 1,2 --backend predict --out s"),
      folder.path());
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(column(folder / "s/sweep.csv", "batch"), "1;2;");
  EXPECT_PRED2(contains, read_file(folder / "s/sweep.csv"), ",\"'=a,b.csv\",");
}

// Counted in Jansson's allocations. A fork costs as much as the process holds, and so adds those
// that are live.
struct Work {
  static inline long live, total;

  static long of(const std::function<void()> &step) {
    static const int registered = pthread_atfork([] { total += live; }, nullptr, nullptr);
    EXPECT_EQ(registered, 0);
    live = total = 0;
    json_set_alloc_funcs([](size_t bytes) { return live++, total++, malloc(bytes); },
                         [](void *block) { live--, free(block); });
    step();
    json_set_alloc_funcs(malloc, free);
    return total;
  }
};

void sweep_here(const std::string &m, const std::string &out) {
  const sy_workload *gemm = sy_workload_find("gemm");
  const sy_option_table own = {"", gemm->options, gemm->option_count};
  const sy_option_table *const tables[] = {&own, &sy_device_options, nullptr};
  auto words = support::words("gemm --n 1,2,3,4 --k 1,2,3,4,5 --backend predict --m " + m);
  std::vector<char *> line;
  for (std::string &word : words) line.push_back(word.data());
  sy_arguments arguments = {};
  sy_axes axes = {};
  sy_error error;
  const char *data = support::root().c_str();
  support::check(
      sy_arguments_split(static_cast<int>(line.size()), line.data(), tables, &arguments, &error),
      error);
  support::check(sy_axes_read(&arguments, data, {}, &axes, &error), error);
  const sy_sweep sweep = {gemm, &axes, "systole", data, {}, 1, {0, 1}};
  json_t *summaries = json_array();
  support::check(sy_sweep_run(&sweep, out.c_str(), summaries, &error), error);
  json_decref(summaries);
  sy_axes_free(&axes);
  free(arguments.items);
}

void merge_and_describe(const std::string &from, const std::string &out) {
  sy_strings folders = {};
  sy_strings_add(&folders, "%s", from.c_str());
  sy_journal journal;
  sy_error error;
  support::check(sy_journal_merge(&folders, out.c_str(), &journal, &error), error);
  sy_text text = {};
  support::check(sy_points_write_csv(journal.results, out.c_str(), &error), error);
  sy_describe_points(journal.results, &text);
  sy_text_free(&text);
  sy_journal_close(&journal);
  sy_strings_free(&folders);
}

TEST(Sweep, TenTimesThePointsAreAtMostElevenTimesTheWork) {
  std::vector<long> fresh, resumed, merged;
  for (const std::string m : {"1,2", "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20"}) {
    const Folder folder;
    fresh.push_back(Work::of([&] { sweep_here(m, folder / "s"); }));
    const std::string journal = read_file(folder / "s/journal.jsonl");
    folder.write("s/journal.jsonl", journal.substr(0, journal.size() / 2));
    resumed.push_back(Work::of([&] { sweep_here(m, folder / "s"); }));
    merged.push_back(Work::of([&] { merge_and_describe(folder / "s", folder / "all"); }));
  }
  for (const auto &work : {fresh, resumed, merged}) {
    EXPECT_GT(work[1], 9 * work[0]);
    EXPECT_LE(work[1], 11 * work[0]);
  }
}

}  // namespace
