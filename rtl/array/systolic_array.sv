// The grid between its skews. Whole rows of A and of W go in, and whole rows of sums come out.
//
// Latency: PE (r, c) sees what entered r + c + 1 enabled cycles before, and leaving_o rises
// Rows + Cols + 1 enabled cycles after a row of A entered.
// Handshake: everything moves only with enable_i.
module systolic_array #(
    parameter int Rows  = 2,
    parameter int Cols  = 2,
    parameter int Bands = 1,
    parameter int Lanes = 2,  // of the first weight port: the array's longer side
    parameter int Flat  = 0
) (
    input  logic                                clk_i,
    input  logic                                rst_ni,
    input  logic                                enable_i,
    input  logic [     pe_pkg::ControlBits-1:0] control_i,
    input  logic [                  Rows*8-1:0] act_i,
    // The first port's Lanes weights, then Cols for each other port
    input  logic [(Lanes+(Bands-1)*Cols)*8-1:0] weight_i,
    input  logic [    Lanes+(Bands-1)*Cols-1:0] live_i,
    output logic                                leaving_o,  // sum_o has a row in the next cycle
    output logic [                 Cols*32-1:0] sum_o,
    output logic [                        16:0] active_o
);
  localparam int ControlBits = pe_pkg::ControlBits;

  logic [Rows*ControlBits-1:0] control_q;
  logic [Rows*8-1:0] act, row_weight;
  logic [Rows-1:0] row_live;
  logic [Bands*Cols*8-1:0] col_weight;
  logic [Bands*Cols-1:0] col_live;
  logic [Cols*32-1:0] sum;
  logic valid;

  // Every row gets the same control bits, so their skew is one shift register.
  always_ff @(posedge clk_i) begin
    if (!rst_ni) control_q <= '0;
    else if (enable_i) control_q <= {control_q[(Rows-1)*ControlBits-1:0], control_i};
  end

  skew #(
      .Lanes(Rows),
      .Width(8)
  ) u_act_skew (
      .clk_i,
      .rst_ni,
      .enable_i,
      .data_i  (act_i),
      .data_o  (act)
  );

  for (genvar b = 0; b < Bands; b++) begin : g_band
    localparam int Count = b == 0 ? Lanes : Cols;
    localparam int First = b == 0 ? 0 : Lanes + (b - 1) * Cols;

    logic [Count*8-1:0] weight;
    logic [  Count-1:0] live;

    skew #(
        .Lanes(Count),
        .Width(8)
    ) u_weight_skew (
        .clk_i,
        .rst_ni,
        .enable_i,
        .data_i  (weight_i[First*8+:Count*8]),
        .data_o  (weight)
    );

    skew #(
        .Lanes(Count),
        .Width(1)
    ) u_live_skew (
        .clk_i,
        .rst_ni,
        .enable_i,
        .data_i  (live_i[First+:Count]),
        .data_o  (live)
    );

    assign col_weight[b*Cols*8+:Cols*8] = weight[Cols*8-1:0];
    assign col_live[b*Cols+:Cols] = live[Cols-1:0];

    // A transposed tile needs the same skew along the rows.
    if (b == 0) begin : g_rows
      assign row_weight = weight[Rows*8-1:0];
      assign row_live   = live[Rows-1:0];
    end
  end

  if (Flat != 0) begin : g_flat
    grid_flat #(
        .Rows       (Rows),
        .Cols       (Cols),
        .WeightPorts(Bands)
    ) u_grid (
        .clk_i,
        .rst_ni,
        .enable_i,
        .act_i       (act),
        .control_i   (control_q),
        .col_weight_i(col_weight),
        .col_live_i  (col_live),
        .row_weight_i(row_weight),
        .row_live_i  (row_live),
        .sum_o       (sum),
        .valid_o     (valid),
        .active_o
    );
  end else begin : g_cells
    grid_cells #(
        .Rows       (Rows),
        .Cols       (Cols),
        .WeightPorts(Bands)
    ) u_grid (
        .clk_i,
        .rst_ni,
        .enable_i,
        .act_i       (act),
        .control_i   (control_q),
        .col_weight_i(col_weight),
        .col_live_i  (col_live),
        .row_weight_i(row_weight),
        .row_live_i  (row_live),
        .sum_o       (sum),
        .valid_o     (valid),
        .active_o
    );
  end

  skew #(
      .Lanes  (Cols),
      .Width  (32),
      .Reverse(1)
  ) u_sum_skew (
      .clk_i,
      .rst_ni,
      .enable_i,
      .data_i  (sum),
      .data_o  (sum_o)
  );

  assign leaving_o = enable_i && valid;

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && control_i[pe_pkg::Swap]) begin : swap_comes_with_a_row
      assert (control_i[pe_pkg::Valid]);
    end
  end
`endif
endmodule
