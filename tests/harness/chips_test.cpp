// What reports say of several chips, first from figures that are chosen here, and then from runs.
#include <gtest/gtest.h>

#include "tests/support/json.h"
#include "tests/support/machines.h"
#include "tests/support/summary.h"
#include "tests/support/system.h"

extern "C" {
#include "base/json.h"
#include "harness/report/page/page.h"
#include "harness/report/trace/timeline.h"
#include "harness/report/words/terminal.h"
}

namespace {

#define EXPECT_HAS(text, part) EXPECT_PRED2(support::contains, text, part)

// Default machines at 1 GHz. Each chip works for 1,000 of its cycles, in a run of as many.
class Chips : public testing::Test {
 protected:
  Chips() {
    spec.workload = sy_workload_find("gemm");
    spec.executable = "systole";
    spec.machine = spec.system.ffn_machine = support::kDefault;
    result.findings = {json_pack("{sf}", "tokens_per_second", 1e6), json_array(), json_array()};
    result.counters[SY_COUNTER_CYCLES] = 1000;
  }
  ~Chips() override {
    json_decref(summary);
    result.chips = {};
    result.turns = {};
    sy_run_result_free(&result);
  }

  // Rows enter for `compute` cycles, and the rest is spent waiting for inputs.
  void arrange(int64_t tensor, int64_t stages, int64_t ffn_chips, uint64_t compute) {
    spec.system.tensor = tensor;
    spec.system.pipeline = stages;
    spec.system.ffn_chips = ffn_chips;
    chips.clear();
    for (int64_t stage = 0; stage < stages; stage++) {
      for (int64_t i = 0; i < tensor + ffn_chips; i++) {
        chips.push_back({stage, i < tensor ? i : i - tensor, i >= tensor});
        work(chips.back(), compute);
      }
    }
  }

  static void work(sy_chip_total &chip, uint64_t compute) {
    chip.counters[SY_COUNTER_CYCLES] = 1000;
    chip.counters[SY_COUNTER_STATE_COMPUTE] = compute;
    chip.counters[SY_COUNTER_STATE_INPUT_FETCH] = chip.links.wait_cycles = 1000 - compute;
    chip.counters[SY_COUNTER_MACS] = 256 * compute;
  }

  void report() {
    result.chips = {chips.data(), chips.size(), chips.size()};
    for (const sy_counter counter : {SY_COUNTER_MACS, SY_COUNTER_DRAM_READ_BYTES}) {
      result.counters[counter] = 0;
      for (const sy_chip_total &chip : chips) result.counters[counter] += chip.counters[counter];
    }
    json_decref(summary);
    summary = sy_summary_of_run(&spec, &result);
  }

  std::string explanation() {
    report();
    return sy_json_string_at(summary, "limited_by") + std::string(". ") +
           sy_json_string_at(summary, "explanation");
  }

  double number(const char *key, const char *object = nullptr) const {
    return sy_json_number_at(object ? json_object_get(summary, object) : summary, key);
  }

  std::string terminal() const {
    json_t *list = json_pack("[O]", summary);
    sy_text text = {};
    sy_describe_runs(list, &text);
    const std::string words = sy_text_string(&text);
    sy_text_free(&text);
    json_decref(list);
    return words;
  }

