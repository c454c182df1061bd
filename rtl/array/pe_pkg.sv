// What one processing element (PE) computes. Both grids call these functions.
package pe_pkg;
  // The control bits that enter each row of the grid with its activation.
  localparam int ControlBits = 5;
  localparam int Unsigned = 0;  // the activation is uint8
  localparam int Valid = 1;  // it belongs to a row of A, and is no bubble
  localparam int Swap = 2;  // it is the first of a tile: the shadow weight becomes the weight
  localparam int Load = 3;  // the shadow takes the weight that is on a bus now
  localparam int FromRow = 4;  // and that is the row's bus, not the column's

  // The word that moves right through a row is {control, byte}. The control's lowest bit has become
  // the byte's sign, so the low 9 bits are a signed value.
  localparam int ActBits = ControlBits + 8;

  // A weight is {live, int8}. It is live if it lies inside the matrix, and 0 otherwise.
  localparam int WeightBits = 9;
  localparam int Live = 8;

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
