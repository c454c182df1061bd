// Where the current row of one operand starts. An address that leaves the range stays outside it.
//
// Latency: address_o follows start_i and next_i by a cycle.
// Handshake: none. start_i overrides next_i.
module row_walker (
    input  logic                                         clk_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_operand_t                             operand_i,  // from start_i on
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic                                         start_i,
    input  logic                                         next_i,
    output logic             [chip_pkg::AddressBits-1:0] address_o
);
  always_ff @(posedge clk_i) begin
    if (start_i) address_o <= {1'b0, operand_i.address};
    else if (next_i) address_o <= chip_pkg::advance(address_o, {17'd0, operand_i.row_stride});
  end
endmodule
