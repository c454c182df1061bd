// The array's ports in the current cycle, as the parts of the driver share them.
#ifndef SY_HARNESS_CHECK_ARRAY_BENCH_BENCH_H
#define SY_HARNESS_CHECK_ARRAY_BENCH_BENCH_H

#include "base/random.h"
#include "harness/check_array/bench/ports.h"

typedef struct {
  const sy_adapter *adapter;
  const sy_ports *ports;
  uint32_t *inputs, *outputs;
  sy_random random;
  int64_t cycle;          // reset starts at 0
  int64_t last_progress;  // the cycle in which something last moved
} sy_array_bench;

static inline const sy_port *sy_bench_port(const sy_array_bench *bench, sy_section section,
                                           sy_key key) {
  return &bench->ports->at[section][key];
}

// Of a port with one lane. An absent port is 0.
static inline uint64_t sy_bench_read(const sy_array_bench *bench, sy_section section, sy_key key) {
  return sy_port_read(sy_bench_port(bench, section, key), 0, bench->outputs);
}

static inline void sy_bench_fill(sy_array_bench *bench, sy_section section, sy_key key,
                                 uint64_t value) {
  sy_port_fill(sy_bench_port(bench, section, key), value, bench->inputs);
}

// The place of a lane in its stream's ports.
static inline int sy_bench_place(const sy_array_bench *bench, sy_section stream, int lane) {
  const bool reversed = sy_adapter_get(bench->adapter, stream, SY_KEY_ORDER) == SY_ORDER_HIGH_FIRST;
  return reversed ? sy_bench_port(bench, stream, SY_KEY_DATA)->lanes - 1 - lane : lane;
}

// Selects a beat, or with -1 none.
static inline void sy_bench_address(sy_array_bench *bench, sy_section stream,
                                    const sy_framing *framing, int beat) {
  const sy_port *port = sy_bench_port(bench, stream, SY_KEY_ADDRESS);
  const int address = beat < 0 ? -1 : sy_framing_address(framing, beat);
  if (sy_adapter_get(bench->adapter, stream, SY_KEY_ADDRESS_CODE) == SY_ADDRESS_ONE_HOT) {
    for (int i = 0; i < port->lanes; i++) sy_port_write(port, i, i == address, bench->inputs);
  } else if (address >= 0) {
    sy_port_write(port, 0, (uint64_t)address, bench->inputs);
  }
}

#endif
