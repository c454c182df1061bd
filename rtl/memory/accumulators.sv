// AccRows rows of int32 sums, in two halves. The array announces a row with update_i and delivers
// its sums in the next cycle, at whose end they have landed. It never waits: the vector unit's read
// does, while the array accumulates into the same half. A row out of range raises fault_o.
module accumulators #(
    parameter int Cols    = 2,
    parameter int AccRows = 2
) (
    input  logic                            clk_i,
    input  logic                            rst_ni,
    // The array
    input  logic                            update_i,
    input  logic [chip_pkg::AccRowBits-1:0] update_row_i,
    input  logic                            accumulate_i,  // add to the row instead of replacing it
    input  logic [             Cols*32-1:0] sums_i,
    // The vector unit
    input  logic [chip_pkg::AccRowBits-1:0] read_row_i,
    output logic                            read_ready_o,
    input  logic                            read_i,        // only with read_ready_o
    output logic [             Cols*32-1:0] read_data_o,   // in the cycle after read_i
    output logic                            fault_o
);
  localparam int Depth = AccRows / 2;
  localparam int RowBits = Depth > 1 ? $clog2(Depth) : 1;
  localparam int Width = Cols * 32;

  logic update_half, read_half, update_inside, read_inside, fetching;
  logic write_q, adding_q, forward_q, write_half_q, read_half_q;
  logic [chip_pkg::AccRowBits-1:0] write_row_q;
  logic [Width-1:0] earlier, total, forwarded_q;

  assign update_half = 32'(update_row_i) >= Depth;
  assign read_half = 32'(read_row_i) >= Depth;
  assign update_inside = 32'(update_row_i) < AccRows;
  assign read_inside = 32'(read_row_i) < AccRows;
  assign fetching = update_i && update_inside && accumulate_i;
  assign read_ready_o = !(fetching && update_half == read_half);

  for (genvar h = 0; h < 2; h++) begin : g_half
    logic for_array;
    logic [chip_pkg::AccRowBits-1:0] row;
    logic [Width-1:0] data;

    assign for_array = fetching && update_half == 1'(h);
    assign row = for_array ? update_row_i : read_row_i;

    acc_macro #(
        .Depth  (Depth),
        .RowBits(RowBits),
        .Width  (Width)
    ) u_macro (
        .clk_i      (clk_i),
        .read_i     (for_array || read_i && read_inside && read_half == 1'(h)),
        .read_row_i (RowBits'(32'(row) - h * Depth)),
        .data_o     (data),
        .write_i    (write_q && write_half_q == 1'(h)),
        .write_row_i(RowBits'(32'(write_row_q) - h * Depth)),
        .data_i     (total)
    );

`ifndef SYNTHESIS
    // A half has one read port. If the array has it, the vector unit gets the array's row.
    always @(posedge clk_i) begin
      if (rst_ni && read_i && read_inside && read_half == 1'(h)) begin : read_port_has_one_reader
        assert (!for_array);
      end
    end
`endif
  end

  assign read_data_o = read_half_q ? g_half[1].data : g_half[0].data;

  always_comb begin
    earlier = '0;
    if (adding_q) begin
      earlier = g_half[0].data;
      if (write_half_q) earlier = g_half[1].data;
      if (forward_q) earlier = forwarded_q;
    end
  end

  for (genvar c = 0; c < Cols; c++) begin : g_col
    assign total[c*32+:32] = earlier[c*32+:32] + sums_i[c*32+:32];
  end

  always_ff @(posedge clk_i) begin
    if (update_i) begin
      // The row is read in the very cycle that its last update is written, so the macro has it stale.
      forward_q <= write_q && write_row_q == update_row_i;
      if (write_q && write_row_q == update_row_i) forwarded_q <= total;
      write_row_q  <= update_row_i;
      write_half_q <= update_half;
    end
    if (read_i) read_half_q <= read_half;
    write_q  <= rst_ni && update_i && update_inside;
    adding_q <= rst_ni && fetching;
    fault_o  <= rst_ni && (update_i && !update_inside || read_i && !read_inside);
  end
endmodule
