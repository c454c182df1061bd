// Asks for the banks of one access after another: contiguous bytes at any address. An access takes
// one granted cycle, a round, for every Banks lines. One of no bytes takes a round and no bank. So
// does one that is out of range, which also raises fault_o in the cycle after take_i.
//
// Latency: the first round is in the cycle after take_i at the earliest.
// Handshake: two accesses can wait, so ready_o is a register and no grant reaches it.
module sram_port #(
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024,
    parameter int Span      = 2,     // the most lines that an access touches, from 2
    parameter int TagBits   = 1
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    // Accesses
    input  logic                               take_i,      // only with ready_o
    input  logic [  chip_pkg::AddressBits-1:0] address_i,
    input  logic [   chip_pkg::AccessBits-1:0] bytes_i,
    input  logic [                TagBits-1:0] tag_i,
    output logic                               ready_o,
    // The oldest of them
    output logic [                  Banks-1:0] want_o,
    output logic [chip_pkg::LineIndexBits-1:0] line_o,
    input  logic                               grant_i,
    output logic                               moving_o,    // a round is granted
    output logic                               finished_o,  // and it is the last
    output logic [   chip_pkg::AccessBits-1:0] bytes_o,     // 0 if it is out of range
    output logic [                TagBits-1:0] tag_o,
    // Reports
    output logic [   chip_pkg::AccessBits-1:0] moved_o,     // its bytes, a cycle after finished_o
    output logic                               fault_o
);
  localparam int IndexBits = chip_pkg::LineIndexBits;
  localparam int AccessBits = chip_pkg::AccessBits;
  localparam int SpanBits = $clog2(Span);
  localparam int Rounds = (Span + Banks - 1) / Banks;
  localparam int RoundBits = Rounds > 1 ? $clog2(Rounds) : 1;

  typedef struct packed {
    logic [TagBits-1:0]    tag;
    logic [AccessBits-1:0] bytes;
    logic [IndexBits-1:0]  line;        // the first
    logic [RoundBits-1:0]  last_round;
    logic [Banks-1:0]      last_banks;  // of that round. Earlier rounds want every bank
    logic                  empty;       // it wants no bank after all
  } request_t;

  request_t taken, oldest;
  logic [SpanBits-1:0] further;  // lines after the first
  logic [RoundBits-1:0] round_q;
  logic outside, busy, last_round;

  // 1 + more consecutive banks from the first, around the end.
  function automatic logic [Banks-1:0] banks_of(input logic [31:0] first, input logic [31:0] more);
    logic [Banks-1:0] run;
    run = ~({Banks{1'b1}} << 1 << more);
    banks_of = Banks'({run, run} << first >> Banks);
  endfunction

  assign outside = 32'(address_i) + 32'(bytes_i) > SramBytes;

  always_comb begin
    further = 'x;
    taken = 'x;
    if (take_i) begin
      further = SpanBits'((32'(address_i) % LineBytes + 32'(bytes_i) - 1) / LineBytes);
      taken.tag = tag_i;
      taken.bytes = bytes_i;
      taken.line = IndexBits'(32'(address_i) / LineBytes);
      taken.last_round = RoundBits'(32'(further) / Banks);
      taken.last_banks = banks_of(32'(address_i) / LineBytes % Banks, 32'(further) % Banks);
      taken.empty = bytes_i == '0 || outside;
    end
  end

  skid_buffer #(
      .Width(TagBits + AccessBits + IndexBits + RoundBits + Banks + 1)
  ) u_requests (
      .clk_i,
      .rst_ni,
      .push_i (take_i),
      .data_i (taken),
      .room_o (ready_o),
      .pop_i  (finished_o),
      .data_o (oldest),
      .valid_o(busy)
  );

  assign last_round = Rounds == 1 || oldest.empty || round_q == oldest.last_round;
  assign want_o = !busy || oldest.empty ? '0 : last_round ? oldest.last_banks : '1;
  assign line_o = oldest.line + (Rounds == 1 ? '0 : IndexBits'(32'(round_q) * Banks));
  assign moving_o = busy && grant_i;
  assign finished_o = moving_o && last_round;
  assign bytes_o = oldest.empty ? '0 : oldest.bytes;
  assign tag_o = oldest.tag;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || finished_o) round_q <= '0;
    else if (moving_o) round_q <= round_q + 1'b1;
    moved_o <= rst_ni && finished_o ? bytes_o : '0;
    fault_o <= rst_ni && take_i && bytes_i != '0 && outside;
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && moving_o && bytes_o == '0) begin : no_bytes_take_no_bank
      assert (want_o == '0);
    end
  end
`endif
endmodule
