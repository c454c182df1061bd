// The FIFO against a queue that shifts: nothing is lost, repeated or reordered, and the flags are
// exact. The user keeps to the handshake and is otherwise free.
module fifo_proof #(
    parameter int Width = 2,
    parameter int Depth = 4,
    parameter bit InRam = 0,
    parameter bit Skid  = 0
) (
    input logic             clk_i,
    input logic             rst_ni,
    input logic             push_i,
    input logic             pop_i,
    input logic [Width-1:0] data_i
);
  logic room, valid, push, pop;
  logic [Width-1:0] data;

  assign push = push_i && room;
  assign pop  = pop_i && valid;

  if (Skid) begin : g_skid
    skid_buffer #(
        .Width(Width)
    ) u_buffer (
        .clk_i,
        .rst_ni,
        .push_i (push),
        .data_i,
        .room_o (room),
        .pop_i  (pop),
        .data_o (data),
        .valid_o(valid)
    );
  end else begin : g_fifo
    fifo #(
        .Width(Width),
        .Depth(Depth),
        .InRam(InRam)
    ) u_fifo (
        .clk_i,
        .rst_ni,
        .push_i (push),
        .data_i,
        .room_o (room),
        .pop_i  (pop),
        .data_o (data),
        .valid_o(valid)
    );
  end

  logic [Depth*Width-1:0] queue_q;  // the newest is lowest
  logic [$clog2(Depth):0] count_q;

  always_ff @(posedge clk_i) begin
    if (push) queue_q <= {queue_q, data_i};
    count_q <= rst_ni ? count_q + push - pop : '0;
  end

  logic started_q = 1'b0;
  always_ff @(posedge clk_i) started_q <= 1'b1;

  always_comb begin
    if (!started_q) begin
      assume (!rst_ni);
    end else begin
      valid_unless_empty : assert (valid == (count_q != 0));
      room_unless_full : assert (room == (count_q != Depth));
      oldest_first : assert (!valid || data == queue_q[(count_q-1)*Width+:Width]);
    end
  end
endmodule

// The same for the deep kind, which is kept in a memory.
module ram_fifo_proof (
    input logic       clk_i,
    input logic       rst_ni,
    input logic       push_i,
    input logic       pop_i,
    input logic [1:0] data_i
);
  fifo_proof #(.InRam(1)) u_proof (.*);
endmodule

// And for the skid buffer, which behaves as a FIFO of two entries.
module skid_fifo_proof (
    input logic       clk_i,
    input logic       rst_ni,
    input logic       push_i,
    input logic       pop_i,
    input logic [1:0] data_i
);
  fifo_proof #(.Depth(2), .Skid(1)) u_proof (.*);
endmodule
