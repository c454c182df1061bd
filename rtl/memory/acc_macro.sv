// One half of the accumulators, with a read port and a write port: the wrapper that a foundry macro
// replaces.
//
// Latency: data_o has the row in the cycle after read_i, and is used only then. A write lands at
// the end of its cycle. A read of the row that is being written may return anything.
// Handshake: none. It takes a read and a write in every cycle.
module acc_macro #(
    parameter int Depth   = 2,
    parameter int RowBits = 1,
    parameter int Width   = 32
) (
    input  logic               clk_i,
    input  logic               read_i,
    input  logic [RowBits-1:0] read_row_i,
    output logic [  Width-1:0] data_o,
    input  logic               write_i,
    input  logic [RowBits-1:0] write_row_i,
    input  logic [  Width-1:0] data_i
);
  ram_macro #(
      .Depth  (Depth),
      .RowBits(RowBits),
      .Width  (Width)
  ) u_ram (
      .*
  );
endmodule
