// How an operand's elements lie in memory, which decides how often it is loaded.
//
// Latency: none. Handshakes: none.
module operand_pattern (
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_operand_t operand_i,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic             in_sram_o,
    output logic             along_row_o,  // it changes along a row
    output logic             along_col_o,  // and from one row to the next
    output logic             gapless_o     // its values are neighbours: a row's, or else the rows'
);
  logic [2:0] bytes;  // of an element
  logic [23:0] stride;

  assign bytes = operand_i.type_ == isa_pkg::TypeS32 ? 3'd4
               : operand_i.type_ == isa_pkg::TypeS16 ? 3'd2 : 3'd1;
  assign in_sram_o = operand_i.space == isa_pkg::SpaceSram;
  assign along_row_o = operand_i.col_stride != '0;
  assign along_col_o = operand_i.row_stride != '0;
  assign stride = along_row_o ? {16'd0, operand_i.col_stride} : operand_i.row_stride;
  assign gapless_o = stride == 24'(bytes);
endmodule
