// One operand that the group walker loads: how it lies in memory, and where its current row starts.
//
// Latency: row_address_o follows start_i and next_row_i by a cycle. The rest only decodes operand_i.
module load_slot #(
    parameter bit IsHalf = 1'b0  // of a resumed reduction: one int32 a row, whatever operand_i says
) (
    input  logic                                         clk_i,
    input  systole_operand_t                             operand_i,
    input  logic                                         start_i,
    input  logic                                         next_row_i,
    output logic             [chip_pkg::AddressBits-1:0] row_address_o,
    output logic             [                      7:0] col_stride_o,
    output logic             [                      1:0] type_o,
    output logic                                         in_sram_o,
    output logic                                         along_row_o,    // it changes along a row
    output logic                                         along_col_o,    // it changes between rows
    output logic                                         scattered_o     // a row is not contiguous
);
  assign col_stride_o = IsHalf ? '0 : operand_i.col_stride;
  assign type_o = IsHalf ? isa_pkg::TypeS32 : operand_i.type_;
  assign in_sram_o = operand_i.space == isa_pkg::SpaceSram;
  assign along_row_o = col_stride_o != '0;
  assign along_col_o = operand_i.row_stride != '0;
  assign scattered_o = along_row_o && col_stride_o != 8'd1 << vector_pkg::size_of(type_o);

  always_ff @(posedge clk_i) begin
    if (start_i) row_address_o <= {1'b0, operand_i.address};
    else if (next_row_i) row_address_o <= chip_pkg::advance(row_address_o, 41'(operand_i.row_stride));
  end
endmodule
