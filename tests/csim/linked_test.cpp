// Linked chips, on the RTL and in golden's interpreter, and the processes that run them.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "tests/csim/rig.h"

extern "C" {
#include "base/workers/team.h"
#include "csim/device/network.h"
#include "golden/interpreter/linked.h"
}

namespace {

template <typename Value>
class Shared {
 public:
  Shared() = default;
  ~Shared() { sy_shared_free(value_, sizeof(Value)); }
  Shared(const Shared &) = delete;
  Shared &operator=(const Shared &) = delete;
  Value &operator*() const { return *value_; }
  Value *operator->() const { return value_; }

 private:
  Value *value_ = static_cast<Value *>(sy_shared_alloc(sizeof(Value)));
};

bool has_children() { return waitpid(-1, nullptr, WNOHANG) >= 0; }

TEST(Team, NoMoreThanJobsWorkAtATime) {
  struct Counts {
    std::atomic<int> working, crowded, done;
  };
  const Shared<Counts> counts;
  const auto work = [](void *context, sy_team *, size_t) {
    Counts &all = *static_cast<Counts *>(context);
    all.crowded += ++all.working > 2;
    usleep(20000);
    all.working--;
    all.done++;
  };
  sy_error error;
  support::check(sy_team_run(5, 2, work, &*counts, &error), error);
  EXPECT_EQ(counts->done, 5);
  EXPECT_EQ(counts->crowded, 0);
}

TEST(Team, AMemberThatDiesWithTheOnlyTurnEndsThoseThatWait) {
  const auto work = [](void *, sy_team *team, size_t member) {
    if (member == 2) raise(SIGKILL);
    sy_team_wait(
        team, [](void *) { return false; }, nullptr);
  };
  sy_error error;
  EXPECT_EQ(sy_team_run(3, 1, work, nullptr, &error), SY_ERROR_ENVIRONMENT);
  EXPECT_PRED2(support::contains, error.message, "process 3 of 3 ended early");
  EXPECT_FALSE(has_children());
}

std::string transfer(const char *opcode, sy_link_port port, const std::string &rest) {
  return std::string(opcode) + " dram=" + std::to_string(sy_link_address(port)) + " " + rest + "\n";
}

const std::string kData = "load dram=4096 rows=1 bytes=1024\n";
const std::string kSend =
    transfer("store", SY_PORT_RIGHT, "wait_load=0 rows=3 sram_pitch=20 bytes=20");
const std::string kReceive =
    transfer("load", SY_PORT_LEFT, "wait_store=0 rows=3 sram_pitch=20 bytes=20");
const std::string kKeep = "store wait_load=0 dram=8192 rows=1 bytes=60\n";

// A ring of three, numbered from 10.
class Ring : public testing::Test {
 protected:
  static constexpr int kChips = 3;
  struct Report {
    sy_outcome outcome;
    uint8_t kept;  // the first byte of kKeep
  };

  Ring() {
    for (int i = 0; i < kChips; i++) {
      nodes[i] = {{{8, 1, 50}, 1000, {(i + 2) % kChips, (i + 1) % kChips, SY_NO_PEER, SY_NO_PEER}},
                  support::k3x5.geometry.bus_bytes,
                  10 + i};
      rigs[i].config.linked = rigs[i].config.monitor = true;
    }
  }

  void write(const std::array<std::string, kChips> &programs) {
    for (int i = 0; i < kChips; i++) rigs[i].write_program(programs[i]);
  }

  void write_relay() {
    write({kData + kSend + kReceive + kKeep, kReceive + kSend, kReceive + kSend + kKeep});
  }

  sy_status run(size_t jobs) {
    for (rig::Rig &rig : rigs) support::check(rig.open(), rig.error);
    const sy_network network = {nodes, kChips, jobs, run_chip, this};
    const sy_status status = sy_network_run(&network, &culprit, &error);
    EXPECT_FALSE(has_children());
    return status;
  }

