// The ports that an adapter names, and their places in two vectors of bits: one that the bench
// drives, and one that it reads. A generated module connects the vectors to the array.
#ifndef SY_HARNESS_CHECK_ARRAY_BENCH_PORTS_H
#define SY_HARNESS_CHECK_ARRAY_BENCH_PORTS_H

#include "harness/check_array/adapter/adapter.h"

#define SY_WRAPPER_TOP "systole_adapter"
// The place of an instance that is never built. Verilator warns there of each port that the top
// has.
#define SY_WRAPPER_PROBE "systole_ports"

typedef enum {
  SY_PORT_ABSENT,
  SY_PORT_PACKED,    // name, or some of its bits: name[3] or name[15:8]
  SY_PORT_UNPACKED,  // name[] or name[][]
  SY_PORT_SEPARATE,  // name_{0} or name_{0}_{0}
} sy_port_shape;

typedef struct {
  sy_port_shape shape;
  const char *pattern;  // as written, without a leading !
  bool inverted, is_output;
  int indices;      // pairs of brackets or braces
  int lanes, bits;  // bits in a lane
  int inner;        // with two indices, the range of the second
  int low, slice;   // the lowest bit and the width of a slice; both 0 for a whole port
  // Keys may name the same port, or slices of it. The first of them connects it, with `span` bits
  // that start at `base` in its vector. For the others `span` is 0.
  int base, span;
  int width_offset;  // where the outputs hold, in 32 bits, the port's width as the array has it
} sy_port;

typedef struct {
  sy_port at[SY_SECTIONS][SY_PORT_KEYS];
  int input_bits, output_bits;
} sy_ports;

sy_status sy_ports_plan(const sy_adapter *adapter, sy_ports *ports, sy_error *error);

// Appends the Verilog name of a port. Only separate ports differ by lane.
void sy_port_name(const sy_port *port, int lane, sy_text *name);

// Compares the widths that the array reports with the adapter's, and finds out those that the
// adapter leaves open, such as whether a packed `valid` has one bit or one for each lane.
sy_status sy_ports_measure(const sy_adapter *adapter, const uint32_t *outputs, sy_ports *ports,
                           sy_error *error);

// These do nothing with an absent port, which reads as 0.
void sy_port_write(const sy_port *port, int lane, uint64_t value, uint32_t *inputs);
void sy_port_fill(const sy_port *port, uint64_t value, uint32_t *inputs);  // every lane
uint64_t sy_port_read(const sy_port *port, int lane, const uint32_t *outputs);

// Appends the source of the module SY_WRAPPER_TOP, with the ports clk_i, inputs_i and outputs_o.
void sy_write_wrapper(const sy_adapter *adapter, const sy_ports *ports, sy_text *source);

#endif
