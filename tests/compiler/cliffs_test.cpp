// No cliffs: less work, or more SRAM, bandwidth or array, is not notably slower. Each seed draws a
// workload and a machine, and improves one thing at a time. The cycles are the predictor's.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include "tests/support/json.h"
#include "tests/support/system.h"

extern "C" {
#include "base/random.h"
}

namespace {

constexpr double kCliff = 1.03;

struct Case {
  std::string fixed;
  std::map<std::string, int64_t> work;  // by option
  int64_t rows = 0, cols = 0, bandwidth = 0;
  int64_t sram = 0;  // in 8 KiB, which every machine here can divide among its banks

  std::string line() const {
    std::string text = fixed + " --array " + std::to_string(rows) + "x" + std::to_string(cols);
    for (const auto &[option, value] : work) text += " " + option + std::to_string(value);
    return text + " --set sram_kib=" + std::to_string(8 * sram) +
           " --set dram_bytes_per_cycle=" + std::to_string(bandwidth);
  }
};

double predict(const std::string &line) {
  const support::Result run =
      support::systole(support::words("run " + line + " --backend predict --json"));
  if (run.exit_code != 0) throw std::runtime_error(line + ": " + run.err);
  return Json(run.out)["cycles"].number();
}

// Small values are as likely as large ones, by their number of digits.
int64_t draw(sy_random &random, int64_t low, int64_t high) {
  int64_t doublings = 0;
  while (low << (doublings + 1) < high) doublings++;
  low <<= sy_random_range(&random, 0, doublings);
  return sy_random_range(&random, low, std::min(2 * low, high));
}

bool one_in(sy_random &random, int64_t odds) { return sy_random_range(&random, 1, odds) == 1; }

// The SRAM holds at least eight tiles of the doubled array.
Case draw_machine(sy_random &random, const std::string &workload) {
  const int64_t sides[] = {8, 12, 16, 16, 32, 32, 64, 128};
  Case c;
  c.fixed = workload;
  c.rows = sides[sy_random_range(&random, 0, 7)];
  c.cols = one_in(random, 4) ? sides[sy_random_range(&random, 0, 7)] : c.rows;
  const int64_t side = std::max<int64_t>({c.rows, c.cols, 16});
  c.sram = draw(random, side * side / 256, 1024);
  c.bandwidth = draw(random, 2, 128);
  if (one_in(random, 4)) c.fixed += " --set banks=" + std::to_string(4 << draw(random, 1, 3));
  if (one_in(random, 4)) c.fixed += " --set acc_rows=" + std::to_string(2 * draw(random, 32, 1024));
  if (one_in(random, 4)) c.fixed += " --set dram_latency=" + std::to_string(draw(random, 8, 256));
  if (one_in(random, 8)) c.fixed += " --set weight_bits=4";
  return c;
}

struct Tally {
  int pairs = 0, cliffs = 0;
  double worst = 0;
};

// `fill` is the cycles that a larger array may add. Each pair that costs more than kCliff is shown.
void compare(const Case &before, double cycles, const Case &after, int64_t fill, Tally &tally) {
  const double ratio = (predict(after.line()) - static_cast<double>(fill)) / cycles;
  tally.pairs++;
  tally.worst = std::max(tally.worst, ratio);
  if (ratio <= kCliff) return;
  tally.cliffs++;
  std::cout << ratio << " from " << before.line() << "\n        to " << after.line() << "\n";
}

// `products` is how many fills and drains of the array can follow each other.
void improve(sy_random &random, const Case &c, int64_t products, Tally &tally) {
  const double cycles = predict(c.line());
  for (const auto &[option, value] : c.work) {
    if (value == 1) continue;
    Case less = c;
    less.work[option] -= draw(random, 1, std::max<int64_t>(value / 4, 1));
    compare(c, cycles, less, 0, tally);
  }
  for (int64_t Case::*supply : {&Case::sram, &Case::bandwidth}) {
    Case more = c;
    more.*supply += draw(random, 1 + c.*supply / 16, c.*supply);
    compare(c, cycles, more, 0, tally);
  }
  Case larger = c;
  larger.rows *= 2;
  larger.cols *= 2;
  compare(c, cycles, larger, products * (2 * c.rows + c.cols), tally);
}

// The aim is no pair above kCliff. What holds is that such pairs are rare, and none is above
// `worst`.
template <typename Draw>
void expect_no_cliffs(int seeds, double share, double worst, int64_t products, Draw draw_case) {
  if (const char *soak = std::getenv("SYSTOLE_TEST_SEEDS")) seeds = std::stoi(soak);
  Tally tally;
  for (int seed = 0; seed < seeds; seed++) {
    sy_random random = {static_cast<uint64_t>(seed)};
    const Case c = draw_case(random);
    improve(random, c, products, tally);
  }
  std::cout << tally.cliffs << " cliffs in " << tally.pairs << " pairs, at worst " << tally.worst
            << "\n";
  EXPECT_LE(tally.cliffs, share * tally.pairs);
  EXPECT_LE(tally.worst, worst);
}

// A layer list is a row of these.
TEST(Cliffs, Products) {
  expect_no_cliffs(20, 0.02, 1.1, 1, [](sy_random &random) {
    Case c = draw_machine(random, one_in(random, 2) ? "gemm" : "gemm --multiplier 1 --shift 12");
    c.work = {{"--m ", draw(random, 1, 512)},
              {"--n ", draw(random, 16, 16 * c.cols)},
              {"--k ", draw(random, 16, 16 * c.rows)}};
    return c;
  });
}

Case draw_model(sy_random &random, const std::string &workload) {
  const std::string phase = one_in(random, 3) ? "decode" : "prefill";
  Case c = draw_machine(random, workload + " --model tiny --phase " + phase);
  c.work = {{"--seq ", draw(random, 8, 128)}, {"--batch ", draw(random, 1, 4)}};
  return c;
}

TEST(Cliffs, Tiles) {
  expect_no_cliffs(4, 0.02, 1.1, 8, [](sy_random &random) { return draw_model(random, "tiles"); });
}

TEST(Cliffs, Layers) {
  expect_no_cliffs(3, 0.02, 1.1, 8, [](sy_random &random) { return draw_model(random, "layer"); });
}

TEST(Cliffs, ALargerArrayReadsNoOperandTwice) {
  const std::string gemm = "gemm --m 384 --n 512 --k 512 --array ";
  EXPECT_LE(predict(gemm + "256x256"), kCliff * predict(gemm + "128x128"));
}

// Half-filled tiles would take twice the cycles.
TEST(Cliffs, ASmallSramStillFillsItsTiles) {
  const std::string gemm =
      "gemm --m 512 --n 512 --k 512 --array 32x32 --set overlap=off --set dram_bytes_per_cycle=32 "
      "--set sram_kib=";
  EXPECT_LE(predict(gemm + "64"), 1.2 * predict(gemm + "128"));
}

}  // namespace
