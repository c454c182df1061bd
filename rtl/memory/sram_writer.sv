// Writes contiguous bytes at any address, in the order in which it takes them.
//
// Latency: 2 cycles from take_i to finished_o, and one more for each lost or further round.
//   1  grant     sram_port asks for the banks, and the bytes are shifted to their place in a line
//   2  access    the banks write
// Handshake: two accesses can wait with their data. ready_o, finished_o and idle_o depend on
// registers alone.
module sram_writer #(
    parameter int Banks     = 2,
    parameter int LineBytes = 2,
    parameter int SramBytes = 1024,
    parameter int MaxBytes  = 2,
    parameter int MaxSkip   = 0,
    parameter int Lines     = 2     // that it can write in a cycle: Span, but at most Banks
) (
    input  logic                               clk_i,
    input  logic                               rst_ni,
    input  logic                               take_i,      // only with ready_o
    input  logic [  chip_pkg::AddressBits-1:0] address_i,
    input  logic [   chip_pkg::AccessBits-1:0] bytes_i,
    input  logic [             MaxBytes*8-1:0] data_i,
    input  logic [                        6:0] skip_i,      // bytes of data_i before the first
    input  logic                               last_i,
    output logic                               ready_o,
    output logic                               finished_o,  // one with last_i lands in this cycle
    output logic                               idle_o,      // nothing is left after this cycle
    // The SRAM
    output logic [                  Banks-1:0] want_o,
    output logic [chip_pkg::LineIndexBits-1:0] line_o,
    input  logic                               grant_i,
    output logic [      Lines*LineBytes*8-1:0] data_o,      // in the cycle after the grant
    output logic [        Lines*LineBytes-1:0] strobe_o,    // likewise
    output logic [   chip_pkg::AccessBits-1:0] moved_o,
    output logic                               fault_o
);
  localparam int Span = (MaxBytes + LineBytes - 2) / LineBytes + 1;  // lines that an access touches
  localparam int WindowBytes = Span * LineBytes;
  localparam int WindowBits = WindowBytes * 8;
  localparam int OffsetBits = $clog2(LineBytes);
  localparam int DropBits = $clog2(LineBytes + MaxSkip);

  // One shift serves both the skip and the offset in the line: the data starts at the largest
  // offset, and `drop` bytes go.
  typedef struct packed {
    logic [DropBits-1:0]   drop;
    logic [OffsetBits-1:0] offset;
    logic                  last;
  } placing_t;

  placing_t taken, oldest;
  logic [chip_pkg::AccessBits-1:0] bytes;
  logic [DropBits-1:0] drop;
  logic [MaxBytes*8-1:0] data;
  logic [WindowBits-1:0] window_q;
  logic [WindowBytes-1:0] strobe_q;
  logic moving, finished, waiting, data_room;
  logic further_q;  // the oldest access has had a round

  assign taken.drop = DropBits'(32'(skip_i) + (LineBytes - 1 - 32'(address_i) % LineBytes));
  assign taken.offset = address_i[OffsetBits-1:0];
  assign taken.last = last_i;

  sram_port #(
      .Banks    (Banks),
      .LineBytes(LineBytes),
      .SramBytes(SramBytes),
      .Span     (Span),
      .TagBits  (DropBits + OffsetBits + 1)
  ) u_port (
      .clk_i,
      .rst_ni,
      .take_i,
      .address_i,
      .bytes_i,
      .tag_i     (taken),
      .ready_o,
      .want_o,
      .line_o,
      .grant_i,
      .moving_o  (moving),
      .finished_o(finished),
      .bytes_o   (bytes),
      .tag_o     (oldest),
      .moved_o,
      .fault_o
  );

  // The data waits beside the port, where a grant moves a pointer and not the whole word.
  fifo #(
      .Width(MaxBytes * 8),
      .Depth(2)
  ) u_data (
      .clk_i,
      .rst_ni,
      .push_i (take_i),
      .data_i,
      .room_o (data_room),
      .pop_i  (finished),
      .data_o (data),
      .valid_o(waiting)
  );

  assign drop     = oldest.drop & {DropBits{waiting}};  // gated for fan-out
  assign idle_o   = !waiting;
  assign data_o   = window_q[Lines*LineBytes*8-1:0];
  assign strobe_o = strobe_q[Lines*LineBytes-1:0];

  always_ff @(posedge clk_i) begin
    if (Span > Banks && moving && further_q) begin
      window_q <= window_q >> Banks * LineBytes * 8;
      strobe_q <= strobe_q >> Banks * LineBytes;
    end else if (moving) begin
      window_q <= WindowBits'({data, {(LineBytes - 1) {8'b0}}}) >> {drop, 3'b0};
      strobe_q <= ~({WindowBytes{1'b1}} << bytes) << oldest.offset;
    end
    further_q  <= rst_ni && !finished && (further_q || moving);
    finished_o <= rst_ni && finished && oldest.last;
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && take_i) begin : access_fits
      assert (data_room && 32'(skip_i) < MaxSkip + 1 && 32'(skip_i) + 32'(bytes_i) <= MaxBytes);
    end
  end
`endif
endmodule
