// Reads the program ahead of the decoder, in whole beats, and hands it over a word a cycle. It asks
// only for what it has room for, so it never holds up the read channel.
//
// Latency: the first burst goes in the second cycle after start_i, and bursts are two cycles apart
// or more. A word is valid two cycles after its last beat.
// Handshakes: burst_o is a register gated by burst_room_i. A beat is never refused. A word stays
// until take_i.
module fetch #(
    parameter int BusBytes = 4
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    input  logic                  start_i,       // only while quiet_o
    input  logic [          47:0] program_i,
    input  logic [          31:0] words_i,
    input  logic                  stop_i,        // ask for no more
    output logic                  quiet_o,       // no burst is in flight, or about to go
    // Read bursts and their beats
    input  logic                  burst_room_i,
    output logic                  burst_o,       // only with burst_room_i
    output logic [          47:0] address_o,
    output logic [           7:0] length_o,
    input  logic                  beat_i,
    input  logic [BusBytes*8-1:0] beat_data_i,
    input  logic                  beat_error_i,
    // Words
    output logic                  valid_o,
    input  logic                  take_i,        // only with valid_o
    output logic [          63:0] word_o,
    output logic                  error_o,       // the word came with a bus error
    output logic                  exhausted_o    // the last word has been taken
);
  localparam int BurstBytes = 128;  // divides the program's alignment, and so 4 KiB
  localparam int BufferBytes = 1024;
  localparam int BurstBeats = BurstBytes / BusBytes;
  localparam int BufferBeats = BufferBytes / BusBytes;

  // Asking. The decision is made a cycle ahead, since loads wait for it at the read channel.
  logic asking_q;
  logic [32:0] unasked_q;  // beats
  logic [8:0] flying_q;  // beats that are asked for and have not come
  logic [8:0] reserved_q, reserved;  // those, and the beats in the buffer
  logic [8:0] beats_q;  // of the next burst
  logic has_room, pop;
  logic popped_q;  // take_i comes late, so the counts learn of it in the next cycle

  assign reserved = reserved_q - 9'(popped_q);
  assign has_room = reserved <= 9'(BufferBeats - BurstBeats);
  assign burst_o  = asking_q && burst_room_i;
  assign length_o = 8'(beats_q - 1'b1);
  assign quiet_o  = flying_q == '0 && !asking_q;

  always_ff @(posedge clk_i) begin
    asking_q <= unasked_q != '0 && has_room && !stop_i && !burst_o;
    beats_q <= unasked_q < 33'(BurstBeats) ? 9'(unasked_q) : 9'(BurstBeats);
    if (burst_o) begin
      address_o <= address_o + 48'(BurstBytes);
      unasked_q <= unasked_q - 33'(beats_q);
    end
    flying_q   <= flying_q + (burst_o ? beats_q : '0) - 9'(beat_i);
    reserved_q <= reserved + (burst_o ? beats_q : '0);
    popped_q   <= pop;

    if (start_i) begin
      address_o <= program_i;
      unasked_q <= 33'((36'(words_i) * 8 + 36'(BusBytes) - 1) >> $clog2(BusBytes));
      {asking_q, reserved_q, popped_q} <= '0;
    end
    if (!rst_ni) {asking_q, unasked_q, flying_q, reserved_q, popped_q} <= '0;
  end

  // Handing over. Words leave from a register, so that the decoder's checks start at one.
  logic [31:0] unread_q;  // words, with the one that completed_q stands for
  logic completed_q, none_unread;
  logic [BusBytes*8-1:0] head;
  logic head_valid, head_error, read, completes, unused_room;

  fifo #(.Width(1 + BusBytes * 8), .Depth(BufferBeats)) u_buffer (
      .clk_i, .rst_ni(rst_ni && !start_i),
      .push_i(beat_i), .data_i({beat_error_i, beat_data_i}), .room_o(unused_room),
      .pop_i(pop), .data_o({head_error, head}), .valid_o(head_valid)
  );

  // The last beat may go on beyond the program.
  assign none_unread = unread_q == 32'(completed_q);
  assign read = head_valid && !none_unread && (!valid_o || take_i);
  assign exhausted_o = none_unread && !valid_o;

  if (BusBytes < 8) begin : g_join
    logic have_low_q;

    assign pop = read;
    assign completes = read && have_low_q;

    always_ff @(posedge clk_i) begin
      if (read) begin
        word_o     <= {head, word_o[63:32]};
        error_o    <= head_error || have_low_q && error_o;
        have_low_q <= !have_low_q;
      end
      if (start_i) have_low_q <= 1'b0;
    end
  end else begin : g_split
    localparam int Words = BusBytes / 8;

    logic [Words-1:0] word_q;  // of the beat: one-hot, so that no bit selects more than a word

    function automatic logic [63:0] pick(input logic [Words-1:0] selects);
      logic [31:0] w;
      pick = '0;
      for (w = 0; w < Words; w++) pick = pick | (selects[w] ? head[w*64+:64] : '0);
    endfunction

    assign pop = read && word_q[Words-1];
    assign completes = read;

    always_ff @(posedge clk_i) begin
      if (read) begin
        word_o  <= pick(word_q);
        error_o <= head_error;
        word_q  <= word_q << 1;
      end
      if (start_i || pop) word_q <= Words'(1);
    end
  end

  always_ff @(posedge clk_i) begin
    valid_o <= rst_ni && !start_i && (completes || valid_o && !take_i);
    completed_q <= !start_i && completes;
    if (completed_q) unread_q <= unread_q - 1'b1;
    if (start_i) unread_q <= words_i;
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && start_i) begin : starts_with_no_burst_in_flight
      assert (quiet_o);
    end
    if (rst_ni && take_i) begin : takes_a_valid_word
      assert (valid_o);
    end
  end
`endif
endmodule
