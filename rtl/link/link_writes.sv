// Sends the chip's write bursts to DRAM or to a link, one after another, and answers them in that
// order. A link's burst is answered once its beats are in the send buffer. DRAM sees an address
// only when its data is next, so a store that waits for a link ties up nothing there.
//
// Latency: none for data and responses. An address takes a cycle, which the chip's lead of address
// over data hides. A link's response can follow its last beat by a cycle.
// Handshakes: a beat a cycle. Toward DRAM, neither channel waits for the other's READY within a
// burst. The chip always accepts a response.
module link_writes #(
    parameter int RequestBits  = 1,  // what DRAM needs of an address
    parameter int MaxAddresses = 2,  // by which the chip's addresses lead its data
    parameter int MaxBursts    = 2   // that the chip has waiting for a response
) (
    input  logic                       clk_i,
    input  logic                       rst_ni,
    // The chip
    input  logic                       awvalid_i,
    output logic                       awready_o,
    input  systole_route_t             route_i,
    input  logic [    RequestBits-1:0] request_i,
    input  logic                       wvalid_i,
    output logic                       wready_o,
    input  logic                       wlast_i,
    output logic                       bvalid_o,
    output logic [                1:0] bresp_o,
    // DRAM
    output logic                       dram_awvalid_o,
    input  logic                       dram_awready_i,
    output logic [    RequestBits-1:0] dram_request_o,
    output logic                       dram_wvalid_o,
    input  logic                       dram_wready_i,
    input  logic                       dram_bvalid_i,
    output logic                       dram_bready_o,
    input  logic [                1:0] dram_bresp_i,
    // The ports
    input  logic [link_pkg::Ports-1:0] room_i,
    output logic [link_pkg::Ports-1:0] send_o,
    output logic                       waiting_o       // a beat, for room
);
  localparam logic [1:0] Okay = 2'b00;

  systole_route_t route;  // of the current burst
  logic addressed_q, written_q;  // DRAM has the current burst's address, or all its data
  logic current, open, addressed, written, done;
  logic response_room, response_due, response_is_link;

  fifo #(.Width(3 + RequestBits), .Depth(MaxAddresses)) u_addresses (
      .clk_i, .rst_ni,
      .push_i(awvalid_i && awready_o), .data_i({route_i, request_i}), .room_o(awready_o),
      .pop_i(done), .data_o({route, dram_request_o}), .valid_o(current)
  );

  assign open = current && !written_q;
  assign dram_awvalid_o = current && !route.link && !addressed_q;
  assign dram_wvalid_o = wvalid_i && open && !route.link;
  assign wready_o = open && (route.link ? room_i[route.port] : dram_wready_i);
  assign send_o = wvalid_i && wready_o && route.link ? link_pkg::Ports'(1) << route.port : '0;
  assign waiting_o = wvalid_i && open && route.link && !room_i[route.port];

  assign addressed = current && (route.link || addressed_q || dram_awready_i);
  assign written = written_q || wvalid_i && wready_o && wlast_i;
  assign done = addressed && written;

  always_ff @(posedge clk_i) begin
    addressed_q <= rst_ni && addressed && !done;
    written_q   <= rst_ni && written && !done;
  end

  fifo #(.Width(1), .Depth(MaxBursts)) u_responses (
      .clk_i, .rst_ni,
      .push_i(done), .data_i(route.link), .room_o(response_room),
      .pop_i(bvalid_o), .data_o(response_is_link), .valid_o(response_due)
  );

  assign dram_bready_o = !(response_due && response_is_link);
  assign bvalid_o = !dram_bready_o || dram_bvalid_i;
  assign bresp_o = dram_bready_o ? dram_bresp_i : Okay;

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && done) begin : every_burst_in_flight_has_a_place
      assert (response_room);
    end
    if (rst_ni && bvalid_o) begin : response_belongs_to_a_burst
      assert (response_due);
    end
  end
`endif
endmodule
