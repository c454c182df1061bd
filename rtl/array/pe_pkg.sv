// What one processing element (PE) computes. Both grids call these functions.
package pe_pkg;
  // The control bits that enter each row of the grid with its activation.
  localparam int ControlBits = 5;
  localparam int Unsigned = 0;  // the activation is uint8
  localparam int Valid = 1;  // it belongs to a row of A, and is no bubble
  localparam int Swap = 2;  // it is the first of a tile: the shadow weight becomes the weight
  localparam int Load = 3;  // the shadow takes the weight that is on a bus now
  localparam int FromRow = 4;  // and that is the row's bus, not the column's

  localparam int ActBits = ControlBits + 8;  // of systole_act_t
  localparam int Live = 8;  // in systole_weight_t

  // Makes a systole_act_t.
  function automatic logic [ActBits-1:0] enter(input logic [ControlBits-1:0] control,
                                               input logic [7:0] value);
    enter = {control[ControlBits-1:1], value[7] & ~control[Unsigned], value};
  endfunction

  // From 255 * -128 to 255 * 127, so 16 bits hold it.
  function automatic logic [15:0] product(input logic signed [8:0] act,
                                          input logic signed [7:0] weight);
    product = act * weight;
  endfunction

  // Sums wrap modulo 2^32.
  function automatic logic [31:0] add(input logic [31:0] sum, input logic signed [15:0] term);
    add = sum + $unsigned(32'(term));
  endfunction
endpackage

// What moves right through a row. Each control bit is 8 places above its number.
typedef struct packed {
  logic       from_row;
  logic       load;
  logic       swap;
  logic       valid;
  logic [8:0] value;     // signed, so that it holds both an int8 and a uint8
} systole_act_t;

typedef struct packed {
  logic       live;   // it lies inside the matrix. Otherwise the value is 0
  logic [7:0] value;  // signed
} systole_weight_t;
