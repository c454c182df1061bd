// Drives both grids with the same random inputs. The two are one circuit, so any sequence will do.
#include "csim/verilator/bench/grids_bench.h"

#include "base/random.h"
#include "csim/verilator/bench/sim.h"

namespace {

constexpr int kCycles = 12000;
constexpr int kPhaseCycles = 40;  // each input keeps one style for this long

uint32_t draw_word(sy_random &random, uint64_t style) {
  const uint64_t bits = sy_random_next(&random);
  const auto low = static_cast<uint32_t>(bits), high = static_cast<uint32_t>(bits >> 32);
  switch (style % 6) {
    case 0:
      return low | high;
    case 1:
      return low & high;
    case 2:
      return UINT32_MAX;
    case 3:  // each byte is 0, 127, 128 or 255
      return (low & 0x80808080U) | (high & 0x01010101U) * 0x7f;
    default:
      return low;
  }
}

sy_grid_difference compare(int inputs) {
  // Random inputs are no legal sequence, so assertions may fail, and nothing printed means
  // anything.
  sy::mute();
  sy::Sim sim;
  sy_random random = {1};
  uint64_t styles[SY_GRID_PORTS] = {};
  for (int cycle = 0; cycle < kCycles; cycle++) {
    for (int input = 0; input < inputs; input++) {
      if (cycle % kPhaseCycles == 0) styles[input] = sy_random_next(&random);
      for (int word = 0; word < SY_GRID_PORT_BITS / 32; word++) {
        sim.top.noise_i[input][word] = draw_word(random, styles[input]);
      }
    }
    sim.top.rst_ni = cycle > 0 && sy_random_next(&random) % 200 != 0;
    for (const bool level : {false, true}) {
      sim.top.clk_i = level;
      sim.eval();
      if (cycle > 0 && sim.top.differs_o != 0) return {cycle, __builtin_ctz(sim.top.differs_o)};
    }
  }
  return {kCycles, -1};
}

}  // namespace

SY_MODEL_EXPORT const sy_grids_entry sy_model_entry = {compare};
