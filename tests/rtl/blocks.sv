// Blocks of the RTL side by side, with their ports brought out for blocks_test.cpp.
module blocks (
    input  logic        clk_i,
    input  logic        rst_ni,
    // Skews of five lanes, in both directions
    input  logic        skew_enable_i,
    input  logic [39:0] skew_i,
    output logic [39:0] skew_o,
    output logic [39:0] deskew_o,
    // A reader and, behind it, a writer of up to 8 bytes, on 64 bytes in two banks of 2-byte lines
    input  logic        read_i,
    input  logic [28:0] read_address_i,
    input  logic [10:0] read_bytes_i,
    output logic        read_ready_o,
    output logic        read_valid_o,
    output logic [63:0] read_data_o,
    output logic        read_fault_o,
    input  logic        write_i,
    input  logic [28:0] write_address_i,
    input  logic [10:0] write_bytes_i,
    input  logic [63:0] write_data_i,
    output logic        write_finished_o,
    output logic        write_fault_o,
    // Six rows of two accumulators
    input  logic        update_i,
    input  logic [16:0] update_row_i,
    input  logic        accumulate_i,
    input  logic [63:0] sums_i,
    input  logic        acc_read_i,
    input  logic [16:0] acc_row_i,
    output logic        acc_ready_o,
    output logic [63:0] acc_data_o,
    // Bursts on a bus of 16 bytes
    input  logic        transfer_i,
    input  logic [63:0] transfer0_i,
    input  logic [63:0] transfer1_i,
    input  logic [63:0] transfer2_i,
    output logic        burst_o,
    output logic [47:0] burst_address_o,
    output logic [ 7:0] burst_length_o,
    output logic [ 2:0] burst_size_o,
    output logic [11:0] burst_bytes_o,
    // An array of 2 rows and 3 columns
    input  logic        array_enable_i,
    input  logic [ 4:0] control_i,
    input  logic [15:0] act_i,
    input  logic [23:0] weight_i,
    input  logic [ 2:0] live_i,
    output logic        leaving_o,
    output logic [95:0] array_sums_o,
    output logic [16:0] active_o,
    // One lane's multiplication
    input  logic [31:0] a_i,
    input  logic [31:0] b_i,
    input  logic [ 5:0] shift_i,
    output logic [32:0] product_o
);
  skew #(.Lanes(5)) u_skew (
      .clk_i, .rst_ni, .enable_i(skew_enable_i), .data_i(skew_i), .data_o(skew_o));
  skew #(.Lanes(5), .Reverse(1)) u_deskew (
      .clk_i, .rst_ni, .enable_i(skew_enable_i), .data_i(skew_i), .data_o(deskew_o));

  logic [1:0] read_want, write_want;
  logic [26:0] read_line, write_line;
  logic [2:0] grant;
  logic [31:0] bank_data, lines;
  logic [3:0] strobe;

  sram #(.SramBytes(64), .Ports(3), .VectorPort(1), .LoadPort(2), .VectorLines(2)) u_sram (
      .clk_i, .rst_ni, .want_i({2'b0, write_want, read_want}), .line_i({27'b0, write_line, read_line}),
      .grant_o(grant), .vector_data_i(lines), .vector_strobe_i(strobe), .load_data_i('0),
      .load_strobe_i('0), .data_o(bank_data));
  sram_reader #(.SramBytes(64), .MaxBytes(8)) u_reader (
      .clk_i, .rst_ni, .take_i(read_i), .address_i(read_address_i), .bytes_i(read_bytes_i),
      .tag_i('0), .ready_o(read_ready_o), .valid_o(read_valid_o), .data_o(read_data_o),
      .pop_i(read_valid_o), .want_o(read_want), .line_o(read_line), .grant_i(grant[0]),
      .bank_data_i(bank_data), .fault_o(read_fault_o));
  sram_writer #(.SramBytes(64), .MaxBytes(8)) u_writer (
      .clk_i, .rst_ni, .take_i(write_i), .address_i(write_address_i), .bytes_i(write_bytes_i),
      .data_i(write_data_i), .skip_i('0), .last_i(1'b1), .finished_o(write_finished_o),
      .want_o(write_want), .line_o(write_line), .grant_i(grant[1]), .data_o(lines), .strobe_o(strobe),
      .fault_o(write_fault_o));

  accumulators #(.AccRows(6)) u_accumulators (
      .clk_i, .rst_ni, .update_i, .update_row_i, .accumulate_i, .sums_i, .read_row_i(acc_row_i),
      .read_wanted_i(acc_read_i),
      .read_ready_o(acc_ready_o), .read_i(acc_read_i), .read_data_o(acc_data_o));

  systole_burst_t burst;

  burst_walker #(.BusBytes(16)) u_bursts (
      .clk_i, .rst_ni, .start_i(transfer_i), .body_i({transfer2_i, transfer1_i, transfer0_i}),
      .valid_o(burst_o), .next_i(burst_o), .address_o(burst_address_o), .burst_o(burst));

  assign burst_length_o = 8'(burst.length);
  assign burst_size_o = burst.size;
  assign burst_bytes_o = 12'(burst.length) * 16 + 12'(burst.last_lane) - 12'(burst.first_lane) + 1;

  systolic_array #(.Rows(2), .Cols(3), .Lanes(3)) u_array (
      .clk_i, .rst_ni, .enable_i(array_enable_i), .control_i, .act_i, .weight_i, .live_i,
      .leaving_o, .sum_o(array_sums_o), .active_o);

  lane u_lane (
      .clk_i, .multiply_i(1'b1), .multiply_function_i(isa_pkg::FunctionMul), .a_i, .b_i,
      .s_i(32'(shift_i)), .sum_i(1'b1), .sum_function_i(isa_pkg::FunctionMul), .shift_i(1'b1),
      .masked_i(1'b0), .interpolates_i(1'b0), .squares_i(1'b0), .result_o(product_o[31:0]),
      .saturated_o(product_o[32]), .looks_up_i(1'b0), .table_write_i('0));
endmodule