  sy_run_spec spec = {};
  sy_run_result result = {};
  std::vector<sy_chip_total> chips;
  json_t *summary = nullptr;
};

TEST_F(Chips, TwoKindsCountWithTheirOwnClocksSizesAndCosts) {
  spec.machine.energy.mac_pj = 1;
  sy_machine &second = spec.system.ffn_machine;
  second.clock_mhz = 2000;
  second.geometry.cols = 32;
  second.link.bytes = 1;
  second.energy.mac_pj = 3;
  arrange(1, 1, 2, 500);
  for (sy_chip_total &chip : chips) chip.counters[SY_COUNTER_DRAM_READ_BYTES] = 4000;
  chips[0].links.sent_bytes[SY_PORT_NEXT] = 1000;  // at the second machine's 2 bytes a nanosecond
  chips[1].links.sent_bytes[SY_PORT_RIGHT] = 200;
  report();
  EXPECT_DOUBLE_EQ(number("utilization"), 3 * 128.0 / (256 + 2 * 2 * 512));
  EXPECT_DOUBLE_EQ(number("dram_utilization"), 12.0 / (8 + 2 * 2 * 8));
  EXPECT_DOUBLE_EQ(number("energy_joules"), 128000 * (1 + 2 * 3) * 1e-12);
  EXPECT_EQ(number("link_bytes"), 1200);
  EXPECT_DOUBLE_EQ(number("link_utilization"), 0.5);
  const json_t *chip = json_array_get(json_object_get(summary, "chips"), 1);
  EXPECT_STREQ(sy_json_string_at(chip, "ring"), "ffn");
  EXPECT_DOUBLE_EQ(sy_json_number_at(chip, "working"), 0.5);
  EXPECT_DOUBLE_EQ(sy_json_number_at(chip, "utilization"), 0.125);
  EXPECT_DOUBLE_EQ(sy_json_number_at(chip, "link_utilization"), 0.1);
  EXPECT_EQ(sy_json_integer_at(chip, "link_wait_cycles"), 500);
}

TEST_F(Chips, AreaIsThatOfAllChipsWithTheirLinksBuffers) {
  arrange(1, 1, 0, 500);
  report();
  const double logic = number("logic_mm2", "estimates"), ram = number("ram_mm2", "estimates");
  arrange(3, 2, 0, 500);
  report();
  EXPECT_NEAR(number("logic_mm2", "estimates"), 6 * logic, 1e-9);
  EXPECT_NEAR(number("ram_mm2", "estimates"), 6 * (ram + 4 * 72 * 8192 * 7e-6), 1e-9);
}

TEST_F(Chips, HopsDoNotShrinkOnTheWholeChip) {
  spec.machine.real_chip = {"Big", 10};
  result.hops = {2, 200};
  result.period_cycles = 250;
  arrange(2, 4, 0, 500);
  report();
  EXPECT_DOUBLE_EQ(number("seconds", "real_chip"), (800 / 10 + 200) * 1e-9);
  EXPECT_DOUBLE_EQ(number("steady_tokens_per_second"), 4e6);
  arrange(2, 1, 2, 500);
  report();
  EXPECT_TRUE(json_is_null(json_object_get(summary, "real_chip")));
  EXPECT_HAS(terminal(), "1/10 and 1/1 of their chips");
}

TEST_F(Chips, LinksAreTheLimitOnlyIfTheBusiestChipHasNothingElseToDo) {
  arrange(2, 1, 0, 100);
  EXPECT_HAS(explanation(),
             "link. Limited by the links: a ring's busiest chip only waits for them in 90%");
  EXPECT_HAS(explanation(), "faster links would not help");
  result.hops = {3, 768};
  EXPECT_HAS(explanation(), "take 77% of the run. It would help to lower link_latency.");
  result.hops = {};
  for (sy_chip_total &chip : chips) chip.links.sent_bytes[SY_PORT_LEFT] = 6400;
  EXPECT_HAS(explanation(), "It would help to raise link_bytes_per_cycle.");
  for (sy_chip_total &chip : chips) chip.counters[SY_COUNTER_DRAM_READ_BYTES] = 7600;
  EXPECT_HAS(explanation(), "input_fetch. Limited by DRAM bandwidth");
  arrange(2, 1, 0, 100);
  work(chips[1], 900);
  EXPECT_HAS(explanation(), "compute. Limited by the array");
  EXPECT_HAS(explanation(), "apart from the 10% of its cycles");
}

TEST_F(Chips, WaitingForATurnIsNoLimitAndTheTableStaysShort) {
  arrange(8, 72, 0, 900);
  work(chips[300], 800);
  result.counters[SY_COUNTER_CYCLES] = 72000;
  EXPECT_HAS(explanation(), "compute. Limited by the array");
  EXPECT_HAS(explanation(), "works in 1.4% of the run");
  const std::string text = terminal();
  EXPECT_HAS(text, "576 chips: 72 stages, each with a ring of 8");
  EXPECT_HAS(text, "stage 37, chip 4");
  EXPECT_LT(std::count(text.begin(), text.end(), '\n'), 25);
}

TEST_F(Chips, TheTimelineHasATrackForEachRing) {
  arrange(1, 2, 1, 500);
  sy_turn turns[] = {{0, 0, false, false, 0, 400}, {1, 3, true, true, 1400, 25}};
  result.turns = {turns, 2, 2};
  const support::Folder folder;
  sy_timeline *timeline = nullptr;
  sy_error error;
  support::check(sy_timeline_open(folder.path().c_str(), &timeline, &error), error);
  sy_timeline_add_turns(timeline, &spec.system, &result);
  support::check(sy_timeline_commit(timeline, &error), error);
  sy_timeline_free(timeline);
  const std::string text = support::read_file(folder / "timeline.json");
  json_t *parsed = json_loads(text.c_str(), 0, nullptr);
  EXPECT_EQ(json_array_size(json_object_get(parsed, "traceEvents")), 1u + 4 + 2);
  json_decref(parsed);
  EXPECT_HAS(text, R"("tid":9,"name":"thread_name","args":{"name":"stage 1 FFN"})");
  EXPECT_HAS(text, R"("tid":9,"ts":1.400,"dur":0.025,"name":"send 3")");
}

TEST_F(Chips, ThePageChartsTheFirstAndTheLast) {
  arrange(8, 72, 0, 900);
  report();
  const support::Folder folder;
  sy_error error;
  support::check(sy_json_write((folder / "summary.json").c_str(), summary, &error), error);
  const std::string path = folder.path(), root = support::root();
  const sy_report_request request = {path.c_str(), root.c_str()};
  support::check(sy_page_write(&request, &error), error);
  const std::string page = support::read_file(folder / "report.html");
  EXPECT_HAS(page, "stage 71, chip 7");
  EXPECT_HAS(page, "48 of 576 chips");
  EXPECT_HAS(page, "<b>576</b> chips");
}

using support::Folder;
using support::Summary;

// Hops this slow hide behind nothing, so each that is counted must show in the cycles.
TEST(ChipRuns, TheAdviceOnLinksHelpsAndTheHopsAreThoseThatCostTime) {
  const std::string line =
      "model --model tiny-llama --layers 2 --phase decode --seq 8 --batch 2 --backend predict "
      "--tensor-parallel 2 --pipeline-parallel 2 --set ";
  const Summary slow(Folder(), support::kDefault, line + "link_latency=40000");
  const Summary faster(Folder(), support::kDefault, line + "link_latency=20000");
  EXPECT_EQ(slow.text("limited_by"), "link");
  EXPECT_HAS(slow.text("explanation"), "It would help to lower link_latency.");
  EXPECT_NEAR((slow.number("cycles") - faster.number("cycles")) / 20000, slow.number("link_hops"),
              1);
  const Summary narrow(Folder(), support::kDefault, line + "link_bytes_per_cycle=0.01");
  const Summary wider(Folder(), support::kDefault, line + "link_bytes_per_cycle=0.02");
  EXPECT_HAS(narrow.text("explanation"), "It would help to raise link_bytes_per_cycle.");
  EXPECT_LT(wider.number("cycles"), 0.6 * narrow.number("cycles"));
}

TEST(ChipRuns, LogsAndDumpsSayThatTheyAreTheFirstChips) {
  const Folder folder;
  const Summary run(folder, support::k3x5,
                    "gemm --m 4 --n 15 --k 6 --tensor-parallel 2 --trace --dump-program");
  EXPECT_HAS(run.result.out, "of the first chip alone");
  EXPECT_HAS(support::read_file(folder / "out/program.txt"), "the first of 2 chips");
  const std::string timeline = support::read_file(folder / "out/timeline.json");
  EXPECT_EQ(Json(timeline)["traceEvents"][0]["args"]["name"].text().rfind("the first chip's", 0),
            0u);
  EXPECT_HAS(timeline, "microbatch 0");
  EXPECT_EQ(support::systole({"report", "out"}, folder.path()).exit_code, 0);
  EXPECT_HAS(support::read_file(folder / "out/time.svg"), "Chip 0: Utilization");
}

}  // namespace
