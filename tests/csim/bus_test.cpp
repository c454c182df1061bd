// The DRAM model and the bus rules, with a scripted master in place of the chip.
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include "tests/support/system.h"

extern "C" {
#include "csim/bus/board.h"
}

namespace {

using Cycles = std::vector<int64_t>;
constexpr unsigned kBus = 8;

sy_axi_request burst(uint64_t address, uint8_t beats, uint8_t size = 3, uint8_t id = 0) {
  return {address, true, id, static_cast<uint8_t>(beats - 1), size, SY_AXI_INCR};
}

class Bus : public testing::Test {
 protected:
  struct Beat {
    int64_t cycle;
    uint8_t id, resp;
    std::vector<uint8_t> data;
  };

  // Leaves the board in cycle 0 of a program, with the DRAM ready.
  void start(sy_dram_timing timing = {8, 1, 10}, sy_stress stress = {}) {
    std::iota(memory.begin(), memory.end(), 0);
    board->pins.in.rdata = rdata;
    out = {};
    out.wdata = wdata;
    out.wstrb = wstrb;
    out.probe = probe;
    out.rready = out.bready = true;
    const sy_dram_config config = {kBus, timing, stress, {access, this}};
    sy_board_reset(board.get(), &config);
    while (!sy_board_step(board.get())) continue;
    board->running = true;
    step();
    origin = board->cycle;
    beats.clear();
    responses.clear();
  }

  static bool access(void *context, bool write, uint64_t address, uint8_t *bytes, size_t count,
                     int64_t *delay) {
    Bus &bus = *static_cast<Bus *>(context);
    if (address + count > bus.memory.size()) return false;
    std::memcpy(write ? &bus.memory[address] : bytes, write ? bytes : &bus.memory[address], count);
    *delay = bus.storage_delay;
    return true;
  }

  // Like a master, it lowers each VALID that is taken.
  void step() {
    const sy_chip_inputs was = in;
    const int64_t cycle = board->cycle - origin;
    if (in.rvalid && out.rready) beats.push_back({cycle, in.rid, in.rresp, {rdata, rdata + kBus}});
    if (in.bvalid && out.bready) responses.push_back({cycle, in.bid, in.bresp, {}});
    sy_board_step(board.get());
    out.ar.valid &= !was.arready;
    out.aw.valid &= !was.awready;
    out.wvalid &= !was.wready;
  }

  void idle(int cycles) {
    for (int i = 0; i < cycles; i++) step();
  }

  void until_taken(const bool &valid) {
    for (int i = 0; i < 10000 && valid && board->violation[0] == '\0'; i++) step();
  }

  void read(sy_axi_request request) {
    out.ar = request;
    until_taken(out.ar.valid);
  }

  void offer_beat(uint8_t value, uint8_t strobes, bool last) {
    std::memset(wdata, value, kBus);
    wstrb[0] = strobes;
    out.wvalid = true;
    out.wlast = last;
  }

  void write(uint64_t address, uint8_t count, uint8_t value) {
    out.aw = burst(address, count);
    for (int i = 1; i <= count; i++) {
      offer_beat(value, 0xff, i == count);
      until_taken(out.wvalid);
    }
    until_taken(out.aw.valid);
  }

  static Cycles cycles_of(const std::vector<Beat> &list) {
    Cycles cycles;
    for (const Beat &beat : list) cycles.push_back(beat.cycle);
    return cycles;
  }

