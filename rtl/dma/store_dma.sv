// Copies rectangles from SRAM to DRAM, a beat a cycle.
//
// Latency: from start_i, AWVALID rises after 2 cycles, and WVALID after 9 if the SRAM grants at
// once. A store retires in the cycle after the response to its last burst.
// Handshake: addresses and data go out independently, so that neither channel waits for the other's
// READY.
module store_dma #(
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024,
    parameter int BusBytes  = 4
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    // Instructions
    input  logic                               start_i,        // only with ready_o
    input  systole_transfer_t                  body_i,
    output logic                               ready_o,
    output logic                               retire_o,
    // AXI write channels. Responses are always accepted
    output logic                               awvalid_o,
    input  logic                               awready_i,
    output logic [                       47:0] awaddr_o,
    output logic [                        7:0] awlen_o,
    output logic [                        2:0] awsize_o,
    output logic                               wvalid_o,
    input  logic                               wready_i,
    output logic [             BusBytes*8-1:0] wdata_o,
    output logic [               BusBytes-1:0] wstrb_o,
    output logic                               wlast_o,
    input  logic                               bvalid_i,
    input  logic                               berror_i,
    output logic [                        7:0] beat_bytes_o,   // of the beat on the W channel
    output logic [                        1:0] traffic_o,
    // The SRAM
    output logic [                  Banks-1:0] want_o,
    output logic [chip_pkg::LineIndexBits-1:0] line_o,
    input  logic                               grant_i,
    input  logic [      Banks*LineBytes*8-1:0] bank_data_i,
    output logic [   chip_pkg::AccessBits-1:0] moved_o,
    output logic                               range_fault_o,
    output logic                               bus_fault_o
);
  localparam int MaxBursts = 128;  // that wait for their response

  // What the W channel needs of a beat. It follows the beat's read through the SRAM.
  typedef struct packed {
    logic [6:0] lane;
    logic [7:0] bytes;
    logic [1:0] traffic;
    logic       burst_ends;
  } tag_t;

  systole_burst_t burst;
  systole_beat_t beat;
  tag_t asked, answered;
  logic [47:0] address;
  logic [BusBytes*8-1:0] read_data;
  logic issue, burst_valid, address_room, beats_room, response_room, response_due, response_last;
  logic ask, beat_valid, reader_ready, read_valid, send;

  burst_walker #(
      .BusBytes(BusBytes)
  ) u_bursts (
      .clk_i,
      .rst_ni,
      .start_i,
      .body_i,
      .ready_o,
      .valid_o  (burst_valid),
      .next_i   (issue),
      .address_o(address),
      .burst_o  (burst)
  );

  assign issue = burst_valid && address_room && beats_room && response_room;

  fifo #(
      .Width(48 + 8 + 3),
      .Depth(2)
  ) u_addresses (
      .clk_i,
      .rst_ni,
      .push_i (issue),
      .data_i ({address, 8'(burst.length), burst.size}),
      .room_o (address_room),
      .pop_i  (awvalid_o && awready_i),
      .data_o ({awaddr_o, awlen_o, awsize_o}),
      .valid_o(awvalid_o)
  );

  fifo #(
      .Width(1),
      .Depth(MaxBursts)
  ) u_responses (
      .clk_i,
      .rst_ni,
      .push_i (issue),
      .data_i (burst.last),
      .room_o (response_room),
      .pop_i  (bvalid_i),
      .data_o (response_last),
      .valid_o(response_due)
  );

  beat_walker #(
      .BusBytes(BusBytes),
      .Depth   (2)
  ) u_beats (
      .clk_i,
      .rst_ni,
      .push_i (issue),
      .burst_i(burst),
      .room_o (beats_room),
      .valid_o(beat_valid),
      .next_i (ask),
      .beat_o (beat)
  );

  assign ask = beat_valid && reader_ready;
  assign asked.lane = beat.lane;
  assign asked.bytes = beat.bytes;
  assign asked.traffic = beat.traffic;
  assign asked.burst_ends = beat.burst_ends;

  sram_reader #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .MaxBytes (BusBytes),
      .TagBits  (7 + 8 + 2 + 1)
  ) u_reader (
      .clk_i,
      .rst_ni,
      .take_i   (ask),
      .address_i(beat.sram),
      .bytes_i  (chip_pkg::AccessBits'(beat.bytes)),
      .tag_i    (asked),
      .ready_o  (reader_ready),
      .valid_o  (read_valid),
      .data_o   (read_data),
      .tag_o    (answered),
      .pop_i    (send),
      .want_o,
      .line_o,
      .grant_i,
      .bank_data_i,
      .moved_o,
      .fault_o  (range_fault_o)
  );

  assign send = read_valid && (!wvalid_o || wready_i);

  always_ff @(posedge clk_i) begin
    if (send) begin
      wdata_o      <= read_data << {answered.lane, 3'b0};
      wstrb_o      <= ~({BusBytes{1'b1}} << answered.bytes) << answered.lane;
      wlast_o      <= answered.burst_ends;
      beat_bytes_o <= answered.bytes;
      traffic_o    <= answered.traffic;
    end
    wvalid_o    <= rst_ni && (send || wvalid_o && !wready_i);
    retire_o    <= rst_ni && bvalid_i && response_last;
    bus_fault_o <= rst_ni && bvalid_i && berror_i;
  end

  logic unused_beat;
  assign unused_beat = ^{beat.size, beat.last};

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && bvalid_i) begin : response_belongs_to_a_burst
      assert (response_due);
    end
  end
`endif
endmodule
