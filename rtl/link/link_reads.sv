// Answers the chip's reads from DRAM or from the links, with its loads in the order of their
// addresses. Every address is passed on at once. What DRAM answers behind a load that waits for a
// link is parked here, so DRAM works on meanwhile, and instruction fetch gets past.
//
// Latency: none for DRAM, unless a beat is parked. A link's first beat can follow its address by a
// cycle.
// Handshakes: RREADY goes straight through. A beat of fetch takes the place of a load's beat that
// the chip has not accepted yet, which the chip allows.
module link_reads #(
    parameter int Width     = 32,
    parameter int MaxBursts = 2,  // of loads that the chip has in flight
    parameter int MaxBeats  = 2   // likewise
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    // The chip
    input  logic                             arvalid_i,
    output logic                             arready_o,
    input  logic                             arid_i,        // 1 for fetch, which reads only DRAM
    input  systole_route_t                   route_i,
    input  logic [                      3:0] arlen_i,
    output logic                             rvalid_o,
    input  logic                             rready_i,
    output logic                             rid_o,
    output logic [                Width-1:0] rdata_o,
    output logic [                      1:0] rresp_o,
    output logic                             rlast_o,
    // DRAM
    output logic                             dram_arvalid_o,
    input  logic                             dram_arready_i,
    input  logic                             dram_rvalid_i,
    input  logic                             dram_rid_i,
    input  logic [                Width-1:0] dram_rdata_i,
    input  logic [                      1:0] dram_rresp_i,
    input  logic                             dram_rlast_i,
    // The ports
    input  logic [      link_pkg::Ports-1:0] arrived_i,
    output logic [      link_pkg::Ports-1:0] take_o,
    input  logic [link_pkg::Ports*Width-1:0] data_i,
    output logic                             waiting_o      // the oldest load, for a link
);
  localparam logic [1:0] Okay = 2'b00;

  typedef enum logic [1:0] {
    FromDram,
    FromParked,
    FromLink
  } source_e;

  typedef struct packed {
    logic       link;
    logic [1:0] port;
    logic [3:0] length;
  } load_t;

  load_t oldest;
  source_e source;  // of the oldest load's next beat
  logic [3:0] beat_q;  // of the oldest load
  logic [Width-1:0] parked_data;
  logic [1:0] parked_resp;
  logic to_link, loading, load_room, parked, park_room, park, fetch_beat, load_valid, load_beat;
  logic unpark, ends;

  assign to_link = route_i.link && !arid_i;
  assign dram_arvalid_o = arvalid_i && !to_link;
  assign arready_o = to_link || dram_arready_i;

  fifo #(.Width(1 + 2 + 4), .Depth(MaxBursts)) u_loads (
      .clk_i, .rst_ni,
      .push_i(arvalid_i && arready_o && !arid_i), .data_i({route_i, arlen_i}), .room_o(load_room),
      .pop_i(load_beat && ends), .data_o(oldest), .valid_o(loading)
  );

  fifo #(.Width(2 + Width), .Depth(MaxBeats)) u_parked (
      .clk_i, .rst_ni,
      .push_i(park), .data_i({dram_rresp_i, dram_rdata_i}), .room_o(park_room),
      .pop_i(unpark), .data_o({parked_resp, parked_data}), .valid_o(parked)
  );

  always_comb begin
    if (loading && oldest.link) source = FromLink;
    else if (parked) source = FromParked;
    else source = FromDram;
  end

  assign fetch_beat = dram_rvalid_i && dram_rid_i;
  assign park = dram_rvalid_i && rready_i && !dram_rid_i && source != FromDram;
  assign waiting_o = source == FromLink && !arrived_i[oldest.port];
  assign load_valid = source == FromDram ? dram_rvalid_i : !waiting_o;
  assign load_beat = load_valid && rready_i && !fetch_beat;
  assign unpark = load_beat && source == FromParked;
  assign ends = beat_q == oldest.length;
  assign take_o = load_beat && source == FromLink ? link_pkg::Ports'(1) << oldest.port : '0;

  assign rvalid_o = fetch_beat || load_valid;
  assign rid_o = fetch_beat;
  assign rlast_o = fetch_beat ? dram_rlast_i : ends;

  assign {rresp_o, rdata_o} = fetch_beat || source == FromDram ? {dram_rresp_i, dram_rdata_i}
                            : source == FromParked ? {parked_resp, parked_data}
                            : {Okay, data_i[oldest.port*Width+:Width]};

  always_ff @(posedge clk_i) begin
    if (!rst_ni) beat_q <= '0;
    else if (load_beat) beat_q <= ends ? '0 : beat_q + 1'b1;
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && arvalid_i && !arid_i) begin : every_load_in_flight_has_a_place
      assert (load_room);
    end
    if (rst_ni && park) begin : every_beat_in_flight_has_a_place
      assert (park_room);
    end
    if (rst_ni && load_valid && !fetch_beat) begin : beat_belongs_to_a_load
      assert (loading);
    end
  end
`endif
endmodule