  const std::unique_ptr<sy_board> board = std::make_unique<sy_board>();
  sy_chip_outputs &out = board->pins.out;
  sy_chip_inputs &in = board->pins.in;
  uint8_t rdata[kBus] = {}, wdata[kBus] = {}, wstrb[1] = {}, probe[32] = {};
  std::vector<uint8_t> memory = std::vector<uint8_t>(8192);
  std::vector<Beat> beats, responses;
  int64_t origin = 0, storage_delay = 0;
};

TEST_F(Bus, ABeatWaitsTheLatencyAndThenItsShareOfTheBandwidth) {
  start({7, 2, 20});  // 8 bytes take 16/7 cycles
  read(burst(0, 4));
  idle(50);
  EXPECT_EQ(cycles_of(beats), (Cycles{23, 25, 27, 30}));
  start({64, 1, 0});  // the bus is the limit
  read(burst(0, 3));
  idle(5);
  EXPECT_EQ(cycles_of(beats), (Cycles{1, 2, 3}));
}

TEST_F(Bus, OnlyTheBytesOfATransferAreChargedAndDelivered) {
  start({1, 1, 0});
  read(burst(5, 2));      // 3 bytes and 8
  read(burst(34, 1, 1));  // 2 bytes
  idle(20);
  ASSERT_EQ(cycles_of(beats), (Cycles{3, 11, 13}));
  EXPECT_EQ(beats[0].data, (std::vector<uint8_t>{0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 5, 6, 7}));
  EXPECT_EQ(beats[2].data, (std::vector<uint8_t>{0xa5, 0xa5, 34, 35, 0xa5, 0xa5, 0xa5, 0xa5}));
  EXPECT_EQ(board->dram.read_bytes, 13U);
}

TEST_F(Bus, ReadsAndWritesShareTheChannel) {
  start({2, 1, 10});
  write(64, 2, 9);
  read(burst(0, 1));
  idle(30);
  EXPECT_EQ(cycles_of(responses), (Cycles{18}));
  EXPECT_EQ(cycles_of(beats), (Cycles{22}));
}

TEST_F(Bus, AWriteLandsWithItsResponseAndKeepsToItsStrobes) {
  start();
  offer_beat(200, 0b10110010, true);
  idle(3);  // the data comes first
  out.aw = burst(8, 1);
  while (!in.bvalid) {
    ASSERT_EQ(memory[9], 9);
    step();
  }
  EXPECT_EQ(std::vector<uint8_t>(&memory[8], &memory[16]),
            (std::vector<uint8_t>{8, 200, 10, 11, 200, 200, 14, 200}));
  EXPECT_EQ(board->dram.write_bytes, 4U);
}

TEST_F(Bus, TheWriteBufferFills) {
  start({8, 1, 1000});
  write(0, 128, 1);
  write(1024, 128, 1);
  EXPECT_FALSE(in.wready);
  write(2048, 1, 1);
  EXPECT_EQ(board->cycle - origin, 1129);
}

TEST_F(Bus, TheStoragesDelayHoldsBackDataAndResponses) {
  storage_delay = 50;
  start();
  read(burst(0, 2));
  write(64, 1, 0);
  idle(80);
  EXPECT_EQ(cycles_of(beats), (Cycles{50, 51}));
  EXPECT_EQ(cycles_of(responses), (Cycles{63}));
}

TEST_F(Bus, BusErrorsComeFromStressAndFromTheEndOfMemory) {
  sy_stress stress = {};
  stress.failing_read = 2;
  stress.failing_write = 1;
  start({8, 1, 0}, stress);
  for (const uint64_t address : {0U, 0U, 0U, 8192U}) read(burst(address, 1));
  for (const uint64_t address : {8U, 16U, 8192U}) write(address, 1, 77);
  idle(10);
  std::vector<int> answers;
  for (const auto &list : {beats, responses}) {
    for (const Beat &beat : list) answers.push_back(beat.resp);
  }
  EXPECT_EQ(answers, (std::vector<int>{0, 2, 0, 2, 2, 0, 2}));
  EXPECT_EQ(memory[8], 8);
  EXPECT_EQ(memory[16], 77);
}

TEST_F(Bus, AMemoryCanWaitForBothValids) {
  sy_stress stress = {};
  stress.wait_for_both = true;
  start({8, 1, 0}, stress);
  out.aw = burst(0, 2);
  idle(20);
  EXPECT_TRUE(out.aw.valid);
  write(0, 2, 5);
  offer_beat(6, 0xff, true);
  idle(20);
  EXPECT_TRUE(out.wvalid);
  EXPECT_EQ(responses.size(), 1U);
}

TEST_F(Bus, AMemoryCanRaiseEachReadyOnlyAfterItsValid) {
  sy_stress stress = {};
  stress.wait_for_valid = true;
  start({8, 1, 0}, stress);
  idle(20);
  EXPECT_FALSE(in.arready || in.awready || in.wready);
  read(burst(0, 1));
  EXPECT_FALSE(in.arready);
  write(64, 3, 5);
  EXPECT_FALSE(in.awready || in.wready);
  idle(20);
  EXPECT_EQ(beats.size() + responses.size(), 2U);
}

TEST_F(Bus, AMemoryCanServeOneBurstAtATime) {
  sy_stress stress = {};
  stress.one_at_a_time = true;
  start({8, 1, 10}, stress);
  out.aw = out.ar = burst(0, 1);
  idle(50);
  EXPECT_TRUE(out.ar.valid && !out.aw.valid);  // the write has yet to get its data
  offer_beat(6, 0xff, true);
  idle(50);
  ASSERT_EQ(beats.size() + responses.size(), 2U);
  EXPECT_EQ(beats[0].data[0], 6);
}

TEST_F(Bus, StressKeepsEachIdInOrderAndLetsOneOvertakeTheOther) {
  for (const bool reorder : {false, true}) {
    start({8, 1, 5}, {7, 60, 40, reorder});
    for (uint8_t i = 0; i < 200; i++) read(burst(i / 2 * 32U, 4, 3, i % 2));
    idle(20000);
    ASSERT_EQ(beats.size(), 800U);
    uint8_t next[2] = {};
    bool in_order = true;
    for (size_t i = 0; i < beats.size(); i++) {
      ASSERT_EQ(beats[i].data[0], next[beats[i].id]);
      next[beats[i].id] += kBus;
      in_order &= beats[i].id == i / 4 % 2;
    }
    EXPECT_EQ(in_order, !reorder);
    EXPECT_GT(beats.back().cycle, 1000);  // 806 without stress
  }
}

TEST_F(Bus, WaitingForASlowMemoryIsNotTheChipsOwnTime) {
  start({1, 100, 5000});
  read(burst(0, 2));
  while (beats.size() < 2) step();
  EXPECT_EQ(board->cycle - board->dram.wait_cycles, 4);
}

TEST_F(Bus, EachBrokenRuleIsNamed) {
  const auto stall = [&] {
    in.arready = in.awready = in.wready = false;
    step();
  };
  const auto lite = [&](bool write) { sy_board_request(board.get(), write, 0, 0); };
  const std::pair<const char *, std::function<void()>> cases[] = {
      {"AR: the burst crosses", [&] { out.ar = burst(4088, 2); }},
      {"AW: the burst crosses", [&] { out.aw = burst(4090, 2); }},
      {"wider than the bus", [&] { out.ar = burst(0, 1, 4); }},
      {"not INCR", [&] { out.ar = burst(0, 2), out.ar.burst = 2; }},
      {"AR: VALID fell", [&] { out.ar = burst(0, 1), stall(), out.ar.valid = false; }},
      {"AW: VALID fell", [&] { out.aw = burst(0, 1), stall(), out.aw.valid = false; }},
      {"W: VALID fell", [&] { offer_beat(0, 1, true), stall(), out.wvalid = false; }},
      {"AR: the request changed", [&] { out.ar = burst(0, 1), stall(), out.ar.id = 1; }},
      {"AW: the request changed", [&] { out.aw = burst(0, 1), stall(), out.aw.len = 1; }},
      {"beat changed", [&] { offer_beat(0, 1, true), stall(), wdata[0] = 1; }},
      {"beat changed", [&] { offer_beat(0, 1, true), stall(), wstrb[0] = 3; }},
      {"WLAST is low", [&] { out.aw = burst(0, 1), offer_beat(0, 1, false); }},
      {"WLAST is high", [&] { offer_beat(0, 1, true), step(), out.aw = burst(0, 2); }},
      {"strobe lies outside", [&] { out.aw = burst(3, 1), offer_beat(0, 0b100, true); }},
      {"strobe lies outside", [&] { out.aw = burst(2, 1, 1), offer_beat(0, 0b10000, true); }},
      {"every write had", [&] { write(0, 1, 0), out.irq = true; }},
      {"every read had", [&] { read(burst(0, 1)), out.irq = true; }},
      {"no program runs", [&] { out.irq = true, step(), out.ar = burst(0, 1); }},
      {"RVALID came before", [&] { out.lite.rvalid = true; }},
      {"BVALID came before", [&] { lite(true), step(), out.lite.bvalid = true; }},
      {"ARREADY stays low", [&] { lite(false), idle(2 * SY_REGISTER_TIMEOUT); }},
      {"register port: RVALID fell",
       [&] {
         out.lite.arready = true, lite(false), idle(2);
         out.lite.rvalid = true, step(), out.lite.rvalid = false;
       }},
  };
  for (const auto &[rule, break_it] : cases) {
    start();
    break_it();
    step();
    EXPECT_TRUE(support::contains(board->violation, rule)) << rule << " / " << board->violation;
  }
  start();
  offer_beat(0, 1, true), stall(), wdata[1] = 1;  // a lane without a strobe
  read(burst(4080, 2));                           // up to the boundary
  EXPECT_STREQ(board->violation, "");
}

}  // namespace
