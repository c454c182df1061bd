// The device on the real RTL, and on a copy with planted faults.
#include <gtest/gtest.h>

#include <regex>

#include "tests/csim/rig.h"

extern "C" {
#include "csim/verilator/model.h"
}

namespace {

using support::contains;
using support::edit_file;

using Span = std::pair<uint64_t, uint64_t>;

// An FST file starts with a block type and three big-endian words: a length, and these two times.
Span picoseconds_of(const std::string &waves) {
  uint64_t times[2] = {};
  std::memcpy(times, support::read_file(waves).substr(9, sizeof times).data(), sizeof times);
  return {__builtin_bswap64(times[0]), __builtin_bswap64(times[1])};
}

class Device : public testing::Test, protected rig::Rig {
 protected:
  void SetUp() override { config.monitor = true; }

  void listen() {
    events.clear();
    job.listener = {[](void *context, const sy_event *event, sy_error *) {
                      static_cast<Device *>(context)->hear(*event);
                      return SY_OK;
                    },
                    this};
  }

  void hear(const sy_event &event) {
    events.push_back(event);
    if (event.kind == SY_EVENT_WRITE && event.memory == SY_MEMORY_DRAM) {
      std::memcpy(&heard_dram.at(event.address), event.bytes, event.count);
    }
  }

  void use_copy() {
    rtl = folder.copy_rtl();
    config.rtl_dir = rtl.c_str();
  }

