// `systole check-array` on sound arrays, on arrays with a planted fault, and on bad adapters.
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/system.h"

namespace {

using support::contains;

class CheckArray : public testing::Test {
 protected:
  CheckArray() {
    for (const char *from : {"/examples/arrays", "/tests/adapter"}) {
      std::filesystem::copy(support::root() + from, arrays_,
                            std::filesystem::copy_options::recursive);
    }
    // The adapter of `odd` takes every .sv beside it.
    std::filesystem::rename(arrays_ + "/streaming.sv", arrays_ + "/streaming.v");
    edit("streaming.ini", "streaming.sv", "streaming.v");
  }

  void edit(const std::string &name, const std::string &from, const std::string &to) {
    support::edit_file(arrays_ + "/" + name, from, to);
  }

  void expect(const std::string &adapter, int exit_code, const support::Words &parts) {
    const support::Result result =
        support::systole({"check-array", arrays_ + "/" + adapter, "--out", folder_ / "out"});
    EXPECT_EQ(result.exit_code, exit_code) << result.out << result.err;
    for (const std::string &part : parts) EXPECT_PRED2(contains, result.out + result.err, part);
  }

  // Undoes the edit afterward.
  void expect_with(const std::string &adapter, const std::string &from, const std::string &to,
                   int exit_code, const std::string &part) {
    const std::string path = arrays_ + "/" + adapter, original = support::read_file(path);
    edit(adapter, from, to);
    expect(adapter, exit_code, {part});
    support::write_file(path, original);
  }

  support::Folder folder_;
  std::string arrays_ = folder_ / "my [arrays]";
};

// 4 cycles of load, 256 rows, and 4 + 5 until the last column's sum.
TEST_F(CheckArray, PlainPassesAndIsMeasured) {
  expect("plain.ini", 0, {"PASS", "113 tiles", "latency      4 cycles", " 1 rows", "95.2%"});
  EXPECT_GT(std::filesystem::file_size(folder_ / "out/waves.fst"), 1000U);
  EXPECT_PRED2(contains, support::read_file(folder_ / "out/summary.json"), "\"latency\": 4");
  expect_with("plain.ini", "latency = 4", "", 0, "latency      4 cycles");
}

// The load is hidden: 1 cycle of commit, 256 rows, and 6 of latency.
TEST_F(CheckArray, StreamingPassesAndIsMeasured) {
  expect("streaming.ini", 0, {"latency      6 cycles", "97.3%", "overflowed and wrapped"});
}

TEST_F(CheckArray, OddPassesUnlessItsSumsMayOverflow) {
  expect("odd.ini", 0, {"latency      5 cycles"});
  expect_with("odd.ini", "overflow = avoid", "", 1, "`[sums] overflow = avoid`");
}

TEST_F(CheckArray, TakesItsSourcesFromAList) {
  support::write_file(arrays_ + "/odd.f", "+define+UNUSED+SUM_BITS=16\n+incdir+include\nodd.sv\n");
  expect_with("odd.ini", "*.sv\ninclude = include\ndefine = SUM_BITS=16", "odd.f", 0, "PASS");
}

TEST_F(CheckArray, OneHotAddress) {
  edit("streaming.v", "[$clog2(Cols)-1:0]", "[Cols-1:0]");
  edit("streaming.v", "weight_write_i && weight_column_i == c", "weight_column_i[c]");
  expect_with("streaming.ini", "valid = weight_write_i", "address_code = one_hot", 0, "PASS");
}

TEST_F(CheckArray, ASlipInTheAdapterIsNamed) {
  expect_with("plain.ini", "bottom_row", "top_row", 1, "`[weights] load = bottom_row_first`");
  expect_with("plain.ini", "skew = 1", "skew = 2", 1, "`[activations] skew = 1`");
  expect_with("plain.ini", "level = high", "level = low", 1, "`[array] reset_level = high`");
  expect_with("plain.ini", "latency = 4", "latency = 5", 1, "the latency is 4 cycles");
  expect_with("odd.ini", "signed = no", "signed = yes", 1, "`[activations] signed = no`");
  expect_with("odd.ini", "!take_n", "take_n", 1, "`[weights] valid = !take_n`");
  expect_with("streaming.ini", "= in_ready", "= !in_ready", 1,
              "`[activations] ready = in_ready_o`");
}

TEST_F(CheckArray, AStuckBitOfASumIsLocated) {
  edit("plain.v", "= sum;", "= sum | (r == 2 && c == 3) << 5;");
  expect("plain.ini", 1,
         {"FAIL", "tile 0", "column 3 and cycle", "Replay: ", "waves.fst",
          "the PE at row 2, column 3: bit 5 of its partial sum stuck at 1"});
}

TEST_F(CheckArray, AStuckBitOfAWeightIsLocated) {
  edit("streaming.v", "<= shadow_q;", "<= shadow_q & ~(16'(r == 3 && c == 1) << 9);");
  expect("streaming.ini", 1, {"the PE at row 3, column 1: no other PE"});
}

TEST_F(CheckArray, AStuckBitOfAPassingActivationIsLocated) {
  edit("plain.v", "= activation;", "= activation | (r == 1 && c == 1);");
  expect("plain.ini", 1, {"the PE at row 1, column 2"});
}

TEST_F(CheckArray, IgnoredBackPressureFails) {
  edit("streaming.v", "out_ready_i || !out_valid_o", "1'b1");
  expect("streaming.ini", 1,
         {"with stalls", "a hang: column 0 has given", "tie every other input"});
}

TEST_F(CheckArray, APackedOutputIsNotTakenForAnArray) {
  expect_with("plain.ini", "data = y", "data = y[]", 2, "y[] is no array of");
}

TEST_F(CheckArray, AMissingResetFails) {
  edit("streaming.v", "valid_q <= '0", "valid_q <= 16");
  expect("streaming.ini", 1, {"out_valid_o announces sums"});
}

TEST_F(CheckArray, VerilogThatDoesNotCompileFails) {
  edit("plain.v", "genvar r, c;", "genvar r c;");
  expect("plain.ini", 1, {"plain.v:22"});
}

TEST_F(CheckArray, BadAdaptersGetTheLineAndTheCause) {
  const std::string cases[][3] = {
      {"format = 1", "format = 2", "plain.ini:4: [array] format: it is '2'"},
      {"plain.v", "absent.v", "plain.ini:5: [array] source: no file matches"},
      {"rows = 4", "rows = 0", "plain.ini:7: [array] rows: 0 is out of range"},
      {"rows = 4", "rows = 4\nrows = 5", "plain.ini:8: [array] rows: it already has a value"},
      {"reset_level = high", "", "plain.ini:10: [array] reset: it needs `reset_level"},
      {"top = plain", "", "[array] lacks `top"},
      {"[sums]", "[outputs]", "the sections are"},
      {"valid = load", "strobe = load", "plain.ini:21: [weights] has no key 'strobe'"},
      {"valid = load", "", "needs `valid = PORT`"},
      {"data = a", "data = a[7:0]", "plain.ini:25: [activations] data: 'a[7:0]' is not a port"},
      {"data = a", "data = b", "plain.ini:25: "},
      {"top = plain", "top = fancy", "plain.ini:6: [array] top: the sources have no module"},
      {"ROWS = 4", "HEIGHT = 4", "plain.ini:14:"},
      {"bits = 20", "bits = 32", "plain.ini:30: [sums] data: y has 120 bits in the Verilog"},
  };
  for (const auto &[from, to, message] : cases) expect_with("plain.ini", from, to, 2, message);
}

}  // namespace
