// A queue of two entries whose outputs are all registers, to cut a path in both directions.
//
// Latency and handshakes are a fifo's: what is pushed in one cycle is at the head in the next, and
// a full buffer refuses a push even while it is popped. It sustains an entry a cycle.
module skid_buffer #(
    parameter int Width = 8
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
  logic [Width-1:0] spare_q;  // the second entry, while room_o is low
  logic head_free;

  assign head_free = !valid_o || pop_i;

  always_ff @(posedge clk_i) begin
    if (head_free && !room_o) data_o <= spare_q;
    if (push_i) begin
      spare_q <= data_i;
      if (head_free) data_o <= data_i;
    end
    valid_o <= rst_ni && (!head_free || !room_o || push_i);
    room_o  <= !rst_ni || head_free || room_o && !push_i;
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