  support::Folder folder;
  std::string rtl;
  std::vector<sy_event> events;
  std::vector<uint8_t> heard_dram = fresh_dram();
};

TEST_F(Device, RunsAProgramAndShowsEveryCountedCycle) {
  ASSERT_EQ(run(), SY_OK) << error.message;
  EXPECT_EQ(difference(dram, golden_dram()), "");
  EXPECT_EQ(probes.size(), cycles());
  EXPECT_EQ(outcome.elapsed_cycles, cycles() + 1);
  EXPECT_EQ(outcome.bus_read_bytes, outcome.counters[SY_COUNTER_DRAM_READ_BYTES]);
  EXPECT_EQ(outcome.bus_write_bytes, 4U * 44 + 12 * 23);
  int64_t macs = 0;
  for (const sy_probe &probe : probes) macs += probe.active_pes;
  EXPECT_EQ(macs, 4 * 11 * 23);
}

TEST_F(Device, BusBytesLeaveOutUncountedCycles) {
  write_program(
      "load dram=4096 rows=1 bytes=800\nbarrier counting=start\n"
      "store dram=8192 rows=1 bytes=100\nbarrier counting=stop\nstore dram=9000 rows=1 bytes=50\n");
  job.counters_wait = true;
  ASSERT_EQ(run(), SY_OK) << error.message;
  EXPECT_EQ(outcome.bus_read_bytes, 0U);
  EXPECT_EQ(outcome.bus_write_bytes, 100U);
  EXPECT_EQ(probes.size(), cycles());
}

TEST_F(Device, StressChangesCyclesAndNoResult) {
  ASSERT_EQ(run(), SY_OK) << error.message;
  const uint64_t calm = cycles();
  for (uint64_t seed = 1; seed <= 8; seed++) {
    job.stress = {seed, 90, 30, seed % 2 == 0, seed % 4 < 2};
    job.state_seed = seed;
    ASSERT_EQ(run(), SY_OK) << error.message;
    EXPECT_EQ(difference(dram, golden_dram()), "");
    EXPECT_GT(cycles(), calm);
  }
}

TEST_F(Device, AResetInMidRunLeavesNoTrace) {
  listen();
  ASSERT_EQ(run(), SY_OK) << error.message;
  const uint64_t calm = cycles();
  const size_t heard = events.size();
  for (job.stress.reset_cycle = 1; job.stress.reset_cycle < calm + 40;
       job.stress.reset_cycle += 23) {
    listen();
    ASSERT_EQ(run(), SY_OK) << error.message;
    EXPECT_EQ(difference(dram, golden_dram()), "");
    EXPECT_EQ(probes.size(), calm);
    EXPECT_EQ(events.size(), heard);
  }
}

TEST_F(Device, ASeedDecidesTheInitialState) {
  write_program("store dram=8192 rows=1 bytes=64\n");
  std::vector<std::vector<uint8_t>> stored;
  for (const uint64_t seed : {0U, 5U, 6U, 5U}) {
    job.state_seed = seed;
    ASSERT_EQ(run(), SY_OK) << error.message;
    stored.emplace_back(&dram[8192], &dram[8192 + 64]);
  }
  EXPECT_EQ(stored[0], std::vector<uint8_t>(64));
  EXPECT_NE(stored[1], stored[2]);
  EXPECT_EQ(stored[1], stored[3]);
}

TEST_F(Device, EventsTellEachInstructionsWritesBeforeItRetires) {
  listen();
  job.stress = {3, 50, 30};
  ASSERT_EQ(run(), SY_OK) << error.message;
  EXPECT_EQ(difference(heard_dram, dram), "");
  size_t bytes[SY_UNIT_COUNT][2] = {};
  uint64_t retired[SY_UNIT_COUNT] = {};
  for (const sy_event &event : events) {
    ASSERT_LT(event.index, 2U);
    ASSERT_GE(event.index, retired[event.unit]);
    if (event.kind == SY_EVENT_WRITE) {
      bytes[event.unit][event.index] += event.count;
    } else {
      EXPECT_TRUE(probes.at(event.cycle).retired >> event.unit & 1);
      retired[event.unit]++;
    }
  }
  // The matmul writes 4 rows of 5 int32 for each of its 8 x 3 tiles.
  const size_t expected[SY_UNIT_COUNT][2] = {{276, 253}, {1920, 0}, {176, 6}, {176, 276}};
  EXPECT_EQ(std::memcmp(bytes, expected, sizeof bytes), 0);
  EXPECT_EQ(std::vector<uint64_t>(retired, retired + 4), (std::vector<uint64_t>{2, 1, 2, 2}));
}

TEST_F(Device, AListenerCanEndTheRun) {
  job.listener.hear = [](void *, const sy_event *, sy_error *failure) {
    return sy_fail(failure, SY_ERROR_INPUT, "enough");
  };
  EXPECT_EQ(run(), SY_ERROR_INPUT);
  EXPECT_STREQ(error.message, "enough");
}

TEST_F(Device, BusErrorsBecomeFaults) {
  const std::pair<sy_stress, sy_fault> cases[] = {
      {{0, 0, 0, false, false, 1, 0}, SY_FAULT_FETCH_BUS},
      {{0, 0, 0, false, false, 9, 0}, SY_FAULT_LOAD_BUS},
      {{0, 0, 0, false, false, 0, 2}, SY_FAULT_STORE_BUS}};
  for (const auto &[stress, fault] : cases) {
    job.stress = stress;
    EXPECT_EQ(run(), SY_ERROR_HARDWARE);
    EXPECT_STREQ(outcome.failure, "fault") << error.message;
    EXPECT_EQ(outcome.fault, fault);
  }
  job.stress = {};
  write_program("store dram=12280 rows=1 bytes=9\n");
  EXPECT_EQ(run(), SY_ERROR_HARDWARE);
  EXPECT_EQ(outcome.fault, SY_FAULT_STORE_BUS);
}

TEST_F(Device, TheWatchdogLetsASlowMemoryAndLongInstructionsBe) {
  job.timing = {1, 50, 30000};
  ASSERT_EQ(run(), SY_OK) << error.message;
  EXPECT_GT(cycles(), 100000U);
  job.timing = {8, 1, 0};
  for (const char *program :
       {"matmul m=16 n=5 k=4000\n", "load rows=60000 bytes=1\n",
        "vector rows=300 cols=200 store=1\n  out\n  step function=mov a=imm b=imm s=imm\n"}) {
    write_program(program);
    ASSERT_EQ(run(), SY_OK) << error.message;
    EXPECT_GT(cycles(), 20000U);
  }
}

TEST_F(Device, RefusesAJobThatItCannotRun) {
  job.waves_path = "waves.fst";
  EXPECT_EQ(run(), SY_ERROR_INPUT);
  job.waves_path = nullptr;
  job.program_address = 8;
  EXPECT_EQ(run(), SY_ERROR_INPUT);
  job.program_address = 0;
  job.timing.bytes = 0;
  EXPECT_EQ(run(), SY_ERROR_INPUT);
}

// One build holds every fault, and the program's address picks one. It also serves to test waves.
TEST_F(Device, PlantedFaultsAreExplainedAndLeaveWaves) {
  const support::Unoptimized unoptimized;
  use_copy();
  std::string top = support::read_file(rtl + "/systole.sv");
  const auto plant = [&](const std::string &pattern, const std::string &replacement) {
    const std::string before = top;
    top = std::regex_replace(top, std::regex(pattern), replacement,
                             std::regex_constants::format_first_only);
    EXPECT_NE(top, before) << pattern;
  };
  plant(R"(parameter int Rows)", "parameter int Planted = 0, $&");
  plant(R"(\.retire_i *\(retired\))", ".retire_i(retired & ~{2'b0, bug == 1, bug == 2})");
  plant(R"(\(started\[isa_pkg::UnitLoad\]\))",
        "(started[0] || bug == 2 && executing[0] && ready[0])");
  plant(R"(m_axi_awburst_o = Incr)", "m_axi_awburst_o = bug == 3 ? 2'b00 : Incr");
  plant(R"(endmodule)",
        "wire [7:0] bug = Planted != 0 ? u_control.program_address[15:8] : 0;\n"
        "always @(posedge clk_i) if (rst_ni && bug == 4) no_sums: assert (!retired[1]);\n$&");
  support::write_file(rtl + "/systole.sv", top);
  const char *parameter = "Planted=1";
  config.parameters = &parameter;
  config.parameter_count = 1;
  config.monitor = false;
  config.waves = true;
  const std::string waves = folder / "window.fst";
  job.waves_path = waves.c_str();
  job.waves_from = 100;
  job.waves_to = 120;
  ASSERT_EQ(run(), SY_OK) << error.message;
  EXPECT_EQ(picoseconds_of(waves), (Span{100000, 120500}));
  EXPECT_TRUE(contains(support::read_file(folder / "window.gtkw"), "systole.clk_i"));
  job.waves_to = UINT64_MAX;
  size_t matmul_retires = 0;
  while (!(probes.at(matmul_retires).retired >> SY_UNIT_MATMUL & 1)) matmul_retires++;

  const auto run_with = [&](uint64_t bug, const char *failure) {
    job.program_address = bug * 256;
    EXPECT_EQ(run(), SY_ERROR_HARDWARE);
    EXPECT_STREQ(outcome.failure, failure) << error.message;
  };
  run_with(1, "hang");
  EXPECT_TRUE(says("load    idle")) << error.message;
  EXPECT_TRUE(says("matmul  1 unretired, from instruction 2 (op 1): started")) << error.message;
  EXPECT_TRUE(says("instruction 3 (op 2): waits for matmul")) << error.message;
  EXPECT_TRUE(says("instruction 5 (op 3): waits for vector")) << error.message;
  run_with(3, "bus");
  EXPECT_TRUE(says("AW: the burst is not INCR")) << error.message;
  run_with(4, "assertion");
  EXPECT_TRUE(says("systole.sv") && says("no_sums")) << error.message;
  EXPECT_EQ(outcome.elapsed_cycles, matmul_retires);
  EXPECT_EQ(picoseconds_of(waves).second / 1000, matmul_retires + 1);

  // The load unit copies for ever, so the bus is never quiet.
  write_program("load dram=4096 rows=9 bytes=40\nload wait_load=0 dram=4096 rows=9 bytes=40\n");
  run_with(2, "hang");
  EXPECT_GT(outcome.bus_read_bytes, 10000U);
  EXPECT_TRUE(says("never finishes; the next waits for load")) << error.message;
}

TEST_F(Device, TheListOfSourcesIsChecked) {
  use_copy();
  support::write_file(rtl + "/array/forgotten.sv", "module forgotten; endmodule\n");
  EXPECT_EQ(open(), SY_OK) << error.message;
  EXPECT_TRUE(contains(notices, "array/forgotten.sv is not listed")) << notices;

  const std::string list = support::read_file(rtl + "/systole.f");
  for (const char *line : {"absent.sv", "--absent"}) {
    support::write_file(rtl + "/systole.f", std::string("// sources\r\n") + line + "\r\n" + list);
    EXPECT_EQ(open(), SY_ERROR_INPUT);
    EXPECT_TRUE(says("systole.f") && says(line)) << error.message;
  }
  support::write_file(rtl + "/systole.f", "// nothing\n");
  EXPECT_EQ(open(), SY_ERROR_INPUT) << error.message;
}

TEST_F(Device, BadParametersAreBadInput) {
  config.parameter_count = 1;
  for (const char *parameter : {"Absent=1", "Rows=4", "Rows", "=1"}) {
    config.parameters = &parameter;
    EXPECT_EQ(open(), SY_ERROR_INPUT) << parameter << ": " << error.message;
  }
}

}  // namespace
