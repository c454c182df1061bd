// A stand-in for the chip that maps in seconds, in which checks.py plants faults.
module scale (
    input  logic        clk_i,
    input  logic [15:0] data_i,
    output logic [15:0] data_o
);
  logic [15:0] data_q;
  always_ff @(posedge clk_i) data_q <= data_i;
  always_ff @(posedge clk_i) data_o <= data_q[7:0] * data_q[15:8];
endmodule

module square (
    input  logic        clk_i,
    input  logic [15:0] data_i,
    output logic [15:0] data_o
);
  always_ff @(posedge clk_i) data_o <= data_i[7:0] * data_i[15:8];
endmodule

module systole #(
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
  localparam int Depth = SramKib * 512;
  logic [15:0] stored, scaled;

  sram_macro #(
      .Depth    (Depth),
      .RowBits  ($clog2(Depth)),
      .LineBytes(2)
  ) u_bank (
      .clk_i,
      .enable_i(1'b1),
      .write_i,
      .row_i   (row_i[$clog2(Depth)-1:0]),
      .strobe_i(2'b11),
      .data_i,
      .data_o  (stored)
  );
  scale u_scale (
      .clk_i,
      .data_i(stored),
      .data_o(scaled)
  );
  square u_square (
      .clk_i,
      .data_i(scaled),
      .data_o
  );
endmodule
