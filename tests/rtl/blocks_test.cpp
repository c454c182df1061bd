// Blocks of the RTL, driven pin by pin from a random power-up state. blocks.sv has their sizes.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <vector>

#include "Vblocks.h"

extern "C" {
#include "golden/isa/instruction.h"
}

namespace {

struct Context : VerilatedContext {
  Context() {
    threads(1);
    randReset(2);
    randSeed(1);
  }
};

class Blocks : public testing::Test {
 protected:
  Blocks() {
    top.rst_ni = top.read_i = top.write_i = top.update_i = top.acc_read_i = top.transfer_i = 0;
    top.skew_enable_i = top.array_enable_i = 0;
    tick();
    top.rst_ni = 1;
  }

  void tick() {
    for (int level : {0, 1}) {
      top.clk_i = level != 0;
      top.eval();
    }
  }

  // Returns the cycles that the write waits for its banks.
  int write(uint32_t address, uint16_t bytes, uint64_t data) {
    top.write_i = 1, top.write_address_i = address;
    top.write_bytes_i = bytes, top.write_data_i = data;
    tick();
    top.write_i = 0;
    faulted = top.write_fault_o;
    int cycles = 0;  // the one in which it lands comes on top
    for (; !top.write_finished_o && cycles < 100; cycles++) tick();
    tick();
    return cycles;
  }

  uint64_t read(uint32_t address, uint16_t bytes) {
    top.read_i = 1, top.read_address_i = address, top.read_bytes_i = bytes;
    tick();
    top.read_i = 0;
    faulted = top.read_fault_o;
    for (int cycles = 0; !top.read_valid_o && cycles < 100; cycles++) tick();
    const uint64_t data = top.read_data_o;
    tick();
    return data;
  }

