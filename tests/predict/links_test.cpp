// The predictor of linked chips on raw transfers. The regression compares it with the RTL.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "tests/support/machines.h"
#include "tests/support/system.h"

extern "C" {
#include "csim/predict/predict.h"
}

namespace {

using Program = std::vector<sy_instruction>;

// It waits for every earlier transfer the other way, unless it is `free`.
sy_instruction transfer(sy_opcode opcode, sy_link_port port, int64_t bytes, bool free) {
  sy_instruction x = {};
  x.header.opcode = opcode;
  x.header.wait_load = opcode == SY_OPCODE_LOAD || free ? SY_QUEUE_DEPTH : 0;
  x.header.wait_store = SY_QUEUE_DEPTH;
  x.transfer.dram = sy_link_address(port);
  x.transfer.rows = 1;
  x.transfer.bytes = bytes;
  return x;
}
sy_instruction send(int64_t bytes, bool free = false) {
  return transfer(SY_OPCODE_STORE, SY_PORT_RIGHT, bytes, free);
}
sy_instruction receive(int64_t bytes) {
  return transfer(SY_OPCODE_LOAD, SY_PORT_LEFT, bytes, true);
}

Program repeat(const Program &part, int times) {
  Program all;
  for (int i = 0; i < times; i++) all.insert(all.end(), part.begin(), part.end());
  return all;
}

sy_status write(void *context, const sy_sink *sink, int64_t *, sy_error *error) {
  for (const sy_instruction &x : *static_cast<Program *>(context)) {
    SY_TRY(sink->put(sink->context, &x, error));
  }
  return SY_OK;
}

struct Predicted {
  sy_status status;
  std::string message;
  int64_t cycles;  // these two of the first chip
  sy_link_counts links;
};

// One program is a mirrored chip. Chips are numbered from 10.
Predicted ring(std::vector<Program> programs, const sy_link_timing &timing) {
  const size_t count = programs.size();
  std::vector<sy_link_ends> ends(count);
  std::vector<sy_prediction_job> jobs(count);
  std::vector<sy_prediction> predictions(count);
  for (size_t i = 0; i < count; i++) {
    const int left = int((i + count - 1) % count), right = int((i + 1) % count);
    ends[i] = {timing, 1000, {left, right, SY_NO_PEER, SY_NO_PEER}};
    jobs[i] = {support::kDefault.geometry, support::kDefault.dram, SY_PREDICTOR_CYCLE};
    jobs[i].op_count = 1;
    jobs[i].write = write;
    jobs[i].context = &programs[i];
    jobs[i].links = &ends[i];
    jobs[i].number = int64_t(10 + i);
  }
  sy_error error = {};
  const sy_status status =
      count == 1 ? sy_predict(jobs.data(), predictions.data(), &error)
                 : sy_predict_together(jobs.data(), count, predictions.data(), &error);
  for (const sy_prediction &prediction : predictions) free(prediction.ops);
  return {status, error.message, int64_t(predictions[0].counters[SY_COUNTER_CYCLES]),
          predictions[0].links};
}

TEST(AWire, TakesItsLatencyAndItsBytes) {
  const Program hops = repeat({send(32), receive(32)}, 10);
  EXPECT_EQ(ring({hops, hops}, {32, 1, 1001}).cycles - ring({hops, hops}, {32, 1, 500}).cycles,
            10 * 501);
  const Program stream = repeat({send(4096, true), receive(4096)}, 70);
  const Predicted slow = ring({stream, stream}, {7, 3, 9});
  EXPECT_EQ(slow.links.sent_bytes[SY_PORT_RIGHT], 70 * 4096);
  EXPECT_GE(slow.cycles, 70 * 4096 * 3 / 7);
  EXPECT_LT(slow.cycles, 70 * 4096 * 3 / 7 + 200);
}

TEST(AMirroredChip, EqualsEachChipOfItsRing) {
  const Program program = repeat({send(4096, true), send(100), receive(4096), receive(100)}, 40);
  for (const sy_link_timing &timing : {sy_link_timing{32, 1, 1}, {7, 3, 77}, {64, 1, 5001}}) {
    const Predicted all = ring({program, program, program}, timing), one = ring({program}, timing);
    EXPECT_EQ(all.status, SY_OK) << all.message;
    EXPECT_EQ(one.cycles, all.cycles);
    EXPECT_EQ(one.links.wait_cycles, all.links.wait_cycles);
  }
}

TEST(AMirroredChip, PaysForEveryHopWhenSharesAreUneven) {
  const sy_link_timing timing = {32, 1, 1000};
  const double even = double(ring({repeat({send(320), receive(320)}, 500)}, timing).cycles);
  for (const Program &hop : {Program{send(320), receive(160)}, Program{send(160), receive(320)},
                             Program{send(256), send(64), receive(320)}}) {
    EXPECT_NEAR(double(ring({repeat(hop, 500)}, timing).cycles), even, even / 100);
  }
}

TEST(AMirroredChip, EndsWhateverIsMissing) {
  EXPECT_EQ(ring({repeat({receive(4096)}, 100)}, {8, 1, 50}).links.wait_cycles, 0);
  EXPECT_GE(ring({repeat({send(4096)}, 100)}, {8, 1, 50}).cycles, 90 * 4096 / 8);
}

TEST(APredictedDeadlock, NamesTheChips) {
  const Program late = {receive(32), send(32)};
  const Predicted both = ring({late, late}, {8, 1, 1});
  EXPECT_EQ(both.status, SY_ERROR_HARDWARE);
  EXPECT_TRUE(support::contains(both.message,
                                "chip 10 waits to receive from chip 11\n"
                                "chip 11 waits to receive from chip 10"))
      << both.message;

  const int fitting = (SY_LINK_SEND_BYTES + SY_LINK_RECEIVE_BYTES) / 4096;
  Program unread = repeat({send(4096)}, fitting);
  EXPECT_EQ(ring({unread, {send(32)}}, {8, 1, 300}).status, SY_OK);
  unread.push_back(send(1));
  const std::string full = ring({unread, {send(32)}}, {8, 1, 300}).message;
  EXPECT_TRUE(support::contains(full, "chip 10 waits to send to chip 11, which is done")) << full;
}

}  // namespace
