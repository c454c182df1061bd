// How an operand's elements lie in memory, which decides how often it is loaded.
//
// Latency: none, it is combinational.
module operand_pattern (
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_operand_t operand_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic             in_sram_o,
    output logic             along_row_o,  // it changes along a row
    output logic             along_col_o,  // and from one row to the next
    output logic             bundled_o,    // one value a row, each next to the last
    output logic             scattered_o   // a row has several values, and is not contiguous
);
  logic [7:0] bytes;  // of an element

  assign bytes = 8'd1 << vector_pkg::size_of(operand_i.type_);
  assign in_sram_o = operand_i.space == isa_pkg::SpaceSram;
  assign along_row_o = operand_i.col_stride != '0;
  assign along_col_o = operand_i.row_stride != '0;
  assign bundled_o = !along_row_o && operand_i.row_stride == 24'(bytes);
  assign scattered_o = along_row_o && operand_i.col_stride != bytes;
endmodule
