// The functions that monitor.sv imports.
#include "Vmodel__Dpi.h"
#include "csim/verilator/bench/taps.h"

void sy_tap_write(int unit, int memory, int address, int count, const svBitVecVal *bytes,
                  const svBitVecVal *enables) {
  sy::taps->write(sy::taps->context, unit, memory, static_cast<uint32_t>(address),
                  reinterpret_cast<const uint8_t *>(bytes),
                  reinterpret_cast<const uint8_t *>(enables), static_cast<size_t>(count));
}

void sy_tap_store_burst(svBit last, svBit for_link) {
  sy::taps->store_burst(sy::taps->context, last != 0, for_link != 0);
}

void sy_tap_retire(int units) { sy::taps->retire(sy::taps->context, static_cast<unsigned>(units)); }
