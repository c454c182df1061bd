// The grid with one module for each PE: the one to read, edit, synthesize and view in waves.
// grid_flat is the same circuit. Inputs arrive skewed, and sums leave skewed.
//
// Latency: an activation moves a column in each enabled cycle, and a sum a row. Column c's sum is
// on sum_o c + 2 enabled cycles after the last row's activation was on act_i.
// Handshake: none. The PEs move only with enable_i, and they take any input in any cycle.
module grid_cells #(
    parameter int Rows        = 2,
    parameter int Cols        = 2,
    parameter int WeightPorts = 1   // each has a bus in every column, for its band of rows
) (
    input  logic                                clk_i,
    input  logic                                rst_ni,
    input  logic                                enable_i,
    input  logic [                  Rows*8-1:0] act_i,
    input  logic [Rows*pe_pkg::ControlBits-1:0] control_i,
    input  logic [      WeightPorts*Cols*8-1:0] col_weight_i,
    input  logic [        WeightPorts*Cols-1:0] col_live_i,
    input  logic [                  Rows*8-1:0] row_weight_i,
    input  logic [                    Rows-1:0] row_live_i,
    output logic [                 Cols*32-1:0] sum_o,
    output logic                                valid_o,       // of the last column's sum
    output logic [                        16:0] active_o       // useful products, two cycles ago
);
  localparam int Band = (Rows + WeightPorts - 1) / WeightPorts;
  localparam int CountBits = $clog2(Cols + 1);

  for (genvar r = 0; r < Rows; r++) begin : g_row
    for (genvar c = 0; c < Cols; c++) begin : g_col
      localparam int Bus = r / Band * Cols + c;

      systole_act_t left, right;
      logic [31:0] above, below;
      logic [CountBits-1:0] count_left, count;  // active PEs up to this one
      /* verilator lint_off UNUSEDSIGNAL */
      logic valid;  // only the last PE's is needed
      /* verilator lint_on UNUSEDSIGNAL */
      logic active;

      if (c > 0) begin : g_inner
        assign left = g_col[c-1].right;
        assign count_left = g_col[c-1].count;
      end else begin : g_left
        assign left = pe_pkg::enter(
            control_i[r*pe_pkg::ControlBits+:pe_pkg::ControlBits], act_i[r*8+:8]
        );
        assign count_left = '0;
      end

      if (c == Cols - 1) begin : g_right
        logic unused_right;
        assign unused_right = ^right;
      end

      if (r > 0) begin : g_lower
        assign above = g_row[r-1].g_col[c].below;
      end else begin : g_top
        assign above = '0;
      end

      if (r == Rows - 1) begin : g_bottom
        assign sum_o[c*32+:32] = below;
      end

      pe u_pe (
          .clk_i,
          .rst_ni,
          .enable_i,
          .act_i       (left),
          .act_o       (right),
          .col_weight_i({col_live_i[Bus], col_weight_i[Bus*8+:8]}),
          .row_weight_i({row_live_i[r], row_weight_i[r*8+:8]}),
          .sum_i       (above),
          .sum_o       (below),
          .valid_o     (valid),
          .active_o    (active)
      );

      assign count = count_left + CountBits'(active);
    end

    // Active PEs are counted by row in one cycle, and the rows are summed in the next.
    logic [CountBits-1:0] count_q;
    logic [16:0] total;  // up to this row

    always_ff @(posedge clk_i) count_q <= rst_ni && enable_i ? g_col[Cols-1].count : '0;

    if (r > 0) begin : g_later
      assign total = g_row[r-1].total + 17'(count_q);
    end else begin : g_first
      assign total = 17'(count_q);
    end
  end

  assign valid_o = g_row[Rows-1].g_col[Cols-1].valid;

  always_ff @(posedge clk_i) active_o <= rst_ni ? g_row[Rows-1].total : '0;
endmodule
