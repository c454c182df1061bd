// The top of the Verilator back end. It makes a cycle of the chip cost one evaluation, in which all
// logic runs once:
//  - The inputs are those of the next cycle, and are registered here. Logic that hangs on a top-level
//    input would otherwise run again each time that the model is evaluated.
//  - Each change of tick_i is a whole clock pulse, which its own rising edge ends. A model that
//    writes waves takes tick_i as the clock instead, so that they show both levels.
/* verilator coverage_off */
/* verilator tracing_off */
module chip_bench #(
    parameter int BusBytes = 4
) (
    input logic tick_i,
    input logic rst_ni,
    output logic irq_o,
    output logic [255:0] probe_o,

    input logic s_axil_awvalid_i, s_axil_wvalid_i, s_axil_bready_i, s_axil_arvalid_i, s_axil_rready_i,
    input logic [11:0] s_axil_awaddr_i, s_axil_araddr_i,
    input logic [31:0] s_axil_wdata_i,
    input logic [3:0] s_axil_wstrb_i,
    output logic s_axil_awready_o, s_axil_wready_o, s_axil_bvalid_o, s_axil_arready_o,
    output logic s_axil_rvalid_o,
    output logic [1:0] s_axil_bresp_o, s_axil_rresp_o,
    output logic [31:0] s_axil_rdata_o,

    input logic m_axi_arready_i, m_axi_rvalid_i, m_axi_rid_i, m_axi_rlast_i,
    input logic m_axi_awready_i, m_axi_wready_i, m_axi_bvalid_i, m_axi_bid_i,
    input logic [1:0] m_axi_rresp_i, m_axi_bresp_i,
    input logic [BusBytes*8-1:0] m_axi_rdata_i,
    output logic m_axi_arvalid_o, m_axi_arid_o, m_axi_rready_o, m_axi_awvalid_o, m_axi_awid_o,
    output logic m_axi_wvalid_o, m_axi_wlast_o, m_axi_bready_o,
    output logic [47:0] m_axi_araddr_o, m_axi_awaddr_o,
    output logic [7:0] m_axi_arlen_o, m_axi_awlen_o,
    output logic [2:0] m_axi_arsize_o, m_axi_awsize_o,
    output logic [1:0] m_axi_arburst_o, m_axi_awburst_o,
    output logic [BusBytes*8-1:0] m_axi_wdata_o,
    output logic [BusBytes-1:0] m_axi_wstrb_o
);
  logic clk;
`ifdef SYSTOLE_WAVES
  assign clk = tick_i;
`else
  logic tick_q = 1'b0;
  assign clk = tick_i != tick_q;
  always_ff @(posedge clk) tick_q <= tick_i;
`endif

  logic rst_nq = 1'b0;
  logic lite_awvalid_q, lite_wvalid_q, lite_bready_q, lite_arvalid_q, lite_rready_q;
  logic [11:0] lite_awaddr_q, lite_araddr_q;
  logic [31:0] lite_wdata_q;
  logic [3:0] lite_wstrb_q;
  logic arready_q, rvalid_q, rid_q, rlast_q, awready_q, wready_q, bvalid_q, bid_q;
  logic [1:0] rresp_q, bresp_q;
  logic [BusBytes*8-1:0] rdata_q;

  always_ff @(posedge clk) begin
    rst_nq         <= rst_ni;
    lite_awvalid_q <= s_axil_awvalid_i;
    lite_awaddr_q  <= s_axil_awaddr_i;
    lite_wvalid_q  <= s_axil_wvalid_i;
    lite_wdata_q   <= s_axil_wdata_i;
    lite_wstrb_q   <= s_axil_wstrb_i;
    lite_bready_q  <= s_axil_bready_i;
    lite_arvalid_q <= s_axil_arvalid_i;
    lite_araddr_q  <= s_axil_araddr_i;
    lite_rready_q  <= s_axil_rready_i;
    arready_q      <= m_axi_arready_i;
    rvalid_q       <= m_axi_rvalid_i;
    rid_q          <= m_axi_rid_i;
    rdata_q        <= m_axi_rdata_i;
    rresp_q        <= m_axi_rresp_i;
    rlast_q        <= m_axi_rlast_i;
    awready_q      <= m_axi_awready_i;
    wready_q       <= m_axi_wready_i;
    bvalid_q       <= m_axi_bvalid_i;
    bid_q          <= m_axi_bid_i;
    bresp_q        <= m_axi_bresp_i;
  end

  /* verilator tracing_on */
  systole #(
`include "parameters.svh"
  ) systole (
      .clk_i           (clk),
      .rst_ni          (rst_nq),
      .s_axil_awvalid_i(lite_awvalid_q),
      .s_axil_awaddr_i (lite_awaddr_q),
      .s_axil_wvalid_i (lite_wvalid_q),
      .s_axil_wdata_i  (lite_wdata_q),
      .s_axil_wstrb_i  (lite_wstrb_q),
      .s_axil_bready_i (lite_bready_q),
      .s_axil_arvalid_i(lite_arvalid_q),
      .s_axil_araddr_i (lite_araddr_q),
      .s_axil_rready_i (lite_rready_q),
      .m_axi_arready_i (arready_q),
      .m_axi_rvalid_i  (rvalid_q),
      .m_axi_rid_i     (rid_q),
      .m_axi_rdata_i   (rdata_q),
      .m_axi_rresp_i   (rresp_q),
      .m_axi_rlast_i   (rlast_q),
      .m_axi_awready_i (awready_q),
      .m_axi_wready_i  (wready_q),
      .m_axi_bvalid_i  (bvalid_q),
      .m_axi_bid_i     (bid_q),
      .m_axi_bresp_i   (bresp_q),
      // Named one by one, so that an output that a user adds to the chip may stay open.
      .irq_o, .probe_o,
      .s_axil_awready_o, .s_axil_wready_o, .s_axil_bvalid_o, .s_axil_bresp_o,
      .s_axil_arready_o, .s_axil_rvalid_o, .s_axil_rdata_o, .s_axil_rresp_o,
      .m_axi_arvalid_o, .m_axi_arid_o, .m_axi_araddr_o, .m_axi_arlen_o, .m_axi_arsize_o,
      .m_axi_arburst_o, .m_axi_rready_o,
      .m_axi_awvalid_o, .m_axi_awid_o, .m_axi_awaddr_o, .m_axi_awlen_o, .m_axi_awsize_o,
      .m_axi_awburst_o, .m_axi_wvalid_o, .m_axi_wdata_o, .m_axi_wstrb_o, .m_axi_wlast_o,
      .m_axi_bready_o
  );
endmodule
