// Clamps and packs each group's results, and writes in the order of the groups, one write a cycle:
// the group, and after a row's last group the two words of its reduction.
//
// The lanes cannot stall, so a group books its place here as it begins. Results and totals then
// wait in queues, which ride out lost banks and the reduction's longer latency. The queues may
// hold the next instruction's too, which it writes from the second cycle after retire_o on.
//
// Latency: a write two cycles after its result, or one after its total, at the earliest.
// Handshakes: book_i only with room_o, write_o only with write_ready_i. Both, and retire_o, depend
// on registers alone.
module vector_output #(
    parameter int Lanes = 2
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic                             start_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  systole_writes_t                  writes_i,       // from start_i on
    // Groups, as they begin
    output logic                             room_o,
    input  logic                             book_i,
    input  systole_group_t                   group_i,
    /* verilator lint_on UNUSEDSIGNAL */
    // Their results, and their rows' totals
    input  logic                             emit_i,
    input  logic [             Lanes*32-1:0] result_i,
    input  logic [                      1:0] type_i,
    input  logic                             total_i,
    input  logic [                     63:0] words_i,        // {high, low}
    // Writes
    input  logic                             write_ready_i,
    input  logic                             landed_i,       // all have, or do now
    output logic                             write_o,
    output logic                             table_write_o,  // of an entry
    output logic [chip_pkg::AddressBits-1:0] address_o,
    output logic [ chip_pkg::AccessBits-1:0] bytes_o,
    output logic [             Lanes*32-1:0] data_o,
    output logic                             retire_o,
    output logic                             fault_o,
    output logic [   chip_pkg::SideBits-1:0] clamps_o        // at emit_i + 2
);
  localparam int Bits = Lanes * 32;
  localparam int Depth = vector_pkg::Unwritten;
  localparam int AddressBits = chip_pkg::AddressBits;
  localparam int SideBits = chip_pkg::SideBits;

  typedef enum logic [2:0] {
    Idle,       // no group has begun that is not written
    WriteOut,
    WriteLow,
    WriteHigh,
    Closing     // until the last write has landed
  } phase_e;

  phase_e phase_q;
  logic stores, reduces, to_table, in_tables;
  logic [$clog2(Depth):0] unwritten_q;
  logic booked, next, moves, out_written, total_written, done;
  logic [2:0] unused_room;

  // The group that is being written, and the one behind it
  logic [SideBits-1:0] next_width;
  logic next_ends_row, next_ends_extent, ends_row_q, ends_extent_q;
  logic [chip_pkg::AccessBits-1:0] bytes_q;
  logic [AddressBits-1:0] out_row_q, out_q, low, high;

  logic packed_valid_q, has_result, has_total;
  logic [Bits-1:0] packed_q, result;
  logic [Lanes-1:0] clamped_q;
  logic [63:0] words;

  assign stores = writes_i.stores;
  assign reduces = writes_i.reduces;
  assign room_o = !unwritten_q[$clog2(Depth)];

  always_ff @(posedge clk_i) begin : pack
    logic [Bits-1:0] bytes;
    logic [Lanes-1:0] clamped;
    logic [16:0] narrow;
    logic [31:0] lane;
    {narrow, lane} = '0;
    if (emit_i) begin
      bytes   = result_i;
      clamped = '0;
      if (type_i != isa_pkg::TypeS32) begin
        for (lane = 0; lane < Lanes; lane++) begin
          narrow = lane_pkg::clamp(result_i[lane*32+:32], type_i);
          if (type_i == isa_pkg::TypeS16) bytes[lane*16+:16] = narrow[15:0];
          else bytes[lane*8+:8] = narrow[7:0];
          clamped[lane] = narrow[16];
        end
      end
      packed_q  <= bytes;
      clamped_q <= clamped;
    end
    packed_valid_q <= rst_ni && emit_i;
  end

  always_ff @(posedge clk_i) begin
    clamps_o <= '0;
    if (rst_ni && packed_valid_q) clamps_o <= SideBits'($countones(clamped_q));
  end

  // unwritten_q keeps all three from filling.
  fifo #(
      .Width(SideBits + 2),
      .Depth(Depth)
  ) u_groups (
      .clk_i,
      .rst_ni,
      .push_i (book_i),
      .data_i ({group_i.width, group_i.ends_row, group_i.ends_extent}),
      .room_o (unused_room[0]),
      .pop_i  (next),
      .data_o ({next_width, next_ends_row, next_ends_extent}),
      .valid_o(booked)
  );

  fifo #(
      .Width(Bits),
      .Depth(Depth)
  ) u_results (
      .clk_i,
      .rst_ni,
      .push_i (rst_ni && packed_valid_q),  // gated for fan-out
      .data_i (packed_q),
      .room_o (unused_room[1]),
      .pop_i  (out_written),
      .data_o (result),
      .valid_o(has_result)
  );

  fifo #(
      .Width(64),
      .Depth(Depth),
      .InRam(1'b1)
  ) u_totals (
      .clk_i,
      .rst_ni,
      .push_i (total_i),
      .data_i (words_i),
      .room_o (unused_room[2]),
      .pop_i  (total_written),
      .data_o (words),
      .valid_o(has_total)
  );

  assign moves = write_ready_i && (phase_q == WriteOut && has_result
      || (phase_q == WriteLow || phase_q == WriteHigh) && has_total);
  assign out_written = moves && phase_q == WriteOut;
  assign total_written = moves && phase_q == WriteHigh;
  assign done = total_written || out_written && !(reduces && ends_row_q);
  assign next = booked && (phase_q == Idle || done && !ends_extent_q);
  assign retire_o = phase_q == Closing && landed_i;

  assign to_table = phase_q == WriteOut && stores && writes_i.out.space == isa_pkg::SpaceTable;
  assign in_tables = 32'(out_q) < isa_pkg::Tables * isa_pkg::TableEntries;
  assign write_o = moves && (phase_q != WriteOut || stores && !to_table);
  assign table_write_o = moves && to_table && in_tables;

  assign address_o = phase_q == WriteOut ? out_q : phase_q == WriteLow ? low : high;
  assign bytes_o = phase_q == WriteOut ? bytes_q : 4;

  always @* begin
    data_o = result;
    if (phase_q != WriteOut) data_o[31:0] = phase_q == WriteLow ? words[31:0] : words[63:32];
  end

  row_walker u_low (
      .clk_i,
      .operand_i(writes_i.low),
      .start_i,
      .next_i   (total_written),
      .address_o(low)
  );

  row_walker u_high (
      .clk_i,
      .operand_i(writes_i.high),
      .start_i,
      .next_i   (total_written),
      .address_o(high)
  );

  always_ff @(posedge clk_i) begin : walk
    logic [AddressBits-1:0] row;
    logic [chip_pkg::AccessBits-1:0] pitch;
    {row, pitch} = '0;
    if (start_i) begin
      out_row_q <= {1'b0, writes_i.out.address};
      out_q     <= {1'b0, writes_i.out.address};
    end else if (moves && phase_q == WriteOut) begin
      row = chip_pkg::advance(out_row_q, {17'd0, writes_i.out.row_stride});
      // A group of more than one element is contiguous.
      pitch = bytes_q == 11'd1 << vector_pkg::size_of(writes_i.out.type_)
          ? {3'd0, writes_i.out.col_stride} : bytes_q;
      if (ends_row_q) out_row_q <= row;
      out_q <= ends_row_q ? row : chip_pkg::advance(out_q, 41'(pitch));
    end
  end

  always_ff @(posedge clk_i) begin
    if (next) begin
      bytes_q       <= 11'(next_width) << vector_pkg::size_of(writes_i.out.type_);
      ends_row_q    <= next_ends_row;
      ends_extent_q <= next_ends_extent;
    end

    if (!rst_ni || retire_o) phase_q <= Idle;
    else if (next && (stores || !reduces)) phase_q <= WriteOut;
    else if (next) phase_q <= WriteLow;
    else if (done && ends_extent_q) phase_q <= Closing;
    else if (done) phase_q <= Idle;
    else if (moves && phase_q == WriteOut) phase_q <= WriteLow;
    else if (moves) phase_q <= WriteHigh;

    if (!rst_ni) unwritten_q <= '0;
    else if (book_i && !done) unwritten_q <= unwritten_q + 1'b1;
    else if (done && !book_i) unwritten_q <= unwritten_q - 1'b1;
    fault_o <= rst_ni && moves && to_table && !in_tables;
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && unwritten_q == '0) begin : holds_only_what_was_booked
      assert (!has_result && !has_total);
    end
    if (rst_ni && start_i) begin : starts_between_instructions
      assert (phase_q == Idle && landed_i);
    end
  end
`endif
endmodule
