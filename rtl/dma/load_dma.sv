// Copies rectangles from DRAM to SRAM. Bursts stay in flight across rows and instructions. A beat
// that comes with an error is not written.
//
// Latency: the first burst is issued in the cycle after start_i. A load retires as its last byte
// lands, which is 2 cycles after its last beat at the earliest.
// Handshake: a burst and a beat in every cycle. beat_ready_o is a register.
module load_dma #(
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024,
    parameter int BusBytes  = 4,
    parameter int Lines     = 2
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    // Instructions
    input  logic                               start_i,        // only with ready_o
    input  systole_transfer_t                  body_i,
    output logic                               ready_o,
    output logic                               retire_o,
    // Read bursts
    input  logic                               burst_room_i,
    output logic                               burst_o,        // only with burst_room_i
    output logic [                       47:0] address_o,
    output logic [                        7:0] length_o,
    output logic [                        2:0] size_o,
    // Their beats
    output logic                               beat_ready_o,
    input  logic                               beat_i,         // only with beat_ready_o
    input  logic [             BusBytes*8-1:0] beat_data_i,
    input  logic                               beat_error_i,
    output logic [                        7:0] beat_bytes_o,   // that the next moves on the bus
    output logic [                        1:0] traffic_o,      // of the oldest load
    // The SRAM
    output logic [                  Banks-1:0] want_o,
    output logic [chip_pkg::LineIndexBits-1:0] line_o,
    input  logic                               grant_i,
    output logic [      Lines*LineBytes*8-1:0] data_o,
    output logic [        Lines*LineBytes-1:0] strobe_o,
    output logic [   chip_pkg::AccessBits-1:0] moved_o,
    output logic                               range_fault_o,
    output logic                               bus_fault_o
);
  // Enough to cover DRAM latency. More would only make instruction fetch queue behind them.
  localparam int MaxBursts = 128;
  localparam int MaxBeats = 256;

  systole_burst_t burst;
  systole_beat_t beat;
  logic burst_valid, beat_valid, walker_room, unused_idle;
  logic [7:0] bursts_q;  // in flight
  logic [8:0] beats_q;  // likewise
  logic [1:0] issued_traffic_q;  // of the last cycle's burst, which has not reached `beat` yet

  burst_walker #(
      .BusBytes(BusBytes)
  ) u_bursts (
      .clk_i,
      .rst_ni,
      .start_i,
      .body_i,
      .ready_o,
      .valid_o(burst_valid),
      .next_i (burst_o),
      .address_o,
      .burst_o(burst)
  );

  // It waits for room for the longest burst, so the decision need not wait for this one's length.
  assign burst_o = burst_valid && burst_room_i && bursts_q < 8'(MaxBursts)
                && beats_q <= 9'(MaxBeats - dma_pkg::BurstBeats);
  assign length_o = 8'(burst.length);
  assign size_o = burst.size;

  beat_walker #(
      .BusBytes(BusBytes),
      .Depth   (MaxBursts)
  ) u_beats (
      .clk_i,
      .rst_ni,
      .push_i (burst_o),
      .burst_i(burst),
      .room_o (walker_room),
      .valid_o(beat_valid),
      .next_i (beat_i),
      .beat_o (beat)
  );

  sram_writer #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .MaxBytes (BusBytes),
      .MaxSkip  (BusBytes - 1),
      .Lines    (Lines)
  ) u_writer (
      .clk_i,
      .rst_ni,
      .take_i    (beat_i),
      .address_i (beat.sram),
      .bytes_i   (beat_error_i ? '0 : chip_pkg::AccessBits'(beat.bytes)),
      .data_i    (beat_data_i),
      .skip_i    (beat.lane),
      .last_i    (beat.last),
      .ready_o   (beat_ready_o),
      .finished_o(retire_o),
      .idle_o    (unused_idle),
      .want_o,
      .line_o,
      .grant_i,
      .data_o,
      .strobe_o,
      .moved_o,
      .fault_o   (range_fault_o)
  );

  assign beat_bytes_o = (8'd1 << beat.size) - (8'(beat.lane) & ~(8'hff << beat.size));
  assign traffic_o = beat_valid ? beat.traffic : bursts_q != '0 ? issued_traffic_q : burst.traffic;

  always_ff @(posedge clk_i) begin
    issued_traffic_q <= burst.traffic;
    bus_fault_o <= rst_ni && beat_i && beat_error_i;
    if (!rst_ni) begin
      bursts_q <= '0;
      beats_q  <= '0;
    end else begin
      bursts_q <= bursts_q + 8'(burst_o) - 8'(beat_i && beat.burst_ends);
      beats_q  <= beats_q + (burst_o ? 9'(length_o) + 1'b1 : '0) - 9'(beat_i);
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && burst_o) begin : every_burst_in_flight_has_a_place
      assert (walker_room);
    end
    if (rst_ni) begin : counts_bursts_with_their_beats
      assert (9'(bursts_q) <= beats_q && 32'(beats_q) <= 32'(bursts_q) * dma_pkg::BurstBeats);
    end
    if (rst_ni && beat_i) begin : beat_was_in_flight
      assert (bursts_q != '0 && 32'(beats_q) <= MaxBeats);
    end
  end
`endif
endmodule
