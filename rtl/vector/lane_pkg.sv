// The arithmetic of one vector lane. Functions that can saturate return {saturated, result}.
package lane_pkg;
  // Clamped to 0..62.
  function automatic logic [5:0] shift_of(input logic [31:0] value);
    shift_of = value[31] ? 6'd0 : value[30:6] != '0 || &value[5:0] ? 6'd62 : value[5:0];
  endfunction

  // Finds the leading nibble first, which keeps the chain of choices short.
  function automatic logic [5:0] leading_zeros(input logic [31:0] value);
    logic [3:1] top;
    logic [3:0] nibbles;
    logic [31:0] n;
    top = 3'b100;
    nibbles = 4'd8;
    for (n = 0; n < 8; n++) begin
      if (value[n*4+:4] != '0) begin
        top = value[n*4+1+:3];
        nibbles = 4'(7 - n);
      end
    end
    leading_zeros = {nibbles, top[3] ? 2'd0 : top[2] ? 2'd1 : top[1] ? 2'd2 : 2'd3};
  endfunction

  // The functions that need neither the multiplier nor a table, before any shift and saturation.
  function automatic logic [32:0] simple(input logic [3:0] kind, input logic [31:0] a,
                                         input logic [31:0] b);
    logic [32:0] difference;
    difference = {a[31], a} - {b[31], b};
    case (kind)
      isa_pkg::FunctionAdd: simple = {a[31], a} + {b[31], b};
      isa_pkg::FunctionSub: simple = difference;
      isa_pkg::FunctionMin: simple = difference[32] ? {a[31], a} : {b[31], b};
      isa_pkg::FunctionMax: simple = difference[32] ? {b[31], b} : {a[31], a};
      isa_pkg::FunctionAnd: simple = {a[31], a} & {b[31], b};
      isa_pkg::FunctionClz: simple = 33'(leading_zeros(a));
      default: simple = {a[31], a};
    endcase
  endfunction

  // How far a function's 64 bits are shifted right. A left shift starts from the upper half, and
  // one by 32 already saturates everything but 0.
  function automatic logic [5:0] right_shift(input logic [3:0] kind, input logic [5:0] shift);
    case (kind)
      isa_pkg::FunctionMul, isa_pkg::FunctionShr: right_shift = shift;
      isa_pkg::FunctionShl: right_shift = shift[5] ? 6'd0 : 6'd32 - shift;
      default: right_shift = '0;
    endcase
  endfunction

  function automatic logic [32:0] saturate(input logic [63:0] value);
    if (value[63:31] == '0 || &value[63:31]) saturate = {1'b0, value[31:0]};
    else saturate = {1'b1, value[63], {31{!value[63]}}};
  endfunction

  // To a type narrower than int32, of which 16 bits are returned.
  function automatic logic [16:0] clamp(input logic [31:0] value, input logic [1:0] to_type);
    logic fits;
    logic [15:0] highest;
    case (to_type)
      isa_pkg::TypeS8: {fits, highest} = {value[31:7] == '0 || &value[31:7], 16'h007f};
      isa_pkg::TypeU8: {fits, highest} = {value[31:8] == '0, 16'h00ff};
      default: {fits, highest} = {value[31:15] == '0 || &value[31:15], 16'h7fff};
    endcase
    // In the type's own bits, its lowest value is the complement of its highest.
    clamp = fits ? {1'b0, value[15:0]} : {1'b1, value[31] ? ~highest : highest};
  endfunction

  // Where a value falls in a table: {entry, 128ths of the way to the next}.
  function automatic logic [15:0] table_position(input logic [31:0] value);
    table_position = 16'(clamp(value, isa_pkg::TypeS16)) ^ 16'h8000;
  endfunction
endpackage
