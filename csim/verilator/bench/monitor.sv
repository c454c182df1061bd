// Reports every write to the SRAM, the accumulators and the tables, as the memories themselves see
// it, and every retirement. It is bound into the chip from outside, and knows no unit's latency.
/* verilator coverage_off */
/* verilator tracing_off */
module write_monitor #(
    parameter int Cols      = 2,
    parameter int Banks     = 2,
    parameter int LineBytes = 2
) (
    input logic clk_i,
    input logic rst_ni
);
  // As in golden/isa/memory.h.
  localparam int Sram = 0, Acc = 1, Table = 2;
  localparam int MaxBytes = Cols * 4 > LineBytes ? Cols * 4 : LineBytes;
  localparam int Words = (MaxBytes + 3) / 4;

  import "DPI-C" function void sy_tap_write(
    input int unit, memory, address, count,
    input bit [Words*32-1:0] bytes, enables
  );
  import "DPI-C" function void sy_tap_store_burst(input bit last, for_link);
  import "DPI-C" function void sy_tap_retire(input int units);

  for (genvar b = 0; b < Banks; b++) begin : g_bank
    always @(posedge clk_i) begin
      if (rst_ni && u_sram.g_bank[b].u_macro.enable_i && u_sram.g_bank[b].u_macro.write_i) begin
        sy_tap_write(u_sram.load_banks_q[b] ? isa_pkg::UnitLoad : isa_pkg::UnitVector, Sram,
                     (32'(u_sram.g_bank[b].u_macro.row_i) * Banks + b) * LineBytes, LineBytes,
                     u_sram.g_bank[b].u_macro.data_i, u_sram.g_bank[b].u_macro.strobe_i);
      end
    end
  end

  always @(posedge clk_i) begin
    if (rst_ni) begin
      if (u_accumulators.write_q) begin
        sy_tap_write(isa_pkg::UnitMatmul, Acc, 32'(u_accumulators.write_row_q) * Cols * 4, Cols * 4,
                     u_accumulators.total_q, '1);
      end
      if (u_vector.u_lanes.table_write_i) begin
        sy_tap_write(isa_pkg::UnitVector, Table, 32'(u_vector.u_lanes.table_entry_i) * 2, 2,
                     u_vector.u_lanes.table_value_i, '1);
      end
`ifdef SYSTOLE_LINKED
      if (u_store.issue) sy_tap_store_burst(u_store.burst.last, u_store.address[link_pkg::WindowBit]);
`else
      if (u_store.issue) sy_tap_store_burst(u_store.burst.last, 1'b0);
`endif
      if (u_control.retire_i != '0) sy_tap_retire(32'(u_control.retire_i));
    end
  end
endmodule

bind systole write_monitor #(
    .Cols     (Cols),
    .Banks    (Banks),
    .LineBytes(LineBytes)
) u_write_monitor (
    .clk_i (clk_i),
    .rst_ni(rst_ni)
);