  Context context;
  Vblocks top{&context};
  std::mt19937_64 random{1};
  bool faulted = false;
};

uint8_t byte_of(uint64_t word, size_t index) { return static_cast<uint8_t>(word >> 8 * index); }

// The first cycles matter too: a ring's power-up contents must stay out of the other lanes.
TEST_F(Blocks, ASkewDelaysEachLaneByItsPlace) {
  std::vector<uint64_t> entered;
  while (entered.size() < 40) {
    top.skew_enable_i = random() % 3 != 0;
    top.skew_i = random() >> 24;
    if (top.skew_enable_i) entered.push_back(top.skew_i);
    tick();
    for (size_t delay = 0; delay < 5 && delay < entered.size(); delay++) {
      const uint64_t word = entered[entered.size() - 1 - delay];
      ASSERT_EQ(byte_of(top.skew_o, delay), byte_of(word, delay));
      ASSERT_EQ(byte_of(top.deskew_o, 4 - delay), byte_of(word, 4 - delay));
    }
  }
}

TEST_F(Blocks, TheSramKeepsBytesAtAnyAddress) {
  std::array<uint8_t, 64> memory{};
  for (uint32_t address = 0; address < 64; address += 8) write(address, 8, 0);
  for (int access = 0; access < 2000; access++) {
    const auto bytes = static_cast<uint16_t>(random() % 9);
    const auto address = static_cast<uint32_t>(random() % (65U - bytes));
    const bool writing = random() % 2 != 0;
    const uint64_t data = writing ? random() : read(address, bytes);
    if (writing) write(address, bytes, data);
    ASSERT_FALSE(faulted);
    for (size_t i = 0; i < 8; i++) {
      if (writing && i < bytes) memory[address + i] = byte_of(data, i);
      if (writing) continue;
      ASSERT_EQ(byte_of(data, i), i < bytes ? memory[address + i] : 0);
    }
  }
}

TEST_F(Blocks, AnAccessTakesACycleForEachRoundOfTheBanks) {
  EXPECT_EQ(write(0, 4, 0), 1);
  EXPECT_EQ(write(1, 4, 0), 2);
  EXPECT_EQ(write(1, 8, 0), 3);
}

TEST_F(Blocks, AWriteWaitsOnlyForAReadOfItsOwnBank) {
  for (const uint32_t address : {0U, 2U}) {
    top.read_i = 1, top.read_address_i = 4, top.read_bytes_i = 2;
    top.write_i = 1, top.write_address_i = address, top.write_bytes_i = 2;
    tick();
    top.read_i = top.write_i = 0;
    tick();
    EXPECT_EQ(top.write_finished_o, address == 2);
    for (int cycle = 0; cycle < 6; cycle++) tick();
  }
}

TEST_F(Blocks, AnAccessPastTheEndFaultsAndWritesNothing) {
  write(56, 8, 0);
  write(0, 8, 0);
  write(60, 5, UINT64_MAX);
  EXPECT_TRUE(faulted);
  EXPECT_EQ(read(56, 8) | read(0, 8), 0U);
  read(63, 2);
  EXPECT_TRUE(faulted);
}

TEST_F(Blocks, AccumulatorsLoseNoUpdateOfARowInConsecutiveCycles) {
  std::array<uint32_t, 6> expected{};
  uint32_t sum = 0;
  for (size_t cycle = 0; cycle <= 600; cycle++) {
    top.sums_i = sum;  // of the row that was announced a cycle ago
    const size_t row = cycle < 6 ? cycle : random() % 2 != 0 ? top.update_row_i : random() % 6;
    top.update_i = cycle < 600, top.update_row_i = static_cast<uint32_t>(row);
    top.accumulate_i = cycle >= 6;
    sum = static_cast<uint32_t>(random());
    if (top.update_i) expected[row] += sum;
    tick();
  }
  tick();  // the last total is written
  for (uint32_t row = 0; row < 6; row++) {
    top.acc_read_i = 1, top.acc_row_i = row;
    tick();
    EXPECT_EQ(top.acc_data_o, expected[row]) << "row " << row;
  }
}

TEST_F(Blocks, TheVectorUnitWaitsOnlyForTheHalfThatAccumulates) {
  top.update_i = 1, top.update_row_i = 2;
  for (const bool accumulate : {false, true}) {
    for (uint32_t row = 0; row < 6; row++) {
      top.accumulate_i = accumulate, top.acc_row_i = row;
      top.eval();
      EXPECT_EQ(top.acc_ready_o, !accumulate || row >= 3);
    }
  }
}

TEST_F(Blocks, BurstsCoverARowOnceAndStayInside4KiB) {
  for (int64_t start = 4096 - 40; start <= 4096; start++) {
    for (const int64_t bytes : {1, 2, 3, 8, 15, 16, 17, 40, 300, 5000}) {
      sy_instruction load{};
      load.header.opcode = SY_OPCODE_LOAD;
      load.transfer.dram = start, load.transfer.rows = 1, load.transfer.bytes = bytes;
      uint64_t words[SY_MAX_INSTRUCTION_WORDS];
      sy_error error;
      ASSERT_EQ(sy_encode(&load, words, &error), SY_OK);
      top.transfer0_i = words[1], top.transfer1_i = words[2], top.transfer2_i = words[3];
      top.transfer_i = 1;
      tick();
      top.transfer_i = 0;
      int64_t at = start;
      for (; top.burst_o && at < start + bytes; tick()) {
        ASSERT_EQ(top.burst_address_o, static_cast<uint64_t>(at));
        const int64_t size = 1 << top.burst_size_o;
        const int64_t end = at / size * size + (top.burst_length_o + 1) * size;
        const int64_t last = at + top.burst_bytes_o - 1;
        ASSERT_EQ(at / 4096, (end - 1) / 4096);
        ASSERT_TRUE(last < end && last >= end - size);
        ASSERT_TRUE(size == 1 || at / (size / 2) != last / (size / 2) || last < start + bytes - 1);
        at = last + 1;
      }
      ASSERT_EQ(at, start + bytes);
      ASSERT_FALSE(top.burst_o);
    }
  }
}

// Two tiles with no gap: [[1, 2, 3], [4, 5, 6]], then transposed [[-1, -3, 0], [-2, -4, 0]].
TEST_F(Blocks, TheArraySwapsTilesBetweenConsecutiveRowsWhateverItsHolds) {
  enum : uint8_t { kUnsigned = 1, kValid = 2, kSwap = 4, kLoad = 8, kFromRow = 16 };
  struct Feed {
    uint8_t control;
    uint16_t act;
    uint32_t weight;
    uint8_t live;
  };
  const std::vector<Feed> feeds = {{kLoad, 0, 0x030201, 7},
                                   {kValid | kSwap, 0x0101, 0x060504, 7},
                                   {kValid | kLoad | kFromRow, 0x00ff, 0xfeff, 3},
                                   {kValid | kSwap | kUnsigned, 0x01ff, 0xfcfd, 3}};
  std::vector<std::array<int32_t, 3>> rows;
  uint32_t macs = 0;
  for (size_t fed = 0; fed < 16;) {
    const Feed feed = fed < feeds.size() ? feeds[fed] : Feed{};
    top.array_enable_i = random() % 2 != 0;
    top.control_i = feed.control, top.act_i = feed.act;
    top.weight_i = feed.weight, top.live_i = feed.live;
    top.eval();
    const bool leaving = top.leaving_o;
    tick();
    fed += top.array_enable_i;
    macs += top.active_o;
    const auto sum = [this](size_t col) { return static_cast<int32_t>(top.array_sums_o[col]); };
    if (leaving) rows.push_back({sum(0), sum(1), sum(2)});
  }
  EXPECT_EQ(rows, (decltype(rows){{5, 7, 9}, {-1, -2, -3}, {-257, -769, 0}}));
  EXPECT_EQ(macs, 6U + 6U + 4U);
}

TEST_F(Blocks, ALaneRoundsOnceWithTiesUpAndSaturates) {
  const auto multiply = [this](int32_t a, int32_t b, uint8_t shift) {
    top.a_i = static_cast<uint32_t>(a), top.b_i = static_cast<uint32_t>(b), top.shift_i = shift;
    for (int stage = 0; stage < 3; stage++) tick();
    return std::pair(static_cast<int32_t>(top.product_o), top.product_o >> 32 != 0);
  };
  EXPECT_EQ(multiply(7984, 1583594044, 40), std::pair(11, false));
  EXPECT_EQ(multiply(3, 1, 1), std::pair(2, false));
  EXPECT_EQ(multiply(-3, 1, 1), std::pair(-1, false));
  EXPECT_EQ(multiply(INT32_MAX, INT32_MAX, 31), std::pair(INT32_MAX - 1, false));
  EXPECT_EQ(multiply(INT32_MIN, INT32_MIN, 31), std::pair(INT32_MAX, true));
  EXPECT_EQ(multiply(INT32_MIN, 2, 0), std::pair(INT32_MIN, true));
}

}  // namespace
