// Reads contiguous bytes at any address, and returns them in order, from byte 0 of data_o and
// followed by zeros. The tag comes back with the answer.
//
// Latency: 5 cycles from take_i to valid_o, and one more for each lost or further round.
//   1  grant     sram_port asks for the banks
//   2  access    the banks read
//   3  gather    their lines go into the window
//   4  align     the window is rotated to the first byte, and the answer is queued
// Handshake: every request has a place for its answer, so no stage but the first ever stalls. A
// place is free again 6 cycles after its request at the earliest, and further ones ride out lost
// banks. ready_o and valid_o depend on registers alone.
module sram_reader #(
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024,
    parameter int MaxBytes  = 2,
    parameter int TagBits   = 1,
    parameter int Depth     = 8     // requests not yet popped: a power of two
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    // Requests
    input  logic                               take_i,       // only with ready_o
    input  logic [  chip_pkg::AddressBits-1:0] address_i,
    input  logic [   chip_pkg::AccessBits-1:0] bytes_i,
    input  logic [                TagBits-1:0] tag_i,
    output logic                               ready_o,
    // Answers
    output logic                               valid_o,
    output logic [             MaxBytes*8-1:0] data_o,
    output logic [                TagBits-1:0] tag_o,
    input  logic                               pop_i,        // only with valid_o
    // The SRAM
    output logic [                  Banks-1:0] want_o,
    output logic [chip_pkg::LineIndexBits-1:0] line_o,
    input  logic                               grant_i,
    input  logic [      Banks*LineBytes*8-1:0] bank_data_i,
    output logic [   chip_pkg::AccessBits-1:0] moved_o,
    output logic                               fault_o
);
  localparam int LineBits = LineBytes * 8;
  localparam int Span = (MaxBytes + LineBytes - 2) / LineBytes + 1;  // lines that an access touches
  localparam int IndexBits = $clog2(Depth);
  localparam logic [IndexBits:0] Full = {1'b1, {IndexBits{1'b0}}};

  // Line n goes into slot n mod Slots of the window, so a slot listens to only some of the banks.
  localparam int Slots = 1 << $clog2(Span);
  localparam int StartBits = $clog2(Slots * LineBytes);
  localparam int RoundLineBits = $clog2(Slots > Banks ? Slots : Banks);

  // What follows a granted round through the stages.
  logic [RoundLineBits-1:0] access_line_q, gather_line_q;  // the low bits of its first line
  logic [StartBits-1:0] start, access_start_q, gather_start_q, align_start_q;  // in the window
  logic [chip_pkg::AccessBits-1:0] bytes, access_bytes_q, gather_bytes_q, align_bytes_q;
  logic moving, access_q, gather_q;
  logic finished, access_last_q, gather_last_q, align_q;

  logic [Slots*LineBits-1:0] window_q;
  logic [TagBits-1:0] tags_q[Depth];
  logic [MaxBytes*8-1:0] answers_q[Depth];
  logic [IndexBits:0] asked_q, answered_q, head_q;  // the top bit tells full from empty
  logic [IndexBits:0] second;
  logic [IndexBits-1:0] shown;
  logic [RoundLineBits-1:0] gather_line;
  logic [StartBits-1:0] align_start;
  logic port_ready;

  // The bank of the first line, from `line` on, that belongs in a slot.
  function automatic logic [31:0] bank_of(input logic [31:0] slot, input logic [31:0] line);
    bank_of = ((line + (Slots - 1 - slot)) / Slots * Slots | slot) % Banks;
  endfunction

  sram_port #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .Span     (Span),
      .TagBits  (StartBits)
  ) u_port (
      .clk_i,
      .rst_ni,
      .take_i,
      .address_i,
      .bytes_i,
      .tag_i     (address_i[StartBits-1:0]),
      .ready_o   (port_ready),
      .want_o,
      .line_o,
      .grant_i,
      .moving_o  (moving),
      .finished_o(finished),
      .bytes_o   (bytes),
      .tag_o     (start),
      .moved_o,
      .fault_o
  );

  assign ready_o = port_ready && (asked_q ^ head_q) != Full;
  assign second = head_q + 1'b1;
  assign data_o = answers_q[shown];
  assign tag_o = tags_q[shown];

  // Gated for fan-out.
  assign shown = head_q[IndexBits-1:0] & {IndexBits{valid_o}};
  assign gather_line = gather_line_q & {RoundLineBits{gather_q}};
  assign align_start = align_start_q & {StartBits{align_q}};

  always_ff @(posedge clk_i) begin : align
    logic [(Slots*LineBytes+MaxBytes)*8-1:0] around;
    logic [MaxBytes*8-1:0] answer;
    if (align_q) begin
      around = {window_q[MaxBytes*8-1:0], window_q};
      answer = around[32'(align_start)*8+:MaxBytes*8];
      if (32'(align_bytes_q) != MaxBytes) answer &= ~({MaxBytes{8'hff}} << 32'(align_bytes_q) * 8);
      answers_q[answered_q[IndexBits-1:0]] <= answer;
    end
  end

  always_ff @(posedge clk_i) begin
    if (take_i) tags_q[asked_q[IndexBits-1:0]] <= tag_i;

    // A round brings Banks lines. Slots beyond them keep what earlier rounds brought.
    if (gather_q && gather_bytes_q != '0) begin
      for (int slot = 0; slot < Slots; slot++) begin
        if (Slots <= Banks || (slot - 32'(gather_line)) % Slots < Banks) begin
          window_q[slot*LineBits+:LineBits] <=
              bank_data_i[bank_of(slot, 32'(gather_line))*LineBits+:LineBits];
        end
      end
    end

    align_start_q  <= gather_start_q;
    align_bytes_q  <= gather_bytes_q;
    gather_line_q  <= access_line_q;
    gather_start_q <= access_start_q;
    gather_bytes_q <= access_bytes_q;
    access_line_q  <= line_o[RoundLineBits-1:0];
    access_start_q <= start;
    access_bytes_q <= bytes;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {asked_q, answered_q, head_q} <= '0;
      {access_q, gather_q, access_last_q, gather_last_q, align_q, valid_o} <= '0;
    end else begin
      if (take_i) asked_q <= asked_q + 1'b1;
      if (align_q) answered_q <= answered_q + 1'b1;
      if (pop_i) head_q <= head_q + 1'b1;
      if (align_q || pop_i) valid_o <= align_q || second != answered_q;
      align_q       <= gather_last_q;
      gather_q      <= access_q;
      gather_last_q <= access_last_q;
      access_q      <= moving;
      access_last_q <= finished;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && take_i) begin : access_fits
      assert (ready_o && 32'(bytes_i) <= MaxBytes);
    end
    if (rst_ni && pop_i) begin : no_underflow
      assert (valid_o);
    end
  end
`endif
endmodule
