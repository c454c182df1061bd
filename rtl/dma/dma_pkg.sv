// What the DMAs' walkers pass on. The structs stand outside the package, where Icarus takes them.
package dma_pkg;
  localparam int BurstBeats = 16;  // at most
  localparam int BurstBits = 29 + 7 + 7 + 4 + 3 + 2 + 1;  // of systole_burst_t, which lint checks
endpackage

// A burst, but for its address in DRAM.
typedef struct packed {
  logic [chip_pkg::AddressBits-1:0] sram;        // of its first byte
  logic [6:0]                       first_lane;  // of that byte on the bus
  logic [6:0]                       last_lane;   // of its last byte
  logic [3:0]                       length;      // AxLEN: beats less one
  logic [2:0]                       size;        // AxSIZE
  logic [1:0]                       traffic;     // isa_pkg::traffic_e
  logic                             last;        // of its instruction
} systole_burst_t;

typedef struct packed {
  logic [chip_pkg::AddressBits-1:0] sram;        // of its first byte
  logic [6:0]                       lane;        // of that byte on the bus
  logic [7:0]                       bytes;
  logic [2:0]                       size;
  logic [1:0]                       traffic;
  logic                             burst_ends;
  logic                             last;        // of its instruction
} systole_beat_t;
