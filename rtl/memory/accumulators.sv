// AccRows rows of int32 sums, in two halves. The array announces a row with update_i and delivers
// its sums in the next cycle. A row out of range raises fault_o.
//
// Latency, from update_i in cycle 0, at a row a cycle:
//   0  read      the row's earlier sums, if they are to be added to
//   1  add       sums_i to them
//   2  write     the total, which has landed at the end of the cycle
// Handshake: the array never waits. The vector unit does, while the array reads the same half.
module accumulators #(
    parameter int Cols    = 2,
    parameter int AccRows = 2
) (
    input  logic                            clk_i,
    input  logic                            rst_ni,
    // The array
    input  logic                            update_i,
    input  logic [chip_pkg::AccRowBits-1:0] update_row_i,
    input  logic                            accumulate_i,   // add to the row, and do not replace it
    input  logic [             Cols*32-1:0] sums_i,
    // The vector unit
    input  logic [chip_pkg::AccRowBits-1:0] read_row_i,
    input  logic                            read_wanted_i,  // earlier in the cycle than read_i
    output logic                            read_ready_o,
    input  logic                            read_i,         // only with both
    output logic [             Cols*32-1:0] read_data_o,    // in the cycle after read_i
    output logic                            fault_o
);
  localparam int Depth = AccRows / 2;
  localparam int RowBits = Depth > 1 ? $clog2(Depth) : 1;
  localparam int Width = Cols * 32;

  // Where the adders find a row's earlier sums. A half has them stale for two updates.
  typedef enum logic [2:0] {
    Nowhere,
    LowHalf,
    HighHalf,
    LastTotal,
    TotalBefore
  } source_e;

  source_e source_q;
  logic update_half, read_half, update_inside, read_inside, fetching;
  logic add_q, write_q, write_half_q;
  logic [chip_pkg::AccRowBits-1:0] add_row_q, write_row_q, read_row_q;
  logic [Width-1:0] low, high, earlier, total_q, total_before_q;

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
        .clk_i,
        .read_i     (for_array || read_wanted_i && read_inside && read_half == 1'(h)),
        .read_row_i (RowBits'(32'(row) - h * Depth)),
        .data_o     (data),
        .write_i    (write_q && write_half_q == 1'(h)),
        .write_row_i(RowBits'(32'(write_row_q) - h * Depth)),
        .data_i     (total_q)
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

  assign low = g_half[0].data;
  assign high = g_half[1].data;
  assign read_data_o = 32'(read_row_q) >= Depth ? high : low;

  always_comb begin
    case (source_q)
      LowHalf:     earlier = low;
      HighHalf:    earlier = high;
      LastTotal:   earlier = total_q;
      TotalBefore: earlier = total_before_q;
      default:     earlier = '0;
    endcase
  end

  always_ff @(posedge clk_i) begin : add
    logic [Width-1:0] total;
    logic [31:0] c;
    for (c = 0; c < Cols; c++) total[c*32+:32] = earlier[c*32+:32] + sums_i[c*32+:32];
    total_q <= total;
  end

  always_ff @(posedge clk_i) begin
    if (!fetching) begin
      source_q <= Nowhere;
    end else if (add_q && add_row_q == update_row_i) begin
      source_q <= LastTotal;
    end else if (write_q && write_row_q == update_row_i) begin
      source_q       <= TotalBefore;
      total_before_q <= total_q;
    end else if (update_half) begin
      source_q <= HighHalf;
    end else begin
      source_q <= LowHalf;
    end

    write_half_q <= 32'(add_row_q) >= Depth;
    write_row_q  <= add_row_q;
    add_row_q    <= update_row_i;

    if (read_i) read_row_q <= read_row_i;
    write_q <= rst_ni && add_q;
    add_q   <= rst_ni && update_i && update_inside;
    fault_o <= rst_ni && (update_i && !update_inside || read_i && !read_inside);
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && read_i) begin : reads_what_it_wanted
      assert (read_wanted_i);
    end
    if (rst_ni && !read_ready_o) begin : only_a_sum_takes_the_read_port
      assert (update_i && accumulate_i);
    end
  end
`endif
endmodule
