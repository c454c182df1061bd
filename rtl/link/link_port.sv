// One end of a link: a buffer each way, and a credit for each free place in the neighbour's. Both
// ends must leave reset with nothing on the wire.
//
// Latency: a beat is offered to the wire in the cycle after send_i, and can be taken in the cycle
// after rx_valid_i. credit_o follows take_i by a cycle, and a credit counts from the next cycle.
// Handshakes: a beat a cycle each way. tx_valid_o stays until tx_ready_i. The wire cannot be
// refused, since the neighbour sends only what it has credits for.
module link_port #(
    parameter int Width        = 32,
    parameter int SendBeats    = 2,
    parameter int ReceiveBeats = 2
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    // The chip
    output logic             room_o,
    input  logic             send_i,       // only with room_o
    input  logic [Width-1:0] send_data_i,
    output logic             arrived_o,
    input  logic             take_i,       // only with arrived_o
    output logic [Width-1:0] take_data_o,
    // The wire
    output logic             tx_valid_o,
    input  logic             tx_ready_i,
    output logic [Width-1:0] tx_data_o,
    input  logic             credit_i,
    input  logic             rx_valid_i,
    input  logic [Width-1:0] rx_data_i,
    output logic             credit_o
);
  localparam int CreditBits = $clog2(ReceiveBeats) + 1;

  logic [CreditBits-1:0] credits_q;
  logic has_credit_q, queued, leaves, receive_room;

  assign tx_valid_o = queued && has_credit_q;
  assign leaves = tx_valid_o && tx_ready_i;

  fifo #(.Width(Width), .Depth(SendBeats)) u_send (
      .clk_i, .rst_ni,
      .push_i(send_i), .data_i(send_data_i), .room_o,
      .pop_i(leaves), .data_o(tx_data_o), .valid_o(queued)
  );

  fifo #(.Width(Width), .Depth(ReceiveBeats)) u_receive (
      .clk_i, .rst_ni,
      .push_i(rx_valid_i), .data_i(rx_data_i), .room_o(receive_room),
      .pop_i(take_i), .data_o(take_data_o), .valid_o(arrived_o)
  );

  always_ff @(posedge clk_i) begin
    credit_o <= rst_ni && take_i;
    if (!rst_ni) begin
      credits_q    <= CreditBits'(ReceiveBeats);
      has_credit_q <= 1'b1;
    end else if (credit_i != leaves) begin
      credits_q    <= credit_i ? credits_q + 1'b1 : credits_q - 1'b1;
      has_credit_q <= credit_i || credits_q != 1;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk_i) begin
    if (rst_ni && rx_valid_i) begin : neighbour_had_a_credit
      assert (receive_room);
    end
    if (rst_ni && credit_i) begin : credit_was_spent
      assert (credits_q < CreditBits'(ReceiveBeats));
    end
    if (rst_ni) begin : knows_whether_it_has_credit
      assert (has_credit_q == (credits_q != '0));
    end
  end
`endif
endmodule
