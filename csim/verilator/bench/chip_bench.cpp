// The Verilator back end: the cycle loop around chip_bench.sv.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>
#include <string>
#include <type_traits>

#include "csim/verilator/bench/sim.h"
#include "csim/verilator/bench/taps.h"
#if VM_COVERAGE
#include "csim/verilator/bench/toggles.h"
#endif

extern "C" {
#include "csim/bus/backend.h"
}

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "wide ports are read as bytes");

namespace {

// Nothing, unless the top has the links' ports.
template <typename Top, typename = void>
struct Links {
  static constexpr const char *kChipScope = "TOP.chip_bench.systole.";
  static void attach(Top &, sy_link_pins &) {}
  static void drive(Top &, const sy_link_pins &) {}
  static void sample(const Top &, sy_link_pins &) {}
};

template <typename Top>
struct Links<Top, std::void_t<decltype(Top::link_wait_o)>> {
  static constexpr const char *kChipScope = "TOP.chip_bench.systole.systole.";

  static void attach(Top &top, sy_link_pins &pins) {
    pins.in.rx_data = reinterpret_cast<uint8_t *>(&top.link_rx_data_i);
    pins.out.tx_data = reinterpret_cast<const uint8_t *>(&top.link_tx_data_o);
  }

  static void drive(Top &top, const sy_link_pins &pins) {
#define SY_DRIVE_LINK(port, member) top.port = pins.in.member;
    SY_LINK_INPUTS(SY_DRIVE_LINK)
  }

  static void sample(const Top &top, sy_link_pins &pins) {
#define SY_SAMPLE_LINK(port, member) pins.out.member = top.port;
    SY_LINK_OUTPUTS(SY_SAMPLE_LINK)
  }
};

}  // namespace

struct sy_chip {
  explicit sy_chip(const sy_chip_setup &given) : setup(given), sim(given.state_seed) {
    Vmodel &top = sim.top;
    board->pins.in.rdata = reinterpret_cast<uint8_t *>(&top.m_axi_rdata_i);
    board->pins.out.wdata = reinterpret_cast<const uint8_t *>(&top.m_axi_wdata_o);
    board->pins.out.wstrb = reinterpret_cast<const uint8_t *>(&top.m_axi_wstrb_o);
    board->pins.out.probe = reinterpret_cast<const uint8_t *>(&top.probe_o);
    Links<Vmodel>::attach(top, board->pins.link);
    sy::taps = &setup.taps;
    setup.reset(board.get(), &setup.dram);
    waves_open = setup.waves_path != nullptr && sim.open_waves(setup.waves_path);
    top.tick_i = top.flip_i = 0;
    drive();
    sim.eval();
  }

  void drive() {
#define SY_DRIVE(port, member, bits) sim.top.port = board->pins.in.member;
    SY_CHIP_INPUTS(SY_DRIVE)
    Links<Vmodel>::drive(sim.top, board->pins.link);
  }

  void sample() {
#define SY_SAMPLE(port, member) board->pins.out.member = sim.top.port;
    SY_CHIP_OUTPUTS(SY_SAMPLE)
    Links<Vmodel>::sample(sim.top, board->pins.link);
  }

  // The edge that starts the board's cycle.
  void tick() {
    const auto time =
        static_cast<uint64_t>(std::max<int64_t>(board->cycle, 0)) * sy::kCyclePicoseconds;
    sim.set_time(time);
    drive();
    sim.top.tick_i ^= 1;
    sim.eval();
#if VM_TRACE
    const bool recorded = board->running && waves_from <= board->cycle && board->cycle <= waves_to;
    if (recorded) sim.dump(time);
    sim.top.tick_i = 0;
    sim.eval();
    if (recorded) sim.dump(time + sy::kCyclePicoseconds / 2);
#endif
#if VM_COVERAGE
    if (board->pins.in.rst_n || toggles.started()) toggles.sample();
#endif
    sample();
    if (!setup.dram.stress.flip_inputs || !board->pins.in.rst_n) return;
#define SY_FLIP(port, member, bits) flip(#port, &sim.top.port, bits);
    SY_CHIP_INPUTS(SY_FLIP)
    flip("m_axi_rdata_i", &sim.top.m_axi_rdata_i, 8 * setup.dram.bus_bytes);
  }

