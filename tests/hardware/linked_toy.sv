// A stand-in for the chip with links: toy.sv, and a register for the link unit.
module linked_systole #(
    parameter int Rows        = 2,
    parameter int Cols        = 2,
    parameter int Banks       = 1,
    parameter int SramKib     = 1,
    parameter int AccRows     = 2,
    parameter int Lanes       = 1,
    parameter int BusBytes    = 4,
    parameter int WeightPorts = 1
) (
    input  logic        clk_i,
    input  logic        write_i,
    input  logic [19:0] row_i,
    input  logic [15:0] data_i,
    output logic [15:0] data_o
);
  logic [15:0] data;

  systole #(.SramKib(SramKib)) systole (.data_o(data), .*);

  always_ff @(posedge clk_i) data_o <= data;
endmodule
