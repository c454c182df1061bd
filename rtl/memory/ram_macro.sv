// A memory with one read port and one write port: the wrapper that a foundry macro replaces, for
// every deep memory but the SRAM's banks.
//
// Latency: data_o has the word in the cycle after read_i, and keeps it until the next read. A write
// lands at the end of its cycle. A read of the word that is being written may return anything.
// Handshake: none. It takes a read and a write in every cycle.
module ram_macro #(
    parameter int Depth   = 2,
    parameter int RowBits = Depth > 1 ? $clog2(Depth) : 1,
    parameter int Width   = 8
) (
    input  logic               clk_i,
    input  logic               read_i,
    input  logic [RowBits-1:0] read_row_i,
    output logic [  Width-1:0] data_o,
    input  logic               write_i,
    input  logic [RowBits-1:0] write_row_i,
    input  logic [  Width-1:0] data_i
);
  ram_model #(
      .Depth  (Depth),
      .RowBits(RowBits),
      .Width  (Width)
  ) u_model (
      .strobe_i(1'b1),
      .*
  );
endmodule
