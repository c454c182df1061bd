// The report, and the timeline and frames that --trace records for it.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <map>
#include <memory>
#include <regex>
#include <set>

#include "tests/support/json.h"
#include "tests/support/summary.h"

extern "C" {
#include "harness/report/page/chart.h"
#include "harness/report/trace/grid_log.h"
}

namespace {

using support::contains;
using support::Folder;
using support::read_file;
using support::Result;
using support::Summary;

bool exists(const std::string &path) { return access(path.c_str(), F_OK) == 0; }

// Each chart is in the page, and beside it in both formats.
void expect_charts(const std::string &folder, const support::Words &names) {
  const std::string page = read_file(folder + "/report.html");
  for (const std::string &name : names) {
    EXPECT_TRUE(contains(page, "data-svg=\"" + name + "\"")) << name;
    EXPECT_PRED2(contains, read_file(folder + "/" + name + ".svg"), "</svg>");
    EXPECT_EQ(read_file(folder + "/" + name + ".png").substr(1, 3), "PNG") << name;
  }
  for (const char *reference : {" src=", "href=\"http", "href='http", "@import"}) {
    EXPECT_FALSE(contains(page, reference)) << reference;
  }
}

TEST(Frames, ShowEveryProductOfTheMatmulAlikeOnBothGrids) {
  const Folder cells, flat;
  const std::string line = "gemm --m 4 --n 7 --k 5 --trace --grid ";
  const Summary run(cells, support::k3x5, line + "cells"),
      other(flat, support::k3x5, line + "flat");
  ASSERT_EQ(read_file(cells / "out/grid.json"), read_file(flat / "out/grid.json"));
  const Json frames = Json(read_file(cells / "out/grid.json"))["frames"];
  int64_t products = 0;
  for (size_t f = 0; f + 1 < frames.size(); f++) {
    const Json now = frames[f], next = frames[f + 1];
    for (size_t pe = 0; pe < 15; pe++) {
      const auto flags = now["flags"][pe].integer();
      if (!(flags & SY_PE_VALID)) continue;
      products += (flags & SY_PE_LIVE) != 0;
      const auto above = pe < 5 ? 0 : now["sum"][pe - 5].integer();
      EXPECT_EQ(next["sum"][pe].integer(),
                above + now["activation"][pe].integer() * now["weight"][pe].integer());
      if (pe % 5 == 4) continue;
      EXPECT_EQ(next["activation"][pe + 1].integer(), now["activation"][pe].integer());
    }
  }
  EXPECT_EQ(products, 4 * 7 * 5);
}

TEST(Timeline, HasASliceForEachInstructionAndOpsThatCoverTheRun) {
  const Folder folder;
  const Summary run(folder, support::k3x5, "gemm --m 20 --n 30 --k 40 --trace");
  const Json events = Json(read_file(folder / "out/timeline.json"))["traceEvents"];
  std::map<json_int_t, std::string> names;
  std::map<std::string, int64_t> slices, cycles, ends;
  for (size_t i = 1; i < events.size(); i++) {
    const json_int_t track = events[i]["tid"].integer();
    if (events[i]["ph"].text() == "M") {
      names[track] = events[i]["args"]["name"].text();
      continue;
    }
    const std::string &name = names.at(track);
    const int64_t start = std::llround(events[i]["ts"].number() * 1000),
                  length = std::llround(events[i]["dur"].number() * 1000);
    EXPECT_GE(start, ends[name]) << name;
    ends[name] = start + length;
    cycles[name] += length;
    slices[name]++;
  }
  EXPECT_EQ(slices.size(), 5U);
  EXPECT_EQ(cycles["op"], run.integer("cycles"));
  EXPECT_EQ(slices["load"] + slices["matmul"] + slices["vector"] + slices["store"],
            run.integer("instructions"));
  EXPECT_GE(cycles["matmul"], run.integer("array_cycles"));
}

TEST(History, SumsToTheSummaryWhateverARowCovers) {
  for (const std::string trace : {"--trace", "--trace-every 7"}) {
    const Folder folder;
    folder.write("t.csv", "\"a,\n\"\"b\",20,30,40\nc,9,9,9\n");
    const Summary run(folder, support::k3x5, "topology t.csv " + trace);
    const auto history = std::make_unique<sy_history>();
    sy_error error;
    support::check(sy_history_read((folder / "out/cycles.csv").c_str(), run.integer("cycles"),
                                   history.get(), &error),
                   error);
    json_t *ops = json_array();
    support::check(sy_history_read_timeline((folder / "out/timeline.json").c_str(), history.get(),
                                            ops, &error),
                   error);
    EXPECT_STREQ(json_string_value(json_array_get(ops, history->spans[0].op)), "a,\n\"b");
    EXPECT_STREQ(json_string_value(json_array_get(ops, history->spans[history->count - 1].op)),
                 "c");
    json_decref(ops);
    if (trace != "--trace") sy_history_coarsen(history.get(), 10);
    EXPECT_LE(history->count, trace != "--trace" ? 10U : SY_MAX_SPANS);
    double macs = 0, bytes = 0, computing = 0;
    for (size_t i = 0; i < history->count; i++) {
      const sy_span &span = history->spans[i];
      macs += span.macs;
      bytes += span.dram_bytes;
      computing += span.states[SY_STATE_COMPUTE];
    }
    EXPECT_EQ(macs, run.number("macs"));
    EXPECT_EQ(bytes, run.number("dram_read_bytes") + run.number("dram_write_bytes"));
    EXPECT_EQ(computing, run.number("cycles_by_state.compute"));
    EXPECT_EQ(history->banks, 4U);
  }
}

TEST(Report, OfARunKeepsEveryNameAsText) {
  const Folder folder;
  const std::string command = "`touch " + folder / "ran" + "`";
  folder.write("<b>.csv", "<script>alert(1)</script>,4,5,6\n=1+1,4,5,6\n" + command +
                              ",4,5,6\n"
                              "\"a\"\"b_c^d &#x3c; 'e'\",4,5,6\n");
  const Summary run(folder, support::k3x5, "topology <b>.csv --trace");
  const Result result = systole(folder, "report out");
  ASSERT_EQ(result.exit_code, 0) << result.err;
  expect_charts(folder / "out", {"ops", "roofline", "time", "banks"});
  EXPECT_FALSE(exists(folder / "ran"));
  const std::string page = read_file(folder / "out/report.html");
  EXPECT_FALSE(contains(page, "<script>alert"));
  EXPECT_FALSE(contains(page, "<b>.csv"));
  EXPECT_TRUE(contains(page, "<td>&lt;script&gt;alert(1)&lt;/script&gt;</td>"));
  EXPECT_TRUE(contains(page, "\"\\u003cscript>alert(1)\\u003c/script>\"")) << "in the timeline";
  for (const std::string chart : {"ops", "roofline"}) {
    const std::string svg = read_file(folder / ("out/" + chart + ".svg"));
    for (const char *text : {"&lt;script&gt;alert(1)", "=1+1", "`touch ", "a&quot;b_c^d &amp;"}) {
      EXPECT_TRUE(contains(svg, text)) << chart << ": " << text;
    }
  }
  EXPECT_TRUE(contains(read_file(folder / "out/cycles.csv"), ",'=1+1,"));
  EXPECT_EQ(Json(read_file(folder / "out/timeline.json"))["metadata"]["format"].integer(), 1);
}

// What a parser makes of the references that the templates write.
std::string decode(const std::string &markup) {
  const std::map<std::string, char> named = {
      {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"#39", '\''}};
  std::string text;
  for (size_t i = 0; i < markup.size(); i++) {
    if (markup[i] != '&') {
      text += markup[i];
      continue;
    }
    const std::string name = markup.substr(i + 1, markup.find(';', i) - i - 1);
    text += named.at(name);
    i += name.size() + 1;
  }
  return text;
}

// The texts that are all that an element of this name holds.
std::set<std::string> texts_in(const std::string &markup, const std::string &element) {
  std::set<std::string> texts;
  for (size_t end = 0; (end = markup.find("</" + element + ">", end + 1)) != std::string::npos;) {
    const size_t start = markup.find('>', markup.rfind('<', end - 1)) + 1;
    texts.insert(decode(markup.substr(start, end - start)));
  }
  return texts;
}

TEST(Report, ShowsAnyNameAsTypedInEveryChartAndTable) {
  const support::Words names = {"a[b[0]]>c", "<!-- x -->", "&#x3c; &amp;", "\\n \\101 \\U+221E",
                                "\"5 'a'",   "{{title}}",  "$x @y {z}^_~", "two  spaces",
                                "100%s #1",  "é ∑ `true`"};
  const Folder folder;
  std::string layers = "Layer,M,N,K\n", files;
  for (const std::string &name : names) {
    layers += "\"" + std::regex_replace(name, std::regex("\""), "\"\"") + "\",8,16,16\n";
    folder.write(name, "x,8,16,16\n");
    files += (files.empty() ? "" : ",") + name;
  }
  folder.write("t.csv", layers);
  ASSERT_EQ(systole(folder, "run topology t.csv --backend predict --out run").exit_code, 0);
  ASSERT_EQ(systole(folder, "report run").exit_code, 0);
  const Result sweep = support::systole(
      support::join(support::words("sweep topology --batch 1 --backend predict --report --out s"),
                    {files}),
      folder.path());
  ASSERT_EQ(sweep.exit_code, 0) << sweep.err;
  const std::pair<std::string, std::string> places[] = {
      {"run/report.html", "td"}, {"run/ops.svg", "text"},  {"run/roofline.svg", "text"},
      {"s/report.html", "span"}, {"s/states.svg", "text"}, {"s/roofline.svg", "text"},
      {"s/traffic.svg", "text"}, {"s/energy.svg", "text"}};
  for (const auto &[file, element] : places) {
    const std::string markup = read_file(folder / file);
    const std::set<std::string> texts = texts_in(markup, element);
    for (const std::string &name : names) EXPECT_EQ(texts.count(name), 1U) << file << ": " << name;
    EXPECT_FALSE(contains(markup, "]]>")) << file << " would not be XML";
  }
}

TEST(Report, OfASweepLabelsPredictionsAndShowsFailuresAndArea) {
  const Folder folder;
  folder.write("out/synth/a/synth.json",
               R"({"format": 1, "machine": {"rows": 8, "cols": 8}, "total": {"cells": 50000}})");
  folder.write("theirs.json", read_file(support::root() + "/examples/tpu-v1/published.json"));
  const Result result = systole(
      folder,
      "sweep gemm --m 1 --n 64 --k 64 --array 4x4,8x8,16x16 --set weight_ports=8 --batch 1,4,16 "
      "--backend predict --report --out s --beside theirs.json");
  EXPECT_EQ(result.exit_code, 2) << result.err;
  expect_charts(folder / "s",
                {"scaling", "roofline", "states", "traffic", "energy", "area", "run1-ops"});
  const std::string scaling = read_file(folder / "s/scaling.svg"),
                    area = read_file(folder / "s/area.svg");
  for (const char *text : {"(predicted)", "8x8", "16x16", "batch"})
    EXPECT_TRUE(contains(scaling, text)) << text;
  EXPECT_FALSE(contains(scaling, "4x4"));
  EXPECT_TRUE(contains(area, "8x8") && !contains(area, "16x16"));
  EXPECT_TRUE(contains(read_file(folder / "s/roofline.svg"), "NVIDIA H100"));
  EXPECT_TRUE(contains(read_file(folder / "s/states.svg"), "MLP0, as published"));
  EXPECT_TRUE(contains(read_file(folder / "s/report.html"), "3 of 9 runs failed"));
}

TEST(Report, KeepsFilesOfOneNameApart) {
  const Folder folder;
  folder.write("a/net/t.csv", "x,1,8,8\n");
  folder.write("b/net/t.csv", "x,1,64,64\n");
  const Result result = systole(
      folder,
      "sweep topology a/net/t.csv,b/net/t.csv --batch 1,2 --backend predict --report --out s");
  ASSERT_EQ(result.exit_code, 0) << result.err;
  for (const std::string chart : {"scaling", "roofline"}) {
    const std::string svg = read_file(folder / ("s/" + chart + ".svg"));
    EXPECT_TRUE(contains(svg, "t.csv<") && contains(svg, "t.csv (2)<")) << chart;
  }
}

TEST(Report, OfEarlierResultsIsFlaggedAndThenReplacedWithItsCharts) {
  const Folder folder;
  const Summary traced(folder, support::k3x5, "gemm --m 4 --n 5 --k 6 --trace");
  EXPECT_FALSE(contains(traced.result.err, "earlier results"));
  ASSERT_EQ(systole(folder, "report out").exit_code, 0);
  expect_charts(folder / "out", {"time", "banks"});
  folder.write("out/energy.png", "the user's");
  const Summary plain(folder, support::k3x5, "gemm --m 4 --n 4 --k 4");
  EXPECT_PRED2(contains, plain.result.err, "out/report.html shows earlier results");
  ASSERT_EQ(systole(folder, "report out").exit_code, 0);
  expect_charts(folder / "out", {"ops", "roofline"});
  EXPECT_FALSE(exists(folder / "out/time.svg") || exists(folder / "out/banks.png"));
  EXPECT_EQ(read_file(folder / "out/energy.png"), "the user's");
}

TEST(Report, RefusesWhatIsNoResultAndKeepsTheEarlierPage) {
  const Folder folder;
  const Summary run(folder, support::k3x5, "gemm --m 4 --n 5 --k 6 --trace");
  folder.write("out/report.html", "earlier");
  const std::string cycles = read_file(folder / "out/cycles.csv");
  folder.write("out/cycles.csv", cycles.substr(0, 500));
  folder.write("cut/summary.json", "{\n\"format\": 1,");
  folder.write("newer/summary.json", "{\"format\": 2}");
  folder.write("regress/summary.json", "{\"format\": 1, \"status\": \"fail\"}");
  folder.write("empty/notes.txt", "");
  for (const std::string log : {"timeline", "grid"}) {
    for (const std::string file : {"summary.json", "cycles.csv", "timeline.json", "grid.json"})
      folder.write(log + "/" + file,
                   file == "cycles.csv" ? cycles : read_file(folder / ("out/" + file)));
    folder.write(log + "/" + log + ".json",
                 read_file(folder / ("out/" + log + ".json")).substr(0, 600));
  }
  const std::pair<std::string, std::string> cases[] = {
      {"out", "cycles.csv holds"},
      {"cut", "summary.json:2:"},
      {"newer", "not in format 1"},
      {"regress", "not the summary of a run"},
      {"empty", "holds no summary"},
      {"none", "not a folder"},
      {"timeline", "not a whole list of events"},
      {"grid", "grid.json:"},
      {"grid --compare empty", "empty holds no summary"}};
  for (const auto &[name, cause] : cases) {
    const Result result = systole(folder, "report " + name);
    EXPECT_EQ(result.exit_code, 2) << name;
    EXPECT_PRED2(contains, result.err, cause);
  }
  EXPECT_EQ(read_file(folder / "out/report.html"), "earlier");
}

TEST(Report, NeedsGnuplotOnlyForItsPngs) {
  const Folder folder;
  const std::string line = "sweep gemm --m 1 --n 8 --k 8 --batch 1,2 --backend predict --report";
  ASSERT_EQ(systole(folder, line + " --out s").exit_code, 0);
  const support::Words bare = {"env", "PATH=/none", support::build_dir() + "/systole", "report",
                               folder / "s"};
  const Result result = support::run(bare);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_PRED2(contains, result.out, "gnuplot");
  EXPECT_TRUE(exists(folder / "s/throughput.svg"));
  EXPECT_FALSE(exists(folder / "s/throughput.png")) << "the earlier one could be out of date";
  folder.write("s/throughput.png", "the user's");
  EXPECT_EQ(support::run(bare).exit_code, 0);
  EXPECT_EQ(read_file(folder / "s/throughput.png"), "the user's");
}

}  // namespace
