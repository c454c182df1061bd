// Claims a window of the chip's addresses for four links. A store there sends its beats through a
// port, and a load there takes the beats that have arrived at one, or waits for them. All else goes
// to DRAM. A beat travels whole, with zeros on the lanes that have no strobe.
//
// Latency: a beat is offered to the wire in the cycle after the chip writes it, and to the chip in
// the cycle after the wire brings it.
// Handshakes: AXI4 toward DRAM. No output toward DRAM or a wire depends on an input from one.
module link_unit #(
    parameter int BusBytes     = 4,
    parameter int SendBeats    = link_pkg::SendBytes / BusBytes,
    parameter int ReceiveBeats = link_pkg::ReceiveBytes / BusBytes,
    // The most that load_dma and store_dma have in flight
    parameter int MaxBursts    = 128,
    parameter int MaxLoadBeats = 256,
    parameter int MaxAddresses = 16    // of stores, ahead of their data
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    // AXI4: the chip
    input  logic                   arvalid_i,
    output logic                   arready_o,
    input  logic                   arid_i,
    input  logic [           47:0] araddr_i,
    input  logic [            7:0] arlen_i,
    output logic                   rvalid_o,
    input  logic                   rready_i,
    output logic                   rid_o,
    output logic [ BusBytes*8-1:0] rdata_o,
    output logic [            1:0] rresp_o,
    output logic                   rlast_o,
    input  logic                   awvalid_i,
    output logic                   awready_o,
    input  logic [           47:0] awaddr_i,
    input  logic [            7:0] awlen_i,
    input  logic [            2:0] awsize_i,
    input  logic                   wvalid_i,
    output logic                   wready_o,
    input  logic [ BusBytes*8-1:0] wdata_i,
    input  logic [   BusBytes-1:0] wstrb_i,
    input  logic                   wlast_i,
    output logic                   bvalid_o,
    output logic [            1:0] bresp_o,
    // AXI4: the memory
    output logic                   m_axi_arvalid_o,
    input  logic                   m_axi_arready_i,
    output logic                   m_axi_arid_o,
    output logic [           47:0] m_axi_araddr_o,
    output logic [            7:0] m_axi_arlen_o,
    input  logic                   m_axi_rvalid_i,
    output logic                   m_axi_rready_o,
    input  logic                   m_axi_rid_i,
    input  logic [ BusBytes*8-1:0] m_axi_rdata_i,
    input  logic [            1:0] m_axi_rresp_i,
    input  logic                   m_axi_rlast_i,
    output logic                   m_axi_awvalid_o,
    input  logic                   m_axi_awready_i,
    output logic [           47:0] m_axi_awaddr_o,
    output logic [            7:0] m_axi_awlen_o,
    output logic [            2:0] m_axi_awsize_o,
    output logic                   m_axi_wvalid_o,
    input  logic                   m_axi_wready_i,
    output logic [ BusBytes*8-1:0] m_axi_wdata_o,
    output logic [   BusBytes-1:0] m_axi_wstrb_o,
    output logic                   m_axi_wlast_o,
    input  logic                   m_axi_bvalid_i,
    output logic                   m_axi_bready_o,
    input  logic [            1:0] m_axi_bresp_i,
    // The links, with port 0 in the lowest bits
    output logic [            3:0] link_tx_valid_o,  // stays until link_tx_ready_i
    input  logic [            3:0] link_tx_ready_i,
    output logic [BusBytes*32-1:0] link_tx_data_o,
    input  logic [            3:0] link_credit_i,    // the neighbour has read a beat
    input  logic [            3:0] link_rx_valid_i,  // cannot be refused
    input  logic [BusBytes*32-1:0] link_rx_data_i,
    output logic [            3:0] link_credit_o,    // the chip has read a beat
    output logic                   link_wait_o       // a load or a store waited in the cycle before
);
  localparam int Ports = link_pkg::Ports;
  localparam int Width = BusBytes * 8;

  systole_route_t read_route, write_route;
  logic [Ports-1:0] room, send, arrived, take;
  logic [Ports*Width-1:0] arrived_data;
  logic [Width-1:0] strobed;
  logic load_waits, store_waits;

  assign read_route  = {araddr_i[link_pkg::WindowBit], araddr_i[link_pkg::PortBit+:2]};
  assign write_route = {awaddr_i[link_pkg::WindowBit], awaddr_i[link_pkg::PortBit+:2]};

  assign m_axi_arid_o = arid_i;
  assign m_axi_araddr_o = araddr_i;
  assign m_axi_arlen_o = arlen_i;
  assign m_axi_rready_o = rready_i;
  assign m_axi_wdata_o = wdata_i;
  assign m_axi_wstrb_o = wstrb_i;
  assign m_axi_wlast_o = wlast_i;

  link_reads #(.Width(Width), .MaxBursts(MaxBursts), .MaxBeats(MaxLoadBeats)) u_reads (
      .clk_i, .rst_ni,
      .arvalid_i, .arready_o, .arid_i, .route_i(read_route), .arlen_i(arlen_i[3:0]),
      .rvalid_o, .rready_i, .rid_o, .rdata_o, .rresp_o, .rlast_o,
      .dram_arvalid_o(m_axi_arvalid_o), .dram_arready_i(m_axi_arready_i),
      .dram_rvalid_i(m_axi_rvalid_i), .dram_rid_i(m_axi_rid_i), .dram_rdata_i(m_axi_rdata_i),
      .dram_rresp_i(m_axi_rresp_i), .dram_rlast_i(m_axi_rlast_i),
      .arrived_i(arrived), .take_o(take), .data_i(arrived_data), .waiting_o(load_waits)
  );

  link_writes #(
      .RequestBits(48 + 8 + 3), .MaxAddresses(MaxAddresses), .MaxBursts(MaxBursts)
  ) u_writes (
      .clk_i, .rst_ni,
      .awvalid_i, .awready_o, .route_i(write_route), .request_i({awaddr_i, awlen_i, awsize_i}),
      .wvalid_i, .wready_o, .wlast_i, .bvalid_o, .bresp_o,
      .dram_awvalid_o(m_axi_awvalid_o), .dram_awready_i(m_axi_awready_i),
      .dram_request_o({m_axi_awaddr_o, m_axi_awlen_o, m_axi_awsize_o}),
      .dram_wvalid_o(m_axi_wvalid_o), .dram_wready_i(m_axi_wready_i),
      .dram_bvalid_i(m_axi_bvalid_i), .dram_bready_o(m_axi_bready_o), .dram_bresp_i(m_axi_bresp_i),
      .room_i(room), .send_o(send), .waiting_o(store_waits)
  );

  for (genvar b = 0; b < BusBytes; b++) begin : g_lanes
    assign strobed[b*8+:8] = wstrb_i[b] ? wdata_i[b*8+:8] : '0;
  end

  for (genvar p = 0; p < Ports; p++) begin : g_ports
    link_port #(.Width(Width), .SendBeats(SendBeats), .ReceiveBeats(ReceiveBeats)) u_port (
        .clk_i, .rst_ni,
        .room_o(room[p]), .send_i(send[p]), .send_data_i(strobed),
        .arrived_o(arrived[p]), .take_i(take[p]), .take_data_o(arrived_data[p*Width+:Width]),
        .tx_valid_o(link_tx_valid_o[p]), .tx_ready_i(link_tx_ready_i[p]),
        .tx_data_o(link_tx_data_o[p*Width+:Width]), .credit_i(link_credit_i[p]),
        .rx_valid_i(link_rx_valid_i[p]), .rx_data_i(link_rx_data_i[p*Width+:Width]),
        .credit_o(link_credit_o[p])
    );
  end

  always_ff @(posedge clk_i) link_wait_o <= rst_ni && (load_waits || store_waits);

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && arvalid_i && !arid_i) begin : load_has_at_most_16_beats
      assert (arlen_i[7:4] == '0);
    end
  end
`endif
endmodule
