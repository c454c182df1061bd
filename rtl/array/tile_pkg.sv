// What passes from tile_walker through the ports to the array. The structs stand outside the
// package, where Icarus takes them.
package tile_pkg;
  // Their widths, which lint checks. They are numbers because Yosys lets no parameter name another
  // package.
  localparam int WeightTileBits = 29 + 24 + 9 + 9 + 9 + 4;
  localparam int DestinationBits = 17 + 2;
  localparam int ActRowBits = 22 + 17 + 3 + DestinationBits;
  localparam int ActTileBits = 29 + 24 + 16 + 9 + ActRowBits - 1;
endpackage

// The stored rows of a tile of W that are left to read.
typedef struct packed {
  logic [chip_pkg::AddressBits-1:0] address;
  logic [23:0]                      pitch;
  logic [chip_pkg::SideBits-1:0]    rows;         // that lie inside the matrix
  logic [chip_pkg::SideBits-1:0]    lanes;        // likewise, the elements of each
  logic [chip_pkg::SideBits-1:0]    bytes;        // that hold those elements
  logic                             transposed;
  logic                             int4;
  logic                             high_nibble;  // is the first element
  logic                             serial;
} systole_weight_tile_t;

// The m rows of A that meet a tile.
typedef struct packed {
  logic [chip_pkg::AddressBits-1:0] address;
  logic [23:0]                      pitch;
  logic [15:0]                      m;
  logic [chip_pkg::SideBits-1:0]    bytes;        // of each row
  logic [21:0]                      op;
  logic [16:0]                      macs;         // of each row
  logic [chip_pkg::AccRowBits-1:0]  acc_row;      // of the first
  logic                             a_unsigned;
  logic                             serial;
  logic                             accumulate;
  logic                             last;         // of its instruction
} systole_act_tile_t;

// Where the sums of a row of A belong.
typedef struct packed {
  logic [chip_pkg::AccRowBits-1:0] acc_row;
  logic                            accumulate;
  logic                            last;        // of its instruction
} systole_destination_t;

// What goes with a row of A.
typedef struct packed {
  logic [21:0]          op;
  logic [16:0]          macs;
  logic                 a_unsigned;
  logic                 serial;
  logic                 tile_ends;
  systole_destination_t destination;
} systole_act_row_t;
