// The arithmetic of one lane, with its copy of the lookup tables, in three stages:
//
//   multiply  four 16x16 products, or a simple function, or the read of two table entries
//   sum       the products and the rounding term into 64 bits, or the entries' slope
//   shift     the right shift and the saturation that all functions share, or the interpolation
//
// Latency: result_o three cycles after the arguments.
// Handshake: none. It takes a step every cycle. The control of each stage comes from outside, since
// all lanes share it.
module lane (
    input  logic                 clk_i,
    // The multiply stage
    input  logic                 multiply_i,
    input  logic          [ 3:0] multiply_function_i,
    input  logic                 looks_up_i,           // the function is `table`
    input  logic          [ 1:0] table_i,
    input  logic          [31:0] a_i,
    input  logic          [31:0] b_i,
    input  logic          [31:0] s_i,
    // The sum stage
    input  logic                 sum_i,
    input  logic          [ 3:0] sum_function_i,
    input  logic          [15:0] final_entry_i,        // which the memories lack
    // The shift stage
    input  logic                 shift_i,
    input  logic                 masked_i,
    input  logic                 interpolates_i,
    input  logic                 squares_i,            // {upper_o, result_o} is the whole product
    output logic          [31:0] result_o,
    output logic          [31:0] upper_o,
    output logic                 saturated_o,
    // Writes to the tables
    input  systole_table_write_t table_write_i
);
  // After the multiply stage. Each product fits an FPGA's 18x18 multiplier.
  logic [31:0] low_low_q, low_high_q, high_low_q, high_high_q;
  logic [32:0] simple_q;
  logic [5:0] shift_q;
  logic [6:0] fraction_q;
  logic from_odd_q, to_final_q;
  logic [15:0] even_entry, odd_entry;

  // After the sum stage
  logic [63:0] wide_q;
  logic [5:0] wide_shift_q;
  logic [15:0] entry_q;
  logic [16:0] slope_q;
  logic [6:0] run_q;

  // Two neighbouring entries are an even and an odd one, so each memory needs one read port.
  // A value beyond int16 needs the even entry 0, or the final one, which the memories lack.
  logic [7:0] even_row, odd_row;

  assign even_row = a_i[31:15] == '0 || &a_i[31:15] ? (a_i[15:8] ^ 8'h80) + 8'(a_i[7]) : '0;
  assign odd_row = a_i[31] ? {1'b0, a_i[14:8] & {7{&a_i[30:15]}}}
                           : {1'b1, a_i[14:8] | {7{|a_i[30:15]}}};

  ram_macro #(
      .Depth(isa_pkg::Tables * 256),
      .Width(16)
  ) u_even (
      .clk_i,
      .read_i     (looks_up_i),
      .read_row_i ({table_i, even_row}),
      .data_o     (even_entry),
      .write_i    (table_write_i.even),
      .write_row_i(table_write_i.row),
      .data_i     (table_write_i.value)
  );

  ram_macro #(
      .Depth(isa_pkg::Tables * 256),
      .Width(16)
  ) u_odd (
      .clk_i,
      .read_i     (looks_up_i),
      .read_row_i ({table_i, odd_row}),
      .data_o     (odd_entry),
      .write_i    (table_write_i.odd),
      .write_row_i(table_write_i.row),
      .data_i     (table_write_i.value)
  );

  always_ff @(posedge clk_i) begin : multiply
    logic [15:0] position;
    position = '0;
    if (multiply_i) begin
      shift_q <= lane_pkg::right_shift(multiply_function_i, lane_pkg::shift_of(s_i));
      if (multiply_function_i == isa_pkg::FunctionMul) begin
        low_low_q   <= a_i[15:0] * b_i[15:0];
        low_high_q  <= $signed({1'b0, a_i[15:0]}) * $signed(b_i[31:16]);
        high_low_q  <= $signed(a_i[31:16]) * $signed({1'b0, b_i[15:0]});
        high_high_q <= $signed(a_i[31:16]) * $signed(b_i[31:16]);
      end else if (multiply_function_i == isa_pkg::FunctionTable) begin
        position = lane_pkg::table_position(a_i);
        {from_odd_q, fraction_q} <= position[7:0];
        to_final_q <= &position[15:7];
      end else begin
        simple_q <= lane_pkg::simple(multiply_function_i, a_i, b_i);
      end
    end
  end

  always_ff @(posedge clk_i) begin : sum
    logic [15:0] from, to;
    {from, to} = '0;
    if (sum_i) begin
      wide_shift_q <= shift_q;
      if (sum_function_i == isa_pkg::FunctionMul) begin
        // Half of the last place that is kept, so that the shift rounds ties toward +infinity.
        wide_q <= {high_high_q, low_low_q} + (64'd1 << shift_q >> 1)
                + {{16{low_high_q[31]}}, low_high_q, 16'd0}
                + {{16{high_low_q[31]}}, high_low_q, 16'd0};
      end else if (sum_function_i == isa_pkg::FunctionTable) begin
        from = from_odd_q ? odd_entry : even_entry;
        to   = to_final_q ? final_entry_i : from_odd_q ? even_entry : odd_entry;
        entry_q <= from;
        slope_q <= {to[15], to} - {from[15], from};
        run_q   <= fraction_q;
      end else if (sum_function_i == isa_pkg::FunctionShl) begin
        wide_q <= {simple_q[31:0], 32'd0};
      end else begin
        wide_q <= {{31{simple_q[32]}}, simple_q};
      end
    end
  end

  always_ff @(posedge clk_i) begin : shift
    logic [32:0] outcome;
    logic [22:0] between;  // lies between two int16 entries, each times 128
    {outcome, between} = '0;
    if (shift_i) begin
      if (interpolates_i) begin
        between = $signed({entry_q, 7'd0}) + $signed(slope_q) * $signed({1'b0, run_q});
        outcome = {1'b0, {9{between[22]}}, between};
      end else if (squares_i) begin
        outcome = {1'b0, wide_q[31:0]};
      end else begin
        outcome = lane_pkg::saturate($signed(wide_q) >>> wide_shift_q);
      end
      saturated_o <= !masked_i && outcome[32];
      result_o <= masked_i ? '0 : outcome[31:0];
      if (squares_i) upper_o <= wide_q[63:32];
    end
  end
endmodule
