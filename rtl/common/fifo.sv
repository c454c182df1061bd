// A queue. A deep one is kept in a ram_macro, with the same timing at its ports.
//
// Latency: what is pushed in one cycle is at the head in the next.
// Handshakes: room_o and valid_o are registers, so a full queue refuses a push even with a pop.
module fifo #(
    parameter int Width = 8,
    parameter int Depth = 2,  // a power of two, from 2
    parameter bit InRam = Depth > 64 || Depth >= 32 && Width >= 128
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic             push_i,   // only with room_o
    input  logic [Width-1:0] data_i,
    output logic             room_o,
    input  logic             pop_i,    // only with valid_o
    output logic [Width-1:0] data_o,
    output logic             valid_o
);
  localparam int IndexBits = $clog2(Depth);
  localparam logic [IndexBits:0] Full = {1'b1, {IndexBits{1'b0}}};

  logic [IndexBits:0] head_q, tail_q;  // the top bit tells full from empty
  logic [IndexBits:0] second, next_tail;
  logic has_second, last_place;

  assign second = head_q + 1'b1;
  assign next_tail = tail_q + 1'b1;
  assign has_second = second != tail_q;
  assign last_place = (next_tail ^ head_q) == Full;

  if (InRam) begin : g_ram
    // A pop reads the entry behind the head. One that becomes the head as it is pushed cannot be
    // read back in time, so it also goes into a register.
    logic [Width-1:0] stored, bypass_q;
    logic bypassed_q;

    assign data_o = valid_o && bypassed_q ? bypass_q : stored;  // gated for fan-out

    ram_macro #(
        .Depth(Depth),
        .Width(Width)
    ) u_slots (
        .clk_i,
        .read_i     (pop_i),
        .read_row_i (second[IndexBits-1:0]),
        .data_o     (stored),
        .write_i    (push_i),
        .write_row_i(tail_q[IndexBits-1:0]),
        .data_i
    );

    always_ff @(posedge clk_i) begin
      if (pop_i || !valid_o) begin
        bypassed_q <= !(valid_o && has_second);
        if (push_i) bypass_q <= data_i;
      end
    end
  end else begin : g_registers
    logic [Width-1:0] slots_q[Depth];
    logic [IndexBits-1:0] shown;

    assign shown  = head_q[IndexBits-1:0] & {IndexBits{valid_o}};  // gated for fan-out
    assign data_o = slots_q[shown];

    always_ff @(posedge clk_i) begin
      if (push_i) slots_q[tail_q[IndexBits-1:0]] <= data_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      head_q  <= '0;
      tail_q  <= '0;
      valid_o <= 1'b0;
      room_o  <= 1'b1;
    end else begin
      if (push_i) tail_q <= tail_q + 1'b1;
      if (pop_i) head_q <= head_q + 1'b1;
      if (push_i != pop_i) begin
        valid_o <= push_i || has_second;
        room_o  <= pop_i || !last_place;
      end
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && push_i) begin : no_overflow
      assert (room_o);
    end
    if (rst_ni && pop_i) begin : no_underflow
      assert (valid_o);
    end
  end
`endif
endmodule
