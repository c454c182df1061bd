// The top of the Verilator back end. It makes a cycle of the chip cost one evaluation, in which all
// logic runs once:
//  - The inputs are those of the next cycle, and are registered here. Logic that hangs on a top-level
//    input would otherwise run again each time that the model is evaluated.
//  - Each change of tick_i is a whole clock pulse, which its own rising edge ends. A model that
//    writes waves takes tick_i as the clock instead, so that they show both levels.
// Each change of flip_i passes new inputs to the chip without a clock edge, to find combinational paths.
/* verilator coverage_off */
/* verilator tracing_off */
module chip_bench #(
    parameter int BusBytes = 4
) (
    input logic tick_i, flip_i,
    input logic rst_ni,
    output logic irq_o,
    output logic [255:0] probe_o,
`ifdef SYSTOLE_LINKED
    input logic [3:0] link_tx_ready_i, link_rx_valid_i, link_credit_i,
    input logic [BusBytes*32-1:0] link_rx_data_i,
    output logic [3:0] link_tx_valid_o, link_credit_o,
    output logic [BusBytes*32-1:0] link_tx_data_o,
    output logic link_wait_o,
`endif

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
  always_ff @(posedge clk) rst_nq <= rst_ni;

`define REGISTER(port) \
  logic [$bits(port``_i)-1:0] port``_q; \
  always @(posedge clk or posedge flip_i or negedge flip_i) port``_q <= port``_i;
  `REGISTER(s_axil_awvalid) `REGISTER(s_axil_awaddr) `REGISTER(s_axil_bready)
  `REGISTER(s_axil_wvalid) `REGISTER(s_axil_wdata) `REGISTER(s_axil_wstrb)
  `REGISTER(s_axil_arvalid) `REGISTER(s_axil_araddr) `REGISTER(s_axil_rready)
  `REGISTER(m_axi_arready) `REGISTER(m_axi_awready) `REGISTER(m_axi_wready)
  `REGISTER(m_axi_rvalid) `REGISTER(m_axi_rid) `REGISTER(m_axi_rdata)
  `REGISTER(m_axi_rresp) `REGISTER(m_axi_rlast)
  `REGISTER(m_axi_bvalid) `REGISTER(m_axi_bid) `REGISTER(m_axi_bresp)
`ifdef SYSTOLE_LINKED
  `REGISTER(link_tx_ready) `REGISTER(link_rx_valid) `REGISTER(link_rx_data) `REGISTER(link_credit)
`endif
`undef REGISTER

  /* verilator tracing_on */
`ifdef SYSTOLE_LINKED
  linked_systole #(
`else
  systole #(
`endif
`include "chip_bench_parameters.svh"
  ) systole (
      .clk_i           (clk),
      .rst_ni          (rst_nq),
      .s_axil_awvalid_i(s_axil_awvalid_q),
      .s_axil_awaddr_i (s_axil_awaddr_q),
      .s_axil_wvalid_i (s_axil_wvalid_q),
      .s_axil_wdata_i  (s_axil_wdata_q),
      .s_axil_wstrb_i  (s_axil_wstrb_q),
      .s_axil_bready_i (s_axil_bready_q),
      .s_axil_arvalid_i(s_axil_arvalid_q),
      .s_axil_araddr_i (s_axil_araddr_q),
      .s_axil_rready_i (s_axil_rready_q),
      .m_axi_arready_i (m_axi_arready_q),
      .m_axi_rvalid_i  (m_axi_rvalid_q),
      .m_axi_rid_i     (m_axi_rid_q),
      .m_axi_rdata_i   (m_axi_rdata_q),
      .m_axi_rresp_i   (m_axi_rresp_q),
      .m_axi_rlast_i   (m_axi_rlast_q),
      .m_axi_awready_i (m_axi_awready_q),
      .m_axi_wready_i  (m_axi_wready_q),
      .m_axi_bvalid_i  (m_axi_bvalid_q),
      .m_axi_bid_i     (m_axi_bid_q),
      .m_axi_bresp_i   (m_axi_bresp_q),
`ifdef SYSTOLE_LINKED
      .link_tx_ready_i (link_tx_ready_q),
      .link_rx_valid_i (link_rx_valid_q),
      .link_rx_data_i  (link_rx_data_q),
      .link_credit_i   (link_credit_q),
      .link_tx_valid_o, .link_tx_data_o, .link_credit_o, .link_wait_o,
`endif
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
