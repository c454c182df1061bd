// The chip as a SystemC module with TLM-2.0 sockets. docs/systemc.md shows how to use it.
//
// `Rtl` is the class that `verilator --sc` makes of the module `systole`. Link csim/bus/*.c too.
#ifndef SY_CSIM_SYSTEMC_CHIP_H
#define SY_CSIM_SYSTEMC_CHIP_H

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstring>
#include <memory>
#include <systemc>
#include <tlm>

#include "csim/systemc/wires.h"

namespace sy {

template <typename Rtl>
class Chip : public sc_core::sc_module {
 public:
  // Takes blocking reads and writes of one aligned 32-bit register, at its offset in the map.
  tlm_utils::simple_target_socket<Chip> registers{"registers"};
  // Makes a blocking access for each AXI burst. The delay that the target annotates holds back
  // that burst's data or response, while the chip runs on. If the target waits instead, the chip's
  // clock waits with it.
  tlm_utils::simple_initiator_socket<Chip> memory{"memory"};
  sc_core::sc_out<bool> interrupt{"interrupt"};  // high while `done` is

  // A link as fast as the bus, so that the target alone decides the timing.
  static constexpr sy_dram_timing kFullSpeed = {Wires<Rtl>::kBusBytes, 1, 0};

  // The chip makes its own clock, and stops it while it has nothing to do. It starts with a reset.
  // `link` is the bandwidth and latency between the chip and its memory socket.
  Chip(const sc_core::sc_module_name &name, const sc_core::sc_time &period,
       const sy_dram_timing &link = kFullSpeed, const sy_stress &stress = {})
      : sc_core::sc_module(name),
        period_(period),
        config_{Wires<Rtl>::kBusBytes, link, stress, {access_memory, this}} {
    registers.register_b_transport(this, &Chip::access_register);
    sy_board_reset(board_.get(), &config_);
    SC_THREAD(run);
    set_stack_size(kStackBytes);
  }

  // Returns when the reset is over, so call it from a thread.
  void reset() {
    port_.lock();
    reset_wanted_ = true;
    run_while([this] { return is_resetting(); });
    port_.unlock();
  }

  Rtl &rtl() { return rtl_; }  // for tracing
  sy_board &board() { return *board_; }

 protected:
  // Called when the RTL has settled after each edge of its clock.
  virtual void settled(bool /*clock*/) {}

  // Called between cycles. With `look` the board has something to say: see sy_board_step.
  virtual void cycle_ended(bool look) {
    if (!look) return;
    board_->probe_count = 0;
    if (board_->violation[0] != '\0') SC_REPORT_ERROR("systole/bus", board_->violation);
  }

 private:
#if SC_VERSION_MAJOR < 3
  SC_HAS_PROCESS(Chip);
#endif
  static constexpr size_t kStackBytes = 8 << 20;  // the memory's code runs on it

  bool is_broken() const { return !reset_wanted_ && board_->violation[0] != '\0'; }
  bool is_resetting() const { return reset_wanted_ || board_->resetting > 0; }
  bool needs_clock() const {
    return is_resetting() || board_->running || board_->access.pending ||
           board_->links.step != nullptr;
  }

  template <typename Condition>
  void run_while(Condition condition) {
    wake_.notify();
    while (condition() && !is_broken()) wait(looked_);
  }

  // Inputs change a delta after the rising edge, as those of a register would.
  void tick() {
    wires_.clock.write(true);
    wait(sc_core::SC_ZERO_TIME);
    wires_.drive();
    wait(period_ / 2);
    settled(true);
    wires_.clock.write(false);
    wait(period_ - period_ / 2);
    settled(false);
    wires_.sample();
    interrupt.write(board_->pins.out.irq);
  }

  void run() {
    wait(sc_core::SC_ZERO_TIME);  // the RTL must first see its clock low
    for (;;) {
      while (is_broken() || !needs_clock()) wait(wake_);
      if (reset_wanted_) {
        reset_wanted_ = false;
        sy_board_reset(board_.get(), &config_);
        tick();
      }
      const bool look = sy_board_step(board_.get());
      if (!is_broken()) tick();
      cycle_ended(look);
      if (!look) continue;
      // A thread that was waiting may ask for more before the next cycle.
      looked_.notify();
      wait(sc_core::SC_ZERO_TIME);
    }
  }

  static tlm::tlm_response_status judge(const tlm::tlm_generic_payload &payload) {
    if (payload.get_address() >= SY_AXI_PAGE_BYTES || payload.get_address() % 4 != 0) {
      return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    }
    if (payload.get_data_length() != 4 || payload.get_streaming_width() < 4) {
      return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    return tlm::TLM_OK_RESPONSE;
  }

  void access_register(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) {
    payload.set_response_status(judge(payload));
    if (!payload.is_response_ok() || payload.get_command() == tlm::TLM_IGNORE_COMMAND) return;
    if (delay != sc_core::SC_ZERO_TIME) wait(delay);
    delay = sc_core::SC_ZERO_TIME;
    uint32_t value = 0;
    if (payload.is_write()) std::memcpy(&value, payload.get_data_ptr(), sizeof value);
    port_.lock();
    run_while([this] { return is_resetting(); });
    sy_board_request(board_.get(), payload.is_write(), static_cast<uint32_t>(payload.get_address()),
                     value);
    run_while([this] { return board_->access.pending; });
    if (board_->access.pending || board_->access.refused) {
      payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
    } else if (payload.is_read()) {
      std::memcpy(payload.get_data_ptr(), &board_->access.value, sizeof value);
    }
    port_.unlock();
  }

  static bool access_memory(void *context, bool write, uint64_t address, uint8_t *bytes,
                            size_t count, int64_t *cycles) {
    Chip &chip = *static_cast<Chip *>(context);
    tlm::tlm_generic_payload &payload = chip.burst_;
    payload.set_command(write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    payload.set_address(address);
    payload.set_data_ptr(bytes);
    payload.set_data_length(static_cast<unsigned>(count));
    payload.set_streaming_width(static_cast<unsigned>(count));
    payload.set_dmi_allowed(false);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    chip.memory->b_transport(payload, delay);
    *cycles =
        static_cast<int64_t>((delay.value() + chip.period_.value() - 1) / chip.period_.value());
    return payload.is_response_ok();
  }

  const sc_core::sc_time period_;
  const sy_dram_config config_;
  const std::unique_ptr<sy_board> board_{new sy_board};
  Rtl rtl_{"rtl"};
  Wires<Rtl> wires_{rtl_, board_->pins};
  tlm::tlm_generic_payload burst_;
  bool reset_wanted_ = true;
  sc_core::sc_mutex port_;  // the register port serves one thread at a time
  sc_core::sc_event wake_, looked_;
};

}  // namespace sy

#endif
