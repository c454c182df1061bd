// An int16 array with ready/valid streams and shadow weights.
//
// Weights are written a column at a time into shadows, and `swap_i` makes them the live ones. Whole
// rows go in and come out: the skew is inside. Each PE has two stages, a multiplier and an adder,
// and an activation is broadcast along its row. Back-pressure freezes the whole pipeline.
module streaming #(
    parameter int Rows = 4,
    parameter int Cols = 4
) (
    input logic clk_i,
    input logic rst_ni,

    input logic                           weight_write_i,
    input logic        [$clog2(Cols)-1:0] weight_column_i,
    input logic signed [            15:0] weight_i       [Rows],
    input logic                           swap_i,

    input  logic               in_valid_i,
    output logic               in_ready_o,
    input  logic signed [15:0] in_i      [Rows],

    output logic               out_valid_o,
    input  logic               out_ready_i,
    output logic signed [31:0] out_o      [Cols-1:0]
);
  logic [Rows:0] valid_q;
  logic advance;

  assign out_valid_o = valid_q[Rows];
  assign advance = out_ready_i || !out_valid_o;
  assign in_ready_o = advance;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) valid_q <= '0;
    else if (advance) valid_q <= {valid_q[Rows-1:0], in_valid_i};
  end

  logic signed [31:0] sums[Rows+1][Cols];

  for (genvar c = 0; c < Cols; c++) begin : g_edge
    assign sums[0][c] = 0;
    assign out_o[c]   = sums[Rows][c];
  end

  for (genvar r = 0; r < Rows; r++) begin : g_row
    logic [r:0][15:0] skew_q;
    logic [r+1:0][15:0] skew;
    assign skew = {skew_q, in_i[r]};
    always_ff @(posedge clk_i) if (advance) skew_q <= skew[r:0];

    for (genvar c = 0; c < Cols; c++) begin : g_column
      logic signed [15:0] shadow_q, weight_q;
      logic signed [31:0] product_q, sum_q;

      always_ff @(posedge clk_i) begin
        if (weight_write_i && weight_column_i == c) shadow_q <= weight_i[r];
        if (swap_i) weight_q <= shadow_q;
        if (advance) begin
          product_q <= $signed(skew[r]) * weight_q;
          sum_q <= sums[r][c] + product_q;
        end
      end

      assign sums[r+1][c] = sum_q;
    end
  end
endmodule