  sy_status interpret() {
    std::vector<uint8_t> drams[kChips];
    sy_interpreted_chip chips[kChips] = {};
    for (int i = 0; i < kChips; i++) {
      drams[i] = rigs[i].fresh_dram();
      chips[i] = {support::k3x5.geometry,
                  {drams[i].data(), drams[i].size(), 0, rigs[i].words.size()}};
      chips[i].number = nodes[i].number;
      std::memcpy(chips[i].peers, nodes[i].ends.peers, sizeof chips[i].peers);
    }
    const sy_status status = sy_interpret_linked(chips, kChips, &error);
    for (sy_interpreted_chip &chip : chips) sy_interpreted_chip_free(&chip);
    return status;
  }

  std::vector<uint64_t> figures() const {
    std::vector<uint64_t> all;
    for (const Report &report : *reports) {
      all.insert(all.end(), report.outcome.counters, report.outcome.counters + SY_COUNTER_COUNT);
      all.push_back(report.outcome.links.wait_cycles);
    }
    return all;
  }

  const sy_outcome &outcome(size_t chip) const { return (*reports)[chip].outcome; }

  rig::Rig rigs[kChips];
  sy_node nodes[kChips];
  Shared<std::array<Report, kChips>> reports;
  size_t culprit = 0;
  sy_error error = {};

