// One half of the accumulators, with a read port and a write port: the wrapper that a foundry macro
// replaces. Read data comes one cycle after its address, and is used only in that cycle. What a
// read of the row being written returns does not matter.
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
