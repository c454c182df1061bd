// Cuts a load or a store into AXI bursts. A burst stays inside an aligned block of BurstBeats
// beats, and so inside 4 KiB. It ends on a whole beat: what is left of a row goes as one narrow
// transfer, so that few unwanted bytes cross the bus.
//
// Latency: the first burst is valid in the cycle after start_i, and one follows in every cycle.
// Handshake: ready_o rises with next_i of an instruction's last burst, so the next leaves no gap.
module burst_walker #(
    parameter int BusBytes = 4
) (
    input  logic                     clk_i,
    input  logic                     rst_ni,
    input  logic                     start_i,    // only with ready_o
    input  systole_transfer_t        body_i,
    output logic                     ready_o,
    output logic                     valid_o,
    input  logic                     next_i,     // only with valid_o
    output logic              [47:0] address_o,
    output systole_burst_t           burst_o     // only with next_i, but its traffic stays
);
  localparam int AddressBits = chip_pkg::AddressBits;

  // An address is {block, beat, lane}.
  localparam int LaneBits = $clog2(BusBytes);
  localparam int BeatBits = $clog2(dma_pkg::BurstBeats);
  localparam int InBlockBits = BeatBits + LaneBits;
  localparam int BlockBits = 29 - InBlockBits;  // that count the blocks of one row

  // The instruction, and where its current row starts.
  logic [35:0] dram_pitch_q;
  logic [23:0] sram_pitch_q;
  logic [27:0] row_bytes_q;
  logic [15:0] rows_q;  // left, with this one
  logic [1:0] traffic_q;
  logic [47:0] row_address_q, next_row_address;
  logic [AddressBits-1:0] row_sram_q, sram_q;

  // The row's last byte, counted from the block of address_o. Keeping it in place of the bytes that
  // are left turns a burst's sums into comparisons of a few bits.
  logic [BlockBits-1:0] last_block_q;
  logic [BeatBits-1:0] last_beat_q, beat;
  logic [LaneBits-1:0] last_lane_q, lane;

  logic crosses;  // the row goes on in the next block
  logic narrow;  // what is left lies in one beat
  logic row_ends;
  logic [InBlockBits:0] stop;  // where the next burst starts, unless the row ends

  function automatic logic [28:0] last_byte(input logic [InBlockBits-1:0] first,
                                            input logic [27:0] bytes);
    last_byte = 29'(first) + 29'(bytes) - 1'b1;
  endfunction

  // The smallest transfer size whose aligned block holds two lanes that differ in these bits.
  function automatic logic [2:0] size_of(input logic [6:0] differ);
    size_of = differ[6] ? 7 : differ[5] ? 6 : differ[4] ? 5 : differ[3] ? 4
            : differ[2] ? 3 : differ[1] ? 2 : differ[0] ? 1 : 0;
  endfunction

  assign {beat, lane} = address_o[InBlockBits-1:0];
  assign crosses = last_block_q != '0;
  assign narrow = !crosses && last_beat_q == beat;
  assign row_ends = narrow || !crosses && &last_lane_q;
  assign stop = crosses ? {1'b1, InBlockBits'(0)} : {1'b0, last_beat_q, LaneBits'(0)};

  always_comb begin
    burst_o = 'x;
    burst_o.traffic = traffic_q;
    if (next_i) begin
      burst_o.sram = sram_q;
      burst_o.first_lane = 7'(lane);
      burst_o.last_lane = row_ends ? 7'(last_lane_q) : 7'(BusBytes - 1);
      burst_o.length = crosses ? ~beat : last_beat_q - beat - BeatBits'(!row_ends);
      burst_o.size = narrow ? size_of(7'(lane) ^ 7'(last_lane_q)) : 3'(LaneBits);
      burst_o.last = row_ends && rows_q == 1;
    end
  end

  assign ready_o = !valid_o || next_i && row_ends && rows_q == 1;

  assign next_row_address = row_address_q + 48'(dram_pitch_q);

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      dram_pitch_q <= body_i.dram_pitch;
      sram_pitch_q <= body_i.sram_pitch;
      row_bytes_q <= body_i.bytes;
      rows_q <= body_i.rows;
      traffic_q <= body_i.traffic;
      row_address_q <= body_i.dram;
      address_o <= body_i.dram;
      row_sram_q <= {1'b0, body_i.sram};
      sram_q <= {1'b0, body_i.sram};
      {last_block_q, last_beat_q, last_lane_q} <=
          last_byte(InBlockBits'(body_i.dram), body_i.bytes);
    end else if (next_i && row_ends) begin
      rows_q <= rows_q - 1'b1;
      row_address_q <= next_row_address;
      address_o <= next_row_address;
      row_sram_q <= chip_pkg::advance(row_sram_q, 41'(sram_pitch_q));
      sram_q <= chip_pkg::advance(row_sram_q, 41'(sram_pitch_q));
      {last_block_q, last_beat_q, last_lane_q} <=
          last_byte(next_row_address[InBlockBits-1:0], row_bytes_q);
    end else if (next_i) begin
      sram_q <= chip_pkg::advance(sram_q, 41'({stop - {1'b0, beat, lane}}));
      address_o[InBlockBits-1:0] <= stop[InBlockBits-1:0];
      if (crosses) begin
        address_o[47:InBlockBits] <= address_o[47:InBlockBits] + 1'b1;
        last_block_q <= last_block_q - 1'b1;
      end
    end
    valid_o <= rst_ni && (start_i || !ready_o);
  end

  logic unused_reserved;
  assign unused_reserved = ^body_i.reserved_182;

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && start_i) begin : starts_when_ready_and_has_bytes
      assert (ready_o && body_i.bytes != '0);
    end
    if (rst_ni && next_i) begin : next_when_valid
      assert (valid_o);
    end
    if (rst_ni && next_i && narrow && burst_o.size != '0) begin : narrow_transfer_is_the_smallest
      assert ((burst_o.first_lane ^ burst_o.last_lane) >> burst_o.size - 1'b1 == 7'd1);
    end
  end
`endif
endmodule
