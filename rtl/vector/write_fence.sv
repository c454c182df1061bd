// Tells whether a load may read what the instruction before its own writes. That one's `out`, `low`
// and `high` each count as one range of addresses, from the first row to the end of the last.
//
// The rows of a narrow instruction have gaps or lie in the tables, so ranges say nothing of them.
// If either instruction is narrow every load collides, even one of no bytes.
//
// Latency: collides_o follows check_i by a cycle, and stays until the next.
// Handshake: none. It takes a check in every cycle.
module write_fence (
    input  logic                             clk_i,
    // With start_i of an instruction, these still describe the one before it
    input  logic                             start_i,
    input  logic                             narrow_i,
    input  logic [chip_pkg::AddressBits-1:0] last_out_i,   // where the last row starts
    input  logic [chip_pkg::AddressBits-1:0] last_low_i,
    input  logic [chip_pkg::AddressBits-1:0] last_high_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_writes_t                  older_i,      // until that one retires
    /* verilator lint_on UNUSEDSIGNAL */
    // The row of a load
    input  logic                             check_i,
    input  logic [chip_pkg::AddressBits-1:0] address_i,
    input  logic [                     15:0] elements_i,
    input  logic [                      1:0] type_i,
    output logic                             collides_o
);
  localparam int AddressBits = chip_pkg::AddressBits;

  logic [AddressBits-1:0] out_end_q, low_end_q, high_end_q;  // 0 if it is not written
  logic older_narrow_q;

  function automatic logic [AddressBits-1:0] end_of(
      input logic [AddressBits-1:0] row, input logic [15:0] elements, input logic [1:0] of_type);
    end_of = chip_pkg::advance(row, 41'(elements) << vector_pkg::size_of(of_type));
  endfunction

  function automatic logic meets(input logic [AddressBits-2:0] first,
                                 input logic [AddressBits-1:0] after_last);
    meets = address_i < after_last && end_of(address_i, elements_i, type_i) > {1'b0, first};
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      older_narrow_q <= narrow_i;
      out_end_q  <= older_i.stores ? end_of(last_out_i, older_i.cols, older_i.out.type_) : '0;
      low_end_q  <= older_i.reduces ? end_of(last_low_i, 16'd1, isa_pkg::TypeS32) : '0;
      high_end_q <= older_i.reduces ? end_of(last_high_i, 16'd1, isa_pkg::TypeS32) : '0;
    end
    if (check_i) begin
      collides_o <= narrow_i || older_narrow_q || meets(older_i.out.address, out_end_q)
          || meets(older_i.low.address, low_end_q) || meets(older_i.high.address, high_end_q);
    end
  end
endmodule
