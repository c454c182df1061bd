// One single-port SRAM bank with byte enables: the wrapper that a foundry macro replaces.
//
// Latency: data_o has the line in the cycle after a read, and is used only then. After a write it
// may be anything. A write lands at the end of its cycle.
// Handshake: none. It takes a read or a write in every cycle.
module sram_macro #(
    parameter int Depth     = 2,
    parameter int RowBits   = 1,
    parameter int LineBytes = 2
) (
    input  logic                   clk_i,
    input  logic                   enable_i,
    input  logic                   write_i,
    input  logic [    RowBits-1:0] row_i,
    input  logic [  LineBytes-1:0] strobe_i,
    input  logic [LineBytes*8-1:0] data_i,
    output logic [LineBytes*8-1:0] data_o
);
  ram_model #(
      .Depth  (Depth),
      .RowBits(RowBits),
      .Width  (LineBytes * 8),
      .Strobes(LineBytes),
      .OneRow (1)
  ) u_model (
      .clk_i,
      .read_i     (enable_i),
      .read_row_i (row_i),
      .data_o,
      .write_i    (enable_i && write_i),
      .write_row_i(row_i),
      .strobe_i,
      .data_i
  );
endmodule