 private:
  static sy_status run_chip(void *context, size_t chip, sy_wires *links, sy_error *failure) {
    Ring &ring = *static_cast<Ring *>(context);
    rig::Rig &rig = ring.rigs[chip];
    rig.job.links = links;
    const sy_status status = rig.run();
    (*ring.reports)[chip] = {rig.outcome, rig.dram[8192]};
    *failure = rig.error;
    return status;
  }
};

#define EXPECT_SAYS(part) EXPECT_PRED2(support::contains, error.message, part)

TEST_F(Ring, BytesGoRoundAndEachHopCostsItsLatency) {
  write_relay();
  ASSERT_EQ(interpret(), SY_OK) << error.message;
  ASSERT_EQ(run(1), SY_OK) << error.message;
  EXPECT_EQ((*reports)[2].kept, rigs[0].fresh_dram()[4096]);
  const sy_outcome near = outcome(0);
  EXPECT_EQ(near.links.sent_bytes[SY_PORT_RIGHT], 3U * 24);
  EXPECT_EQ(near.links.sent_bytes[SY_PORT_LEFT], 0U);
  EXPECT_EQ(near.links.stored_bytes, 3U * 20);

  constexpr uint64_t kMore = 20001;  // longer than the watchdog allows any of these instructions
  for (sy_node &node : nodes) node.ends.timing.latency += kMore;
  ASSERT_EQ(run(1), SY_OK) << error.message;
  EXPECT_EQ(outcome(0).elapsed_cycles, near.elapsed_cycles + kChips * kMore);
  EXPECT_EQ(outcome(0).links.wait_cycles, near.links.wait_cycles + kChips * kMore);
}

TEST_F(Ring, JobsChangeNoFigure) {
  write_relay();
  nodes[1].ends.clock_mhz = 733;
  for (const int64_t latency : {1, 37}) {
    for (sy_node &node : nodes) node.ends.timing = {5, 3, latency};
    ASSERT_EQ(run(1), SY_OK) << error.message;
    const std::vector<uint64_t> alone = figures();
    for (const size_t jobs : {2U, 3U}) {
      ASSERT_EQ(run(jobs), SY_OK) << error.message;
      EXPECT_EQ(figures(), alone) << jobs;
    }
  }
}

TEST_F(Ring, SystemCGivesTheSameFigures) {
  write_relay();
  ASSERT_EQ(run(2), SY_OK) << error.message;
  const std::vector<uint64_t> plain = figures();
  for (rig::Rig &rig : rigs) {
    rig.config.backend = SY_BACKEND_SYSTEMC;
    rig.config.monitor = false;
  }
  ASSERT_EQ(run(2), SY_OK) << error.message;
  EXPECT_EQ(figures(), plain);
  EXPECT_EQ((*reports)[2].kept, rigs[0].fresh_dram()[4096]);
}

TEST_F(Ring, ADeadlockNamesWhoWaitsForWhom) {
  write({kReceive + kSend, kReceive + kSend, kReceive + kSend});
  ASSERT_EQ(run(2), SY_ERROR_HARDWARE);
  EXPECT_STREQ(outcome(culprit).failure, "deadlock");
  EXPECT_LT(outcome(culprit).elapsed_cycles, 3000U);
  EXPECT_SAYS("chip 10 waits on its left port for data from chip 12, in instruction 0");
  EXPECT_SAYS("chip 11 waits on its left port for data from chip 10");
  EXPECT_SAYS("chip 12 waits on its left port for data from chip 11");
  ASSERT_EQ(interpret(), SY_ERROR_INPUT);
  EXPECT_SAYS("chip 11 waits in instruction 0 on its left port for data from chip 10");
}

TEST_F(Ring, OneBeatMoreThanALinkHoldsDeadlocks) {
  const auto fill = [&](const std::string &extent) {
    const std::string program = kData + transfer("store", SY_PORT_RIGHT, "wait_load=0 " + extent) +
                                transfer("load", SY_PORT_LEFT, "wait_store=0 " + extent);
    write({program, program, program});
  };
  fill("rows=9216 bytes=8");
  EXPECT_EQ(interpret(), SY_OK) << error.message;
  fill("rows=9217 bytes=8");
  ASSERT_EQ(interpret(), SY_ERROR_INPUT);
  EXPECT_SAYS("chip 10 waits in instruction 1 on its right port for room at chip 11");
  ASSERT_EQ(run(1), SY_ERROR_HARDWARE);
  EXPECT_SAYS("chip 10 waits on its right port for room at chip 11, in instruction 1");
}

TEST_F(Ring, AStoreThatIsNeverLoadedFails) {
  write({kData, kData + kSend, kData});
  ASSERT_EQ(run(3), SY_ERROR_HARDWARE);
  EXPECT_SAYS("chip 11 waits on its right port for credits from chip 12, which has not loaded 72");
  ASSERT_EQ(interpret(), SY_ERROR_INPUT);
  EXPECT_SAYS("chip 12 never loads what instruction 1 of chip 11 stores");
}

TEST_F(Ring, AChipThatFailsIsNamedAndNotThoseThatWaitForIt) {
  write({kReceive, kData, "load dram=100000 rows=1 bytes=8\n"});
  ASSERT_EQ(run(2), SY_ERROR_HARDWARE);
  EXPECT_EQ(culprit, 2U);
  EXPECT_SAYS("chip 12: the chip stopped");
}

TEST_F(Ring, GoldenRefusesTransfersThatBreakTheRules) {
  const std::pair<std::string, const char *> loads[] = {
      {transfer("load", SY_PORT_LEFT, "rows=1 bytes=72"), "which stores 3 of 20"},
      {transfer("load", SY_PORT_LEFT, "rows=3 dram_pitch=20 bytes=20"), "must start on a beat"},
      {transfer("load", SY_PORT_NEXT, "rows=3 bytes=20"), "no chip is on the next port"}};
  for (const auto &[load, cause] : loads) {
    write({kData + kSend, load, kData});
    EXPECT_EQ(interpret(), SY_ERROR_INPUT);
    EXPECT_SAYS(cause);
  }
}

TEST_F(Ring, PortsThatDoNotMeetAreRefused) {
  nodes[1].ends.peers[SY_PORT_RIGHT] = 0;
  EXPECT_EQ(run(1), SY_ERROR_INPUT);
  EXPECT_SAYS("the right port of chip 11 meets no left port");
}

}  // namespace
