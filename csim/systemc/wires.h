// A signal on every port of Verilator's SystemC model, and their copies in the board's pins.
#ifndef SY_CSIM_SYSTEMC_WIRES_H
#define SY_CSIM_SYSTEMC_WIRES_H

#include <cstdint>
#include <cstring>
#include <systemc>
#include <type_traits>

extern "C" {
#include "csim/bus/board.h"
}

namespace sy {

// Verilator gives a port the type bool, uint32_t, uint64_t or sc_bv, by its width.
template <typename Value>
struct Bits {
  static constexpr unsigned kBytes = sizeof(Value);
  static void to_bytes(const Value &value, uint8_t *bytes) { std::memcpy(bytes, &value, kBytes); }
  static Value from_bytes(const uint8_t *bytes) {
    Value value;
    std::memcpy(&value, bytes, kBytes);
    return value;
  }
};

template <int Width>
struct Bits<sc_dt::sc_bv<Width>> {
  static constexpr unsigned kBytes = Width / 8;
  static void to_bytes(const sc_dt::sc_bv<Width> &value, uint8_t *bytes) {
    for (int i = 0; i < Width / 32; i++) Bits<uint32_t>::to_bytes(value.get_word(i), bytes + 4 * i);
  }
  static sc_dt::sc_bv<Width> from_bytes(const uint8_t *bytes) {
    sc_dt::sc_bv<Width> value;
    for (int i = 0; i < Width / 32; i++)
      value.set_word(i, Bits<uint32_t>::from_bytes(bytes + 4 * i));
    return value;
  }
};

#define SY_VALUE(port) typename std::remove_reference_t<decltype(Rtl::port)>::data_type
#define SY_BIND(port, ...) rtl.port(port);
#define SY_SIGNAL(port, ...) sc_core::sc_signal<SY_VALUE(port)> port{#port};

// Nothing, unless the model is of linked_systole.
template <typename Rtl, typename = void>
struct LinkWires {
  LinkWires(Rtl &, sy_link_pins &) {}
  void drive(const sy_link_pins &) {}
  void sample(sy_link_pins &) {}
};

template <typename Rtl>
struct LinkWires<Rtl, std::void_t<decltype(Rtl::link_wait_o)>> {
#define SY_PORTS(X) SY_LINK_INPUTS(X) SY_LINK_OUTPUTS(X) X(link_rx_data_i, ) X(link_tx_data_o, )
  using Data = Bits<SY_VALUE(link_rx_data_i)>;

  LinkWires(Rtl &rtl, sy_link_pins &pins) {
    SY_PORTS(SY_BIND)
    pins.in.rx_data = rx_data;
    pins.out = {0, 0, false, tx_data};
  }

  void drive(const sy_link_pins &pins) {
#define SY_DRIVE(port, member) port.write(pins.in.member);
    SY_LINK_INPUTS(SY_DRIVE)
#undef SY_DRIVE
    if (pins.in.rx_valid != 0) link_rx_data_i.write(Data::from_bytes(rx_data));
  }

  void sample(sy_link_pins &pins) {
#define SY_SAMPLE(port, member) \
  pins.out.member = static_cast<decltype(pins.out.member)>(port.read());
    SY_LINK_OUTPUTS(SY_SAMPLE)
#undef SY_SAMPLE
    if (pins.out.tx_valid != 0) Data::to_bytes(link_tx_data_o.read(), tx_data);
  }

  SY_PORTS(SY_SIGNAL)
#undef SY_PORTS
  uint8_t rx_data[Data::kBytes] = {}, tx_data[Data::kBytes] = {};
};

template <typename Rtl>
class Wires {
#define SY_WIDE_PORTS(X) X(m_axi_rdata_i, ) X(m_axi_wdata_o, ) X(m_axi_wstrb_o, ) X(probe_o, )
#define SY_PORTS(X) SY_CHIP_INPUTS(X) SY_CHIP_OUTPUTS(X) SY_WIDE_PORTS(X)

 public:
  static constexpr unsigned kBusBytes = Bits<SY_VALUE(m_axi_rdata_i)>::kBytes;

  Wires(Rtl &rtl, sy_pins &pins) : pins_(pins), links_(rtl, pins.link) {
    rtl.clk_i(clock);
    SY_PORTS(SY_BIND)
#undef SY_BIND
    pins.in.rdata = rdata_;
    pins.out = {};
    pins.out.wdata = wdata_;
    pins.out.wstrb = wstrb_;
    pins.out.probe = probe_;
  }

  void drive() {
#define SY_DRIVE(port, member, bits) port.write(pins_.in.member);
    SY_CHIP_INPUTS(SY_DRIVE)
#undef SY_DRIVE
    links_.drive(pins_.link);
    if (pins_.in.rvalid) m_axi_rdata_i.write(Bits<SY_VALUE(m_axi_rdata_i)>::from_bytes(rdata_));
  }

  void sample() {
#define SY_SAMPLE(port, member) \
  pins_.out.member = static_cast<decltype(pins_.out.member)>(port.read());
    SY_CHIP_OUTPUTS(SY_SAMPLE)
#undef SY_SAMPLE
    links_.sample(pins_.link);
    Bits<SY_VALUE(probe_o)>::to_bytes(probe_o.read(), probe_);
    if (!pins_.out.wvalid) return;
    Bits<SY_VALUE(m_axi_wdata_o)>::to_bytes(m_axi_wdata_o.read(), wdata_);
    Bits<SY_VALUE(m_axi_wstrb_o)>::to_bytes(m_axi_wstrb_o.read(), wstrb_);
  }

  sc_core::sc_signal<bool> clock{"clock"};

 private:
  SY_PORTS(SY_SIGNAL)
#undef SY_SIGNAL
#undef SY_PORTS
#undef SY_WIDE_PORTS
#undef SY_VALUE

  sy_pins &pins_;
  LinkWires<Rtl> links_;
  uint8_t rdata_[SY_MAX_BUS_BYTES] = {}, wdata_[SY_MAX_BUS_BYTES] = {};
  uint8_t wstrb_[SY_MAX_BUS_BYTES / 8] = {}, probe_[SY_PROBE_WORDS * 8] = {};
};

}  // namespace sy

#endif
