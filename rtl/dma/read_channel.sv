// Shares the AXI read channels between instruction fetch, which has ID 1 and goes first, and loads.
//
// Latency: ARVALID rises in the cycle after a burst is taken, and a beat is passed on at once.
// Handshake: two addresses can wait, so ARREADY reaches neither user.
module read_channel #(
    parameter int BusBytes = 4
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    output logic        fetch_room_o,
    input  logic        fetch_i,          // only with fetch_room_o
    input  logic [47:0] fetch_address_i,
    input  logic [ 7:0] fetch_length_i,
    output logic        fetch_beat_o,
    output logic        load_room_o,
    input  logic        load_i,           // only with load_room_o
    input  logic [47:0] load_address_i,
    input  logic [ 7:0] load_length_i,
    input  logic [ 2:0] load_size_i,
    output logic        load_beat_o,
    output logic        arvalid_o,
    input  logic        arready_i,
    output logic        arid_o,
    output logic [47:0] araddr_o,
    output logic [ 7:0] arlen_o,
    output logic [ 2:0] arsize_o,
    input  logic        rvalid_i,
    input  logic        rready_i,
    input  logic        rid_i
);
  localparam logic [2:0] BusSize = 3'($clog2(BusBytes));

  fifo #(
      .Width(1 + 48 + 8 + 3),
      .Depth(2)
  ) u_addresses (
      .clk_i,
      .rst_ni,
      .push_i(fetch_i || load_i),
      .data_i(fetch_i ? {1'b1, fetch_address_i, fetch_length_i, BusSize}
                      : {1'b0, load_address_i, load_length_i, load_size_i}),
      .room_o(fetch_room_o),
      .pop_i(arvalid_o && arready_i),
      .data_o({arid_o, araddr_o, arlen_o, arsize_o}),
      .valid_o(arvalid_o)
  );

  assign load_room_o  = fetch_room_o && !fetch_i;
  assign fetch_beat_o = rvalid_i && rready_i && rid_i;
  assign load_beat_o  = rvalid_i && rready_i && !rid_i;

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && load_i) begin : fetch_goes_first
      assert (load_room_o);
    end
  end
`endif
endmodule