  // Inverts an input and restores it, both between two clock edges. No output may notice.
  void flip(const char *input, void *value, unsigned bits) {
    Vmodel &top = sim.top;
    const auto invert = [&] {
      for (unsigned i = 0; i < bits; i++) static_cast<uint8_t *>(value)[i / 8] ^= 1U << i % 8;
      top.flip_i ^= 1;
      sim.eval();
    };
    const auto wdata = top.m_axi_wdata_o;
    const auto wstrb = top.m_axi_wstrb_o;
    const char *output = nullptr;
    invert();
    if (std::memcmp(&wdata, &top.m_axi_wdata_o, sizeof wdata) != 0) output = "m_axi_wdata_o";
    if (std::memcmp(&wstrb, &top.m_axi_wstrb_o, sizeof wstrb) != 0) output = "m_axi_wstrb_o";
#define SY_COMPARE(port, member) output = board->pins.out.member != top.port ? #port : output;
    SY_CHIP_OUTPUTS(SY_COMPARE)
    invert();
    if (output == nullptr) return;
    std::snprintf(board->violation, sizeof board->violation,
                  "%s depends combinationally on %s, which AXI forbids", output, input);
  }

  void run(int64_t cycles) {
    for (bool look = false; !look && cycles > 0 && sim.stopped() == nullptr; cycles--) {
#ifdef __AVX__
      // GCC leaves this out on some of the model's paths, and the board's first SSE instruction
      // then takes a tenth of the time of a cycle.
      __builtin_ia32_vzeroupper();
#endif
      look = setup.step(board.get());
      if (board->violation[0] != '\0') return;
      tick();
    }
  }

  const sy_chip_setup setup;
  const std::unique_ptr<sy_board> board{new sy_board};
  sy::Sim sim;
#if VM_COVERAGE
  sy::Toggles toggles{*sim.top.contextp()->scopeNameMap()};
#endif
  bool waves_open = false;
  int64_t waves_from = 0, waves_to = -1;
};

namespace {

sy_chip *create(const sy_chip_setup *setup) {
  try {
    return new sy_chip(*setup);
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void reset(sy_chip *chip) {
  chip->setup.reset(chip->board.get(), &chip->setup.dram);
  chip->tick();
  chip->run(INT64_MAX);
}

void access_register(sy_chip *chip, bool write, uint32_t offset, uint32_t value) {
  const sy_board &board = *chip->board;
  chip->setup.request(chip->board.get(), write, offset, value);
  while (board.access.pending && board.violation[0] == '\0' && chip->sim.stopped() == nullptr) {
    chip->run(INT64_MAX);
  }
}

bool record_waves(sy_chip *chip, int64_t from, int64_t to) {
  chip->waves_from = from;
  chip->waves_to = to;
  return chip->waves_open;
}

bool write_coverage(sy_chip *chip, const char *path) {
#if VM_COVERAGE
  if (!chip->toggles.write(std::string(path) + ".toggles")) return false;
#endif
  return chip->sim.write_coverage(path);
}

const void *find_signal(sy_chip *chip, const char *scope, const char *name, size_t bytes,
                        size_t index) {
  return chip->sim.context().find_signal(std::string(Links<Vmodel>::kChipScope) + scope, name,
                                         bytes, index);
}

}  // namespace

SY_MODEL_EXPORT const sy_backend_entry sy_model_entry = {
    create,
    [](sy_chip *chip) { delete chip; },
    [](sy_chip *chip) { return chip->board.get(); },
    reset,
    access_register,
    [](sy_chip *chip, int64_t cycles) { chip->run(cycles); },
    [](sy_chip *chip) { return chip->sim.stopped(); },
    record_waves,
    write_coverage,
    find_signal,
};
