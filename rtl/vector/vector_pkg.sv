// The vector unit's depths, and how its parts describe groups of lanes to each other.
package vector_pkg;
  // The decoder spreads an instruction out, so that each of its words has a fixed place: the
  // extent, out, low, high, 8 inputs and 16 steps.
  localparam int OutWord = 2;
  localparam int InputWord = OutWord + 3;
  localparam int StepWord = InputWord + 8;
  localparam int BodyBits = (StepWord + 16) * 64;

  // What a load fills: an input, or one half of a reduction that is resumed.
  localparam int LowSlot = 8;
  localparam int HighSlot = LowSlot + 1;
  localparam int Slots = HighSlot + 1;

  // Groups of lanes. csim/predict/vector_depths.h has the same figures.
  localparam int Turns = 4;  // that take turns: a step's result is there after as many cycles
  localparam int Waiting = 4;  // that are loaded, or being loaded, and wait for a turn
  localparam int Unwritten = 32;  // that have begun and still owe a write

  // Rows whose values one load brings, for an input with one value a row and no gaps between them.
  localparam int BundledRows = 4;

  // An input has a buffer for each group that waits or takes turns.
  localparam int BufferBits = $clog2(Waiting + Turns);
  localparam int BufferSetBits = 8 * BufferBits;  // one buffer of each input

  // The widths of systole_group_t and systole_load_t, for which Icarus 11 has no $bits.
  localparam int GroupBits = 49;
  localparam int LoadBits = GroupBits + 13;

  // The bytes of an element are 1 << size_of(type).
  function automatic logic [1:0] size_of(input logic [1:0] of_type);
    size_of = of_type == isa_pkg::TypeS32 ? 2'd2 : of_type == isa_pkg::TypeS16 ? 2'd1 : 2'd0;
  endfunction
endpackage

// A vector instruction as the decoder spreads it out.
typedef struct packed {
  logic [16*64-1:0] steps;   // each a systole_step_t
  logic [8*64-1:0]  inputs;  // each a systole_operand_t
  systole_operand_t high;
  systole_operand_t low;
  systole_operand_t out;
  systole_vector_t  extent;
} systole_vector_body_t;

// What the output needs of an instruction.
typedef struct packed {
  logic             stores;
  logic             reduces;
  logic [15:0]      cols;
  systole_operand_t high;
  systole_operand_t low;
  systole_operand_t out;
} systole_writes_t;

// Where an instruction's inputs are, and how they fill their buffers, a bit for each.
typedef struct packed {
  logic       from_acc;   // input 0 is in the accumulators
  logic [7:0] along_row;  // an element for each lane. Otherwise all lanes read the same element:
  logic [7:0] bundled;    // that of their row, or else the first
} systole_layout_t;

// Neighbouring elements of one row, one for each lane.
typedef struct packed {
  logic [8:0]  width;
  logic [8:0]  unmasked;  // the first so many lanes compute, and the others give 0
  logic        live;      // unmasked is not 0
  logic        starts_row;
  logic        ends_row;
  logic        ends_extent;
  logic [1:0]  bundled;   // its row's place among those that one load brought
  logic [16:0] acc_row;   // where input 0 is, if it is in the accumulators
  logic [7:0]  acc_col;
} systole_group_t;

// What one read of the SRAM is for. It travels with the read, as its tag.
typedef struct packed {
  logic [9:0]     slot;       // one-hot, or 0 for a group that needs no load
  logic [1:0]     type_;
  logic           last;       // of its group
  systole_group_t group;
} systole_load_t;

// How a group joins its row's reduction.
typedef struct packed {
  logic [2:0] kind;  // an isa_pkg::reduction_e
  logic       resume;
  logic       finish;
  logic       starts_row;
  logic       ends_row;
} systole_reducing_t;

// One turn of a group, as it goes down the lanes' stages. It carries all that they need, since
// the next stage may hold a step of another instruction.
typedef struct packed {
  logic [1:0]        turn;      // which of the interleaved groups: each has its own registers
  logic [3:0]        function_;
  logic [1:0]        table_;
  logic [1:0]        dest;
  logic              squares;   // keep all 64 bits of the product
  logic [8:0]        unmasked;
  logic              emits;     // the result is the group's output,
  logic [1:0]        type_;     // clamped to this
  logic              reduces;   // the result goes into the row's reduction
  systole_reducing_t reducing;
} systole_turn_t;

// What a step reads. The registers of a new group read as 0, and are never cleared.
typedef struct packed {
  logic [vector_pkg::BufferSetBits-1:0] buffers;  // that hold the group's values, by input
  logic [11:0] sources;      // of {s, b, a}, each an isa_pkg::source_e
  logic [31:0] imm;
  logic [5:0]  shift;
  logic [1:0]  bundled;      // as in its systole_group_t
  logic [3:0]  assigned;     // the registers that the group has written
  logic [1:0]  latest;       // the one that its last step wrote
} systole_arguments_t;

// An entry on its way into every lane's copy of the tables.
typedef struct packed {
  logic        even;  // write enables
  logic        odd;
  logic [9:0]  row;   // {table, entry / 2}
  logic [15:0] value;
} systole_table_write_t;
