// Remembers the bursts that have been issued, and says what each of their beats carries.
//
// Latency: a burst's first beat is valid 2 cycles after push_i, which is as soon as AXI can answer
// an address. One follows in every cycle.
// Handshake: beat_o and valid_o are registers. A burst leaves the queue with its last beat.
module beat_walker #(
    parameter int BusBytes = 4,
    parameter int Depth    = 2   // bursts
) (
    input  logic           clk_i,
    input  logic           rst_ni,
    input  logic           push_i,   // only with room_o
    input  systole_burst_t burst_i,
    output logic           room_o,
    output logic           valid_o,
    input  logic           next_i,   // only with valid_o
    output systole_beat_t  beat_o
);
  systole_burst_t burst;
  logic [3:0] walked_q;  // beats of that burst
  logic [6:0] first_lane, last_lane;
  logic queued, walk, starts, ends;

  fifo #(
      .Width(dma_pkg::BurstBits),
      .Depth(Depth)
  ) u_bursts (
      .clk_i,
      .rst_ni,
      .push_i,
      .data_i (burst_i),
      .room_o,
      .pop_i  (walk && ends),
      .data_o (burst),
      .valid_o(queued)
  );

  assign walk = queued && (!valid_o || next_i);
  assign starts = walked_q == '0;
  assign ends = walked_q == burst.length;

  // The masks tell synthesis which bits a narrower bus leaves at 0.
  assign first_lane = starts ? burst.first_lane & 7'(BusBytes - 1) : '0;
  assign last_lane = ends ? burst.last_lane & 7'(BusBytes - 1) : 7'(BusBytes - 1);

  always_ff @(posedge clk_i) begin
    if (walk) begin
      beat_o.sram       <= starts ? burst.sram : chip_pkg::advance(beat_o.sram, 41'(beat_o.bytes));
      beat_o.lane       <= first_lane;
      beat_o.bytes      <= 8'(last_lane) - 8'(first_lane) + 1'b1;
      beat_o.size       <= burst.size;
      beat_o.traffic    <= burst.traffic;
      beat_o.burst_ends <= ends;
      beat_o.last       <= ends && burst.last;
    end
    if (!rst_ni) walked_q <= '0;
    else if (walk) walked_q <= ends ? '0 : walked_q + 1'b1;
    valid_o <= rst_ni && (queued || valid_o && !next_i);
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && next_i) begin : beat_belongs_to_a_burst
      assert (valid_o);
    end
  end
`endif
endmodule
