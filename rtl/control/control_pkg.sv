// The type that the top and control share. It stands at file scope, as those of isa_pkg.sv do.

// What the units did in one cycle, for the counters and the probe. Control registers it before any
// logic, so a unit may drive its members late in the cycle.
typedef struct packed {
  // The SRAM: bytes of the accesses that complete
  logic [19:0] matmul_read;
  logic [10:0] vector_read;
  logic [10:0] store_read;
  logic [10:0] vector_written;
  logic [10:0] load_written;
  // The bus: a beat is accepted. The bytes and the class of traffic are those of the next beat
  logic        load_beat;
  logic [7:0]  load_bytes;
  logic [1:0]  load_traffic;
  logic        store_beat;
  logic [7:0]  store_bytes;
  logic [1:0]  store_traffic;
  // The vector unit
  logic [9:0]  saturations;
  // The array
  logic        row;         // a row of A enters
  logic [21:0] row_op;      // only with `row`
  logic [16:0] row_macs;    // likewise
  logic [16:0] active_pes;
  logic        occupied;    // weights load, or a row is in flight
  logic        feeding;     // a matmul has rows yet to enter
  logic        starved;     // they wait for the SRAM
  logic        draining;    // they wait for the array to empty
} systole_activity_t;
